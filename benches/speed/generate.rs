//! Writes large logs from the records of the bundled recording, each with new times and ids.

use std::io::{BufWriter, Write};
use std::path::Path;

use chrono::{NaiveDateTime, NaiveTime, TimeDelta};
use regex::Regex;

const RECORDING: &str = include_str!("../../assets/slow-boot.log");
/// Only the last event holds it.
pub const NEEDLE: &str = "needle-7f3a";
const TIMEOUT: &str = "timeout.go:142] post-timeout activity - time-elapsed: 2.313472ms, GET \"/api/v1/namespaces/shop/configmaps/routes\" result: <nil>";
const UNWRITTEN: &str = "status.go:71] apiserver received an error that is not an metav1.Status: &errors.errorString{s:\"http: Handler timeout\"}: http: Handler timeout";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mix {
    /// Default verbosity under stress: a quarter of the events are traces.
    Incident,
    /// `-v=3`: nine events in ten are HTTP lines.
    Verbose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    Cri,
    Json,
    Flattened,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub events: u64,
    pub traces: u64,
    pub webhook_failures: u64,
}

enum Part {
    Text(String),
    TraceId,
    Date,
    Uuid,
    /// From the record's own time.
    Clock(TimeDelta),
}

struct Template {
    severity: char,
    parts: Vec<Part>,
}

impl Template {
    fn new(severity: char, logged: NaiveTime, body: &str) -> Self {
        let varying =
            Regex::new(r"Trace\[(\d+)|(\d\d-[A-Z][a-z]{2}-\d{4})|(\d\d:\d\d:\d\d\.\d{3})\)|([0-9a-f-]{36})").unwrap();
        let (mut parts, mut done) = (Vec::new(), 0);
        for found in varying.captures_iter(body) {
            let (group, hole) = (1..=4).find_map(|group| Some((group, found.get(group)?))).unwrap();
            parts.push(Part::Text(body[done..hole.start()].to_owned()));
            parts.push(match group {
                1 => Part::TraceId,
                2 => Part::Date,
                3 => Part::Clock(hole.as_str().parse::<NaiveTime>().unwrap() - logged),
                _ => Part::Uuid,
            });
            done = hole.end();
        }
        parts.push(Part::Text(body[done..].to_owned()));
        Self { severity, parts }
    }

    fn fill(&self, time: NaiveDateTime, random: u128, body: &mut String) {
        body.clear();
        for part in &self.parts {
            match part {
                Part::Text(text) => body.push_str(text),
                Part::TraceId => body.push_str(&(random as u32 >> 1).to_string()),
                Part::Date => body.push_str(&time.format("%d-%b-%Y").to_string()),
                Part::Clock(offset) => body.push_str(&format!(
                    "{:0<12.12}",
                    format!("{:?}", (time + *offset).time())
                        + if (time + *offset).and_utc().timestamp_subsec_nanos() == 0 { "." } else { "" }
                )),
                Part::Uuid => {
                    let hex = format!("{random:032x}");
                    body.push_str(&[&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"));
                }
            }
        }
    }
}

/// Severity, time of day, and the text after the process id.
fn records() -> Vec<(char, NaiveTime, &'static str)> {
    let header = Regex::new(r"(?m)^([IWE])\d{4} (\S+) +\d+ ").unwrap();
    let bodies = header.split(RECORDING).skip(1).map(str::trim_end);
    header
        .captures_iter(RECORDING)
        .zip(bodies)
        .map(|(found, body)| (found[1].chars().next().unwrap(), found[2].parse().unwrap(), body))
        .collect()
}

fn http_lines(random: &mut fastrand::Rng) -> Vec<Template> {
    let targets = [
        ("GET", "/readyz"),
        ("PUT", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler"),
        ("LIST", "/api/v1/pods?limit=500&resourceVersion=0"),
    ];
    let agents = [
        "kube-probe/1.29",
        "kubelet/v1.29.4 (linux/amd64) kubernetes/55019c8",
        "kube-apiserver/v1.29.4 (linux/amd64) kubernetes/55019c8",
    ];
    let line = |index: usize| {
        let ((verb, uri), agent, uuid) = (targets[index % 3], agents[random.usize(..3)], "0".repeat(36));
        let latency = if index.is_multiple_of(32) {
            format!("{:.9}s", 0.5 + 2.0 * random.f64())
        } else {
            format!("{:.6}ms", 1.0 + 20.0 * random.f64())
        };
        let queue = "apf_pl=\"workload-high\" apf_fs=\"kube-system-service-accounts\" apf_iseats=1 apf_fseats=0 apf_additionalLatency=\"0s\"";
        let body = format!(
            "httplog.go:132] \"HTTP\" verb=\"{verb}\" URI=\"{uri}\" latency=\"{latency}\" userAgent=\"{agent}\" audit-ID=\"{uuid}\" srcIP=\"127.0.0.1:55754\" {queue} apf_execution_time=\"{latency}\" resp=200"
        );
        Template::new('I', NaiveTime::MIN, &body)
    };
    (0..256).map(line).collect()
}

fn write_record(form: Form, severity: char, time: NaiveDateTime, body: &str, out: &mut Vec<u8>) {
    let text = || format!("{severity}{}       1 {body}\n", time.format("%m%d %H:%M:%S%.6f"));
    match form {
        Form::Plain => out.extend(text().bytes()),
        Form::Flattened => out.extend(text().replace('\n', " ").bytes()),
        Form::Cri => text()
            .lines()
            .for_each(|line| writeln!(out, "{}Z stderr F {line}", time.format("%Y-%m-%dT%H:%M:%S%.9f")).unwrap()),
        Form::Json => {
            let ((site, message), millis) =
                (body.split_once("] ").unwrap(), time.and_utc().timestamp_micros() as f64 / 1e3);
            let level = if severity == 'E' { "" } else { ",\"v\":0" };
            writeln!(
                out,
                "{{\"ts\":{millis},\"caller\":\"server/{site}\",\"msg\":{}{level}}}",
                serde_json::Value::from(message)
            )
            .unwrap();
        }
    }
}

/// The same arguments give the same bytes.
pub fn generate(mix: Mix, form: Form, bytes: u64, path: &Path) -> Counts {
    let (records, mut random) = (records(), fastrand::Rng::with_seed(1));
    let pool = |wanted: &dyn Fn(&str) -> bool| {
        records
            .iter()
            .filter(|record| wanted(record.2))
            .map(|&(severity, time, body)| Template::new(severity, time, body))
            .collect::<Vec<_>>()
    };
    let (traces, verdicts, echoes) = (
        pool(&|body| body.contains("] Trace[")),
        pool(&|body| body.contains("failing open")),
        pool(&|body| body.contains("] failed calling")),
    );
    let mut others = pool(&|body| body.contains("GroupVersion") || body.contains("evaluator"));
    others.extend([TIMEOUT, UNWRITTEN].repeat(4).into_iter().map(|body| Template::new('E', NaiveTime::MIN, body)));
    let http = http_lines(&mut random);
    let (weights, mean_gap) = if mix == Mix::Incident { ([25, 30, 100], 200_000) } else { ([1, 2, 9], 5000) };

    let day = chrono::NaiveDate::from_ymd_opt(2026, 5, 9).unwrap();
    let (mut file, mut out, mut body) =
        (BufWriter::new(std::fs::File::create(path).unwrap()), Vec::new(), String::new());
    let boot: Vec<_> = records.iter().take_while(|record| !record.2.contains("] Trace[")).collect();
    boot.iter().for_each(|&&(severity, time, body)| write_record(form, severity, day.and_time(time), body, &mut out));
    let (mut counts, mut time, mut written) =
        (Counts { events: boot.len() as u64 + 1, ..Counts::default() }, day.and_time(records[records.len() - 1].1), 0);
    while written < bytes {
        time += TimeDelta::microseconds(random.i64(1..2 * mean_gap));
        let (roll, choice, id) = (random.u8(..100), random.usize(..), random.u128(..));
        let pools: &[&Vec<Template>] = match weights.iter().position(|&limit| roll < limit) {
            Some(0) => &[&traces],
            Some(1) => &[&verdicts, &echoes],
            Some(_) => &[&others],
            None => &[&http],
        };
        for template in pools.iter().map(|pool| &pool[choice % pool.len()]) {
            template.fill(time, id, &mut body);
            write_record(form, template.severity, time, &body, &mut out);
        }
        counts.events += pools.len() as u64;
        counts.traces += u64::from(roll < weights[0]);
        counts.webhook_failures += u64::from(pools.len() == 2);
        written += out.len() as u64;
        file.write_all(&out).unwrap();
        out.clear();
    }
    write_record(
        form,
        'I',
        time,
        &format!("controller.go:624] quota admission added evaluator for: {NEEDLE}"),
        &mut out,
    );
    file.write_all(&out).unwrap();
    file.into_inner().unwrap().sync_all().unwrap();
    counts
}
