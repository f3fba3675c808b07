//! Slow requests: one row for each record, joined so that a request counts once.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::base::chunked::Chunked;
use crate::base::names::Name;
use crate::parse::request::Origin;
use crate::parse::split::{Spent, Split};
use crate::store::event::EventId;
use crate::store::role::Role;
use crate::store::source::Source;
use crate::time::{Interval, Micros};

pub(super) const NO_PARENT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub span: Interval,
    pub(super) audit_hash: u64,
    pub(super) split: Split,
    pub client: Name,
    pub resource: Name,
    /// The trace's name where it has no verb.
    pub verb: Name,
    pub event: EventId,
    /// The row that this one was joined into.
    pub(super) parent: u32,
    pub origin: Origin,
    pub failed: bool,
    pub unpaginated: bool,
    pub(super) has_http_line: bool,
}

const _: () = assert!(size_of::<Request>() <= 64);

/// A traced call to a webhook.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub ordinal: u32,
    pub webhook: Name,
    pub span: Interval,
    pub answered: bool,
}

impl Request {
    #[inline]
    pub fn duration(&self) -> Micros {
        self.span.duration()
    }

    #[inline]
    pub fn time(&self, spent: Spent) -> Micros {
        self.split.part(spent, self.duration())
    }

    /// Whether this row stands for its request.
    #[inline]
    pub fn is_primary(&self) -> bool {
        self.parent == NO_PARENT
    }

    /// `storage 98%`: the largest part of its time.
    pub fn main_cost(&self) -> (Spent, String) {
        let spent = Spent::ALL.into_iter().rev().max_by_key(|&spent| self.time(spent)).unwrap_or(Spent::Unknown);
        (spent, format!("{} {:.0}%", spent.name(), 100.0 * self.time(spent).share_of(self.duration())))
    }

    #[inline]
    pub fn is_mostly_webhook(&self) -> bool {
        self.time(Spent::Webhook).0 * 2 > self.duration().0
    }
}

pub(super) fn root(rows: &Chunked<Request>, mut row: usize) -> usize {
    while !rows[row].is_primary() {
        row = rows[row].parent as usize;
    }
    row
}

/// Joins two primary rows. `split` replaces the result's where the caller has merged it exactly.
pub(super) fn join(rows: &mut Chunked<Request>, one: usize, other: usize, split: Option<Split>) {
    let (parent_row, child_row) = if rows[other].origin > rows[one].origin { (other, one) } else { (one, other) };
    let child = rows[child_row];
    rows.get_mut(child_row).into_iter().for_each(|child| child.parent = parent_row as u32);
    let Some(parent) = rows.get_mut(parent_row) else { return };
    if child.origin.is_whole() || !parent.origin.is_whole() {
        parent.span = parent.span.hull(child.span);
    }
    for spent in Spent::ALL {
        // Two views of a whole request time the same work, while a call inside it is more work.
        let more = if child.origin.is_whole() {
            child.time(spent) - parent.time(spent)
        } else {
            child.time(spent).min(child.span.overlap(parent.span))
        };
        parent.split.assign(spent, more, parent.span.duration());
    }
    parent.split = split.unwrap_or(parent.split);
    parent.failed |= child.failed;
    parent.unpaginated |= child.unpaginated;
    parent.has_http_line |= child.has_http_line;
}

/// Clients can choose their audit ids, so an equal id is not proof enough.
pub(super) fn same_request(one: &Request, other: &Request) -> bool {
    let same_kind = one.origin == other.origin && one.origin.is_whole() || one.has_http_line && other.has_http_line;
    !same_kind && one.span.widened(Micros::SECOND).touches(other.span)
}

/// The requests of every apiserver and audit source, joined across them.
#[derive(Debug, Default)]
pub struct Requests {
    /// Ordered by event id.
    pub rows: Chunked<Request>,
    /// Primary row and member row, sorted.
    members: OnceLock<Vec<(u32, u32)>>,
}

impl Requests {
    pub fn gather(sources: &[Arc<Source>], roles: &[Role]) -> Self {
        let mut rows = Chunked::default();
        for (index, source) in
            sources.iter().enumerate().filter(|&(index, _)| matches!(roles[index], Role::Apiserver | Role::Audit))
        {
            if index == 0 {
                rows = source.index.requests.clone();
                continue;
            }
            let base = rows.len() as u32;
            for request in source.index.requests.iter() {
                let parent = if request.is_primary() { NO_PARENT } else { request.parent + base };
                rows.push(Request { event: EventId { source: index as u32, ..request.event }, parent, ..*request });
            }
        }
        if roles.contains(&Role::Audit) && roles.contains(&Role::Apiserver) {
            join_audit_log(&mut rows, roles);
        }
        Self { rows, members: OnceLock::new() }
    }

    /// The primary row of the request that an event is a record of.
    pub fn row_of(&self, id: EventId) -> Option<usize> {
        let row = self.rows.partition_point(|request| request.event < id);
        self.rows.get(row).filter(|request| request.event == id).map(|_| root(&self.rows, row))
    }

    /// The primary record of an event's request, or the event itself if it is of none.
    pub fn primary_event(&self, id: EventId) -> EventId {
        self.row_of(id).map_or(id, |row| self.rows[row].event)
    }

    fn members(&self) -> &[(u32, u32)] {
        self.members.get_or_init(|| {
            let joined = self.rows.iter().enumerate().filter(|(_, request)| !request.is_primary());
            let mut members: Vec<_> = joined.map(|(row, _)| (root(&self.rows, row) as u32, row as u32)).collect();
            members.sort_unstable();
            members
        })
    }

    /// Every record of a request, its primary one first.
    pub fn records(&self, row: usize) -> impl Iterator<Item = &Request> {
        let members = self.members();
        let first = members.partition_point(|&(primary, _)| (primary as usize) < row);
        let others = members[first..].iter().take_while(move |&&(primary, _)| primary as usize == row);
        std::iter::once(row).chain(others.map(|&(_, member)| member as usize)).map(|row| &self.rows[row])
    }
}

fn join_audit_log(rows: &mut Chunked<Request>, roles: &[Role]) {
    let is_audited = |request: &Request| roles[request.event.source as usize] == Role::Audit;
    let audited = rows.iter().enumerate().filter(|(_, request)| is_audited(request) && request.is_primary());
    let mut by_id: HashMap<u64, usize> = audited.map(|(row, request)| (request.audit_hash, row)).collect();
    for row in 0..rows.len() {
        let request = rows[row];
        if request.is_primary()
            && !is_audited(&request)
            && let Some(audit) = by_id.remove(&request.audit_hash).filter(|&audit| same_request(&rows[audit], &request))
        {
            join(rows, row, audit, None);
        }
    }
}
