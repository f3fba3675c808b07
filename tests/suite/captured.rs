//! Recorded servers, against what was measured from outside them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

fn seconds(time: &Value) -> f64 {
    time.as_str().unwrap()[..26].parse::<chrono::NaiveDateTime>().unwrap().and_utc().timestamp_micros() as f64 / 1e6
}

fn check_boots(report: &Value, truth: &Value) {
    let (boots, lives) = (items(&report["boots"]), items(&truth["lives"]));
    assert_eq!(boots.len(), lives.len());
    for (index, (boot, life)) in boots.iter().zip(lives).enumerate() {
        let end = match life["signal"].as_str() {
            None => "fatal",
            Some("SIGTERM") => "shutdown",
            Some(_) if index + 1 < lives.len() => "vanished",
            Some(_) => "open",
        };
        assert_eq!(boot["end"], end);
        assert_eq!(boot["ready_s"].is_null(), life["ready"].is_null());
        if !life["ready"].is_null() {
            assert_near(
                &boot["ready_s"],
                seconds(&life["ready"]) - seconds(&boot["start"]),
                if life["kind"] == "cold" { 0.15 } else { 0.65 },
            );
        }
    }
}

fn check_calls(report: &Value, truth: &Value) {
    let mut expected = std::collections::BTreeMap::new();
    for call in items(&truth["webhook_calls"]) {
        let outcome = if call["failure_policy"] == "Ignore" { "failed-open" } else { "failed-closed" };
        let (outcome, cause) = match call["cause"].as_str().unwrap() {
            "denied" if call["kind"] == "validating" => ("denied", "denied"),
            "slow" | "denied" => continue,
            "unknown-authority" => (outcome, "certificate"),
            "http-500" => (outcome, "server-error"),
            "eof" => (outcome, "network"),
            cause => (outcome, cause),
        };
        *expected.entry(json!([call["name"], outcome, cause]).to_string()).or_insert(0.0) += 1.0;
    }
    let admissions = items(&report["webhooks"]).iter().filter(|group| group["kind"] == "admission");
    assert_eq!(
        expected,
        admissions
            .map(|group| (
                json!([group["name"], group["outcome"], group["cause"]]).to_string(),
                number(&group["calls"])
            ))
            .collect()
    );
    assert_eq!(
        items(&report["webhooks"]).iter().filter(|group| group["kind"] == "conversion").count(),
        items(&truth["conversion_calls"]).len()
    );
}

fn check_requests(report: &Value, truth: &Value) {
    assert_eq!(items(&report["stalls"]).len(), 2);
    for (stall, known) in items(&report["stalls"]).iter().rev().zip(items(&truth["stalls"])) {
        assert_near(&json!(seconds(&stall["start"])), seconds(&known["start"]), 0.3);
        assert_near(&stall["duration_s"], seconds(&known["end"]) - seconds(&known["start"]), 0.3);
    }
    for call in
        items(&truth["webhook_calls"]).iter().filter(|call| call["cause"] == "slow" || call["cause"] == "timeout")
    {
        let during =
            |request: &&Value| (seconds(&call["start"])..seconds(&call["end"])).contains(&seconds(&request["start"]));
        let [request] = items(&report["slow_requests"]).iter().filter(during).collect::<Vec<_>>()[..] else {
            panic!("one request for {call}")
        };
        assert!(number(&request["time"]["webhook_s"]) > 0.8 * number(&request["duration_s"]), "{request}");
    }
}

#[test]
#[ignore = "reads ../shared/logs"]
fn every_run_agrees_with_its_truth_alone_and_as_a_folder() {
    let runs: Vec<_> = std::fs::read_dir(shared("captured")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!runs.is_empty());
    for run in runs {
        let truth: Value = serde_json::from_slice(&std::fs::read(run.join("truth.json")).unwrap()).unwrap();
        for path in [run.join("apiserver.log"), run] {
            println!("{}", path.display());
            let report = json("report", &["--all", "--year", "2026", path.to_str().unwrap()]);
            check_boots(&report, &truth);
            check_calls(&report, &truth);
            if report["traces"] != 0 {
                check_requests(&report, &truth);
            } else if truth["scenario"] == "full" {
                assert_holds(&find(&report["findings"], "kind", "traces-hidden").to_string(), &["-v=2"]);
                assert_holds(
                    &find(&report["findings"], "kind", "request-timeouts").to_string(),
                    &["requests timed out"],
                );
            }
        }
    }
}

#[test]
#[ignore = "reads ../shared/logs"]
fn a_trace_its_http_line_and_its_audit_event_are_one_request() {
    let (log, audit) = (shared("captured/1.34.3-v3-audit/apiserver.log"), shared("captured/1.34.3-v3-audit/audit.log"));
    let (alone, both) = (json("report", &[&log]), json("report", &[&log, &audit]));
    assert_eq!(alone["slow_request_count"], both["slow_request_count"]);
    assert_eq!(items(&both["slow_requests"][0]["events"]).len(), 3);
    let ids = |report: &Value| {
        items(&report["slow_requests"])
            .iter()
            .filter_map(|request| request["audit_id"].as_str().map(str::to_owned))
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(ids(&json("report", &[&audit])), ids(&alone));
}

#[test]
#[ignore = "reads ../shared/logs"]
fn cold_and_warm_boots_compare_from_one_file() {
    let log = shared("captured/1.29.4-text/apiserver.log");
    let compared = json("compare", &[&log]);
    assert_eq!([&compared["a"]["end"], &compared["b"]["end"]], ["shutdown", "open"]);
    assert_eq!(compared, json("compare", &[&format!("{log}#1"), &log]));
    assert_holds(&compared["only_in_a"].to_string(), &["created PriorityClass"]);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn boots_compare_across_versions_and_with_a_dead_one() {
    let old = shared("captured/1.18.8-text/apiserver.log#1");
    assert_holds(
        &column(&json("compare", &[&old, &shared("captured/1.34.3-v2-json/apiserver.log#1")])["segments"], "to")
            .to_string(),
        &["serving", "ready", "end"],
    );
    assert_holds(
        &json("compare", &[&old, &shared("captured/1.29.4-etcd-down/apiserver.log")])["findings"][0].to_string(),
        &["boot-died", "B died", "connection refused"],
    );
}

#[test]
#[ignore = "reads ../shared/logs"]
fn a_captured_log_reads_the_same_in_every_form() {
    crate::forms::check_every_form(&std::fs::read_to_string(shared("captured/1.29.4-text/apiserver.log")).unwrap());
}
