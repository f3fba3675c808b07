//! Some lines of one trouble, summed up.

use crate::parse::trouble::rule::RuleId;
use crate::time::Interval;

/// Lines that lie in one spell, or the sum of several such pieces.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// An index of the troubles.
    pub trouble: usize,
    /// The time of the lines, or of their whole spell.
    pub span: Interval,
    pub lines: usize,
    /// The greatest duration or size that their spell gives.
    pub amount: i64,
    /// The rule whose words tell them.
    pub rule: RuleId,
    /// The least tells a sum: whether the rule only repeats others, then its spell's source and index.
    pub(super) rule_order: (bool, usize, usize),
    /// The lines that start an occurrence, and the occurrences that only repeating lines tell.
    pub(super) counted: usize,
    pub(super) repeated: usize,
}

impl Piece {
    pub fn add(&mut self, other: &Self) {
        self.span = self.span.hull(other.span);
        self.lines += other.lines;
        self.amount = self.amount.max(other.amount);
        if other.rule_order < self.rule_order {
            self.rule = other.rule;
            self.rule_order = other.rule_order;
        }
        self.counted += other.counted;
        self.repeated += other.repeated;
    }

    pub fn occurrences(&self) -> usize {
        occurrences(self.counted, self.repeated)
    }
}

/// Lines that only repeat others count where those others are missing.
pub(super) fn occurrences(counted: usize, repeated: usize) -> usize {
    if counted > 0 { counted } else { repeated.max(1) }
}
