//! What keys do in the troubles pane, and when the screen opens on it.

use super::action::Narrowing;
use super::browse::Browse;
use super::pane::Pane;
use super::shared::Shared;
use crate::analysis::findings::Detail;
use crate::query::accounted::term_for;
use crate::view::troubles::Topic;

impl Browse {
    /// What the selected row stands for, if the troubles pane has the focus.
    pub(super) fn focused_trouble(&self) -> Option<Topic> {
        if self.focus != Pane::Troubles {
            return None;
        }
        self.projection.troubles.get(self.pane_row(Pane::Troubles)).map(|row| row.topic)
    }

    /// The row of the troubles pane that the timeline's selected event is a line of.
    pub fn trouble_row_of_cursor(&self) -> Option<usize> {
        let trouble = self.projection.analysis.troubles.of_event(self.projection.log(), self.selected()?)?;
        self.projection.troubles.iter().position(|row| row.topic == Topic::Trouble(trouble))
    }

    /// Narrows the filter to, or away from, the lines of a row.
    pub(super) fn narrow_by_trouble(&mut self, topic: Topic, narrowing: Narrowing, shared: &mut Shared) {
        let troubles = &self.projection.analysis.troubles;
        let term = match topic {
            Topic::Trouble(index) => term_for(self.projection.log(), troubles, &troubles.all[index]),
            Topic::Noise(_) => "is:noise".to_owned(),
        };
        shared.filter.narrow(&term, narrowing);
        if narrowing == Narrowing::Only {
            self.preview();
            self.focus = Pane::Timeline;
        }
    }

    /// Brings the troubles to the front if a tab hides them, one leads the findings, and the user has not begun.
    pub(super) fn open_on_troubles(&mut self, shared: &Shared) {
        let status = &self.projection.log().status;
        let is_whole = !status.loading && !status.live;
        let has_begun = self.has_chosen_pane || self.cursor.is_some() || self.is_stuck() || shared.prompt.is_some();
        if !shared.geometry.has_tabs || !is_whole || has_begun || shared.filter.is_active {
            return;
        }
        let Some(finding) = self.projection.analysis.findings.first() else { return };
        if finding.impact.is_problem() && matches!(finding.detail, Detail::Trouble(_)) {
            self.focus(Pane::Troubles);
        }
    }
}
