//! How often a large live log is shown anew.

use std::time::Duration;

use crate::index::log::Log;

/// Up to this size, a key's result is awaited, so that the next key acts on it.
pub const SMALL_LOG_BYTES: u64 = 4 << 20;

/// A snapshot rests this many times as long as it took, if that goes unnoticed.
const REST_PER_SNAPSHOT: u32 = 50;
const UNNOTICED_REST: Duration = Duration::from_millis(250);
/// Where snapshots cannot be extended, they rest this many times as long, up to a limit.
const REST_PER_COSTLY_SNAPSHOT: u32 = 20;
const LONGEST_REST: Duration = Duration::from_secs(2);

pub fn text_bytes(log: &Log) -> u64 {
    log.sources.iter().map(|source| source.text.size()).sum()
}

/// Whether a log goes on growing, and is too large to be passed over for each snapshot.
pub fn is_paced(log: &Log) -> bool {
    log.status.live && !log.status.loading && text_bytes(log) > SMALL_LOG_BYTES
}

/// How long the next snapshot waits for work that may be a pass over the whole log.
pub fn rest_after_pass(cost: Duration) -> Duration {
    LONGEST_REST.min(cost * REST_PER_COSTLY_SNAPSHOT)
}

/// What the last snapshots of a live log cost to show.
#[derive(Debug, Default)]
pub struct SnapshotCosts {
    last: Duration,
}

impl SnapshotCosts {
    /// How long the next snapshot waits. One that was costly by itself, such as the first, holds up nothing.
    pub fn rest_after(&mut self, cost: Duration) -> Duration {
        let usual = cost.min(std::mem::replace(&mut self.last, cost));
        let unnoticed = UNNOTICED_REST.min(usual * REST_PER_SNAPSHOT);
        unnoticed.max(rest_after_pass(usual))
    }
}
