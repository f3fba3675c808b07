//! Which webhooks fail or drag, and at what cost.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::rank::{EVIDENCE, Found, Impact, PER_KIND, greatest};
use super::services::Service;
use super::sums::Sums;
use super::sums::calls::{FailedCalls, Subject, Tally};
use crate::analysis::measures::Measures;
use crate::analysis::webhooks::FailedCall;
use crate::base::names::Name;
use crate::parse::webhook::{Cause, Outcome, WebhookKind};
use crate::store::id::EventId;
use crate::time::Micros;

/// Some failed calls to one webhook.
#[derive(Clone, Debug)]
pub struct Failures {
    pub webhook: Name,
    pub kind: WebhookKind,
    pub calls: usize,
    /// How many of the calls failed closed.
    pub closed: usize,
    /// In order of their first occurrence.
    pub causes: Vec<Cause>,
    /// The first few calls; never empty.
    first_calls: Vec<FailedCall>,
}

/// Failures that are not those of a webhook being installed.
#[derive(Clone, Debug)]
pub struct FailingWebhook {
    pub failures: Failures,
    pub service: Option<Service>,
    /// The time that traces show requests waiting for it.
    pub lost: Option<Micros>,
    /// On the last finding of this kind, how many further webhooks have none.
    pub untold: usize,
}

/// Failures around the time at which a webhook's Service got its address.
#[derive(Clone, Debug)]
pub struct EarlyCalls {
    pub failures: Failures,
    pub service: Option<Service>,
    pub allocation: EventId,
}

/// Long waits for a webhook that logged no failure.
#[derive(Clone, Debug)]
pub struct SlowWebhook {
    pub webhook: Name,
    pub kind: WebhookKind,
    pub waits: usize,
    pub total: Micros,
    pub longest: Micros,
}

impl Failures {
    fn of(measures: &Measures, failed: &FailedCalls, subject: Subject, tally: Tally) -> Self {
        let webhooks = &measures.webhooks;
        let mut failures = Self {
            webhook: subject.webhook,
            kind: webhooks.group_of(&webhooks.calls[tally.first as usize]).purpose,
            calls: tally.calls as usize,
            closed: tally.closed as usize,
            causes: Vec::new(),
            first_calls: Vec::new(),
        };
        for &(_, index) in failed.notable.iter().filter(|(other, _)| *other == subject) {
            let call = &webhooks.calls[index as usize];
            let cause = webhooks.group_of(call).cause;
            if !failures.causes.contains(&cause) {
                failures.causes.push(cause);
            }
            if failures.first_calls.len() < EVIDENCE {
                failures.first_calls.push(*call);
            }
        }
        failures
    }

    fn service(&self, measures: &Measures) -> Option<Service> {
        Service::of_host(&measures.log().name(self.first_calls[0].service))
    }
}

/// The webhooks that fail, and those that were only called too early.
pub fn failures(measures: &Measures, sums: &Sums) -> (Vec<Found<FailingWebhook>>, Vec<Found<EarlyCalls>>) {
    let failed = sums.calls.failed();
    let lost = time_lost(measures);
    let subjects =
        |are_early: bool| failed.tallies.iter().filter(move |(own, _)| own.allocation.is_some() == are_early);
    let badness = |&(subject, tally): &(&Subject, &Tally)| {
        let first = measures.log().number(measures.webhooks.calls[tally.first as usize].event);
        (tally.closed > 0, lost.get(&subject.webhook), tally.calls, Reverse(first))
    };
    let mut failing = Vec::new();
    let mut early = Vec::new();
    for (&subject, &tally) in [false, true].into_iter().flat_map(|are_early| greatest(subjects(are_early), badness)) {
        let failures = Failures::of(measures, failed, subject, tally);
        match subject.allocation {
            Some(allocation) => early.push(early_calls(measures, allocation, failures)),
            None => failing.push(failing_webhook(measures, failures, &lost)),
        }
    }
    if let Some(last) = failing.last_mut() {
        last.detail.untold = subjects(false).count().saturating_sub(PER_KIND);
    }
    (failing, early)
}

fn time_lost(measures: &Measures) -> HashMap<Name, Micros> {
    let mut lost: HashMap<Name, Micros> = HashMap::default();
    for group in &measures.webhooks.groups {
        if group.outcome != Outcome::Denied
            && let Some(time) = group.lost
        {
            *lost.entry(group.id).or_default() += time;
        }
    }
    lost
}

fn early_calls(measures: &Measures, allocation: EventId, failures: Failures) -> Found<EarlyCalls> {
    let calls = failures.first_calls.iter().flat_map(FailedCall::events);
    let mut evidence: Vec<EventId> = std::iter::once(allocation).chain(calls).take(EVIDENCE).collect();
    evidence.sort_by_key(|&id| measures.log().number(id));
    let impact = if failures.closed > 0 { Impact::BlockedWrites } else { Impact::Degraded };
    Found::new(EarlyCalls { service: failures.service(measures), failures, allocation }, impact, evidence)
}

fn failing_webhook(measures: &Measures, failures: Failures, lost: &HashMap<Name, Micros>) -> Found<FailingWebhook> {
    let lost = lost.get(&failures.webhook).copied();
    let impact = if failures.closed > 0 {
        Impact::BlockedWrites
    } else if lost.is_some() {
        Impact::CostTime
    } else {
        Impact::Degraded
    };
    let evidence: Vec<EventId> = failures.first_calls.iter().map(|call| call.event).collect();
    Found::new(FailingWebhook { service: failures.service(measures), failures, lost, untold: 0 }, impact, evidence)
}

pub fn slow_webhooks(measures: &Measures, sums: &Sums) -> Vec<Found<SlowWebhook>> {
    let worst =
        greatest(sums.calls.waits(), |&(&(webhook, kind), waits)| (waits.total, measures.log().name(webhook), kind));
    let mut found = Vec::new();
    for (&(webhook, kind), waits) in worst {
        let (Reverse(longest), _) = waits.longest.items()[0];
        let detail = SlowWebhook { webhook, kind, waits: waits.count, total: waits.total, longest };
        let evidence = waits.longest.items().iter().map(|&(_, index)| measures.webhooks.slow_waits[index].0);
        found.push(Found::new(detail, Impact::CostTime, evidence));
    }
    found
}
