//! Who sent all the requests of a scope, and which of them failed. Only `-v=3` and audit logs show every request.

use foldhash::HashMap;

use super::failures::{self, Failures, Sorter};
use crate::analysis::findings::rank::EVIDENCE;
use crate::analysis::measures::Measures;
use crate::analysis::settled::Settled;
use crate::analysis::traffic::{self, Finished};
use crate::base::names::Name;
use crate::index::running::Running;
use crate::index::slice::Slice;
use crate::time::Interval;

/// The requests of one user with one client.
#[derive(Clone, Debug)]
pub struct Sent {
    pub count: usize,
    pub span: Interval,
    /// The positions of the first few.
    pub first: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct AllRequests {
    pub count: usize,
    /// By user and client.
    pub sent: HashMap<(Name, Name), Sent>,
    pub failures: Failures,
}

/// Nothing is summed in a log that shows only slow requests.
#[derive(Debug, Default)]
pub struct TrafficSums(Running<AllRequests>);

impl TrafficSums {
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        let measures = settled.measures;
        if !measures.log().shows_all_requests() {
            return Self::default();
        }
        let kept = settled.before(|| failures::change_of_causes(measures, settled.earlier)).positions();
        Self(self.0.extended(measures.log(), kept, AllRequests::default(), |sum, slice| sum.add(measures, slice)))
    }

    pub fn all(&self) -> &AllRequests {
        &self.0.total
    }
}

impl AllRequests {
    fn add(&mut self, measures: &Measures, slice: Slice<'_>) {
        let mut sorter = Sorter::new(measures);
        for request in traffic::requests_in(slice).filter(|request| measures.scope.covers(request.id)) {
            self.count += 1;
            self.add_to_sender(&request);
            if request.profile.is_failure() {
                self.failures.add(&request, &mut sorter);
            }
        }
    }

    #[inline]
    fn add_to_sender(&mut self, request: &Finished<'_>) {
        let instant = Interval::new(request.time, request.time);
        let nothing = || Sent { count: 0, span: instant, first: Vec::new() };
        let sent = self.sent.entry((request.profile.user, request.profile.client)).or_insert_with(nothing);
        sent.count += 1;
        sent.span = sent.span.hull(instant);
        if sent.first.len() < EVIDENCE {
            sent.first.push(request.position as u32);
        }
    }
}
