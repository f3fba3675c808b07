//! The rows of the troubles pane under a filter.

use foldhash::HashMap;

use crate::analysis::measures::Measures;
use crate::analysis::troubles::TroubleId;
use crate::base::bitmap::Bitmap;
use crate::index::running::Running;
use crate::parse::trouble::rule::Class;
use crate::store::id::EventId;
use crate::time::Interval;

/// The equal parts of the scope's time that lines are counted in. A sparkline's width divides it.
pub const BUCKETS: usize = 48;

/// Some lines that the filter lets through.
#[derive(Clone, Debug)]
pub struct Tally {
    pub lines: usize,
    /// The first of them in the timeline.
    pub first: EventId,
    /// How many fall in each part of the scope's time. Those without a time fall in none.
    pub over_time: [u32; BUCKETS],
}

/// The selected lines of each trouble, with the checkpoints that a later snapshot takes them up from.
pub type Tallies = Running<HashMap<TroubleId, Tally>>;

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// An index into the troubles of the analysis.
    Trouble(usize),
    /// All the noise, which is this many troubles. While it is open, their rows follow.
    Noise(usize),
}

#[derive(Clone, Debug)]
pub struct TroubleRow {
    pub topic: Topic,
    pub tally: Tally,
    /// Whether it belongs to a row above it: a symptom to its cause, or noise to the row of all noise.
    pub is_nested: bool,
}

impl Tally {
    fn starting_at(first: EventId) -> Self {
        Self { lines: 0, first, over_time: [0; BUCKETS] }
    }

    fn add(&mut self, other: &Self) {
        self.lines += other.lines;
        for (count, more) in self.over_time.iter_mut().zip(other.over_time) {
            *count += more;
        }
    }
}

/// Lists the troubles that have a selected line, the most important first and the noise last.
pub fn rows(measures: &Measures, tallies: &Tallies, lists_noise: bool) -> Vec<TroubleRow> {
    let tally_of = |index: usize| tallies.total.get(&measures.troubles.all[index].id);
    let mut rows = Vec::new();
    let mut noise = Vec::new();
    for (index, trouble) in measures.troubles.all.iter().enumerate() {
        let Some(tally) = tally_of(index).cloned() else { continue };
        let topic = Topic::Trouble(index);
        if trouble.class == Class::Noise {
            noise.push(TroubleRow { topic, tally, is_nested: true });
        } else {
            let is_nested = trouble.follows.is_some_and(|cause| tally_of(cause).is_some());
            rows.push(TroubleRow { topic, tally, is_nested });
        }
    }
    if let Some(first) = noise.iter().map(|row| row.tally.first).min_by_key(|&id| measures.log().position(id)) {
        let mut tally = Tally::starting_at(first);
        for row in &noise {
            tally.add(&row.tally);
        }
        rows.push(TroubleRow { topic: Topic::Noise(noise.len()), tally, is_nested: false });
    }
    if lists_noise {
        rows.append(&mut noise);
    }
    rows
}

/// Counts the selected lines of each trouble over `span`. `earlier` did so for the first `common` positions.
pub fn tallies(measures: &Measures, selected: &Bitmap, span: Interval, earlier: &Tallies, common: usize) -> Tallies {
    let log = measures.log();
    earlier.extended(log, common, HashMap::default(), |tallies, slice| {
        for (id, trouble) in measures.troubles.lines_in(measures.scope.clip(slice)) {
            let position = log.position(id);
            if !selected.contains(position) {
                continue;
            }
            let tally = tallies.entry(measures.troubles.all[trouble].id).or_insert_with(|| Tally::starting_at(id));
            tally.lines += 1;
            if position < log.position(tally.first) {
                tally.first = id;
            }
            if log.source(id).index.span.is_some() {
                let share = (log.event(id).time - span.start).share_of(span.duration());
                let bucket = (share * BUCKETS as f64) as usize;
                tally.over_time[bucket.min(BUCKETS - 1)] += 1;
            }
        }
    })
}
