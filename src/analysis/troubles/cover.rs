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

impl Cover<'_> {
    /// Whether a spell's span is that of its covered lines, which spares reading their events.
    pub fn has_span_of(self, source: &Source, spell: &Spell) -> bool {
        // Lines ahead of a source's first time get that time only after their spell has begun.
        let is_dated = source.index.span.is_some_and(|span| span.start <= spell.span.start);
        let is_whole = match self {
            Self::Everything => true,
            Self::Scope(scope) => scope.is_whole(),
        };
        is_dated && is_whole
    }

    #[inline]
    pub fn has(self, line: EventId) -> bool {
        match self {
            Self::Everything => true,
            Self::Scope(scope) => scope.covers(line),
        }
    }
}
