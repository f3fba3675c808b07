//! Finds every marked byte of a text, 64 bytes at a time.
//!
//! A search for the next mark cannot start before the last one has ended. Here the marks are bits of a word, so
//! going from one to the next takes a single step.

use super::words::{LANES, Sixteen};

/// How many bytes have their marks in one word.
pub const CHUNK: usize = 64;

/// A bit for each byte that `marks` flags, the first byte's lowest.
#[inline(always)]
pub fn bits_of(chunk: &[u8; CHUNK], marks: impl Fn(Sixteen) -> Sixteen) -> u64 {
    let (quarters, _) = chunk.as_chunks::<LANES>();
    let mut bits = 0;
    for (index, &quarter) in quarters.iter().enumerate() {
        bits |= u64::from(marks(Sixteen::from_array(quarter)).to_bitmask()) << (index * LANES);
    }
    bits
}

/// The bits of the last `len` bytes of a text, which are at least one and fewer than a chunk.
#[inline(never)]
fn bits_of_end(text: &[u8], len: usize, marks: impl Fn(Sixteen) -> Sixteen) -> u64 {
    if let Some(chunk) = text.last_chunk() {
        return bits_of(chunk, marks) >> (CHUNK - len);
    }
    let mut padded = [0; CHUNK];
    padded[CHUNK - text.len()..].copy_from_slice(text);
    bits_of(&padded, marks) >> (CHUNK - len)
}

/// The rising places of the bytes that `marks` flags.
#[inline(always)]
pub fn places<F: Fn(Sixteen) -> Sixteen + Copy>(text: &[u8], marks: F) -> Places<'_, F> {
    Places { text, marks, next_chunk: 0, bits: 0 }
}

/// The iterator that `places` returns.
pub struct Places<'a, F> {
    text: &'a [u8],
    marks: F,
    /// Where the first chunk starts that has not been looked at.
    next_chunk: usize,
    /// The marks of the chunk before that one, which have yet to be given.
    bits: u64,
}

impl<F: Fn(Sixteen) -> Sixteen + Copy> Iterator for Places<'_, F> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            let rest = self.text.get(self.next_chunk..)?;
            self.bits = match rest.first_chunk() {
                Some(chunk) => bits_of(chunk, self.marks),
                None if rest.is_empty() => return None,
                None => bits_of_end(self.text, rest.len(), self.marks),
            };
            self.next_chunk += CHUNK;
        }
        let place = self.next_chunk - CHUNK + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::words;

    #[test]
    fn every_mark_is_found_in_any_length() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..5 * CHUNK {
            for highest in [0, 3, 100] {
                let text: Vec<u8> = (0..len).map(|_| random.u8(..=highest)).collect();
                let found: Vec<usize> = places(&text, |bytes| words::equal(bytes, 0)).collect();
                assert_eq!(found, memchr::memchr_iter(0, &text).collect::<Vec<_>>());
            }
        }
    }
}
