//! Each warning and error of a source, filed under its topic as it is committed.

use std::sync::Arc;

use foldhash::HashMap;

use super::moment::Moment;
use super::occurrences::Occurrences;
use crate::base::chunked::Chunked;
use crate::limits;
use crate::parse::trouble::component::Component;
use crate::parse::trouble::matcher::{Topic, TroubleLine};
use crate::parse::trouble::rule::RuleId;
use crate::parse::trouble::rules::TroubleRules;
use crate::syntax::severity::Severity;
use crate::time::{Interval, Micros};

/// A longer pause ends a spell, as does a clock that is set back by more. Some retries come only once a minute.
pub const SPELL_GAP: Micros = Micros::seconds(90);

/// Lines of one topic in one boot, with no long pause among them.
#[derive(Clone, Debug)]
pub struct Spell {
    pub topic: Arc<Topic>,
    /// It stands for every subject of its rule beyond the limit.
    pub is_overflow: bool,
    /// The ordinal of its first line.
    pub first: u32,
    pub last: Moment,
    pub span: Interval,
    pub occurrences: u32,
    /// The greatest duration or size that its lines give.
    pub amount: i64,
}

/// An event that is a line of a trouble.
#[derive(Clone, Copy, Debug)]
pub struct FiledLine {
    pub ordinal: u32,
    /// The index of its spell, then a bit for whether it is a warning or worse, and one for whether it starts
    /// an occurrence.
    packed: u32,
}

/// The troubles of one source. A clone shares the sealed chunks.
#[derive(Clone, Debug, Default)]
pub struct TroubleTable {
    /// In order of their first lines.
    pub spells: Chunked<Spell>,
    /// In order of their ordinals.
    pub lines: Chunked<FiledLine>,
}

/// A topic that has been seen, and its newest spell.
#[derive(Clone, Debug)]
struct Known {
    topic: Arc<Topic>,
    is_overflow: bool,
    /// The spell's index, and the number of the boot that it is in.
    spell: Option<(usize, usize)>,
}

/// Keeps a bounded number of topics, however many subjects a log names.
#[derive(Clone, Debug, Default)]
pub struct TroubleTracker {
    pub table: TroubleTable,
    known: HashMap<u64, Known>,
    topic_counts: HashMap<(RuleId, Component), usize>,
    overflows: HashMap<(RuleId, Component), Known>,
    occurrences: Occurrences,
}

impl FiledLine {
    #[inline]
    pub fn spell(self) -> usize {
        (self.packed >> 2) as usize
    }

    #[inline]
    pub fn is_warning_or_worse(self) -> bool {
        self.packed & 2 != 0
    }

    #[inline]
    pub fn starts_occurrence(self) -> bool {
        self.packed & 1 == 1
    }
}

impl TroubleTable {
    /// The index of an event among the lines.
    pub fn line_of(&self, ordinal: u32) -> Option<usize> {
        let index = self.lines.partition_point(|line| line.ordinal < ordinal);
        (self.lines.get(index)?.ordinal == ordinal).then_some(index)
    }

    /// The ordinal of the first event, from this one on, that is among the lines.
    pub fn first_line_from(&self, ordinal: u32) -> Option<u32> {
        let index = self.lines.partition_point(|line| line.ordinal < ordinal);
        Some(self.lines.get(index)?.ordinal)
    }
}

impl TroubleTracker {
    /// `boot` changes whenever a new process starts.
    pub fn add(&mut self, at: Moment, severity: Severity, line: &TroubleLine, boot: usize, rules: &TroubleRules) {
        let repeats = rules.rule(line.topic.rule).repeats;
        let starts = self.occurrences.starts(line.occurrence_hash, repeats, line.reporter, at.time);
        let index = self.spell_for(at, line, boot);
        if let Some(spell) = self.table.spells.get_mut(index) {
            spell.last = at;
            spell.span = spell.span.hull(Interval::new(at.time, at.time));
            spell.occurrences += u32::from(starts);
            spell.amount = spell.amount.max(line.amount);
        }
        let packed = (index as u32) << 2 | u32::from(severity >= Severity::Warning) << 1 | u32::from(starts);
        self.table.lines.push(FiledLine { ordinal: at.ordinal, packed });
    }

    /// The index of the spell that a line continues or opens.
    fn spell_for(&mut self, at: Moment, line: &TroubleLine, boot: usize) -> usize {
        let known = match self.known.get_mut(&line.topic_hash) {
            Some(known) => known,
            None => {
                let key = (line.topic.rule, line.topic.component);
                let count = self.topic_counts.entry(key).or_default();
                if *count < limits::TROUBLE_SUBJECTS {
                    *count += 1;
                    let known = Known { topic: line.topic.clone(), is_overflow: false, spell: None };
                    self.known.entry(line.topic_hash).or_insert(known)
                } else {
                    self.overflows.entry(key).or_insert_with(|| Known::overflow(&line.topic))
                }
            }
        };
        let spells = &mut self.table.spells;
        if let Some((index, its_boot)) = known.spell
            && its_boot == boot
            && (at.time - spells[index].last.time).abs() <= SPELL_GAP
        {
            return index;
        }
        known.spell = Some((spells.len(), boot));
        spells.push(Spell {
            topic: known.topic.clone(),
            is_overflow: known.is_overflow,
            first: at.ordinal,
            last: at,
            span: Interval::new(at.time, at.time),
            occurrences: 0,
            amount: 0,
        });
        spells.len() - 1
    }
}

impl Known {
    fn overflow(topic: &Topic) -> Self {
        let topic = Topic { subject: "".into(), reason: "".into(), ..*topic };
        Self { topic: Arc::new(topic), is_overflow: true, spell: None }
    }
}
