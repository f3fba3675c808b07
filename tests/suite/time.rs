//! Years and zones, which klog omits.

use serde_json::{Value, json};

use crate::support::*;

fn at(stamps: &[&str]) -> String {
    stamps.iter().map(|stamp| format!("I{stamp}.000000       1 a.go:1] x\n")).collect()
}

/// The times of a file that was last written on `saved`.
fn times(log: &str, saved: &str, flags: &[&str]) -> Value {
    let folder = Folder::new();
    let path = folder.write("a.log", log);
    let saved: chrono::DateTime<chrono::Utc> = format!("{saved}T12:00:00Z").parse().unwrap();
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(saved.into()).unwrap();
    let out = run(&[&["events", "--format", "json", &path], flags].concat()).1.replace(".000000", "");
    out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["time"].clone()).collect()
}

#[test]
fn new_year_with_a_straggler() {
    let log = at(&["1231 23:59:58", "0101 00:00:00", "1231 23:59:59", "0101 00:00:01"]);
    assert_eq!(
        times(&log, "2025-03-01", &[]),
        json!(["2024-12-31T23:59:58", "2025-01-01T00:00:00", "2024-12-31T23:59:59", "2025-01-01T00:00:01"])
    );
}

#[test]
fn the_year_is_the_latest_in_which_the_dates_exist() {
    assert_eq!(
        times(&at(&["0228 23:59:59", "0229 00:00:00"]), "2026-06-01", &[]),
        json!(["2024-02-28T23:59:59", "2024-02-29T00:00:00"])
    );
    assert_eq!(times(&at(&["0801 10:00:00"]), "2026-06-01", &[]), json!(["2025-08-01T10:00:00"]));
}

#[test]
fn a_late_trace_supplies_the_year_unless_the_user_does() {
    let log = line('I', 0.0, "first") + &trace(1.0, 2.0, "\"Get\"", &[]).replace("-2026", "-2019");
    assert_eq!(times(&log, "2026-06-01", &[])[0], "2019-04-20T01:00:00");
    assert_eq!(times(&log, "2026-06-01", &["--year", "2001"])[0], "2001-04-20T01:00:00");
}

#[test]
fn a_wrapper_in_another_zone_gives_year_and_offset() {
    let log = format!("2020-12-31T19:30:00.2Z stderr F {}", at(&["0101 01:00:00"]));
    assert_eq!(times(&log, "2026-06-01", &[]), json!(["2021-01-01T01:00:00+05:30"]));
}

#[test]
fn a_named_zone_follows_daylight_saving() {
    let log = at(&["1026 02:59:59", "1026 02:00:01"]);
    let log = at(&["1026 01:59:00"]) + &log;
    assert_eq!(
        times(&log, "2025-11-01", &["--tz", "Europe/Berlin"]),
        json!(["2025-10-26T01:59:00+02:00", "2025-10-26T02:59:59+02:00", "2025-10-26T02:00:01+01:00"])
    );
}

#[test]
fn impossible_dates_have_no_time() {
    assert_eq!(
        times(&at(&["0420 01:00:00", "1340 01:00:00", "0420 99:00:00"]), "2026-06-01", &[]),
        json!(["2026-04-20T01:00:00", null, null])
    );
}

#[test]
fn a_trace_may_start_before_midnight() {
    let log = "I0101 00:00:01.000000 1 trace.go:236] Trace[1]: \"Create etcd3\" (31-Dec-2023 23:59:59.000) (total time: 2000ms):\nTrace[1]: ---\"Txn call succeeded\" 1500ms (00:00:00.900)\n";
    let request = &report(log)["slow_requests"][0];
    assert_eq!((&request["start"], &request["time"]["storage_s"]), (&json!("2023-12-31T23:59:59.000000"), &json!(1.5)));
}
