//! Takes over from one snapshot of a live log what every analysis of the next one rests on.

use super::traffic;
use crate::index::log::Log;

/// Works out a live log's order, times and traffic from those of an earlier snapshot. Returns how many of the first
/// positions are just as in that one.
pub fn extend(log: &Log, earlier: &Log) -> usize {
    if !log.status.live || !earlier.status.live {
        return 0;
    }
    log.extend_order_from(earlier);
    let common = log.common_prefix(earlier);
    log.extend_times_from(earlier, common);
    traffic::extend(log, earlier, common)
}
