//! Writes the bytes of a log as a JSON string that is safe to print.

use std::io;

use super::json::write_value;
use crate::base::bytes::{at_most, lossy_view};
use crate::base::marks;
use crate::base::printable::is_unsafe;
use crate::base::room::Room;
use crate::base::words::{self, Sixteen};

/// The text between two escapes is seldom longer than this.
const USUAL_RUN: usize = 64;

/// Appends the text in quotes, as `write_value` would once invalid UTF-8 is replaced, but several times as fast.
#[inline(always)]
pub fn write(text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    out.push(b'"');
    let (_, from_escape) = words::split_at_first(text, needs_care);
    if !from_escape.is_empty() {
        return write_with_escapes(text, out);
    }
    out.extend_from_slice(text);
    out.push(b'"');
    Ok(())
}

/// Marks the bytes that cannot simply be copied into a string.
#[inline(always)]
fn needs_care(bytes: Sixteen) -> Sixteen {
    words::unprintable(bytes) | words::equal(bytes, b'"') | words::equal(bytes, b'\\')
}

/// Appends the text and the closing quote.
fn write_with_escapes(text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let rest = write_usual_escapes(text, out);
    if !rest.is_empty() {
        return write_rest(rest, out);
    }
    out.push(b'"');
    Ok(())
}

/// Appends the text up to the first character that takes a rare escape or is invalid, and returns the rest.
#[inline(always)]
fn write_usual_escapes<'a>(text: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    let mut written = 0;
    // Where the last character of several bytes ended.
    let mut checked = 0;
    let mut usual_len = text.len();
    Room::fill(out, 2 * text.len(), |room| {
        for at in marks::places(text, needs_care) {
            let escaped = match text[at] {
                itself @ (b'"' | b'\\') => itself,
                b'\n' => b'n',
                _ if at < checked => continue,
                _ if let Some(character) = leading_safe_character(&text[at..]) => {
                    checked = at + character.len_utf8();
                    continue;
                }
                _ => {
                    usual_len = at;
                    break;
                }
            };
            room.copy::<USUAL_RUN>(text, written..at);
            room.push(b'\\');
            room.push(escaped);
            written = at + 1;
        }
        room.copy::<USUAL_RUN>(text, written..usual_len);
    });
    &text[usual_len..]
}

/// The character that starts the text, if it is valid and needs no escape. The `µ` of a latency is the usual one.
#[inline(never)]
fn leading_safe_character(text: &[u8]) -> Option<char> {
    let chunk = at_most(text, char::MAX_LEN_UTF8).utf8_chunks().next()?;
    chunk.valid().chars().next().filter(|&character| !is_unsafe(character))
}

/// Leaves the rarer escapes, and the closing quote, to serde_json.
#[cold]
fn write_rest(text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let opening_quote = out.len();
    write_value(&lossy_view(text), out)?;
    out.remove(opening_quote);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_text_is_written_as_its_string_would_be() {
        let mut random = fastrand::Rng::with_seed(1);
        let usual = ["plain text", "a", "\"", "\\", "\n", "µ", "€", "🙂", "\u{fffd}"].map(str::as_bytes);
        let unsafe_characters = ["\t", "\0", "\x1b", "\x7f", "\u{9b}", "\u{202e}", "\u{2066}"].map(str::as_bytes);
        let invalid: [&[u8]; 5] = [b"\xff", b"\xc2", b"\xb5", b"\xe2\x82", b"\xed\xa0\x80"];
        for _ in 0..20_000 {
            let mut text = Vec::new();
            for _ in 0..random.usize(..60) {
                let piece = match random.u8(..40) {
                    0 => random.choice(unsafe_characters),
                    1 => random.choice(invalid),
                    2 => Some(&[b'x'; 70][..]),
                    _ => random.choice(usual),
                };
                text.extend_from_slice(piece.unwrap());
            }
            let mut from_bytes = b"before".to_vec();
            let mut from_string = from_bytes.clone();
            write(&text, &mut from_bytes).unwrap();
            write_value(&lossy_view(&text), &mut from_string).unwrap();
            assert_eq!(from_bytes, from_string, "{}", text.escape_ascii());
        }
    }
}
