//! Later lines can change what earlier ones meant: which boot and phase they fell in, and whether it was ready.

use std::sync::Arc;

use crate::index::log::Log;
use crate::time::Time;
use crate::track::boot::Boot;

/// The time from which the boots of two snapshots of a load differ, if they do. `change` compares two snapshots of
/// one boot in some respect, as each function below does.
pub fn earliest(log: &Log, earlier: &Log, change: impl Fn(&Boot, &Boot) -> Option<Time>) -> Option<Time> {
    let change_at = |index: usize| match (log.boots.get(index), earlier.boots.get(index)) {
        (Some(boot), Some(before)) if Arc::ptr_eq(boot, before) => None,
        (Some(boot), Some(before)) if has_same_start(boot, before) => change(boot, before),
        (boot, before) => boot.into_iter().chain(before).map(|boot| boot.span.start).min(),
    };
    (0..log.boots.len().max(earlier.boots.len())).filter_map(change_at).min()
}

/// Where one snapshot of a boot ends and the other goes on.
pub fn change_of_end(boot: &Boot, before: &Boot) -> Option<Time> {
    if boot.span == before.span { None } else { Some(boot.span.end.min(before.span.end)) }
}

/// The start of a boot that has become ready, or whose time of that has moved.
pub fn change_of_readiness(boot: &Boot, before: &Boot) -> Option<Time> {
    let ready_at = |boot: &Boot| boot.ready.map(|(ready, _)| ready.time);
    if ready_at(boot) == ready_at(before) { None } else { Some(boot.span.start) }
}

/// The start of a boot for which it has changed whether times say how far into it a line came.
pub fn change_of_clock(boot: &Boot, before: &Boot) -> Option<Time> {
    let clock = |boot: &Boot| (boot.partial, boot.clock_step.is_some());
    if clock(boot) == clock(before) { None } else { Some(boot.span.start) }
}

/// The first edge of a phase that has moved, or the start of a boot that has other phases.
pub fn change_of_phases(boot: &Boot, before: &Boot) -> Option<Time> {
    if !boot.phases.iter().map(|phase| phase.name).eq(before.phases.iter().map(|phase| phase.name)) {
        return Some(boot.span.start);
    }
    let phases = boot.phases.iter().zip(&before.phases);
    let edges = phases.flat_map(|(own, other)| [(own.span.start, other.span.start), (own.span.end, other.span.end)]);
    edges.filter(|(own, other)| own != other).map(|(own, other)| own.min(other)).min()
}

fn has_same_start(boot: &Boot, before: &Boot) -> bool {
    (boot.source, boot.events.start, boot.span.start) == (before.source, before.events.start, before.span.start)
}
