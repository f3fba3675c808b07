//! Files, pipes, folders and archives, as streams of bytes. Knows nothing of what a line means.

pub mod archive;
pub mod argument;
pub mod bundle;
pub mod decode;
pub mod follow;
pub mod rotation;

use std::io::{self, Read};
use std::path::PathBuf;

use crate::time::Time;

pub type Reader = Box<dyn Read + Send>;

/// One file of a stream, still compressed and encoded as it was saved.
pub struct Part {
    pub name: String,
    pub reader: io::Result<Reader>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// All of it is there.
    Saved,
    /// It ends when its writer does.
    Piped,
    Followed,
}

/// The bytes of one log, which rotation may have spread over several files.
pub struct Stream {
    pub label: String,
    pub path: String,
    pub parts: Box<dyn Iterator<Item = Part> + Send>,
    pub pace: Pace,
    /// Zero if unknown.
    pub size: u64,
    pub modified: Option<Time>,
    /// Set when it is one regular file, which may be read in place.
    pub file: Option<PathBuf>,
}

/// An I/O error without the "(os error 2)" that means nothing to its reader.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error ").and_then(|(before, after)| Some((before, after.split_once(')')?.1))) {
        Some((before, after)) => format!("{before}{after}"),
        None => text,
    }
}
