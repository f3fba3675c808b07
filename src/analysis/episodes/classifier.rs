//! Says what a request counts for: traffic, a failure, a refusal or slowness.

use enum_map::{Enum, EnumMap};
use foldhash::{HashMap, HashSet};

use crate::analysis::traffic::{self, Finished};
use crate::base::names::Name;
use crate::index::log::Log;
use crate::index::running::Running;
use crate::index::traffic::Population;
use crate::parse::verb::Verb;
use crate::time::{Interval, Micros, Time};

/// About this many requests give the usual latencies.
const SAMPLED: usize = 20_000;
/// A request is slow at this many times its verb's median, within the bounds below.
const SLOW_FACTOR: i64 = 10;
/// That is rounded up to a multiple of this, so that a live log's requests are seldom classified anew.
const SLOW_STEP: Micros = Micros::millis(10);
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
#[derive(Default)]
struct UsualLatencies {
    medians: HashMap<Verb, Micros>,
    /// One request in so many is taken.
    stride: usize,
    sample: Running<Sample>,
}

#[derive(Clone, Default)]
struct Sample {
    latencies: HashMap<Verb, Vec<Micros>>,
    /// How many requests are passed over before the next is taken.
    to_skip: usize,
}

impl Classifier {
    /// That of a later snapshot, whose first `common` positions are the same.
    pub fn extended(&self, log: &Log, common: usize) -> Self {
        let earlier = if common > 0 { self } else { &Self::default() };
        let traffic = traffic::of(log);
        let usual = match traffic.population {
            Population::All => earlier.usual.extended(log, common),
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
        let limit = self.usual(verb).unwrap_or_default().0 * SLOW_FACTOR;
        Micros((limit + SLOW_STEP.0 - 1) / SLOW_STEP.0 * SLOW_STEP.0).clamp(NEVER_SLOW, always)
    }
}

impl UsualLatencies {
    fn extended(&self, log: &Log, common: usize) -> Self {
        let requests = &traffic::of(log).counted;
        let stride = requests.count() / SAMPLED + 1;
        let kept = if stride == self.stride { common } else { 0 };
        let mut sample = self.sample.extended(log, kept, Sample::default(), |sample, slice| {
            for position in slice.among(requests) {
                if sample.to_skip == 0 {
                    sample.take(log, position);
                    sample.to_skip = stride;
                }
                sample.to_skip -= 1;
            }
        });
        let median = |latencies: &mut [Micros]| *latencies.select_nth_unstable(latencies.len() / 2).1;
        let medians = sample.total.latencies.iter_mut().map(|(&verb, latencies)| (verb, median(latencies))).collect();
        Self { medians, stride, sample }
    }
}

impl Sample {
    fn take(&mut self, log: &Log, position: usize) {
        let event = log.event(log.at(position));
        if let (Some(profile), Some(latency)) = (log.profile(&event), event.duration()) {
            self.latencies.entry(profile.verb).or_default().push(latency);
        }
    }
}
