//! Files that grow, rotate or change while they are open.

use std::fs;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use klogscope::index::log::Log;
use klogscope::load::{self, Options, Snapshots};
use klogscope::source::argument::{Argument, OpenSettings};
use serde_json::json;

use crate::support::viewer::Viewer;
use crate::support::*;

const FULL: &str = "etcdserver: mvcc: database space exceeded";

fn open(path: &str, follow: bool) -> Snapshots {
    open_all(&[path], follow)
}

fn open_all(paths: &[&str], follow: bool) -> Snapshots {
    load::start(
        Argument::check_all(&paths.iter().map(Into::into).collect::<Vec<_>>()).unwrap(),
        &Options { open_settings: OpenSettings { follow, all: false }, ..Options::default() },
    )
}

/// The first snapshot of which `holds` is true.
pub fn wait_until(snapshots: &mut Snapshots, holds: impl Fn(&Log) -> bool) -> Arc<Log> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(async {
        tokio::time::timeout(Duration::from_secs(60), snapshots.wait_for(|log| holds(log)))
            .await
            .unwrap()
            .unwrap()
            .clone()
    })
}

fn append(path: &str, text: &str) {
    fs::File::options().append(true).create(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

/// Waits for the last of the messages, and checks that exactly these came.
#[track_caller]
fn expect(snapshots: &mut Snapshots, messages: &[&str]) {
    let log = wait_until(snapshots, |log| {
        events_of(log).last().is_some_and(|event| event["message"] == messages[messages.len() - 1])
    });
    assert_eq!(column(&json!(events_of(&log)), "message"), json!(messages));
}

#[test]
fn a_file_is_followed_through_append_rotation_and_truncation() {
    let folder = Folder::new();
    let path = folder.write("api.log", line('I', 0.0, "one"));
    let mut snapshots = open(&path, true);
    expect(&mut snapshots, &["one"]);
    append(&path, line('I', 1.0, "tw").trim_end());
    expect(&mut snapshots, &["one", "tw"]);
    append(&path, "o\n");
    fs::rename(&path, folder.path("api.log.1")).unwrap();
    append(&folder.path("api.log.1"), &line('I', 2.0, "late"));
    append(&path, &line('I', 3.0, "rotated"));
    expect(&mut snapshots, &["one", "two", "late", "rotated"]);
    fs::write(&path, line('I', 4.0, "truncated and grown back")).unwrap();
    expect(
        &mut snapshots,
        &[
            "one",
            "two",
            "late",
            "rotated",
            "--- klogscope: gap: lines may be missing: the file was truncated, and no rotated copy of it was found ---",
            "truncated and grown back",
        ],
    );
}

#[test]
fn a_pod_folder_is_followed_through_compression_and_restart() {
    let folder = Folder::new();
    let record = |message: &str| rewrite::cri(&line('I', 0.0, message), 30);
    let file = |name: &str| folder.path(&format!("kube-apiserver/{name}"));
    folder.write("kube-apiserver/0.log", record("one"));
    let mut snapshots = open(&folder.path(""), true);
    expect(&mut snapshots, &["one"]);
    append(&file("0.log"), &record("two"));
    fs::write(file("0.log.20260420-010000.gz"), rewrite::gzip(fs::read(file("0.log")).unwrap())).unwrap();
    fs::remove_file(file("0.log")).unwrap();
    append(&file("0.log.20260420-010001"), &record("missed"));
    append(&file("0.log"), &record("three"));
    expect(&mut snapshots, &["one", "two", "missed", "three"]);
    append(&file("1.log"), &record("restarted"));
    expect(&mut snapshots, &["one", "two", "missed", "three", "restarted"]);
}

#[test]
fn the_view_sticks_to_the_end_until_the_user_moves() {
    let folder = Folder::new();
    let path = folder.write("api.log", HEALTHY);
    let mut snapshots = open(&path, true);
    let mut viewer = Viewer::new(&[wait_until(&mut snapshots, |log| log.event_count() > 0)], (140, 40));
    let mut grow = |viewer: &mut Viewer, message: &str| {
        append(&path, &line('E', 0.0, message));
        viewer.app.set_log(0, wait_until(&mut snapshots, |log| count(log, message) == 1));
        viewer.settle();
        viewer.browse().row().unwrap() + 1 == viewer.app.shared.logs[0].event_count()
    };
    assert!(grow(&mut viewer, "first-arrival"));
    viewer.press("k");
    assert!(!grow(&mut viewer, "second-arrival"));
    viewer.press("/ arrival Enter G");
    assert!(grow(&mut viewer, "third-arrival"));
    assert_holds(&viewer.screen(), &["● live", "3 of "]);
}

#[test]
fn the_findings_of_a_large_log_come_with_its_rows() {
    let folder = Folder::new();
    let text = line('I', 0.0, "Version: v1.30.0") + &line('I', 1.0, &"routine ".repeat(500)).repeat(1100);
    let path = folder.write("api.log", &text);
    let mut snapshots = open(&path, true);
    let loaded = wait_until(&mut snapshots, |log| !log.status.loading && log.event_count() == 1101);
    let mut viewer = Viewer::new(&[loaded], (140, 40));
    assert_holds(&viewer.screen(), &["Nothing in this log calls for attention"]);

    append(&path, &line('E', 2.0, FULL));
    viewer.app.set_log(0, wait_until(&mut snapshots, |log| log.event_count() == 1102));
    let deadline = Instant::now() + Duration::from_secs(60);
    while viewer.browse().projection.log().event_count() < 1102 {
        assert!(Instant::now() < deadline, "the snapshot was never shown");
        std::thread::yield_now();
        viewer.app.poll();
    }
    assert_eq!(column(&report_on(&viewer.browse().projection.analysis)["findings"], "kind"), json!(["etcd-full"]));
}

#[test]
fn a_gap_gives_up_the_headline_to_a_problem_and_stays_marked() {
    let folder = Folder::new();
    let path = folder.write("api.log", line('I', 0.0, "Version: v1.30.0") + &line('I', 1.0, &"long ".repeat(50)));
    let mut snapshots = open(&path, true);
    wait_until(&mut snapshots, |log| log.event_count() == 2);
    fs::write(&path, line('I', 2.0, "short")).unwrap();
    let with_gap = wait_until(&mut snapshots, |log| log.status.has_gaps && count(log, "short") == 1);
    assert_holds(Viewer::new(&[with_gap], (100, 24)).screen().lines().nth(1).unwrap(), &["may be missing"]);

    append(&path, &line('E', 3.0, FULL));
    let screen = Viewer::new(&[wait_until(&mut snapshots, |log| count(log, "exceeded") == 1)], (100, 24)).screen();
    assert_holds(&screen.lines().take(2).collect::<String>(), &["● live, gap", "etcd's database is full"]);
}

#[test]
fn a_saved_gap_gives_up_the_headline_too_but_another_notice_does_not() {
    let folder = Folder::new();
    let text = line('I', 0.0, "Version: v1.30.0") + "--- klogscope: gap: lost ---\n" + &line('E', 3.0, FULL);
    let path = folder.write("api.log", text);
    let header = |paths: &[&str]| {
        let mut snapshots = open_all(paths, true);
        let log = wait_until(&mut snapshots, |log| !log.status.loading && count(log, "exceeded") == 1);
        Viewer::new(&[log], (100, 24)).screen().lines().take(2).collect::<String>()
    };
    assert_holds(&header(&[&path]), &["● live, gap", "etcd's database is full"]);
    let etcd = folder.write("etcd.log", "2026-04-20 01:00:01.000000 I | mvcc: store.index: compact 7\n");
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_path_with_name(etcd, "etcd.log").unwrap();
    let packed = folder.write("logs.tar", archive.into_inner().unwrap());
    assert_holds(&header(&[&path, &packed]), &["● live, gap", "--follow has no effect"]);
}

#[test]
fn a_few_misread_lines_are_noticed_after_the_log_has_gone_quiet() {
    let folder = Folder::new();
    let path = folder.write("api.log", line('I', 0.0, "Version: v1.30.0") + &line('I', 1.0, "routine").repeat(24_000));
    let mut snapshots = open(&path, true);
    let loaded = wait_until(&mut snapshots, |log| !log.status.loading && log.event_count() == 24_001);
    assert!(loaded.status.misreadings.is_empty());
    let buried = format!("<entry>text{}</entry>\n", line('E', 2.0, FULL).trim_end()).repeat(300);
    append(&path, &(buried + &line('I', 3.0, "routine")));
    let log = wait_until(&mut snapshots, |log| !log.status.misreadings.is_empty());
    assert_holds(&log.status.misreadings[0].message, &["unknown format"]);
}

#[test]
fn the_rate_of_a_column_that_is_not_over_counts_only_the_time_that_has_passed() {
    let request = r#""HTTP" verb="GET" URI="/api/v1/pods" latency="2ms" userAgent="kubelet/1.0" resp=200"#;
    // Ten requests a second, for a time that ends in the middle of one of the axis's steps.
    let text: String = (0..10_950).map(|tenth| line('I', f64::from(tenth) / 10.0, request)).collect();
    let folder = Folder::new();
    let mut snapshots = open(&folder.write("api.log", text), true);
    let log = wait_until(&mut snapshots, |log| !log.status.loading && log.event_count() == 10_950);
    let mut viewer = Viewer::new(std::slice::from_ref(&log), (140, 40));
    let lanes = viewer.browse().projection.lanes.clone();
    let [whole, last] = [0, lanes.columns.len() - 1].map(|column| lanes.columns[column].requests);
    assert!(last > 0 && last * 4 < whole * 3, "{last} of {whole}");

    let screen = viewer.press("0 G");
    let values = screen.lines().find(|line| line.contains(&format!("{last} requests, "))).expect(&screen);
    assert!(values.contains(", 10/s") || values.contains(", 10.0/s"), "{values}");
    let bars = screen.lines().find(|line| line.contains("max 10")).expect(&screen);
    assert_eq!(bars.matches('█').count(), lanes.columns.len(), "{bars}");
}

#[test]
fn a_deleted_or_replaced_file_stays_as_it_was_read() {
    for (copies, change) in [(1, "truncated"), (40, "deleted"), (40, "replaced")] {
        let folder = Folder::new();
        let path = folder.write("api.log", slow_boots(copies));
        let mut snapshots = open(&path, false);
        wait_until(&mut snapshots, |log| !log.status.loading);
        match change {
            "truncated" => fs::write(&path, ""),
            "deleted" => fs::remove_file(&path),
            _ => fs::rename(folder.write("new", "other"), &path),
        }
        .unwrap();
        let is_noticed = |log: &Log| log.status.notices.iter().any(|notice| notice.message.contains(change));
        let log = wait_until(&mut snapshots, is_noticed);
        assert_eq!(count(&log, "\"Version: v\""), copies);
    }
}

#[test]
fn a_large_file_that_is_rewritten_never_shows_the_wrong_text() {
    let folder = Folder::new();
    let path = folder.write("api.log", slow_boots(40));
    let mut viewer = Viewer::new(&[wait_until(&mut open(&path, false), |log| !log.status.loading)], (140, 40));
    append(&path, "appended\n");
    assert_holds(&viewer.press("j"), &["Version: v1.29.4"]);
    fs::write(&path, "impostor\n".repeat(300_000)).unwrap();
    let screen = viewer.press("k");
    assert!(screen.contains("text unavailable") && !screen.contains("impostor"), "{screen}");
    assert_holds(&viewer.press("/ x"), &["Cannot search"]);
}
