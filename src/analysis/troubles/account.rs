//! The troubles of a scope in order, and the way from an event to its trouble.

use std::cmp::Reverse;
use std::sync::Arc;

use enum_map::EnumMap;

use super::causes::{Suspects, ranked_causes};
use super::cover::Cover;
use super::gather::{self, NO_TROUBLE, PlacedChunk};
use super::piece::Piece;
use super::summary::CHUNK_LINES;
use super::trouble::{Trouble, TroubleId};
use crate::index::log::Log;
use crate::index::slice::Slice;
use crate::index::source::Source;
use crate::parse::trouble::rule::{Class, Lines};
use crate::store::id::EventId;

/// Every warning and error that the apiservers logged, each in exactly one trouble.
#[derive(Debug, Default)]
pub struct Troubles {
    /// The most important first. A cause is followed by its symptoms.
    pub all: Vec<Trouble>,
    /// The apiservers' warnings, errors and fatal events, by their class.
    pub accounted: EnumMap<Class, usize>,
    /// Those that other components logged in an apiserver's process, which are not judged.
    pub of_other_components: usize,
    /// For each source, its lines with their indexes into `all`.
    chunks: Vec<Vec<PlacedChunk>>,
}

impl Troubles {
    pub fn of(log: &Log, cover: Cover<'_>) -> Self {
        Self::default().extended(log, cover, 0)
    }

    /// The troubles of a later snapshot, whose first `common` positions are the same and are covered alike.
    pub fn extended(&self, log: &Log, cover: Cover<'_>, common: usize) -> Self {
        let known = |source: &Source| {
            if common == 0 {
                return Vec::new();
            }
            let lines = Slice::of(log, 0..common).among_rows(source, &source.index.troubles.lines, |line| line.ordinal);
            let chunks = &self.chunks[log.rank(source.id)][..lines.end / CHUNK_LINES];
            chunks.iter().map(|chunk| chunk.summary.clone()).collect()
        };
        let mut gathered = gather::gather(log, cover, known);
        let order = order_of_importance(log, &gathered.troubles);
        let mut places = vec![0; gathered.troubles.len()];
        for (place, &index) in order.iter().enumerate() {
            places[index] = place;
        }
        let entries = gathered.chunks.iter_mut().flatten().flat_map(|chunk| &mut chunk.trouble_of_run);
        for entry in entries.filter(|entry| **entry != NO_TROUBLE) {
            *entry = places[*entry as usize] as u32;
        }
        let moved = |&index: &usize| {
            let trouble = &gathered.troubles[index];
            Trouble { follows: trouble.follows.map(|cause| places[cause]), ..trouble.clone() }
        };
        Self {
            all: order.iter().map(moved).collect(),
            accounted: gathered.accounted,
            of_other_components: gathered.of_other_components,
            chunks: gathered.chunks,
        }
    }

    /// How many of `common` positions come before the first line whose trouble differs in an earlier snapshot.
    pub fn common_prefix(&self, log: &Log, earlier: &Self, mut common: usize) -> usize {
        for (source, (chunks, before)) in log.sources.iter().zip(self.chunks.iter().zip(&earlier.chunks)) {
            let first_change = |(number, (chunk, before)): (usize, (&PlacedChunk, &PlacedChunk))| {
                let is_same = |own: u32, other: u32| self.id_at(own) == earlier.id_at(other);
                let mut runs = chunk.trouble_of_run.iter().zip(&before.trouble_of_run);
                if Arc::ptr_eq(&chunk.summary, &before.summary) && runs.all(|(&own, &other)| is_same(own, other)) {
                    return None;
                }
                let mut lines = chunk.summary.run_of_line.iter().zip(&before.summary.run_of_line);
                let line = lines.position(|(&own, &other)| {
                    !is_same(chunk.trouble_of_run[own as usize], before.trouble_of_run[other as usize])
                })?;
                Some(number * CHUNK_LINES + line)
            };
            if let Some(line) = chunks.iter().zip(before).enumerate().find_map(first_change) {
                common = common.min(log.position(source.event_id(source.index.troubles.lines[line].ordinal as usize)));
            }
        }
        common
    }

    fn id_at(&self, entry: u32) -> Option<TroubleId> {
        self.all.get(entry as usize).map(|trouble| trouble.id)
    }

    pub fn by_id(&self, id: TroubleId) -> Option<&Trouble> {
        self.all.iter().find(|trouble| trouble.id == id)
    }

    /// The index of the trouble that an event is a line of.
    pub fn of_event(&self, log: &Log, id: EventId) -> Option<usize> {
        let line = log.source(id).index.troubles.line_of(id.ordinal)?;
        self.chunks.get(log.rank(id.source))?.get(line / CHUNK_LINES)?.trouble_of(line)
    }

    /// The trouble that an event is a line of.
    pub fn trouble_of(&self, log: &Log, id: EventId) -> Option<&Trouble> {
        self.of_event(log, id).map(|index| &self.all[index])
    }

    /// Each line that a slice has, with the index of its trouble, source by source.
    pub fn lines_in<'a>(&'a self, slice: Slice<'a>) -> impl Iterator<Item = (EventId, usize)> + 'a {
        slice.log.sources.iter().flat_map(move |source| self.lines_of(source, slice))
    }

    /// Each line that a slice has of one source, with the index of its trouble.
    pub fn lines_of<'a>(&'a self, source: &'a Source, slice: Slice<'a>) -> impl Iterator<Item = (EventId, usize)> + 'a {
        let chunks = self.chunks.get(slice.log.rank(source.id)).map_or(&[][..], Vec::as_slice);
        let lines = &source.index.troubles.lines;
        let numbers = slice.among_rows(source, lines, |line| line.ordinal);
        lines.range(numbers.clone()).zip(numbers).filter_map(move |(line, number)| {
            Some((source.event_id(line.ordinal as usize), chunks.get(number / CHUNK_LINES)?.trouble_of(number)?))
        })
    }

    /// All lines in pieces, but for those of sources without times.
    pub fn dated_pieces<'a>(&'a self, log: &'a Log) -> impl Iterator<Item = Piece> + 'a {
        let dated = log.sources.iter().zip(&self.chunks).filter(|(source, _)| source.index.span.is_some());
        dated.flat_map(move |(source, chunks)| {
            let runs = chunks.iter().flat_map(|chunk| chunk.summary.runs.iter().zip(&chunk.trouble_of_run));
            runs.filter(|&(_, &trouble)| trouble != NO_TROUBLE).map(move |(run, &trouble)| {
                let spell = &source.index.troubles.spells[run.spell];
                let rule = spell.topic.rule;
                Piece {
                    trouble: trouble as usize,
                    span: run.span,
                    lines: run.lines as usize,
                    amount: spell.amount,
                    rule,
                    rule_order: (log.trouble_rules.rule(rule).repeats, log.rank(source.id), run.spell),
                    counted: run.counted as usize,
                    repeated: run.repeated as usize,
                }
            })
        })
    }

    /// The causes that can bring about something that is no trouble itself, such as a stall. What etcd's own log
    /// says is left out: it is evidence on that thing.
    pub fn suspects_of(&self, log: &Log, effect: &str) -> Suspects {
        let mut causes = ranked_causes(&self.all);
        causes.retain(|&cause| log.trouble_rules.rule(self.all[cause].rule).lines != Lines::Etcd);
        Suspects::of_effect(effect, &causes, &self.all, &log.trouble_rules)
    }
}

/// The indexes of the troubles that have lines, by the rank of each one's cause or of itself.
fn order_of_importance(log: &Log, troubles: &[Trouble]) -> Vec<usize> {
    let rank = |index: usize| {
        let trouble = &troubles[index];
        let reach = log.trouble_rules.kind_of(trouble.rule).reach;
        let kind = (trouble.class == Class::Cause).then_some(trouble.kind);
        (trouble.class, trouble.context, reach, kind, Reverse(trouble.count), trouble.span.start, index)
    };
    let mut order: Vec<usize> = (0..troubles.len()).filter(|&index| troubles[index].lines > 0).collect();
    order.sort_by_cached_key(|&index| (rank(troubles[index].follows.unwrap_or(index)), rank(index)));
    order
}
