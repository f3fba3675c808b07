//! The signs that long stalls give.

use super::stretches::{self, Burst};
use crate::analysis::findings::storage::LONG_STALL;
use crate::analysis::stalls::Stalls;
use crate::index::episodes::{Sign, What};
use crate::time::{Interval, Micros};

/// The stretches that hold long stalls, with the shorter ones between those.
pub fn signs(stalls: &Stalls, gap: Micros) -> Vec<Sign> {
    let long = stalls.all.iter().map(|stall| stall.span).filter(|span| span.duration() >= LONG_STALL);
    let held = |span: Interval| stalls.overlapping(span).iter().map(|stall| stall.requests as usize).sum();
    let groups = stretches::nearby(long.collect(), gap, |&span| span);
    let bursts = groups.into_iter().map(|(span, _)| Burst { span, count: held(span), is_recurring: false });
    let stalled = |burst: Burst| {
        let within = stalls.overlapping(burst.span);
        let total = within.iter().map(|stall| stall.span.duration()).sum();
        Burst { count: held(burst.span), ..burst }.sign(What::Stalls { stalls: within.len(), total })
    };
    stretches::fold_routine(bursts.collect()).into_iter().map(stalled).collect()
}
