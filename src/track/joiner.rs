//! Joins a source's records into requests as they are committed, through bounded windows.

use std::collections::VecDeque;

use super::moment::Moment;
use super::recent_ids::RecentIds;
use super::request::{NO_PARENT, RECORD_SLACK, Request, Wait, join, root, same_request};
use crate::base::chunked::Chunked;
use crate::base::names::Name;
use crate::base::packed::Packed;
use crate::parse::parsed::{Access, RequestPart, WaitPart};
use crate::parse::request::Origin;
use crate::parse::split::{Claim, Split};
use crate::parse::trace::ROUNDING;
use crate::store::id::{EventId, SourceId};
use crate::time::{Interval, Micros};

/// At most this many traces wait for their handler.
const PENDING_TRACES: usize = 256;
/// A join without an audit id looks back over this many rows.
const RECENT_ROWS: usize = 32;
/// Every time zone's offset is a multiple of this.
const ZONE_STEP: Micros = Micros::seconds(900);
/// A trace is logged within this of its end.
const LOGGING_DELAY: Micros = Micros::seconds(5);

/// An etcd or webhook trace whose handler has not been logged yet.
#[derive(Clone, Debug)]
struct PendingTrace {
    row: usize,
    /// The trace's own span, which no join widens.
    span: Interval,
    access: Access,
    /// The webhook that it calls, if any.
    webhook: Name,
    /// What its steps say of its time, as offsets from its start.
    claims: Vec<Claim>,
}

/// Builds a source's request table, joining each record to earlier ones of the same request.
#[derive(Clone, Debug, Default)]
pub struct Joiner {
    /// One row for each record, in log order.
    pub rows: Packed<Request>,
    /// The traced webhook calls, in log order.
    pub waits: Chunked<Wait>,
    ids: RecentIds,
    /// The traces that wait for their handler, oldest first.
    pending: VecDeque<PendingTrace>,
    /// The span of the newest record, before any join widened it.
    latest: Interval,
}

/// When the work that a record describes ran.
///
/// A trace prints its start on the local clock, which a JSON log's UTC stamp may not share.
#[inline]
pub fn span_of(duration: Micros, start_clock: Option<Micros>, logged: Moment) -> Interval {
    let mut start = logged.time - duration;
    if let Some(clock) = start_clock {
        let delay = Micros((start - clock).0.rem_euclid(ZONE_STEP.0));
        if delay < LOGGING_DELAY {
            start = start - delay;
        }
    }
    Interval::new(start, start + duration)
}

impl Joiner {
    /// Adds a row for a record, and joins it to the earlier rows of its request.
    #[inline]
    pub fn add(&mut self, source: SourceId, logged: Moment, part: &RequestPart, claims: &[Claim]) {
        let row = self.rows.len();
        let span = span_of(part.duration, part.start_clock, logged);
        self.latest = span;
        self.rows.push(Request {
            span,
            audit_hash: part.audit_hash,
            split: part.split,
            client: part.client,
            resource: part.resource,
            verb: part.verb,
            event: EventId { source, ordinal: logged.ordinal },
            parent: NO_PARENT,
            origin: part.origin,
            failed: part.failed,
            unpaginated: part.unpaginated,
            has_http_line: part.origin == Origin::Http,
        });
        if part.origin == Origin::Handler && !self.pending.is_empty() {
            self.join_pending_traces(row, part, claims);
        }
        let earlier = if part.audit_hash == 0 { self.match_by_time(row) } else { self.match_by_id(row) };
        if let Some(earlier) = earlier {
            join(&mut self.rows, earlier, row, None);
        }
        if self.awaits_handler(row, part) {
            if self.pending.len() == PENDING_TRACES {
                self.pending.pop_front();
            }
            let trace = PendingTrace { row, span, access: part.access, webhook: part.webhook, claims: claims.to_vec() };
            self.pending.push_back(trace);
        }
    }

    /// Adds a wait of the newest record.
    pub fn add_wait(&mut self, wait: &WaitPart) {
        let Some(request) = self.rows.last() else { return };
        let span = Interval::new(self.latest.start + wait.start, self.latest.start + wait.end);
        let ordinal = request.event.ordinal;
        self.waits.push(Wait { ordinal, webhook: wait.webhook, kind: wait.kind, span, answered: wait.answered });
    }

    /// Whether a row is only a part of a request, whose handler may still be logged.
    #[inline]
    fn awaits_handler(&self, row: usize, part: &RequestPart) -> bool {
        // An empty audit id marks internal work, which has no handler.
        let is_internal = part.audit_hash == 0 && part.names_request;
        !part.origin.is_whole() && !is_internal && !self.rows.at(root(&self.rows, row)).origin.is_whole()
    }

    /// Remembers a row's audit id, and finds the primary row of an earlier record of its request.
    #[inline]
    fn match_by_id(&mut self, row: usize) -> Option<usize> {
        let request = self.rows.at(row);
        let earliest = request.span.start - RECORD_SLACK;
        let earlier = self.ids.replace(request.audit_hash, row as u32, request.span.end, earliest)?;
        let primary = root(&self.rows, earlier as usize);
        if primary != row && same_request(&self.rows.at(primary), &request) { Some(primary) } else { None }
    }

    /// Finds the handler of an HTTP line from before audit ids, or of a webhook call that outlived it.
    fn match_by_time(&self, row: usize) -> Option<usize> {
        let request = self.rows.at(row);
        if !matches!(request.origin, Origin::Http | Origin::Webhook) {
            return None;
        }
        let recent_rows = row.saturating_sub(RECENT_ROWS)..row;
        recent_rows.rev().find(|&earlier| is_handler_of(&self.rows.at(earlier), &request))
    }

    /// Joins the pending traces that belong to the handler at `row`. Before 1.26 a request's etcd and
    /// webhook traces are records of their own, logged first.
    fn join_pending_traces(&mut self, row: usize, part: &RequestPart, claims: &[Claim]) {
        let span = self.rows.at(row).span;
        let chosen = self.choose_pending_traces(span, part);
        if chosen.is_empty() {
            return;
        }
        // Removing from the back leaves the other indexes valid.
        let traces: Vec<_> = chosen.into_iter().rev().filter_map(|index| self.pending.remove(index)).collect();
        let split = merged_split(span, claims, &traces);
        for trace in traces {
            let child = root(&self.rows, trace.row);
            if child != row && !self.rows.at(child).origin.is_whole() {
                join(&mut self.rows, row, child, Some(split));
            }
        }
    }

    /// The sorted indexes in `pending` of the traces that belong to a handler which ran over `span`.
    fn choose_pending_traces(&self, span: Interval, handler: &RequestPart) -> Vec<usize> {
        let lag = |trace: &PendingTrace| ((trace.span.start - span.start).abs(), span.end - trace.span.end);
        let mut chosen: Vec<usize> = Vec::new();
        for (index, trace) in self.pending.iter().enumerate() {
            if trace.span.end < span.start {
                continue;
            }
            let audit_hash = self.rows.at(trace.row).audit_hash;
            if audit_hash != 0 {
                if audit_hash == handler.audit_hash {
                    chosen.push(index);
                }
                continue;
            }
            if !self.fits_handler(trace, span, handler) {
                continue;
            }
            // Concurrent requests enclose each other's traces, so each takes the earliest of a kind.
            match chosen.iter_mut().find(|other| self.is_same_kind(&self.pending[**other], trace)) {
                Some(other) if lag(trace) < lag(&self.pending[*other]) => *other = index,
                Some(_) => {}
                None => chosen.push(index),
            }
        }
        chosen.sort_unstable();
        chosen
    }

    /// Whether a trace without an audit id could be part of a handler which ran over `span`.
    fn fits_handler(&self, trace: &PendingTrace, span: Interval, handler: &RequestPart) -> bool {
        let row = self.rows.at(trace.row);
        let resource_fits = row.resource == handler.resource || row.resource == Name::NONE;
        let access_fits = row.origin != Origin::Storage || trace.access == handler.access;
        resource_fits && access_fits && encloses(span, trace.span)
    }

    /// Whether two traces are both of storage, or both of one webhook.
    fn is_same_kind(&self, one: &PendingTrace, other: &PendingTrace) -> bool {
        one.webhook == other.webhook && self.rows.at(one.row).origin == self.rows.at(other.row).origin
    }
}

/// Whether `handler` served the request that `record`, an HTTP line or a webhook trace, belongs to.
fn is_handler_of(handler: &Request, record: &Request) -> bool {
    if handler.origin != Origin::Handler || !handler.is_primary() || handler.resource != record.resource {
        return false;
    }
    if record.origin == Origin::Http {
        return !handler.has_http_line && handler.client == record.client && encloses(record.span, handler.span);
    }
    let started_first = handler.span.start <= record.span.start + ROUNDING;
    let ended_together = (record.span.end - handler.span.end).abs() < Micros::millis(20);
    started_first && ended_together && handler.split.known() == Micros::ZERO
}

/// Where a handler's time went, from its own claims and those of its traces.
fn merged_split(span: Interval, own_claims: &[Claim], traces: &[PendingTrace]) -> Split {
    let mut claims = own_claims.to_vec();
    for trace in traces {
        let shift = trace.span.start - span.start;
        for claim in &trace.claims {
            claims.push(Claim { start: claim.start + shift, end: claim.end + shift, ..*claim });
        }
    }
    Split::merge(&mut claims, span.duration())
}

/// Whether `inner` lies within `outer`, allowing for the rounding of printed times.
fn encloses(outer: Interval, inner: Interval) -> bool {
    let outer = outer.widened(ROUNDING);
    outer.start <= inner.start && inner.end <= outer.end
}
