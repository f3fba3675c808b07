//! `report --format json`.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use super::episodes::{EpisodeJson, ExcessJson};
use super::filtered::Reported;
use super::json::{List, SCHEMA, seconds, write_document};
use super::shared_json::{BootJson, FindingJson, RequestJson};
use super::summary::slowest_and_clients;
use super::troubles::{AccountedJson, TroubleJson};
use crate::analysis::Analysis;
use crate::analysis::findings::rank::EVIDENCE;
use crate::analysis::request_groups::RequestGroup;
use crate::analysis::webhooks::Group;
use crate::base::status::Skipped;
use crate::index::log::Log;
use crate::index::source::{Counts, Source};
use crate::parse::record::Kind;
use crate::parse::webhook::{Cause, Outcome, WebhookKind};
use crate::syntax::severity::Severity;
use crate::time::{Interval, Micros};
use crate::wording::findings;

#[derive(Serialize)]
struct ReportJson<'a> {
    schema: u32,
    has_apiserver_log: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    window: Option<WindowJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    filter: Option<&'a str>,
    events: usize,
    severities: SeveritiesJson,
    traces: usize,
    slow_request_count: usize,
    stall_count: usize,
    stalled_s: Option<f64>,
    webhook_failure_count: usize,
    accounted: AccountedJson,
    of_other_components: usize,
    findings: List<'a, FindingJson>,
    episodes: List<'a, EpisodeJson>,
    against_rest: Vec<ExcessJson>,
    troubles: List<'a, TroubleJson>,
    boots: List<'a, BootJson>,
    slow_requests: List<'a, RequestJson>,
    clients: List<'a, ClientJson>,
    stalls: List<'a, StallJson>,
    webhooks: List<'a, WebhookJson>,
    sources: List<'a, SourceJson<'a>>,
    skipped: &'a [Skipped],
    problems: List<'a, String>,
    misreadings: List<'a, String>,
}

#[derive(Serialize)]
pub struct WindowJson {
    start: String,
    end: String,
}

impl WindowJson {
    pub fn of(log: &Log, window: Interval) -> Self {
        Self { start: log.zone().iso(window.start), end: log.zone().iso(window.end) }
    }
}

#[derive(Serialize)]
struct SeveritiesJson {
    info: usize,
    warning: usize,
    error: usize,
    fatal: usize,
}

#[derive(Serialize)]
struct ClientJson {
    name: Option<Arc<str>>,
    user: Option<Arc<str>>,
    slow_requests: usize,
    median_s: f64,
    max_s: f64,
}

#[derive(Serialize)]
struct StallJson {
    start: String,
    duration_s: f64,
    requests: u32,
    etcd_events: Vec<usize>,
}

#[derive(Serialize)]
struct WebhookJson {
    name: Arc<str>,
    kind: WebhookKind,
    outcome: Outcome,
    cause: Cause,
    calls: usize,
    first: String,
    last: String,
    lost_s: Option<f64>,
}

#[derive(Serialize)]
struct SourceJson<'a> {
    name: &'a str,
    path: &'a str,
    role: &'static str,
    events: usize,
}

/// Each ranked list has at most `top` items.
pub fn write(reported: &Reported<'_>, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let analysis = reported.analysis;
    let selected = reported.selected();
    let counts = selected.scope.counts();
    let log = analysis.log();
    let (slowest, clients) = slowest_and_clients(reported, top, |index| reported.analysis.request(index).client);
    let report = ReportJson {
        schema: SCHEMA,
        has_apiserver_log: log.apiservers().next().is_some(),
        window: analysis.scope.window.map(|window| WindowJson::of(log, window)),
        filter: reported.filter(),
        events: counts.events(),
        severities: severities(&counts),
        traces: counts.of(Kind::Trace),
        slow_request_count: reported.request_count(),
        stall_count: analysis.stalls.all.len(),
        stalled_s: analysis.stalled_time().map(Micros::as_seconds),
        webhook_failure_count: selected.webhooks.failure_count(),
        findings: List::of(findings::all(analysis).into_iter().take(top).map(|finding| FindingJson::of(log, finding))),
        accounted: AccountedJson::of(selected),
        of_other_components: selected.troubles.of_other_components,
        episodes: List::of(analysis.episodes.iter().take(top).map(|episode| EpisodeJson::of(log, episode))),
        against_rest: ExcessJson::all(&analysis.scope),
        troubles: List::of(selected.troubles.all.iter().take(top).map(|trouble| TroubleJson::of(selected, trouble))),
        boots: List::of(analysis.scope.boots().map(|(_, boot)| BootJson::of(log, boot))),
        slow_requests: List::of(slowest.into_iter().map(|index| RequestJson::of(analysis, index as usize))),
        clients: List::of(clients.into_iter().take(top).map(|group| client(analysis, &group))),
        stalls: List::of(analysis.stalls.longest(top).into_iter().map(|index| stall(analysis, index))),
        webhooks: List::of(selected.webhooks.groups.iter().take(top).map(|group| webhook(log, group))),
        sources: List::of(log.sources.iter().map(|each| source(log, each))),
        skipped: &log.status.skipped,
        misreadings: List::of(log.status.misreadings.iter().map(ToString::to_string)),
        problems: List::of(log.status.problems.iter().map(ToString::to_string)),
    };
    write_document(&report, out)
}

fn severities(counts: &Counts) -> SeveritiesJson {
    let count = |severity: Severity| counts.severities[severity];
    SeveritiesJson {
        info: count(Severity::Info),
        warning: count(Severity::Warning),
        error: count(Severity::Error),
        fatal: count(Severity::Fatal),
    }
}

fn client(analysis: &Analysis, group: &RequestGroup) -> ClientJson {
    ClientJson {
        name: analysis.request(group.slowest).client.known().map(|name| analysis.log().name(name)),
        user: group.user.map(|user| analysis.log().name(user)),
        slow_requests: group.count,
        median_s: group.median.as_seconds(),
        max_s: group.max.as_seconds(),
    }
}

fn stall(analysis: &Analysis, index: usize) -> StallJson {
    let log = analysis.log();
    let stall = &analysis.stalls.all[index];
    StallJson {
        start: log.zone_of(analysis.request(stall.first_request as usize).event).iso(stall.span.start),
        duration_s: stall.span.duration().as_seconds(),
        requests: stall.requests,
        etcd_events: analysis.stalls.etcd_evidence(stall.span).take(EVIDENCE).map(|&(id, _)| log.number(id)).collect(),
    }
}

fn webhook(log: &Log, group: &Group) -> WebhookJson {
    let zone = log.zone_of(group.first_event);
    WebhookJson {
        name: group.name.clone(),
        kind: group.purpose,
        outcome: group.outcome,
        cause: group.cause,
        calls: group.calls,
        first: zone.iso(group.span.start),
        last: zone.iso(group.span.end),
        lost_s: seconds(group.lost),
    }
}

fn source<'a>(log: &Log, source: &'a Source) -> SourceJson<'a> {
    SourceJson {
        name: &source.label,
        path: &source.identity.path,
        role: log.role(source.id).name(),
        events: source.index.events.len(),
    }
}
