//! The stretches between the milestones that two boots share.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::deltas::Remark;
use super::increasing;
use super::pick::LoggedBoot;
use super::side::Side;
use crate::analysis::Analysis;
use crate::parse::split::TimeUse;
use crate::time::{Interval, Micros};
use crate::track::boot::{MilestoneId, PhaseName};
use crate::track::moment::Moment;

/// A smaller difference never stands out.
pub(super) const NOTABLE: Micros = Micros::millis(500);
/// The segments that stand out together hold this share of all the difference.
const MOST: f64 = 0.8;

/// The stretch of both boots from one shared milestone to the next.
#[derive(Clone, Debug)]
pub struct Segment {
    pub from: Arc<str>,
    pub to: Arc<str>,
    /// The phase of start-up that ends where the segment does.
    pub closes: Option<PhaseName>,
    pub spans: [Interval; 2],
    /// For each side, the ordinals of its first and last event.
    pub ends: [[u32; 2]; 2],
    pub stalled: [Micros; 2],
    pub in_webhooks: [Micros; 2],
    /// It is one of the few that account for most of the difference.
    pub stands_out: bool,
    /// It starts or stops where a log happens to, not where a boot did something.
    pub is_open: bool,
}

impl Segment {
    pub fn durations(&self) -> [Micros; 2] {
        self.spans.map(Interval::duration)
    }

    /// The same stretch, with A and B exchanged.
    pub(super) fn swapped(&self) -> Self {
        let mut swapped = self.clone();
        swapped.spans.reverse();
        swapped.ends.reverse();
        swapped.stalled.reverse();
        swapped.in_webhooks.reverse();
        swapped
    }

    /// B's duration minus A's.
    pub fn delta(&self) -> Micros {
        self.spans[Side::B].duration() - self.spans[Side::A].duration()
    }

    pub fn slower(&self) -> Side {
        Side::slower_by(self.delta())
    }

    /// What accounts for at least half of the difference.
    pub fn explanation(&self) -> Remark {
        let slower = self.slower();
        let covers_half =
            |times: [Micros; 2]| (times[slower] - times[slower.other()]).share_of(self.delta().abs()) >= 0.5;
        if covers_half(self.stalled) {
            Remark::Stalls(slower, self.stalled[slower])
        } else if covers_half(self.in_webhooks) {
            Remark::Webhooks(slower, self.in_webhooks[slower])
        } else if self.is_open {
            Remark::LogLength
        } else {
            Remark::Unexplained
        }
    }

    /// The explanation, where the difference is large enough to need one.
    pub fn remark(&self) -> Option<Remark> {
        let explanation = self.explanation();
        let is_minor = self.delta().abs() < NOTABLE || explanation == Remark::Unexplained && !self.stands_out;
        (!is_minor).then_some(explanation)
    }
}

/// A milestone that both boots have, and where each reached it.
struct SharedMilestone {
    name: Arc<str>,
    closes: Option<PhaseName>,
    at: [Moment; 2],
}

/// What makes a milestone the same in two logs, which each number their rules' names in their own way.
type MilestoneKey = (Option<PhaseName>, Arc<str>);

fn phase_closed_by(id: MilestoneId) -> Option<PhaseName> {
    match id {
        MilestoneId::Configured => Some(PhaseName::Configure),
        MilestoneId::Serving => Some(PhaseName::InstallApis),
        MilestoneId::CachesSynced => Some(PhaseName::SyncCaches),
        MilestoneId::Ready => Some(PhaseName::Bootstrap),
        MilestoneId::Start | MilestoneId::Rule(_) => None,
    }
}

fn named_milestones(logged: &LoggedBoot) -> Vec<(MilestoneKey, Moment)> {
    let key = |id| (phase_closed_by(id), logged.log.milestone_name(id));
    let milestones = logged.boot().milestones.iter().filter(|milestone| milestone.id != MilestoneId::Start);
    milestones.map(|milestone| (key(milestone.id), milestone.at)).collect()
}

/// The shared milestones, in an order both agree on, from the first event to the last.
fn shared_milestones(boots: &[LoggedBoot; 2]) -> Vec<SharedMilestone> {
    let [a, b] = boots.each_ref().map(named_milestones);
    let places_in_b: BTreeMap<&MilestoneKey, usize> =
        b.iter().enumerate().map(|(index, (id, _))| (id, index)).collect();
    let mut pairs = Vec::new();
    for (in_a, (id, _)) in a.iter().enumerate() {
        if let Some(&in_b) = places_in_b.get(id) {
            pairs.push((in_a as u32, in_b as u32));
        }
    }
    let boots = boots.each_ref().map(LoggedBoot::boot);
    let first = boots.map(|boot| Moment { ordinal: boot.events.start, time: boot.span.start });
    let last = boots.map(|boot| Moment { ordinal: boot.events.end - 1, time: boot.span.end });
    let mut shared = vec![SharedMilestone { name: "start".into(), closes: None, at: first }];
    for (in_a, in_b) in increasing::longest(&pairs) {
        let ((closes, name), at_a) = &a[in_a as usize];
        shared.push(SharedMilestone { name: name.clone(), closes: *closes, at: [*at_a, b[in_b as usize].1] });
    }
    shared.push(SharedMilestone { name: "end".into(), closes: None, at: last });
    // Lines can be slightly out of order, and the segments must still tile each boot.
    for index in 1..shared.len() {
        for side in Side::BOTH {
            let earliest = shared[index - 1].at[side].time;
            let at = &mut shared[index].at[side];
            at.time = at.time.clamp(earliest, last[side].time);
        }
    }
    shared
}

/// The times at which some request was waiting mostly on a webhook, merged and in order.
fn webhook_waits(analysis: &Analysis) -> Vec<Interval> {
    Interval::merged(
        analysis.requests().filter(|request| request.is_mostly(TimeUse::Webhook)).map(|request| request.span),
    )
}

fn time_within(waits: &[Interval], span: Interval) -> Micros {
    let later = &waits[waits.partition_point(|wait| wait.end <= span.start)..];
    later.iter().take_while(|wait| wait.start < span.end).map(|wait| wait.overlap(span)).sum()
}

/// The segments in order. Their deltas add up to the difference in the boots' lengths.
/// There are none if a clock was set back.
pub fn between(boots: &[LoggedBoot; 2], analyses: &[Arc<Analysis>; 2]) -> Vec<Segment> {
    if boots.iter().any(|logged| logged.boot().clock_step.is_some()) {
        return Vec::new();
    }
    let shared = shared_milestones(boots);
    let waits = analyses.each_ref().map(|analysis| webhook_waits(analysis));
    let is_partial = boots.iter().any(|logged| logged.boot().partial);
    let mut segments = Vec::new();
    for (index, [from, to]) in shared.array_windows().enumerate() {
        let spans = Side::BOTH.map(|side| Interval::new(from.at[side].time, to.at[side].time));
        segments.push(Segment {
            from: from.name.clone(),
            to: to.name.clone(),
            closes: to.closes,
            spans,
            ends: Side::BOTH.map(|side| [from.at[side].ordinal, to.at[side].ordinal]),
            stalled: Side::BOTH.map(|side| analyses[side].stalls.time_within(boots[side].boot(), spans[side])),
            in_webhooks: Side::BOTH.map(|side| time_within(&waits[side], spans[side])),
            stands_out: false,
            is_open: index + 2 == shared.len() || index == 0 && is_partial,
        });
    }
    mark_largest(&mut segments);
    segments
}

fn mark_largest(segments: &mut [Segment]) {
    let mut notable: Vec<&mut Segment> =
        segments.iter_mut().filter(|segment| segment.delta().abs() >= NOTABLE).collect();
    notable.sort_by_key(|segment| Reverse(segment.delta().abs()));
    let total = notable.iter().map(|segment| segment.delta().abs()).sum();
    let mut covered = Micros::ZERO;
    for segment in notable {
        segment.stands_out = covered.share_of(total) < MOST;
        covered += segment.delta().abs();
    }
}
