//! Makes up the logs of a troubled control plane, the same for the same seed.

use fastrand::Rng;
use serde_json::json;

use super::{clock, from_process, line, span, step, trace};

pub const SERVER: &str = "apiserver-a.log";
pub const PEER: &str = "apiserver-b.log";
pub const AUDIT: &str = "audit.log";
pub const ETCD: &str = "etcd.log";
/// How many lines a server logs as it starts.
pub const BOOT_LINES: usize = 4;

/// Causes, their symptoms, noise, and lines that no rule knows.
const COMPLAINTS: [&str; 8] = [
    r#""Failed to update lease" err="etcdserver: mvcc: database space exceeded""#,
    "watch chan error: etcdserver: no leader",
    r#"grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", }. Err: connection error: desc = "dial tcp 127.0.0.1:2379: connect: connection refused""#,
    "apiserver was unable to write a JSON response: http: Handler timeout",
    "apiserver received an error that is not an metav1.Status: http: Handler timeout",
    "timeout or abort while handling: method=GET URI=\"/api/v1/pods\" audit-ID=\"a\"",
    "post-timeout activity - time-elapsed: 2.3ms, GET \"/api/v1/pods\" result: <nil>",
    "the flux capacitor is cold",
];
const REMARKS: [&str; 4] = [
    "Adding GroupVersion apps v1 to ResourceManager",
    "OpenAPI AggregationController: Processing item v1beta1.metrics.k8s.io",
    "Caches are synced for autoregister controller",
    "nothing much happened",
];

/// Some text of one of the logs.
pub struct Entry {
    pub log: &'static str,
    pub text: String,
    seconds: f64,
}

pub struct Story {
    pub random: Rng,
    pub now: f64,
    /// The apiserver whose turn it is.
    pub server: &'static str,
    requests: usize,
    /// The most lines in a storm.
    longest_storm: usize,
    entries: Vec<Entry>,
}

/// The entries that so many happenings leave in the wanted logs, in the order of their times but for a few.
pub fn story(seed: u64, logs: &[&str], happenings: usize, longest_storm: usize) -> Vec<Entry> {
    let mut story = Story::booted(seed, longest_storm);
    for _ in 0..happenings {
        story.server = if logs.contains(&PEER) && story.random.bool() { PEER } else { SERVER };
        story.now += story.pick([0.0, 0.01, 0.01, 0.1, 0.1, 0.3, 1.0, 3.0]);
        story.happen();
    }
    story.entries_of(logs)
}

impl Story {
    /// A story in which both apiservers have just started.
    pub fn booted(seed: u64, longest_storm: usize) -> Self {
        let random = Rng::with_seed(seed);
        let mut story = Self { random, now: 0.0, server: SERVER, requests: 0, longest_storm, entries: Vec::new() };
        for server in [SERVER, PEER] {
            story.server = server;
            story.boot();
        }
        story
    }

    pub fn entries_of(mut self, logs: &[&str]) -> Vec<Entry> {
        self.entries.retain(|entry| logs.contains(&entry.log));
        self.entries.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        self.entries
    }

    pub fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.random.usize(..N)]
    }

    /// One entry in twenty is written a little late.
    pub fn write(&mut self, log: &'static str, seconds: f64, text: String) {
        let delay = if self.random.u8(..20) == 0 { 0.2 } else { 0.0 };
        let text = if log == PEER { from_process(&text, 2) } else { text };
        self.entries.push(Entry { log, text, seconds: seconds + delay });
    }

    pub fn say(&mut self, severity: char, message: &str) {
        self.write(self.server, self.now, line(severity, self.now, message));
    }

    fn happen(&mut self) {
        match self.random.u16(..1000) {
            0..5 => self.restart(),
            5..15 => self.now += 100.0,
            15..50 => self.storm(),
            50..70 => self.slow_disk(),
            70..200 => self.failed_call(),
            200..350 => {
                let complaint = self.pick(COMPLAINTS);
                self.say('E', complaint);
            }
            350..550 => {
                let remark = self.pick(REMARKS);
                self.say('I', remark);
            }
            _ => self.request(),
        }
    }

    fn boot(&mut self) {
        let messages: [&str; BOOT_LINES] = [
            "external host was not specified, using 192.0.2.1",
            "Version: v1.30.0",
            "Serving securely on [::]:6443",
            "all system priority classes are created successfully or already exist.",
        ];
        for message in messages {
            self.now += 0.5;
            self.say('I', message);
        }
    }

    /// The requests under way die with the server. If it logged them later, a load would take it for two servers.
    pub fn restart(&mut self) {
        self.entries.retain(|entry| entry.log != self.server || entry.seconds <= self.now);
        match self.random.u8(..3) {
            0 => self.say('I', "Shutting down kubernetes service endpoint reconciler"),
            1 => self.say('F', "Error creating leases: error creating storage factory: context deadline exceeded"),
            _ => {}
        }
        self.now += 5.0;
        self.boot();
    }

    fn storm(&mut self) {
        let complaints = [self.pick(COMPLAINTS), self.pick(COMPLAINTS)];
        let is_routine = self.random.u8(..4) == 0;
        for _ in 0..self.random.usize(3..self.longest_storm) {
            self.now += 0.02;
            let complaint = self.pick(complaints);
            if is_routine {
                self.say('I', REMARKS[3]);
            } else {
                self.say('E', complaint);
            }
        }
    }

    fn slow_disk(&mut self) {
        let entry = json!({
            "level": "warn", "ts": iso(self.now), "caller": "wal/wal.go:805",
            "msg": "slow fdatasync", "took": "2.2s", "expected-duration": "1s",
        });
        self.write(ETCD, self.now, format!("{entry}\n"));
    }

    /// A webhook fails, and any of the lines that can tell of that do.
    fn failed_call(&mut self) {
        let name = self.pick(["scan.example.com", "quota.example.com"]);
        let cause = self.pick(["context deadline exceeded", "dial tcp: lookup s: no such host"]);
        let error = format!(
            "failed calling webhook \"{name}\": failed to call webhook: Post \"https://s.ns.svc:443/check\": {cause}"
        );
        let start = self.now - 1.0;
        if self.random.u8(..4) == 0 {
            self.say('E', &format!("sync failed: {error}"));
        }
        if self.random.u8(..4) > 0 {
            self.say('W', &format!("Failed calling webhook, failing open {name}: {error}"));
        }
        let later = self.now + self.pick([0.0, 0.05, 0.7]);
        if self.random.bool() {
            self.write(self.server, later, line('E', later, &error));
        }
        let id = self.next_id();
        if self.random.bool() {
            let call = span(&format!("\"Call validating webhook\" webhook:{name}"), start, self.now) + "]";
            self.write(self.server, later, trace(start, later, &head(&id, "deployer"), &[call]));
        }
        if self.random.bool() {
            let annotations = json!({"failed-open.validating.webhook.admission.k8s.io/round_0_index_0": name});
            let mut event = audit_event(&id, "deployer", start, later, 201);
            event["annotations"] = annotations;
            self.write(AUDIT, later, format!("{event}\n"));
        }
    }

    /// A client can choose its audit id, so now and then one comes again.
    pub fn next_id(&mut self) -> String {
        self.requests += 1;
        let is_reused = self.random.u8(..40) == 0;
        let age = if is_reused { self.random.usize(..self.requests.min(30)) } else { 0 };
        format!("id-{}", self.requests - age)
    }

    /// A request starts, and leaves any of a trace, an HTTP line and audit events.
    fn request(&mut self) {
        let id = self.next_id();
        let client = self.pick(["kubelet", "kubelet", "deployer"]);
        let code = self.pick([200, 200, 200, 200, 201, 403, 429, 500]);
        let seconds = self.pick([0.002, 0.03, 0.6, 0.6, 0.6, 2.0, 8.0]);
        let start = self.now;
        let end = start + seconds;
        if seconds > 0.5 && self.random.u8(..4) > 0 {
            let work = self.pick(["Object stored in database", "Writing http response done"]);
            self.write(self.server, end, trace(start, end, &head(&id, client), &[step(work, start, end)]));
        }
        if self.random.u8(..4) > 0 {
            let request = format!(r#"verb="POST" URI="/api/v1/namespaces/shop/pods" latency="{seconds}s""#);
            let sender = format!(r#"userAgent="{client}/1.0" audit-ID="{id}" srcIP="192.0.2.1:1""#);
            self.write(self.server, end, line('I', end, &format!(r#""HTTP" {request} {sender} resp={code}"#)));
        }
        if self.random.u8(..4) == 0 {
            let mut received = audit_event(&id, client, start, start, code);
            received["stage"] = json!("RequestReceived");
            self.write(AUDIT, start, format!("{received}\n"));
        }
        if self.random.u8(..4) > 0 {
            self.write(AUDIT, end, format!("{}\n", audit_event(&id, client, start, end, code)));
        }
    }
}

fn iso(seconds: f64) -> String {
    format!("2026-04-20T{}Z", clock(seconds, 6))
}

fn head(id: &str, client: &str) -> String {
    format!("\"Create\" audit-id:{id},url:/api/v1/namespaces/shop/pods,user-agent:{client}/1.0,verb:POST")
}

pub fn audit_event(id: &str, client: &str, start: f64, end: f64, code: u16) -> serde_json::Value {
    json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": id, "stage": "ResponseComplete",
        "requestURI": "/api/v1/namespaces/shop/pods", "verb": "create", "user": {"username": client},
        "userAgent": format!("{client}/1.0"), "responseStatus": {"code": code},
        "requestReceivedTimestamp": iso(start), "stageTimestamp": iso(end),
    })
}
