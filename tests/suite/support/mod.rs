pub mod cluster;
pub mod exports;
pub mod kubelet;
pub mod naive_filter;
pub mod opensearch_server;
#[allow(dead_code)]
pub mod programs;
pub mod pty;
pub mod rewrite;
pub mod scenes;
pub mod shippers;
pub mod store_mock;
pub mod story;
pub mod viewer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use assert_cmd::Command;
use klogscope::analysis::troubles::{Cover, Troubles};
use klogscope::analysis::{Analysis, Scope};
use klogscope::index::log::Log;
use klogscope::load::{self, Options};
use klogscope::query::search::{NoProgress, Searcher};
use klogscope::report::filtered::Reported;
use klogscope::report::{events, summary_json};
use klogscope::source::argument::Argument;
use serde_json::Value;

pub const SLOW: &str = include_str!("../../../assets/slow-boot.log");
pub const HEALTHY: &str = include_str!("../../../assets/healthy-boot.log");
pub const ETCD_FULL: &str = include_str!("../../logs/etcd-full.log");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn shared(path: &str) -> String {
    repository("../shared/logs").join(path).display().to_string()
}

pub fn klogscope() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klogscope"));
    command.current_dir(repository(""));
    // Commands that print only read state, and here they find none.
    command.env("XDG_STATE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-state"));
    command
}

/// Exit status, stdout and stderr.
pub fn run(arguments: &[&str]) -> (i32, String, String) {
    let output = klogscope().args(arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

pub fn json(command: &str, arguments: &[&str]) -> Value {
    let (status, out, errors) = run(&[&[command, "--format", "json", "--top", "0"], arguments].concat());
    assert_eq!(status, 0, "{errors}");
    serde_json::from_str(&out).unwrap()
}

pub fn load_with(arguments: Vec<Argument>, options: &Options) -> Arc<Log> {
    load::read(arguments, options, |_, _| {})
}

pub fn load(bytes: impl AsRef<[u8]>) -> Arc<Log> {
    load_all(&[("test.log", bytes.as_ref())])
}

pub fn load_all(logs: &[(&str, &[u8])]) -> Arc<Log> {
    load_with(
        logs.iter().map(|(name, bytes)| Argument::from_bytes(name, bytes.to_vec())).collect(),
        &Options::default(),
    )
}

pub fn report_of(log: &Arc<Log>) -> Value {
    report_on(&Analysis::of(Scope::whole(log.clone())))
}

pub fn report_on(analysis: &Analysis) -> Value {
    let mut out = Vec::new();
    summary_json::write(&Reported::whole(analysis), usize::MAX, &mut out).unwrap();
    serde_json::from_slice(&out).unwrap()
}

pub fn report(bytes: impl AsRef<[u8]>) -> Value {
    report_of(&load(bytes))
}

pub fn events_of(log: &Log) -> Vec<Value> {
    let mut out = Vec::new();
    events::write_json(log, &Troubles::of(log, Cover::Everything), 0..log.event_count(), &mut out).unwrap();
    serde_json::Deserializer::from_slice(&out).into_iter().map(Result::unwrap).collect()
}

pub fn count(log: &Log, filter: &str) -> usize {
    Searcher::default().run(log, &filter.parse().unwrap(), None, &mut NoProgress).unwrap().unwrap().count()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

/// One key of each item.
pub fn column(list: &Value, key: &str) -> Value {
    items(list).iter().map(|item| item[key].clone()).collect()
}

pub fn find<'a>(list: &'a Value, key: &str, wanted: impl Into<Value>) -> &'a Value {
    let wanted = wanted.into();
    items(list).iter().find(|item| item[key] == wanted).unwrap_or_else(|| panic!("no {key} of {wanted} in {list}"))
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("not a number: {value}"))
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((number(value) - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_holds(text: &str, wanted: &[&str]) {
    wanted.iter().for_each(|part| assert!(text.contains(part), "{part:?} is missing from:\n{text}"));
}

/// A klog line on 20 April, `seconds` after 01:00.
/// The log as another process would have written it, so that it is no copy.
pub fn from_process(log: &str, pid: usize) -> String {
    let header = regex::Regex::new(r"(?m)^([IWEF]\d{4} \S+) +\d+ ").unwrap();
    header.replace_all(log, format!("$1 {pid:7} ")).into_owned()
}

/// The slow boot this many times, each by another process.
pub fn slow_boots(count: usize) -> String {
    (0..count).map(|index| from_process(SLOW, 1000 + index)).collect()
}

pub fn line(severity: char, seconds: f64, message: &str) -> String {
    format!("{severity}0420 {}       1 file.go:1] {message}\n", clock(seconds, 6))
}

pub fn clock(seconds: f64, digits: usize) -> String {
    let micros = (seconds * 1e6).round() as i64 + 3_600_000_000;
    let whole = format!(
        "{:02}:{:02}:{:02}.{:06}",
        micros / 3_600_000_000,
        micros / 60_000_000 % 60,
        micros / 1_000_000 % 60,
        micros % 1_000_000
    );
    whole[..9 + digits].to_owned()
}

/// A trace from `start` to `end`, whose lines after the first are given without their prefix.
pub fn trace(start: f64, end: f64, head: &str, steps: &[String]) -> String {
    let (id, millis) = ((start * 1000.0 + end * 7.0) as u64, ((end - start) * 1000.0).round());
    let body: String = steps.iter().map(|step| format!("\nTrace[{id}]: {step}")).collect();
    line(
        'I',
        end,
        &format!(
            "Trace[{id}]: {head} (20-Apr-2026 {}) (total time: {millis}ms):{body}\nTrace[{id}]: [{millis}ms] [{millis}ms] END",
            clock(start, 3)
        ),
    )
}

pub fn step(name: &str, start: f64, end: f64) -> String {
    format!("---\"{name}\" {}ms ({})", ((end - start) * 1000.0).round(), clock(end, 3))
}

pub fn span(head: &str, start: f64, end: f64) -> String {
    format!("[{head} {}ms ({})", ((end - start) * 1000.0).round(), clock(start, 3))
}

/// A folder of files that is removed when it is dropped.
pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        std::fs::create_dir_all(self.0.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}
