//! The signs that long stalls give.

use super::stretches::{self, Burst};
use crate::analysis::findings::storage::LONG_STALL;
use crate::analysis::stalls::Stalls;
use crate::index::episodes::{Sign, What};
use crate::time::{Interval, Micros};

/// The stretches that hold long stalls, with the shorter ones between those.
pub fn signs(stalls: &Stalls, gap: Micros) -> Vec<Sign> {
    let held = |span: Interval| stalls.overlapping(span).iter().map(|stall| stall.requests as usize).sum();
    let stalled = |burst: Burst| {
        let within = stalls.overlapping(burst.span);
        let total = within.iter().map(|stall| stall.span.duration()).sum();
        Burst { count: held(burst.span), ..burst }.sign(What::Stalls { stalls: within.len(), total })
    };
    stretches::fold_routine(bursts(stalls, gap)).into_iter().map(stalled).collect()
}

/// Each burst counts the requests that were held.
fn bursts(stalls: &Stalls, gap: Micros) -> Vec<Burst> {
    let mut bursts: Vec<Burst> = Vec::new();
    let mut held_since_long = 0;
    for stall in &stalls.all {
        held_since_long += stall.requests as usize;
        if stall.span.duration() < LONG_STALL {
            continue;
        }
        match bursts.last_mut() {
            Some(last) if stall.span.start - last.span.end <= gap => {
                last.span.end = stall.span.end;
                last.count += held_since_long;
            }
            _ => bursts.push(Burst { span: stall.span, count: stall.requests as usize, is_recurring: false }),
        }
        held_since_long = 0;
    }
    bursts
}
