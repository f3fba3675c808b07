//! The requests that timed out, or whose client left, with no cause to account for it.

use super::least::Least;
use crate::analysis::findings::rank::EVIDENCE;
use crate::analysis::measures::Measures;
use crate::analysis::settled::Settled;
use crate::index::running::Running;
use crate::index::slice::Slice;
use crate::store::id::EventId;
use crate::time::{Interval, Micros, Time};

/// A timeout is logged this soon after the wait that caused it.
const TIMEOUT_DELAY: Micros = Micros::millis(100);

#[derive(Clone, Debug, Default)]
pub struct LoneTimeouts {
    pub count: usize,
    pub in_stalls: usize,
    /// The first few, source by source: each by its source's rank and its ordinal.
    first: Least<(usize, u32), EVIDENCE>,
}

#[derive(Debug, Default)]
pub struct TimeoutSums(Running<LoneTimeouts>);

impl TimeoutSums {
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        let measures = settled.measures;
        let kept = settled.before(|| start_of_unsettled_stalls(settled)).positions();
        Self(self.0.extended(measures.log(), kept, LoneTimeouts::default(), |sum, slice| sum.add(measures, slice)))
    }

    pub fn lone(&self) -> &LoneTimeouts {
        &self.0.total
    }
}

/// A stall is known only once its requests have ended, which may be long after a timeout in it.
fn start_of_unsettled_stalls(settled: Settled<'_>) -> Option<Time> {
    let kept = settled.stalls(None);
    let own = settled.measures.stalls.all.iter().skip(kept);
    let before = settled.earlier.stalls.all.iter().skip(kept);
    let same = own.clone().zip(before.clone()).take_while(|(own, before)| own.span == before.span).count();
    own.skip(same).take(1).chain(before.skip(same).take(1)).map(|stall| stall.span.start).min()
}

impl LoneTimeouts {
    fn add(&mut self, measures: &Measures, slice: Slice<'_>) {
        let log = slice.log;
        let mut is_in_stall = measures.stalls.overlap_test();
        for source in log.apiservers() {
            let timeouts = &source.index.timeouts;
            let mut lines = measures.troubles.lines_of(source, slice).peekable();
            for at in timeouts.range(slice.among_rows(source, timeouts, |at| at.ordinal)) {
                while lines.next_if(|(id, _)| id.ordinal < at.ordinal).is_some() {}
                let line = lines.peek().filter(|(id, _)| id.ordinal == at.ordinal);
                if line.is_some_and(|&(_, trouble)| measures.troubles.all[trouble].is_lone_symptom()) {
                    self.in_stalls += usize::from(is_in_stall(Interval::new(at.time - TIMEOUT_DELAY, at.time)));
                    self.count += 1;
                    self.first.add((log.rank(source.id), at.ordinal));
                }
            }
        }
    }

    pub fn cited(&self, measures: &Measures) -> impl Iterator<Item = EventId> {
        let sources = &measures.log().sources;
        self.first.items().iter().map(|&(rank, ordinal)| sources[rank].event_id(ordinal as usize))
    }
}
