//! What happened: boots, requests, stalls, webhook failures and findings.
//!
//! The trackers run as events are committed. `Analysis` sums them up for one snapshot.

pub mod boot;
pub mod boot_tracker;
pub mod calls;
pub mod findings;
mod life;
mod phases;
pub mod request_groups;
pub mod request_text;
pub mod requests;
pub mod stalls;
pub mod templates;
pub mod timeouts;
pub mod webhooks;

use std::sync::Arc;

use crate::store::event::EventId;
use crate::store::log::Log;
use crate::store::role::Role;
use crate::time::Interval;
use boot::Boot;
use findings::Finding;
use requests::Request;
use stalls::Stalls;
use webhooks::Webhooks;

/// A log, or one boot of it.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub log: Arc<Log>,
    pub boot: Option<usize>,
}

impl Scope {
    pub fn whole(log: Arc<Log>) -> Self {
        Self { log, boot: None }
    }

    pub fn only_boot(&self) -> Option<&Boot> {
        self.log.boots.get(self.boot?).map(Arc::as_ref)
    }

    /// With their indexes in the log.
    pub fn boots(&self) -> impl Iterator<Item = (usize, &Boot)> {
        let range = self.boot.map_or(0..usize::MAX, |boot| boot..boot + 1);
        self.log.boots.iter().map(Arc::as_ref).enumerate().skip(range.start).take(range.len())
    }

    pub fn span(&self) -> Option<Interval> {
        self.only_boot().map(|boot| boot.span).or_else(|| self.log.span())
    }

    /// A boot covers its own events, and those of other components while it ran.
    #[inline]
    pub fn covers(&self, id: EventId) -> bool {
        self.only_boot().is_none_or(|boot| match self.log.roles[id.source as usize] {
            Role::Apiserver => id.source == boot.source && boot.events.contains(&id.ordinal),
            _ => boot.span.contains(self.log.event(id).time),
        })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.log, &other.log) && self.boot == other.boot
    }
}

#[derive(Debug, Default)]
pub struct Analysis {
    pub scope: Scope,
    /// The primary row of each slow request, in log order.
    pub rows: Vec<u32>,
    pub stalls: Stalls,
    pub webhooks: Webhooks,
    pub findings: Vec<Finding>,
}

impl Analysis {
    pub fn of(scope: Scope) -> Self {
        let log = &scope.log;
        let in_scope = |(_, request): &(usize, &Request)| request.is_primary() && scope.covers(request.event);
        let mut rows: Vec<u32> =
            log.requests.rows.iter().enumerate().filter(in_scope).map(|(row, _)| row as u32).collect();
        if log.sources.len() > 1 {
            rows.sort_by_cached_key(|&row| log.position(log.requests.rows[row as usize].event));
        }
        let (stalls, webhooks) = (Stalls::find(log, &rows), Webhooks::gather(&scope));
        let mut analysis = Self { scope, rows, stalls, webhooks, findings: Vec::new() };
        analysis.findings = findings::find(&analysis);
        analysis
    }

    pub fn log(&self) -> &Log {
        &self.scope.log
    }

    /// A request by its index in `rows`.
    #[inline]
    pub fn request(&self, index: usize) -> &Request {
        &self.log().requests.rows[self.rows[index] as usize]
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        (0..self.rows.len()).map(|index| self.request(index))
    }

    /// The index of the request that an event is a record of.
    pub fn request_of(&self, id: EventId) -> Option<usize> {
        let log = self.log();
        let position = log.position(log.requests.rows[log.requests.row_of(id)?].event);
        self.rows.binary_search_by_key(&position, |&row| log.position(log.requests.rows[row as usize].event)).ok()
    }

    /// Why there are no slow requests to show.
    pub fn why_no_requests(&self) -> &'static str {
        if self.scope.boots().any(|(_, boot)| boot.hides_traces() || boot.version.is_none()) {
            "No slow requests logged. Kubernetes 1.31 and later log them only with -v=2."
        } else if self.log().boots.is_empty() {
            "No slow requests: there is no kube-apiserver log here."
        } else {
            "No request took 500ms or more."
        }
    }

    /// Of the given indexes, the `most` slowest, in order.
    pub fn slowest(&self, indexes: impl Iterator<Item = usize>, most: usize) -> Vec<u32> {
        // One word holds both keys, which halves the memory and the time of a large sort.
        let key = |index: usize| {
            (u64::from(u32::MAX) - self.request(index).duration().0.clamp(0, u32::MAX.into()) as u64) << 32
                | index as u64
        };
        let mut keys: Vec<u64> = indexes.map(key).collect();
        if most < keys.len() {
            let saturated = keys.iter().filter(|&&key| key >> 32 == 0).count();
            let kept = most.max(saturated).min(keys.len() - 1);
            keys.select_nth_unstable(kept);
            keys.truncate(kept + 1);
        }
        keys.sort_unstable();
        let saturated = keys.partition_point(|key| key >> 32 == 0);
        keys[..saturated].sort_by_key(|&index| std::cmp::Reverse(self.request(index as usize).duration()));
        keys.into_iter().take(most).map(|key| key as u32).collect()
    }
}
