//! The part of a live log's measures that stands as it did a snapshot ago, so that sums over it still hold.

use super::boot_changes;
use super::measures::{Measures, Shared};
use crate::store::id::EventId;
use crate::time::Time;

/// Some first part of `measures`, which `earlier` has too. It is empty unless the one was extended from the other.
#[derive(Clone, Copy)]
pub struct Settled<'a> {
    pub measures: &'a Measures,
    pub earlier: &'a Measures,
    shared: Shared,
    /// All of the part was over before this time.
    until: Option<Time>,
}

impl<'a> Settled<'a> {
    /// The part in which events, requests, stalls, calls, troubles, boots and phases are all the same.
    pub fn between(earlier: &'a Measures, measures: &'a Measures) -> Self {
        let settled = Self { measures, earlier, shared: measures.shared_with(earlier), until: None };
        settled.before(|| boot_changes::first(measures.log(), earlier.log()))
    }

    /// Leaves out whatever lasts until the time at which something else has changed, if it has.
    pub fn before(mut self, change: impl FnOnce() -> Option<Time>) -> Self {
        if !self.is_empty()
            && let Some(time) = change()
        {
            self.shared.alike = self.shared.alike.min(self.measures.log().all_earlier_until(time));
            self.until = Some(self.until.map_or(time, |until| until.min(time)));
        }
        self
    }

    pub fn is_empty(self) -> bool {
        self.positions() == 0
    }

    /// How many of the first positions it has.
    pub fn positions(self) -> usize {
        self.shared.alike
    }

    /// How many of the first slow requests it has.
    pub fn requests(self) -> usize {
        self.measures.requests_before(self.positions())
    }

    /// How many of the first stalls it has.
    pub fn stalls(self) -> usize {
        let seam = self.measures.request_seams.last(self.positions().min(self.shared.request_seam), self.until);
        self.measures.stalls.count_before(self.measures.requests_before(seam))
    }

    /// How many of the first failed calls it has.
    pub fn calls(self) -> usize {
        self.measures.webhooks.calls_before(self.measures.log(), self.call_seam())
    }

    /// How many of the first waits that no failure accounts for it has.
    pub fn slow_waits(self) -> usize {
        let log = self.measures.log();
        let seam = self.call_seam();
        self.measures.webhooks.slow_waits.partition_point(|&(event, _)| log.position(event) < seam)
    }

    /// Whether an event of the earlier snapshot still has the same text. It need not be in the part.
    pub fn has_same_text(self, id: EventId) -> bool {
        let log = self.measures.log();
        self.shared.unchanged > 0 && log.has(id) && log.position(id) < self.shared.unchanged
    }

    fn call_seam(self) -> usize {
        self.measures.call_seams.last(self.positions().min(self.shared.call_seam), self.until)
    }
}
