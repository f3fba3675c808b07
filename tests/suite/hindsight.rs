//! Later lines of a live log change what earlier ones meant, long after those were summed.

use std::sync::Arc;

use klogscope::analysis::analyst::Analyst;
use klogscope::analysis::{Analysis, Scope};
use klogscope::index::log::Log;
use klogscope::time::{Interval, Micros};
use klogscope::wording::all_clear::no_findings;
use serde_json::{Value, json};

use crate::growing::Live;
use crate::support::story::{ETCD, SERVER};
use crate::support::*;

const FULL: &str = "etcdserver: mvcc: database space exceeded";
const READY: &str = "all system priority classes are created";

/// A followed log, and a scope of it.
struct Following {
    live: Live,
    analyst: Analyst,
    scope: fn(Arc<Log>) -> Scope,
}

impl Following {
    fn within(scope: fn(Arc<Log>) -> Scope) -> Self {
        Self { live: Live::of(&[SERVER, ETCD]), analyst: Analyst::default(), scope }
    }

    fn whole() -> Self {
        Self::within(Scope::whole)
    }

    /// The analysis once some text has come, which must be that of a fresh load.
    #[track_caller]
    fn analysis_after(&mut self, text: &str) -> Analysis {
        self.live.append(SERVER, text.as_bytes());
        let [extended, fresh] = self.live.snapshots();
        let analysis = self.analyst.analyse(&(self.scope)(extended));
        assert_eq!(report_on(&analysis), report_on(&Analysis::of((self.scope)(fresh))));
        analysis
    }

    #[track_caller]
    fn report_after(&mut self, text: &str) -> Value {
        report_on(&self.analysis_after(text))
    }

    #[track_caller]
    fn kinds_after(&mut self, text: &str) -> Value {
        column(&self.report_after(text)["findings"], "kind")
    }

    /// The words of all findings.
    #[track_caller]
    fn said_after(&mut self, text: &str) -> String {
        self.report_after(text)["findings"].to_string()
    }
}

fn starting() -> String {
    line('I', 0.0, "Version: v1.30.0") + &line('I', 1.0, "Serving securely on [::]:6443")
}

/// A server that has long been running at 1,000 s.
fn running() -> String {
    starting() + &line('I', 2.0, READY) + &routine(1000.0)
}

/// Enough lines to put all that precedes them behind a checkpoint.
fn routine(seconds: f64) -> String {
    (0..2100).map(|index| line('I', seconds + f64::from(index) / 1e6, "routine")).collect()
}

/// So many things, a second apart.
fn each_second(start: f64, count: u32, text: impl Fn(f64) -> String) -> String {
    (0..count).map(|index| text(start + f64::from(index))).collect()
}

fn stall(start: f64, end: f64) -> String {
    let held = |start: f64| {
        trace(start, end, "\"Create\" url:/api/v1/pods,verb:POST", &[step("Txn call succeeded", start, end)])
    };
    held(start) + &held(start + 0.01)
}

/// A slow request that does not say where its time went.
fn slow(start: f64, end: f64, client: &str) -> String {
    trace(start, end, &format!("\"List\" url:/api/v1/pods,user-agent:{client}/1.0,verb:LIST"), &[])
}

fn answered(seconds: f64, code: u16) -> String {
    let request = r#""HTTP" verb="GET" URI="/api/v1/pods" latency="2ms" userAgent="operator/1.0""#;
    line('I', seconds, &format!("{request} resp={code}"))
}

#[test]
fn timeouts_turn_out_to_have_been_in_a_stall() {
    let timeout = |at| line('E', at, "timeout or abort while handling: method=GET URI=\"/api/v1/pods\"");
    let mut log = Following::whole();
    let before = log.said_after(&(running() + &each_second(1010.0, 20, timeout) + &routine(1040.0)));
    assert!(before.contains("request-timeouts") && !before.contains("during storage stalls"), "{before}");
    assert_holds(&log.said_after(&stall(1005.0, 1050.0)), &["during storage stalls"]);
}

#[test]
fn stalls_turn_out_to_have_been_within_a_cause() {
    let errors = |start| each_second(start, 10, |at| line('E', at, "watch chan error: etcdserver: no leader"));
    let stalls = each_second(1020.0, 40, |at| stall(at, at + 0.6)) + &stall(1061.0, 1065.0);
    let mut log = Following::whole();
    let before = log.kinds_after(&(running() + &errors(1000.0) + &stalls + &routine(1070.0) + &routine(1075.0)));
    assert_eq!(before, json!(["etcd-no-leader", "storage-stall"]));
    assert_eq!(log.kinds_after(&errors(1080.0)), json!(["etcd-no-leader"]));
}

#[test]
fn stalls_turn_out_to_have_come_while_the_cluster_was_brought_up() {
    let allocation =
        |at: f64| line('I', at, &format!(r#""allocated clusterIPs" service="ns/at-{at}" clusterIPs={{}}"#));
    let stalls = each_second(10.0, 40, |at| stall(at, at + 0.6)) + &stall(51.0, 55.0);
    let mut log = Following::whole();
    log.report_after(&(starting() + &line('I', 2.0, READY) + &allocation(5.0)));
    let before = log.said_after(&(stalls + &routine(56.0)));
    assert_holds(&before, &["41 "]);
    assert_holds(&log.said_after(&allocation(58.0)), &["bring-up"]);
}

#[test]
fn stalls_lose_their_phase_once_the_clock_is_set_back() {
    let stalls = each_second(1010.0, 40, |at| stall(at, at + 0.6)) + &stall(1051.0, 1055.0);
    let mut log = Following::whole();
    let before = log.report_after(&(running() + &stalls + &routine(1060.0)))["findings"][0]["text"].clone();
    let after = log.report_after(&routine(500.0));
    assert_eq!(column(&after["findings"], "kind"), json!(["storage-stall", "clock-step"]));
    assert_ne!(after["findings"][0]["text"], before);
}

#[test]
fn failed_calls_turn_out_to_have_preceded_their_service() {
    let call = "failed to call webhook: Post \"https://scan.ns.svc:443/check\": connect: connection refused";
    let error = format!("failing open scan.example.com: failed calling webhook \"scan.example.com\": {call}");
    let calls = each_second(1000.0, 40, |at| line('W', at, &format!("Failed calling webhook, {error}")));
    let mut log = Following::whole();
    assert_eq!(log.kinds_after(&(running() + &calls + &routine(1100.0))), json!(["webhook-failing"]));
    let allocation = line('I', 1200.0, r#""allocated clusterIPs" service="ns/scan" clusterIPs={"IPv4":"10.96.0.9"}"#);
    assert_eq!(log.kinds_after(&allocation), json!(["webhook-before-backend"]));
}

#[test]
fn refusals_become_enough_for_their_cause_to_tell_of_them() {
    let refusals = |start, count| each_second(start, count, |at| answered(at, 429));
    let mut log = Following::whole();
    assert_holds(&log.said_after(&(running() + &refusals(1000.0, 15) + &routine(1020.0))), &["requests-failing"]);
    let after = log.said_after(&refusals(1030.0, 10));
    assert!(after.contains("throttl") && !after.contains("requests-failing"), "{after}");
}

#[test]
fn a_clients_last_requests_turn_out_to_have_overlapped_anothers() {
    let own = each_second(1000.0, 31, |at| slow(at, at + 0.6, "backup")) + &slow(1031.0, 1036.0, "backup");
    let mut log = Following::whole();
    assert_holds(&log.said_after(&(running() + &own + &routine(1040.0))), &["heavy-client", "took 5.0s"]);
    let after = log.said_after(&slow(1035.0, 1041.0, "kubelet"));
    assert!(after.contains("heavy-client") && !after.contains("took 5.0s"), "{after}");
}

#[test]
fn one_trace_with_steps_shows_that_overlapping_ones_hide_no_stall() {
    let three = |at| slow(at, at + 0.6, "backup") + &slow(at, at + 0.7, "backup") + &slow(at, at + 0.8, "kubelet");
    let mut log = Following::whole();
    assert_eq!(log.kinds_after(&(running() + &each_second(1000.0, 20, three) + &routine(1040.0))), json!([]));
    let with_steps =
        trace(1050.0, 1051.0, "\"Get\" url:/api/v1/nodes/a", &[step("Txn call succeeded", 1050.0, 1051.0)]);
    let after = log.analysis_after(&with_steps);
    assert_eq!(column(&report_on(&after)["findings"], "kind"), json!(["heavy-client"]));
    assert_eq!(after.findings[0].events.len(), 20);
}

#[test]
fn failures_turn_out_to_have_preceded_readiness() {
    let failures = each_second(2.0, 20, |at| answered(at, 500).repeat(2));
    let mut log = Following::whole();
    assert_eq!(log.analysis_after(&(starting() + &failures + &routine(23.0))).episodes.len(), 1);
    assert_eq!(log.analysis_after(&line('I', 24.0, READY)).episodes.len(), 0);
}

#[test]
fn etcds_lines_turn_out_to_have_been_within_a_boot() {
    let mut log = Following::within(|log| Scope { boot: Some(0), ..Scope::whole(log) });
    let slow_disk =
        |at: f64| format!("2026-04-20 {} W | wal: sync duration of 3.5s, expected less than 1s\n", clock(at, 6));
    log.live.append(ETCD, each_second(1010.0, 5000, slow_disk).as_bytes());
    assert_eq!(log.kinds_after(&running()), json!([]));
    assert_ne!(log.kinds_after(&line('I', 7000.0, "routine")), json!([]));
}

#[test]
fn a_trouble_that_is_back_is_not_said_to_have_stayed_away() {
    let errors = |start| each_second(start, 10, |at| line('E', at, FULL));
    let mut log = Following::whole();
    assert_holds(&log.said_after(&(running() + &errors(1000.0) + &routine(3000.0))), &["not in the log's last"]);
    assert!(!log.said_after(&errors(3010.0)).contains("not in the log's last"));
}

#[test]
fn a_window_is_silent_only_until_it_has_a_line() {
    let mut log = Following::within(|log| {
        let start = log.span().unwrap().start;
        Scope {
            window: Some(Interval::new(start + Micros::seconds(100), start + Micros::seconds(1000))),
            ..Scope::whole(log)
        }
    });
    let mut said_after = |text: String| no_findings(&log.analysis_after(&text)).text;
    assert_holds(&said_after(running()), &["Nothing was logged in this window"]);
    assert_holds(&said_after(line('I', 999.9, "routine")), &["No problem shows in this window, but newer"]);
}

#[test]
fn a_window_that_slides_leaves_a_trouble_behind() {
    let mut log = Following::within(|log| {
        let end = log.span().unwrap().end;
        Scope { window: Some(Interval::new(end - Micros::seconds(600), end + Micros(1))), ..Scope::whole(log) }
    });
    assert_eq!(log.kinds_after(&running()), json!([]));
    assert_eq!(log.kinds_after(&(line('E', 1010.0, FULL) + &routine(1020.0))), json!(["etcd-full"]));
    assert_eq!(log.kinds_after(&routine(1609.0)), json!(["etcd-full"]));
    assert_eq!(log.kinds_after(&routine(1611.0)), json!([]));
}
