//! Makes untrusted text inert for a terminal.

use std::borrow::Cow;
use std::fmt::Write;

/// Control characters, and the invisible ones that reorder or break lines.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// For text that has to stay on one line.
pub fn line(text: &str) -> Cow<'_, str> {
    escape(text, is_unsafe)
}

/// Keeps newlines and tabs.
pub fn lines(text: &str) -> Cow<'_, str> {
    escape(text, |character| is_unsafe(character) && !matches!(character, '\n' | '\t'))
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        let _ = match u32::from(character) {
            _ if !needs_escape(character) => safe.write_char(character),
            code @ ..0x80 => write!(safe, "\\x{code:02x}"),
            code => write!(safe, "\\u{code:04x}"),
        };
    }
    Cow::Owned(safe)
}

/// At most `limit` characters, with an ellipsis where it was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}
