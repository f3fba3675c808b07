//! How far the reading of the input has come, and what stood in its way.

use std::fmt;

use serde::Serialize;

use super::termination::Termination;

/// A file or section that was not read, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

/// Something that the user should know about one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputNote {
    /// The path or name of the input.
    pub input: String,
    pub message: String,
}

/// The state of a load, or of one stream in it.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// Input that is already there has not all been read.
    pub loading: bool,
    /// The inputs that have yet to give anything, once all else has been read.
    pub waiting_for: Vec<String>,
    /// More events may come at any time.
    pub live: bool,
    /// A stream that was live has ended.
    pub has_closed: bool,
    /// The streams that have lost their connection and are trying again, each with the cause.
    pub reconnecting: Vec<InputNote>,
    /// Lines are, or may be, missing from a log.
    pub has_gaps: bool,
    /// Some of the input is a cluster or a store.
    pub has_remote: bool,
    /// The ends of the window past which a store has more lines, in microseconds since 1970.
    pub cut_at: Vec<i64>,
    pub bytes_read: u64,
    /// Zero while unknown.
    pub bytes_total: u64,
    /// Why some input could not be read in full.
    pub problems: Vec<InputNote>,
    /// Why some input may not have been read as it was written, which puts every result in doubt.
    pub misreadings: Vec<InputNote>,
    /// What is odd about input that was read in full.
    pub notices: Vec<InputNote>,
    /// Those of the notices that tell of a gap.
    pub gap_notices: Vec<InputNote>,
    /// The files that were read from folders and archives.
    pub used: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// How the containers of a cluster ended.
    pub terminations: Vec<Termination>,
}

impl Status {
    /// Notes that lines may be missing. The same notice is given only once.
    pub fn note_gap(&mut self, notice: InputNote) {
        self.has_gaps = true;
        if !self.gap_notices.contains(&notice) {
            self.notices.push(notice.clone());
            self.gap_notices.push(notice);
        }
    }
}

impl InputNote {
    /// The notice for a connection that was lost for this cause.
    pub fn while_reconnecting(&self) -> Self {
        Self::new(&self.input, format!("{}; reconnecting", self.message))
    }

    pub fn new(input: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self { input: input.to_string(), message: message.to_string() }
    }
}

impl fmt::Display for InputNote {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.input, self.message)
    }
}
