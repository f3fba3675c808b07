//! The conditions of `--fail-if`.

use std::str::FromStr;

use super::filtered::Reported;
use crate::compare::{Comparison, Side};
use crate::index::log::Log;
use crate::time::{Micros, stamp};
use crate::track::boot::{Boot, Ending};
use crate::wording::boots::readiness;
use crate::wording::requests::why_requests_may_be_missing;

/// A measure of a report, and the most that it may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Condition {
    Ready(Micros),
    Slowest(Micros),
    Stalled(Micros),
    SlowRequests(usize),
    WebhookFailures(usize),
    Fatal(usize),
    Problems(usize),
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (measure, limit) = text.split_once('>').unwrap_or_default();
        let duration = stamp::duration(limit.trim().as_bytes());
        let count = limit.trim().parse().ok();
        let condition = match measure.trim() {
            "ready" => duration.map(Self::Ready),
            "slowest" => duration.map(Self::Slowest),
            "stalled" => duration.map(Self::Stalled),
            "slow-requests" => count.map(Self::SlowRequests),
            "webhook-failures" => count.map(Self::WebhookFailures),
            "fatal" => count.map(Self::Fatal),
            "problems" => count.map(Self::Problems),
            _ => None,
        };
        condition.ok_or(
            "expected problems>N, ready>5s, slowest>2s, stalled>3s, slow-requests>N, webhook-failures>N or fatal>N",
        )
    }
}

fn over<T: PartialOrd + std::fmt::Display>(measure: &str, value: T, limit: T) -> Option<String> {
    (value > limit).then(|| format!("{measure} is {value}, over {limit}"))
}

/// A quiet server's last few minutes are an empty log, which passes.
fn is_empty(log: &Log) -> bool {
    log.event_count() == 0 && log.status.problems.is_empty()
}

/// No condition passes on a log that may be misread, lacks lines, or has only lines that are no apiserver's.
fn doubt(log: &Log) -> Option<String> {
    if let Some(misreading) = log.status.misreadings.first() {
        return Some(format!("the result is unknown: {} may be misread", misreading.input));
    }
    if log.apiservers().next().is_none() && !log.has_audit_log() && !is_empty(log) {
        return Some("the result is unknown: there is no kube-apiserver log here".to_owned());
    }
    log.status.has_gaps.then(|| "the result is unknown: the log has a gap".to_owned())
}

impl Condition {
    /// A warning, if the condition does not hold but the log could not have shown that it does.
    pub fn blind_spot(self, reported: &Reported<'_>) -> Option<String> {
        if self.breach(reported).is_some() {
            return None;
        }
        let log = reported.analysis.log();
        let measure: &str = self.into();
        if is_empty(log) {
            return Some(format!("{measure} passes, but the log is empty"));
        }
        if reported.analysis.is_server_silent {
            return Some(format!("{measure} passes, but the apiserver logged nothing in this window"));
        }
        match self {
            Self::Slowest(_) | Self::Stalled(_) | Self::SlowRequests(_) => {
                let reason = why_requests_may_be_missing(reported.analysis)?;
                Some(format!("{measure} passes, but slow requests may be missing: {reason}"))
            }
            Self::Fatal(_) if log.apiservers().next().is_none() => {
                Some(format!("{measure} passes, but an audit log does not show how a server ended"))
            }
            Self::Ready(_) | Self::WebhookFailures(_) | Self::Fatal(_) | Self::Problems(_) => None,
        }
    }

    /// Why the condition holds or cannot be judged, if so.
    pub fn breach(self, reported: &Reported<'_>) -> Option<String> {
        self.measured_breach(reported).or_else(|| doubt(reported.analysis.log()))
    }

    fn measured_breach(self, reported: &Reported<'_>) -> Option<String> {
        let analysis = reported.analysis;
        let selected = reported.selected();
        let boots: Vec<&Boot> = analysis.scope.boots().map(|(_, boot)| boot).collect();
        match self {
            Self::Ready(_) if boots.is_empty() => Some("ready is unknown: the log has no boot".to_owned()),
            Self::Ready(limit) => {
                // A log may begin with the end of an earlier life, which says nothing about booting.
                let judged =
                    analysis.scope.boots().filter(|(_, boot)| !boot.partial || boots.iter().all(|boot| boot.partial));
                judged.into_iter().find_map(|(index, boot)| match boot.ready_time() {
                    Some(ready) => over(&format!("ready of boot {}", index + 1), ready, limit),
                    None if boot.clock_step.is_some() && boot.ready.is_some() => {
                        Some(format!("ready of boot {} is unknown: the clock was set back", index + 1))
                    }
                    None => Some(format!("ready of boot {} is unknown: {}", index + 1, readiness(boot))),
                })
            }
            Self::Slowest(limit) => {
                over("slowest", reported.requests().map(|index| analysis.request(index).duration()).max()?, limit)
            }
            Self::Stalled(limit) => match analysis.stalled_time() {
                Some(stalled) => over("stalled", stalled, limit),
                None => Some("stalled is unknown: the clock was set back".to_owned()),
            },
            Self::SlowRequests(limit) => over("slow-requests", reported.request_count(), limit),
            Self::WebhookFailures(limit) => over("webhook-failures", selected.webhooks.failure_count(), limit),
            Self::Problems(limit) => over("problems", analysis.problem_count(), limit),
            Self::Fatal(limit) => over(
                "fatal",
                analysis.scope.ended_boots().filter(|(_, boot)| boot.ending == Ending::Fatal).count(),
                limit,
            ),
        }
    }
}

/// How much later than A's the ready time of B may be, in percent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regression(f64);

impl FromStr for Regression {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let percent = text
            .replace(' ', "")
            .strip_prefix("regression>")
            .and_then(|limit| limit.strip_suffix('%')?.parse::<f64>().ok());
        percent.filter(|percent| percent.is_finite()).map(Self).ok_or("expected a limit such as regression>20%")
    }
}

impl Regression {
    pub fn breach(self, comparison: &Comparison) -> Option<String> {
        if let Some(doubt) = Side::BOTH.into_iter().find_map(|side| doubt(comparison.analyses[side].log())) {
            return Some(doubt);
        }
        let a = comparison.boot(Side::A);
        match Side::BOTH.map(|side| comparison.boot(side).ready_time()) {
            [_, None] => Some(format!("regression is unknown for B: {}", readiness(comparison.boot(Side::B)))),
            [None, _] if a.partial || a.ready.is_some() => {
                Some(format!("regression is unknown for A: {}", readiness(a)))
            }
            // Any ready time is better than never being ready.
            [None, _] => None,
            [Some(a), Some(b)] => {
                let percent = 100.0 * (b - a).share_of(a.max(Micros(1)));
                (percent > self.0)
                    .then(|| format!("regression is {percent:.0}% (ready in {b} against {a}), over {}%", self.0))
            }
        }
    }
}
