//! Splits a one-line JSON object into keys and raw values. It validates only what it must to
//! find their ends, which makes it several times faster than a full parser on this path.

use std::borrow::Cow;

use crate::base::bytes::split_quoted;
use crate::base::words;

/// A key without its quotes, and a value as written.
pub type Member<'a> = (&'a [u8], &'a [u8]);

/// `None` unless the whole line is one object.
#[inline]
pub fn members(line: &[u8]) -> Option<Vec<Member<'_>>> {
    let (mut rest, mut members) = (line.strip_prefix(b"{")?, Vec::with_capacity(16));
    loop {
        let (key, after_key) = split_quoted(rest.trim_ascii_start().strip_prefix(b"\"")?);
        let value = after_key.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
        let (value, after_value) = value.split_at(value_len(value)?);
        members.push((key, value));
        match after_value.trim_ascii() {
            [b',', more @ ..] => rest = more,
            b"}" => return Some(members),
            _ => return None,
        }
    }
}

#[inline]
fn value_len(text: &[u8]) -> Option<usize> {
    let after_string = |at: usize| text.len() - split_quoted(&text[at + 1..]).1.len();
    match text.first()? {
        b'"' => Some(after_string(0)),
        b'{' | b'[' => {
            let (mut at, mut depth) = (0, 0_usize);
            loop {
                match text.get(at)? {
                    b'"' => at = after_string(at) - 1,
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' if depth == 1 => return Some(at + 1),
                    b'}' | b']' => depth -= 1,
                    _ => {}
                }
                at += 1;
            }
        }
        _ => Some(
            words::split_at_first(text, |word| {
                words::equal(word, b',') | words::equal(word, b'}') | words::below(word, b'!')
            })
            .0
            .len(),
        ),
    }
}

/// Appends the text of a raw string value. Returns `None`, adding nothing, if it is no string.
#[inline]
pub fn append_text(raw: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let (inner, start) = (raw.strip_prefix(b"\"")?.strip_suffix(b"\"")?, out.len());
    // Unescaping only shrinks, so it is done in place, a word at a time.
    out.resize(start + inner.len() + 8, 0);
    let (target, mut read, mut written) = (&mut out[start..], 0, 0);
    while let Some(&byte) = inner.get(read) {
        if byte != b'\\' {
            let word = inner[read..].first_chunk::<8>();
            let plain =
                word.map_or(1, |word| words::equal(u64::from_le_bytes(*word), b'\\').trailing_zeros() as usize / 8);
            target[written..written + 8].copy_from_slice(word.unwrap_or(&[byte; 8]));
            (read, written) = (read + plain, written + plain);
            continue;
        }
        target[written] = match inner.get(read + 1) {
            Some(&itself @ (b'"' | b'\\' | b'/')) => itself,
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            _ => {
                out.truncate(start);
                return serde_json::from_slice::<String>(raw).ok().map(|text| out.extend_from_slice(text.as_bytes()));
            }
        };
        (read, written) = (read + 2, written + 1);
    }
    out.truncate(start + written);
    Some(())
}

pub fn text(raw: &[u8]) -> Option<Cow<'_, [u8]>> {
    let (inner, mut text) = (raw.strip_prefix(b"\"")?.strip_suffix(b"\"")?, Vec::new());
    if inner.contains(&b'\\') { append_text(raw, &mut text).map(|()| text.into()) } else { Some(inner.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_full_parser() {
        let (mut random, alphabet) =
            (fastrand::Rng::with_seed(1), ['a', 'é', '"', '\\', '\n', '\t', '\u{1}', '}', ',', ' ']);
        for _ in 0..500 {
            let words: String = (0..random.usize(..40)).filter_map(|_| random.choice(alphabet)).collect();
            let line = serde_json::json!({ "n": 1.5, "deep": [{ "x": words }], "msg": words }).to_string();
            let found = members(line.as_bytes()).unwrap();
            assert_eq!((found.len(), found[0].1, &*text(found[2].1).unwrap()), (3, &b"1.5"[..], words.as_bytes()));
            assert_eq!(members(&line.as_bytes()[..line.len() - 1]), None);
        }
    }
}
