//! Small scanning steps over log bytes, which need not be UTF-8.

use std::borrow::Cow;

use super::{marks, words};

/// Marks a spooled line that must not be taken for a continuation.
pub const RECORD_BREAK: u8 = 0x1e;

/// Whether a byte is whitespace or filler. NULs count because a crash leaves runs of them where lines were lost.
#[inline]
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t' | 0 | RECORD_BREAK)
}

/// The text without its trailing blanks.
#[inline]
pub fn trim_end(text: &[u8]) -> &[u8] {
    let len = text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1);
    &text[..len]
}

#[inline]
pub fn first_line(text: &[u8]) -> &[u8] {
    before(text, b'\n')
}

/// The pieces between newlines, as `split` gives them, but found several bytes at a time.
pub fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let line = &text[start..end];
        start = end + 1;
        line
    })
}

/// The text up to the first `byte`, or all of it.
#[inline]
pub fn before(text: &[u8], byte: u8) -> &[u8] {
    &text[..memchr::memchr(byte, text).unwrap_or(text.len())]
}

/// The text after the first `needle`.
#[inline]
pub fn after<'a>(text: &'a [u8], needle: &str) -> Option<&'a [u8]> {
    // Building a substring searcher would cost more than these short searches do.
    let needle = needle.as_bytes();
    let first = *needle.first()?;
    memchr::memchr_iter(first, text).find_map(|at| text[at..].strip_prefix(needle))
}

#[inline]
pub fn contains(text: &[u8], needle: &str) -> bool {
    after(text, needle).is_some()
}

/// The first `len` bytes, or all of a shorter text.
#[inline]
pub fn at_most(text: &[u8], len: usize) -> &[u8] {
    &text[..text.len().min(len)]
}

/// Splits off the leading bytes that pass `test`.
#[inline]
pub fn split_while(text: &[u8], test: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|&byte| !test(byte)).unwrap_or(text.len()))
}

/// The value of a run of digits, and of nothing else.
#[inline]
pub fn number(digits: &[u8]) -> Option<i64> {
    if digits.is_empty() || digits.len() > 18 {
        return None;
    }
    let mut value = 0;
    for digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        value = value * 10 + i64::from(digit - b'0');
    }
    Some(value)
}

/// The digits of a number below 100.
#[inline(always)]
pub fn two_digits(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

/// Whether the text starts with `shape`, in which `9` stands for any digit.
#[inline]
pub fn has_shape(text: &[u8], shape: &[u8]) -> bool {
    let fits = |(&byte, &wanted): (&u8, &u8)| if wanted == b'9' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() >= shape.len() && text.iter().zip(shape).all(fits)
}

/// Splits a Go string whose opening quote is consumed into its raw content and what follows.
#[inline(always)]
pub fn split_quoted(text: &[u8]) -> (&[u8], &[u8]) {
    let mut at = 0;
    while let Some(rest) = text.get(at..) {
        at += words::split_at_first(rest, |word| words::equal(word, b'"')).0.len();
        if at < text.len() && !ends_in_escape(&text[..at]) {
            return (&text[..at], &text[at + 1..]);
        }
        at += 1;
    }
    (text, &[])
}

/// The same, for a string whose length is hard to foresee, such as a URL. Looking at 128 bytes at once costs less
/// than the wrong guess of where a loop ends.
#[inline(always)]
pub fn split_long_quoted(text: &[u8]) -> (&[u8], &[u8]) {
    if let ([first, second, ..], _) = text.as_chunks::<{ marks::CHUNK }>() {
        let quotes_in = |chunk| u128::from(marks::bits_of(chunk, |bytes| words::equal(bytes, b'"')));
        let quotes = quotes_in(first) | quotes_in(second) << marks::CHUNK;
        let (content, rest) = text.split_at(quotes.trailing_zeros() as usize);
        if let [b'"', rest @ ..] = rest
            && !content.ends_with(b"\\")
        {
            return (content, rest);
        }
    }
    split_quoted(text)
}

/// Whether the text ends in a backslash that is not itself escaped.
#[inline(always)]
fn ends_in_escape(text: &[u8]) -> bool {
    let backslashes = text.iter().rev().take_while(|&&byte| byte == b'\\').count();
    !backslashes.is_multiple_of(2)
}

#[inline(always)]
pub fn has_backslash(text: &[u8]) -> bool {
    let (_, from_backslash) = words::split_at_first(text, |bytes| words::equal(bytes, b'\\'));
    !from_backslash.is_empty()
}

/// Undoes the escaping of quotes and backslashes. Control escapes stay visible.
#[inline(always)]
pub fn unquote(raw: &[u8]) -> Cow<'_, [u8]> {
    if has_backslash(raw) { Cow::Owned(without_escapes(raw)) } else { Cow::Borrowed(raw) }
}

fn without_escapes(raw: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(raw.len());
    let mut bytes = raw.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        if byte == b'\\'
            && let Some(escaped) = bytes.next_if(|next| matches!(next, b'"' | b'\\'))
        {
            plain.push(escaped);
        } else {
            plain.push(byte);
        }
    }
    plain
}

/// The text as a string, with invalid UTF-8 replaced.
pub fn lossy(text: &[u8]) -> String {
    lossy_view(text).into_owned()
}

/// The same as `lossy`, but valid text is borrowed.
#[inline]
pub fn lossy_view(text: &[u8]) -> Cow<'_, str> {
    // The strict check is several times faster on ASCII.
    match std::str::from_utf8(text) {
        Ok(valid) => Cow::Borrowed(valid),
        Err(_) => String::from_utf8_lossy(text),
    }
}

/// A hash for joining records. It is not stable between builds, so it must not be stored.
#[inline]
pub fn hash(text: &[u8]) -> u64 {
    std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_string_ends_in_the_same_place_by_either_way() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["\"", "\\", "\\\"", "a", "/api/v1", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"];
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..16)).filter_map(|_| random.choice(pieces)).collect();
            assert_eq!(split_long_quoted(text.as_bytes()), split_quoted(text.as_bytes()), "{text}");
        }
    }

    #[test]
    fn lines_are_split_as_any_slice_is() {
        for text in ["", "\n", "a", "a\n", "\na", "a\n\nb"].map(str::as_bytes) {
            assert!(split_lines(text).eq(text.split(|&byte| byte == b'\n')));
        }
    }
}
