//! Where records start in unwrapped text.

use super::gap::Gap;
use crate::base::bytes::{RECORD_BREAK, is_blank};
use crate::base::marks;
use crate::base::words::Sixteen;
use crate::syntax::foreign_stamp;
use crate::syntax::klog::{self, Header};

/// How the apiserver starts an audit event, which is no envelope.
pub(super) const AUDIT_OPENING: &[u8] = br#"{"kind":"Event","apiVersion":"audit.k8s.io/"#;

/// How records are separated. It is decided once for a source, since a quoted header and a lost newline look alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// A record starts only at the start of a line.
    #[default]
    Lines,
    /// Newlines were lost, so a header starts a record anywhere.
    Flattened,
}

/// What a record starts with.
#[derive(Clone, Copy, Debug)]
pub enum Opening<'a> {
    /// A klog header. The record may continue on later lines.
    Klog(Header<'a>),
    /// A panic or a fatal error. The record may continue on later lines.
    Crash,
    /// A record of one line.
    Line,
}

impl Opening<'_> {
    fn takes_continuations(&self) -> bool {
        !matches!(self, Self::Line)
    }
}

/// A record that starts here whatever came before, and the filler ahead of its text.
/// More text after a match never undoes it, so a block may end anywhere.
#[inline(always)]
pub fn certain_opening(text: &[u8]) -> Option<(usize, Opening<'_>)> {
    match klog::header(text) {
        Some(header) => Some((0, Opening::Klog(header))),
        None if text.starts_with(b"Trace[") => None,
        None => rare_opening(text),
    }
}

/// The openings other than a klog header at the very start, kept out of the hot loop.
#[inline(never)]
fn rare_opening(text: &[u8]) -> Option<(usize, Opening<'_>)> {
    let filler = usize::from(*text.first()? == RECORD_BREAK);
    let line = &text[filler..];
    let first = *line.first()?;
    if is_blank(first) {
        return None;
    }
    if let Some(header) = klog::header(line) {
        return Some((filler, Opening::Klog(header)));
    }
    let starts = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening.as_bytes()));
    let opening = match first {
        b'p' | b'f' | b'E' if starts(&["panic: ", "fatal error: ", "Error: "]) => Opening::Crash,
        b'{' | b'F' | b'L' if starts(&["{\"", "Flag --", "Log file created at:"]) => Opening::Line,
        b'-' if Gap::marked_by(line).is_some() => Opening::Line,
        _ if foreign_stamp::stamp_position(line).is_some() || filler > 0 => Opening::Line,
        _ => return None,
    };
    Some((filler, opening))
}

/// Whether a line, without its newline, starts as JSON, a heading, logfmt or a year does, or ends in a carriage return.
#[inline(always)]
fn has_suspect_end(line: &[u8]) -> bool {
    let has_suspect_start = matches!(line, [b'a'..=b'{' | b'=' | b'2', ..]) && !line.starts_with(AUDIT_OPENING);
    has_suspect_start || line.ends_with(b"\r")
}

/// Marks control characters and what is not ASCII, which takes a single signed comparison. That covers the ends of
/// lines and the bytes that `is_residue` knows, and a log has few others.
#[inline(always)]
fn is_notable(bytes: Sixteen) -> Sixteen {
    (bytes ^ Sixteen::splat(0x80)).simd_lt(Sixteen::splat(0x80 + b' '))
}

/// Whether a byte is one of a colour code, a BOM or a no-break space.
#[inline(always)]
fn is_residue(byte: u8) -> bool {
    matches!(byte, 0x1b | 0xef | 0xa0)
}

/// Visits the start of each record in a block, in order. A record runs up to the next start.
/// A crash can leave NULs in the middle of a line, so a certain opening counts after one too.
/// Returns whether any line could have a wrapper, or something that `clean` removes.
#[inline(always)]
pub fn for_each_start<'a>(block: &'a [u8], layout: Layout, mut visit: impl FnMut(usize, Opening<'a>)) -> bool {
    let mut has_suspect_line = false;
    let mut notable_places = marks::places_by_page(block, is_notable);
    let mut start = 0;
    // Whether the current record may continue on later lines.
    let mut continues = false;
    // Whether a record already started on this line, ahead of a NUL.
    let mut is_line_taken = false;
    while start < block.len() {
        let end = loop {
            let Some(at) = notable_places.next() else { break block.len() };
            if matches!(block[at], b'\n' | 0) {
                break at;
            }
            has_suspect_line |= is_residue(block[at]);
        };
        let line = &block[start..end];
        let ends_at_nul = block.get(end) == Some(&0);
        has_suspect_line |= has_suspect_end(line);
        if layout == Layout::Lines
            && let Some(header) = klog::header(line)
        {
            // The steps below come to the same, but they would pass the header through memory.
            visit(start, Opening::Klog(header));
            continues = true;
            is_line_taken = ends_at_nul;
            start = end + 1;
            continue;
        }
        let mut inner_headers = match layout {
            Layout::Lines => None,
            Layout::Flattened => Some(klog::headers_within(line).peekable()),
        };
        let leading_text = match inner_headers.as_mut().and_then(|headers| headers.peek()) {
            Some(&first) => &line[..first],
            None => line,
        };
        let found = match certain_opening(leading_text) {
            None if continues || is_line_taken => None,
            _ if leading_text.iter().all(|&byte| is_blank(byte)) => None,
            None => Some((0, Opening::Line)),
            certain => certain,
        };
        if let Some((filler, opening)) = found {
            continues = opening.takes_continuations();
            is_line_taken = true;
            visit(start + filler, opening);
        }
        if let Some(inner_headers) = inner_headers {
            for at in inner_headers {
                if let Some(header) = klog::header(&line[at..]) {
                    continues = true;
                    visit(start + at, Opening::Klog(header));
                }
            }
        }
        is_line_taken &= ends_at_nul;
        start = end + 1;
    }
    has_suspect_line
}

/// Whether the block's first record may continue on later lines.
pub fn opens_long_record(block: &[u8]) -> bool {
    certain_opening(block).is_some_and(|(_, opening)| opening.takes_continuations())
}

/// The last point past the start at which a block can be cut between records.
pub fn last_cut(block: &[u8], layout: Layout) -> Option<usize> {
    if layout == Layout::Flattened
        && let Some(header) = klog::headers_within(block).next_back()
        && header > 0
    {
        return Some(header);
    }
    for end in memchr::memchr2_iter(b'\n', 0, block).rev() {
        if certain_opening(&block[end + 1..]).is_some() {
            return Some(end + 1);
        }
    }
    if opens_long_record(block) {
        return None;
    }
    memchr::memrchr(b'\n', block).map(|newline| newline + 1)
}

/// The first such point in text that starts inside a record.
pub fn first_cut(text: &[u8], layout: Layout, in_long_record: bool) -> Option<usize> {
    let starts_record = |start: usize| {
        let ends_short_record = !in_long_record && text[start - 1] == b'\n';
        ends_short_record || certain_opening(&text[start..]).is_some()
    };
    let at_line = memchr::memchr2_iter(b'\n', 0, text).map(|end| end + 1).find(|&start| starts_record(start));
    if layout == Layout::Flattened
        && let Some(header) = klog::headers_within(text).next()
    {
        return Some(at_line.map_or(header, |start| start.min(header)));
    }
    at_line
}
