//! What is broken is named first, and every warning and error is accounted for.

use klogscope::analysis::troubles::{Cover, Troubles};
use klogscope::limits::TROUBLE_SUBJECTS;
use klogscope::load::Options;
use klogscope::parse::trouble::rules::{Setting, TroubleRules};
use klogscope::source::argument::Argument;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::*;

fn shared_report(path: &str) -> Value {
    json("report", &[&shared(path)])
}

fn names_in(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(shared(folder)).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn first_finding(report: &Value) -> &str {
    report["findings"][0]["text"].as_str().unwrap_or("no finding")
}

fn problem_kinds(report: &Value) -> Vec<&str> {
    let problems = items(&report["findings"]).iter().filter(|finding| finding["level"] == "problem");
    problems.map(|finding| finding["kind"].as_str().unwrap()).collect()
}

fn accounted(report: &Value) -> f64 {
    ["cause", "symptom", "noise", "unexplained"].iter().map(|class| number(&report["accounted"][class])).sum()
}

fn warnings_and_worse(report: &Value) -> f64 {
    ["warning", "error", "fatal"].iter().map(|severity| number(&report["severities"][severity])).sum()
}

/// The healthy sample up to its readiness, and then these errors, ten to a second.
fn healthy_then(messages: impl Iterator<Item = String>) -> String {
    let ready = HEALTHY.find("Resetting endpoints").unwrap();
    let line_end = ready + HEALTHY[ready..].find('\n').unwrap();
    let mut text = HEALTHY[..=line_end].to_owned();
    for (index, message) in messages.enumerate() {
        text += &line('E', 43_320.0 + index as f64 / 10.0, &message).replacen("0420", "1225", 1);
    }
    text
}

#[test]
#[ignore = "reads ../shared/logs"]
fn the_first_finding_names_each_recorded_fault() {
    let runs = names_in("faults");
    assert!(runs.len() >= 42);
    let mut wrong = Vec::new();
    for run in runs {
        let file = |name: &str| shared(&format!("faults/{run}/{name}"));
        let truth: Value = serde_json::from_slice(&std::fs::read(file("truth.json")).unwrap()).unwrap();
        let words: Vec<String> = serde_json::from_value(truth["fault"]["subject"].clone()).unwrap();
        let mut logs = vec![file("apiserver.log")];
        if std::fs::exists(file("audit.log")).unwrap() {
            logs.push(file("audit.log"));
        }
        let alone = json("report", &logs.iter().map(String::as_str).collect::<Vec<_>>());
        let with_etcd = shared_report(&format!("faults/{run}"));
        for report in [&alone, &with_etcd] {
            let text = first_finding(report).to_lowercase();
            let is_named = words.iter().all(|word| text.contains(&word.to_lowercase()));
            if !is_named || problem_kinds(report).is_empty() != words.is_empty() {
                wrong.push(format!("{run}: {words:?}: {text}"));
            }
        }
        let only_apiserver = json("report", &[&logs[0]]);
        if accounted(&only_apiserver) != warnings_and_worse(&only_apiserver) {
            wrong.push(format!("{run}: {} of {}", only_apiserver["accounted"], only_apiserver["severities"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "reads ../shared/logs"]
fn a_write_that_was_tried_twice_counts_once() {
    for version in ["1.29.4", "1.34.3"] {
        let report = shared_report(&format!("faults/{version}-object-too-large/apiserver.log"));
        assert_holds(first_finding(&report), &["5 writes"]);
    }
}

/// A case, the kind of its first finding, and words in its findings.
const CASES: &[(&str, &str, &[&str])] = &[
    ("etcd-refused", "etcd-unreachable", &["etcd at 127.0.0.1:2379 refused 4 connections"]),
    ("etcd-bad-certificate", "etcd-unreachable", &["rejected the apiserver's client certificate 3 times"]),
    (
        "etcd-no-leader",
        "etcd-no-leader",
        &["no leader, and failed 10", "changed leader, and failed 10", "out 10 times"],
    ),
    ("etcd-timed-out-unhandled", "etcd-timeout", &["etcd timed out 4 times", "Meanwhile 1 request timed out"]),
    ("etcd-slow-disk-zone", "etcd-slow-disk", &["6.2s to sync"]),
    ("etcd-too-large", "object-too-large", &["2 writes", "PUT /api/v1/namespaces/demo/endpoints/web"]),
    ("list-too-large-panic", "object-too-large", &["1 read", "4.4 GB", "GET /api/v1/secrets timed out"]),
    ("database-closed", "datastore-error", &["database is closed", "dqlite"]),
    ("decrypt-no-prefix", "storage-unreadable", &["/registry/secrets/demo/db-login", "3 times"]),
    ("decrypt-kms-socket", "kms-unavailable", &["/run/kms/plugin.sock", "does not exist"]),
    ("auth-cert-expired-old", "authentication-failing", &["5 requests", "client certificate that has expired"]),
    ("auth-token-expired", "authentication-failing", &["5 requests", "expired service account token"]),
    ("auth-oidc-init", "authentication-failing", &["OIDC issuer", "404", "4 times"]),
    ("auth-vcluster-form", "authentication-failing", &["2 requests", "invalid bearer token"]),
    ("apiservice-403", "apiservice-unavailable", &["v1beta1.metrics.k8s.io answered 4 checks with HTTP 403"]),
    ("k0s-no-agent", "apiservice-unavailable", &["v1beta1.metrics.k8s.io", "no konnectivity agent"]),
    ("k0s-source-per-second", "apiservice-unavailable", &["v1beta1.metrics.k8s.io", "no konnectivity agent"]),
    ("aks-space-after-brace", "node-unreachable", &["Dialling a node failed (EOF), twice", "5.0s"]),
    ("serving-cert-missing", "certificate-file", &["tls.crt", "15 times", "to the end of the log"]),
    ("flag-unknown-cri", "boot-died", &["died of an unknown flag"]),
    ("death-time-cri", "boot-died", &["after 0.90s", "/etc/kubernetes/secrets/encryption-at-rest.yaml"]),
    ("conversion-slow", "webhook-slow", &["widgets.example.test was slow 3 times", "the longest 3.0s"]),
    ("get-etcd3", "storage-stall", &["held 3 requests"]),
    ("watchers-terminated", "watchers-terminated", &["5 watch caches", "The log shows no cause"]),
];

#[test]
#[ignore = "reads ../shared/logs"]
fn each_case_gives_its_cause() {
    let mut wrong = Vec::new();
    for (case, kind, words) in CASES {
        let findings = &shared_report(&format!("cases/{case}.log"))["findings"];
        let text = findings.to_string();
        if findings[0]["kind"] != *kind || !words.iter().all(|word| text.contains(word)) {
            wrong.push(format!("{case}: {text}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "reads ../shared/logs"]
fn the_cases_claim_nothing_more() {
    let case = |name: &str| shared_report(&format!("cases/{name}.log"));
    assert_eq!(problem_kinds(&case("decrypt-kms-socket")), ["kms-unavailable"]);
    assert_eq!(problem_kinds(&case("etcd-timed-out-unhandled")), ["etcd-timeout"]);
    assert!(!problem_kinds(&case("list-too-large-panic")).contains(&"boot-died"));
    assert!(!case("database-closed")["findings"].to_string().contains("etcd"));
    assert!(!first_finding(&case("etcd-slow-disk-zone")).contains("2h"));
    for name in ["k0s-no-agent", "k0s-source-per-second"] {
        let report = case(name);
        assert_eq!((items(&report["boots"]).len(), &report["accounted"]["unexplained"]), (1, &json!(0)), "{name}");
    }
    assert_eq!(run(&["report", "--fail-if", "fatal>0", &shared("cases/flag-unknown-cri.log")]).0, 1);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn the_kubeadm_boots_have_their_findings_and_nothing_unexplained() {
    for number in 0..5 {
        let report = shared_report(&format!("kubeadm/boot-{number}.log"));
        let expected = match number {
            3 => json!(["storage-stall", "storage-stall", "webhook-before-backend"]),
            _ => json!(["webhook-before-backend"]),
        };
        assert_eq!(column(&report["findings"], "kind"), expected);
        assert_eq!(report["accounted"]["unexplained"], 0);
        assert_eq!(accounted(&report), warnings_and_worse(&report));
    }
}

#[test]
#[ignore = "reads ../shared/logs"]
fn the_public_logs_name_their_causes() {
    let leading = [
        ("kubeadm-v1.26-plain.log", "etcd at 127.0.0.1:2379 refused 488 connections"),
        ("kubeadm-v1.20-ha-clusterinfo-sections.log", "etcd had no leader"),
        ("openshift-mustgather-master0-current.log", "user-serving-cert-002/tls.crt could not be read"),
        ("minikube-logs-two-containers.txt", "v1beta1.metrics.k8s.io"),
    ];
    for (name, words) in leading {
        assert_holds(first_finding(&shared_report(&format!("public/{name}"))), &[words]);
    }
    let microk8s = shared_report("public/microk8s-v1.28-journald-7-boots-webhooks.log");
    assert_holds(&find(&microk8s["findings"], "kind", "datastore-error").to_string(), &["database is closed"]);
    assert_eq!(microk8s["accounted"]["unexplained"], 0);
}

#[test]
#[ignore = "reads ../shared/logs"]
fn at_most_a_twentieth_of_a_public_log_is_unexplained() {
    for name in names_in("public").iter().filter(|name| *name != "SOURCES.tsv") {
        let report = shared_report(&format!("public/{name}"));
        let unexplained = number(&report["accounted"]["unexplained"]);
        assert!(unexplained * 20.0 <= accounted(&report), "{name}: {}", report["accounted"]);
        assert!(accounted(&report) <= warnings_and_worse(&report), "{name}");
    }
}

#[test]
fn an_unknown_error_that_repeats_is_the_first_finding() {
    let folder = Folder::new();
    let errors = (0..200).map(|index| format!("flux capacitor {index} is out of phase"));
    let path = folder.write("apiserver.log", healthy_then(errors));
    let report = json("report", &[&path]);
    assert_eq!(problem_kinds(&report), ["unexplained-errors"]);
    assert_holds(first_finding(&report), &["200 lines", "flux capacitor"]);
    assert_eq!(run(&["report", "--fail-if", "problems>0", &path]).0, 1);
    let healthy = folder.write("healthy.log", healthy_then(std::iter::empty()));
    assert_eq!(run(&["report", "--fail-if", "problems>0", &healthy]).0, 0);
}

#[test]
fn http_lines_name_the_client_that_is_throttled_or_forbidden() {
    for (status, kind) in [(429, "throttled"), (403, "forbidden")] {
        let structured = format!(
            "\"HTTP\" verb=\"LIST\" URI=\"/api/v1/pods\" latency=\"1ms\" userAgent=\"teal-operator/1.0\" \
             srcIP=\"10.0.0.8:40000\" resp={status}"
        );
        let old = format!("GET /api/v1/pods: (1ms) {status} [teal-operator/1.0 10.0.0.8:40000]");
        for message in [structured, old] {
            let requests: String = (0..60).map(|index| line('I', f64::from(index) / 4.0, &message)).collect();
            let report = report(requests.replace("file.go", "httplog.go"));
            assert_eq!(problem_kinds(&report), [kind], "{message}");
            assert_holds(first_finding(&report), &["teal-operator", &format!("60 requests got {status}")]);
        }
    }
}

#[test]
fn audit_events_name_the_user_that_is_throttled_or_forbidden() {
    for (status, kind) in [(429, "throttled"), (403, "forbidden")] {
        let event = |index: u32| {
            let time = format!("2026-04-20T{}Z", clock(f64::from(index), 6));
            format!(
                "{{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/v1\",\"auditID\":\"{index}\",\
                 \"stage\":\"ResponseComplete\",\"requestURI\":\"/api/v1/pods\",\"verb\":\"list\",\
                 \"user\":{{\"username\":\"teal\"}},\"responseStatus\":{{\"code\":{status}}},\
                 \"requestReceivedTimestamp\":\"{time}\",\"stageTimestamp\":\"{time}\"}}\n"
            )
        };
        let report = report((0..60).map(event).collect::<String>());
        assert_eq!(problem_kinds(&report), [kind]);
        assert_holds(first_finding(&report), &["teal was", &format!("60 requests got {status}")]);
    }
}

#[test]
fn advice_fits_the_platform() {
    let advice = |version: &str, error: &str| {
        let text = line('I', 0.0, &format!("Version: {version}")) + &line('E', 1.0, error);
        report(text)["findings"][0].to_string()
    };
    let timeout = "etcdserver: request timed out";
    assert_holds(&advice("v1.30.2", timeout), &["crictl"]);
    assert_holds(&advice("v1.30.2+k3s1", timeout), &["journalctl -u k3s"]);
    assert_holds(&advice("v1.30.2-eks-1552ad0", timeout), &["The provider runs this datastore"]);
    assert!(!advice("v1.30.2", "sql: database is closed").contains("etcd"));
}

#[test]
fn other_components_in_k3s_are_not_judged() {
    let mut text = line('I', 0.0, "Version: v1.30.2+k3s1");
    let scheduler = "failed to list *v1.Pod: pods is forbidden: User \"system:kube-scheduler\" cannot list pods";
    for second in 1..20 {
        for (file, message) in
            [("cri_stats_provider", "no stats"), ("job_controller", "no pod"), ("reflector", scheduler)]
        {
            text += &line('E', f64::from(second), message).replace("file.go", &format!("{file}.go"));
        }
    }
    let report = report(text);
    assert_eq!((problem_kinds(&report), accounted(&report)), (Vec::new(), 0.0));
}

#[test]
fn the_broken_demo_leads_with_its_cause() {
    let (status, out, _) = run(&["demo", "broken"]);
    assert_eq!(status, 0);
    assert_holds(&out, &["etcd at 127.0.0.1:2379 refused"]);
}

fn assert_subjects_stay_bounded(subjects: usize) {
    let mut text = line('I', 0.0, "Version: v1.30.0");
    for index in 0..subjects {
        text += &line('E', 1.0 + index as f64 / 1e5, &format!("unable to transform key \"/registry/secrets/{index}\""));
    }
    let log = load(text);
    assert_eq!(log.sources[0].index.troubles.spells.len(), TROUBLE_SUBJECTS + 1);
    let report = report_of(&log);
    assert_eq!(items(&report["troubles"]).len(), TROUBLE_SUBJECTS + 1);
    assert_eq!(report["accounted"]["cause"], subjects);
}

#[test]
fn subjects_beyond_the_limit_are_counted_together() {
    assert_subjects_stay_bounded(5000);
}

mod limits {
    #[test]
    #[ignore = "slow"]
    fn a_million_subjects_take_no_more_room() {
        super::assert_subjects_stay_bounded(1_000_000);
    }
}

/// Any rule's examples, at any severity and pace, with boots starting and stopping among them.
fn troubled_log() -> impl Strategy<Value = String> {
    let rules = TroubleRules::built_in();
    let mut messages = vec!["Shutting down kubernetes service endpoint reconciler".to_owned()];
    for (_, rule) in rules.all() {
        messages.extend([&rule.fires_on, &rule.not_on].into_iter().flatten().cloned());
    }
    let is_own = |message: &String| {
        let fired = rules.first_to_fire(message.as_bytes(), Setting::Error);
        fired.is_none_or(|fired| !rules.rule(fired.rule).elsewhere)
    };
    messages.retain(is_own);
    let message = prop_oneof![12 => select(messages), 1 => Just("Version: v1.30.0".to_owned())];
    let record = (select(vec!['I', 'W', 'E', 'E', 'F']), select(vec![0.001, 1.0, 100.0]), message);
    prop::collection::vec(record, 1..60).prop_map(|records| {
        let mut text = line('I', 0.0, "Version: v1.30.0");
        let mut now = 0.0;
        for (severity, pause, message) in records {
            now += pause;
            text += &line(severity, now, &message);
        }
        text
    })
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_warning_and_error_is_accounted_for_once(text in troubled_log()) {
        let report = report_of(&load_all(&[("kube-apiserver.log", text.as_bytes())]));
        prop_assert_eq!(accounted(&report), warnings_and_worse(&report));
    }
}

#[test]
fn each_event_in_json_names_its_own_trouble_where_sources_take_turns() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut logs = [String::new(), String::new()];
    for tick in 0..3000 {
        let letter = if random.u8(..8) == 0 { 'E' } else { 'I' };
        logs[random.usize(..2)] += &line(letter, f64::from(tick) / 100.0, "The widget is odd");
    }
    let log = load_all(&[("a.log", logs[0].as_bytes()), ("b.log", logs[1].as_bytes())]);
    let troubles = Troubles::of(&log, Cover::Everything);
    let named: Vec<bool> = events_of(&log).iter().map(|event| event["trouble"].is_string()).collect();
    let expected: Vec<bool> = (0..3000).map(|at| troubles.trouble_of(&log, log.at(at)).is_some()).collect();
    assert!(expected.contains(&true) && expected.contains(&false));
    assert_eq!(named, expected);
}

#[test]
fn a_known_message_keeps_its_trouble_while_many_others_are_remembered_and_forgotten() {
    let mut text = String::new();
    for tick in 0..20_000 {
        let seconds = f64::from(tick) / 1000.0;
        text += &line('E', seconds, &format!("The widget {tick} is odd"));
        text += &line('E', seconds, "etcdserver: mvcc: database space exceeded");
    }
    let options = Options { threads: 1, ..Default::default() };
    let log = load_with(vec![Argument::from_bytes("a.log", text.into_bytes())], &options);
    assert_eq!(count(&log, "trouble:etcd-full"), 20_000);
    assert_eq!(count(&log, "trouble:etcd-full widget"), 0);
}
