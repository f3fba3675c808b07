//! Request statistics in words: what they rest on, and the cells of their table.

use crate::analysis::latencies::Percentiles;
use crate::analysis::statistics::{Change, Group, Key, Statistics, Value};
use crate::base::phrase::{counted, grouped, listed};
use crate::index::traffic::Population;
use crate::time::Micros;

use super::times::or_dash;

/// A column of figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Figure {
    Requests,
    Change,
    PerSecond,
    Throttled,
    ClientErrors,
    ServerErrors,
    P50,
    P90,
    P99,
    Max,
}

impl Figure {
    /// The columns of which the log can say something.
    pub fn known(statistics: &Statistics) -> Vec<Self> {
        let is_known = |figure: &Self| match figure {
            Self::Change => statistics.coverage.is_some(),
            Self::Throttled | Self::ClientErrors | Self::ServerErrors => statistics.population == Population::All,
            _ => true,
        };
        <Self as strum::VariantArray>::VARIANTS.iter().copied().filter(is_known).collect()
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Requests => "count",
            Self::Change => "vs rest",
            Self::PerSecond => "req/s",
            Self::Throttled => "429",
            Self::ClientErrors => "4xx",
            Self::ServerErrors => "5xx",
            Self::P50 => "p50",
            Self::P90 => "p90",
            Self::P99 => "p99",
            Self::Max => "max",
        }
    }

    /// The number in a group's cell, which orders the groups. `None` where it is unknown.
    pub fn amount(self, statistics: &Statistics, group: &Group) -> Option<f64> {
        match self {
            Self::Change => statistics.change(group).map(|change| match change {
                Change::Times(times) => times,
                Change::New => f64::INFINITY,
            }),
            Self::PerSecond => statistics.per_second(group.requests),
            Self::Requests | Self::Throttled | Self::ClientErrors | Self::ServerErrors => {
                self.count(group).map(|count| count as f64)
            }
            Self::P50 | Self::P90 | Self::P99 | Self::Max => self.latency(group.latency?).map(Micros::as_seconds),
        }
    }

    pub fn cell(self, statistics: &Statistics, group: &Group) -> String {
        let known = match self {
            Self::Change => statistics.change(group).map(change),
            Self::PerSecond => statistics.per_second(group.requests).map(rate),
            Self::Requests | Self::Throttled | Self::ClientErrors | Self::ServerErrors => {
                self.count(group).map(grouped)
            }
            Self::P50 | Self::P90 | Self::P99 | Self::Max => {
                Some(or_dash(group.latency.and_then(|latency| self.latency(latency))))
            }
        };
        known.unwrap_or_else(|| "-".to_owned())
    }

    fn count(self, group: &Group) -> Option<usize> {
        match self {
            Self::Requests => Some(group.requests),
            Self::Throttled => Some(group.errors?.throttled),
            Self::ClientErrors => Some(group.errors?.client),
            Self::ServerErrors => Some(group.errors?.server),
            _ => None,
        }
    }

    fn latency(self, latency: Percentiles) -> Option<Micros> {
        match self {
            Self::P50 => Some(latency.p50),
            Self::P90 => Some(latency.p90),
            Self::P99 => Some(latency.p99),
            Self::Max => Some(latency.max),
            _ => None,
        }
    }
}

/// A rate to about two digits, which is never shown as zero.
fn rate(per_second: f64) -> String {
    match per_second {
        ..0.001 => "<0.001".to_owned(),
        ..0.1 => format!("{per_second:.3}"),
        ..1.0 => format!("{per_second:.2}"),
        ..100.0 => format!("{per_second:.1}"),
        _ => grouped(per_second.round() as usize),
    }
}

fn change(change: Change) -> String {
    match change {
        Change::New => "new".to_owned(),
        Change::Times(times) => super::episodes::factor(times),
    }
}

/// A key as titles name it.
pub fn key_name(key: Key) -> &'static str {
    match key {
        Key::Code => "status",
        Key::Source => "server",
        _ => key.name(),
    }
}

/// A group's value in one key.
pub fn label(key: Key, value: &Value) -> String {
    match value {
        Value::Text(text) => text.to_string(),
        Value::Code(code) => code.to_string(),
        Value::Absent if key == Key::Namespace => "(none)".to_owned(),
        Value::Absent if key == Key::Verb => "(other)".to_owned(),
        Value::Absent => "(not logged)".to_owned(),
    }
}

/// `Requests by user and verb`.
pub fn title(keys: &[Key]) -> String {
    let names: Vec<String> = keys.iter().map(|&key| key_name(key).to_owned()).collect();
    format!("Requests by {}", listed(&names, usize::MAX))
}

/// The titles of a table's columns. Those that start with `>` are right-aligned.
pub fn header(statistics: &Statistics) -> Vec<String> {
    let keys = statistics.keys.iter().map(|&key| key_name(key).to_owned());
    keys.chain(Figure::known(statistics).into_iter().map(|figure| format!(">{}", figure.heading()))).collect()
}

/// A group's row under `header`.
pub fn cells(statistics: &Statistics, group: &Group) -> Vec<String> {
    let labels = statistics.keys.iter().zip(&group.values).map(|(&key, value)| label(key, value));
    labels.chain(Figure::known(statistics).into_iter().map(|figure| figure.cell(statistics, group))).collect()
}

/// `12 requests from audit events, over 5m00s`.
pub fn summary(statistics: &Statistics) -> String {
    format!("{}, over {}", basis(statistics), statistics.duration)
}

/// How many requests there are, and what they are known from.
fn basis(statistics: &Statistics) -> String {
    let basis = statistics.basis;
    let requests = counted(statistics.requests(), "request");
    if statistics.requests() == 0 {
        requests
    } else if basis.traces > 0 {
        format!("{} from traces", counted(basis.traces, "slow request"))
    } else if basis.http_lines == 0 {
        format!("{requests} from audit events")
    } else if basis.audit_events == 0 {
        format!("{requests} from HTTP lines")
    } else {
        let lines = counted(basis.http_lines, "HTTP line");
        format!("{requests} from {} and {lines}", counted(basis.audit_events, "audit event"))
    }
}

/// What a reader must know in order not to misread the table.
pub fn caveats(statistics: &Statistics) -> Vec<String> {
    let mut caveats = Vec::new();
    let basis = statistics.basis;
    if basis.traces > 0 {
        caveats.push("Traces show only slow requests, and no user or status. Add the audit log.".to_owned());
    } else if statistics.population == Population::Slow {
        caveats.push("The log has no audit events or HTTP lines (-v=3), so it can show only slow requests.".to_owned());
    }
    if basis.http_lines > 0 && statistics.keys.contains(&Key::User) {
        caveats.push("HTTP lines do not name the user; only audit events do.".to_owned());
    }
    if statistics.only_traced > 0 {
        let requests = counted(statistics.only_traced, "slow request");
        caveats.push(format!("Not counted: {requests} with a trace, but no audit event or HTTP line."));
    }
    caveats
}
