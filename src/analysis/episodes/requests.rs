//! The signs that requests give: more failures, refusals, slowness or traffic than is usual.

use std::ops::Range;
use std::sync::Arc;

use strum::VariantArray;

use super::baseline::{Baseline, Point};
use super::classifier::{Classifier, Signal};
use super::counter::{BurstCounter, CountedBurst};
use super::merge;
use super::series::Series;
use super::stretches::{self, Burst};
use super::tally::Tally;
use crate::analysis::{boot_changes, growth};
use crate::index::episodes::{Sign, What};
use crate::index::log::Log;
use crate::index::running::Running;
use crate::index::traffic::Population;
use crate::time::{Interval, Micros};

/// The search is for a rate this many times the usual one,
const RAISED: f64 = 3.0;
/// and what it finds has to reach this many times.
const WELL_OUT: f64 = 2.5;
/// The log-likelihood ratio that rules out chance, in any number of slots that a log can have.
const BEYOND_CHANCE: f64 = 16.0;
const FEWEST: f64 = 4.0;
/// This many failures are a sign however quickly they came.
const BURST: f64 = 20.0;
/// Anything else has to show in this many periods of this length, so that one hiccup is no episode.
const PERIODS: usize = 4;
const PERIOD: Micros = Micros::seconds(10);
const SHORTEST_SURGE: Micros = Micros::seconds(60);
/// The usual share of requests is the median. The usual rate is higher, so that working hours are usual too.
const SHARE_QUANTILE: f64 = 0.5;
const RATE_QUANTILE: f64 = 0.7;

/// The shares of all requests that matter for a signal.
#[derive(Clone, Copy)]
struct Shares {
    /// The least that is searched for.
    notable: f64,
    /// This much is bad even if it is usual.
    bad: f64,
}

/// `None` for a signal that is judged by its rate in time.
fn shares(signal: Signal, population: Population) -> Option<Shares> {
    match signal {
        _ if population == Population::Slow => None,
        Signal::Traffic => None,
        Signal::Failed | Signal::Throttled => Some(Shares { notable: 0.02, bad: 0.05 }),
        Signal::Slow => Some(Shares { notable: 0.05, bad: 0.2 }),
        Signal::Denied => Some(Shares { notable: 0.1, bad: 0.2 }),
    }
}

/// The signs of one snapshot. They rest on no analysis, so they can be worked out beside one.
#[derive(Default)]
pub struct RequestSigns {
    pub signs: Vec<Sign>,
    log: Arc<Log>,
    classifier: Classifier,
    series: Running<Series>,
    counted: Vec<Arc<CountedBurst>>,
}

impl RequestSigns {
    /// The signs of a later snapshot. Only new requests are counted, but all slots are held against the new baseline.
    pub fn extended(&self, log: &Arc<Log>) -> Self {
        let mut common = growth::extend(log, &self.log);
        let classifier = self.classifier.extended(log, common);
        if !classifier.agrees_with(&self.classifier) {
            common = 0;
        }
        if common > 0
            && let Some(time) = boot_changes::earliest(log, &self.log, boot_changes::change_of_readiness)
        {
            common = common.min(log.all_earlier_until(time));
        }
        let series =
            self.series.extended(log, common, Series::default(), |series, slice| series.add_slice(slice, &classifier));
        let mut counter =
            BurstCounter { log, classifier: &classifier, earlier: &self.counted, common, counted: Vec::new() };
        let signs = signs(&series.total, &mut counter);
        let counted = counter.counted;
        Self { signs, log: log.clone(), classifier, series, counted }
    }
}

fn signs(series: &Series, counter: &mut BurstCounter<'_>) -> Vec<Sign> {
    let population = counter.classifier.population;
    let gap = merge::gap_for(counter.log.span().unwrap_or_default());
    let seconds = series.seconds();
    let mut signs = Vec::new();
    for &signal in Signal::VARIANTS {
        // Traces show no traffic but the slow.
        if population == Population::Slow && signal != Signal::Slow {
            continue;
        }
        if series.slots.iter().all(|slot| slot.counts[signal] == 0) {
            continue;
        }
        let shares = shares(signal, population);
        let points = series.slots.iter().zip(&seconds).map(|(slot, &seconds)| Point {
            time: slot.span.start,
            count: slot.counts[signal].into(),
            exposure: if shares.is_some() { slot.counts[Signal::Traffic].into() } else { seconds },
        });
        let search = Search { series, signal, points: points.collect(), gap };
        signs.extend(search.signs(shares, counter));
    }
    signs
}

/// The search for one signal. It has a point for each slot.
struct Search<'a> {
    series: &'a Series,
    signal: Signal,
    points: Vec<Point>,
    gap: Micros,
}

impl Search<'_> {
    fn signs(&self, shares: Option<Shares>, counter: &mut BurstCounter<'_>) -> Vec<Sign> {
        let quantile = if shares.is_some() { SHARE_QUANTILE } else { RATE_QUANTILE };
        let Some(baseline) = Baseline::of(&self.points, quantile) else { return Vec::new() };
        let mut bursts = self.bursts(baseline, shares.map_or(0.0, |shares| shares.notable));
        if let Some(shares) = shares
            && baseline.rate >= shares.bad
        {
            bursts.extend(self.bursts(Baseline { rate: shares.bad / RAISED, clump: 1.0 }, shares.bad));
        }
        // Traffic that surges by the clock, and harms nothing, is part of the baseline.
        bursts.retain(|burst| !(burst.is_recurring && self.signal == Signal::Traffic));
        bursts.into_iter().filter_map(|burst| self.sign(burst, baseline, counter)).collect()
    }

    fn bursts(&self, baseline: Baseline, notable: f64) -> Vec<Burst> {
        let mut runs = stretches::raised(&self.points, baseline.rate, notable.max(RAISED * baseline.rate));
        runs.retain(|run| self.stands_out(run, baseline));
        let mut bursts = Vec::new();
        for (span, runs) in stretches::nearby(runs, self.gap, |run| self.span(run)) {
            let points: Vec<Point> = runs.into_iter().flat_map(|run| &self.points[run]).copied().collect();
            let count: f64 = points.iter().map(|point| point.count).sum();
            if self.lasts(&points, span, count) {
                bursts.push(Burst { span, count: count as usize, is_recurring: false });
            }
        }
        stretches::fold_routine(bursts)
    }

    fn span(&self, run: &Range<usize>) -> Interval {
        self.series.slots[run.start].span.hull(self.series.slots[run.end - 1].span)
    }

    fn stands_out(&self, run: &Range<usize>, baseline: Baseline) -> bool {
        let points = &self.points[run.clone()];
        let count: f64 = points.iter().map(|point| point.count).sum();
        let exposure: f64 = points.iter().map(|point| point.exposure).sum();
        count >= FEWEST
            && count >= WELL_OUT * baseline.rate * exposure
            && baseline.surprise(count, exposure) >= BEYOND_CHANCE
    }

    fn lasts(&self, points: &[Point], span: Interval, count: f64) -> bool {
        let hits = points.iter().filter(|point| point.count > 0.0);
        let mut periods: Vec<i64> = hits.map(|point| point.time.0.div_euclid(PERIOD.0)).collect();
        periods.dedup();
        let is_spread = periods.len() >= PERIODS;
        match self.signal {
            Signal::Failed | Signal::Throttled => is_spread || count >= BURST,
            Signal::Denied | Signal::Slow => is_spread,
            Signal::Traffic => is_spread && span.duration() >= SHORTEST_SURGE,
        }
    }

    /// Looks at the requests of a burst, to say whose they were and what they got.
    fn sign(&self, burst: Burst, baseline: Baseline, counter: &mut BurstCounter<'_>) -> Option<Sign> {
        let log = counter.log;
        let mut tally = self.tally(burst.span, counter)?;
        let usual_count = |span: Interval| baseline.rate * span.duration().as_seconds();
        let culprit_of = |tally: &Tally| match self.signal {
            Signal::Traffic => tally.sender_of(log, tally.count as f64 - usual_count(tally.span)),
            Signal::Throttled | Signal::Denied => tally.sender_of(log, tally.count as f64),
            Signal::Failed | Signal::Slow => tally.lone_sufferer(log),
        };
        // The edges of a surge are blurred by the usual traffic, and its sender's requests show them better.
        if self.signal == Signal::Traffic
            && let Some((_, own_span)) = culprit_of(&tally)
            && own_span.duration() >= SHORTEST_SURGE
        {
            tally = self.tally(own_span, counter)?;
        }
        let culprit = culprit_of(&tally).map(|(culprit, _)| culprit);
        let what = match self.signal {
            Signal::Traffic => What::Traffic { times_usual: tally.count as f64 / usual_count(tally.span) },
            Signal::Failed => What::Failed { code: tally.only_code() },
            Signal::Throttled => What::Throttled,
            Signal::Denied => What::Denied { code: tally.only_code() },
            Signal::Slow => What::Slow(tally.slowness(counter.classifier)),
        };
        Some(Sign { span: tally.span, count: tally.count, what, culprit, is_recurring: burst.is_recurring })
    }

    fn tally(&self, span: Interval, counter: &mut BurstCounter<'_>) -> Option<Arc<Tally>> {
        let slots = &self.series.slots;
        let first = slots.partition_point(|slot| slot.span.end < span.start);
        let mut all = slots.get(first)?.clone();
        for slot in slots[first + 1..].iter().take_while(|slot| slot.span.start <= span.end) {
            all.add(slot);
        }
        counter.tally(self.signal, span, all.positions.start as usize..all.positions.end as usize)
    }
}
