//! Which lines of a log's troubles are summed.

use crate::analysis::scope::Scope;
use crate::index::source::Source;
use crate::store::id::EventId;
use crate::track::troubles::Spell;

#[derive(Clone, Copy)]
pub enum Cover<'a> {
    Everything,
    Scope(&'a Scope),
}

/// How many of a spell's lines are covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Each line has to be looked at.
    SomeLines,
    EveryLine,
}

impl Cover<'_> {
    /// What can be told without reading a spell's events, which is slow.
    pub fn extent(self, source: &Source, spell: &Spell) -> Extent {
        // Lines ahead of a source's first time get that time only after their spell has begun.
        let is_dated = source.index.span.is_some_and(|span| span.start <= spell.span.start);
        let is_whole = match self {
            Self::Everything => true,
            Self::Scope(scope) => scope.is_whole(),
        };
        if is_dated && is_whole { Extent::EveryLine } else { Extent::SomeLines }
    }

    #[inline]
    pub fn has(self, line: EventId) -> bool {
        match self {
            Self::Everything => true,
            Self::Scope(scope) => scope.covers(line),
        }
    }
}
