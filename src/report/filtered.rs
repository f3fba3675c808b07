//! What a filter leaves of a report. It selects rows and counts, and never changes a finding or a stall.

use std::sync::Arc;

use crate::analysis::measures::Measures;
use crate::analysis::{Analysis, Scope};
use crate::base::bitmap::Bitmap;

/// An analysis, and the part of it that a report lists.
pub struct Reported<'a> {
    pub analysis: &'a Analysis,
    /// The filter as it was typed, and the measures of its matches alone.
    filtered: Option<(String, Measures)>,
}

impl<'a> Reported<'a> {
    pub fn whole(analysis: &'a Analysis) -> Self {
        Self { analysis, filtered: None }
    }

    pub fn filtered(analysis: &'a Analysis, filter: String, matches: Bitmap) -> Self {
        let scope = Scope { matches: Some(Arc::new(matches)), ..analysis.scope.clone() };
        Self { analysis, filtered: Some((filter, Measures::of(scope))) }
    }

    pub fn filter(&self) -> Option<&str> {
        self.filtered.as_ref().map(|(filter, _)| filter.as_str())
    }

    /// Where the counts, troubles and webhook calls come from.
    pub fn selected(&self) -> &Measures {
        self.filtered.as_ref().map_or(&self.analysis.measures, |(_, matching)| matching)
    }

    /// The selected slow requests, as indexes into `analysis`.
    pub fn requests(&self) -> impl Iterator<Item = usize> {
        let is_selected = |&index: &usize| {
            self.filtered.is_none() || self.selected().scope.covers(self.analysis.request(index).event)
        };
        (0..self.analysis.rows.len()).filter(is_selected)
    }
}
