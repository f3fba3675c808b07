//! Which positions have a row, once a filter has narrowed them or routine runs have folded.

use std::ops::Range;

use crate::base::bitmap::{Bitmap, Direction};

/// A shorter run takes no more room than its summary.
const SHORTEST_FOLD: usize = 2;

#[derive(Debug, Default)]
pub struct Rows {
    pub shown: Bitmap,
    /// Every member of a fold. Its first has the row.
    folded: Bitmap,
}

impl Rows {
    /// `opened` holds one position in each run that is to stay unfolded.
    pub fn folding(all: &Bitmap, foldable: &Bitmap, opened: impl Iterator<Item = usize>) -> Self {
        let (mut rows, mut opened) =
            (Self { shown: all.clone(), folded: Bitmap::empty(all.size()) }, Vec::from_iter(opened));
        opened.sort_unstable();
        let is_open = |run: &Range<usize>| {
            opened.get(opened.partition_point(|&at| at < run.start)).is_some_and(|at| run.contains(at))
        };
        for run in foldable.runs().filter(|run| run.len() >= SHORTEST_FOLD && !is_open(run)) {
            rows.shown.fill(run.start + 1..run.end, false);
            rows.folded.fill(run, true);
        }
        rows
    }

    /// The matches, and `context` positions either side of each.
    pub fn around(matches: &Bitmap, context: usize, all: &Bitmap) -> Self {
        let mut shown = matches.clone();
        if context > 0 {
            matches.runs().for_each(|run| shown.fill(run.start.saturating_sub(context)..run.end + context, true));
        }
        Self { shown: shown.and(all), folded: Bitmap::default() }
    }

    /// The positions that a row stands for, if it is a fold.
    pub fn fold(&self, row: usize) -> Option<Range<usize>> {
        self.folded.contains(row).then(|| row..self.folded.gap_at_or_after(row))
    }

    pub fn is_folded(&self, position: usize) -> bool {
        self.folded.contains(position)
    }

    /// The row that shows a position, or else the next one, or else the last.
    pub fn row_for(&self, position: usize) -> Option<usize> {
        let later = || self.shown.at_or_after(position).filter(|_| !self.folded.contains(position));
        later().or_else(|| self.shown.at_or_before(position))
    }

    /// The row this many rows on, stopping at either end.
    pub fn moved(&self, row: usize, by: isize) -> usize {
        let direction = if by < 0 { Direction::Backward } else { Direction::Forward };
        match by {
            isize::MIN => self.shown.at_or_after(0),
            isize::MAX => self.shown.at_or_before(usize::MAX),
            _ => std::iter::successors(Some(row), |&row| self.shown.step(row, direction))
                .take(by.unsigned_abs() + 1)
                .last(),
        }
        .unwrap_or(row)
    }
}
