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

/// The requests that have been read, each with its lease if it was for one.
#[derive(Debug, Default)]
pub struct Leases(Mutex<HashMap<EventId, Option<Arc<str>>>>);

impl Leases {
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        let mut known = lock(&self.0).clone();
        known.retain(|&id, _| settled.has_same_text(id) && settled.measures.scope.covers(id));
        Self(Mutex::new(known))
    }

    /// The leases among the requests of some stalls, in the order of their names.
    pub fn held_by(&self, measures: &Measures, stalls: impl Iterator<Item = usize>) -> Vec<String> {
        let mut known = lock(&self.0);
        let mut leases = BTreeSet::new();
        for index in stalls.flat_map(|stall| measures.stalls.requests_of(stall)).take(INSPECTED) {
            let id = measures.request(index).event;
            leases.extend(known.entry(id).or_insert_with(|| lease_of(measures.log(), id)).clone());
        }
        leases.iter().map(|lease| lease.to_string()).collect()
    }
}

fn lease_of(log: &Log, id: EventId) -> Option<Arc<str>> {
    let loaded = log.preview(id);
    let fields = loaded.text().request_fields()?;
    Some(lossy(fields.election_lease()?).into())
}
