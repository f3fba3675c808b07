//! Many boots, each judged against the others.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::baseline::{median_index, whole_duration};
use super::pick::LoggedBoot;
use super::side::POLLING_NOISE;
use crate::analysis::Analysis;
use crate::analysis::durations::median;
use crate::analysis::findings::rank::EVIDENCE;
use crate::store::id::EventId;
use crate::time::Micros;
use crate::track::boot::{Ending, PhaseName};

/// The phases that boots are judged by. Later ones last as long as the log happens to.
pub const JUDGED: [PhaseName; 4] =
    [PhaseName::Configure, PhaseName::InstallApis, PhaseName::SyncCaches, PhaseName::Bootstrap];

/// An outlier is further above the median than this many of the others' median deviations from it,
const DEVIATIONS: i64 = 5;
/// and than this share of the median, since a few boots can agree closely by chance.
const LEAST_SHARE: f64 = 0.5;
/// It takes this many boots to show a spread.
const FEWEST_OTHERS: usize = 2;
/// With more boots than this, leaving one out does not move their median.
const MANY: usize = 50;
/// The boots whose requests and problems are counted, which costs a pass over the log for each.
const ANALYSED: usize = 1000;

/// One boot among many.
#[derive(Clone, Debug)]
pub struct BootRow {
    pub logged: LoggedBoot,
    /// `None` where the boot logs no traces, or lies beyond the limit.
    pub slow_requests: Option<usize>,
    /// `None` beyond the limit.
    pub analysis: Option<Arc<Analysis>>,
}

impl BootRow {
    pub fn problems(&self) -> Option<usize> {
        self.analysis.as_ref().map(|analysis| analysis.problem_count())
    }
}

/// A phase that took much longer in one boot than in the others.
#[derive(Clone, Debug)]
pub struct Outlier {
    /// An index into the rows.
    pub row: usize,
    pub phase: PhaseName,
    pub duration: Micros,
    /// The median of the other boots that show the whole phase, and how many those are.
    pub median: Micros,
    pub others: usize,
    /// The boot ended before the phase did.
    pub is_unfinished: bool,
    /// The time in storage stalls, where the boot logs its requests.
    pub stalled: Option<Micros>,
    /// Its stalls' first requests, then its ends.
    pub events: Vec<EventId>,
}

#[derive(Clone, Debug, Default)]
pub struct ManyBoots {
    /// In the order that they were given in.
    pub rows: Vec<BootRow>,
    /// The furthest above its median first.
    pub outliers: Vec<Outlier>,
    pub is_one_source: bool,
    /// Some phase is whole in enough boots for each of them to be judged against the others.
    pub can_judge: bool,
    /// How many of the boots died.
    pub died: usize,
}

/// How long a phase usually takes, and by how much that varies.
#[derive(Clone, Copy)]
struct Usual {
    median: Micros,
    deviation: Micros,
    boots: usize,
}

impl Usual {
    fn of(durations: impl Iterator<Item = Micros>) -> Option<Self> {
        let durations: Vec<Micros> = durations.collect();
        if durations.len() < FEWEST_OTHERS {
            return None;
        }
        let middle = median(&durations);
        let deviations: Vec<Micros> = durations.iter().map(|&duration| (duration - middle).abs()).collect();
        Some(Self { median: middle, deviation: median(&deviations), boots: durations.len() })
    }

    fn is_exceeded_by(self, duration: Micros) -> bool {
        let excess = duration - self.median;
        // Either end of a phase can be late by one poll.
        excess > POLLING_NOISE + POLLING_NOISE
            && excess.0 > self.deviation.0.saturating_mul(DEVIATIONS)
            && excess.0 as f64 > self.median.0 as f64 * LEAST_SHARE
    }
}

impl ManyBoots {
    pub fn of(boots: &[LoggedBoot]) -> Self {
        let mut outliers: Vec<Outlier> = JUDGED.into_iter().flat_map(|phase| outliers_in(phase, boots)).collect();
        outliers.sort_by_key(|outlier| Reverse(outlier.duration - outlier.median));
        let mut rows = Vec::new();
        for (index, logged) in boots.iter().enumerate() {
            let mut row = BootRow { logged: logged.clone(), slow_requests: None, analysis: None };
            if index < ANALYSED {
                let analysis = Analysis::without_episodes(logged.scope());
                let knows_requests = !logged.boot().hides_traces() || !analysis.rows.is_empty();
                if knows_requests {
                    row.slow_requests = Some(analysis.rows.len());
                }
                for outlier in outliers.iter_mut().filter(|outlier| outlier.row == index && knows_requests) {
                    outlier.add_stalls(&analysis, logged);
                }
                row.analysis = Some(Arc::new(analysis));
            }
            rows.push(row);
        }
        let whole_in = |phase| boots.iter().filter_map(|logged| whole_duration(logged, phase)).count();
        Self {
            rows,
            outliers,
            is_one_source: is_one_source(boots),
            can_judge: JUDGED.into_iter().any(|phase| whole_in(phase) > FEWEST_OTHERS),
            died: boots.iter().filter(|logged| logged.boot().ending == Ending::Fatal).count(),
        }
    }

    pub fn outlier(&self, row: usize, phase: PhaseName) -> Option<&Outlier> {
        self.outliers.iter().find(|outlier| outlier.row == row && outlier.phase == phase)
    }
}

/// Whether the boots are all one server's, so that their numbers tell them apart.
pub fn is_one_source(boots: &[LoggedBoot]) -> bool {
    let share_source =
        |pair: &[LoggedBoot]| Arc::ptr_eq(&pair[0].log, &pair[1].log) && pair[0].boot().source == pair[1].boot().source;
    boots.len() > 1 && boots.windows(2).all(share_source)
}

/// The most typical of the boots other than `selected`: the one with their median ready time.
pub fn most_typical(boots: &[LoggedBoot], selected: usize) -> Option<usize> {
    let mut others = boots.to_vec();
    others.remove(selected);
    median_index(&others).map(|index| if index < selected { index } else { index + 1 })
}

fn outliers_in(name: PhaseName, boots: &[LoggedBoot]) -> Vec<Outlier> {
    let whole: BTreeMap<usize, Micros> =
        boots.iter().enumerate().filter_map(|(row, logged)| Some((row, whole_duration(logged, name)?))).collect();
    let without =
        |row: usize| Usual::of(whole.iter().filter(|&(&other, _)| other != row).map(|(_, &duration)| duration));
    let of_all = Usual::of(whole.values().copied()).filter(|usual| usual.boots > MANY);
    let mut outliers = Vec::new();
    for (row, logged) in boots.iter().enumerate() {
        let boot = logged.boot();
        // A phase that is cut short at either end took at least as long as the log shows.
        if let Some(phase) = boot.phase(name)
            && let Some(usual) = of_all.or_else(|| without(row))
            && usual.is_exceeded_by(phase.span.duration())
        {
            let ends =
                [phase.events.start.saturating_sub(1).max(boot.events.start), phase.events.end.saturating_sub(1)];
            outliers.push(Outlier {
                row,
                phase: name,
                duration: phase.span.duration(),
                median: usual.median,
                others: whole.len() - usize::from(whole.contains_key(&row)),
                is_unfinished: phase.cut_short,
                stalled: None,
                events: ends.map(|ordinal| boot.id(ordinal)).into(),
            });
        }
    }
    outliers
}

impl Outlier {
    fn add_stalls(&mut self, analysis: &Analysis, logged: &LoggedBoot) {
        let Some(phase) = logged.boot().phase(self.phase) else { return };
        self.stalled = Some(analysis.stalls.time_within(logged.boot(), phase.span));
        let stalls = analysis.stalls.overlapping(phase.span).iter().take(EVIDENCE - self.events.len());
        self.events.splice(0..0, stalls.map(|stall| analysis.request(stall.first_request as usize).event));
    }
}
