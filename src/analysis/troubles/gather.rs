//! Sums the sources' spells and lines into troubles.

use std::sync::Arc;

use enum_map::EnumMap;
use foldhash::HashMap;

use super::causes::{Suspects, ranked_causes};
use super::context::{AuditedRefusals, Judge, Owner, TroubleContext};
use super::cover::Cover;
use super::piece;
use super::summary::{CHUNK_LINES, SpellLines, Summariser, Summary};
use super::trouble::{Trouble, TroubleId};
use crate::index::log::Log;
use crate::index::source::Source;
use crate::parse::trouble::rule::{Class, KindId};
use crate::store::id::EventId;
use crate::time::{Interval, Micros, Time};
use crate::track::clock_steps::JITTER;
use crate::track::troubles::Spell;

/// The entry of a line that is no trouble of the scope.
pub const NO_TROUBLE: u32 = u32::MAX;
/// The lines of a trouble that are kept to cite.
const CITED: usize = 20;
/// A trouble whose last line is this close to the end of the log is ongoing, however fast its lines came.
const STILL_GOING: Micros = Micros::seconds(2);
/// And one whose last line is further back than this is not, however slowly they came.
const LONG_GONE: Micros = Micros::seconds(90);

/// What tells one trouble from another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    kind: KindId,
    class: Class,
    subject: Arc<str>,
    reason: Arc<str>,
    is_overflow: bool,
    /// Noise for one reason is kept apart from noise for another.
    noise: Option<TroubleContext>,
    follows: Option<usize>,
}

/// Where the lines of one spell go.
enum Destination {
    Nowhere,
    OtherComponent,
    Trouble(usize),
    /// Each line of a symptom goes by the cause that it fell within. The last answer is kept.
    Symptom {
        suspects: Arc<Suspects>,
        context: TroubleContext,
        last: Option<(Option<usize>, usize)>,
    },
}

/// A chunk of a source's lines, and the troubles that they belong to in one snapshot.
#[derive(Debug)]
pub struct PlacedChunk {
    pub summary: Arc<Summary>,
    /// For each of its runs, an index of the troubles or `NO_TROUBLE`.
    pub trouble_of_run: Vec<u32>,
}

/// What the lines of a scope add up to. The troubles are in no particular order, and may have no lines.
#[derive(Default)]
pub struct Gathered {
    pub troubles: Vec<Trouble>,
    /// For each source, its lines.
    pub chunks: Vec<Vec<PlacedChunk>>,
    pub accounted: EnumMap<Class, usize>,
    pub of_other_components: usize,
}

struct Gatherer<'a> {
    log: &'a Log,
    gathered: Gathered,
    by_key: HashMap<Key, usize>,
    /// For each trouble, the occurrences that only its repeating lines tell.
    repeated: Vec<usize>,
    /// For each kind and subject, the last line of each of its spells that the scope leaves out.
    left_out: HashMap<(KindId, Arc<str>), Vec<EventId>>,
}

/// `known` gives the summaries of a source's first chunks, as far as an earlier snapshot's still hold.
pub fn gather(log: &Log, cover: Cover<'_>, known: impl Fn(&Source) -> Vec<Arc<Summary>>) -> Gathered {
    let mut gatherer = Gatherer {
        log,
        gathered: Gathered::default(),
        by_key: HashMap::default(),
        repeated: Vec::new(),
        left_out: HashMap::default(),
    };
    let audited = AuditedRefusals::of(log);
    let mut summed = Vec::new();
    let mut destinations = Vec::new();
    for source in &log.sources {
        let mut summariser = Summariser::new(log, source, cover);
        let mut summaries = known(source);
        for chunk in summaries.len()..source.index.troubles.lines.len().div_ceil(CHUNK_LINES) {
            summaries.push(Arc::new(summariser.sum(chunk)));
        }
        let judge = Judge::new(log, source, &audited);
        destinations.push(gatherer.place_spells(source, &judge, &summaries));
        summed.push((summariser, summaries));
    }
    for trouble in &mut gatherer.gathered.troubles {
        trouble.spells = Interval::merged(trouble.spells.iter().copied());
    }
    gatherer.name_suspects(&mut destinations);
    for ((source, destinations), (mut summariser, mut summaries)) in
        log.sources.iter().zip(&mut destinations).zip(summed)
    {
        gatherer.part_by_cause(&mut summariser, &mut summaries, destinations);
        gatherer.add_lines(source, summaries, destinations);
    }
    gatherer.finish()
}

impl Gatherer<'_> {
    /// A spell is judged whole, though a window may cover only a part of it.
    fn place_spells(&mut self, source: &Source, judge: &Judge<'_>, summaries: &[Arc<Summary>]) -> Vec<Destination> {
        let spans = covered_spans(source, summaries);
        let place = |(spell, covered): (&Spell, Option<Interval>)| match (judge.owner(spell), covered) {
            (Owner::Nobody, _) | (_, None) => Destination::Nowhere,
            (Owner::OtherComponent, Some(_)) => Destination::OtherComponent,
            (Owner::Apiserver, Some(covered)) => self.destination(spell, covered, judge.context(spell)),
        };
        source.index.troubles.spells.iter().zip(spans).map(place).collect()
    }

    fn destination(&mut self, spell: &Spell, covered: Interval, context: TroubleContext) -> Destination {
        let index = self.trouble_for(spell, context, None);
        let trouble = &mut self.gathered.troubles[index];
        match trouble.class {
            Class::Symptom => return Destination::Symptom { suspects: Arc::default(), context, last: None },
            Class::Cause | Class::Unexplained => trouble.spells.push(covered),
            Class::Noise => {}
        }
        Destination::Trouble(index)
    }

    fn name_suspects(&self, destinations: &mut [Vec<Destination>]) {
        let rules = &self.log.trouble_rules;
        let troubles = &self.gathered.troubles;
        let causes = ranked_causes(troubles);
        let mut known: HashMap<(KindId, &str), Arc<Suspects>> = HashMap::default();
        for (source, destinations) in self.log.sources.iter().zip(destinations) {
            for (spell, destination) in source.index.troubles.spells.iter().zip(destinations) {
                if let Destination::Symptom { suspects, .. } = destination {
                    let kind = rules.rule(spell.topic.rule).kind;
                    let subject = &*spell.topic.subject;
                    let find = || Arc::new(Suspects::of_symptom(kind, subject, &causes, troubles, rules));
                    *suspects = known.entry((kind, subject)).or_insert_with(find).clone();
                }
            }
        }
    }

    /// The index of a spell's trouble, which is added if it is new.
    fn trouble_for(&mut self, spell: &Spell, context: TroubleContext, follows: Option<usize>) -> usize {
        let rules = &self.log.trouble_rules;
        let rule = rules.rule(spell.topic.rule);
        let is_noise_here = matches!(context, TroubleContext::Noise(_));
        let key = Key {
            kind: rule.kind,
            class: if is_noise_here { Class::Noise } else { rule.class },
            subject: spell.topic.subject.clone(),
            reason: spell.topic.reason.clone(),
            is_overflow: spell.is_overflow,
            noise: is_noise_here.then_some(context),
            follows,
        };
        let troubles = &mut self.gathered.troubles;
        let index = *self.by_key.entry(key).or_insert_with_key(|key| {
            let id = TroubleId::of((Key { follows: None, ..key.clone() }, follows.map(|cause| troubles[cause].id)));
            troubles.push(new_trouble(id, key, spell, context));
            self.repeated.push(0);
            troubles.len() - 1
        });
        let trouble = &mut troubles[index];
        trouble.context = trouble.context.min(context);
        trouble.amount = trouble.amount.max(spell.amount);
        if rules.rule(trouble.rule).repeats && !rule.repeats {
            trouble.rule = spell.topic.rule;
        }
        index
    }

    /// Sums up again each chunk in which the lines of a symptom's run may differ in their cause.
    fn part_by_cause(
        &self,
        summariser: &mut Summariser<'_>,
        summaries: &mut [Arc<Summary>],
        destinations: &[Destination],
    ) {
        let troubles = &self.gathered.troubles;
        let suspects_of = |spell: usize| match &destinations[spell] {
            Destination::Symptom { suspects, .. } => Some(suspects),
            Destination::Nowhere | Destination::OtherComponent | Destination::Trouble(_) => None,
        };
        let is_steady = |run: &SpellLines| {
            let is_instant = run.span.start == run.span.end;
            is_instant || suspects_of(run.spell).is_none_or(|suspects| suspects.is_steady(run.span, troubles))
        };
        for (chunk, summary) in summaries.iter_mut().enumerate() {
            if !summary.runs.iter().all(is_steady) {
                let cause_of = |spell, time| suspects_of(spell)?.at(time, troubles);
                *summary = Arc::new(summariser.sum_by_cause(chunk, cause_of));
            }
        }
    }

    fn add_lines(&mut self, source: &Source, summaries: Vec<Arc<Summary>>, destinations: &mut [Destination]) {
        let table = &source.index.troubles;
        let mut last_left_out = vec![None; table.spells.len()];
        let mut chunks = Vec::with_capacity(summaries.len());
        for summary in summaries {
            let mut trouble_of_run = Vec::with_capacity(summary.runs.len());
            for run in &summary.runs {
                let last = source.event_id(table.lines[run.among.end as usize - 1].ordinal as usize);
                let mut trouble = None;
                if run.is_covered {
                    trouble = self.add_run(run, last, &table.spells[run.spell], &mut destinations[run.spell]);
                } else {
                    last_left_out[run.spell] = Some(last);
                }
                trouble_of_run.push(trouble.map_or(NO_TROUBLE, |index| index as u32));
            }
            let chunk = PlacedChunk { summary, trouble_of_run };
            self.cite(source, &chunk);
            chunks.push(chunk);
        }
        self.gathered.chunks.push(chunks);
        for (spell, last) in table.spells.iter().zip(last_left_out) {
            if let Some(last) = last {
                let kind = self.log.trouble_rules.rule(spell.topic.rule).kind;
                self.left_out.entry((kind, spell.topic.subject.clone())).or_default().push(last);
            }
        }
    }

    /// Returns the index of the trouble that the run, whose last line is `last`, went to.
    fn add_run(
        &mut self,
        run: &SpellLines,
        last: EventId,
        spell: &Spell,
        destination: &mut Destination,
    ) -> Option<usize> {
        if matches!(destination, Destination::OtherComponent) {
            self.gathered.of_other_components += run.accountable as usize;
        }
        let index = self.trouble_at(destination, spell, run.span.start)?;
        let trouble = &mut self.gathered.troubles[index];
        trouble.span = if trouble.lines == 0 { run.span } else { trouble.span.hull(run.span) };
        trouble.lines += run.lines as usize;
        trouble.count += run.counted as usize;
        match trouble.last_events.last_mut() {
            Some(known) if known.source == last.source => known.ordinal = known.ordinal.max(last.ordinal),
            _ => trouble.last_events.push(last),
        }
        self.repeated[index] += run.repeated as usize;
        self.gathered.accounted[trouble.class] += run.accountable as usize;
        Some(index)
    }

    /// Gives a chunk's lines to those of their troubles that have too few to cite.
    fn cite(&mut self, source: &Source, chunk: &PlacedChunk) {
        let troubles = &mut self.gathered.troubles;
        let wants_more = |trouble: &Trouble| trouble.events.len() < CITED;
        let runs = chunk.summary.runs.iter().zip(&chunk.trouble_of_run);
        let wanted = runs.filter(|&(_, &index)| troubles.get(index as usize).is_some_and(wants_more));
        let lines = wanted.map(|(run, _)| run.among.clone()).reduce(|all, more| all.start..all.end.max(more.end));
        for line in lines.unwrap_or_default() {
            if let Some(trouble) = chunk.trouble_of(line as usize).map(|index| &mut troubles[index])
                && wants_more(trouble)
            {
                trouble.events.push(source.event_id(source.index.troubles.lines[line as usize].ordinal as usize));
            }
        }
    }

    #[inline]
    fn trouble_at(&mut self, destination: &mut Destination, spell: &Spell, time: Time) -> Option<usize> {
        match destination {
            Destination::Nowhere | Destination::OtherComponent => None,
            Destination::Trouble(index) => Some(*index),
            Destination::Symptom { suspects, context, last } => {
                let cause = suspects.at(time, &self.gathered.troubles);
                if last.is_none_or(|(known, _)| known != cause) {
                    *last = Some((cause, self.trouble_for(spell, *context, cause)));
                }
                last.map(|(_, index)| index)
            }
        }
    }

    fn finish(mut self) -> Gathered {
        for (trouble, repeated) in self.gathered.troubles.iter_mut().zip(self.repeated) {
            trouble.count = piece::occurrences(trouble.count, repeated);
            // `None` is the least, so one unknown time makes the whole unknown.
            trouble.quiet_for = trouble.last_events.iter().map(|&last| time_to_end(self.log, last)).min().flatten();
            trouble.is_ongoing = is_ongoing(self.log, trouble);
            if let Some(left_out) = self.left_out.get(&(trouble.kind, trouble.subject.clone())) {
                allow_for_later_lines(self.log, trouble, left_out);
            }
        }
        self.gathered
    }
}

impl PlacedChunk {
    /// The index of the trouble of one of its lines, by the line's index in the source.
    #[inline]
    pub fn trouble_of(&self, line: usize) -> Option<usize> {
        let run = *self.summary.run_of_line.get(line % CHUNK_LINES)?;
        let entry = self.trouble_of_run[run as usize];
        (entry != NO_TROUBLE).then_some(entry as usize)
    }
}

/// For each spell of a source, the time that its covered lines span, if it has any.
fn covered_spans(source: &Source, summaries: &[Arc<Summary>]) -> Vec<Option<Interval>> {
    let mut spans: Vec<Option<Interval>> = vec![None; source.index.troubles.spells.len()];
    for run in summaries.iter().flat_map(|summary| &summary.runs).filter(|run| run.is_covered) {
        let span = &mut spans[run.spell];
        *span = Some(span.map_or(run.span, |span| span.hull(run.span)));
    }
    spans
}

fn new_trouble(id: TroubleId, key: &Key, spell: &Spell, context: TroubleContext) -> Trouble {
    Trouble {
        id,
        kind: key.kind,
        rule: spell.topic.rule,
        class: key.class,
        subject: key.subject.clone(),
        reason: key.reason.clone(),
        is_overflow: key.is_overflow,
        context,
        follows: key.follows,
        count: 0,
        lines: 0,
        span: spell.span,
        spells: Vec::new(),
        amount: 0,
        events: Vec::new(),
        last_events: Vec::new(),
        is_ongoing: false,
        quiet_for: None,
    }
}

/// A trouble that goes on beyond its window or boot has not gone quiet, nor is its last line there the log's end.
fn allow_for_later_lines(log: &Log, trouble: &mut Trouble, left_out: &[EventId]) {
    for later in left_out.iter().filter(|&&id| log.event(id).time > trouble.span.end) {
        trouble.quiet_for = None;
        if trouble.last_events.iter().any(|last| last.source == later.source) {
            trouble.is_ongoing = false;
        }
    }
}

/// Whether the log ended before the next line was due, going by the pace of those so far.
fn is_ongoing(log: &Log, trouble: &Trouble) -> bool {
    // Two occurrences show no pace.
    if trouble.count < 3 || trouble.span.duration() < Micros::SECOND {
        return false;
    }
    let usual_gap = trouble.span.duration().0 / (trouble.count as i64 - 1);
    let patience =
        Micros(usual_gap.saturating_mul(2).max(trouble.span.duration().0 / 10)).clamp(STILL_GOING, LONG_GONE);
    trouble.last_events.iter().filter_map(|&last| time_to_end(log, last)).any(|quiet| quiet <= patience)
}

/// From an event to the last of its source, unless they have no times or the clock was set back between them.
fn time_to_end(log: &Log, id: EventId) -> Option<Micros> {
    let index = &log.source(id).index;
    let boot = log.own_boot_near(id);
    let precedes_step = boot.is_some_and(|boot| boot.clock_step.is_some() && boot.is_timed(id.ordinal));
    if index.span.is_none() || precedes_step {
        return None;
    }
    let time = index.events.last()?.time - log.event(id).time;
    (time >= Micros::ZERO - JITTER).then(|| time.max(Micros::ZERO))
}
