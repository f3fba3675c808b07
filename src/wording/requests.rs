//! Words for slow requests and the stalls that held them.

use std::collections::BTreeMap;

use super::times::{when, when_as_shown};
use crate::analysis::Analysis;
use crate::analysis::cost::Cost;
use crate::analysis::measures::Measures;
use crate::analysis::request_groups::{GroupKey, RequestGroup};
use crate::analysis::sender::short_user;
use crate::analysis::stalls::Stall;
use crate::base::names::Name;
use crate::base::phrase::{counted, grouped, listed};
use crate::index::log::Log;
use crate::index::role::Role;
use crate::parse::foreign::EtcdWarning;
use crate::parse::record::Kind;
use crate::parse::split::Candidates;
use crate::parse::verb::Verb;
use crate::store::id::EventId;
use crate::track::boot::Boot;
use crate::track::etcd::EtcdSign;
use crate::track::request::Request;

/// The name of a client or a user, with a service account's made short.
pub fn sender_name(log: &Log, sender: Name) -> String {
    short_user(&log.name(sender)).to_owned()
}

/// A request's verb. Where traces meet other records of requests, all take the verbs of audit logs.
pub fn verb_of(log: &Log, request: &Request) -> String {
    match log.profile(&log.event(request.event)) {
        Some(profile) if profile.verb != Verb::Unknown && log.shows_all_requests() => profile.verb.name().to_owned(),
        _ => log.name(request.verb).to_string(),
    }
}

/// `list pods`
pub fn verb_and_resource(log: &Log, request: &Request) -> String {
    format!("{} {}", verb_of(log, request), log.name(request.resource))
}

pub fn cost_name(cost: Cost) -> &'static str {
    match cost {
        Cost::Spent(spent) => spent.name(),
        Cost::Held => "held in a stall",
    }
}

/// Words for a request's main cost, such as `storage 98%`.
pub fn describe_cost(request: &Request, cost: Cost) -> String {
    match cost {
        Cost::Spent(spent) => {
            format!("{} {:.0}%", spent.name(), 100.0 * request.time(spent).share_of(request.duration()))
        }
        Cost::Held => cost_name(cost).to_owned(),
    }
}

/// `3.56s from +1.786, holding 24 requests`, and what etcd logged meanwhile.
pub fn stall_summary(analysis: &Analysis, stall: usize, prefers_clock: bool) -> String {
    let Stall { span, requests, first_request, .. } = analysis.stalls.all[stall];
    let start =
        when_as_shown(analysis.log(), analysis.request(first_request as usize).event, span.start, prefers_clock);
    let summary = format!("{} from {start}, holding {}", span.duration(), counted(requests as usize, "request"));
    match describe_etcd(analysis.stalls.etcd_evidence(span).take(1000)) {
        Some(said) => format!("{summary}; etcd logged {said}"),
        None => summary,
    }
}

/// Which of the stalls this is.
pub fn stall_title(analysis: &Analysis, stall: usize) -> String {
    format!("Stall {} of {}", grouped(stall + 1), grouped(analysis.stalls.all.len()))
}

const NONE_MATCHES: &str = "None matches the filter.";

/// Why there are no slow requests to show.
pub fn why_no_requests(measures: &Measures) -> &'static str {
    if measures.scope.matches.is_some() {
        NONE_MATCHES
    } else if measures.log().has_audit_events() {
        "No logged or audited request took 500ms or more."
    } else if measures.log().boots.is_empty() {
        "Slow requests are unknown: there is no kube-apiserver log here."
    } else if measures.scope.boots().any(|(_, boot)| boot.hides_traces() || may_hide_traces(boot)) {
        "No slow requests logged. Kubernetes 1.31 and later log them only with -v=2."
    } else {
        "No slow requests logged. Traces leave out time in authentication and queues."
    }
}

/// Why a slow request could have gone unlogged, if it could.
pub fn why_requests_may_be_missing(analysis: &Analysis) -> Option<&'static str> {
    if analysis.log().has_audit_events() {
        None
    } else if analysis.log().boots.is_empty() {
        Some("there is no kube-apiserver log here")
    } else if analysis.scope.boots().any(|(_, boot)| boot.hides_traces() || may_hide_traces(boot)) {
        Some("Kubernetes 1.31 and later log them only with -v=2")
    } else {
        None
    }
}

fn may_hide_traces(boot: &Boot) -> bool {
    boot.version.is_none() && !boot.shows_traces
}

/// Whether slow requests would have gone unlogged, so that to count none would say too much.
pub fn are_requests_unknown(analysis: &Analysis) -> bool {
    analysis.rows.is_empty()
        && !analysis.log().has_audit_events()
        && analysis.scope.boots().any(|(_, boot)| boot.hides_traces())
}

/// A word or two for an empty list of requests or webhook failures.
pub fn none_or_unknown(analysis: &Analysis) -> &'static str {
    if analysis.log().boots.is_empty() && !analysis.log().has_audit_events() { "unknown" } else { "none logged" }
}

/// Why there are no webhook failures to show. Authentication, authorisation and audit webhooks are never among them.
pub fn why_no_webhook_failures(measures: &Measures) -> &'static str {
    if measures.scope.matches.is_some() {
        NONE_MATCHES
    } else if measures.log().boots.is_empty() && !measures.log().has_audit_events() {
        "Webhook failures are unknown: there is no kube-apiserver log here."
    } else {
        "No failed webhook call was logged for admission or conversion."
    }
}

/// Whose the traces are that other components logged, if there are any.
pub fn traces_of_others(log: &Log) -> Option<String> {
    let mut owners = Vec::new();
    for source in &log.sources {
        let traces = source.index.counts.of(Kind::Trace);
        if traces > 0 && log.role(source.id) != Role::Apiserver {
            owners.push(format!("{} in {}", counted(traces, "trace"), source.label));
        }
    }
    if owners.is_empty() {
        return None;
    }
    Some(format!("Other components' traces are not counted: {}.", listed(&owners, 5)))
}

pub fn group_label(analysis: &Analysis, group: &RequestGroup) -> String {
    let log = analysis.log();
    match group.key {
        GroupKey::Named(Name::NONE) => "(not logged)".to_owned(),
        GroupKey::Named(name) => sender_name(log, name),
        GroupKey::Stall(None) => "outside stalls".to_owned(),
        GroupKey::Stall(Some(stall)) => {
            let span = analysis.stalls.all[stall as usize].span;
            format!("{} stall at {}", span.duration(), when(log, analysis.request(group.slowest).event, span.start))
        }
    }
}

/// What a step of unknown use may have timed.
pub fn describe_candidates(candidates: Candidates) -> &'static str {
    match candidates {
        Candidates::CacheOrStorage => "cache or storage",
        Candidates::AdmissionOrStorage => "admission or storage",
        Candidates::Admission => "admission",
        Candidates::AdmissionOrUpdateLogic => "admission or update logic",
    }
}

/// `2 slow-disk warnings and 1 leader event`, if there are any.
pub fn etcd_warnings(warnings: impl Iterator<Item = EtcdWarning>) -> Option<String> {
    let mut counts = BTreeMap::new();
    for warning in warnings {
        *counts.entry(warning).or_insert(0) += 1;
    }
    let kinds: Vec<String> = counts.into_iter().map(|(warning, count)| counted(count, warning.name())).collect();
    (!kinds.is_empty()).then(|| listed(&kinds, 3))
}

/// The same, for a stall's evidence.
pub fn describe_etcd<'a>(signs: impl Iterator<Item = &'a (EventId, EtcdSign)>) -> Option<String> {
    etcd_warnings(signs.map(|(_, sign)| sign.trouble))
}
