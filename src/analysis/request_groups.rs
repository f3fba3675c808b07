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
    let mut members: HashMap<GroupKey, Vec<u32>> = HashMap::default();
    indexes.for_each(|index| members.entry(grouping.key(analysis, index)).or_default().push(index as u32));
    let duration = |index: &u32| analysis.request(*index as usize).duration();
    let summarise = |(key, members): (GroupKey, Vec<u32>)| {
        let mut durations: Vec<Micros> = members.iter().map(duration).collect();
        let slowest = members
            .iter()
            .zip(&durations)
            .min_by_key(|(_, duration)| Reverse(**duration))
            .map_or(0, |(&index, _)| index as usize);
        let stalled = members.iter().filter(|&&index| analysis.stalls.of_request(index as usize).is_some()).count();
        RequestGroup { key, count: members.len(), stalled, median: median(&mut durations), slowest }
    };
    let mut groups: Vec<_> = members.into_iter().map(summarise).collect();
    groups.sort_by_cached_key(|group| {
        (Reverse(group.count), Reverse(analysis.request(group.slowest).duration()), group.slowest)
    });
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
