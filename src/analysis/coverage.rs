//! The time that a log has lines for, inside a window and outside it. Rates are compared over this time.

use super::scope::Scope;
use crate::index::log::Log;
use crate::index::running::Running;
use crate::time::range::LATE_STAMP;
use crate::time::{Interval, Micros, Time};

/// A longer silence is taken for a gap in the log, of which only this much counts as time.
pub const LONGEST_SILENCE: Micros = Micros::seconds(600);
/// A line this far before the latest shows that the clock was set back, or that the latest had a stray time.
const SET_BACK: Micros = Micros::HOUR;

/// Both lengths are above zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub window: Micros,
    pub rest: Micros,
}

impl Coverage {
    /// `None` unless the scope has a window, and lines on both sides of it. It passes over every event.
    pub fn of(scope: &Scope) -> Option<Self> {
        CoverageSums::default().extended(scope, 0).of(&scope.log)
    }

    /// What a count in the rest leads one to expect in the window.
    pub fn expected(self, in_rest: usize) -> f64 {
        in_rest as f64 * self.window.share_of(self.rest)
    }
}

/// A coverage while it is summed, with the time that has been reached.
#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    coverage: Coverage,
    latest: Option<Time>,
}

impl Progress {
    #[inline]
    fn add(&mut self, time: Time, window: Interval) {
        let latest = *self.latest.get_or_insert(time);
        if time > latest {
            let step = Interval::new(latest.max(time - LONGEST_SILENCE), time);
            self.coverage.window += step.overlap(window);
            self.coverage.rest += step.duration() - step.overlap(window);
            self.latest = Some(time);
        } else if latest - time > SET_BACK {
            self.latest = Some(time);
        }
    }
}

#[derive(Debug, Default)]
pub struct CoverageSums(Running<Progress>);

impl CoverageSums {
    /// The sums of a scope whose first `common` positions are covered as they were here.
    pub fn extended(&self, scope: &Scope, common: usize) -> Self {
        let Some(window) = scope.window else { return Self::default() };
        let log = &scope.log;
        let unwindowed = Scope { window: None, ..scope.clone() };
        Self(self.0.extended(log, common, Progress::default(), |progress, slice| {
            let events = (slice.start..slice.end).map(|position| log.at(position)).filter(|&id| unwindowed.covers(id));
            for time in events.filter_map(|id| log.event(id).own_time()) {
                progress.add(time, window);
            }
        }))
    }

    pub fn of(&self, log: &Log) -> Option<Coverage> {
        let coverage = self.0.total.coverage;
        // The margin that is read past a store's window is no sample of the rest of its log.
        let margin = if log.status.cut_at.is_empty() { Micros::ZERO } else { LATE_STAMP };
        if coverage.window == Micros::ZERO || coverage.rest <= margin {
            return None;
        }
        Some(coverage)
    }
}
