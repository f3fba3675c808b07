//! Plain sentences about what happened, each with what to check next.

mod boots;
mod clock;
pub mod deaths;
mod hidden_traces;
mod load;
mod responses;
mod storage;
mod terminations;
mod troubles;
mod webhooks;
mod words;

use crate::analysis::Analysis;
use crate::analysis::findings::{Detail, Finding};
use terminations::with_end_of;
pub use words::{FindingKind, WordedFinding, Words};

/// The findings of an analysis, the most important first.
pub fn all(analysis: &Analysis) -> Vec<WordedFinding> {
    analysis.findings.iter().map(|finding| words(analysis, finding).of(finding)).collect()
}

pub fn words(analysis: &Analysis, finding: &Finding) -> Words {
    let log = analysis.log();
    match &finding.detail {
        Detail::Trouble(told) => with_end_of(log, told.deaths.last().copied(), troubles::told(analysis, told)),
        Detail::Strays(strays) => troubles::strays(analysis, strays),
        Detail::BootVanished(vanished) => boots::vanished(analysis, vanished),
        Detail::NeverReady(never_ready) => boots::never_ready(analysis, never_ready),
        Detail::CrashLoop(crash_loop) => {
            with_end_of(log, Some(crash_loop.last_boot), deaths::crash_loop(analysis, crash_loop))
        }
        Detail::BootDied(death) => deaths::death(analysis, &boots::who(analysis, &[death.boot]), death),
        Detail::ContainerEnded(ended) => terminations::container_ended(analysis, ended),
        Detail::StorageStall(stalling) => storage::stalling(analysis, stalling, &finding.events),
        Detail::WebhookBeforeBackend(calls) => webhooks::early_calls(log, calls),
        Detail::WebhookFailing(webhook) => webhooks::failing(log, webhook),
        Detail::WebhookSlow(webhook) => webhooks::slow(log, webhook),
        Detail::RequestTimeouts(timeouts) => load::timeouts(timeouts),
        Detail::RequestsFailing(failing) => responses::failing_requests(log, failing),
        Detail::HeavyClient(heavy) => load::heavy_client(log, heavy),
        Detail::UnpaginatedList(lists) => load::unpaginated_lists(log, lists),
        Detail::ClockStep(stepped) => clock::stepped_back(analysis, stepped),
        Detail::TracesHidden(hidden) => hidden_traces::hidden_traces(log, hidden, &finding.events),
    }
}
