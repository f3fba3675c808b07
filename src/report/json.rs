//! Writes JSON that is safe to print, a list item at a time.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use crate::base::printable::is_unsafe;
use crate::time::Micros;

pub fn seconds(duration: impl Into<Option<Micros>>) -> Value {
    duration.into().map(Micros::as_seconds).into()
}

/// JSON allows C1 controls and bidirectional overrides raw; a terminal should not get them.
pub fn write_value(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let text = serde_json::to_string(value)?;
    let mut rest = text.as_str();
    while let Some((at, character)) = rest.char_indices().find(|&(_, character)| is_unsafe(character)) {
        write!(out, "{}\\u{:04x}", &rest[..at], u32::from(character))?;
        rest = &rest[at + character.len_utf8()..];
    }
    out.write_all(rest.as_bytes())
}

/// An object with one member, or one list item, on each line.
pub struct Object<'a> {
    out: &'a mut dyn Write,
    is_empty: bool,
}

impl<'a> Object<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, is_empty: true }
    }

    fn key(&mut self, key: &str) -> io::Result<()> {
        write!(self.out, "{}\n  \"{key}\": ", if std::mem::take(&mut self.is_empty) { '{' } else { ',' })
    }

    pub fn value(&mut self, key: &str, value: impl Serialize) -> io::Result<()> {
        self.key(key)?;
        write_value(&value, self.out)
    }

    pub fn list(&mut self, key: &str, items: impl Iterator<Item = impl Serialize>) -> io::Result<()> {
        self.key(key)?;
        let mut opening = "[";
        for item in items {
            write!(self.out, "{}\n    ", std::mem::replace(&mut opening, ","))?;
            write_value(&item, self.out)?;
        }
        self.out.write_all(if opening == "[" { b"[]" } else { b"\n  ]" })
    }

    pub fn end(self) -> io::Result<()> {
        self.out.write_all(b"\n}\n")
    }
}
