//! Finds stalls: clusters of overlapping slow requests that show time in storage.

use foldhash::HashMap;

use super::floods::{FloodDetector, shows_storage};
use crate::base::names::Name;
use crate::base::packed::Packed;
use crate::parse::split::TimeUse;
use crate::time::{Interval, Micros, Time};
use crate::track::request::Request;

/// Stands for the index of a stall, where no stall held a request.
pub const NO_STALL: u32 = u32::MAX;
/// Going through this many stalls is quicker than searching among all.
const NEAR_STALLS: usize = 16;
/// Longer than any wait in a queue, and than the apiserver's usual timeout. Such work is a response being streamed.
const LONG_WORK: Micros = Micros::seconds(60);
/// A request that was held beside a wait for storage ends this soon after it.
const RELEASE_DELAY: Micros = Micros::millis(100);
/// Floods within floods are looked for to this depth.
const FLOOD_DEPTH: usize = 4;

/// A stretch in which two or more slow requests overlapped, and one of them shows a wait for storage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stall {
    pub span: Interval,
    /// How many requests it held.
    pub requests: u32,
    /// The first of them to be logged, as an index of the analysis.
    pub first_request: u32,
    /// Whether any of them shows a wait for storage. Only a candidate for a stall can lack that.
    pub(super) shows_storage: bool,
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

/// The stalls among the requests in some rows, in order of time, and the index of each row's stall or `NO_STALL`.
pub fn stalls_among(table: &Packed<Request>, rows: &[u32]) -> (Vec<Stall>, Vec<u32>) {
    stalls_at_depth(table, rows, 0)
}

/// `depth` is the number of floods that the rows lie within.
fn stalls_at_depth(table: &Packed<Request>, rows: &[u32], depth: usize) -> (Vec<Stall>, Vec<u32>) {
    let mut clusters = cluster_requests(table, rows);
    clusters.retain(|cluster| cluster.requests >= 2 && cluster.shows_storage);
    clusters.shrink_to_fit();
    let mut detector = FloodDetector::default();
    let mut membership = assign_requests(&clusters, table, rows, &mut detector);
    let held = membership.iter().enumerate().filter(|&(_, &cluster)| cluster != NO_STALL);
    let members = held.map(|(index, &cluster)| (cluster as usize, index));
    let floods = detector.floods(members, |index| table.at(rows[index] as usize).client);
    if floods.is_empty() || depth == FLOOD_DEPTH {
        return (clusters, membership);
    }

    let flooded = take_flooded(&floods, clusters.len(), &mut membership);
    let suspects = not_only_queueing(&flooded, |index| table.at(rows[index] as usize));
    let suspect_rows: Vec<u32> = suspects.iter().map(|&index| rows[index]).collect();
    let (inner, inner_membership) = stalls_at_depth(table, &suspect_rows, depth + 1);
    for (&index, stall) in suspects.iter().zip(inner_membership).filter(|&(_, stall)| stall != NO_STALL) {
        membership[index] = clusters.len() as u32 + stall;
    }
    let mut order: Vec<usize> = (0..clusters.len()).filter(|cluster| !floods.contains_key(cluster)).collect();
    for stall in inner {
        order.push(clusters.len());
        clusters.push(Stall { first_request: suspects[stall.first_request as usize] as u32, ..stall });
    }
    order.sort_by_key(|&cluster| clusters[cluster].span);
    keep_in_order(&order, &mut clusters, &mut membership);
    (clusters, membership)
}

/// Whether a request can be part of a stall. One that mostly waited for a webhook, or streamed a response for minutes,
/// has another cause.
#[inline]
fn can_be_stalled(request: &Request) -> bool {
    let was_streaming = request.time(TimeUse::Other) > LONG_WORK && request.is_mostly(TimeUse::Other);
    !request.is_mostly(TimeUse::Webhook) && !was_streaming && request.duration() > Micros::ZERO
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
pub fn first_ending_after(stalls: &[Stall], time: Time, hint: usize) -> usize {
    let has_ended = |stall: &Stall| stall.span.end <= time;
    if stalls[..hint].last().is_none_or(has_ended)
        && let Some(ended) = stalls[hint..].iter().take(NEAR_STALLS).position(|stall| !has_ended(stall))
    {
        return hint + ended;
    }
    stalls.partition_point(has_ended)
}

/// Takes the requests of the floods out of their clusters. Returns the index of each, with the client that flooded.
fn take_flooded(floods: &HashMap<usize, Name>, cluster_count: usize, membership: &mut [u32]) -> Vec<(usize, Name)> {
    let mut flooders = vec![None; cluster_count];
    for (&cluster, &client) in floods {
        flooders[cluster] = Some(client);
    }
    let mut flooded = Vec::new();
    for (index, cluster) in membership.iter_mut().enumerate() {
        if let Some(&Some(flooder)) = flooders.get(*cluster as usize) {
            flooded.push((index, flooder));
            *cluster = NO_STALL;
        }
    }
    flooded
}

/// The requests of floods that storage may have held: those of other clients, and those that lie within a request
/// which was mostly in storage.
fn not_only_queueing(flooded: &[(usize, Name)], request_at: impl Fn(usize) -> Request) -> Vec<usize> {
    let requests = flooded.iter().map(|&(index, _)| request_at(index));
    let in_storage = requests.filter(|request| request.is_mostly(TimeUse::Storage));
    let mut waits: Vec<Interval> = in_storage.map(|request| request.span).collect();
    waits.sort_unstable();
    // Once those within another are gone, the last to begin is the last to end.
    waits.dedup_by(|later, earlier| later.end <= earlier.end);
    let is_within_wait = |span: Interval| {
        let begun = waits.partition_point(|wait| wait.start <= span.start);
        waits[..begun].last().is_some_and(|wait| span.end <= wait.end + RELEASE_DELAY)
    };
    let mut suspects = Vec::new();
    for &(index, flooder) in flooded {
        let request = request_at(index);
        if request.client != flooder || is_within_wait(request.span) {
            suspects.push(index);
        }
    }
    suspects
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
