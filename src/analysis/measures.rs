//! The requests, stalls and webhook calls of a scope, summed from its sources' tables.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::boot_changes;
use super::cost::Cost;
use super::growth;
use super::scope::Scope;
use super::seams::Seams;
use super::sender;
use super::stalls::Stalls;
use super::troubles::{Cover, Troubles};
use super::webhooks::{self, Webhooks};
use crate::base::names::Name;
use crate::base::packed::Packed;
use crate::base::parallel;
use crate::index::log::Log;
use crate::index::slice::Slice;
use crate::parse::profile::Profile;
use crate::parse::request::Origin;
use crate::store::id::EventId;
use crate::time::{Interval, Micros, Time};
use crate::track::request::{Request, root};

/// What findings are drawn from. A request's *index* is its place in `rows`.
#[derive(Debug, Default)]
pub struct Measures {
    pub scope: Scope,
    /// The primary row of each slow request, in log order.
    pub rows: Vec<u32>,
    members: Vec<Member>,
    has_audit_events: bool,
    pub stalls: Stalls,
    pub webhooks: Webhooks,
    pub troubles: Troubles,
    pub(super) request_seams: Seams,
    pub(super) call_seams: Seams,
    /// Tells these measures from all others.
    serial: u64,
    /// The `serial` of those that they were extended from.
    parent: u64,
    shared_with_parent: Shared,
}

/// How far some measures go along with those that they were extended from, in positions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shared {
    /// The events are the same, whether they are in scope or not.
    pub unchanged: usize,
    /// They are measured just the same too.
    pub alike: usize,
    /// The stalls before the one seam, and the calls and waits before the other, were taken over.
    pub request_seam: usize,
    pub call_seam: usize,
}

/// A record that was joined into a request, as rows of the log's requests.
#[derive(Clone, Copy, Debug)]
struct Member {
    primary: u32,
    row: u32,
}

impl Measures {
    pub fn of(scope: Scope) -> Self {
        Self::default().extended(scope)
    }

    /// The measures of another scope. Where that is this one in a later snapshot of a live log, they cost what is new.
    pub fn extended(&self, scope: Scope) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        let log = &*scope.log;
        let unchanged = growth::extend(log, self.log());
        let common = scope.covered_alike(&self.scope, unchanged);
        let request_seams = self.request_seams.extended(log, common, request_spans);
        let request_seam = request_seams.last_shared(&self.request_seams, common, change_of_server(log, self.log()));
        let call_seams = self.call_seams.extended(log, common, webhooks::spans);
        let call_seam = call_seams.last_shared(&self.call_seams, common, None);

        let measure_requests = || {
            let rows = self.extended_rows(&scope, common);
            let stalls = self.stalls.extended(log, &rows, self.requests_before(request_seam));
            (rows, self.extended_members(log, common), stalls)
        };
        let measure_errors =
            || (self.webhooks.extended(&scope, call_seam), self.troubles.extended(log, Cover::Scope(&scope), common));
        let ((webhooks, troubles), (rows, members, stalls)) =
            parallel::join(log.is_large() && common == 0, measure_errors, measure_requests);
        let mut measures = Self {
            has_audit_events: log.has_audit_events(),
            scope,
            rows,
            members,
            stalls,
            webhooks,
            troubles,
            request_seams,
            call_seams,
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            parent: self.serial,
            shared_with_parent: Shared { unchanged, alike: 0, request_seam, call_seam },
        };
        if common > 0 {
            measures.shared_with_parent.alike = measures.measured_alike(self, common, request_seam, call_seam);
        }
        measures
    }

    /// How many of `common` positions come before a stall, a call or a trouble that later events have changed.
    fn measured_alike(&self, earlier: &Self, common: usize, request_seam: usize, call_seam: usize) -> usize {
        let log = self.log();
        let mut redone = self.requests_in(Slice::of(log, request_seam..common));
        let restalled = redone.find(|&index| self.stalls.of_request(index) != earlier.stalls.of_request(index));
        let changed = self.webhooks.changed_calls(log, &earlier.webhooks, call_seam);
        let changed = changed.chain(restalled.map(|index| self.request(index).event)).filter(|&id| log.has(id));
        let alike = changed.map(|id| log.position(id)).fold(common, usize::min);
        self.troubles.common_prefix(log, &earlier.troubles, alike)
    }

    /// The first position of any request or call that has a record at or after a position, if that is earlier.
    pub fn start_of_records(&self, position: usize) -> usize {
        let log = self.log();
        let records = Slice::starting_at(log, position)
            .request_rows()
            .flat_map(|row| self.records(root(&log.requests.rows, row)));
        records.map(|record| log.position(record.event)).fold(webhooks::start_of_calls(log, position), usize::min)
    }

    /// How many of the first positions are just as in earlier measures: their events and traffic, their requests
    /// with the same indexes and stalls, their calls and their troubles.
    pub fn common_prefix(&self, earlier: &Self) -> usize {
        if earlier.serial == self.serial { self.log().event_count() } else { self.shared_with(earlier).alike }
    }

    pub(super) fn shared_with(&self, earlier: &Self) -> Shared {
        if earlier.serial == self.parent { self.shared_with_parent } else { Shared::default() }
    }

    /// How many of the requests come before a position.
    pub fn requests_before(&self, position: usize) -> usize {
        let log = self.log();
        self.rows.partition_point(|&row| log.position(log.requests.rows.at(row as usize).event) < position)
    }

    /// The indexes of the requests that a slice has.
    pub fn requests_in(&self, slice: Slice<'_>) -> Range<usize> {
        self.requests_before(slice.start)..self.requests_before(slice.end)
    }

    fn extended_rows(&self, scope: &Scope, common: usize) -> Vec<u32> {
        let log = &scope.log;
        let kept = self.requests_before(common);
        let mut rows = Vec::with_capacity(log.requests.rows.len());
        rows.extend_from_slice(&self.rows[..kept]);
        Slice::starting_at(log, common).for_each_primary_request(|row, event| {
            if scope.covers(event) {
                rows.push(row as u32);
            }
        });
        if log.sources.len() > 1 {
            rows[kept..].sort_by_cached_key(|&row| log.position(log.requests.rows.at(row as usize).event));
        }
        rows
    }

    fn extended_members(&self, log: &Log, common: usize) -> Vec<Member> {
        let rows = &log.requests.rows;
        let before = &self.log().requests.rows;
        let first_changed = if common == 0 { 0 } else { first_changed_request(rows, before) };
        let known = &self.members;
        let (kept, others) = known.split_at(known.partition_point(|member| (member.primary as usize) < first_changed));
        let earlier_rows = others.iter().map(|member| member.row as usize).filter(|&row| row < first_changed);
        let joined_rows = (first_changed..rows.len()).filter(|&row| !rows.at(row).is_primary());
        let mut members = kept.to_vec();
        for row in earlier_rows.chain(joined_rows) {
            let primary = root(rows, row);
            if primary >= first_changed {
                members.push(Member { primary: primary as u32, row: row as u32 });
            }
        }
        members[kept.len()..]
            .sort_unstable_by_key(|member| (member.primary, log.number(rows.at(member.row as usize).event)));
        members
    }

    #[inline]
    pub fn log(&self) -> &Log {
        &self.scope.log
    }

    /// A request by its index.
    #[inline(always)]
    pub fn request(&self, index: usize) -> Request {
        self.log().requests.rows.at(self.rows[index] as usize)
    }

    pub fn requests(&self) -> impl Iterator<Item = Request> {
        self.log().requests.rows.select(&self.rows)
    }

    /// The index of the request that an event is a record of.
    pub fn request_of(&self, id: EventId) -> Option<usize> {
        let log = self.log();
        let position_of = |row: usize| log.position(log.requests.rows.at(row).event);
        let position = position_of(log.requests.row_of(id)?);
        self.rows.binary_search_by_key(&position, |&row| position_of(row as usize)).ok()
    }

    /// The length of all the stalls together. It is unknown once a slow request follows a clock step, since the
    /// times no longer show which requests overlapped.
    pub fn stalled_time(&self) -> Option<Micros> {
        let log = self.log();
        if self.scope.has_clock_step() && self.requests().any(|request| log.follows_clock_step(request.event)) {
            return None;
        }
        Some(self.stalls.total())
    }

    pub fn main_cost(&self, index: usize) -> Cost {
        Cost::of(&self.request(index), self.stalls.of_request(index).is_some())
    }

    /// The stall that held the request that an event is a record of.
    pub fn stall_of(&self, id: EventId) -> Option<usize> {
        self.stalls.of_request(self.request_of(id)?)
    }

    /// The first stall that held any of these events' requests.
    pub fn first_stall(&self, events: &[EventId]) -> Option<usize> {
        events.iter().find_map(|&id| self.stall_of(id))
    }

    /// Every record of the request with this primary row, the primary one first.
    pub fn records(&self, row: usize) -> impl Iterator<Item = Request> {
        let first = self.members.partition_point(|member| (member.primary as usize) < row);
        let others = self.members[first..].iter().take_while(move |member| member.primary as usize == row);
        let rows = std::iter::once(row).chain(others.map(|member| member.row as usize));
        rows.map(|row| self.log().requests.rows.at(row))
    }

    /// What the audit event of the request with this primary row says, if it has one.
    #[inline]
    pub fn audited(&self, row: usize) -> Option<&Profile> {
        if !self.has_audit_events {
            return None;
        }
        let record = self.records(row).find(|record| record.origin == Origin::Audit)?;
        self.log().profile(&self.log().event(record.event))
    }

    /// Who sent a request, by its index: its client, unless its user says more.
    #[inline]
    pub fn sender(&self, index: usize) -> Name {
        let audited = self.audited(self.rows[index] as usize);
        audited
            .and_then(|profile| sender::of(self.log(), profile.user, profile.client).known())
            .unwrap_or(self.request(index).client)
    }

    /// The user of a request, by its index.
    pub fn user(&self, index: usize) -> Option<Name> {
        self.audited(self.rows[index] as usize)?.user.known()
    }

    /// Of the given indexes, the `most` slowest, in order.
    pub fn slowest(&self, indexes: impl Iterator<Item = usize>, most: usize) -> Vec<u32> {
        let keys = indexes.map(|index| (Reverse(self.request(index).duration()), index as u32));
        let sorted = if most >= self.rows.len() {
            let mut all: Vec<_> = keys.collect();
            all.sort_unstable();
            all
        } else {
            least(keys, most)
        };
        sorted.into_iter().map(|(_, index)| index).collect()
    }
}

/// The `most` least items, in order, without holding the rest.
fn least<T: Ord>(items: impl Iterator<Item = T>, most: usize) -> Vec<T> {
    let mut kept = BinaryHeap::new();
    for item in items {
        if kept.len() < most {
            kept.push(item);
        } else if let Some(mut greatest) = kept.peek_mut()
            && item < *greatest
        {
            *greatest = item;
        }
    }
    kept.into_sorted_vec()
}

/// The least row that differs between two snapshots, or is the primary of one that does.
fn first_changed_request(rows: &Packed<Request>, before: &Packed<Request>) -> usize {
    let mut first = rows.len();
    for row in rows.differences(before) {
        for rows in [rows, before].into_iter().filter(|rows| row < rows.len()) {
            first = first.min(row).min(root(rows, row));
        }
    }
    first
}

/// The time of each record of a slow request, up to when it was logged.
fn request_spans(slice: Slice<'_>) -> impl Iterator<Item = Interval> {
    slice.request_rows().map(move |row| {
        let request = slice.log.requests.rows.at(row);
        let logged = slice.log.event(request.event).time;
        request.span.hull(Interval::new(logged, logged))
    })
}

/// An audit log's request is that of the server that was up. This is the time from which that may have changed.
fn change_of_server(log: &Log, earlier: &Log) -> Option<Time> {
    if !log.has_audit_log() {
        return None;
    }
    boot_changes::earliest(log, earlier, boot_changes::change_of_end)
}
