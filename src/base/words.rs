//! Scans several bytes at a time. Fields are too short to repay a call into a vectorised searcher.

use wide::u8x16;

/// The high bit of every byte of a word.
const HIGH_BITS: u64 = (u64::MAX / 0xff) << 7;

/// Sixteen bytes of a text, or a mark for each of them.
pub type Sixteen = u8x16;
pub const LANES: usize = 16;

/// Marks each byte that is less than `limit`, which is not zero.
#[inline(always)]
pub fn below(bytes: Sixteen, limit: u8) -> Sixteen {
    bytes.min(Sixteen::splat(limit - 1)).simd_eq(bytes)
}

/// Marks each byte that equals `byte`.
#[inline(always)]
pub fn equal(bytes: Sixteen, byte: u8) -> Sixteen {
    bytes.simd_eq(Sixteen::splat(byte))
}

/// Marks each byte that is not printable ASCII.
#[inline(always)]
pub fn unprintable(bytes: Sixteen) -> Sixteen {
    !below(bytes - Sixteen::splat(b' '), 0x7f - b' ')
}

/// The place of the first byte that `marks` flags, or `LANES`.
#[inline(always)]
pub fn first_marked(bytes: [u8; LANES], marks: impl Fn(Sixteen) -> Sixteen) -> usize {
    (marks(Sixteen::from_array(bytes)).to_bitmask() | 1 << LANES).trailing_zeros() as usize
}

/// Twice as many bytes, whose marks are the bits of one word.
#[derive(Clone, Copy)]
pub struct Wide([Sixteen; 2]);
pub const WIDE_LANES: usize = 2 * LANES;

impl Wide {
    /// The bytes of a text from `start`, with zeros past its end.
    #[inline(always)]
    pub fn at(text: &[u8], start: usize) -> Self {
        let rest = &text[start..];
        let bytes = rest.first_chunk::<WIDE_LANES>().copied().unwrap_or_else(|| {
            let mut padded = [0; WIDE_LANES];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let (halves, _) = bytes.as_chunks::<LANES>();
        Self([Sixteen::from_array(halves[0]), Sixteen::from_array(halves[1])])
    }

    #[inline(always)]
    pub fn marks(self, marks: impl Fn(Sixteen) -> Sixteen) -> u32 {
        let [low, high] = self.0;
        marks(low).to_bitmask() | marks(high).to_bitmask() << LANES
    }
}

/// Sets each bit that has an odd number of marks at or below it.
#[inline(always)]
pub fn odd_so_far(mut marks: u32) -> u32 {
    for shift in [1, 2, 4, 8, 16] {
        marks ^= marks << shift;
    }
    marks
}

/// A bit for each byte that is a digit, the first byte's lowest.
#[inline(always)]
pub fn digit_bits(bytes: [u8; LANES]) -> u32 {
    below(Sixteen::from_array(bytes) - Sixteen::splat(b'0'), 10).to_bitmask()
}

/// How many of the first bytes are digits.
#[inline(always)]
pub fn leading_digits(bytes: [u8; LANES]) -> usize {
    digit_bits(bytes).trailing_ones() as usize
}

/// Splits before the first byte that `marks` flags, which is built from `below` and `equal`.
#[inline(always)]
pub fn split_at_first(text: &[u8], marks: impl Fn(Sixteen) -> Sixteen) -> (&[u8], &[u8]) {
    let Some(&last) = text.last_chunk::<LANES>() else { return text.split_at(first_in_short(text, marks)) };
    let (chunks, _) = text.as_chunks::<LANES>();
    for (index, &chunk) in chunks.iter().enumerate() {
        let at = first_marked(chunk, &marks);
        if at < LANES {
            return text.split_at(index * LANES + at);
        }
    }
    // The last bytes overlap some that are known to have no mark.
    text.split_at(text.len() - LANES + first_marked(last, marks))
}

/// The same search in a text of fewer than `LANES` bytes, whose two ends are looked at side by side.
#[inline(always)]
fn first_in_short(text: &[u8], marks: impl Fn(Sixteen) -> Sixteen) -> usize {
    let len = text.len();
    if len < 4 {
        return text.iter().position(|&byte| is_marked(byte, &marks)).unwrap_or(len);
    }
    let [first, last] = ends(text).map(u128::from);
    let half = if len >= 8 { 8 } else { 4 };
    let both = if len >= 8 { first | last << 64 } else { first | last << 32 };
    let at = first_marked(both.to_le_bytes(), marks).min(2 * half);
    if at < half { at } else { at + len - 2 * half }
}

/// The text after the last byte that `marks` flags, or all of it.
#[inline(always)]
pub fn after_last(text: &[u8], marks: impl Fn(Sixteen) -> Sixteen) -> &[u8] {
    let (front, chunks) = text.as_rchunks::<LANES>();
    for (index, &chunk) in chunks.iter().enumerate().rev() {
        if let Some(last) = marks(Sixteen::from_array(chunk)).to_bitmask().checked_ilog2() {
            return &text[front.len() + index * LANES + last as usize + 1..];
        }
    }
    &text[front.iter().rposition(|&byte| is_marked(byte, &marks)).map_or(0, |last| last + 1)..]
}

#[inline(always)]
fn is_marked(byte: u8, marks: impl Fn(Sixteen) -> Sixteen) -> bool {
    first_marked([byte; LANES], marks) == 0
}

/// The values of eight bytes that fit `shape`, in which `0` stands for any digit.
#[inline(always)]
pub fn digits(text: &[u8], shape: &[u8; 8]) -> Option<[u8; 8]> {
    let values = u64::from_le_bytes(*text.first_chunk()?) ^ u64::from_le_bytes(*shape);
    // Adding these carries into the high bit from 10 for a digit, and from 1 for anything else.
    let headroom = u64::from_le_bytes(shape.map(|byte| if byte == b'0' { 0x76 } else { 0x7f }));
    let misfits = (values.wrapping_add(headroom) | values) & HIGH_BITS;
    (misfits == 0).then_some(values.to_le_bytes())
}

/// Two words that, with its length, identify a text of up to sixteen bytes.
#[inline(always)]
pub fn ends(text: &[u8]) -> [u64; 2] {
    if let Some(&first) = text.first_chunk::<8>()
        && let Some(&last) = text.last_chunk::<8>()
    {
        return [u64::from_le_bytes(first), u64::from_le_bytes(last)];
    }
    if let Some(&first) = text.first_chunk::<4>()
        && let Some(&last) = text.last_chunk::<4>()
    {
        return [u32::from_le_bytes(first).into(), u32::from_le_bytes(last).into()];
    }
    let packed = text.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    [packed, 0]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_mark_is_found_at_any_place_in_any_length() {
        for len in 0..=3 * LANES {
            for at in 0..=len {
                let mut text = vec![b'x'; len];
                text[at..].fill(b' ');
                assert_eq!(split_at_first(&text, |bytes| below(bytes, b'!')).0.len(), at, "{at} of {len}");
                if let Some(after_mark) = text.get_mut(at + 1..) {
                    after_mark.fill(0xff);
                }
                assert_eq!(split_at_first(&text, |bytes| equal(bytes, b' ')).0.len(), at, "{at} of {len}");
            }
        }
    }

    #[test]
    fn the_last_mark_is_found_at_any_place_in_any_length() {
        for len in 0..=3 * LANES {
            for marked in 0..=len {
                let mut text = vec![b'x'; len];
                text[..marked].fill(b' ');
                assert_eq!(after_last(&text, |bytes| equal(bytes, b' ')).len(), len - marked, "{marked} of {len}");
            }
        }
    }
}
