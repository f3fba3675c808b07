//! The leader-election leases that held requests were for. Only their text tells, so what was read is remembered.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use crate::analysis::measures::Measures;
use crate::analysis::settled::Settled;
use crate::base::bytes::lossy;
use crate::base::parallel::lock;
use crate::index::log::Log;
use crate::store::id::EventId;

/// How many of a finding's requests are read.
pub const INSPECTED: usize = 300;

/// Requests that have been read, each with its lease if it was for one.
type Read = HashMap<EventId, Option<Arc<str>>>;

#[derive(Debug, Default)]
pub struct Leases {
    for_last_snapshot: Read,
    for_this_snapshot: Mutex<Read>,
}

impl Leases {
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        let mut for_last_snapshot = lock(&self.for_this_snapshot).clone();
        for_last_snapshot.retain(|&id, _| settled.has_same_text(id));
        Self { for_last_snapshot, ..Self::default() }
    }

    /// The leases among the requests of some stalls, in the order of their names.
    pub fn held_by(&self, measures: &Measures, stalls: impl Iterator<Item = usize>) -> Vec<String> {
        let mut known = lock(&self.for_this_snapshot);
        let mut leases = BTreeSet::new();
        for index in stalls.flat_map(|stall| measures.stalls.requests_of(stall)).take(INSPECTED) {
            let id = measures.request(index).event;
            let lease = self.for_last_snapshot.get(&id).cloned().unwrap_or_else(|| lease_of(measures.log(), id));
            known.insert(id, lease.clone());
            leases.extend(lease);
        }
        leases.iter().map(|lease| lease.to_string()).collect()
    }
}

fn lease_of(log: &Log, id: EventId) -> Option<Arc<str>> {
    let loaded = log.preview(id);
    let fields = loaded.text().request_fields()?;
    Some(lossy(fields.election_lease()?).into())
}
