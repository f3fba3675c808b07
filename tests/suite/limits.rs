//! The stated limits, and damage that stays within them.

use klogscope::limits::RECORD_BYTES;
use serde_json::json;

use crate::support::*;

#[test]
fn an_oversized_record_is_cut_and_the_rest_loads() {
    for (before, filler) in [(line('I', 0.0, "first"), "x"), (line('I', 0.0, "first"), "more\n"), (String::new(), "x")]
    {
        let log = load(
            before.clone()
                + before.trim_end()
                + &filler.repeat((RECORD_BYTES + 99_999) / filler.len())
                + "\n"
                + &line('I', 1.0, "last"),
        );
        assert_holds(
            &log.status.problems.iter().map(ToString::to_string).collect::<String>(),
            &["1 record cut at the record size limit of 16 MiB"],
        );
        assert!(log.event(log.at(log.event_count() - 2)).is_oversized());
        assert_eq!(count(&log, "last"), 1);
    }
}

#[test]
fn blank_lines_and_flattening_make_no_oversized_record() {
    let blank = load(line('I', 0.0, "first") + &"\n".repeat(RECORD_BYTES + 99_999) + &line('I', 1.0, "last"));
    assert_eq!((blank.event_count(), &blank.status.problems), (2, &Vec::new()));
    let record = line('I', 0.0, &"x".repeat(1000)).replace('\n', " ");
    let flattened = load(record.repeat(20_000));
    assert_eq!((flattened.event_count(), &flattened.status.problems), (20_000, &Vec::new()));
}

#[test]
fn deep_nesting_names_its_limit() {
    let spans = vec![span("\"inner\"", 0.0, 1.0); 1000];
    let output = klogscope()
        .args(["events", "--count"])
        .write_stdin(trace(0.0, 1.0, "\"Get\"", &spans))
        .assert()
        .code(2)
        .stdout("1\n");
    assert_holds(&String::from_utf8_lossy(&output.get_output().stderr), &["nesting limit of 64"]);
}

#[test]
fn a_huge_regex_names_its_limit() {
    let (status, _, errors) = run(&["events", "--filter", "/(\\w{500}){500}/", "assets/slow-boot.log"]);
    assert_eq!(status, 2);
    assert_holds(&errors, &["size limit of 4 MiB"]);
}

#[test]
fn a_full_spool_keeps_what_was_read() {
    let folder = Folder::new();
    let path = folder.write("large.gz", rewrite::gzip(slow_boots(200)));
    for (command, cause) in [
        (klogscope().args(["--max-spool", "2MiB"]), "spool limit of 2.0 MiB"),
        (klogscope().env("TMPDIR", folder.path("missing")), "TMPDIR"),
    ] {
        let output = command.args(["events", "--count", &path]).assert().code(2).get_output().clone();
        assert_holds(&String::from_utf8_lossy(&output.stderr), &[cause]);
        assert!(String::from_utf8_lossy(&output.stdout).trim().parse::<usize>().unwrap() > 1000);
    }
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn absurd_durations_make_no_request() {
    let report = report(trace(0.0, 1.0, "\"Get\"", &[]).replace("1000ms", &format!("{}ms", "9".repeat(40))));
    assert_eq!(
        [&report["traces"], &report["slow_request_count"], &report["problems"]],
        [&json!(1), &json!(0), &json!([])]
    );
}

#[test]
fn a_run_of_nuls_hides_no_record() {
    for (before, nuls) in [
        (line('I', 0.0, "a"), 4096),
        (line('I', 0.0, "cut sh").replace('\n', ""), 1),
        (line('I', 0.0, "a"), RECORD_BYTES * 2),
    ] {
        let report = report(before + &"\0".repeat(nuls) + &line('E', 1.0, "b"));
        assert_eq!(
            [&report["events"], &report["severities"]["error"], &report["problems"]],
            [&json!(2), &json!(1), &json!([])]
        );
    }
}

#[test]
fn a_subject_past_the_limit_is_not_said_to_be_missing_from_its_boot() {
    let folder = Folder::new();
    let boot = |name: &str, services: std::ops::Range<usize>| {
        let failure = |number| format!("v1.api-{number}.example.com failed with: failing or missing response from x");
        let lines: String = services.map(|number| line('E', 1.0, &failure(number))).collect();
        folder.write(name, line('I', 0.0, "Version: v1.29.4") + &lines)
    };
    let changes = |a: &str, b: &str| {
        let troubles = column(&crate::support::json("compare", &[a, b])["troubles"], "change");
        items(&troubles).iter().filter(|change| change.as_str() == Some("new")).count()
    };
    let b = boot("b.log", 600..602);
    assert_eq!(changes(&boot("few.log", 0..10), &b), 2);
    assert_eq!(changes(&boot("many.log", 0..700), &b), 0);
}

#[test]
fn what_is_kept_at_the_spool_limit_is_the_start_of_the_log_in_whole_lines() {
    let folder = Folder::new();
    let text: String =
        (0..100_000).map(|tick| line('I', f64::from(tick) / 10.0, &format!("tick {tick} of many"))).collect();
    let path = folder.write("api.log.gz", crate::support::rewrite::gzip(&text));
    for threads in ["1", "2", "4"] {
        let (status, kept, _) = run(&["events", "--max-spool", "2MiB", "--threads", threads, &path]);
        assert_eq!(status, 2);
        assert!(kept.len() > 1 << 20 && text.starts_with(&kept), "{threads}: {:?}", kept.lines().last());
    }
}
