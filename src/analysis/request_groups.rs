//! Slow requests summed up by client, resource or stall.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::durations::Durations;
use super::measures::Measures;
use crate::base::names::Name;
use crate::time::Micros;

/// What requests are grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// The sender, which may be a user.
    Client,
    Resource,
    Stall,
}

/// What the requests of one group share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupKey {
    Named(Name),
    /// The index of a stall; `None` for the requests outside stalls.
    Stall(Option<u32>),
}

/// The figures of one group.
#[derive(Clone, Debug)]
pub struct RequestGroup {
    pub key: GroupKey,
    pub count: usize,
    /// How many of them a stall held.
    pub stalled: usize,
    pub median: Micros,
    pub max: Micros,
    /// The user, if all of them have the same.
    pub user: Option<Name>,
    /// The index of the slowest request.
    pub slowest: usize,
}

impl Grouping {
    pub fn key(self, measures: &Measures, index: usize) -> GroupKey {
        match self {
            Self::Client => GroupKey::Named(measures.sender(index)),
            Self::Resource => GroupKey::Named(measures.request(index).resource),
            Self::Stall => GroupKey::Stall(measures.stalls.of_request(index).map(|stall| stall as u32)),
        }
    }
}

/// The groups of the given requests, the largest first.
pub fn group(measures: &Measures, indexes: impl Iterator<Item = usize>, grouping: Grouping) -> Vec<RequestGroup> {
    group_by(measures, indexes, |index| grouping.key(measures, index))
}

/// The same, by any key.
pub fn group_by(
    measures: &Measures,
    indexes: impl Iterator<Item = usize>,
    key_of: impl Fn(usize) -> GroupKey,
) -> Vec<RequestGroup> {
    let mut places: HashMap<GroupKey, usize> = HashMap::default();
    let mut summed: Vec<(RequestGroup, Durations)> = Vec::new();
    for index in indexes {
        let key = key_of(index);
        let duration = measures.request(index).duration();
        let user = measures.user(index);
        // A look-up is quicker than an entry, and nearly every key is known.
        let place = places.get(&key).copied().unwrap_or_else(|| {
            let group =
                RequestGroup { key, count: 0, stalled: 0, median: duration, max: duration, user, slowest: index };
            places.insert(key, summed.len());
            summed.push((group, Durations::default()));
            summed.len() - 1
        });
        let (group, durations) = &mut summed[place];
        durations.push(duration);
        group.count += 1;
        if group.user != user {
            group.user = None;
        }
        group.stalled += usize::from(measures.stalls.of_request(index).is_some());
        if duration > group.max {
            group.max = duration;
            group.slowest = index;
        }
    }
    let mut groups = Vec::with_capacity(summed.len());
    for (mut group, mut durations) in summed {
        group.median = durations.median();
        groups.push(group);
    }
    groups.sort_unstable_by_key(|group| (Reverse(group.count), Reverse(group.max), group.slowest));
    groups
}
