//! `report` as text or Markdown: something to paste into an incident channel.

use super::document::Document;
use super::filtered::Reported;
use super::troubles;
use crate::analysis::Analysis;
use crate::analysis::cost::Cost;
use crate::analysis::measures::Measures;
use crate::analysis::request_groups::{self, GroupKey, RequestGroup};
use crate::base::names::Name;
use crate::base::parallel;
use crate::base::phrase::{counted, grouped};
use crate::index::log::Log;
use crate::parse::record::Kind;
use crate::parse::webhook::WebhookKind;
use crate::syntax::severity::Severity;
use crate::time::Micros;
use crate::track::boot::Boot;
use crate::wording::all_clear::no_findings;
use crate::wording::boots;
use crate::wording::boots::readiness;
use crate::wording::requests::{describe_cost, describe_etcd};
use crate::wording::requests::{group_label, sender_name, verb_and_resource};
use crate::wording::requests::{traces_of_others, why_no_requests, why_no_webhook_failures};
use crate::wording::times::when;
use crate::wording::times::{offset_or_dash, or_dash};
use crate::wording::window::{stretch, stretch_of_unknown_length, why_no_events};
use crate::wording::{findings, noise};

/// With more boots than this, their phases are columns of one table.
const DETAILED_BOOTS: usize = 2;

pub fn document(reported: &Reported<'_>, top: usize) -> Document {
    let analysis = reported.analysis;
    let selected = reported.selected();
    let log = analysis.log();
    let mut document = Document::default();
    let counts = selected.scope.counts();
    let severity = |severity: Severity| counts.severities[severity];
    // A panic or a bare `Error:` line has no severity.
    let errors = severity(Severity::Error) + severity(Severity::Fatal) + counts.of(Kind::Crash);
    document.title(format!(
        "{}: {}, {}, {}",
        boots::title(log),
        counted(counts.events(), "event"),
        counted(severity(Severity::Warning), "warning"),
        counted(errors, "error")
    ));
    if log.has_only_other_components() {
        document.paragraph("There is no kube-apiserver log here: these are the logs of other components.");
    }
    for misreading in &log.status.misreadings {
        document.paragraph(format!("Warning: {misreading}."));
    }
    match log.span() {
        Some(span) if analysis.scope.has_clock_step() => {
            let shown = analysis.scope.window.and(analysis.scope.span());
            let heading = if shown.is_some() { "Window:" } else { "Times from" };
            document.paragraph(format!("{heading} {}", stretch_of_unknown_length(log, shown.unwrap_or(span))));
        }
        Some(span) => document.paragraph(match analysis.scope.window.and(analysis.scope.span()) {
            Some(window) if !log.status.cut_at.is_empty() => {
                format!("Window: {}, of a longer log", stretch(log, window))
            }
            Some(window) => format!("Window: {}, of a log of {}", stretch(log, window), span.duration()),
            None => stretch(log, span),
        }),
        None if !analysis.findings.is_empty() => document.paragraph("No line has a time."),
        None => {
            let is_empty = log.event_count() == 0;
            document.paragraph(if is_empty {
                why_no_events(log)
            } else {
                "No log record was recognised: these are plain lines."
            });
            return document;
        }
    }
    if let Some(filter) = reported.filter() {
        document.paragraph(format!(
            "Filter: {filter}. It selects the counts and rows, but not the findings, boots and stalls."
        ));
    }
    document.findings(findings::all(analysis), top, &format!("{}.", no_findings(analysis).text));
    super::episodes::sections(analysis, top, &mut document);
    troubles::section(selected, top, &mut document);
    boots(analysis, top, &mut document);
    requests(reported, top, &mut document);
    stalls(analysis, top, &mut document);
    webhooks(selected, top, &mut document);
    let noise = noise::harmless_noise(selected);
    if !noise.is_empty() {
        document.heading("Known noise");
        document.bullets(noise);
    }
    inputs(log, top, &mut document);
    document
}

/// A boot's source, where the log has several apiservers.
fn source_of(log: &Log, boot: &Boot) -> String {
    if log.has_several_apiservers() { log.source_by_id(boot.source).label.clone() } else { String::new() }
}

fn boots(analysis: &Analysis, top: usize, document: &mut Document) {
    if analysis.scope.boots().count() > DETAILED_BOOTS {
        boot_table(analysis, top, document);
        return;
    }
    for (index, boot) in analysis.scope.boots() {
        boot_in_detail(analysis, index, boot, document);
    }
}

fn boot_table(analysis: &Analysis, top: usize, document: &mut Document) {
    let log = analysis.log();
    let total = analysis.scope.boots().count();
    document.heading(format!("Boots ({})", grouped(total)));
    let rows = analysis.scope.boots().take(top).map(|(index, boot)| {
        vec![
            (index + 1).to_string(),
            log.zone().date_and_clock(boot.span.start),
            boot.version.as_deref().unwrap_or("-").to_owned(),
            readiness(boot),
            or_dash(boot.length()),
            boot.ending.name().to_owned(),
            source_of(log, boot),
        ]
    });
    document.table(&[">boot", "first event", "version", "readiness", ">length", "end", ""], rows, total);
}

fn boot_in_detail(analysis: &Analysis, index: usize, boot: &Boot, document: &mut Document) {
    let mut facts = vec![
        source_of(analysis.log(), boot),
        boot.version.as_deref().unwrap_or_default().to_owned(),
        boots::course(analysis.log(), boot),
    ];
    facts.retain(|fact| !fact.is_empty());
    document.heading(format!("Boot {}: {}", index + 1, facts.join(", ")));
    let is_stalled_time_known = boot.clock_step.is_none() || analysis.stalled_time().is_some();
    let rows = boot.phases.iter().map(|phase| {
        let is_timed = is_stalled_time_known && boot.phase_length(phase).is_some();
        let stalled = analysis.stalls.time_within(boot, phase.span);
        let remark = if boot.shows_whole(phase) { "" } else { "incomplete" };
        vec![
            phase.name.name().to_owned(),
            offset_or_dash(boot.phase_start(phase)),
            or_dash(boot.phase_length(phase)),
            or_dash((is_timed && stalled > Micros::ZERO).then_some(stalled)),
            remark.to_owned(),
        ]
    });
    document.table(&["phase", ">from", ">length", ">in stalls", ""], rows, 0);
    if let Some((at, basis)) = boot.ready {
        let offset = boot.elapsed(at).map_or_else(|| analysis.log().zone().clock(at.time), Micros::offset);
        document.paragraph(format!("Ready is estimated from \"{}\" at {offset}.", boots::ready_line(basis)));
    }
}

/// The two rankings of slow requests. `client_of` takes the index of one.
pub fn slowest_and_clients(
    reported: &Reported<'_>,
    top: usize,
    client_of: impl Fn(usize) -> Name + Sync,
) -> (Vec<u32>, Vec<RequestGroup>) {
    let analysis = reported.analysis;
    let all = || reported.requests();
    parallel::join(
        analysis.log().is_large(),
        || analysis.slowest(all(), top),
        || request_groups::group_by(analysis, all(), |index| GroupKey::Named(client_of(index))),
    )
}

fn requests(reported: &Reported<'_>, top: usize, document: &mut Document) {
    let analysis = reported.analysis;
    let log = analysis.log();
    let total = reported.request_count();
    document.heading(format!("Slow requests ({})", grouped(total)));
    if let Some(others) = traces_of_others(log) {
        document.paragraph(others);
    }
    if total == 0 {
        document.paragraph(why_no_requests(reported.selected()));
        return;
    }
    let (slowest, clients) = slowest_and_clients(reported, top, |index| analysis.sender(index));
    let rows = slowest.into_iter().map(|index| {
        let request = analysis.request(index as usize);
        let cost = analysis.main_cost(index as usize);
        let is_in_stall = analysis.stalls.of_request(index as usize).is_some();
        let flags = [(is_in_stall && cost != Cost::Held, "in a stall"), (request.failed, "failed")];
        vec![
            request.duration().to_string(),
            when(log, request.event, request.span.start),
            verb_and_resource(log, &request),
            sender_name(log, analysis.sender(index as usize)),
            describe_cost(&request, cost),
            flags.iter().filter(|(set, _)| *set).map(|(_, flag)| *flag).collect::<Vec<_>>().join(", "),
        ]
    });
    document.table(&[">took", ">start", "request", "client", "time in", ""], rows, total);
    document.heading("Slow requests by client");
    let rows = clients.iter().take(top).map(|group| {
        vec![
            group_label(analysis, group),
            grouped(group.count),
            grouped(group.stalled),
            group.median.to_string(),
            group.max.to_string(),
        ]
    });
    document.table(&["client", ">requests", ">in stalls", ">median", ">max"], rows, clients.len());
}

fn stalls(analysis: &Analysis, top: usize, document: &mut Document) {
    let stalls = &analysis.stalls;
    if stalls.all.is_empty() {
        return;
    }
    let total = match analysis.stalled_time() {
        Some(time) => format!("{time} in all"),
        None => "uncertain: the clock was set back".to_owned(),
    };
    document.heading(format!("Storage stalls ({}, {total})", grouped(stalls.all.len())));
    let rows = stalls.longest(top).into_iter().map(|index| {
        let stall = stalls.all[index];
        let start = when(analysis.log(), analysis.request(stall.first_request as usize).event, stall.span.start);
        let etcd = describe_etcd(stalls.etcd_evidence(stall.span)).map(|said| format!("etcd: {said}"));
        vec![stall.span.duration().to_string(), start, grouped(stall.requests as usize), etcd.unwrap_or_default()]
    });
    document.table(&[">length", ">start", ">requests", ""], rows, stalls.all.len());
}

fn webhooks(measures: &Measures, top: usize, document: &mut Document) {
    let log = measures.log();
    let webhooks = &measures.webhooks;
    let denials = match webhooks.calls.len() - webhooks.failure_count() {
        0 => String::new(),
        count => format!(", and {}", counted(count, "denial")),
    };
    document.heading(format!("Webhook failures ({}{denials})", grouped(webhooks.failure_count())));
    if webhooks.groups.is_empty() {
        document.paragraph(why_no_webhook_failures(measures));
        return;
    }
    let rows = webhooks.groups.iter().take(top).map(|group| {
        let name = if group.purpose == WebhookKind::Conversion {
            format!("{} (conversion)", group.name)
        } else {
            group.name.to_string()
        };
        let [first, last] = [group.span.start, group.span.end].map(|time| when(log, group.first_event, time));
        vec![
            grouped(group.calls),
            name,
            group.outcome.name().to_owned(),
            group.cause.name().to_owned(),
            first,
            last,
            or_dash(group.lost),
        ]
    });
    document.table(&[">calls", "webhook", "outcome", "cause", ">first", ">last", ">lost"], rows, webhooks.groups.len());
}

fn inputs(log: &Log, top: usize, document: &mut Document) {
    let status = &log.status;
    if log.sources.len() > 1 || !status.used.is_empty() {
        document.heading("Sources used");
        let rows = log.sources.iter().map(|source| {
            vec![grouped(source.index.events.len()), log.role(source.id).name().to_owned(), source.label.clone()]
        });
        document.table(&[">events", "role", "source"], rows, 0);
    }
    if !status.skipped.is_empty() {
        document.heading("Skipped");
        document.table(
            &["name", "why"],
            status.skipped.iter().take(top).map(|skipped| vec![skipped.name.clone(), skipped.reason.clone()]),
            status.skipped.len(),
        );
    }
    if !status.problems.is_empty() {
        document.heading("Not read in full");
        document.bullets(status.problems.iter().map(ToString::to_string).collect());
    }
}
