//! Makes up longer stretches of a control plane's life, each of which gives a finding or an episode.

use super::story::{AUDIT, Entry, PEER, SERVER, Story, audit_event};
use super::{line, span, step, trace};

const ETCD_DOWN: &str = r#"grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", }. Err: connection error: desc = "dial tcp 127.0.0.1:2379: connect: connection refused""#;
const TIMEOUT: &str = "timeout or abort while handling: method=GET URI=\"/api/v1/pods\" audit-ID=\"a\"";

/// What the logs say of requests that are not slow.
#[derive(Clone, Copy, PartialEq)]
pub enum Verbosity {
    OnlyTraces,
    AllRequests,
}

struct Scenes {
    story: Story,
    verbosity: Verbosity,
    /// How many scenes have begun.
    number: usize,
}

/// The entries that every sort of scene leaves, `rounds` times over and in a random order.
pub fn scenes(seed: u64, logs: &[&str], rounds: usize, verbosity: Verbosity) -> Vec<Entry> {
    let mut scenes = Scenes { story: Story::booted(seed, 40), verbosity, number: 0 };
    let mut plays: [fn(&mut Scenes); 13] = [
        Scenes::calm,
        Scenes::calm,
        Scenes::flood,
        Scenes::server_errors,
        Scenes::refusals,
        Scenes::slow_reads,
        Scenes::slow_lists,
        Scenes::stalls,
        Scenes::stalls_in_an_outage,
        Scenes::timeouts_before_their_stall,
        Scenes::installation,
        Scenes::slow_webhook,
        Scenes::bring_up,
    ];
    for _ in 0..rounds {
        scenes.story.random.shuffle(&mut plays);
        for play in plays {
            scenes.story.server = if logs.contains(&PEER) && scenes.story.random.bool() { PEER } else { SERVER };
            scenes.number += 1;
            play(&mut scenes);
            scenes.story.now += 10.0;
            if scenes.story.random.u8(..12) == 0 {
                scenes.story.restart();
            }
        }
    }
    scenes.story.entries_of(logs)
}

impl Scenes {
    /// Does something so many times, at least, with a pause before each.
    fn repeat(&mut self, least: usize, pause: f64, mut act: impl FnMut(&mut Self)) {
        for _ in 0..self.story.random.usize(least..2 * least) {
            self.story.now += pause;
            act(self);
        }
    }

    /// A request that ends now.
    fn request(&mut self, client: &str, seconds: f64, code: u16) {
        let story = &mut self.story;
        if self.verbosity == Verbosity::OnlyTraces {
            return story.say('I', "nothing much happened");
        }
        let id = story.next_id();
        let request = format!(r#"verb="POST" URI="/api/v1/namespaces/shop/pods" latency="{seconds}s""#);
        story.say('I', &format!(r#""HTTP" {request} userAgent="{client}/1.0" audit-ID="{id}" resp={code}"#));
        story.write(AUDIT, story.now, format!("{}\n", audit_event(&id, client, story.now - seconds, story.now, code)));
    }

    /// A slow request that starts now.
    fn traced(&mut self, head: &str, seconds: f64, steps: impl Fn(f64, f64) -> Vec<String>) {
        let story = &mut self.story;
        let (start, end) = (story.now, story.now + seconds);
        story.write(story.server, end, trace(start, end, head, &steps(start, end)));
    }

    /// The usual latency drifts, and with it what counts as slow.
    fn calm(&mut self) {
        let usual = self.story.pick([0.01, 0.03, 0.06]);
        self.repeat(200, 1.0, |scenes| {
            let client = scenes.story.pick(["kubelet", "scheduler", "deployer"]);
            scenes.request(client, usual, 200);
        });
    }

    fn flood(&mut self) {
        self.repeat(1500, 0.05, |scenes| scenes.request("crawler", 0.03, 200));
    }

    fn server_errors(&mut self) {
        self.failures(500);
    }

    fn refusals(&mut self) {
        let code = self.story.pick([403, 429]);
        self.failures(code);
    }

    /// One client gets a status, among the requests of another that do not.
    fn failures(&mut self, code: u16) {
        let client = format!("operator-{}", self.number);
        self.repeat(90, 0.7, |scenes| {
            let is_refused = scenes.story.random.u8(..3) == 0;
            scenes.request(if is_refused { &client } else { "kubelet" }, 0.01, if is_refused { code } else { 200 });
        });
    }

    fn slow_reads(&mut self) {
        self.repeat(100, 0.6, |scenes| {
            let seconds = scenes.story.pick([0.26, 0.35, 0.45]);
            scenes.request("deployer", seconds, 200);
        });
    }

    /// In some scenes their traces do not say where the time went. Now and then another client's overlaps them.
    fn slow_lists(&mut self) {
        let shows_storage = self.story.random.bool();
        let steps = |start, end| {
            let storage = span("\"List(recursive=true) etcd3\" key:/secrets,limit:0,continue:", start, end) + "]";
            if shows_storage { vec![storage] } else { Vec::new() }
        };
        self.repeat(40, 1.5, |scenes| {
            let seconds = scenes.story.pick([0.7, 0.9, 1.3]);
            scenes.traced("\"List\" url:/api/v1/secrets,user-agent:backup/1.0,verb:LIST", seconds, steps);
            if scenes.story.random.u8(..6) == 0 {
                scenes.traced("\"Get\" url:/api/v1/nodes/a,user-agent:kubelet/1.0,verb:GET", 6.0, |_, _| Vec::new());
            }
        });
    }

    fn stall(&mut self, seconds: f64) {
        let lease = format!("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/leader-{}", self.number);
        for url in [&lease, "/api/v1/namespaces/shop/pods/a"] {
            let head = format!("\"Update\" url:{url},user-agent:scheduler/1.0,verb:PUT");
            self.story.now += 0.01;
            self.traced(&head, seconds, |start, end| vec![step("Txn call succeeded", start, end)]);
        }
    }

    fn stalls(&mut self) {
        self.repeat(30, 5.0, |scenes| {
            let seconds = 0.6 + 4.0 * scenes.story.random.f64();
            scenes.stall(seconds);
            scenes.chatter(10);
        });
    }

    /// The errors come so seldom that stalls lie between two of them before the second is logged.
    fn stalls_in_an_outage(&mut self) {
        self.repeat(3, 1.0, |scenes| {
            (0..6).for_each(|_| scenes.story.say('W', ETCD_DOWN));
            scenes.repeat(15, 2.0, |scenes| {
                scenes.stall(1.0);
                scenes.chatter(30);
            });
        });
    }

    fn timeouts_before_their_stall(&mut self) {
        self.stall(40.0);
        self.repeat(15, 1.0, |scenes| {
            scenes.story.say('E', TIMEOUT);
            scenes.chatter(50);
        });
        self.story.now += 30.0;
    }

    /// A webhook is called long before its Service gets an address.
    fn installation(&mut self) {
        let service = format!("hook-{}", self.number % 4);
        self.repeat(40, 1.0, |scenes| {
            let cause = scenes.story.pick(["context deadline exceeded", "connect: connection refused", "no such host"]);
            let call = format!("failed to call webhook: Post \"https://{service}.ns.svc:443/check\": {cause}");
            let error = format!("failed calling webhook \"{service}.example.com\": {call}");
            scenes.story.say('W', &format!("Failed calling webhook, failing open {service}.example.com: {error}"));
            scenes.chatter(20);
        });
        self.allocate(&service);
    }

    fn slow_webhook(&mut self) {
        self.repeat(30, 3.0, |scenes| {
            let seconds = 0.6 + scenes.story.random.f64();
            scenes.traced("\"Create\" url:/api/v1/pods,user-agent:deployer/1.0,verb:POST", seconds, |start, end| {
                vec![span("\"Call mutating webhook\" webhook:inject.example.com", start, end) + "]"]
            });
            scenes.chatter(15);
        });
    }

    /// Each milestone draws the phase of bringing up out over the stalls since the last.
    fn bring_up(&mut self) {
        self.story.restart();
        self.repeat(3, 1.0, |scenes| {
            scenes.repeat(10, 1.0, |scenes| {
                scenes.stall(0.6);
                scenes.chatter(40);
            });
            scenes.story.now += 1.0;
            scenes.stall(3.5);
            scenes.story.now += 4.0;
            scenes.allocate(&format!("service-{}", scenes.story.now as usize));
        });
    }

    fn allocate(&mut self, service: &str) {
        self.story
            .say('I', &format!(r#""allocated clusterIPs" service="ns/{service}" clusterIPs={{"IPv4":"10.96.0.9"}}"#));
    }

    /// Lines that say nothing, but put distance between the others.
    fn chatter(&mut self, lines: usize) {
        let story = &mut self.story;
        story.write(story.server, story.now, line('I', story.now, "nothing much happened").repeat(lines));
    }
}
