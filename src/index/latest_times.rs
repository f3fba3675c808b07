//! How far in time a timeline has come after each chunk of it. Its order is by time only for the most part.

use super::log::Log;
use super::slice::Slice;
use crate::base::chunked::Chunked;
use crate::time::Time;

/// How many positions a chunk has.
const CHUNK: usize = 256;

impl Log {
    /// A position such that every event before it is earlier than `time`. It is within a chunk of the last such.
    pub fn all_earlier_until(&self, time: Time) -> usize {
        let latest = self.latest_times.get_or_init(|| self.completed(Chunked::default()));
        self.event_count().min(latest.partition_point(|&reached| reached < time) * CHUNK)
    }

    /// Takes over the times of a snapshot whose first `common` positions are the same, if it has them.
    pub fn extend_times_from(&self, earlier: &Self, common: usize) {
        if let Some(latest) = earlier.latest_times.get() {
            self.latest_times.get_or_init(|| self.completed(latest.prefix(common / CHUNK)));
        }
    }

    /// Adds the chunks that have no time yet.
    fn completed(&self, mut latest: Chunked<Time>) -> Chunked<Time> {
        for first in (latest.len() * CHUNK..self.event_count()).step_by(CHUNK) {
            let chunk = Slice::of(self, first..self.event_count().min(first + CHUNK));
            let so_far = latest.last().copied().unwrap_or(Time(i64::MIN));
            latest.push(chunk.events().map(|(_, event)| event.time).fold(so_far, Time::max));
        }
        latest
    }
}
