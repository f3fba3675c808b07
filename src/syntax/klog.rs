//! The klog header, `Lmmdd hh:mm:ss.uuuuuu PID file:line] `, and structured messages.

use crate::base::bytes::{at_most, number, split_quoted, split_while};
use crate::base::words;
use crate::syntax::severity::Severity;
use crate::time::stamp::{self, Stamp};

const STAMP_BYTES: usize = "mmdd hh:mm:ss.uuuuuu".len();
/// Bounds the search for the bracket that closes a header.
pub const LONGEST_HEADER: usize = 256;

/// What klog writes ahead of each message.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub severity: Severity,
    pub stamp: Stamp,
    pub pid: u32,
    /// The file and line that logged the message, such as `trace.go:236`.
    pub site: &'a [u8],
    /// Where the message starts.
    pub len: usize,
}

/// Reads the header that starts the text.
#[inline(always)]
pub fn header(text: &[u8]) -> Option<Header<'_>> {
    let (opening, rest) = at_most(text, LONGEST_HEADER).split_first_chunk::<{ 1 + STAMP_BYTES }>()?;
    // Three overlapping words of eight bytes cover the stamp.
    let date = words::digits(&opening[1..], b"0000 00:")?;
    let time = words::digits(&opening[6..], b"00:00:00")?;
    let fraction = words::digits(&opening[13..], b"0.000000")?;
    let severity = Severity::from_letter(opening[0])?;
    let (pid, rest) = match usual_pid(rest) {
        Some(usual) => usual,
        None => any_pid(rest)?,
    };
    let (site, rest) = words::split_at_first(rest, |word| words::below(word, b'!') | words::equal(word, b']'));
    if rest.first() != Some(&b']') || !site.last()?.is_ascii_digit() {
        return None;
    }
    let micros = stamp::six_digits(u64::from_le_bytes(fraction) >> 16);
    let stamp = match stamp::time_of_day(time, micros) {
        Some(clock) => Stamp::Yearless { month: date[0] * 10 + date[1], day: date[2] * 10 + date[3], clock },
        None => Stamp::Missing,
    };
    let bracket = text.len().min(LONGEST_HEADER) - rest.len();
    let has_space = text.get(bracket + 1) == Some(&b' ');
    let len = bracket + 1 + usize::from(has_space);
    Some(Header { severity, stamp, pid, site, len })
}

/// Reads a process id that is padded to seven places, as klog writes it, with a space on each side.
#[inline(always)]
fn usual_pid(text: &[u8]) -> Option<(u32, &[u8])> {
    const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
    const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
    let (&field, rest) = text.split_first_chunk::<8>()?;
    let field = u64::from_le_bytes(field);
    let spaces = (field ^ SPACES).trailing_zeros() / 8;
    if !(1..8).contains(&spaces) {
        return None;
    }
    let padding = (1 << (8 * spaces)) - 1;
    let padded_with_zeros = (field & !padding) | (ZEROS & padding);
    let digits = words::digits(&padded_with_zeros.to_le_bytes(), b"00000000")?;
    let pid = i64::from(digits[1]) * 1_000_000 + stamp::six_digits(u64::from_le_bytes(digits) >> 16);
    Some((pid as u32, rest.strip_prefix(b" ")?))
}

/// Reads a process id after any padding, and the space that follows it.
#[inline(always)]
fn any_pid(text: &[u8]) -> Option<(u32, &[u8])> {
    let (padding, rest) = split_while(text, |byte| byte == b' ' || byte == b'\t');
    if padding.is_empty() {
        return None;
    }
    let (pid, rest) = split_while(rest, |byte| byte.is_ascii_digit());
    Some((number(pid)? as u32, rest.strip_prefix(b" ")?))
}

/// What follows the time in a record, from its process id on.
#[inline]
pub fn after_stamp(text: &[u8]) -> &[u8] {
    text.get(1 + STAMP_BYTES..).unwrap_or_default()
}

/// Where the header starts whose closing bracket is at `bracket`.
#[inline]
pub fn header_closed_at(text: &[u8], bracket: usize) -> Option<usize> {
    let floor = bracket.saturating_sub(LONGEST_HEADER);
    // Finds the last byte before `end` that fails `test`.
    let back_over =
        |end: usize, test: fn(u8) -> bool| text[floor..end].iter().rposition(|&byte| !test(byte)).map(|at| floor + at);
    let colon = back_over(bracket, |byte| byte.is_ascii_digit())?;
    if text[colon] != b':' {
        return None;
    }
    let after_pid = back_over(colon, |byte| byte > b' ')?;
    let before_pid = back_over(after_pid, |byte| byte.is_ascii_digit())?;
    let stamp_end = back_over(before_pid, |byte| byte == b' ' || byte == b'\t')?;
    let start = stamp_end.checked_sub(STAMP_BYTES)?;
    let found = header(&text[start..=bracket])?;
    (start + found.len > bracket).then_some(start)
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
    let mut rest = match message.strip_prefix(b"\"") {
        Some(quoted) => split_quoted(quoted).1,
        None => &[],
    };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_usual_process_id_reads_as_any_other_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let pid = random.u32(..10_000_000) >> random.u32(..24);
            let mut text = format!(" {pid:7} a.go:1]").into_bytes();
            assert_eq!(usual_pid(&text), Some((pid, &b"a.go:1]"[..])));
            text[random.usize(..9)] = random.choice(*b" \t07:/!\xb0").unwrap();
            assert!(usual_pid(&text).is_none() || usual_pid(&text) == any_pid(&text), "{}", text.escape_ascii());
        }
    }
}
