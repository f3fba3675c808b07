//! Regroups the reads of a stream into batches of whole lines.

use crate::limits::RECORD_BYTES;

/// A longer line is passed on in pieces, unless it is JSON and must be parsed whole.
const HELD_BYTES: usize = 1 << 20;

/// A batch of lines. Only a very long line is divided between batches.
#[derive(Debug, Default)]
pub struct Lines {
    pub bytes: Vec<u8>,
    /// Whether the first line began in the previous batch.
    pub starts_mid_line: bool,
    /// Whether the last line goes on in the next batch.
    pub ends_mid_line: bool,
}

/// Holds a stream's unfinished line until its end arrives.
#[derive(Clone, Debug, Default)]
pub struct LineBuffer {
    held: Vec<u8>,
    /// Whether the start of the held line was already passed on.
    mid_line: bool,
}

impl LineBuffer {
    /// The bytes that have not been passed on.
    pub fn held(&self) -> &[u8] {
        &self.held
    }

    /// Holds what `read` appends, without passing anything on. Returns what `read` does.
    pub fn hold(&mut self, read: impl FnOnce(&mut Vec<u8>) -> bool) -> bool {
        read(&mut self.held)
    }

    /// Adds what `read` appends, and moves every finished line into `lines`. Returns what `read` does.
    pub fn take(&mut self, read: impl FnOnce(&mut Vec<u8>) -> bool, lines: &mut Lines) -> bool {
        let is_json = self.held.starts_with(b"{") && !self.mid_line;
        let limit = if is_json { RECORD_BYTES + HELD_BYTES } else { HELD_BYTES };
        let old_len = self.held.len();
        // The bytes are read into the batch's own buffer, so that only the unfinished line is copied.
        lines.bytes.clear();
        lines.bytes.append(&mut self.held);
        let has_read = read(&mut lines.bytes);
        let new = &lines.bytes[old_len..];
        if let Some(newline) = memchr::memrchr(b'\n', new) {
            self.release(old_len + newline + 1, false, lines);
        } else if has_read && old_len > limit {
            // A cut after a space leaves characters and colour codes whole.
            let cut = memchr::memrchr(b' ', new).map_or(new.len(), |space| space + 1);
            self.release(old_len + cut, true, lines);
        } else {
            std::mem::swap(&mut self.held, &mut lines.bytes);
        }
        has_read
    }

    /// Forgets what follows the last newline.
    pub fn drop_unfinished(&mut self) {
        self.held.truncate(memchr::memrchr(b'\n', &self.held).map_or(0, |newline| newline + 1));
    }

    /// Moves the rest into `lines`, as the stream has ended.
    pub fn take_rest(&mut self, lines: &mut Lines) {
        lines.bytes = std::mem::take(&mut self.held);
        self.release(lines.bytes.len(), false, lines);
    }

    /// Leaves the first `len` bytes in `lines`, and holds the rest.
    fn release(&mut self, len: usize, ends_mid_line: bool, lines: &mut Lines) {
        self.held.extend_from_slice(&lines.bytes[len..]);
        lines.bytes.truncate(len);
        lines.starts_mid_line = self.mid_line;
        lines.ends_mid_line = ends_mid_line;
        self.mid_line = ends_mid_line;
    }
}
