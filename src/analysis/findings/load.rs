//! Who causes the load, and the requests that timed out under it.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::rank::{Found, Impact, greatest};
use super::sums::Sums;
use super::sums::slow_requests::Slowest;
use crate::analysis::measures::Measures;
use crate::analysis::sender::{self, OWN_CLIENT};
use crate::base::names::Name;
use crate::store::id::EventId;
use crate::time::{Interval, Micros};
use crate::track::request::Request;

/// The fewest slow requests outside stalls that make a client heavy.
const MANY_SLOW: usize = 5;
/// The fewest logged requests that make a client heavy.
const MANY_REQUESTS: usize = 1000;
/// The fewest requests a second that make a client heavy. Renewing a lease takes about one.
const HIGH_RATE: f64 = 5.0;
/// The least time in all that makes one client's unpaginated lists of a resource worth changing.
const COSTLY_LISTS: Micros = Micros::seconds(3);

/// A client with over half of some requests.
#[derive(Clone, Debug)]
pub struct HeavyClient {
    pub client: Name,
    pub count: usize,
    pub total: usize,
    pub among: Population,
}

/// The requests that a client has over half of.
#[derive(Clone, Debug)]
pub enum Population {
    /// The slow ones that no stall or webhook explains.
    Slow {
        slowest: Request,
        /// How many requests were slow, explained or not.
        all_slow: usize,
    },
    /// All that were logged. The client's own came `within` this time.
    All { within: Micros },
}

/// One client's slow lists of one resource without a page limit.
#[derive(Clone, Debug)]
pub struct UnpaginatedLists {
    pub client: Name,
    pub resource: Name,
    pub count: usize,
    pub longest: Micros,
}

/// Requests that timed out, or whose client left.
#[derive(Clone, Debug)]
pub struct Timeouts {
    pub count: usize,
    pub in_stalls: usize,
}

pub fn heavy_client(measures: &Measures, sums: &Sums) -> Option<Found<HeavyClient>> {
    slow_client(measures, sums).or_else(|| busy_client(measures, sums))
}

/// One client's part of some requests.
struct Share {
    client: Name,
    count: usize,
    total: usize,
}

/// The client of at least `least` requests and over half of those that name one, unless it is the server.
fn dominant(measures: &Measures, clients: impl Iterator<Item = (Name, usize)>, least: usize) -> Option<Share> {
    let mut counts: HashMap<Name, usize> = HashMap::default();
    for (client, requests) in clients {
        *counts.entry(client).or_default() += requests;
    }
    let total: usize = counts.values().sum();
    let named = total - counts.remove(&Name::NONE).unwrap_or(0);
    let (client, count) = counts.into_iter().find(|&(_, count)| count * 2 > named && count >= least)?;
    if *measures.log().name(client) == *OWN_CLIENT {
        return None;
    }
    Some(Share { client, count, total })
}

fn events_of<'a>(measures: &'a Measures, slowest: &'a Slowest) -> impl Iterator<Item = EventId> + 'a {
    slowest.items().iter().map(|&(_, index)| measures.request(index as usize).event)
}

fn slow_client(measures: &Measures, sums: &Sums) -> Option<Found<HeavyClient>> {
    let unexplained = &sums.slow_requests.senders().unexplained;
    let clients = unexplained.iter().map(|(&sender, requests)| (sender, requests.count));
    let Share { client, count, total } = dominant(measures, clients, MANY_SLOW)?;
    let slowest = &unexplained.get(&client)?.slowest;
    if slowest.items().len() < MANY_SLOW {
        return None;
    }
    let (_, index) = slowest.items()[0];
    let among = Population::Slow { slowest: measures.request(index as usize), all_slow: measures.rows.len() };
    Some(Found::new(HeavyClient { client, count, total, among }, Impact::Degraded, events_of(measures, slowest)))
}

fn busy_client(measures: &Measures, sums: &Sums) -> Option<Found<HeavyClient>> {
    let log = measures.log();
    let mut named = Vec::new();
    for sent in &sums.traffic.all().sent {
        named.extend(sender::of(log, sent.user, sent.client).known().map(|sender| (sender, sent)));
    }
    let Share { client, count, total } =
        dominant(measures, named.iter().map(|&(sender, sent)| (sender, sent.count)), MANY_REQUESTS)?;
    named.retain(|&(sender, _)| sender == client);
    let within = named.iter().map(|(_, sent)| sent.span).reduce(Interval::hull)?.duration();
    if (count as f64) < HIGH_RATE * within.as_seconds() {
        return None;
    }
    // A busy client is a problem only if the server is seen to suffer.
    let impact = if measures.rows.len() >= MANY_SLOW { Impact::Degraded } else { Impact::Hint };
    let heavy = HeavyClient { client, count, total, among: Population::All { within } };
    let mut first: Vec<u32> = named.iter().flat_map(|(_, sent)| &sent.first).copied().collect();
    first.sort_unstable();
    Some(Found::new(heavy, impact, first.into_iter().map(|position| log.at(position as usize))))
}

pub fn unpaginated_lists(measures: &Measures, sums: &Sums) -> Vec<Found<UnpaginatedLists>> {
    let all = sums.slow_requests.senders().lists.iter();
    let costly =
        all.filter(|&(&(client, _), lists)| lists.total >= COSTLY_LISTS && *measures.log().name(client) != *OWN_CLIENT);
    let mut found = Vec::new();
    for (&(client, resource), lists) in greatest(costly, |(_, lists)| (lists.count, Reverse(lists.first))) {
        let (Reverse(longest), _) = lists.slowest.items()[0];
        let detail = UnpaginatedLists { client, resource, count: lists.count, longest };
        found.push(Found::new(detail, Impact::Degraded, events_of(measures, &lists.slowest)));
    }
    found
}

pub fn timeouts(measures: &Measures, sums: &Sums) -> Option<Found<Timeouts>> {
    let lone = sums.timeouts.lone();
    if lone.count == 0 {
        return None;
    }
    Some(Found::new(Timeouts { count: lone.count, in_stalls: lone.in_stalls }, Impact::CostTime, lone.cited(measures)))
}
