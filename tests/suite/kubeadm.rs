//! The five kubeadm boots, against the figures in their README.

use serde_json::{Value, json};

use crate::support::*;

fn path(boot: usize) -> String {
    shared(&format!("kubeadm/boot-{boot}.log"))
}

fn kinds(report: &Value, kind: &str) -> usize {
    items(&report["findings"]).iter().filter(|finding| finding["kind"] == kind).count()
}

#[test]
#[ignore = "reads ../shared/logs"]
fn every_figure_of_every_boot() {
    let known = [
        (173, [137, 33, 3], 5, [0.968, 1.552, 3.277, 57.396]),
        (173, [137, 33, 3], 5, [1.935, 1.695, 3.531, 63.786]),
        (175, [139, 33, 3], 7, [0.744, 1.808, 3.730, 53.064]),
        (253, [216, 33, 4], 84, [3.552, 1.772, 9.883, 101.575]),
        (169, [134, 33, 2], 2, [0.603, 2.565, 4.398, 69.723]),
    ];
    for (index, (events, [info, warning, error], traces, seconds)) in known.into_iter().enumerate() {
        let report = json("report", &[&path(index)]);
        assert_eq!(report["severities"], json!({ "info": info, "warning": warning, "error": error, "fatal": 0 }));
        assert_eq!([&report["events"], &report["traces"], &report["slow_request_count"]], [events, traces, traces]);
        let [boot] = items(&report["boots"]) else { panic!("one boot") };
        let found =
            [&report["slow_requests"][0]["duration_s"], &boot["serving_s"], &boot["ready_s"], &boot["duration_s"]];
        found.into_iter().zip(seconds).for_each(|(found, known)| assert_near(found, known, 0.0006));
        assert_eq!(column(&report["webhooks"], "cause"), json!(["service-not-found", "connection-refused"]));
        assert_eq!(column(&report["webhooks"], "outcome"), json!(["failed-open", "failed-open"]));
        assert_eq!(column(&report["webhooks"], "calls"), json!([1, 1]));
    }
}

#[test]
#[ignore = "reads ../shared/logs"]
fn time_is_merged_and_never_summed() {
    let report = json("report", &[&path(3)]);
    let time = |trace: u64| &find(&report["slow_requests"], "trace_ids", json!([trace]))["time"];
    assert_eq!(time(1661973633)["storage_s"], 1.024);
    assert_eq!(time(236465464)["storage_s"], 0.533);
    assert_eq!([&time(1710990109)["storage_s"], &time(1710990109)["unknown_s"]], [0.0, 2.504658]);
    assert_near(&report["stalls"][0]["duration_s"], 3.68, 0.005);
    assert_holds(report["findings"][0]["text"].as_str().unwrap(), &["5.1s during bootstrap", "34 requests"]);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn findings_blame_the_early_webhook_and_only_boot_three_stalls() {
    for boot in 0..5 {
        let (report, events) = (json("report", &[&path(boot)]), events_of(&load(std::fs::read(path(boot)).unwrap())));
        let evidence = items(&find(&report["findings"], "kind", "webhook-before-backend")["events"]);
        let cited: String = evidence.iter().map(|id| events[number(id) as usize]["message"].to_string()).collect();
        assert_holds(&cited, &["allocated clusterIPs", "not found", "connection refused"]);
        assert_eq!(kinds(&report, "storage-stall") > 0, boot == 3);
        assert_eq!(kinds(&report, "heavy-client") + kinds(&report, "webhook-failing"), 0);
        assert!(!report["findings"].to_string().contains("Skipping"));
    }
}

#[test]
#[ignore = "reads ../shared/logs"]
fn boot_one_against_boot_three() {
    let compared = json("compare", &[&path(1), &path(3)]);
    assert_near(&find(&compared["phases"], "name", "bootstrap")["delta_s"], 6.277, 0.005);
    assert_near(&find(&compared["segments"], "to", "ready")["b_stalled_s"], 5.05, 0.005);
    let largest = items(&compared["segments"])
        .iter()
        .max_by(|one, other| number(&one["delta_s"]).total_cmp(&number(&other["delta_s"])))
        .unwrap();
    assert_eq!(largest["to"], "service:envoy-gateway-system/envoy-gateway");
    assert_near(&largest["delta_s"], 27.47, 0.005);
    assert_holds(
        &find(&compared["findings"], "kind", "unexplained-gap").to_string(),
        &["27.47s", "not explained by the log"],
    );
    let [only] = items(&compared["only_in_b"]) else { panic!("one message") };
    assert_holds(only["template"].as_str().unwrap(), &["while syncing ConfigMap"]);
    assert_eq!(compared["only_in_a"], json!([]));
}

#[test]
#[ignore = "reads ../shared/logs"]
fn segments_add_up_for_every_pair() {
    for (a, b) in (0..5).flat_map(|a| (0..5).map(move |b| (a, b))) {
        let compared = json("compare", &[&path(a), &path(b)]);
        let deltas: Vec<f64> = items(&compared["segments"]).iter().map(|segment| number(&segment["delta_s"])).collect();
        assert_near(
            &json!(deltas.iter().sum::<f64>()),
            number(&compared["b"]["duration_s"]) - number(&compared["a"]["duration_s"]),
            1e-6,
        );
        if a == b {
            assert!(deltas.iter().all(|&delta| delta == 0.0));
            assert_eq!([&compared["findings"], &compared["only_in_a"], &compared["only_in_b"]], [&json!([]); 3]);
        }
    }
}

#[test]
#[ignore = "reads ../shared/logs"]
fn the_slow_boot_lies_above_the_baseline() {
    let compared = json("compare", &[&path(0), &path(1), &path(2), &path(4), &path(3)]);
    assert_near(&compared["a"]["ready_s"], 3.531, 0.001);
    let bootstrap = find(&compared["baseline"], "name", "bootstrap");
    assert!(number(&bootstrap["max_s"]) < 2.0 && number(&bootstrap["b_s"]) > 8.0, "{bootstrap}");
}
