//! The places in a timeline at which an analysis that goes by time can be taken up again.

use crate::base::chunked::Chunked;
use crate::index::log::Log;
use crate::index::slice::Slice;
use crate::time::{Interval, Time};

/// Seams are looked for at the multiples of this position.
const STEP: usize = 256;

/// A seam is a position such that all that precedes it was over before any that follows it began. Whatever
/// rests on overlap in time, such as a stall, lies wholly on one side.
#[derive(Debug, Default)]
pub struct Seams(Chunked<Step>);

/// The times of the things in `STEP` positions.
#[derive(Clone, Copy, Debug)]
struct Step {
    /// When the earliest of them began.
    start: Time,
    /// When the last of them, or of those in any earlier step, ended.
    reached: Time,
}

impl Seams {
    /// The seams of a snapshot whose first `common` positions are as they were here. `spans` gives the time of each
    /// thing in a slice. Only a live log is taken up again, so others get none.
    pub fn extended<'a, I>(&self, log: &'a Log, common: usize, spans: impl Fn(Slice<'a>) -> I) -> Self
    where
        I: Iterator<Item = Interval>,
    {
        if !log.status.live {
            return Self::default();
        }
        let mut steps = self.0.prefix(common / STEP);
        for first in (steps.len() * STEP..log.event_count()).step_by(STEP) {
            let reached = steps.last().map_or(Time(i64::MIN), |last| last.reached);
            let mut step = Step { start: Time(i64::MAX), reached };
            for span in spans(Slice::of(log, first..log.event_count().min(first + STEP))) {
                step.start = step.start.min(span.start);
                step.reached = step.reached.max(span.end);
            }
            steps.push(step);
        }
        Self(steps)
    }

    /// The last seam that is not after a position, and before which all was over before `limit`.
    pub fn last(&self, position: usize, limit: Option<Time>) -> usize {
        self.last_shared(self, position, limit)
    }

    /// The last seam of both snapshots that is within their `common` positions, and not after `limit`.
    pub fn last_shared(&self, earlier: &Self, common: usize, limit: Option<Time>) -> usize {
        let mut index = (common / STEP).min(self.0.len()).min(earlier.0.len());
        let later = self.0.range(index..usize::MAX).chain(earlier.0.range(index..usize::MAX));
        let mut start = later.map(|step| step.start).chain(limit).min().unwrap_or(Time(i64::MAX));
        while index > 0 && self.0[index - 1].reached >= start {
            index -= 1;
            start = start.min(self.0[index].start);
        }
        index * STEP
    }
}
