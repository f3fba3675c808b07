//! A growing table like `Chunked`, whose full chunks keep each item as its small difference from the others.

use std::ops::Range;
use std::sync::Arc;

use super::bitmap::Bitmap;

/// How many items a chunk holds. It is a multiple of 64, as a `Bitmap` needs.
const CHUNK: usize = 4096;

/// An item that has a smaller form among its neighbours.
pub trait Pack: Copy + PartialEq {
    /// What the items of a chunk share.
    type Base: Copy + std::fmt::Debug;
    type Row: Copy + std::fmt::Debug;

    /// `items` is not empty.
    fn base(items: &[Self]) -> Self::Base;
    /// Drops whatever does not fit.
    fn pack(&self, base: &Self::Base) -> Self::Row;
    fn unpack(row: &Self::Row, base: &Self::Base) -> Self;
}

/// The row of an item, unless that would lose anything.
#[inline(always)]
fn row_of<T: Pack>(item: &T, base: &T::Base) -> Option<T::Row> {
    let row = item.pack(base);
    if T::unpack(&row, base) == *item { Some(row) } else { None }
}

/// A full chunk, which clones share.
#[derive(Clone, Debug)]
enum Sealed<T: Pack> {
    Rows(T::Base, Arc<[T::Row]>),
    /// One of the items has no row.
    Whole(Arc<[T]>),
}

impl<T: Pack> Sealed<T> {
    fn of(items: &[T]) -> Self {
        let base = T::base(items);
        let mut is_lossless = true;
        let pack = |item: &T| {
            let row = item.pack(&base);
            is_lossless &= T::unpack(&row, &base) == *item;
            row
        };
        let rows: Arc<[T::Row]> = items.iter().map(pack).collect();
        if is_lossless { Self::Rows(base, rows) } else { Self::Whole(items.into()) }
    }

    #[inline(always)]
    fn at(&self, index: usize) -> T {
        match self {
            Self::Rows(base, rows) => T::unpack(&rows[index], base),
            Self::Whole(items) => items[index],
        }
    }

    fn set(&mut self, index: usize, item: T) {
        match self {
            Self::Rows(base, rows) if let Some(row) = row_of(&item, base) => Arc::make_mut(rows)[index] = row,
            Self::Rows(..) => {
                let mut items: Vec<T> = (0..CHUNK).map(|at| self.at(at)).collect();
                items[index] = item;
                *self = Self::Whole(items.into());
            }
            Self::Whole(items) => Arc::make_mut(items)[index] = item,
        }
    }

    fn is_shared_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Rows(_, own), Self::Rows(_, others)) => Arc::ptr_eq(own, others),
            (Self::Whole(own), Self::Whole(others)) => Arc::ptr_eq(own, others),
            _ => false,
        }
    }
}

/// A list that grows at its end and is cheap to clone for a snapshot. It hands out copies of its items.
#[derive(Clone, Debug)]
pub struct Packed<T: Pack> {
    sealed: Vec<Sealed<T>>,
    /// The newest chunk. It is empty only if the whole list is.
    open: Vec<T>,
}

impl<T: Pack> Default for Packed<T> {
    fn default() -> Self {
        Self { sealed: Vec::new(), open: Vec::new() }
    }
}

impl<T: Pack> Packed<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.sealed_len() + self.open.len()
    }

    #[inline]
    fn sealed_len(&self) -> usize {
        self.sealed.len() * CHUNK
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        if self.open.len() == CHUNK {
            self.seal();
        }
        self.open.push(item);
    }

    #[inline(never)]
    fn seal(&mut self) {
        self.sealed.push(Sealed::of(&self.open));
        self.open.clear();
    }

    /// The index must be below `len`.
    #[inline(always)]
    pub fn at(&self, index: usize) -> T {
        match self.sealed.get(index / CHUNK) {
            Some(chunk) => chunk.at(index % CHUNK),
            None => self.open[index - self.sealed_len()],
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<T> {
        if index < self.len() { Some(self.at(index)) } else { None }
    }

    pub fn last(&self) -> Option<T> {
        self.open.last().copied()
    }

    /// Changes an item whose index is below `len`. Its chunk is copied first if a snapshot shares it.
    #[inline]
    pub fn change(&mut self, index: usize, change: impl FnOnce(&mut T)) {
        let sealed_len = self.sealed_len();
        let Some(chunk) = self.sealed.get_mut(index / CHUNK) else { return change(&mut self.open[index - sealed_len]) };
        let mut item = chunk.at(index % CHUNK);
        change(&mut item);
        chunk.set(index % CHUNK, item);
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        self.range(0..self.len())
    }

    /// The items whose indexes are in `range`.
    pub fn range(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        (range.start..range.end.min(self.len())).map(
            #[inline(always)]
            |index| self.at(index),
        )
    }

    /// The items at some indexes, all of which are below `len`.
    pub fn select<'a>(&'a self, indexes: &'a [u32]) -> impl ExactSizeIterator<Item = T> + 'a {
        // Inlined, a pass unpacks only the fields that it reads.
        indexes.iter().map(
            #[inline(always)]
            |&index| self.at(index as usize),
        )
    }

    /// The first index at which `before` is false, in a table partitioned by it.
    pub fn partition_point(&self, before: impl Fn(&T) -> bool) -> usize {
        let mut undecided = 0..self.len();
        while !undecided.is_empty() {
            let middle = undecided.start + undecided.len() / 2;
            if before(&self.at(middle)) {
                undecided.start = middle + 1;
            } else {
                undecided.end = middle;
            }
        }
        undecided.start
    }

    /// The indexes of the items that pass a test.
    pub fn passing(&self, test: impl Fn(&T) -> bool) -> Bitmap {
        let mut passed = Bitmap::default();
        for chunk in &self.sealed {
            match chunk {
                Sealed::Rows(base, rows) => passed.append(rows, |row| test(&T::unpack(row, base))),
                Sealed::Whole(items) => passed.append(items, &test),
            }
        }
        passed.append(&self.open, &test);
        passed
    }

    /// The rising indexes at which two lists differ, or only one has an item. Chunks that they share cost nothing.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        let len = self.len().max(other.len());
        let is_shared = |number: usize| match (self.sealed.get(number), other.sealed.get(number)) {
            (Some(own), Some(others)) => own.is_shared_with(others),
            _ => false,
        };
        let unshared = (0..len.div_ceil(CHUNK)).filter(move |&number| !is_shared(number));
        let indexes = unshared.flat_map(move |number| number * CHUNK..len.min((number + 1) * CHUNK));
        indexes.filter(|&index| self.get(index) != other.get(index))
    }

    /// How many of the first items are the same in both lists.
    pub fn common_prefix(&self, other: &Self) -> usize {
        self.differences(other).next().unwrap_or(self.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Pack for u64 {
        type Base = u64;
        type Row = u16;

        fn base(items: &[u64]) -> u64 {
            items[0]
        }

        fn pack(&self, base: &u64) -> u16 {
            self.wrapping_sub(*base) as u16
        }

        fn unpack(row: &u16, base: &u64) -> u64 {
            base.wrapping_add((*row).into())
        }
    }

    #[test]
    fn it_holds_what_a_vector_would_whether_or_not_the_items_fit() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut packed = Packed::default();
        let mut plain = Vec::new();
        for index in 0..5 * CHUNK as u64 + 7 {
            let item = if index / CHUNK as u64 == 2 { random.u64(..) } else { index };
            packed.push(item);
            plain.push(item);
        }
        let snapshot = packed.clone();
        let before = plain.clone();
        let changes = [(5, 6), (CHUNK + 1, u64::MAX), (2 * CHUNK, 0), (5 * CHUNK + 1, 9)];
        for (index, item) in changes {
            packed.change(index, |old| *old = item);
            plain[index] = item;
        }
        assert_eq!(packed.iter().collect::<Vec<_>>(), plain);
        assert_eq!(snapshot.iter().collect::<Vec<_>>(), before);
        assert_eq!(packed.differences(&snapshot).collect::<Vec<_>>(), changes.map(|(index, _)| index));
        let thirds: Vec<usize> = (0..plain.len()).filter(|&index| plain[index] % 3 == 0).collect();
        assert_eq!(packed.passing(|item| item % 3 == 0).members().collect::<Vec<_>>(), thirds);
    }
}
