//! Merges signs into episodes, and puts both in order.

use std::cmp::Reverse;

use super::stretches::nearby;
use crate::index::episodes::{Episode, Sign, What};
use crate::time::{Interval, Micros};

/// A sign that lasts an hour and covers this share of the log is its background.
const THROUGHOUT: f64 = 0.8;
/// Signs merge across a tenth of the log's length, within these bounds.
const LEAST_GAP: Micros = Micros::seconds(10);
const GREATEST_GAP: Micros = Micros::seconds(300);

pub fn gap_for(log_span: Interval) -> Micros {
    Micros(log_span.duration().0 / 10).clamp(LEAST_GAP, GREATEST_GAP)
}

/// Worst first. What goes on throughout a long log is one episode, and does not swallow those that stand out of it.
pub fn episodes(mut signs: Vec<Sign>, log_span: Interval, gap: Micros) -> Vec<Episode> {
    signs.sort_by_key(|sign| sign.span);
    let is_background = |sign: &Sign| {
        let length = sign.span.duration();
        length >= Micros::HOUR && (sign.is_recurring || length.share_of(log_span.duration()) >= THROUGHOUT)
    };
    let (background, acute): (Vec<Sign>, Vec<Sign>) = signs.into_iter().partition(is_background);
    let groups = [background, acute].into_iter().flat_map(|signs| nearby(signs, gap, |sign| sign.span));
    let mut episodes: Vec<Episode> = groups.map(|(span, signs)| episode(span, signs)).collect();
    episodes.sort_by_cached_key(|episode| {
        (Reverse(episode.has_outage()), Reverse(episode.signs.iter().map(harm).sum::<usize>()), episode.span)
    });
    episodes
}

fn episode(span: Interval, mut signs: Vec<Sign>) -> Episode {
    // A cause leads, then a sender's flood, then whatever did the most harm.
    signs.sort_by_key(|sign| {
        let is_cause = matches!(sign.what, What::Cause(_));
        let is_flood = matches!(sign.what, What::Traffic { .. }) && sign.culprit.is_some();
        Reverse((sign.is_outage(), is_cause, is_flood, harm(sign)))
    });
    // A millisecond is the least that reports and flags tell apart.
    Episode { span: Interval::new(span.start, span.end + Micros::millis(1)), signs }
}

/// A rough measure of what a sign cost those who use the cluster.
fn harm(sign: &Sign) -> usize {
    let weight = match sign.what {
        What::Failed { .. } => 150,
        What::Slow(_) => 60,
        What::Cause(_) | What::Stalls { .. } | What::Throttled => 50,
        What::Denied { .. } => 5,
        What::Traffic { .. } => 1,
    };
    weight * sign.count
}
