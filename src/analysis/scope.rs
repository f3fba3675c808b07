//! The part of a log that an analysis covers.

use std::sync::Arc;

use super::boot_changes;
use crate::base::bitmap::Bitmap;
use crate::index::log::Log;
use crate::index::role::Role;
use crate::index::slice::Slice;
use crate::index::source::Counts;
use crate::store::id::EventId;
use crate::time::{Interval, Micros};
use crate::track::boot::{Boot, Ending};

/// From this length on a log is read by the clock and by its traffic, and not as a boot.
pub const LONG_LOG: Micros = Micros::seconds(15 * 60);

/// A log or one boot of it, within a window of time or whole.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub log: Arc<Log>,
    /// An index into the log's boots; `None` for the whole log.
    pub boot: Option<usize>,
    /// It includes its start and not its end.
    pub window: Option<Interval>,
    /// The positions that a report's filter matched.
    pub matches: Option<Arc<Bitmap>>,
}

impl Scope {
    pub fn whole(log: Arc<Log>) -> Self {
        Self { log, ..Self::default() }
    }

    #[inline]
    pub fn only_boot(&self) -> Option<&Boot> {
        self.log.boots.get(self.boot?).map(Arc::as_ref)
    }

    /// The boots that it covers, with their indexes in the log. One that touches the window is given whole.
    pub fn boots(&self) -> impl Iterator<Item = (usize, &Boot)> {
        let range = self.boot.map_or(0..usize::MAX, |boot| boot..boot + 1);
        let chosen = self.log.boots.iter().map(Arc::as_ref).enumerate().skip(range.start).take(range.len());
        chosen.filter(|(_, boot)| {
            self.window.is_none_or(|window| boot.span.end >= window.start && boot.span.start < window.end)
        })
    }

    pub fn has_several_boots(&self) -> bool {
        self.boots().nth(1).is_some()
    }

    /// Whether the clock was set back during one of its boots.
    pub fn has_clock_step(&self) -> bool {
        self.boots().any(|(_, boot)| boot.clock_step.is_some())
    }

    /// The time that it covers.
    pub fn span(&self) -> Option<Interval> {
        let Some(window) = self.window else { return self.unwindowed_span() };
        let whole = self.only_boot().map(|boot| boot.span).or_else(|| self.log.known_span())?;
        let start = window.start.clamp(whole.start, whole.end);
        Some(Interval::new(start, window.end.clamp(start, whole.end)))
    }

    /// The time that its log or boot covers, whatever the window.
    pub fn unwindowed_span(&self) -> Option<Interval> {
        self.only_boot().map(|boot| boot.span).or_else(|| self.log.span())
    }

    /// Whether it leaves out events of its log or boot.
    pub fn is_narrowed(&self) -> bool {
        self.window.is_some() || self.matches.is_some()
    }

    /// Whether it covers every event of the log.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.boot.is_none() && !self.is_narrowed()
    }

    /// Whether both cover the same of one snapshot.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let asked = |scope: &Self| (scope.boot, scope.window, scope.matches.as_ref().map(Arc::as_ptr));
        Arc::ptr_eq(&self.log, &other.log) && asked(self) == asked(other)
    }

    /// Whether both are of one load, and of the same boot or of none.
    fn has_boot_of(&self, other: &Self) -> bool {
        let first_event = |scope: &Self| scope.only_boot().map(|boot| boot.id(boot.events.start));
        first_event(self) == first_event(other) && self.log.is_same_load(&other.log)
    }

    /// Whether it has a window that its live log or boot has gone on beyond.
    pub fn is_left_behind(&self) -> bool {
        let Some((window, span)) = self.window.zip(self.unwindowed_span()) else { return false };
        self.is_growing() && span.end >= window.end
    }

    /// Whether its log or boot is still being written, whatever the window.
    pub fn is_growing(&self) -> bool {
        let log_end = self.log.span().map(|span| span.end);
        self.log.status.live
            && self.only_boot().is_none_or(|boot| boot.ending == Ending::Open || Some(boot.span.end) == log_end)
    }

    /// How many of the positions that are `unchanged` since an earlier scope's snapshot are covered alike.
    /// For a window that slides, as that of `--since 10m` does, they are those before it.
    pub fn covered_alike(&self, earlier: &Self, unchanged: usize) -> usize {
        let has_matches = self.matches.is_some() || earlier.matches.is_some();
        if unchanged == 0 || has_matches || !self.has_boot_of(earlier) {
            return 0;
        }
        let alike_in_window = match (self.window, earlier.window) {
            (own, before) if own == before => unchanged,
            (Some(own), Some(before)) if own.start == before.start => {
                self.log.all_earlier_until(own.end.min(before.end))
            }
            (Some(own), Some(before)) => self.log.all_earlier_until(own.start.min(before.start)),
            _ => 0,
        };
        let boots = self.only_boot().zip(earlier.only_boot());
        let alike_in_boot = boots.map_or(unchanged, |(boot, before)| self.alike_in_boot(boot, before));
        unchanged.min(alike_in_window).min(alike_in_boot)
    }

    /// How many of the first positions two snapshots of a boot cover alike.
    fn alike_in_boot(&self, boot: &Boot, before: &Boot) -> usize {
        let log = &self.log;
        let mut alike = log.event_count();
        if boot.events != before.events {
            alike = log.position(boot.id(boot.events.end.min(before.events.end) - 1));
        }
        // Other components' events go by their time.
        let has_others = !log.has_only_apiservers();
        if has_others && boot.span.start != before.span.start {
            return 0;
        }
        if has_others && let Some(time) = boot_changes::change_of_end(boot, before) {
            alike = alike.min(log.all_earlier_until(time));
        }
        alike
    }

    /// A slice without those of its first positions that are known to precede the window.
    pub fn clip<'a>(&self, slice: Slice<'a>) -> Slice<'a> {
        let Some(window) = self.window.filter(|_| self.log.status.live) else { return slice };
        Slice { start: self.log.all_earlier_until(window.start).clamp(slice.start, slice.end), ..slice }
    }

    /// The boots whose end it covers.
    pub fn ended_boots(&self) -> impl Iterator<Item = (usize, &Boot)> {
        self.boots().filter(|(_, boot)| self.covers(boot.id(boot.fatal.unwrap_or(boot.events.end - 1))))
    }

    /// The events that it covers, source by source.
    pub fn events(&self) -> impl Iterator<Item = EventId> {
        let sources = self.log.sources.iter();
        let all = sources.flat_map(|source| (0..source.index.events.len()).map(|ordinal| source.event_id(ordinal)));
        all.filter(|&id| self.covers(id))
    }

    /// How many events of each severity and kind it covers.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        if self.is_whole() {
            counts.severities = counts.severities.map(|severity, _| self.log.count(|own| own.severities[severity]));
            counts.kinds = counts.kinds.map(|kind, _| self.log.count(|own| own.of(kind)));
            return counts;
        }
        for event in self.events().map(|id| self.log.event(id)) {
            counts.severities[event.severity()] += 1;
            counts.kinds[event.kind] += 1;
        }
        counts
    }

    /// A boot covers its own events, and those of other components while it ran.
    #[inline(always)]
    pub fn covers(&self, id: EventId) -> bool {
        self.is_whole() || self.covers_in_part(id)
    }

    fn covers_in_part(&self, id: EventId) -> bool {
        if self.window.is_some_and(|window| !window.contains_before_end(self.log.event(id).time)) {
            return false;
        }
        if self.matches.as_ref().is_some_and(|matches| !matches.contains(self.log.position(id))) {
            return false;
        }
        let Some(boot) = self.only_boot() else { return true };
        match self.log.role(id.source) {
            Role::Apiserver => id.source == boot.source && boot.events.contains(&id.ordinal),
            _ => boot.span.contains(self.log.event(id).time),
        }
    }
}
