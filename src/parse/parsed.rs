//! What parsing a block yields for the indexer to commit.

use std::ops::Range;

use super::foreign::EtcdWarning;
use super::milestones::MilestoneMatch;
use super::record::Record;
use super::request::Origin;
use super::split::{Claim, Split};
use super::timeout::TimeoutLine;
use super::trouble::matcher::TroubleLine;
use super::webhook::{Cause, LineRole, Outcome, WebhookKind};
use crate::base::names::Name;
use crate::time::{Micros, Time};

/// What a storage trace and its handler must have in common to be joined without an audit id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    List,
    #[default]
    Get,
    Create,
    Write,
}

/// One record of a slow request.
#[derive(Clone, Debug, Default)]
pub struct RequestPart {
    pub origin: Origin,
    pub access: Access,
    pub duration: Micros,
    /// The time of day at which it started, if it is a trace.
    pub start_clock: Option<Micros>,
    /// The hash of the audit id, or zero if there is none.
    pub audit_hash: u64,
    /// Whether the record has an audit id key, even an empty one.
    pub names_request: bool,
    pub client: Name,
    /// The verb, or a short name for a trace that has none.
    pub verb: Name,
    pub resource: Name,
    /// The webhook, if the record is the trace of a call to one.
    pub webhook: Name,
    /// Whether a step failed, or the status is 429 or a server error.
    pub failed: bool,
    /// Whether it is a list without a page limit.
    pub unpaginated: bool,
    pub split: Split,
    /// Its claims, as a range of `Parsed::claims`.
    pub claims: Range<usize>,
}

/// A traced wait for a webhook, as offsets from the start of its request.
#[derive(Clone, Copy, Debug)]
pub struct WaitPart {
    pub webhook: Name,
    pub kind: WebhookKind,
    pub start: Micros,
    pub end: Micros,
    /// Whether the trace shows a step inside the call, which is taken as its answer.
    pub answered: bool,
}

/// A `webhook::Failure` with its names interned, so that it outlives the block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FailureLine {
    pub name: Name,
    pub service: Name,
    pub purpose: WebhookKind,
    pub outcome: Outcome,
    pub cause: Cause,
    pub role: LineRole,
    /// The hash of the message's first bytes, which tells one reporter from another.
    pub opening_hash: u32,
}

/// A fact that only some records have.
#[derive(Clone, Debug)]
pub enum Detail {
    /// The day on which a trace started.
    Date(Time),
    MilestoneMatch(MilestoneMatch),
    /// A slow request, as an index into `Parsed::requests`.
    Request(usize),
    /// A wait for a webhook. It follows the detail of its request.
    Wait(WaitPart),
    Failure(FailureLine),
    Timeout(TimeoutLine),
    /// A warning from etcd, with the duration that it names.
    Etcd(EtcdWarning, Micros),
    /// A trace nests deeper than the limit, so its rest was not read.
    TooDeep,
    /// A trace gives its total time, in text that could not be read.
    UntimedTrace,
    /// The record marks where lines were lost.
    Gap,
    /// The record is a line of a trouble.
    Trouble(TroubleLine),
    /// The details of an earlier record with the same message, as a range of `Parsed::remembered`.
    Recalled(Range<usize>),
}

/// All that was read from one block.
#[derive(Debug, Default)]
pub struct Parsed {
    /// Whether a line could have a wrapper, or something that saving or pasting added.
    pub has_suspect_line: bool,
    pub records: Vec<Record>,
    /// The details in order, each with the index of its record.
    pub details: Vec<(usize, Detail)>,
    pub requests: Vec<RequestPart>,
    pub claims: Vec<Claim>,
    /// The details of the messages that the parser remembers. They stay from one block to the next.
    pub remembered: Vec<Detail>,
}

impl Parsed {
    /// The details that one of `details` stands for: those that it recalls, or else itself.
    #[inline]
    pub fn spelt_out<'a>(&'a self, detail: &'a Detail) -> &'a [Detail] {
        match detail {
            Detail::Recalled(range) => &self.remembered[range.clone()],
            _ => std::slice::from_ref(detail),
        }
    }

    /// Empties the lists of the last block, and keeps their memory.
    pub(super) fn clear(&mut self) {
        self.records.clear();
        self.details.clear();
        self.requests.clear();
        self.claims.clear();
    }
}
