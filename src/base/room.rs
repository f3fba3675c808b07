//! Appends many short pieces to a vector, faster than the vector would.

use std::ops::Range;

/// How far a copy may write past the end of its piece.
const SLACK: usize = 64;

/// Space that has been added to the end of a vector.
pub struct Room<'a> {
    bytes: &'a mut [u8],
    /// Where the next piece goes.
    end: usize,
}

impl Room<'_> {
    /// Appends the pieces that `write` gives, which come to at most `most` bytes.
    #[inline(always)]
    pub fn fill(out: &mut Vec<u8>, most: usize, write: impl FnOnce(&mut Room<'_>)) {
        let end = out.len();
        out.resize(end + most + SLACK, 0);
        let mut room = Room { bytes: out, end };
        write(&mut room);
        let end = room.end;
        out.truncate(end);
    }

    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        self.bytes[self.end] = byte;
        self.end += 1;
    }

    /// Appends a part of a text, which is seldom longer than `USUAL`. Copying just that many bytes takes no call,
    /// and the next piece overwrites the surplus.
    #[inline(always)]
    pub fn copy<const USUAL: usize>(&mut self, text: &[u8], part: Range<usize>) {
        const { assert!(USUAL <= SLACK) };
        let len = part.end - part.start;
        let target = &mut self.bytes[self.end..];
        if len <= USUAL
            && let Some(source) = text[part.start..].first_chunk::<USUAL>()
            && let Some(target) = target.first_chunk_mut::<USUAL>()
        {
            *target = *source;
        } else {
            copy_exactly(&text[part], target);
        }
        self.end += len;
    }
}

/// This is a function of its own, or the compiler would merge both ways to copy into one call.
#[inline(never)]
fn copy_exactly(piece: &[u8], target: &mut [u8]) {
    target[..piece.len()].copy_from_slice(piece);
}
