//! Slow requests: one row for each record, joined so that a request counts once.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::boot_tracker::Moment;
use crate::base::chunked::Chunked;
use crate::base::names::Name;
use crate::parse::block::{Access, RequestPart, WaitPart};
use crate::parse::request::Origin;
use crate::parse::split::{Claim, Spent, Split};
use crate::parse::trace::ROUNDING;
use crate::store::event::EventId;
use crate::store::role::Role;
use crate::store::source::Source;
use crate::time::{Interval, Micros};

/// Joins look back over at least this many audit ids,
const RECENT_IDS: usize = 4096;
/// this many traces that await their handler,
const ORPHANS: usize = 256;
/// and this many rows where a record has no id.
const RECENT_ROWS: usize = 32;
const NO_PARENT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub span: Interval,
    audit_hash: u64,
    split: Split,
    pub client: Name,
    pub resource: Name,
    /// The trace's name where it has no verb.
    pub verb: Name,
    pub event: EventId,
    /// The row that this one was joined into.
    parent: u32,
    pub origin: Origin,
    pub failed: bool,
    pub unpaginated: bool,
    has_http_line: bool,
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

fn root(rows: &Chunked<Request>, mut row: usize) -> usize {
    while !rows[row].is_primary() {
        row = rows[row].parent as usize;
    }
    row
}

/// Joins two primary rows. `split` replaces the result's where the caller has merged it exactly.
fn join(rows: &mut Chunked<Request>, one: usize, other: usize, split: Option<Split>) {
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

/// An etcd or webhook trace whose handler has not been logged yet.
#[derive(Clone, Debug)]
struct Orphan {
    row: usize,
    span: Interval,
    access: Access,
    webhook: Name,
    claims: Vec<Claim>,
}

#[derive(Clone, Debug, Default)]
pub struct Joiner {
    pub rows: Chunked<Request>,
    pub waits: Chunked<Wait>,
    /// Rows by audit id: the newer generation, then the older.
    by_id: [HashMap<u64, u32>; 2],
    orphans: VecDeque<Orphan>,
    /// Of the newest record, before any join widened it.
    latest: Interval,
}

/// A trace prints its start on the local clock, which a JSON log's UTC stamp may not share.
#[inline]
pub fn span_of(duration: Micros, start_clock: Option<Micros>, logged: Moment) -> Interval {
    let latest_start = logged.time - duration;
    let delay = start_clock.map(|clock| Micros((latest_start - clock).0.rem_euclid(Micros::seconds(900).0)));
    let start = latest_start - delay.filter(|&delay| delay < Micros::seconds(5)).unwrap_or_default();
    Interval::new(start, start + duration)
}

impl Joiner {
    #[inline]
    pub fn add(&mut self, logged: Moment, client: Name, part: &RequestPart, claims: &[Claim]) {
        let (row, span) = (self.rows.len(), span_of(part.duration, part.start_clock, logged));
        self.latest = span;
        self.rows.push(Request {
            span,
            audit_hash: part.audit_hash,
            split: part.split,
            client,
            resource: part.resource,
            verb: part.verb,
            event: EventId { source: 0, ordinal: logged.ordinal },
            parent: NO_PARENT,
            origin: part.origin,
            failed: part.failed,
            unpaginated: part.unpaginated,
            has_http_line: part.origin == Origin::Http,
        });
        if part.origin == Origin::Handler && !self.orphans.is_empty() {
            self.adopt_orphans(row, part, claims);
        }
        let relative = if part.audit_hash == 0 { self.relative_by_time(row) } else { self.relative_by_id(row) };
        if let Some(relative) = relative {
            join(&mut self.rows, relative, row, None);
        }
        // An empty audit id marks internal work, which has no handler.
        let may_have_handler = part.audit_hash != 0 || !part.names_request;
        if !part.origin.is_whole() && may_have_handler && !self.rows[root(&self.rows, row)].origin.is_whole() {
            if self.orphans.len() == ORPHANS {
                self.orphans.pop_front();
            }
            self.orphans.push_back(Orphan {
                row,
                span,
                access: part.access,
                webhook: part.webhook,
                claims: claims.to_vec(),
            });
        }
    }

    /// Adds a wait of the newest record.
    pub fn add_wait(&mut self, wait: &WaitPart) {
        let span = Interval::new(self.latest.start + wait.start, self.latest.start + wait.end);
        if let Some(ordinal) = self.rows.last().map(|request| request.event.ordinal) {
            self.waits.push(Wait { ordinal, webhook: wait.webhook, span, answered: wait.answered });
        }
    }

    #[inline]
    fn relative_by_id(&mut self, row: usize) -> Option<usize> {
        let request = self.rows[row];
        if self.by_id[0].len() == RECENT_IDS {
            self.by_id.swap(0, 1);
            self.by_id[0].clear();
        }
        let earlier = self.by_id[0]
            .insert(request.audit_hash, row as u32)
            .or_else(|| self.by_id[1].get(&request.audit_hash).copied())?;
        Some(root(&self.rows, earlier as usize))
            .filter(|&relative| relative != row && same_request(&self.rows[relative], &request))
    }

    /// The handler of an HTTP line from before audit ids, or of a webhook call that outlived it.
    fn relative_by_time(&self, row: usize) -> Option<usize> {
        let request =
            Some(&self.rows[row]).filter(|request| matches!(request.origin, Origin::Http | Origin::Webhook))?;
        (row.saturating_sub(RECENT_ROWS)..row).rev().find(|&earlier| {
            let handler = &self.rows[earlier];
            let fits = match request.origin {
                Origin::Http => {
                    !handler.has_http_line && handler.client == request.client && encloses(request.span, handler.span)
                }
                _ => {
                    let ended_together = (request.span.end - handler.span.end).abs() < Micros::millis(20);
                    handler.split.known() == Micros::ZERO
                        && ended_together
                        && handler.span.start <= request.span.start + ROUNDING
                }
            };
            handler.origin == Origin::Handler && handler.is_primary() && handler.resource == request.resource && fits
        })
    }

    /// Before 1.26 a request's etcd and webhook traces are records of their own, logged first.
    fn adopt_orphans(&mut self, row: usize, part: &RequestPart, claims: &[Claim]) {
        let span = self.rows[row].span;
        let lag = |orphan: &Orphan| ((orphan.span.start - span.start).abs(), span.end - orphan.span.end);
        let mut chosen: Vec<usize> = Vec::new();
        for (index, orphan) in self.orphans.iter().enumerate().filter(|(_, orphan)| orphan.span.end >= span.start) {
            let child = &self.rows[orphan.row];
            if child.audit_hash != 0 {
                chosen.extend((child.audit_hash == part.audit_hash).then_some(index));
                continue;
            }
            let same_resource = child.resource == part.resource || child.resource == Name::NONE;
            if !same_resource
                || !encloses(span, orphan.span)
                || child.origin == Origin::Storage && orphan.access != part.access
            {
                continue;
            }
            // Concurrent requests enclose each other's traces, so each takes the earliest of a kind.
            let is_rival = |rival: &&mut usize| {
                self.orphans[**rival].webhook == orphan.webhook
                    && self.rows[self.orphans[**rival].row].origin == child.origin
            };
            match chosen.iter_mut().find(is_rival) {
                Some(rival) if lag(orphan) < lag(&self.orphans[*rival]) => *rival = index,
                Some(_) => {}
                None => chosen.push(index),
            }
        }
        chosen.sort_unstable();
        let adopted: Vec<Orphan> = chosen.into_iter().rev().filter_map(|index| self.orphans.remove(index)).collect();
        let mut claims = if adopted.is_empty() { return } else { claims.to_vec() };
        for orphan in &adopted {
            let shift = orphan.span.start - span.start;
            claims.extend(orphan.claims.iter().map(|claim| Claim {
                start: claim.start + shift,
                end: claim.end + shift,
                ..*claim
            }));
        }
        let split = Split::merge(&mut claims, span.duration());
        for orphan in adopted {
            let child = root(&self.rows, orphan.row);
            if child != row && !self.rows[child].origin.is_whole() {
                join(&mut self.rows, row, child, Some(split));
            }
        }
    }
}

fn encloses(outer: Interval, inner: Interval) -> bool {
    outer.widened(ROUNDING).hull(inner) == outer.widened(ROUNDING)
}

/// Clients can choose their audit ids, so an equal id is not proof enough.
fn same_request(one: &Request, other: &Request) -> bool {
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
