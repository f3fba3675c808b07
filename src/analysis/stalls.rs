//! The stalls of an analysis, with the requests and sources that they held.

use std::cmp::Reverse;

use foldhash::HashMap;

pub use super::clusters::Stall;
use super::clusters::{NO_STALL, first_ending_after, stalls_among};
use crate::base::chunked::{Chunked, joined};
use crate::index::log::Log;
use crate::index::role::Role;
use crate::store::id::{EventId, SourceId};
use crate::time::{Interval, Micros, Time};
use crate::track::boot::Boot;
use crate::track::etcd::EtcdSign;
use crate::track::request::Request;

/// etcd reports trouble at most this long after a stall has ended.
const ETCD_DELAY: Micros = Micros::seconds(60);
/// etcd's trouble counts as evidence if it comes this close to a stall.
const ETCD_SLACK: Micros = Micros::millis(100);

/// The stalls of an analysis, and the requests and sources that they held.
#[derive(Debug, Default)]
pub struct Stalls {
    /// The stalls in order of time. No two overlap.
    pub all: Vec<Stall>,
    /// For each request of the analysis, the index of its stall, or `NO_STALL`.
    membership: Vec<u32>,
    /// For each source, the stalls that held any of its requests.
    by_source: HashMap<SourceId, StalledTime>,
    /// What etcd reported, in the order in which the troubles ended.
    etcd: Vec<(EventId, EtcdSign)>,
}

/// Some stalls with their running total, which makes the time stalled in any span a binary search.
#[derive(Debug, Default)]
struct StalledTime {
    /// Each stall's span, in order of time, with the total length of the stalls before it.
    spans: Chunked<(Interval, Micros)>,
}

impl StalledTime {
    fn new(ordered_spans: impl Iterator<Item = Interval>) -> Self {
        let mut stalled = Self::default();
        stalled.extend(ordered_spans);
        stalled
    }

    fn extend(&mut self, later_spans: impl Iterator<Item = Interval>) {
        let mut total = self.spans.last().map_or(Micros::ZERO, |&(span, earlier)| earlier + span.duration());
        for span in later_spans {
            self.spans.push((span, total));
            total += span.duration();
        }
    }

    /// How much time had been stalled by `time`.
    fn until(&self, time: Time) -> Micros {
        let started = self.spans.partition_point(|(span, _)| span.start < time);
        match started.checked_sub(1).map(|last| self.spans[last]) {
            Some((span, earlier)) => earlier + (span.end.min(time) - span.start),
            None => Micros::ZERO,
        }
    }
}

/// The apiserver that served a request. An audit log does not say, so there it is the one that was up.
fn server_of(log: &Log, request: &Request) -> SourceId {
    if log.role(request.event.source) == Role::Audit
        && let Some(boot) = log.boot_of(request.event)
    {
        return log.boots[boot].source;
    }
    request.event.source
}

/// Gives each source the stalls that held any of its requests.
fn group_by_source(
    log: &Log,
    stalls: &[Stall],
    membership: &[u32],
    requests: impl Iterator<Item = Request>,
) -> HashMap<SourceId, StalledTime> {
    if let [only] = &log.sources[..]
        && !stalls.is_empty()
    {
        return HashMap::from_iter([(only.id, StalledTime::new(stalls.iter().map(|stall| stall.span)))]);
    }
    let mut indexes_by_source: HashMap<SourceId, Vec<u32>> = HashMap::default();
    let mut previous = None;
    for (request, &stall) in requests.zip(membership) {
        // A stall's requests mostly follow each other, and only the first of such a run needs noting.
        if stall != NO_STALL && previous != Some((request.event.source, stall)) {
            indexes_by_source.entry(server_of(log, &request)).or_default().push(stall);
            previous = Some((request.event.source, stall));
        }
    }
    let mut by_source = HashMap::default();
    for (source, mut indexes) in indexes_by_source {
        indexes.sort_unstable();
        indexes.dedup();
        by_source.insert(source, StalledTime::new(indexes.iter().map(|&index| stalls[index as usize].span)));
    }
    by_source
}

/// Every source's reports of trouble in etcd, in the order in which the troubles ended.
fn etcd_signs(log: &Log) -> Vec<(EventId, EtcdSign)> {
    let mut signs = Vec::new();
    for source in &log.sources {
        for sign in source.index.etcd.iter() {
            signs.push((source.event_id(sign.ordinal as usize), *sign));
        }
    }
    signs.sort_by_key(|(_, sign)| sign.span.end);
    signs
}

impl Stalls {
    /// Finds the stalls among the requests of an analysis, whose primary rows are `rows`.
    pub fn find(log: &Log, rows: &[u32]) -> Self {
        let table = &log.requests.rows;
        let (all, membership) = stalls_among(table, rows);
        let by_source = group_by_source(log, &all, &membership, table.select(rows));
        Self { all, membership, by_source, etcd: etcd_signs(log) }
    }

    /// The stalls of a later analysis. Its first `kept` requests are those of this one up to a seam.
    pub fn extended(&self, log: &Log, rows: &[u32], kept: usize) -> Self {
        let later = Self::find(log, &rows[kept..]);
        if kept == 0 {
            return later;
        }
        let kept_stalls = &self.all[..self.count_before(kept)];
        let renumbered = |stall: &Stall| Stall { first_request: stall.first_request + kept as u32, ..*stall };
        let all = joined(kept_stalls, later.all.iter().map(renumbered));
        let shifted = |&stall: &u32| if stall == NO_STALL { stall } else { stall + kept_stalls.len() as u32 };
        let membership = joined(&self.membership[..kept], later.membership.iter().map(shifted));

        let mut by_source: HashMap<SourceId, StalledTime> = HashMap::default();
        if let Some(last) = kept_stalls.last() {
            for (&source, stalled) in &self.by_source {
                let count = stalled.spans.partition_point(|(span, _)| span.start <= last.span.start);
                by_source.insert(source, StalledTime { spans: stalled.spans.prefix(count) });
            }
        }
        for (&source, stalled) in &later.by_source {
            by_source.entry(source).or_default().extend(stalled.spans.iter().map(|&(span, _)| span));
        }
        Self { all, membership, by_source, etcd: later.etcd }
    }

    /// How many stalls lie among the requests that come before a seam.
    pub fn count_before(&self, requests: usize) -> usize {
        self.all.partition_point(|stall| (stall.first_request as usize) < requests)
    }

    /// The stall that held a request of the analysis.
    #[inline]
    pub fn of_request(&self, index: usize) -> Option<usize> {
        match *self.membership.get(index)? {
            NO_STALL => None,
            stall => Some(stall as usize),
        }
    }

    /// The requests that a stall held, as indexes of the analysis.
    pub fn requests_of(&self, stall: usize) -> impl Iterator<Item = usize> + '_ {
        let Stall { first_request, requests, .. } = self.all[stall];
        (first_request as usize..self.membership.len())
            .filter(move |&index| self.membership[index] == stall as u32)
            .take(requests as usize)
    }

    /// The stall that is under way at a time, or else the nearest.
    pub fn nearest(&self, time: Time) -> Option<usize> {
        let next = self.all.partition_point(|stall| stall.span.end < time);
        let distance = |&index: &usize| (self.all[index].span.start - time).max(time - self.all[index].span.end);
        (next.saturating_sub(1)..self.all.len().min(next + 1)).min_by_key(distance)
    }

    /// The stalls that overlap a span.
    pub fn overlapping(&self, span: Interval) -> &[Stall] {
        let ended = self.all.partition_point(|stall| stall.span.end <= span.start);
        let later = &self.all[ended..];
        &later[..later.partition_point(|stall| stall.span.start < span.end)]
    }

    /// A function that tells whether any stall overlaps a span. It is quick for spans that come in order of time.
    pub fn overlap_test(&self) -> impl FnMut(Interval) -> bool {
        let mut index = 0;
        move |span| {
            index = first_ending_after(&self.all, span.start, index);
            self.all.get(index).is_some_and(|stall| stall.span.start < span.end)
        }
    }

    /// The part of `span` in which a boot's server was stalled. Its HA peers' stalls are not its own.
    pub fn time_within(&self, boot: &Boot, span: Interval) -> Micros {
        match self.by_source.get(&boot.source) {
            Some(stalled) => stalled.until(span.end) - stalled.until(span.start),
            None => Micros::ZERO,
        }
    }

    /// Whether a stall held any request of an apiserver.
    pub fn held_up(&self, stall: usize, server: SourceId) -> bool {
        let span = self.all[stall].span;
        self.by_source.get(&server).is_some_and(|stalled| stalled.until(span.end) > stalled.until(span.start))
    }

    /// The length of all the stalls together.
    pub fn total(&self) -> Micros {
        self.all.iter().map(|stall| stall.span.duration()).sum()
    }

    /// The indexes of the `most` longest stalls, longest first.
    pub fn longest(&self, most: usize) -> Vec<usize> {
        let key = |&index: &usize| (Reverse(self.all[index].span.duration()), index);
        let mut indexes: Vec<usize> = (0..self.all.len()).collect();
        if most < indexes.len() {
            indexes.select_nth_unstable_by_key(most, key);
            indexes.truncate(most);
        }
        indexes.sort_unstable_by_key(key);
        indexes
    }

    /// What etcd said about this time. It says so when the trouble ends, which may be a little later.
    pub fn etcd_evidence(&self, span: Interval) -> impl Iterator<Item = &(EventId, EtcdSign)> {
        let first = self.etcd.partition_point(|(_, sign)| sign.span.end < span.start);
        let reported = self.etcd[first..].iter().take_while(move |(_, sign)| sign.span.end <= span.end + ETCD_DELAY);
        reported.filter(move |(_, sign)| sign.span.touches(span.widened(ETCD_SLACK)))
    }
}
