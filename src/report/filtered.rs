//! What a filter leaves of a report. It selects rows and counts, and never changes a finding or a stall.

use std::sync::Arc;

use crate::analysis::measures::Measures;
use crate::analysis::{Analysis, Scope, traffic};
use crate::base::bitmap::Bitmap;

/// An analysis, and the part of it that a report lists.
pub struct Reported<'a> {
    pub analysis: &'a Analysis,
    filtered: Option<Filtered>,
}

struct Filtered {
    /// The filter as it was typed.
    written: String,
    /// The measures of the matching events alone.
    measures: Measures,
    /// The indexes of the selected slow requests.
    requests: Bitmap,
}

impl<'a> Reported<'a> {
    pub fn whole(analysis: &'a Analysis) -> Self {
        Self { analysis, filtered: None }
    }

    /// `events` are the positions that match, and `counted` those of the counted records whose whole requests do.
    pub fn filtered(analysis: &'a Analysis, written: String, events: Bitmap, counted: &Bitmap) -> Self {
        let mut selected = Bitmap::empty(analysis.rows.len());
        for index in (0..analysis.rows.len()).filter(|&index| is_selected(analysis, index, &events, counted)) {
            selected.insert(index);
        }
        let measures = Measures::of(Scope { matches: Some(Arc::new(events)), ..analysis.scope.clone() });
        Self { analysis, filtered: Some(Filtered { written, measures, requests: selected }) }
    }

    pub fn filter(&self) -> Option<&str> {
        self.filtered.as_ref().map(|filtered| filtered.written.as_str())
    }

    /// Where the counts of events, the troubles and the webhook calls come from.
    pub fn selected(&self) -> &Measures {
        self.filtered.as_ref().map_or(&self.analysis.measures, |filtered| &filtered.measures)
    }

    /// The selected slow requests, as indexes into `analysis`.
    pub fn requests(&self) -> impl Iterator<Item = usize> {
        let is_selected =
            |&index: &usize| self.filtered.as_ref().is_none_or(|filtered| filtered.requests.contains(index));
        (0..self.analysis.rows.len()).filter(is_selected)
    }

    pub fn request_count(&self) -> usize {
        self.filtered.as_ref().map_or(self.analysis.rows.len(), |filtered| filtered.requests.count())
    }
}

/// A trace has no status or user, so a slow request goes by its HTTP line or audit event if it has one.
fn is_selected(analysis: &Analysis, index: usize, events: &Bitmap, counted: &Bitmap) -> bool {
    let log = analysis.log();
    let mut records = analysis.records(analysis.rows[index] as usize).map(|record| log.position(record.event));
    match records.find(|&position| traffic::of(log).counted.contains(position)) {
        Some(position) => counted.contains(position),
        None => events.contains(log.position(analysis.request(index).event)),
    }
}
