//! Stretches in which causes, stalls, failures, latency or traffic stand well out of a log's own baseline.

mod baseline;
mod causes;
mod classifier;
mod counter;
mod merge;
mod requests;
mod series;
mod stalls;
mod stretches;
mod tally;

use super::findings::Finding;
use super::measures::Measures;
use super::scope::Scope;
use crate::index::episodes::Episode;
pub use requests::RequestSigns;

/// The episodes of a whole log, worst first, from its measures, its findings and the signs of its requests.
pub fn find(whole: &Measures, findings: &[Finding], requests: &RequestSigns) -> Vec<Episode> {
    let Some(span) = whole.log().span() else { return Vec::new() };
    let gap = merge::gap_for(span);
    let mut signs = requests.signs.clone();
    signs.extend(causes::signs(whole, findings, gap));
    signs.extend(stalls::signs(&whole.stalls, gap));
    merge::episodes(signs, span, gap)
}

/// Those of a log's episodes that touch a scope, once they have been found.
pub fn touching(scope: &Scope) -> Vec<Episode> {
    let touches = |episode: &&Episode| {
        let Episode { span, .. } = episode;
        scope.only_boot().is_none_or(|boot| boot.span.touches(*span))
            && scope.window.is_none_or(|window| span.start < window.end && window.start < span.end)
    };
    scope.log.episodes.get().into_iter().flatten().filter(touches).cloned().collect()
}
