//! What deserves attention in a log, each with its evidence. `wording::findings` puts them in words.

pub mod boots;
pub mod clock;
pub mod deaths;
pub mod hidden_traces;
pub mod load;
pub mod rank;
pub mod responses;
pub mod services;
pub mod storage;
pub mod sums;
pub mod terminations;
pub mod troubles;
pub mod webhooks;

use super::measures::Measures;
pub use rank::{Found, Impact};
use sums::Sums;

pub type Finding = Found<Detail>;

/// The facts of a finding.
#[derive(Clone, Debug)]
pub enum Detail {
    /// A cause, a symptom without one, or an unexplained error.
    Trouble(troubles::Told),
    Strays(troubles::Strays),
    BootVanished(boots::Vanished),
    ContainerEnded(terminations::ContainerEnded),
    NeverReady(boots::NeverReady),
    CrashLoop(deaths::CrashLoop),
    BootDied(deaths::Death),
    StorageStall(storage::Stalling),
    WebhookBeforeBackend(webhooks::EarlyCalls),
    WebhookFailing(webhooks::FailingWebhook),
    WebhookSlow(webhooks::SlowWebhook),
    RequestTimeouts(load::Timeouts),
    RequestsFailing(responses::FailingRequests),
    HeavyClient(load::HeavyClient),
    UnpaginatedList(load::UnpaginatedLists),
    ClockStep(clock::SteppedBack),
    TracesHidden(hidden_traces::HiddenTraces),
}

/// Every finding, the most important first.
pub fn find(measures: &Measures, sums: &Sums) -> Vec<Finding> {
    let (failing, early) = webhooks::failures(measures, sums);
    let timeouts = load::timeouts(measures, sums);
    let lone_symptoms = troubles::lone_symptoms(measures, timeouts.is_some());
    let (repeated, strays) = troubles::unexplained(measures);

    // Findings of one impact stay in this order.
    let mut findings = Vec::new();
    findings.extend(widened(troubles::causes(measures, sums), Detail::Trouble));
    findings.extend(widened(deaths::crash_loops(measures), Detail::CrashLoop));
    findings.extend(widened(deaths::deaths(measures), Detail::BootDied));
    findings.extend(widened(terminations::containers_ended(measures), Detail::ContainerEnded));
    findings.extend(widened(boots::vanished(measures), Detail::BootVanished));
    findings.extend(widened(boots::never_ready(measures), Detail::NeverReady));
    findings.extend(widened(storage::long_stalls(measures, sums), Detail::StorageStall));
    findings.extend(widened(failing, Detail::WebhookFailing));
    findings.extend(widened(early, Detail::WebhookBeforeBackend));
    findings.extend(widened(webhooks::slow_webhooks(measures, sums), Detail::WebhookSlow));
    findings.extend(widened(timeouts, Detail::RequestTimeouts));
    findings.extend(widened(responses::failing_requests(measures, sums), Detail::RequestsFailing));
    findings.extend(widened(load::heavy_client(measures, sums), Detail::HeavyClient));
    findings.extend(widened(load::unpaginated_lists(measures, sums), Detail::UnpaginatedList));
    findings.extend(widened(lone_symptoms, Detail::Trouble));
    findings.extend(widened(repeated, Detail::Trouble));
    findings.extend(widened(strays, Detail::Strays));
    findings.extend(widened(clock::steps(measures), Detail::ClockStep));
    findings.extend(widened(hidden_traces::hidden_traces(measures, sums), Detail::TracesHidden));
    findings.sort_by_key(|finding| finding.impact);
    findings
}

fn widened<D>(found: impl IntoIterator<Item = Found<D>>, widen: fn(D) -> Detail) -> impl Iterator<Item = Finding> {
    found.into_iter().map(move |found| found.map(widen))
}
