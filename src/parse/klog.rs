//! The klog header, `Lmmdd hh:mm:ss.uuuuuu PID file:line] `, and structured messages.

use super::record::Severity;
use crate::base::bytes::{at_most, has_shape, number, split_quoted, split_while};
use crate::time::stamp::{self, Stamp};

const STAMP: &[u8; 20] = b"9999 99:99:99.999999";
/// Bounds the search for the bracket that closes a header.
pub const LONGEST_HEADER: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub severity: Severity,
    pub stamp: Stamp,
    pub pid: u32,
    /// `trace.go:236`
    pub site: &'a [u8],
    /// Where the message starts.
    pub len: usize,
}

#[inline]
pub fn header(text: &[u8]) -> Option<Header<'_>> {
    let (&letter, rest) = at_most(text, LONGEST_HEADER).split_first()?;
    let severity = Severity::from_letter(letter)?;
    let (written, rest) = rest.split_first_chunk::<20>().filter(|(written, _)| has_shape(*written, STAMP))?;
    let (padding, rest) = split_while(rest, |byte| byte == b' ' || byte == b'\t');
    let (pid, rest) = split_while(rest, |byte| byte.is_ascii_digit());
    let (site, rest) = split_while(rest.strip_prefix(b" ")?, |byte| byte > b' ' && byte != b']');
    if padding.is_empty() || rest.first() != Some(&b']') || !site.last()?.is_ascii_digit() {
        return None;
    }
    let pair = |at: usize| (written[at] - b'0') * 10 + written[at + 1] - b'0';
    let yearless = |(clock, _)| Stamp::Yearless { month: pair(0), day: pair(2), clock };
    let bracket = text.len().min(LONGEST_HEADER) - rest.len();
    Some(Header {
        severity,
        stamp: stamp::clock(&written[5..]).map_or(Stamp::Missing, yearless),
        pid: number(pid)? as u32,
        site,
        len: bracket + 1 + usize::from(text.get(bracket + 1) == Some(&b' ')),
    })
}

/// Where the header starts whose closing bracket is at `bracket`.
#[inline]
pub fn header_closed_at(text: &[u8], bracket: usize) -> Option<usize> {
    let floor = bracket.saturating_sub(LONGEST_HEADER);
    let back_over =
        |end: usize, test: fn(u8) -> bool| text[floor..end].iter().rposition(|&byte| !test(byte)).map(|at| floor + at);
    let colon = back_over(bracket, |byte| byte.is_ascii_digit()).filter(|&at| text[at] == b':')?;
    let after_pid = back_over(colon, |byte| byte > b' ')?;
    let before_pid = back_over(after_pid, |byte| byte.is_ascii_digit())?;
    let start = back_over(before_pid, |byte| byte == b' ' || byte == b'\t')?.checked_sub(STAMP.len())?;
    header(&text[start..=bracket]).filter(|found| start + found.len > bracket).map(|_| start)
}

/// The start of each header, wherever it stands in a line.
pub fn headers_within(text: &[u8]) -> impl DoubleEndedIterator<Item = usize> + '_ {
    memchr::memchr_iter(b']', text).filter_map(|bracket| header_closed_at(text, bracket))
}

/// The message without the openings that vary by version: a quote, or `"Unhandled Error"`.
#[inline]
pub fn gist(message: &[u8]) -> &[u8] {
    let Some(quoted) = message.strip_prefix(b"\"") else { return message };
    match quoted.strip_prefix(b"Unhandled Error\" err=") {
        Some([b'"', error @ ..]) => error,
        Some([b'<', error @ ..]) => error.trim_ascii_start(),
        _ => quoted,
    }
}

/// The `key=value` pairs of a structured message's first line, with values still escaped.
pub fn pairs(message: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = message.strip_prefix(b"\"").map_or(&[][..], |quoted| split_quoted(quoted).1);
    std::iter::from_fn(move || {
        let (key, tail) = split_while(rest.strip_prefix(b" ")?, |byte| byte > b' ' && byte != b'=');
        let (value, tail) = match tail.strip_prefix(b"=")? {
            [b'"', quoted @ ..] => split_quoted(quoted),
            bare => split_while(bare, |byte| byte > b' '),
        };
        rest = tail;
        Some((key, value))
    })
}
