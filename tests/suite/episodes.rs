//! Episodes: the stretches that stand out of a log's baseline, and a window against the rest.

use std::ops::Range;
use std::process::Command;

use chrono::{NaiveTime, Timelike};
use klogscope::source::synthetic::{Day, FLOODER, Incident, LOCKED_OUT};
use serde_json::{Value, json as value};

use crate::support::viewer::Viewer;
use crate::support::*;

const TOLERANCE: f64 = 180.0;

/// The seconds since midnight of an ISO time.
fn seconds(time: &Value) -> f64 {
    NaiveTime::parse_from_str(&time.as_str().unwrap()[11..19], "%T").unwrap().num_seconds_from_midnight().into()
}

#[track_caller]
fn episode_at(episodes: &Value, span: Range<f64>) -> &Value {
    let is_near = |time: &Value, truth: f64| (seconds(time) - truth).abs() <= TOLERANCE;
    let found = items(episodes).iter().find(|it| is_near(&it["start"], span.start) && is_near(&it["end"], span.end));
    found.unwrap_or_else(|| panic!("no episode at {span:?} in {episodes:#}"))
}

fn text(episode: &Value) -> &str {
    episode["text"].as_str().unwrap()
}

fn episodes(log: impl AsRef<[u8]>) -> Value {
    report(log)["episodes"].take()
}

fn quiet_day(seed: u64, per_second: f64) -> Day {
    Day { seed, per_second, incidents: Vec::new() }
}

fn http(at: f64, verb: &str, uri: &str, latency: &str, agent: &str, code: u16) -> String {
    let fields = format!(r#"latency="{latency}" userAgent="{agent}/1.0" audit-ID="a" srcIP="192.0.2.1:1" resp={code}"#);
    line('I', at, &format!(r#""HTTP" verb="{verb}" URI="{uri}" {fields}"#))
}

/// A request every two seconds for three hours, and whatever `more` gives for each of those times.
fn steady(more: impl Fn(u32) -> String) -> String {
    let get = |at: u32| http(at.into(), "GET", "/api/v1/nodes/a", "3ms", "kubelet", 200) + &more(at);
    (0..10_800).step_by(2).map(get).collect()
}

fn list(at: u32, code: u16) -> String {
    http(at.into(), "LIST", "/api/v1/pods", "9ms", "operator", code)
}

#[test]
fn a_days_incidents_are_its_episodes_and_name_their_culprits() {
    for seed in 1..=3 {
        let day = Day { seed, per_second: 0.12, ..Day::sample() };
        let found = episodes(day.audit_log());
        assert_eq!(items(&found).len(), 3, "{found:#}");
        for (incident, span) in day.incidents {
            let episode = episode_at(&found, span);
            let (user, words) = match incident {
                Incident::Flood => (value!(FLOODER), ["billing:exporter listed secrets at", "got 429"]),
                Incident::LostRole => (value!(LOCKED_OUT), ["ci:runner", "got 403"]),
                Incident::SlowStorage => (Value::Null, ["writes", "slow"]),
            };
            assert_eq!(episode["user"], user);
            assert_holds(text(episode), &words);
        }
        assert_eq!(found[2]["user"], LOCKED_OUT, "refusals that harm nobody else come last");
    }
}

#[test]
fn a_day_with_a_cycle_and_no_incident_has_none() {
    for seed in 0..12 {
        let per_second = [0.01, 0.03, 0.1][seed as usize % 3];
        assert_eq!(episodes(quiet_day(seed, per_second).audit_log()), value!([]), "seed {seed}");
    }
}

#[test]
fn a_gap_in_the_log_does_not_make_the_rest_stand_out() {
    let day = quiet_day(1, 0.2).audit_log();
    let is_kept = |line: &&str| ["T13:", "T23:"].iter().any(|hour| line.contains(hour));
    assert_eq!(episodes(day.split_inclusive('\n').filter(is_kept).collect::<String>()), value!([]));
}

#[test]
fn probes_watches_that_end_together_and_surges_by_the_clock_are_no_episodes() {
    let probes = steady(|at| http(at.into(), "GET", "/readyz", "1ms", "kube-probe", 500).repeat(usize::from(at < 60)));
    let watches = steady(|at| {
        let watch = http(at.into(), "WATCH", "/api/v1/pods?watch=true", "8m1s", "kubelet", 200);
        watch.repeat(if (5000..5100).contains(&at) { 40 } else { 0 })
    });
    let resyncs = steady(|at| list(at, 200).repeat(if at % 900 < 90 { 9 } else { 0 }));
    for log in [probes, watches, resyncs] {
        assert_eq!(episodes(log), value!([]));
    }
}

#[test]
fn a_log_that_is_bad_throughout_has_one_and_no_all_clear() {
    let log = steady(|at| list(at, 429));
    let found = episodes(&log);
    assert_eq!(column(&found, "text"), value!(["5,400 requests from operator got 429 in 3h00m."]));
    assert_eq!(found[0]["client"], "operator");
    assert_eq!(items(&episodes(steady(|at| list(at, 503).repeat(usize::from(at % 900 < 60))))).len(), 1);
}

#[test]
fn a_surge_that_harms_nobody_still_rules_out_the_all_clear() {
    let folder = Folder::new();
    let log = steady(|at| list(at, 200).repeat(if (3600..4200).contains(&at) { 5 } else { 0 }));
    let (_, out, _) = run(&["report", &folder.write("apiserver.log", log)]);
    assert_holds(&out, &["Episodes (1)", "02:00:00–02:09:58: operator listed pods at 5.0× all other traffic for 10m."]);
    assert!(!out.contains("calls for attention"), "{out}");
}

#[test]
fn an_hour_with_three_times_the_traces_stands_out() {
    let slow = |at: f64| trace(at, at + 0.6, r#""Get" url:/api/v1/nodes/a,user-agent:kubelet/1.0,verb:GET"#, &[]);
    let is_slow = |at: &u32| at.is_multiple_of(if (14_400..18_000).contains(at) { 20 } else { 60 });
    let found = episodes((0..43_200).filter(is_slow).map(|at| slow(at.into())).collect::<String>());
    assert_eq!(items(&found).len(), 1, "{found:#}");
    episode_at(&found, 18_000.0..21_600.0);
}

#[test]
fn a_cause_leads_its_episode_and_a_healthy_boot_has_none() {
    let found = episodes(ETCD_FULL);
    assert_eq!(items(&found).len(), 1);
    assert_holds(text(&found[0]), &["etcd's database is full"]);
    assert_eq!(episodes(HEALTHY), value!([]));
}

#[test]
fn a_cause_that_comes_back_is_counted_in_each_episode() {
    let full = |at: u32| line('E', at.into(), "Failed to update lease: etcdserver: mvcc: database space exceeded");
    let log = steady(|at| full(at).repeat(usize::from((1000..1020).contains(&at) || (8000..8060).contains(&at))));
    let found = episodes(log);
    assert_eq!(items(&found).len(), 2);
    assert_holds(text(&found[0]), &["refused 30 writes"]);
    assert_holds(text(&found[1]), &["refused 10 writes"]);
}

#[test]
fn a_window_lists_the_episodes_that_touch_it_and_what_it_has_more_of() {
    let log = steady(|at| match at {
        3600..4200 => list(at, 429).repeat(4) + &line('I', at.into(), &format!("queue is full after {at} tries")),
        9000..9300 => list(at, 500),
        _ => String::new(),
    });
    let folder = Folder::new();
    let path = folder.write("apiserver.log", log);
    let whole = json("report", &[&path]);
    let part = json("report", &["--since", "02:05", "--until", "02:10", &path]);
    assert_eq!(items(&whole["episodes"]).len(), 2);
    assert_eq!(part["episodes"], value!([whole["episodes"][0]]));
    assert_eq!(whole["against_rest"], value!([]));
    assert_eq!(column(&part["against_rest"], "facet"), value!(["client", "resource", "status", "message"]));
    let status = find(&part["against_rest"], "value", "429");
    assert_eq!(status["count"], 600);
    assert_near(&status["times"], 35.0, 0.1);
}

#[test]
fn one_key_steps_through_episodes_and_only_a_long_log_leads_with_one() {
    let day = Day { per_second: 0.1, ..Day::sample() };
    let mut viewer = Viewer::new(&[load(day.audit_log())], (140, 40));
    assert_holds(&viewer.screen(), &["billing:exporter listed secrets", "episode 1/3"]);
    assert_holds(&viewer.press("!"), &["Episode 1/3", "vs rest", ">999×  billing:exporter"]);
    assert_eq!(viewer.browse().window, Some(viewer.browse().episodes()[0].span));
    assert_holds(&viewer.press("! ! Enter"), &["ci:runner", "episode 3/3"]);
    assert_holds(&viewer.press("!"), &["Episode 1/3"]);
    // From within the second, the key goes to all of that one.
    assert_holds(&viewer.press("! Esc z !"), &["Episode 2/3"]);
    assert_holds(&Viewer::new(&[load(ETCD_FULL)], (140, 40)).screen(), &["finding 1/"]);
    assert_holds(&Viewer::new(&[load(HEALTHY)], (140, 40)).press("!"), &["Nothing stands out"]);
}

#[test]
fn the_demo_has_three_episodes() {
    let (status, out, _) = run(&["demo", "incident"]);
    assert_eq!(status, 0);
    assert_holds(&out, &["Episodes (3)", "billing:exporter listed secrets"]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_incidents_of_a_made_day_are_found_where_they_were_put() {
    let folder = Folder::new();
    let path = folder.path("audit.log");
    for seed in ["1", "2", "3", "4", "5"] {
        let made =
            Command::new(shared("../tools/make-audit-log")).args(["12", &path, "--seed", seed]).output().unwrap();
        let truth: Value = serde_json::from_slice(&made.stdout).unwrap();
        let found = json("report", &[&path])["episodes"].take();
        assert_eq!(items(&found).len(), 3, "{found:#}");
        for incident in items(&truth["incidents"]) {
            let episode = episode_at(&found, seconds(&incident["start"])..seconds(&incident["end"]));
            assert_eq!(episode["user"], incident["user"]);
            if let Some(user) = incident["user"].as_str() {
                assert_holds(text(episode), &[user.trim_start_matches("system:serviceaccount:")]);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn recordings_have_the_episodes_that_they_were_made_for() {
    for (version, throttled) in [("1.29.4", 146), ("1.34.3", 150)] {
        for file in ["", "/audit.log"] {
            let found = json("report", &[&shared(&format!("faults/{version}-throttled{file}"))])["episodes"].take();
            assert_eq!(column(&found, "user"), value!(["amber-operator"]));
            assert_holds(text(&found[0]), &[&format!("{throttled} requests from amber-operator got 429")]);
        }
        assert_eq!(json("report", &[&shared(&format!("faults/{version}-healthy"))])["episodes"], value!([]));
        assert_eq!(items(&json("report", &[&shared(&format!("faults/{version}-etcd-lost"))])["episodes"]).len(), 1);
    }
    let stalled = json("report", &[&shared("kubeadm/boot-3.log")]);
    assert_eq!(stalled["episodes"][0]["text"], "A storage stall of 3.6s held 29 requests.");
}

#[test]
fn retries_that_come_a_little_over_a_minute_apart_are_one_episode() {
    let error =
        r#""Unable to authenticate the request" err="[invalid bearer token, service account token has expired]""#;
    let retries: String = (0..5).map(|retry| line('E', f64::from(retry) * 60.3, error)).collect();
    let episodes = &report(retries)["episodes"];
    assert_eq!(episodes.as_array().unwrap().len(), 1);
    assert_holds(episodes[0]["text"].as_str().unwrap(), &["5 requests failed to authenticate"]);
}

#[test]
fn each_burst_of_a_cause_is_told_in_the_words_of_its_own_lines() {
    let burst = |start: f64, error: &str| -> String {
        (0..30).map(|second| line('E', start + f64::from(second), error)).collect()
    };
    let with_size =
        "rpc error: code = ResourceExhausted desc = trying to send message larger than max (3000000 vs. 2097152)";
    let told =
        report(burst(0.0, with_size) + &burst(7200.0, "etcdserver: request is too large"))["episodes"].to_string();
    assert_holds(&told, &["30 writes of up to 3.0 MB", "etcd refused 30 writes as too large"]);
}

#[test]
fn a_verb_that_comes_only_at_the_end_of_a_long_log_has_a_usual_latency_too() {
    let request = |index: u32| {
        let is_list = index >= 20_000 && index.is_multiple_of(3);
        let (path, latency) = if is_list { ("pods", "400ms") } else { ("nodes/a", "2ms") };
        let request = format!(r#"verb="GET" URI="/api/v1/{path}" latency="{latency}" userAgent="backup/1" resp=200"#);
        line('I', f64::from(index), &format!(r#""HTTP" {request}"#))
    };
    assert_eq!(report((0..20_400).map(request).collect::<String>())["episodes"], serde_json::json!([]));
}
