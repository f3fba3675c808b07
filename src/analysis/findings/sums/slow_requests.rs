//! Who sent the slow requests that no stall or webhook explains.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::least::Least;
use crate::analysis::findings::rank::EVIDENCE;
use crate::analysis::measures::Measures;
use crate::analysis::settled::Settled;
use crate::base::names::Name;
use crate::index::running::Running;
use crate::parse::request::Origin;
use crate::parse::split::TimeUse;
use crate::time::Micros;
use crate::track::request::Request;

/// How many requests either side of one are checked for overlap with it.
const NEIGHBOURS: usize = 8;

/// The slowest of some requests: each one's duration, and its index in the measures.
pub type Slowest = Least<(Reverse<Micros>, u32), EVIDENCE>;

/// One sender's unexplained requests.
#[derive(Clone, Debug, Default)]
pub struct Unexplained {
    pub count: usize,
    /// Only those that say something about their sender, since nothing can have held them up.
    pub slowest: Slowest,
}

/// One sender's lists of one resource without a page limit, which nothing held up.
#[derive(Clone, Debug, Default)]
pub struct Lists {
    pub count: usize,
    pub total: Micros,
    /// The index of the first.
    pub first: usize,
    pub slowest: Slowest,
}

#[derive(Clone, Debug, Default)]
pub struct Senders {
    pub unexplained: HashMap<Name, Unexplained>,
    /// By sender and resource.
    pub lists: HashMap<(Name, Name), Lists>,
}

#[derive(Debug, Default)]
pub struct SlowRequestSums {
    senders: Running<Senders>,
    /// The index of the first request that shows where any of its time went,
    first_split: Option<usize>,
    /// and of the first audit event that does.
    first_audited_split: Option<usize>,
}

impl SlowRequestSums {
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        let measures = settled.measures;
        let kept = settled.requests();
        let first_that = |known: Option<usize>, test: fn(&Request) -> bool| {
            let later = || (kept..measures.rows.len()).find(|&index| test(&measures.request(index)));
            known.filter(|&index| index < kept).or_else(later)
        };
        let first_split = first_that(self.first_split, |request| request.duration() != request.time(TimeUse::Unknown));
        let mut first_audited_split = None;
        if measures.log().has_audit_events() {
            first_audited_split = first_that(self.first_audited_split, is_audited_split);
        }

        // Where no request shows where its time went, a stall cannot be ruled out.
        let may_hide_stalls = first_split.is_none();
        let has_same_rule = may_hide_stalls == self.first_split.is_none();
        let kept = if has_same_rule { kept.saturating_sub(NEIGHBOURS) } else { 0 };
        let senders = self.senders.over_list(
            measures.log(),
            measures.rows.len(),
            kept,
            Senders::default(),
            |senders, indexes| {
                for index in indexes.filter(|&index| is_unexplained(measures, index)) {
                    let may_be_held = may_hide_stalls && overlaps_another_client(measures, index);
                    senders.add(measures, index, may_be_held);
                }
            },
        );
        Self { senders, first_split, first_audited_split }
    }

    pub fn senders(&self) -> &Senders {
        &self.senders.total
    }

    /// Whether an audit event says where a slow request spent its time.
    pub fn has_audited_split(&self) -> bool {
        self.first_audited_split.is_some()
    }
}

impl Senders {
    fn add(&mut self, measures: &Measures, index: usize, may_be_held: bool) {
        let sender = measures.sender(index);
        let unexplained = self.unexplained.entry(sender).or_default();
        unexplained.count += 1;
        if may_be_held || sender == Name::NONE {
            return;
        }
        let request = measures.request(index);
        let by_duration = (Reverse(request.duration()), index as u32);
        unexplained.slowest.add(by_duration);
        if request.unpaginated {
            let lists =
                self.lists.entry((sender, request.resource)).or_insert(Lists { first: index, ..Lists::default() });
            lists.count += 1;
            lists.total += request.duration();
            lists.slowest.add(by_duration);
        }
    }
}

fn is_audited_split(request: &Request) -> bool {
    request.origin == Origin::Audit && request.split.known() > Micros::ZERO
}

/// Whether neither a stall nor a webhook is seen to have held up a slow request.
fn is_unexplained(measures: &Measures, index: usize) -> bool {
    if measures.stalls.of_request(index).is_some() {
        return false;
    }
    let request = measures.request(index);
    // An audit event may record a failed call without saying how long it took.
    let met_failing_webhook = request.origin == Origin::Audit && measures.log().event(request.event).reports_webhook();
    !request.is_mostly(TimeUse::Webhook) && !met_failing_webhook
}

fn overlaps_another_client(measures: &Measures, index: usize) -> bool {
    let request = measures.request(index);
    let nearby = index.saturating_sub(NEIGHBOURS)..measures.rows.len().min(index + NEIGHBOURS + 1);
    let sender = measures.sender(index);
    let mut overlapping = nearby.filter(|&other| measures.request(other).span.touches(request.span));
    overlapping.any(|other| measures.sender(other) != sender)
}
