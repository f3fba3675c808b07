//! Who sent all the requests of a scope, and which of them failed. Only `-v=3` and audit logs show every request.

use foldhash::HashMap;

use super::failures::{self, Exclusions, Failures};
use crate::analysis::findings::rank::EVIDENCE;
use crate::analysis::measures::Measures;
use crate::analysis::settled::Settled;
use crate::analysis::traffic::{self, Finished};
use crate::base::names::Name;
use crate::index::running::Running;
use crate::index::slice::Slice;
use crate::parse::profile::Profile;
use crate::time::Interval;

/// The requests of one user with one client.
#[derive(Clone, Debug)]
pub struct Sent {
    pub user: Name,
    pub client: Name,
    pub count: usize,
    pub span: Interval,
    /// The positions of the first few.
    pub first: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct AllRequests {
    pub count: usize,
    pub sent: Vec<Sent>,
    pub failures: Failures,
    /// The index in `sent` of each user and client.
    places: HashMap<(Name, Name), u32>,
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
        let mut exclusions = Exclusions::new(measures);
        // It spares most requests the hashing.
        let mut place_of_profile: Vec<Option<u32>> = vec![None; slice.log.profiles.id_count()];
        for request in traffic::requests_in(slice).filter(|request| measures.scope.covers(request.id)) {
            let place = *place_of_profile[request.profile_id.as_index()].get_or_insert_with(|| self.place_of(&request));
            self.count += 1;
            self.sent[place as usize].add(&request);
            if request.profile.is_failure() {
                self.failures.add(&request, &mut exclusions);
            }
        }
    }

    /// The index in `sent` of a request's user and client, which are added if they are new.
    fn place_of(&mut self, request: &Finished<'_>) -> u32 {
        let &Profile { user, client, .. } = request.profile;
        *self.places.entry((user, client)).or_insert_with(|| {
            let span = Interval::new(request.time, request.time);
            self.sent.push(Sent { user, client, count: 0, span, first: Vec::new() });
            self.sent.len() as u32 - 1
        })
    }
}

impl Sent {
    #[inline]
    fn add(&mut self, request: &Finished<'_>) {
        self.count += 1;
        self.span = self.span.hull(Interval::new(request.time, request.time));
        if self.first.len() < EVIDENCE {
            self.first.push(request.position as u32);
        }
    }
}
