//! Failed calls grouped by webhook, outcome and cause, with the time that traces show them costing.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::scope::Scope;
use crate::base::names::Name;
use crate::index::log::Log;
use crate::index::role::Role;
use crate::index::slice::Slice;
use crate::index::source::Source;
use crate::parse::webhook::{Cause, LineRole, Outcome, WebhookKind};
use crate::store::id::EventId;
use crate::time::{Interval, Micros, Time};
use crate::track::calls::{Call, RECENT_CALLS};
use crate::track::request::Wait;

/// A failure is logged this close to the end of the wait for it.
const WAIT_SLACK: Micros = Micros::millis(100);
/// A failure is logged within this of the audited request that it befell.
const AUDIT_SLACK: Micros = Micros::SECOND;
/// How many failures before the end of a wait are considered for it.
const NEARBY_CALLS: usize = 64;
/// A snapshot seldom adds more calls than this, so that its list need not be moved again.
const ROOM_FOR_CALLS: usize = 256;

/// One failed or denied call to a webhook.
#[derive(Clone, Copy, Debug)]
pub struct FailedCall {
    /// The first line that reports it.
    pub event: EventId,
    pub time: Time,
    /// The service that the call went to, if the line names one.
    pub service: Name,
    /// The ordinal of the error line that repeats it.
    pub echo: Option<u32>,
    /// The index of its group.
    pub group: u32,
}

/// The calls to one webhook that had the same outcome and cause.
#[derive(Clone, Debug)]
pub struct Group {
    /// The webhook's interned name.
    pub id: Name,
    pub name: Arc<str>,
    pub purpose: WebhookKind,
    pub outcome: Outcome,
    pub cause: Cause,
    /// How many calls there were.
    pub calls: usize,
    /// The time from the first call to the last.
    pub span: Interval,
    pub first_event: EventId,
    /// How long requests waited for these calls, or `None` where no trace shows it.
    pub lost: Option<Micros>,
}

/// The webhook trouble within a scope.
#[derive(Debug, Default)]
pub struct Webhooks {
    /// The failed calls, in order of time.
    pub calls: Vec<FailedCall>,
    /// The groups, those with the most calls first.
    pub groups: Vec<Group>,
    /// The index of each call that a trace shows a request waiting for, and how long it waited. In order.
    pub failed_waits: Vec<(usize, Micros)>,
    /// The traced waits that no failure accounts for, each with its trace.
    pub slow_waits: Vec<(EventId, Wait)>,
}

impl FailedCall {
    /// The lines that report the call: the first, then its echo.
    pub fn events(&self) -> impl Iterator<Item = EventId> + use<> {
        let source = self.event.source;
        std::iter::once(self.event).chain(self.echo.map(|ordinal| EventId { source, ordinal }))
    }
}

/// What the calls of one group share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallKind {
    webhook: Name,
    outcome: Outcome,
    cause: Cause,
}

impl Group {
    /// It names the group in every snapshot, while its index changes with its rank.
    pub fn kind(&self) -> CallKind {
        CallKind { webhook: self.id, outcome: self.outcome, cause: self.cause }
    }
}

fn calls_in<'a>(slice: Slice<'_>, source: &'a Source) -> impl Iterator<Item = Call> + use<'a> {
    let calls = &source.index.calls;
    let ordinals = slice.ordinals(source);
    let count_before = |ordinal: usize| calls.partition_point(|call| (call.at.ordinal as usize) < ordinal);
    calls.range(count_before(ordinals.start)..count_before(ordinals.end))
}

fn waits_in<'a>(slice: Slice<'_>, source: &'a Source) -> impl Iterator<Item = &'a Wait> + use<'a> {
    let waits = &source.index.waits;
    waits.range(slice.among_rows(source, waits, |wait| wait.ordinal))
}

/// The position of the first call that has a line at or after a position, if that call is earlier.
pub fn start_of_calls(log: &Log, position: usize) -> usize {
    let mut start = position;
    for source in log.apiservers() {
        let ordinal = log.events_before(source.id, position) as u32;
        let calls = &source.index.calls;
        let earlier = (0..calls.partition_point(|call| call.at.ordinal < ordinal)).rev().map(|index| calls.at(index));
        for call in earlier.filter(|call| call.line.role != LineRole::Audit).take(RECENT_CALLS) {
            if call.echo.is_some_and(|echo| echo >= ordinal) {
                start = start.min(log.position(source.event_id(call.at.ordinal as usize)));
            }
        }
    }
    start
}

/// For each call and each wait of a slice, the time within which it can be matched with another.
pub fn spans(slice: Slice<'_>) -> impl Iterator<Item = Interval> {
    slice.log.sources.iter().flat_map(move |source| {
        let calls = calls_in(slice, source).map(|call| {
            let instant = Interval::new(call.at.time, call.at.time);
            if call.line.role != LineRole::Audit {
                return instant;
            }
            let duration = source.index.events.at(call.at.ordinal as usize).duration().unwrap_or_default();
            Interval::new(call.at.time - duration, call.at.time).widened(AUDIT_SLACK)
        });
        calls.chain(waits_in(slice, source).map(|wait| wait.span.widened(WAIT_SLACK)))
    })
}

/// The audited calls that no apiserver's log reports too. A logged failure stands for one audited call to its
/// webhook, during whose request it was logged.
fn only_audited(slice: Slice<'_>, mut audited: Vec<(EventId, Call)>) -> Vec<(EventId, Call)> {
    if audited.is_empty() {
        return audited;
    }
    let log = slice.log;
    let mut logged: HashMap<Name, BTreeSet<(Time, usize)>> = HashMap::default();
    let calls = log.apiservers().flat_map(|source| calls_in(slice, source));
    for (number, call) in calls.enumerate() {
        if !call.withdrawn && call.line.role != LineRole::Audit && call.line.outcome != Outcome::Denied {
            logged.entry(call.line.name).or_default().insert((call.at.time, number));
        }
    }
    audited.sort_by_key(|(_, call)| call.at.time);
    audited.retain(|&(event, call)| {
        let Some(unmatched) = logged.get_mut(&call.line.name) else { return true };
        let received = call.at.time - log.event(event).duration().unwrap_or_default();
        let during = (received - AUDIT_SLACK, 0)..=(call.at.time + AUDIT_SLACK, usize::MAX);
        let Some(&report) = unmatched.range(during).next() else { return true };
        unmatched.remove(&report);
        false
    });
    audited
}

impl Webhooks {
    /// Collects and groups the failed calls of a scope, and works out what they cost. Those before `seam`, which
    /// is one among their `spans`, are taken from these.
    pub fn extended(&self, scope: &Scope, seam: usize) -> Self {
        let log = &scope.log;
        let tail = Slice::starting_at(log, seam);
        let is_kept = |id: EventId| log.has(id) && log.position(id) < seam;
        let mut webhooks = if seam > 0 { self.only(is_kept) } else { Self::default() };
        let kept_calls = webhooks.calls.len();
        let mut group_indexes: HashMap<CallKind, u32> = HashMap::default();
        for (index, group) in webhooks.groups.iter().enumerate().filter(|(_, group)| is_kept(group.first_event)) {
            group_indexes.insert(group.kind(), index as u32);
        }
        let mut add = |webhooks: &mut Self, event: EventId, call: &Call| {
            let kind = CallKind { webhook: call.line.name, outcome: call.line.outcome, cause: call.line.cause };
            let group = *group_indexes.entry(kind).or_insert_with(|| webhooks.add_group(log, event, call));
            webhooks.add_call(log, group, event, call);
        };
        let mut audited = Vec::new();
        for source in &log.sources {
            if !matches!(log.role(source.id), Role::Apiserver | Role::Audit) {
                continue;
            }
            for call in calls_in(tail, source) {
                let event = source.event_id(call.at.ordinal as usize);
                if call.withdrawn {
                    continue;
                }
                if call.line.role == LineRole::Audit {
                    audited.push((event, call));
                } else if scope.covers(event) {
                    add(&mut webhooks, event, &call);
                }
            }
        }
        for (event, call) in only_audited(tail, audited) {
            if scope.covers(event) {
                add(&mut webhooks, event, &call);
            }
        }
        webhooks.calls[kept_calls..].sort_by_key(|call| call.time);
        webhooks.rank_groups();
        webhooks.charge_waits(scope, tail);
        webhooks
    }

    /// The calls and waits up to a seam, with every group.
    fn only(&self, is_kept: impl Fn(EventId) -> bool) -> Self {
        let call_count = self.calls.partition_point(|call| is_kept(call.event));
        let mut calls = Vec::with_capacity(self.calls.len() + ROOM_FOR_CALLS);
        calls.extend_from_slice(&self.calls[..call_count]);
        Self {
            calls,
            groups: self.groups.clone(),
            failed_waits: self.failed_waits[..self.failed_waits.partition_point(|&(call, _)| call < call_count)]
                .to_vec(),
            slow_waits: self.slow_waits[..self.slow_waits.partition_point(|&(event, _)| is_kept(event))].to_vec(),
        }
    }

    /// The events of the calls of this and an earlier snapshot, from the first that differs or cost another time.
    /// The two are the same up to `seam`.
    pub fn changed_calls<'a>(
        &'a self,
        log: &Log,
        earlier: &'a Self,
        seam: usize,
    ) -> impl Iterator<Item = EventId> + 'a {
        let first = self.calls_before(log, seam);
        let is_same = |index: usize| {
            let call_in = |of: &Self| of.calls.get(index).map(|call| (call.event, of.group_of(call).kind()));
            call_in(self) == call_in(earlier) && self.wait_for(index) == earlier.wait_for(index)
        };
        let changed = (first..self.calls.len()).find(|&index| !is_same(index)).unwrap_or(self.calls.len());
        [self, earlier].into_iter().flat_map(move |of| of.calls.iter().skip(changed).map(|call| call.event))
    }

    /// How many calls come before a seam.
    pub fn calls_before(&self, log: &Log, seam: usize) -> usize {
        self.calls.partition_point(|call| log.position(call.event) < seam)
    }

    /// How long a request waited for a call, by its index, if a trace shows that.
    pub fn wait_for(&self, call: usize) -> Option<Micros> {
        let found = self.failed_waits.binary_search_by_key(&call, |&(index, _)| index).ok()?;
        Some(self.failed_waits[found].1)
    }

    /// The indexes of the calls that start in a slice, among others of the same time.
    pub fn calls_around(&self, slice: Slice<'_>) -> Range<usize> {
        let log = slice.log;
        if slice.is_whole() {
            return 0..self.calls.len();
        }
        let times = log.sources.iter().flat_map(|source| calls_in(slice, source)).map(|call| call.at.time);
        let Some(span) = times.map(|time| Interval::new(time, time)).reduce(Interval::hull) else { return 0..0 };
        self.calls.partition_point(|call| call.time < span.start)
            ..self.calls.partition_point(|call| call.time <= span.end)
    }

    /// How many calls failed. Denials are listed with the failures, but a webhook that denies is working.
    pub fn failure_count(&self) -> usize {
        self.groups.iter().filter(|group| group.outcome != Outcome::Denied).map(|group| group.calls).sum()
    }

    pub fn group_of(&self, call: &FailedCall) -> &Group {
        &self.groups[call.group as usize]
    }

    /// Adds an empty group for calls like this one, and returns its index.
    fn add_group(&mut self, log: &Log, event: EventId, call: &Call) -> u32 {
        self.groups.push(Group {
            id: call.line.name,
            name: log.name(call.line.name),
            purpose: call.line.purpose,
            outcome: call.line.outcome,
            cause: call.line.cause,
            calls: 0,
            span: Interval::new(call.at.time, call.at.time),
            first_event: event,
            lost: None,
        });
        self.groups.len() as u32 - 1
    }

    fn add_call(&mut self, log: &Log, group: u32, event: EventId, call: &Call) {
        self.calls.push(FailedCall { event, time: call.at.time, service: call.line.service, echo: call.echo, group });
        let group = &mut self.groups[group as usize];
        if log.position(event) < log.position(group.first_event) {
            group.first_event = event;
            group.purpose = call.line.purpose;
        }
    }

    /// Counts each group's calls, puts the groups with the most first, and points each call at its group's new place.
    fn rank_groups(&mut self) {
        for group in &mut self.groups {
            group.calls = 0;
            group.lost = None;
        }
        // The indexes of the groups that have calls, at first in order of their first calls.
        let mut ranked: Vec<u32> = Vec::new();
        for call in &self.calls {
            let group = &mut self.groups[call.group as usize];
            if group.calls == 0 {
                ranked.push(call.group);
                group.span.start = call.time;
            }
            group.span.end = call.time;
            group.calls += 1;
        }
        ranked.sort_by_key(|&index| Reverse(self.groups[index as usize].calls));
        if ranked.len() == self.groups.len() && ranked.is_sorted() {
            return;
        }
        let mut rank_of = vec![0; self.groups.len()];
        for (rank, &index) in ranked.iter().enumerate() {
            rank_of[index as usize] = rank as u32;
        }
        for call in &mut self.calls {
            call.group = rank_of[call.group as usize];
        }
        self.groups = ranked.iter().map(|&index| self.groups[index as usize].clone()).collect();
    }

    /// Adds each traced wait of `tail` to the time lost by the failure that ended it, or else to `slow_waits`.
    fn charge_waits(&mut self, scope: &Scope, tail: Slice<'_>) {
        let kept_failed = self.failed_waits.len();
        let kept_slow = self.slow_waits.len();
        let mut claimed = vec![false; self.calls.len()];
        for source in scope.log.apiservers() {
            for wait in waits_in(tail, source) {
                let event = source.event_id(wait.ordinal as usize);
                if !scope.covers(event) {
                    continue;
                }
                let Some(index) = self.failure_ending(wait, event, &claimed) else {
                    self.slow_waits.push((event, *wait));
                    continue;
                };
                claimed[index] = true;
                // An unanswered span is printed as lasting until the trace ends; the failure says when it did.
                let waited = self.calls[index].time.min(wait.span.end) - wait.span.start;
                self.failed_waits.push((index, waited));
            }
        }
        self.failed_waits[kept_failed..].sort_unstable();
        self.slow_waits[kept_slow..].sort_by_key(|&(event, _)| scope.log.position(event));
        for &(index, waited) in &self.failed_waits {
            *self.groups[self.calls[index].group as usize].lost.get_or_insert_default() += waited;
        }
    }

    /// The index of the failed call that ended a wait. Webhook lines carry no audit id, so it is the
    /// unclaimed failure within the wait that is nearest to its end.
    fn failure_ending(&self, wait: &Wait, trace: EventId, claimed: &[bool]) -> Option<usize> {
        let end = self.calls.partition_point(|call| call.time <= wait.span.end + WAIT_SLACK);
        let within = (0..end).rev().take(NEARBY_CALLS).take_while(|&index| self.calls[index].time >= wait.span.start);
        let fits = |call: &FailedCall| {
            let group = self.group_of(call);
            let was_answered = matches!(group.cause, Cause::Denied | Cause::BadResponse);
            group.id == wait.webhook && call.event.source == trace.source && (was_answered || !wait.answered)
        };
        within
            .filter(|&index| !claimed[index] && fits(&self.calls[index]))
            .min_by_key(|&index| (self.calls[index].time - wait.span.end).abs())
    }
}
