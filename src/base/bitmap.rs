//! A dense set of small integers.

use std::ops::Range;

/// Which way to look from a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// A set of the integers below a fixed size, at one bit each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bitmap {
    /// The bits, lowest first. Those past `len` are always zero.
    words: Vec<u64>,
    len: usize,
}

impl Bitmap {
    pub fn empty(len: usize) -> Self {
        Self { words: vec![0; len.div_ceil(64)], len }
    }

    pub fn full(len: usize) -> Self {
        Self::empty(len).inverted()
    }

    /// Packs `test` of each item. Every slice but the last must hold a multiple of 64 items.
    pub fn from_slices<'a, T: 'a>(slices: impl Iterator<Item = &'a [T]>, test: impl Fn(&T) -> bool) -> Self {
        let mut bitmap = Self::default();
        for slice in slices {
            bitmap.append(slice, &test);
        }
        bitmap
    }

    /// Adds `test` of each item. The size so far must be a multiple of 64.
    #[inline]
    pub fn append<T>(&mut self, items: &[T], test: impl Fn(&T) -> bool) {
        // Going forwards lets the processor fetch the items ahead.
        let pack = |items: &[T]| items.iter().zip(0..).fold(0, |word, (item, bit)| word | u64::from(test(item)) << bit);
        self.len += items.len();
        self.words.extend(items.chunks(64).map(pack));
    }

    /// How many positions there are, members or not.
    pub fn size(&self) -> usize {
        self.len
    }

    /// Changes the size. New positions are not members.
    pub fn resize(&mut self, len: usize) {
        self.len = len;
        self.words.resize(len.div_ceil(64), 0);
        if !len.is_multiple_of(64)
            && let Some(last) = self.words.last_mut()
        {
            *last &= (1 << (len % 64)) - 1;
        }
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.words.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// Adds a member. An index past the size is ignored.
    #[inline]
    pub fn insert(&mut self, index: usize) {
        if index < self.len {
            self.words[index / 64] |= 1 << (index % 64);
        }
    }

    /// Adds (`true`) or removes (`false`) a whole range.
    pub fn fill(&mut self, range: Range<usize>, value: bool) {
        let end = range.end.min(self.len);
        let mut at = range.start;
        while at < end {
            let bits = (64 - at % 64).min(end - at);
            let mask = (u64::MAX >> (64 - bits)) << (at % 64);
            let word = &mut self.words[at / 64];
            *word = if value { *word | mask } else { *word & !mask };
            at += bits;
        }
    }

    /// The positions that are not members.
    pub fn inverted(mut self) -> Self {
        for word in &mut self.words {
            *word = !*word;
        }
        self.resize(self.len);
        self
    }

    /// The members of both sets.
    pub fn and(mut self, other: &Self) -> Self {
        self.words.truncate(other.words.len());
        for (word, other) in self.words.iter_mut().zip(&other.words) {
            *word &= other;
        }
        self.resize(self.len);
        self
    }

    /// The members of either set, up to this one's size.
    pub fn or(mut self, other: &Self) -> Self {
        for (word, other) in self.words.iter_mut().zip(&other.words) {
            *word |= other;
        }
        self.resize(self.len);
        self
    }

    /// The members that `other` lacks.
    pub fn without(mut self, other: &Self) -> Self {
        for (word, other) in self.words.iter_mut().zip(&other.words) {
            *word &= !other;
        }
        self
    }

    /// This set, with the members of `earlier` in place of its own below `kept`.
    pub fn after(mut self, earlier: &Self, kept: usize) -> Self {
        let kept = kept.min(self.len).min(earlier.len);
        let whole = kept / 64;
        self.words[..whole].copy_from_slice(&earlier.words[..whole]);
        if !kept.is_multiple_of(64) {
            let mask = (1 << (kept % 64)) - 1;
            self.words[whole] = earlier.words[whole] & mask | self.words[whole] & !mask;
        }
        self
    }

    /// How many of the first positions are the same in both sets.
    pub fn common_prefix(&self, other: &Self) -> usize {
        let len = self.len.min(other.len);
        match self.words.iter().zip(&other.words).position(|(word, other)| word != other) {
            Some(index) => len.min(index * 64 + (self.words[index] ^ other.words[index]).trailing_zeros() as usize),
            None => len,
        }
    }

    /// How many members there are.
    pub fn count(&self) -> usize {
        self.count_below(self.len)
    }

    /// How many members are less than `end`.
    pub fn count_below(&self, end: usize) -> usize {
        let end = end.min(self.len);
        let whole: usize = self.words[..end / 64].iter().map(|word| word.count_ones() as usize).sum();
        let rest = self.words.get(end / 64).map_or(0, |word| word & ((1 << (end % 64)) - 1));
        whole + rest.count_ones() as usize
    }

    /// The first member at or after `from`.
    pub fn at_or_after(&self, from: usize) -> Option<usize> {
        self.scan_forward(from, 0)
    }

    /// The first non-member at or after `from`, or the size.
    pub fn gap_at_or_after(&self, from: usize) -> usize {
        self.scan_forward(from, u64::MAX).map_or(self.len, |at| at.min(self.len))
    }

    /// Finds the first bit at or after `from` that is set once its word is XORed with `flip`.
    fn scan_forward(&self, from: usize, flip: u64) -> Option<usize> {
        let mut index = from / 64;
        let mut word = (self.words.get(index)? ^ flip) & (u64::MAX << (from % 64));
        while word == 0 {
            index += 1;
            word = self.words.get(index)? ^ flip;
        }
        Some(index * 64 + word.trailing_zeros() as usize)
    }

    /// The last member at or before `from`.
    pub fn at_or_before(&self, from: usize) -> Option<usize> {
        let from = from.min(self.len.checked_sub(1)?);
        let mut index = from / 64;
        let mut word = self.words[index] & (u64::MAX >> (63 - from % 64));
        while word == 0 {
            index = index.checked_sub(1)?;
            word = self.words[index];
        }
        Some(index * 64 + 63 - word.leading_zeros() as usize)
    }

    /// The closest member strictly beyond `from`.
    pub fn step(&self, from: usize, direction: Direction) -> Option<usize> {
        match direction {
            Direction::Forward => self.at_or_after(from.checked_add(1)?),
            Direction::Backward => self.at_or_before(from.checked_sub(1)?),
        }
    }

    /// The members in rising order.
    pub fn members(&self) -> impl Iterator<Item = usize> + '_ {
        self.members_from(0)
    }

    /// The members from `from` on, in rising order.
    pub fn members_from(&self, from: usize) -> impl Iterator<Item = usize> + '_ {
        let mut words = self.words.iter().enumerate().skip(from / 64);
        let mut start = from / 64 * 64;
        // The members of the current word that have not been given yet.
        let mut left = words.next().map_or(0, |(_, word)| word & u64::MAX << (from % 64));
        std::iter::from_fn(move || {
            while left == 0 {
                let (index, &word) = words.next()?;
                start = index * 64;
                left = word;
            }
            let member = start + left.trailing_zeros() as usize;
            left &= left - 1;
            Some(member)
        })
    }

    /// The longest ranges of consecutive members, in rising order.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.runs_from(0)
    }

    /// The runs of the members from `from` on.
    pub fn runs_from(&self, from: usize) -> impl Iterator<Item = Range<usize>> + '_ {
        let run_from = |from: usize| self.at_or_after(from).map(|start| start..self.gap_at_or_after(start));
        std::iter::successors(run_from(from), move |run| run_from(run.end))
    }

    /// The start of the run that ends just before a position, or else that position.
    pub fn start_of_run_before(&self, mut position: usize) -> usize {
        while position > 0 && self.contains(position - 1) {
            let is_full_word = position.is_multiple_of(64) && self.words[position / 64 - 1] == u64::MAX;
            position -= if is_full_word { 64 } else { 1 };
        }
        position
    }
}
