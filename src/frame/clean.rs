//! Removes what saving and pasting add: carriage returns, colour codes, BOMs and no-break spaces.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Captures, Regex};

const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

/// Matches what is removed. Other escape sequences stay, to be shown as text.
static RESIDUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]|\r+\n|\u{feff}|\u{a0}").expect("the pattern is valid"));

/// The text without those additions. Text that has none is not copied.
pub fn clean(text: &[u8]) -> Cow<'_, [u8]> {
    // The search for one byte is the quicker, since a no-break space starts as the `µ` of a latency does.
    let has_no_break_space = || memchr::memchr(0xa0, text).is_some() && memmem::find(text, NO_BREAK_SPACE).is_some();
    if memchr::memchr3(b'\r', 0x1b, 0xef, text).is_none() && !has_no_break_space() {
        return Cow::Borrowed(text);
    }
    RESIDUE.replace_all(text, |found: &Captures<'_>| match &found[0] {
        NO_BREAK_SPACE => &b" "[..],
        [.., b'\n'] => b"\n",
        _ => b"",
    })
}
