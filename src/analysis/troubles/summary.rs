//! A chunk of a source's lines of troubles, summed up. Spells are judged anew in each snapshot, and these sums spare
//! it the lines.

use std::ops::Range;

use super::cover::Cover;
use super::trouble::kinds;
use crate::index::log::Log;
use crate::index::role::Role;
use crate::index::source::Source;
use crate::parse::trouble::rule::{KindId, Lines};
use crate::time::{Interval, Time};
use crate::track::troubles::{FiledLine, Spell};

/// How many lines a summary stands for, but for a source's last.
pub const CHUNK_LINES: usize = 4096;

/// Lines of one spell in one chunk, all of which go to the same trouble.
#[derive(Clone, Debug, Default)]
pub struct SpellLines {
    pub spell: usize,
    /// Whether the scope covers them.
    pub is_covered: bool,
    /// The time of the lines, or of their whole spell.
    pub span: Interval,
    /// From the first of them to the last, as indexes of the source's lines.
    pub among: Range<u32>,
    pub lines: u32,
    /// Those that start an occurrence.
    pub counted: u32,
    /// The occurrences that only repeating lines tell.
    pub repeated: u32,
    /// Those that are an apiserver's warnings or worse.
    pub accountable: u32,
}

/// The lines of one chunk, as runs.
#[derive(Debug)]
pub struct Summary {
    /// In order of their first lines.
    pub runs: Vec<SpellLines>,
    /// For each line, the index of its run.
    pub run_of_line: Vec<u16>,
}

/// When a line was logged, and the cause that it fell within.
#[derive(Clone, Copy, Default)]
struct LineTime {
    span: Interval,
    cause: Option<usize>,
}

/// The run that a spell's next line may join, and the cause that its lines fell within.
#[derive(Clone, Copy)]
struct OpenRun {
    index: u16,
    cause: Option<usize>,
}

/// Sums up the chunks of one source.
pub struct Summariser<'a> {
    log: &'a Log,
    source: &'a Source,
    cover: Cover<'a>,
    timeouts_kind: Option<KindId>,
    /// These two are by spell.
    has_span: Vec<bool>,
    open_runs: Vec<Option<OpenRun>>,
}

impl<'a> Summariser<'a> {
    pub fn new(log: &'a Log, source: &'a Source, cover: Cover<'a>) -> Self {
        let spells = &source.index.troubles.spells;
        Self {
            log,
            source,
            cover,
            timeouts_kind: log.trouble_rules.kind_named(kinds::REQUEST_TIMEOUTS),
            has_span: spells.iter().map(|spell| cover.has_span_of(source, spell)).collect(),
            open_runs: vec![None; spells.len()],
        }
    }

    /// Sums a chunk into as few runs as the scope allows.
    pub fn sum(&mut self, chunk: usize) -> Summary {
        let index = &self.source.index;
        // A spell's span stands for that of its lines, whose events are slow to read. The summaries of a live log
        // outlast the snapshot, and must not rest on lines beyond their chunk.
        let can_go_by_spell = !self.log.status.live;
        self.sum_placed(chunk, |line, has_span| {
            if can_go_by_spell && has_span {
                return LineTime { span: index.troubles.spells[line.spell()].span, cause: None };
            }
            let time = index.events.at(line.ordinal as usize).time;
            LineTime { span: Interval::new(time, time), cause: None }
        })
    }

    /// Sums a chunk so that a run ends wherever `cause_of` a line, by its spell and time, changes.
    pub fn sum_by_cause(&mut self, chunk: usize, cause_of: impl Fn(usize, Time) -> Option<usize>) -> Summary {
        let events = &self.source.index.events;
        self.sum_placed(chunk, |line, _| {
            let time = events.at(line.ordinal as usize).time;
            LineTime { span: Interval::new(time, time), cause: cause_of(line.spell(), time) }
        })
    }

    fn sum_placed(&mut self, chunk: usize, place_of: impl Fn(FiledLine, bool) -> LineTime) -> Summary {
        let index = &self.source.index;
        let lines = chunk * CHUNK_LINES..index.troubles.lines.len().min((chunk + 1) * CHUNK_LINES);
        let is_apiserver = self.log.role(self.source.id) == Role::Apiserver;
        let first_ordinal = index.troubles.lines[lines.start].ordinal;
        let later_timeouts = index.timeouts.partition_point(|at| at.ordinal < first_ordinal)..usize::MAX;
        let later_calls = index.calls.partition_point(|call| call.at.ordinal < first_ordinal)..usize::MAX;
        let mut is_timeout = membership(index.timeouts.range(later_timeouts).map(|at| at.ordinal));
        let calls = index.calls.range(later_calls).filter(|call| !call.withdrawn);
        let mut is_call = membership(calls.map(|call| call.at.ordinal));

        let mut summary = Summary { runs: Vec::new(), run_of_line: Vec::with_capacity(lines.len()) };
        for (number, &line) in (lines.start as u32..).zip(index.troubles.lines.range(lines)) {
            if !self.cover.has(self.source.event_id(line.ordinal as usize)) {
                self.add_line(&mut summary, line, number, None);
                continue;
            }
            // Timeouts and webhook calls have trackers that know better than a rule what starts an occurrence.
            let is_counted = match self.counted_by(&index.troubles.spells[line.spell()]) {
                CountedBy::Calls => is_call(line.ordinal),
                CountedBy::Timeouts => is_timeout(line.ordinal),
                CountedBy::Rule { repeats } => line.starts_occurrence() && !repeats,
            };
            let run = self.add_line(&mut summary, line, number, Some(place_of(line, self.has_span[line.spell()])));
            run.counted += u32::from(is_counted);
            run.repeated += u32::from(!is_counted && line.starts_occurrence());
            run.accountable += u32::from(is_apiserver && line.is_warning_or_worse());
        }
        for run in &summary.runs {
            self.open_runs[run.spell] = None;
        }
        summary
    }

    /// Adds a line to the run that it joins or opens, and returns that. Only a line that is covered has a place.
    #[inline]
    fn add_line<'s>(
        &mut self,
        summary: &'s mut Summary,
        line: FiledLine,
        number: u32,
        place: Option<LineTime>,
    ) -> &'s mut SpellLines {
        let is_covered = place.is_some();
        let LineTime { span, cause } = place.unwrap_or_default();
        let open = &mut self.open_runs[line.spell()];
        let index = match *open {
            Some(open) if open.cause == cause && summary.runs[open.index as usize].is_covered == is_covered => {
                open.index
            }
            _ => {
                let index = summary.runs.len() as u16;
                let among = number..number;
                summary.runs.push(SpellLines { spell: line.spell(), is_covered, span, among, ..SpellLines::default() });
                *open = Some(OpenRun { index, cause });
                index
            }
        };
        summary.run_of_line.push(index);
        let run = &mut summary.runs[index as usize];
        run.span = run.span.hull(span);
        run.among.end = number + 1;
        run.lines += 1;
        run
    }

    #[inline]
    fn counted_by(&self, spell: &Spell) -> CountedBy {
        let rule = self.log.trouble_rules.rule(spell.topic.rule);
        if matches!(rule.lines, Lines::WebhookFailure | Lines::WebhookDenial) {
            CountedBy::Calls
        } else if Some(rule.kind) == self.timeouts_kind {
            CountedBy::Timeouts
        } else {
            CountedBy::Rule { repeats: rule.repeats }
        }
    }
}

/// What says which of a spell's lines start an occurrence.
enum CountedBy {
    Calls,
    Timeouts,
    Rule { repeats: bool },
}

/// Whether each of a rising series of ordinals is among `ordinals`, which rise too.
fn membership(ordinals: impl Iterator<Item = u32>) -> impl FnMut(u32) -> bool {
    let mut ordinals = ordinals.peekable();
    move |wanted| {
        while ordinals.next_if(|&ordinal| ordinal < wanted).is_some() {}
        ordinals.peek() == Some(&wanted)
    }
}
