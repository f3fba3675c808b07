//! The part of a live log's measures that stands as it did a snapshot ago, so that sums over it still hold.

use super::boot_changes;
use super::measures::{Measures, Shared};
use crate::store::id::EventId;
use crate::time::Time;
use crate::track::boot::Boot;

/// Some first part of `measures`, which `earlier` has too. It is empty unless the one was extended from the other.
#[derive(Clone, Copy)]
pub struct Settled<'a> {
    pub measures: &'a Measures,
    pub earlier: &'a Measures,
    shared: Shared,
}

impl<'a> Settled<'a> {
    /// The part in which events, requests, stalls, calls and troubles are all the same, and lie in the same boots.
    pub fn between(earlier: &'a Measures, measures: &'a Measures) -> Self {
        let settled = Self { measures, earlier, shared: measures.shared_with(earlier) };
        let log = measures.log();
        let settled = settled.before(|| settled.change_of_boots(boot_changes::change_of_clock));
        // Other components' events go by their time.
        if log.has_only_apiservers() {
            return settled;
        }
        settled.before(|| settled.change_of_boots(boot_changes::change_of_end))
    }

    /// Leaves out the events from the time on at which something else has changed, if it has.
    pub fn before(mut self, change: impl FnOnce() -> Option<Time>) -> Self {
        if !self.is_empty()
            && let Some(time) = change()
        {
            self.shared.alike = self.shared.alike.min(self.measures.log().all_earlier_until(time));
        }
        self
    }

    /// The earliest time at which a boot has come or gone, or has changed in some respect.
    pub fn change_of_boots(self, change: impl Fn(&Boot, &Boot) -> Option<Time>) -> Option<Time> {
        boot_changes::earliest(self.measures.log(), self.earlier.log(), change)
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

    /// How many of the first stalls it has that were over before `limit`.
    pub fn stalls(self, limit: Option<Time>) -> usize {
        let seam = self.measures.request_seams.last(self.positions().min(self.shared.request_seam), limit);
        self.measures.stalls.count_before(self.measures.requests_before(seam))
    }

    /// How many of the first failed calls it has that came before `limit`.
    pub fn calls(self, limit: Option<Time>) -> usize {
        self.measures.webhooks.calls_before(self.measures.log(), self.call_seam(limit))
    }

    /// How many of the first waits that no failure accounts for it has.
    pub fn slow_waits(self) -> usize {
        let log = self.measures.log();
        let seam = self.call_seam(None);
        self.measures.webhooks.slow_waits.partition_point(|&(event, _)| log.position(event) < seam)
    }

    /// Whether an event of the earlier snapshot still has the same text. It need not be in the part.
    pub fn has_same_text(self, id: EventId) -> bool {
        let log = self.measures.log();
        self.shared.unchanged > 0 && log.has(id) && log.position(id) < self.shared.unchanged
    }

    fn call_seam(self, limit: Option<Time>) -> usize {
        self.measures.call_seams.last(self.positions().min(self.shared.call_seam), limit)
    }
}
