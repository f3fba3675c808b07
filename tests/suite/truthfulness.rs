//! The product claims what the log shows, and no more.

use klogscope::analysis::{Analysis, Scope};
use serde_json::{Value, json};

use crate::support::*;

fn case(name: &str) -> Value {
    json("report", &[&shared(&format!("cases/{name}"))])
}

fn kinds(report: &Value) -> Value {
    column(&report["findings"], "kind")
}

fn text_of<'a>(report: &'a Value, kind: &str) -> &'a str {
    find(&report["findings"], "kind", kind)["text"].as_str().unwrap()
}

fn has_finding(report: &Value, kind: &str) -> bool {
    items(&report["findings"]).iter().any(|finding| finding["kind"] == kind)
}

/// The lines of a server that starts at 0 and is ready at `ready`.
fn boot(version: &str, ready: f64) -> String {
    [
        line('I', 0.0, "external host was not specified, using 10.0.0.1"),
        line('I', 0.0, &format!("Version: {version}")),
        line('I', 0.2, "Using reconciler: lease"),
        line('I', 0.5, "Serving securely on [::]:6443"),
        line('I', ready, "all system priority classes are created successfully or already exist."),
    ]
    .concat()
}

/// An audit event of a list by `client`, with `more` members added.
fn audit(start: f64, end: f64, client: &str, more: Value) -> String {
    let mut event = json!({
        "kind": "Event",
        "auditID": format!("{client}-{start}-{end}"),
        "stage": "ResponseComplete",
        "requestURI": "/api/v1/pods?limit=500",
        "verb": "list",
        "userAgent": format!("{client}/1"),
        "requestReceivedTimestamp": format!("2026-04-20T{}Z", clock(start, 6)),
        "stageTimestamp": format!("2026-04-20T{}Z", clock(end, 6)),
    });
    for (key, value) in more.as_object().unwrap() {
        event[key] = value.clone();
    }
    format!("{event}\n")
}

fn etcd_time(duration: &str) -> Value {
    json!({ "annotations": { "apiserver.latency.k8s.io/etcd": duration } })
}

fn report_with_audit(apiserver: &str, audit: &str) -> Value {
    report_of(&load_all(&[("api.log", apiserver.as_bytes()), ("audit.log", audit.as_bytes())]))
}

fn storage_wait(start: f64, end: f64, client: &str) -> String {
    let head = format!("\"List\" audit-id:{start}{client},url:/api/v1/pods,user-agent:{client}/1");
    trace(start, end, &head, &[span("\"List(recursive=true) etcd3\" key:/pods,limit:0,continue:", start, end) + "]"])
}

#[test]
fn only_a_slow_part_of_a_request_is_a_slow_request() {
    let conversion = "\"Call conversion webhook\" custom-resource-definition:widgets.a.test,object-count:1";
    let known = [
        ("\"Get\" audit-id:a,url:/api/v1/namespaces/a/pods/b/log", 9.0, 0),
        ("\"Get /api/v1/namespaces/a/pods/b/log\"", 9.0, 0),
        ("\"Get\" audit-id:a,url:/api/v1/namespaces/a/configmaps/log", 9.0, 1),
        ("\"Call Audit Events webhook\" name:webhook,event-count:2", 9.0, 0),
        ("\"Some Future Loop\" size:1", 9.0, 0),
        ("\"Some Future Step\" audit-id:a", 9.0, 1),
        ("\"cacher list\" type:pods", 9.0, 1),
        (conversion, 0.1, 0),
        (conversion, 0.6, 1),
    ];
    for (head, duration, slow) in known {
        let report = report(trace(0.0, duration, head, &[]));
        assert_eq!([&report["traces"], &report["slow_request_count"]], [1, slow], "{head}");
    }
}

#[test]
fn a_flood_is_no_stall_but_a_long_wait_for_storage_is() {
    let stalls = |clients: usize, longest_wait: &str| {
        let mut log = audit(0.0, 9.0, "client0", etcd_time(longest_wait));
        for index in 1..40 {
            let client = format!("client{}", index % clients);
            log += &audit(index as f64 / 100.0, 10.0, &client, etcd_time("20ms"));
        }
        report(log)["stall_count"].clone()
    };
    assert_eq!(stalls(1, "1s"), 0);
    assert_eq!(stalls(1, "8s"), 1);
    assert_eq!(stalls(4, "1s"), 1);
    assert_eq!(stalls(4, "20ms"), 0);
}

#[test]
fn the_stalls_around_a_flood_keep_their_own_requests() {
    let burst = |start: f64, requests: usize, wait: &str| -> String {
        (0..requests)
            .map(|index| audit(start + index as f64 / 100.0, start + 10.0, "client", etcd_time(wait)))
            .collect()
    };
    let flood = audit(100.0, 110.0, "client", etcd_time("1s")) + &burst(100.1, 39, "20ms");
    let analysis = Analysis::of(Scope::whole(load(burst(0.0, 3, "9s") + &flood + &burst(200.0, 2, "9s"))));
    let stalls: Vec<_> = (0..45).map(|request| analysis.stalls.of_request(request)).collect();
    assert_eq!(stalls, [vec![Some(0); 3], vec![None; 40], vec![Some(1); 2]].concat());
}

#[test]
fn stalls_and_floods_are_told_apart_in_whatever_order_their_requests_come() {
    let mut random = fastrand::Rng::with_seed(1);
    let is_flood = |cluster: u32| cluster % 3 == 1;
    let mut events = Vec::new();
    for cluster in 0..60 {
        let start = f64::from(cluster * 20);
        let wait = if is_flood(cluster) { "200ms" } else { "9s" };
        events.extend((0..4).map(|index| audit(start + f64::from(index) / 10.0, start + 10.0, "a", etcd_time(wait))));
    }
    random.shuffle(&mut events);
    let analysis = Analysis::of(Scope::whole(load(events.concat())));
    let first = analysis.requests().map(|request| request.span.start).min().unwrap();
    let mut is_in_stall = analysis.stalls.overlap_test();
    assert_eq!((analysis.rows.len(), analysis.stalls.all.len()), (240, 40));
    for (index, request) in analysis.requests().enumerate() {
        let cluster = ((request.span.start - first).as_seconds() / 20.0) as u32;
        let stalls_before = (0..cluster).filter(|&earlier| !is_flood(earlier)).count();
        assert_eq!(analysis.stalls.of_request(index), if is_flood(cluster) { None } else { Some(stalls_before) });
        assert_eq!(is_in_stall(request.span), !is_flood(cluster));
    }
}

/// Each stall's length and number of requests. A request is its start, end, client and wait for etcd.
fn stalls_of(requests: impl Iterator<Item = (f64, f64, &'static str, &'static str)>) -> Vec<(f64, u32)> {
    let mut requests: Vec<_> = requests.collect();
    requests.sort_by(|one, other| one.1.total_cmp(&other.1));
    let events = requests.iter().map(|&(start, end, client, wait)| audit(start, end, client, etcd_time(wait)));
    let analysis = Analysis::of(Scope::whole(load(events.collect::<String>())));
    for (index, stall) in analysis.stalls.all.iter().enumerate() {
        assert_eq!(analysis.stalls.requests_of(index).count(), stall.requests as usize);
    }
    analysis.stalls.all.iter().map(|stall| (stall.span.duration().as_seconds(), stall.requests)).collect()
}

#[test]
fn a_stall_within_a_flood_has_its_own_length_and_requests() {
    let flood = |seconds: f64| {
        (0..600).map(|index| f64::from(index) / 2.0).map(move |start| (start, start + seconds, "flood", "1ms"))
    };
    let held = |start: f64, count: u32| {
        (0..count).map(move |index| (start + f64::from(index) / 10.0, start + 6.0, "other", "5.5s"))
    };
    assert_eq!(stalls_of(flood(15.0).chain(held(100.0, 5))), [(6.0, 5)]);
    // Nine of the flood's requests lie within each wait.
    assert_eq!(stalls_of(flood(2.0).chain(held(100.0, 5)).chain(held(280.0, 1))), [(6.0, 14), (6.0, 10)]);
    let wait_of = |index: u32| if index == 3 { "150ms" } else { "1ms" };
    let second_flood = (0..30).map(|index| (f64::from(index * 10), f64::from(index * 10 + 15), "b", wait_of(index)));
    assert_eq!(stalls_of(flood(15.0).chain(second_flood)), []);
    let chained = (0..60).flat_map(|index| held(f64::from(index * 5), 1));
    assert_eq!(stalls_of(flood(15.0).chain(chained)), [(301.0, 60)]);
}

#[test]
fn one_clients_reads_beside_its_long_write_are_no_flood() {
    let writes = [(0.0, 10.0, "a", "10s"), (9.0, 9.99, "a", "990ms")];
    let reads = (1..=30).map(|index| (f64::from(index) / 100.0, 10.25, "a", "1ms"));
    assert_eq!(stalls_of(reads.chain(writes)), [(10.25, 32)]);
}

#[test]
fn requests_that_queued_during_a_stall_are_part_of_it() {
    let waits = json!({ "annotations": {
        "apiserver.latency.k8s.io/etcd": "4s", "apiserver.latency.k8s.io/apf-queue-wait": "5.5s",
    } });
    let log = audit(0.0, 10.0, "a", waits.clone()) + &audit(0.1, 10.0, "b", waits);
    assert_eq!(report(log)["stall_count"], 1);
}

#[test]
fn a_request_that_was_writing_its_response_is_no_part_of_a_stall() {
    let head = "\"List\" audit-id:a,url:/api/v1/pods,user-agent:a/1";
    let writing = trace(2.0, 1000.0, head, &[step("Writing http response done", 3.0, 1000.0)]);
    let waits = storage_wait(500.0, 506.0, "b") + &storage_wait(501.0, 506.0, "c");
    let analysis = Analysis::of(Scope::whole(load(waits + &writing)));
    assert_eq!(analysis.rows.len(), 3);
    assert_eq!(analysis.stalls.total().as_seconds(), 6.0);
}

#[test]
fn a_reports_filter_selects_a_slow_request_by_all_of_its_records() {
    let folder = Folder::new();
    let traces = boot("v1.28.1", 1.0) + &storage_wait(10.0, 15.0, "a") + &storage_wait(20.0, 22.0, "b");
    let ended = |start, end, client: &str, code: u16| {
        audit(start, end, client, json!({ "auditID": format!("{start}{client}"), "responseStatus": { "code": code } }))
    };
    let server = folder.write("api.log", traces);
    let audited = folder.write("audit.log", ended(10.0, 15.0, "a", 500) + &ended(20.0, 22.0, "b", 200));
    for (filter, count) in [("code:5xx", 1), ("!code:5xx", 1), ("code:404", 0), ("etcd3", 2)] {
        let report = json("report", &["--filter", filter, &server, &audited]);
        assert_eq!(report["slow_request_count"], count, "{filter}");
    }
    let status = |filter| run(&["report", "--filter", filter, "--fail-if", "slowest>3s", &server, &audited]).0;
    assert_eq!([status("code:500"), status("code:200")], [1, 0]);
}

#[test]
fn a_stall_names_the_servers_that_it_held_and_no_other() {
    let idle = from_process(&(boot("v1.28.1", 1.0) + &line('I', 20.0, "x")), 2);
    let first = boot("v1.28.1", 1.0) + &storage_wait(10.0, 15.0, "a");
    let second = from_process(&(boot("v1.28.1", 1.1) + &storage_wait(11.0, 15.5, "b")), 3);
    let logs = [("one.log", first.as_bytes()), ("two.log", second.as_bytes()), ("idle.log", idle.as_bytes())];
    let report = report_of(&load_all(&logs));
    let text = text_of(&report, "storage-stall");
    assert_holds(text, &["one.log", "two.log"]);
    assert!(!text.contains("idle.log"), "{text}");
}

#[test]
fn an_audited_webhook_failure_counts_once() {
    let error = "failed calling webhook \"closed.test\": failed to call webhook: connection refused";
    let closed = json!({ "responseStatus": { "code": 500, "message": format!("Internal error occurred: {error}") } });
    let annotations = json!({ "failed-open.validating.webhook.admission.k8s.io/round_0_index_0": "open.test" });
    let events = [
        audit(5.0, 5.1, "a", closed.clone()),
        audit(5.1, 5.2, "a", closed),
        audit(6.0, 6.1, "a", json!({ "annotations": annotations })),
        // A client can put any text in its object.
        audit(7.0, 7.1, "a", json!({ "requestObject": { "annotations": annotations, "message": error } })),
    ]
    .concat();
    let alone = report(&events);
    assert_eq!(column(&alone["webhooks"], "calls"), json!([2, 1]));
    assert_eq!(column(&alone["webhooks"], "outcome"), json!(["failed-closed", "failed-open"]));
    assert_eq!(column(&alone["webhooks"], "cause"), json!(["connection-refused", "unknown"]));

    let warning = line('W', 5.09, &format!("Failed calling webhook, failing closed closed.test: {error}"));
    let apiserver = boot("v1.28.1", 1.0) + &warning;
    assert_eq!(report_with_audit(&apiserver, &events)["webhook_failure_count"], 3);
}

#[test]
fn a_heavy_clients_share_adds_up_with_the_list() {
    let mut log = boot("v1.28.1", 1.0) + &storage_wait(2.0, 3.0, "a") + &storage_wait(2.1, 3.1, "b");
    for index in 1..=6 {
        let start = f64::from(index) * 10.0;
        log += &storage_wait(start, start + 1.0, "greedy");
    }
    assert_holds(text_of(&report(log), "heavy-client"), &["greedy made 6 of the 6", "8 were slow in all"]);
}

#[test]
fn a_client_is_busy_by_its_rate() {
    let sent_every = |spacing: f64| {
        let starts = (0..1000).map(|index| f64::from(index) * spacing);
        report(starts.map(|start| audit(start, start + 0.001, "poller", json!({}))).collect::<String>())
    };
    assert_eq!(kinds(&sent_every(2.0)), json!([]));
    assert_holds(text_of(&sent_every(0.01), "heavy-client"), &["poller sent 1,000 of the 1,000", "within 10.0s"]);
}

#[test]
fn hidden_traces_advise_only_what_would_help() {
    let advises_audit_log =
        |report: Value| find(&report["findings"], "kind", "traces-hidden").to_string().contains("open its audit log");
    let known =
        [("v1.33.2", true), ("v1.34.6+k3s1", false), ("v1.34.7", true), ("v1.35.3-eks-1", false), ("v1.35.4", true)];
    for (version, helps) in known {
        assert_eq!(advises_audit_log(report(boot(version, 1.0))), helps, "{version}");
    }
    let apiserver = boot("v1.33.2", 1.0);
    assert!(!advises_audit_log(report_with_audit(&apiserver, &audit(2.0, 2.1, "a", json!({})))));
    assert!(!has_finding(&report_with_audit(&apiserver, &audit(2.0, 3.0, "a", etcd_time("900ms"))), "traces-hidden"));
    assert!(!has_finding(&report(line('I', 0.0, "Version: v1.33.2")), "traces-hidden"));
}

#[test]
fn a_comparison_without_traces_rules_out_no_stall() {
    let compared = |version: &str| {
        let folder = Folder::new();
        run(&["compare", &folder.write("a.log", boot(version, 1.0)), &folder.write("b.log", boot(version, 9.0))]).1
    };
    assert_holds(&compared("v1.33.2"), &["without traces", "--v=2", "unknown"]);
    assert!(!compared("v1.28.1").contains("without traces"));
}

#[test]
fn without_an_apiserver_requests_and_webhooks_are_unknown() {
    let folder = Folder::new();
    let scheduler = folder.write("other.log", line('I', 0.0, "\"Starting Kubernetes Scheduler\""));
    assert_holds(&run(&["report", &scheduler]).1, &["Slow requests are unknown", "Webhook failures are unknown"]);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn streams_and_internal_work_are_not_slow_requests() {
    for name in ["logs-follow.log", "audit-sink-traces.log", "conversion-quick.log"] {
        assert_eq!(case(name)["slow_request_count"], 0, "{name}");
    }
    assert_eq!(column(&case("internal-traces.log")["slow_requests"], "name"), json!(["WatchList"]));
    let (_, text, _) = run(&["report", &shared("cases/traces-of-others.txt")]);
    assert_holds(&text, &["not counted: 1 trace in kube-proxy"]);
    assert_eq!(case("traces-of-others.txt")["traces"], 1);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn what_nobody_could_act_on_is_no_finding() {
    for name in ["idle-client.log", "one-small-list.log", "logs-follow.log"] {
        assert_eq!(kinds(&case(name)), json!([]), "{name}");
    }
}

#[test]
#[ignore = "reads ../shared/logs"]
fn the_fate_of_a_write_is_not_guessed() {
    let report = case("webhook-outcomes.log");
    assert_holds(text_of(&report, "webhook-failing"), &["failed 4 times", "do not show whether those writes"]);
    assert_holds(text_of(&report, "webhook-slow"), &["3 writes", "do not show whether it allowed or denied"]);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn conversions_and_etcd_reads_are_named() {
    assert_holds(
        text_of(&case("conversion-slow.log"), "webhook-slow"),
        &["conversion webhook for widgets.example.test", "3 times", "the longest 3.0s"],
    );
    let reads = case("get-etcd3.log");
    assert_holds(text_of(&reads, "storage-stall"), &["7.0s", "3 requests"]);
    assert_near(&reads["slow_requests"][0]["time"]["storage_s"], 5.0, 0.01);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn recorded_runs_blame_the_right_party() {
    let flood = json("report", &[&shared("faults/1.29.4-throttled")]);
    assert_eq!(flood["stall_count"], 0);
    assert_holds(&flood["findings"][0].to_string(), &["amber-operator"]);

    let log = shared("captured/1.34.3-v3-audit/apiserver.log");
    let audit = shared("captured/1.34.3-v3-audit/audit.log");
    let alone = json("report", &[&audit]);
    assert!(!has_finding(&alone, "heavy-client"));
    // 14 admission calls failed closed, 19 failed open, and one conversion failed.
    assert_eq!(alone["webhook_failure_count"], 34);
    assert_eq!(json("report", &[&log, &audit])["webhook_failure_count"], 71);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn the_ha_stall_names_both_servers() {
    let report = json("report", &[&shared("public/kubeadm-v1.20-ha-clusterinfo-sections.log")]);
    let naming_both =
        |finding: &Value| ["controller1", "controller2"].iter().all(|name| finding["text"].to_string().contains(name));
    assert!(items(&report["findings"]).iter().any(naming_both));
}
