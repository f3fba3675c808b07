//! Stepping through a log's episodes.

use super::background::Update;
use super::browse::Browse;
use super::overlay::{Overlay, Popup};
use super::shared::Shared;
use crate::analysis::findings::Impact;
use crate::analysis::{Analysis, contrast};
use crate::index::episodes::Episode;
use crate::store::id::EventId;
use crate::time::Micros;
use crate::wording::all_clear::NO_EPISODES;

/// A log of this length leads with its worst episode. A shorter one is about a boot, and leads with a finding.
const LONG_LOG: Micros = Micros::seconds(30 * 60);

impl Browse {
    /// The episodes of the whole log, worst first; none until the background has found them.
    pub fn episodes(&self) -> &[Episode] {
        self.projection.analysis.log().episodes.get().map_or(&[], Vec::as_slice)
    }

    /// The index of the episode that the window is set to.
    pub fn chosen_episode(&self) -> Option<usize> {
        self.episodes().iter().position(|episode| self.window == Some(episode.span))
    }

    /// The index of the episode that the header tells: the chosen one, or in a long log the worst in view.
    pub fn leading_episode(&self) -> Option<usize> {
        if let Some(chosen) = self.chosen_episode() {
            return Some(chosen);
        }
        let index = self.worst_episode_in_view()?;
        if leads(&self.episodes()[index], &self.projection.analysis) { Some(index) } else { None }
    }

    fn worst_episode_in_view(&self) -> Option<usize> {
        let worst = self.projection.analysis.episodes.first()?;
        self.episodes().iter().position(|episode| episode.span == worst.span)
    }

    /// Sets the window to the next episode, and opens the popup that explains it.
    pub(super) fn next_episode(&mut self, shared: &mut Shared) {
        let log = self.projection.analysis.scope.log.clone();
        let index = match self.chosen_episode() {
            Some(chosen) => (chosen + 1) % self.episodes().len(),
            None => self.worst_episode_in_view().unwrap_or(0),
        };
        let Some(span) = self.episodes().get(index).map(|episode| episode.span) else {
            shared.say(if log.episodes.get().is_some() { NO_EPISODES } else { "The log is still loading" });
            return;
        };
        // The episode may lie in another boot, or on another server.
        self.boot = None;
        self.set_window(Some(span));
        let job =
            shared.background.run(move |job| Update::Contrasted(job, contrast::of(&log, span).unwrap_or_default()));
        shared.overlay = Some(Overlay::new(Popup::Episode { job, excesses: None }));
    }
}

/// Whether an episode tells more of what is in view than the first finding does.
fn leads(episode: &Episode, analysis: &Analysis) -> bool {
    let is_long = analysis.scope.unwindowed_span().is_some_and(|span| span.duration() >= LONG_LOG);
    // The figures of an episode that reaches out of the window are not the window's.
    let fits_window = analysis.scope.window.is_none_or(|window| window.hull(episode.span) == window);
    // A server can vanish or never get ready without logging a cause, and then no episode tells of it.
    let is_broken = analysis.findings.iter().any(|finding| finding.impact <= Impact::Broken);
    is_long && fits_window && (episode.has_outage() || !is_broken) && !misses_every_outage(episode, analysis)
}

/// Whether there are findings of a server that went down, and all of them lie outside an episode.
fn misses_every_outage(episode: &Episode, analysis: &Analysis) -> bool {
    let outages = || analysis.findings.iter().filter(|finding| finding.impact == Impact::Outage);
    let is_inside = |&id: &EventId| episode.span.contains(analysis.log().event(id).time);
    outages().next().is_some() && !outages().flat_map(|outage| &outage.events).any(is_inside)
}
