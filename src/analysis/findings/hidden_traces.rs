//! Servers that log no traces, and whether an audit log can make up for that.

use std::sync::Arc;

use super::rank::{Found, Impact};
use super::sums::Sums;
use crate::analysis::measures::Measures;

/// A server that served requests at a verbosity at which it traces none.
#[derive(Clone, Debug)]
pub struct HiddenTraces {
    pub version: Arc<str>,
    /// Whether no audit log is open, and one would say where slow requests spent their time.
    pub audit_log_would_help: bool,
}

pub fn hidden_traces(measures: &Measures, sums: &Sums) -> Option<Found<HiddenTraces>> {
    let mut boots = measures.scope.boots().map(|(_, boot)| boot);
    let boot = boots.find(|boot| boot.hides_traces() && (boot.serving.is_some() || boot.ready.is_some()))?;
    let version = boot.version.clone()?;
    if sums.slow_requests.has_audited_split() {
        return None;
    }
    let has_audit_log = measures.log().has_audit_events();
    let audit_log_would_help = !has_audit_log && !lacks_latency_annotations(&version);
    Some(Found::new(HiddenTraces { version, audit_log_would_help }, Impact::Hint, [boot.id(boot.events.start)]))
}

/// Whether a version such as `v1.34.3+k3s1` has the bug that drops `apiserver.latency.k8s.io` annotations.
fn lacks_latency_annotations(version: &str) -> bool {
    let mut numbers = version.split(['.', '-', '+']).skip(1).map(str::parse::<u32>);
    matches!((numbers.next(), numbers.next()), (Some(Ok(34)), Some(Ok(0..=6))) | (Some(Ok(35)), Some(Ok(0..=3))))
}
