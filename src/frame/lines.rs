//! Regroups the reads of a stream into runs of whole lines.

use crate::limits::RECORD_BYTES;

/// A longer line is passed on in pieces, unless it is JSON and must be parsed whole.
const HELD_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Lines {
    pub bytes: Vec<u8>,
    pub starts_mid_line: bool,
    pub ends_mid_line: bool,
}

#[derive(Clone, Debug, Default)]
pub struct LineBuffer {
    held: Vec<u8>,
    mid_line: bool,
}

impl LineBuffer {
    pub fn held(&self) -> &[u8] {
        &self.held
    }

    pub fn hold(&mut self, data: &[u8]) {
        self.held.extend_from_slice(data);
    }

    /// Adds `data` and moves every finished line into `lines`.
    pub fn take(&mut self, data: &[u8], lines: &mut Lines) {
        let limit = if self.held.starts_with(b"{") && !self.mid_line { RECORD_BYTES + HELD_BYTES } else { HELD_BYTES };
        let newline = memchr::memrchr(b'\n', data);
        // A cut after a space leaves characters and colour codes whole.
        let forced =
            (self.held.len() > limit).then(|| memchr::memrchr(b' ', data).map_or(data.len(), |space| space + 1));
        let Some(cut) = newline.map(|newline| newline + 1).or(forced) else {
            lines.bytes.clear();
            return self.hold(data);
        };
        self.release(&data[..cut], newline.is_none(), lines);
        self.hold(&data[cut..]);
    }

    /// Moves the rest into `lines`, as the stream has ended.
    pub fn take_rest(&mut self, lines: &mut Lines) {
        self.release(&[], false, lines);
    }

    fn release(&mut self, more: &[u8], ends_mid_line: bool, lines: &mut Lines) {
        lines.bytes.clear();
        lines.bytes.append(&mut self.held);
        lines.bytes.extend_from_slice(more);
        (lines.starts_mid_line, lines.ends_mid_line) = (self.mid_line, ends_mid_line);
        self.mid_line = ends_mid_line;
    }
}
