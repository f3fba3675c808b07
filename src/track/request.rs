//! Slow requests: one row for each record, joined so that a request counts once.

use crate::base::names::Name;
use crate::base::packed::Packed;
use crate::parse::request::Origin;
use crate::parse::split::{Split, TimeUse};
use crate::parse::webhook::WebhookKind;
use crate::store::id::EventId;
use crate::time::{Interval, Micros};

/// The `parent` of a row that has not been joined into another.
pub const NO_PARENT: u32 = u32::MAX;
/// The records of one request lie no further apart than this.
pub const RECORD_SLACK: Micros = Micros::SECOND;

/// A row of the request table: one record of a slow request. The primary row of a request also sums up the rows
/// that were joined into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub span: Interval,
    /// The hash of its audit id, or zero if it has none.
    pub audit_hash: u64,
    /// Where its time went.
    pub split: Split,
    pub client: Name,
    pub resource: Name,
    /// The verb, or the trace's name where it has no verb.
    pub verb: Name,
    /// The record that the row was made from.
    pub event: EventId,
    /// The row that this one was joined into, or `NO_PARENT`.
    pub parent: u32,
    /// What kind of record it is.
    pub origin: Origin,
    pub failed: bool,
    /// Whether it is a list without a limit.
    pub unpaginated: bool,
    /// Whether it is a `-v=3` request line, or one was joined into it.
    pub has_http_line: bool,
}

/// A traced call to a webhook.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    /// The ordinal of the trace that shows the call.
    pub ordinal: u32,
    pub webhook: Name,
    pub kind: WebhookKind,
    pub span: Interval,
    /// Whether the trace shows the webhook's answer.
    pub answered: bool,
}

impl Request {
    #[inline]
    pub fn duration(&self) -> Micros {
        self.span.duration()
    }

    /// How much of its duration went on one use.
    #[inline]
    pub fn time(&self, spent: TimeUse) -> Micros {
        self.split.part(spent, self.duration())
    }

    /// Whether this row stands for its request.
    #[inline]
    pub fn is_primary(&self) -> bool {
        self.parent == NO_PARENT
    }

    /// Whether over half of its duration went on one use.
    #[inline]
    pub fn is_mostly(&self, spent: TimeUse) -> bool {
        self.time(spent).0 * 2 > self.duration().0
    }
}

/// The primary row of the request that `row` belongs to.
pub fn root(rows: &Packed<Request>, mut row: usize) -> usize {
    while !rows.at(row).is_primary() {
        row = rows.at(row).parent as usize;
    }
    row
}

/// Joins two primary rows. `split` replaces the result's where the caller has merged it exactly.
pub fn join(rows: &mut Packed<Request>, one: usize, other: usize, split: Option<Split>) {
    let (parent_row, child_row) = if rows.at(other).origin > rows.at(one).origin { (other, one) } else { (one, other) };
    let child = rows.at(child_row);
    rows.change(child_row, |stored| stored.parent = parent_row as u32);
    rows.change(parent_row, |parent| absorb(parent, &child, split));
}

/// Adds to a request what another record of it says.
fn absorb(parent: &mut Request, child: &Request, split: Option<Split>) {
    if child.origin.is_whole() || !parent.origin.is_whole() {
        parent.span = parent.span.hull(child.span);
    }
    for spent in TimeUse::ALL {
        // Two views of a whole request time the same work, while a call inside it is more work.
        let more = if child.origin.is_whole() {
            child.time(spent) - parent.time(spent)
        } else {
            child.time(spent).min(child.span.overlap(parent.span))
        };
        parent.split.assign(spent, more, parent.span.duration());
    }
    if let Some(split) = split {
        parent.split = split;
    }
    parent.failed |= child.failed;
    parent.unpaginated |= child.unpaginated;
    parent.has_http_line |= child.has_http_line;
}

/// Whether two rows with one audit id are of one request. Clients can choose their audit ids, so an equal id is
/// not proof enough.
pub fn same_request(one: &Request, other: &Request) -> bool {
    let repeats_whole_record = one.origin == other.origin && one.origin.is_whole();
    let repeats_http_line = one.has_http_line && other.has_http_line;
    !repeats_whole_record && !repeats_http_line && one.span.widened(RECORD_SLACK).touches(other.span)
}
