//! Finds where a rate is raised, by a cumulative sum of evidence. No bin width limits how short or long that is.

use std::ops::Range;

use super::baseline::Point;
use crate::index::episodes::{Sign, What};
use crate::time::{Interval, Micros};

/// A stretch is over when this long has added nothing to the evidence for it.
const PATIENCE: Micros = Micros::seconds(600);
/// An occurrence at the edge of a stretch is a stray if it lies this many usual steps from the next, and this far.
const STRAY_STEPS: i64 = 8;
const STRAY_DISTANCE: Micros = Micros::seconds(60);
/// Things that recur at least this often, with at most this much time from one to the next on average, are routine.
const ROUTINE_COUNT: usize = 8;
const ROUTINE_SPACING: Micros = Micros::seconds(2 * 3600);
/// One that is this many times the median size stands out of the routine.
const OUTSTANDING: usize = 5;

/// The runs of points that the `raised` rate explains better than the `usual` one.
pub fn raised(points: &[Point], usual: f64, raised: f64) -> Vec<Range<usize>> {
    let for_each = (raised / usual).ln();
    let mut runs = Vec::new();
    let mut start = 0;
    while start < points.len() {
        let mut evidence = 0.0;
        let mut most = 0.0;
        let mut peak = start;
        for (index, point) in points.iter().enumerate().skip(start) {
            evidence += point.count * for_each - point.exposure * (raised - usual);
            if evidence <= 0.0 || point.time - points[peak].time > PATIENCE {
                break;
            }
            if evidence > most {
                most = evidence;
                peak = index;
            }
        }
        if most > 0.0 {
            runs.push(without_strays(points, start..peak + 1));
        }
        start = peak + 1;
    }
    runs
}

/// Drops a lone occurrence from each end of a run.
fn without_strays(points: &[Point], mut run: Range<usize>) -> Range<usize> {
    let hits: Vec<usize> = run.clone().filter(|&index| points[index].count > 0.0).collect();
    let [first, second, _, .., next_to_last, last] = hits[..] else { return run };
    let between = |earlier: usize, later: usize| points[later].time - points[earlier].time;
    let step = between(second, next_to_last).0 / (hits.len() as i64 - 3);
    let far = Micros(step.saturating_mul(STRAY_STEPS)).max(STRAY_DISTANCE);
    if points[first].count == 1.0 && between(first, second) > far {
        run.start = second;
    }
    if points[last].count == 1.0 && between(next_to_last, last) > far {
        run.end = next_to_last + 1;
    }
    run
}

/// Groups things that are in order of their start, wherever one comes within `gap` of those before it.
pub fn nearby<T>(things: Vec<T>, gap: Micros, span_of: impl Fn(&T) -> Interval) -> Vec<(Interval, Vec<T>)> {
    let mut groups: Vec<(Interval, Vec<T>)> = Vec::new();
    for thing in things {
        let span = span_of(&thing);
        match groups.last_mut() {
            Some((hull, members)) if span.start - hull.end <= gap => {
                *hull = hull.hull(span);
                members.push(thing);
            }
            _ => groups.push((span, vec![thing])),
        }
    }
    groups
}

/// A stretch, and how many things happened in it.
#[derive(Clone, Copy, Debug)]
pub struct Burst {
    pub span: Interval,
    pub count: usize,
    /// It stands for many that were much alike.
    pub is_recurring: bool,
}

impl Burst {
    /// The sign that it is, with no sender to blame.
    pub fn sign(self, what: What) -> Sign {
        Sign { span: self.span, count: self.count, what, culprit: None, is_recurring: self.is_recurring }
    }
}

/// Where bursts, which are in order, keep coming, one stands for them all, beside those that are far larger.
pub fn fold_routine(mut bursts: Vec<Burst>) -> Vec<Burst> {
    let Some(span) = bursts.iter().map(|burst| burst.span).reduce(Interval::hull) else { return bursts };
    if bursts.len() < ROUTINE_COUNT || span.duration().0 / bursts.len() as i64 > ROUTINE_SPACING.0 {
        return bursts;
    }
    let mut counts: Vec<usize> = bursts.iter().map(|burst| burst.count).collect();
    counts.sort_unstable();
    bursts.retain(|burst| burst.count >= OUTSTANDING * counts[counts.len() / 2].max(1));
    bursts.push(Burst { span, count: counts.iter().sum(), is_recurring: true });
    bursts
}
