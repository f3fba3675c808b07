//! Finds every marked byte of a text, 64 bytes at a time.
//!
//! A search for the next mark cannot start before the last one has ended. Here the marks are bits of a word, so
//! going from one to the next takes a single step.

use super::words::{LANES, Sixteen};

/// How many bytes have their marks in one word.
pub const CHUNK: usize = 64;
/// How many chunks make a page: as many as one word has bits for.
const PAGE_CHUNKS: usize = 64;
const PAGE: usize = PAGE_CHUNKS * CHUNK;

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

/// The same places, found a page ahead, so that no branch depends on the distance between two marks.
/// That is quicker in a long text with about one mark to a line.
#[inline(always)]
pub fn places_by_page<F: Fn(Sixteen) -> Sixteen + Copy>(text: &[u8], marks: F) -> PlacesByPage<'_, F> {
    PlacesByPage { text, marks, next_page: 0, page: [0; PAGE_CHUNKS], marked_chunks: 0, chunk_start: 0, bits: 0 }
}

/// The iterator that `places_by_page` returns.
pub struct PlacesByPage<'a, F> {
    text: &'a [u8],
    marks: F,
    /// Where the first page starts that has not been looked at.
    next_page: usize,
    /// The marks of each chunk of the page before that one.
    page: [u64; PAGE_CHUNKS],
    /// A bit for each of those chunks that has marks and has not been begun.
    marked_chunks: u64,
    /// Where the chunk starts that was begun last, and those of its marks that have yet to be given.
    chunk_start: usize,
    bits: u64,
}

impl<F: Fn(Sixteen) -> Sixteen + Copy> PlacesByPage<'_, F> {
    /// Looks at the next page. Returns `None` at the end of the text.
    #[inline(never)]
    fn turn_page(&mut self) -> Option<()> {
        let rest = self.text.get(self.next_page..).filter(|rest| !rest.is_empty())?;
        let (chunks, end) = rest[..rest.len().min(PAGE)].as_chunks::<CHUNK>();
        let mut marked_chunks = 0;
        for (index, (chunk, bits)) in chunks.iter().zip(&mut self.page).enumerate() {
            *bits = bits_of(chunk, self.marks);
            marked_chunks |= u64::from(*bits != 0) << index;
        }
        if !end.is_empty() {
            let bits = bits_of_end(self.text, end.len(), self.marks);
            self.page[chunks.len()] = bits;
            marked_chunks |= u64::from(bits != 0) << chunks.len();
        }
        self.marked_chunks = marked_chunks;
        self.next_page += PAGE;
        Some(())
    }
}

impl<F: Fn(Sixteen) -> Sixteen + Copy> Iterator for PlacesByPage<'_, F> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.bits == 0 {
            while self.marked_chunks == 0 {
                self.turn_page()?;
            }
            let index = self.marked_chunks.trailing_zeros() as usize;
            self.marked_chunks &= self.marked_chunks - 1;
            self.chunk_start = self.next_page - PAGE + index * CHUNK;
            self.bits = self.page[index];
        }
        let place = self.chunk_start + self.bits.trailing_zeros() as usize;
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
        for len in (0..5 * CHUNK).chain(3 * PAGE - 2 * CHUNK..3 * PAGE + 2 * CHUNK) {
            for one_in in [1, 4, 100, PAGE] {
                let text: Vec<u8> = (0..len).map(|_| u8::from(random.usize(..one_in) > 0)).collect();
                let is_zero = |bytes| words::equal(bytes, 0);
                assert!(places(&text, is_zero).eq(memchr::memchr_iter(0, &text)));
                assert!(places_by_page(&text, is_zero).eq(memchr::memchr_iter(0, &text)));
            }
        }
    }
}
