//! The failed calls and the long waits of a scope, by webhook.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::least::Least;
use crate::analysis::findings::rank::EVIDENCE;
use crate::analysis::findings::services::{self, Allocations};
use crate::analysis::measures::Measures;
use crate::analysis::settled::Settled;
use crate::analysis::webhooks::Group;
use crate::base::chunked::Chunked;
use crate::base::names::Name;
use crate::index::running::Running;
use crate::parse::request::SLOW;
use crate::parse::webhook::{Cause, Outcome, WebhookKind};
use crate::store::id::EventId;
use crate::time::Micros;

/// What the calls that one finding tells have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    pub webhook: Name,
    /// Set for calls that came around the time at which the webhook's Service got its address, to that event.
    pub allocation: Option<EventId>,
}

/// The calls of one subject. There may be a million subjects, so this is small.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub calls: u32,
    /// How many of them failed closed.
    pub closed: u32,
    /// The index of the first.
    pub first: u32,
    /// A bit for each `Cause`.
    causes: u32,
}

#[derive(Clone, Debug, Default)]
pub struct FailedCalls {
    pub tallies: HashMap<Subject, Tally>,
    /// In order, the indexes of each subject's first calls, and of its first with each cause.
    pub notable: Chunked<(Subject, u32)>,
}

/// The slow waits for one webhook that no failure accounts for.
#[derive(Clone, Debug, Default)]
pub struct Waits {
    pub count: usize,
    pub total: Micros,
    /// The length and the index of the longest few.
    pub longest: Least<(Reverse<Micros>, usize), EVIDENCE>,
}

pub type WaitsByWebhook = HashMap<(Name, WebhookKind), Waits>;

#[derive(Debug, Default)]
pub struct CallSums {
    failed: Running<FailedCalls>,
    waits: Running<WaitsByWebhook>,
}

impl CallSums {
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        Self { failed: self.extended_failures(settled), waits: self.extended_waits(settled) }
    }

    pub fn failed(&self) -> &FailedCalls {
        &self.failed.total
    }

    pub fn waits(&self) -> &WaitsByWebhook {
        &self.waits.total
    }

    fn extended_failures(&self, settled: Settled<'_>) -> Running<FailedCalls> {
        let Measures { scope, webhooks, .. } = settled.measures;
        let log = &scope.log;
        let kept = settled.calls(settled.change_of_boots(services::change_of_allocations));
        let mut allocations = Allocations::new(log);
        self.failed.over_list(log, webhooks.calls.len(), kept, FailedCalls::default(), |failed, indexes| {
            for index in indexes {
                let call = &webhooks.calls[index];
                let group = webhooks.group_of(call);
                let allocation = if lacks_backend(group.cause) { allocations.near(call) } else { None };
                if allocation.is_some() || group.outcome != Outcome::Denied {
                    failed.add(Subject { webhook: group.id, allocation }, index as u32, group);
                }
            }
        })
    }

    fn extended_waits(&self, settled: Settled<'_>) -> Running<WaitsByWebhook> {
        let all = &settled.measures.webhooks.slow_waits;
        let log = settled.measures.log();
        self.waits.over_list(log, all.len(), settled.slow_waits(), HashMap::default(), |by_webhook, indexes| {
            for index in indexes {
                let (_, wait) = &all[index];
                let length = wait.span.duration();
                if length >= SLOW {
                    let waits = by_webhook.entry((wait.webhook, wait.kind)).or_default();
                    waits.count += 1;
                    waits.total += length;
                    waits.longest.add((Reverse(length), index));
                }
            }
        })
    }
}

impl FailedCalls {
    fn add(&mut self, subject: Subject, index: u32, group: &Group) {
        let tally = self.tallies.entry(subject).or_insert(Tally { calls: 0, closed: 0, first: index, causes: 0 });
        let cause = 1 << group.cause as u32;
        if (tally.calls as usize) < EVIDENCE || tally.causes & cause == 0 {
            self.notable.push((subject, index));
        }
        tally.calls += 1;
        tally.closed += u32::from(group.outcome == Outcome::FailedClosed);
        tally.causes |= cause;
    }
}

fn lacks_backend(cause: Cause) -> bool {
    matches!(
        cause,
        Cause::ServiceNotFound | Cause::NoEndpoints | Cause::ConnectionRefused | Cause::Timeout | Cause::Network
    )
}
