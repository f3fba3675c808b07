//! Slow requests summed up by client, resource or stall.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Analysis;
use crate::base::names::Name;
use crate::time::Micros;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Client,
    Resource,
    Stall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupKey {
    Named(Name),
    Stall(Option<u32>),
}

#[derive(Clone, Debug)]
pub struct RequestGroup {
    pub key: GroupKey,
    pub count: usize,
    /// How many of them a stall held.
    pub stalled: usize,
    pub median: Micros,
    pub max: Micros,
    /// As an index of the analysis.
    pub slowest: usize,
}

impl Grouping {
    pub fn key(self, analysis: &Analysis, index: usize) -> GroupKey {
        match self {
            Self::Client => GroupKey::Named(analysis.request(index).client),
            Self::Resource => GroupKey::Named(analysis.request(index).resource),
            Self::Stall => GroupKey::Stall(analysis.stalls.of_request(index).map(|stall| stall as u32)),
        }
    }
}

impl RequestGroup {
    pub fn label(&self, analysis: &Analysis) -> String {
        let log = analysis.log();
        match self.key {
            GroupKey::Named(Name::NONE) => "(not logged)".to_owned(),
            GroupKey::Named(name) => log.name(name).to_string(),
            GroupKey::Stall(None) => "outside stalls".to_owned(),
            GroupKey::Stall(Some(stall)) => {
                let span = analysis.stalls.all[stall as usize].span;
                format!("{} stall at {}", span.duration(), log.when(analysis.request(self.slowest).event, span.start))
            }
        }
    }
}

/// The largest group first.
pub fn group(analysis: &Analysis, indexes: impl Iterator<Item = usize>, grouping: Grouping) -> Vec<RequestGroup> {
    let mut groups: HashMap<GroupKey, (RequestGroup, Vec<Micros>)> = HashMap::default();
    for index in indexes {
        let (key, duration) = (grouping.key(analysis, index), analysis.request(index).duration());
        let new_group = || {
            (RequestGroup { key, count: 0, stalled: 0, median: duration, max: duration, slowest: index }, Vec::new())
        };
        let (group, durations) = groups.entry(key).or_insert_with(new_group);
        durations.push(duration);
        group.stalled += usize::from(analysis.stalls.of_request(index).is_some());
        if duration > group.max {
            (group.max, group.slowest) = (duration, index);
        }
    }
    let complete = |(group, mut durations): (RequestGroup, Vec<Micros>)| RequestGroup {
        count: durations.len(),
        median: median(&mut durations),
        ..group
    };
    let mut groups: Vec<_> = groups.into_values().map(complete).collect();
    groups.sort_unstable_by_key(|group| (Reverse(group.count), Reverse(group.max), group.slowest));
    groups
}

/// Of an even number, the mean of the middle two. Zero for none.
pub fn median(values: &mut [Micros]) -> Micros {
    let len = values.len();
    if len == 0 {
        return Micros::ZERO;
    }
    let (lower, &mut middle, _) = values.select_nth_unstable(len / 2);
    lower.iter().max().filter(|_| len.is_multiple_of(2)).map_or(middle, |below| Micros(below.0.midpoint(middle.0)))
}
