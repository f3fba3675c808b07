//! Slow requests summed up by client, resource or stall.

use std::cmp::Reverse;

use foldhash::HashMap;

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
        let place = places.get(&key).copied().unwrap_or(summed.len());
        if place == summed.len() {
            let group =
                RequestGroup { key, count: 0, stalled: 0, median: duration, max: duration, user, slowest: index };
            summed.push((group, Durations::default()));
            places.insert(key, place);
        }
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

/// The durations of a group's requests. Those of up to 71 minutes take half the room.
#[derive(Default)]
struct Durations {
    short: Vec<u32>,
    long: Vec<Micros>,
}

impl Durations {
    #[inline]
    fn push(&mut self, duration: Micros) {
        match u32::try_from(duration.0.max(0)) {
            Ok(micros) => self.short.push(micros),
            Err(_) => self.long.push(duration),
        }
    }

    /// There must be at least one.
    fn median(&mut self) -> Micros {
        let len = self.short.len() + self.long.len();
        let lower = self.ranked((len - 1) / 2);
        let upper = if len.is_multiple_of(2) { self.ranked(len / 2) } else { lower };
        Micros(lower.0.midpoint(upper.0))
    }

    /// The duration that has so many shorter ones before it.
    fn ranked(&mut self, rank: usize) -> Micros {
        match rank.checked_sub(self.short.len()) {
            Some(among_long) => *self.long.select_nth_unstable(among_long).1,
            None => Micros((*self.short.select_nth_unstable(rank).1).into()),
        }
    }
}

/// The middle value, or the mean of the middle two. Zero for none.
pub fn median(values: &mut [Micros]) -> Micros {
    let len = values.len();
    if len == 0 {
        return Micros::ZERO;
    }
    let (lower, &mut middle, _) = values.select_nth_unstable(len / 2);
    match lower.iter().max() {
        Some(below) if len.is_multiple_of(2) => Micros(below.0.midpoint(middle.0)),
        _ => middle,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_durations_have_the_median_of_one_list() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut plain: Vec<Micros> = (0..random.usize(1..9)).map(|_| Micros(random.i64(0..1 << 33))).collect();
            let mut durations = Durations::default();
            plain.iter().for_each(|&duration| durations.push(duration));
            assert_eq!(durations.median(), median(&mut plain));
        }
    }
}
