//! Stretches of overlapping slow requests that show time in storage.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::floods::{FloodDetector, shows_storage};
use crate::base::chunked::{Chunked, joined};
use crate::base::names::Name;
use crate::base::packed::Packed;
use crate::index::log::Log;
use crate::index::role::Role;
use crate::parse::split::TimeUse;
use crate::store::id::{EventId, SourceId};
use crate::time::{Interval, Micros, Time};
use crate::track::boot::Boot;
use crate::track::etcd::EtcdSign;
use crate::track::request::Request;

/// The entry in `membership` of a request that no stall held.
const NO_STALL: u32 = u32::MAX;
/// Going through this many stalls is quicker than searching among all.
const NEAR_STALLS: usize = 16;
/// etcd reports trouble at most this long after a stall has ended.
const ETCD_DELAY: Micros = Micros::seconds(60);
/// etcd's trouble counts as evidence if it comes this close to a stall.
const ETCD_SLACK: Micros = Micros::millis(100);

/// A stretch in which two or more slow requests overlapped, and one of them shows a wait for storage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stall {
    pub span: Interval,
    /// How many requests it held.
    pub requests: u32,
    /// The first of them to be logged, as an index of the analysis.
    pub first_request: u32,
    /// Whether any of them shows a wait for storage. Only a candidate for a stall can lack that.
    shows_storage: bool,
}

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

impl Stall {
    fn overlaps(&self, other: &Self) -> bool {
        self.span.start < other.span.end && other.span.start < self.span.end
    }

    fn merged(self, other: Self) -> Self {
        Self {
            span: self.span.hull(other.span),
            requests: self.requests + other.requests,
            first_request: self.first_request.min(other.first_request),
            shows_storage: self.shows_storage || other.shows_storage,
        }
    }
}

/// Whether a request can be part of a stall. One that mostly waited for a webhook, or is seen to have been busy with
/// other work, has another cause.
#[inline]
fn can_be_stalled(request: &Request) -> bool {
    let has_other_cause = request.is_mostly(TimeUse::Webhook) || request.is_mostly(TimeUse::Other);
    !has_other_cause && request.duration() > Micros::ZERO
}

/// The stalls among some rows, with any floods, and the index of each row's stall or `NO_STALL`.
fn stalls_and_floods(table: &Packed<Request>, rows: &[u32], detector: &mut FloodDetector) -> (Vec<Stall>, Vec<u32>) {
    let mut clusters = cluster_requests(table, rows);
    clusters.retain(|cluster| cluster.requests >= 2 && cluster.shows_storage);
    clusters.shrink_to_fit();
    let membership = assign_requests(&clusters, table, rows, detector);
    (clusters, membership)
}

/// Merges the requests that overlap into clusters, which come in order of time.
fn cluster_requests(table: &Packed<Request>, rows: &[u32]) -> Vec<Stall> {
    let mut clusters = Vec::new();
    for (index, &row) in rows.iter().enumerate() {
        let request = table.at(row as usize);
        if can_be_stalled(&request) {
            let shows_storage = shows_storage(&request);
            let cluster = Stall { span: request.span, requests: 1, first_request: index as u32, shows_storage };
            push_merging(&mut clusters, cluster);
        }
    }
    // Requests are logged as they end, so that one pass nearly always merges them all.
    if clusters.is_sorted_by(|earlier, later| earlier.span.end <= later.span.start) {
        return clusters;
    }
    clusters.sort_unstable_by_key(|cluster| cluster.span);
    let mut merged = Vec::new();
    for cluster in clusters {
        push_merging(&mut merged, cluster);
    }
    merged
}

/// Pushes a cluster on a stack, merged with those on top that it overlaps.
#[inline]
fn push_merging(clusters: &mut Vec<Stall>, mut cluster: Stall) {
    while let Some(earlier) = clusters.pop_if(|earlier| earlier.overlaps(&cluster)) {
        cluster = cluster.merged(earlier);
    }
    clusters.push(cluster);
}

/// The index of each request's stall, or `NO_STALL`. The detector sees every request that has one.
fn assign_requests(stalls: &[Stall], table: &Packed<Request>, rows: &[u32], detector: &mut FloodDetector) -> Vec<u32> {
    let mut membership = Vec::with_capacity(rows.len());
    let mut index = 0;
    for &row in rows {
        let request = table.at(row as usize);
        index = first_ending_after(stalls, request.span.start, index);
        let overlaps = stalls.get(index).is_some_and(|stall| stall.span.start < request.span.end);
        if overlaps && can_be_stalled(&request) {
            membership.push(index as u32);
            detector.add(index, stalls[index].requests, &request);
        } else {
            membership.push(NO_STALL);
        }
    }
    membership
}

/// The index of the first stall that ends after `time`. Times come nearly in order, so the stalls from the last
/// answer on, `hint`, are tried before a search.
#[inline]
fn first_ending_after(stalls: &[Stall], time: Time, hint: usize) -> usize {
    let has_ended = |stall: &Stall| stall.span.end <= time;
    if stalls[..hint].last().is_none_or(has_ended)
        && let Some(ended) = stalls[hint..].iter().take(NEAR_STALLS).position(|stall| !has_ended(stall))
    {
        return hint + ended;
    }
    stalls.partition_point(has_ended)
}

/// Replaces each flood by the stalls within it, which are those of the requests that its client's queue does not explain.
fn replace_floods(
    floods: &HashMap<usize, Name>,
    clusters: &mut Vec<Stall>,
    membership: &mut [u32],
    table: &Packed<Request>,
    rows: &[u32],
) {
    let mut is_flood = vec![false; clusters.len()];
    floods.keys().for_each(|&cluster| is_flood[cluster] = true);
    let mut others = Vec::new();
    for (index, cluster) in membership.iter_mut().enumerate() {
        if *cluster != NO_STALL && is_flood[*cluster as usize] {
            let request = table.at(rows[index] as usize);
            if request.client != floods[&(*cluster as usize)] || request.is_mostly(TimeUse::Storage) {
                others.push(index);
            }
            *cluster = NO_STALL;
        }
    }
    let other_rows: Vec<u32> = others.iter().map(|&index| rows[index]).collect();
    let (inner, inner_membership) = stalls_and_floods(table, &other_rows, &mut FloodDetector::default());
    for (&index, stall) in others.iter().zip(inner_membership).filter(|&(_, stall)| stall != NO_STALL) {
        membership[index] = clusters.len() as u32 + stall;
    }
    let mut order: Vec<usize> = (0..clusters.len()).filter(|&cluster| !is_flood[cluster]).collect();
    for stall in inner {
        order.push(clusters.len());
        clusters.push(Stall { first_request: others[stall.first_request as usize] as u32, ..stall });
    }
    order.sort_by_key(|&cluster| clusters[cluster].span);
    keep_in_order(&order, clusters, membership);
}

/// Leaves only the clusters with these indexes, in this order, and numbers them anew.
fn keep_in_order(order: &[usize], clusters: &mut Vec<Stall>, membership: &mut [u32]) {
    let mut new_indexes = vec![NO_STALL; clusters.len()];
    for (new_index, &cluster) in order.iter().enumerate() {
        new_indexes[cluster] = new_index as u32;
    }
    for cluster in membership.iter_mut().filter(|cluster| **cluster != NO_STALL) {
        *cluster = new_indexes[*cluster as usize];
    }
    *clusters = order.iter().map(|&cluster| clusters[cluster]).collect();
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
        let mut detector = FloodDetector::default();
        let (mut all, mut membership) = stalls_and_floods(table, rows, &mut detector);
        let held = membership.iter().enumerate().filter(|&(_, &cluster)| cluster != NO_STALL);
        let members = held.map(|(index, &cluster)| (cluster as usize, index));
        let floods = detector.floods(members, |index| table.at(rows[index] as usize).client);
        if !floods.is_empty() {
            replace_floods(&floods, &mut all, &mut membership, table, rows);
        }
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
