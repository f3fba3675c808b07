//! Writes JSON that is safe to print, with one member or list item on each line.

use std::cell::RefCell;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use crate::base::printable::{is_plain, is_unsafe};
use crate::time::Micros;

/// The version of every JSON schema. Scripts rely on their keys: add, but never rename.
pub const SCHEMA: u32 = 1;

/// A duration as JSON gives it.
pub fn seconds(duration: impl Into<Option<Micros>>) -> Option<f64> {
    duration.into().map(Micros::as_seconds)
}

/// A list whose items are made as they are written, since there may be millions.
pub struct List<'a, T>(RefCell<Box<dyn Iterator<Item = T> + 'a>>);

impl<'a, T> List<'a, T> {
    pub fn of(items: impl Iterator<Item = T> + 'a) -> Self {
        Self(RefCell::new(Box::new(items)))
    }
}

impl<T: Serialize> Serialize for List<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

/// Writes a value on one line.
pub fn write_value(value: &impl Serialize, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
    write(value, JsonLayout { depth: JsonLayout::INLINE, has_items: false }, out)
}

/// Writes an object with a line for each of its members, and for each item of those that are lists.
pub fn write_document(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write(value, JsonLayout { depth: 0, has_items: false }, out)
}

/// Writes a document whose last member is a list. `add_items` goes on with that list, through `write_item`, unless
/// it is empty.
pub fn write_continued<W: Write + ?Sized>(
    value: &impl Serialize,
    add_items: impl FnOnce(&mut W) -> io::Result<()>,
    out: &mut W,
) -> io::Result<()> {
    const ENDING: &[u8] = b"\n  ]\n}\n";
    let mut document = Vec::new();
    write_document(value, &mut document)?;
    let Some(beginning) = document.strip_suffix(ENDING) else { return out.write_all(&document) };
    out.write_all(beginning)?;
    add_items(out)?;
    out.write_all(ENDING)
}

/// Writes one more item of the list that `write_continued` has left open.
pub fn write_item(value: &impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    out.extend_from_slice(b",\n    ");
    write_value(value, out)
}

fn write(value: &impl Serialize, layout: JsonLayout, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, layout))?)
}

#[cold]
fn write_escaped(mut text: &str, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
    while let Some((at, character)) = text.char_indices().find(|&(_, character)| is_unsafe(character)) {
        write!(out, "{}\\u{:04x}", &text[..at], u32::from(character))?;
        text = &text[at + character.len_utf8()..];
    }
    out.write_all(text.as_bytes())
}

/// Where the writer stands in a document.
struct JsonLayout {
    /// Open objects and lists.
    depth: usize,
    /// The open list of a member has an item.
    has_items: bool,
}

impl JsonLayout {
    const MEMBERS: usize = 1;
    const ITEMS: usize = 2;
    const INLINE: usize = 3;
}

impl Formatter for JsonLayout {
    /// JSON allows C1 controls and bidirectional overrides raw; a terminal should not get them.
    #[inline(always)]
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if is_plain(text) { out.write_all(text.as_bytes()) } else { write_escaped(text, out) }
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        if !is_first {
            out.write_all(b",")?;
        }
        if self.depth == Self::MEMBERS {
            out.write_all(b"\n  ")?;
        }
        Ok(())
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if self.depth == Self::MEMBERS { out.write_all(b": ") } else { out.write_all(b":") }
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(if self.depth == 0 { b"\n}\n" } else { b"}" })
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        out.write_all(if is_first { b"" } else { b"," })?;
        if self.depth == Self::ITEMS {
            self.has_items = true;
            out.write_all(b"\n    ")?;
        }
        Ok(())
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if self.depth == Self::ITEMS && std::mem::take(&mut self.has_items) {
            out.write_all(b"\n  ")?;
        }
        self.depth -= 1;
        out.write_all(b"]")
    }
}
