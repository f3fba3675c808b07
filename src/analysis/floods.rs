//! Tells a flood from a stall. In a flood, one client's requests queue behind each other, and not for storage.

use foldhash::HashMap;

use crate::base::bitmap::Bitmap;
use crate::base::names::Name;
use crate::parse::split::TimeUse;
use crate::time::{Interval, Micros};
use crate::track::request::Request;

/// Every request spends a little time in storage. etcd itself calls a request slow from this on.
const STORAGE_WAIT: Micros = Micros::millis(100);
/// Storage accounts for less than this share of a flood's time.
const FLOOD_STORAGE_SHARE: f64 = 0.1;
/// One client sends at least this share of a flood's requests.
const FLOOD_CLIENT_SHARE: f64 = 0.9;

#[inline]
pub fn shows_storage(request: &Request) -> bool {
    request.time(TimeUse::Storage) >= STORAGE_WAIT
}

/// Where the time of a cluster's requests went.
#[derive(Clone, Copy, Debug, Default)]
struct ClusterTime {
    requests: u32,
    total: Micros,
    storage: Micros,
    longest_request: Micros,
    longest_storage_wait: Micros,
    /// From the first request to the last.
    span: Option<Interval>,
    /// The same for the requests that show a wait for storage, and their durations together.
    storage_span: Option<Interval>,
    storage_requests: Micros,
}

impl ClusterTime {
    #[inline]
    fn add(&mut self, request: &Request) {
        let storage = request.time(TimeUse::Storage);
        self.requests += 1;
        self.total += request.duration();
        self.storage += storage;
        self.longest_request = self.longest_request.max(request.duration());
        self.longest_storage_wait = self.longest_storage_wait.max(storage);
        let widen = |span: Option<Interval>| Some(span.map_or(request.span, |span| span.hull(request.span)));
        self.span = widen(self.span);
        if shows_storage(request) {
            self.storage_span = widen(self.storage_span);
            self.storage_requests += request.duration();
        }
    }

    /// Whether storage is seen to explain the wait. Reads seldom show their time in storage, so one write
    /// that waited about as long as they did is enough, unless they went on for long without such writes.
    fn points_at_storage(&self) -> bool {
        let has_long_wait = self.longest_storage_wait.share_of(self.longest_request) >= 0.5;
        let most_covered = self.storage_requests.min(self.storage_span.unwrap_or_default().duration());
        let lasts = most_covered.share_of(self.span.unwrap_or_default().duration()) >= 0.5;
        self.storage.share_of(self.total) >= FLOOD_STORAGE_SHARE || (has_long_wait && lasts)
    }
}

/// Judges clusters of overlapping requests, which it knows by their indexes.
#[derive(Default)]
pub struct FloodDetector {
    /// The cluster of the last request, and its time while it has requests still to come.
    current_cluster: usize,
    current: Option<ClusterTime>,
    /// The other clusters that have requests still to come. Nearly always there is none.
    interrupted: HashMap<usize, ClusterTime>,
    /// How many requests each cluster has whose wait storage may not explain.
    doubtful: HashMap<usize, u32>,
}

impl FloodDetector {
    /// Adds one of the `size` requests of a cluster.
    #[inline]
    pub fn add(&mut self, cluster: usize, size: u32, request: &Request) {
        if cluster != self.current_cluster {
            if let Some(unfinished) = self.current {
                self.interrupted.insert(self.current_cluster, unfinished);
            }
            self.current_cluster = cluster;
            self.current = self.interrupted.remove(&cluster);
        }
        let time = self.current.get_or_insert_default();
        time.add(request);
        if time.requests == size {
            if !time.points_at_storage() {
                self.doubtful.insert(cluster, size);
            }
            self.current = None;
        }
    }

    /// The floods, each with its client. `members` gives each request's cluster, and the index that `client_of` takes.
    pub fn floods(
        &self,
        members: impl Iterator<Item = (usize, usize)>,
        client_of: impl Fn(usize) -> Name,
    ) -> HashMap<usize, Name> {
        let mut floods = HashMap::default();
        let Some(&last_doubtful) = self.doubtful.keys().max() else { return floods };
        let mut is_doubtful = Bitmap::empty(last_doubtful + 1);
        self.doubtful.keys().for_each(|&cluster| is_doubtful.insert(cluster));
        let mut sent: HashMap<(usize, Name), u32> = HashMap::default();
        for (cluster, request) in members.filter(|&(cluster, _)| is_doubtful.contains(cluster)) {
            if let Some(client) = client_of(request).known() {
                *sent.entry((cluster, client)).or_default() += 1;
            }
        }
        for ((cluster, client), count) in sent {
            if f64::from(count) >= FLOOD_CLIENT_SHARE * f64::from(self.doubtful[&cluster]) {
                floods.insert(cluster, client);
            }
        }
        floods
    }
}
