//! Reads the decoded text of one part of a stream, a block at a time.

use std::io::{self, Read};

use crate::base::io_error::cause_or_truncated;
use crate::base::status::InputNote;
use crate::source::{Pace, Reader};

/// The text of a part, which is made to end with a newline.
pub struct PartText {
    name: String,
    text: Reader,
    pace: Pace,
    /// Whether the text so far is empty or ends with a newline.
    ends_line: bool,
}

/// What follows the bytes of a read.
pub enum After {
    More,
    End,
    /// The part could not be read to its end.
    Failure(InputNote),
}

impl PartText {
    pub fn new(name: String, text: Reader, pace: Pace) -> Self {
        Self { name, text, pace, ends_line: true }
    }

    /// Reads into the start of `buffer`, which is not empty. Returns how many bytes came, and what follows them.
    pub fn read(&mut self, buffer: &mut [u8]) -> (usize, After) {
        let (len, outcome) = self.fill(buffer);
        if let Some(&last) = buffer[..len].last() {
            self.ends_line = last == b'\n';
        }
        let after = match outcome {
            Ok(0) if self.ends_line => return (len, After::End),
            Ok(0) => After::End,
            Err(error) if error.kind() != io::ErrorKind::Interrupted => After::Failure(failure(&self.name, &error)),
            _ => return (len, After::More),
        };
        // The last read had room, and brought nothing.
        buffer[len] = b'\n';
        (len + 1, after)
    }

    /// Returns how much of `buffer` was filled, and the outcome of the last read.
    fn fill(&mut self, buffer: &mut [u8]) -> (usize, io::Result<usize>) {
        let mut len = 0;
        loop {
            let outcome = self.text.read(&mut buffer[len..]);
            let Ok(read @ 1..) = outcome else { return (len, outcome) };
            len += read;
            // A live stream passes on each read at once, as the next may be long in coming.
            if len == buffer.len() || self.pace != Pace::Saved {
                return (len, outcome);
            }
        }
    }
}

/// The note on a part that could not be read.
pub fn failure(name: &str, error: &io::Error) -> InputNote {
    InputNote::new(name, cause_or_truncated(error, "the file is truncated"))
}
