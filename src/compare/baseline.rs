//! Where one boot lies among several others.

use super::pick::LoggedBoot;
use super::side::POLLING_NOISE;
use crate::analysis::durations::median;
use crate::time::Micros;
use crate::track::boot::PhaseName;

/// How long a phase takes in several boots.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub median: Micros,
    pub min: Micros,
    pub max: Micros,
}

/// One phase of the last boot, beside the same phase of the others.
#[derive(Clone, Debug)]
pub struct Typical {
    pub name: PhaseName,
    /// The spread over the other boots that show the whole phase.
    pub others: Option<Spread>,
    pub last: Option<Micros>,
}

/// Where the last boot lies against the range of the others, and by how much.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Above(Micros),
    Below(Micros),
    Within,
}

impl Spread {
    fn of(durations: Vec<Micros>) -> Option<Self> {
        let min = *durations.iter().min()?;
        let max = *durations.iter().max()?;
        Some(Self { median: median(&durations), min, max })
    }
}

impl Typical {
    pub fn median_min_max(&self) -> [Option<Micros>; 3] {
        self.others.map_or([None; 3], |others| [others.median, others.min, others.max].map(Some))
    }

    pub fn verdict(&self) -> Option<Verdict> {
        let others = self.others?;
        let last = self.last?;
        Some(if last - others.max > POLLING_NOISE {
            Verdict::Above(last - others.max)
        } else if others.min - last > POLLING_NOISE {
            Verdict::Below(others.min - last)
        } else {
            Verdict::Within
        })
    }
}

/// The index of the boot with the median ready time, the lower of two. Boots without one count only if no boot has one.
pub fn median_index(boots: &[LoggedBoot]) -> Option<usize> {
    let ready_time = |index: &usize| boots[*index].boot().ready_time();
    let mut ready: Vec<usize> = (0..boots.len()).filter(|index| ready_time(index).is_some()).collect();
    ready.sort_by_key(ready_time);
    ready.get(ready.len().saturating_sub(1) / 2).copied().or(boots.len().checked_sub(1))
}

/// The duration of a phase whose both ends are in the log.
pub fn whole_duration(logged: &LoggedBoot, name: PhaseName) -> Option<Micros> {
    let phase = logged.boot().phase(name)?;
    logged.boot().shows_whole(phase).then(|| phase.span.duration())
}

pub fn typical_phases(others: &[LoggedBoot], last: &LoggedBoot) -> Vec<Typical> {
    let mut phases = Vec::new();
    for name in PhaseName::ALL {
        let others = Spread::of(others.iter().filter_map(|other| whole_duration(other, name)).collect());
        let last = last.boot().phase(name).and_then(|phase| last.boot().phase_length(phase));
        if others.is_some() || last.is_some() {
            phases.push(Typical { name, others, last });
        }
    }
    phases
}
