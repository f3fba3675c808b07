//! Says what a request counts for: traffic, a failure, a refusal or slowness.

use enum_map::{Enum, EnumMap};
use foldhash::{HashMap, HashSet};

use crate::analysis::traffic::{self, Finished};
use crate::base::bitmap::Bitmap;
use crate::base::names::Name;
use crate::index::log::Log;
use crate::index::traffic::Population;
use crate::parse::verb::Verb;
use crate::time::{Interval, Micros, Time};

/// About this many requests give the usual latencies.
const SAMPLED: usize = 20_000;
/// A larger log is sampled anew this many times while it doubles.
const SAMPLINGS_PER_DOUBLING: usize = 32;
/// A request is slow at this many times its verb's median, within the bounds below.
const SLOW_FACTOR: i64 = 10;
const NEVER_SLOW: Micros = Micros::millis(250);
/// Kubernetes's own objectives are 1 s for one object and 5 s for a list within a namespace.
const ALWAYS_SLOW: Micros = Micros::SECOND;
const ALWAYS_SLOW_LIST: Micros = Micros::seconds(5);
/// A boot's failures are excused until it is ready, for this long at most.
const LONGEST_START: Micros = Micros::seconds(60);

/// What is counted of requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, strum::VariantArray)]
pub enum Signal {
    Traffic,
    Failed,
    Throttled,
    Denied,
    Slow,
}

#[derive(Default)]
pub struct Classifier {
    pub population: Population,
    usual: UsualLatencies,
    /// The resources of health probes, among the first `profiles_seen` profiles.
    probes: Vec<Name>,
    profiles_seen: usize,
    /// The times in which a server was starting, in order.
    starts: Vec<Interval>,
}

/// The median latency of each verb in a sample of the requests.
#[derive(Clone, Default)]
struct UsualLatencies {
    medians: HashMap<Verb, Micros>,
    /// The sample was drawn from this many of the first requests, which lie before the position `end`.
    drawn_from: usize,
    end: usize,
}

impl Classifier {
    /// That of a later snapshot, whose first `common` positions are the same.
    pub fn extended(&self, log: &Log, common: usize) -> Self {
        let earlier = if common > 0 { self } else { &Self::default() };
        let traffic = traffic::of(log);
        let usual = match traffic.population {
            Population::All => earlier.usual.extended(log, &traffic.counted, common),
            Population::Slow => UsualLatencies::default(),
        };
        let resources: HashSet<Name> =
            log.profiles.iter().skip(earlier.profiles_seen).map(|profile| profile.resource).collect();
        let mut probes = earlier.probes.clone();
        for resource in resources {
            if !probes.contains(&resource) && traffic::is_probe(&log.name(resource)) {
                probes.push(resource);
            }
        }
        let starts = log.boots.iter().filter_map(|boot| {
            let (ready, _) = boot.ready?;
            Some(Interval::new(boot.span.start, ready.time.min(boot.span.start + LONGEST_START)))
        });
        let profiles_seen = log.profiles.id_count() - 1;
        Self { population: traffic.population, usual, probes, profiles_seen, starts: Interval::merged(starts) }
    }

    /// Whether both take the same requests for slow.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let mut verbs = self.usual.medians.keys().chain(other.usual.medians.keys());
        self.population == other.population && verbs.all(|&verb| self.slow_from(verb) == other.slow_from(verb))
    }

    /// The median latency of a verb, where the log shows more than its slow requests.
    pub fn usual(&self, verb: Verb) -> Option<Micros> {
        self.usual.medians.get(&verb).copied()
    }

    /// All zero for a request that tells nothing: a probe, one during a boot, or a watch that ran its course.
    #[inline(always)]
    pub fn counts(&self, request: &Finished<'_>) -> EnumMap<Signal, u32> {
        let profile = request.profile;
        let mut counts = EnumMap::default();
        if self.probes.contains(&profile.resource) || self.is_starting(request.time) {
            return counts;
        }
        let is_denied = matches!(profile.code, Some(401 | 403));
        let is_refused = is_denied || profile.is_failure();
        counts[Signal::Traffic] = u32::from(request.latency.is_some() || is_refused);
        counts[Signal::Failed] = u32::from(profile.is_server_error());
        counts[Signal::Throttled] = u32::from(profile.is_throttled());
        counts[Signal::Denied] = u32::from(is_denied);
        counts[Signal::Slow] = u32::from(request.latency.is_some_and(|latency| self.is_slow(profile.verb, latency)));
        counts
    }

    #[inline]
    fn is_starting(&self, time: Time) -> bool {
        if self.starts.last().is_none_or(|last| last.end < time) {
            return false;
        }
        Interval::new(time, time).touches_any(&self.starts)
    }

    #[inline]
    fn is_slow(&self, verb: Verb, latency: Micros) -> bool {
        latency >= NEVER_SLOW && latency >= self.slow_from(verb)
    }

    #[inline]
    fn slow_from(&self, verb: Verb) -> Micros {
        let always = if verb == Verb::List { ALWAYS_SLOW_LIST } else { ALWAYS_SLOW };
        Micros(self.usual(verb).unwrap_or_default().0 * SLOW_FACTOR).clamp(NEVER_SLOW, always)
    }
}

impl UsualLatencies {
    /// The sample leaves out the last few requests of a large log, so that most snapshots have the same one.
    fn extended(&self, log: &Log, requests: &Bitmap, common: usize) -> Self {
        let count = requests.count();
        let step = if count > SAMPLED { (1 << count.ilog2()) / SAMPLINGS_PER_DOUBLING } else { 1 };
        let drawn_from = count - count % step;
        if drawn_from == self.drawn_from && self.end <= common {
            return self.clone();
        }
        let mut latencies: HashMap<Verb, Vec<Micros>> = HashMap::default();
        let mut end = 0;
        for position in requests.members().take(drawn_from).step_by(drawn_from / SAMPLED + 1) {
            let event = log.event(log.at(position));
            if let (Some(profile), Some(latency)) = (log.profile(&event), event.duration()) {
                latencies.entry(profile.verb).or_default().push(latency);
            }
            end = position + 1;
        }
        let median = |latencies: &mut [Micros]| *latencies.select_nth_unstable(latencies.len() / 2).1;
        let medians = latencies.into_iter().map(|(verb, mut latencies)| (verb, median(&mut latencies))).collect();
        Self { medians, drawn_from, end }
    }
}
