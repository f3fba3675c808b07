//! Who sent the requests of a sign, what they asked for and what they got.

use std::hash::Hash;

use foldhash::HashMap;

use super::classifier::{Classifier, Signal};
use crate::analysis::latencies::Latencies;
use crate::analysis::traffic;
use crate::base::names::Name;
use crate::index::episodes::{Culprit, Slowness};
use crate::index::log::Log;
use crate::index::slice::Slice;
use crate::parse::profile::{Profile, ProfileId};
use crate::time::{Interval, Micros};

/// A sender explains requests if it sent this share of them.
const NEARLY_ALL: f64 = 0.8;
/// Fewer failed or slow requests than this may be one sender's by chance.
const FEWEST_SUFFERED: usize = 10;

/// The requests of one profile.
#[derive(Clone, Copy, Debug)]
struct Share {
    count: usize,
    span: Interval,
}

/// The requests within a span, while they are counted.
#[derive(Clone, Default)]
pub struct Counts {
    /// All of a profile's requests, and those that count for the signal. Ids are far quicker to hash than profiles.
    by_id: HashMap<ProfileId, (usize, Option<Share>)>,
    /// Kept for slow requests only.
    latencies: Latencies,
}

impl Counts {
    pub fn add(&mut self, slice: Slice<'_>, classifier: &Classifier, signal: Signal, span: Interval) {
        for request in traffic::requests_in(slice).filter(|request| span.contains(request.time)) {
            let counts = classifier.counts(&request);
            let (sent, share) = self.by_id.entry(request.profile_id).or_default();
            *sent += counts[Signal::Traffic] as usize;
            if counts[signal] == 0 {
                continue;
            }
            let instant = Interval::new(request.time, request.time);
            let share = share.get_or_insert(Share { count: 0, span: instant });
            share.count += 1;
            share.span = share.span.hull(instant);
            if signal == Signal::Slow {
                self.latencies.add(request.latency.unwrap_or_default());
            }
        }
    }
}

/// The requests within a span that count for a signal.
pub struct Tally {
    pub count: usize,
    /// From the first of them to the last.
    pub span: Interval,
    /// All requests within the span, whether they count or not.
    traffic: HashMap<Profile, usize>,
    by_profile: HashMap<Profile, Share>,
    /// Known for slow requests only.
    median_latency: Micros,
}

impl Tally {
    /// `None` if there are no such requests.
    pub fn of(log: &Log, counts: &Counts) -> Option<Self> {
        let mut traffic = HashMap::default();
        let mut by_profile = HashMap::default();
        for (&id, &(sent, share)) in &counts.by_id {
            let profile = *log.profiles.get(id)?;
            traffic.insert(profile, sent);
            if let Some(share) = share {
                by_profile.insert(profile, share);
            }
        }
        let span = by_profile.values().map(|share| share.span).reduce(Interval::hull)?;
        let count = by_profile.values().map(|share| share.count).sum();
        let median_latency = counts.latencies.percentiles().map_or(Micros::ZERO, |percentiles| percentiles.p50);
        Some(Self { count, span, traffic, by_profile, median_latency })
    }

    /// The user, or else the client, that sent nearly as many requests as need explaining, and when it did.
    pub fn sender_of(&self, log: &Log, to_explain: f64) -> Option<(Culprit, Interval)> {
        let enough = NEARLY_ALL * to_explain;
        let everyone = |_: &Profile| true;
        let user = self.leader(everyone, |profile| profile.user, enough).and_then(Name::known);
        let is_users = |profile: &Profile| user.is_none_or(|user| profile.user == user);
        let client = self.leader(is_users, |profile| profile.client, enough).and_then(Name::known);
        let is_senders =
            |profile: &Profile| if user.is_some() { is_users(profile) } else { Some(profile.client) == client };

        let own = || self.by_profile.iter().filter(|(profile, _)| is_senders(profile)).map(|(_, share)| share);
        let span = own().map(|share| share.span).reduce(Interval::hull)?;
        let requests: usize = own().map(|share| share.count).sum();
        let asked = self.leader(is_senders, |profile| (profile.verb, profile.resource), NEARLY_ALL * requests as f64);
        let culprit = Culprit {
            user: user.map(|name| log.name(name)),
            client: client.map(|name| log.name(name)),
            requests,
            asked: asked.map(|(verb, resource)| (verb, log.name(resource))),
        };
        Some((culprit, span))
    }

    /// The sender whose requests these were, if those of others were there and were spared.
    pub fn lone_sufferer(&self, log: &Log) -> Option<(Culprit, Interval)> {
        let (culprit, span) = self.sender_of(log, self.count as f64)?;
        let sent_it = |profile: &Profile| match &culprit.user {
            Some(user) => log.name(profile.user) == *user,
            None => Some(log.name(profile.client)) == culprit.client,
        };
        let others: usize = self.traffic.iter().filter(|(profile, _)| !sent_it(profile)).map(|(_, count)| count).sum();
        let others_spared = others.saturating_sub(self.count - culprit.requests);
        if self.count < FEWEST_SUFFERED || others_spared < FEWEST_SUFFERED {
            return None;
        }
        Some((culprit, span))
    }

    /// The status that all of them got.
    pub fn only_code(&self) -> Option<u16> {
        self.leader(|_| true, |profile| profile.code, self.count as f64)?
    }

    pub fn slowness(&self, classifier: &Classifier) -> Slowness {
        let by_verb = self.sums(|_| true, |profile| profile.verb);
        let commonest = by_verb.iter().max_by_key(|&(verb, count)| (count, verb));
        Slowness {
            median: self.median_latency,
            usual: commonest.and_then(|(&verb, _)| classifier.usual(verb)),
            only_writes: by_verb.keys().all(|verb| verb.is_write()),
        }
    }

    /// The key of at least `enough` of the wanted requests, if it has more than any other.
    fn leader<K: Hash + Eq>(
        &self,
        wanted: impl Fn(&Profile) -> bool,
        key: impl Fn(&Profile) -> K,
        enough: f64,
    ) -> Option<K> {
        let sums = self.sums(wanted, key);
        let most = sums.values().copied().max().filter(|&most| most as f64 >= enough)?;
        let mut leaders = sums.into_iter().filter(|&(_, count)| count == most);
        let (leader, _) = leaders.next()?;
        if leaders.next().is_some() { None } else { Some(leader) }
    }

    fn sums<K: Hash + Eq>(&self, wanted: impl Fn(&Profile) -> bool, key: impl Fn(&Profile) -> K) -> HashMap<K, usize> {
        let mut sums = HashMap::default();
        for (profile, share) in self.by_profile.iter().filter(|(profile, _)| wanted(profile)) {
            *sums.entry(key(profile)).or_default() += share.count;
        }
        sums
    }
}
