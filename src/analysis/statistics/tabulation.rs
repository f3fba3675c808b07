//! Turns counts into statistics. A live log's counts are taken up from the last snapshot's.

use std::sync::Arc;

use foldhash::HashMap;

use super::count::{Tallies, Tally};
use super::key::{GroupId, Key};
use super::table::{Basis, Group, Statistics};
use crate::analysis::coverage::CoverageSums;
use crate::analysis::{Scope, growth, traffic};
use crate::base::bitmap::Bitmap;
use crate::index::running::Running;
use crate::index::traffic::Population;
use crate::time::{Interval, Micros};
use crate::track::request::root;

/// The tallies of all groups. Checkpoints share those that have not changed between them.
#[derive(Clone, Default)]
struct Groups {
    tallies: HashMap<GroupId, Arc<Tally>>,
    basis: Basis,
}

impl Groups {
    fn merge(&mut self, later: Tallies<'_>) {
        self.basis += later.basis;
        for tally in later.list {
            if let Some(known) = self.tallies.get_mut(&tally.id) {
                Arc::make_mut(known).merge(tally);
            } else {
                self.tallies.insert(tally.id, Arc::new(tally));
            }
        }
    }
}

/// What was counted in one snapshot.
#[derive(Default)]
pub struct Tabulation {
    scope: Scope,
    selected: Bitmap,
    keys: Vec<Key>,
    groups: Running<Groups>,
    coverage: CoverageSums,
}

impl Tabulation {
    /// Groups the requests of a scope whose counted events are at the `selected` positions.
    pub fn extended(&self, scope: &Scope, selected: &Bitmap, keys: &[Key]) -> Self {
        let log = &scope.log;
        let covered_alike = scope.covered_alike(&self.scope, growth::extend(log, &self.scope.log));
        let common = if keys == self.keys { covered_alike.min(selected.common_prefix(&self.selected)) } else { 0 };
        let groups = self.groups.extended(log, common, Groups::default(), |groups, slice| {
            for tallies in Tallies::of_halves(slice, scope, selected, keys) {
                groups.merge(tallies);
            }
        });
        let coverage = self.coverage.extended(scope, covered_alike);
        Self { scope: scope.clone(), selected: selected.clone(), keys: keys.to_vec(), groups, coverage }
    }

    pub fn statistics(&self) -> Statistics {
        let log = &self.scope.log;
        let population = traffic::of(log).population;
        let mut groups = Vec::new();
        for tally in self.groups.total.tallies.values().filter(|tally| tally.requests > 0) {
            groups.push(Group {
                values: self.keys.iter().map(|&key| tally.id.value(key, log)).collect(),
                requests: tally.requests,
                rest_requests: tally.rest_requests,
                errors: if population == Population::All { Some(tally.errors) } else { None },
                latency: tally.percentiles(),
            });
        }
        groups.sort_unstable_by(|one, other| other.requests.cmp(&one.requests).then(one.values.cmp(&other.values)));
        Statistics {
            keys: self.keys.clone(),
            population,
            basis: self.groups.total.basis,
            only_traced: if population == Population::All { only_traced(&self.scope) } else { 0 },
            duration: self.scope.span().map_or(Micros::ZERO, Interval::duration),
            coverage: self.coverage.of(log),
            groups,
        }
    }
}

impl Statistics {
    /// Groups the requests of a scope whose counted events are at the `selected` positions.
    pub fn of(scope: &Scope, selected: &Bitmap, keys: &[Key]) -> Self {
        Tabulation::default().extended(scope, selected, keys).statistics()
    }
}

/// Counts the slow requests of a scope of which no record is in the traffic.
fn only_traced(scope: &Scope) -> usize {
    let log = &scope.log;
    let traffic = traffic::of(log);
    let rows = &log.requests.rows;
    let mut uncounted = Bitmap::empty(rows.len());
    let mut counted = Bitmap::empty(rows.len());
    for (row, request) in rows.iter().enumerate() {
        let position = log.position(request.event);
        if traffic.counted.contains(position) || traffic.repeats.contains(position) {
            counted.insert(root(rows, row));
        } else if request.is_primary() && request.origin.is_whole() && scope.covers(request.event) {
            uncounted.insert(row);
        }
    }
    uncounted.without(&counted).count()
}
