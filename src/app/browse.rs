//! The log screen's state: which log, where the cursor is, and which pane has the focus.

use std::ops::Range;

use enum_map::EnumMap;

use super::background::Job;
use super::chart::{Chart, HeatState};
use super::display::{Display, TimeDisplay};
use super::filter::Filter;
use super::geometry::Geometry;
use super::motion::{Cursor, Motion};
use super::pane::Pane;
use super::shared::Shared;
use super::statistics::StatisticsState;
use crate::base::bitmap::Direction;
use crate::store::id::EventId;
use crate::time::{Interval, Micros, Time};
use crate::view::Same;
use crate::view::lanes::is_long;
use crate::view::panes::{Listing, RequestRows};
use crate::view::projection::{Projection, Showing, View};
use crate::view::request_rows::RowKind;
use crate::view::time_window::Framed;

/// Whether the cursor stays on the last event as more arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stick {
    /// It stays there in a live log, until the user moves.
    #[default]
    IfLive,
    Yes,
    No,
}

/// Where the cursor was when the query last changed. The search works outwards from there.
#[derive(Debug, Default)]
struct SearchStart {
    epoch: u64,
    cursor: Option<EventId>,
}

/// The state of the log screen.
#[derive(Debug, Default)]
pub struct Browse {
    /// The log that is shown, as an index into the shared logs.
    pub log: usize,
    /// The one boot that is shown, or `None` for the whole log.
    pub boot: Option<usize>,
    pub projection: Projection,
    /// The event that the user chose. While a filter hides it, the nearest row is selected instead.
    pub cursor: Option<EventId>,
    /// The first row on screen, or `None` after a jump.
    pub top: Option<EventId>,
    pub focus: Pane,
    /// The selected row of each list, and the scroll of the detail. The timeline goes by `cursor`.
    pub pane_cursors: EnumMap<Pane, Cursor>,
    pub listing: Listing,
    pub statistics: StatisticsState,
    /// The first request of each run of identical ones that the user has opened.
    opened_runs: Vec<EventId>,
    /// Whether the troubles pane lists each sort of noise.
    pub lists_noise: bool,
    /// Once a pane has been given the focus, none takes it by itself.
    pub(super) has_chosen_pane: bool,
    /// The time that the screen is limited to, or `None` for all of it. It includes its start and not its end.
    pub window: Option<Interval>,
    /// Until the user has set the window, it is the one that the viewer was started on.
    pub(super) has_chosen_window: bool,
    /// The length of a window that the user has left at the end of a live log, and that moves on with it.
    pub(super) sliding_length: Option<Micros>,
    /// Whether the overview closes in on a narrow window.
    pub(super) magnifies: bool,
    /// The chart that has the keys, if no pane has.
    pub chart: Option<Chart>,
    pub heat: HeatState,
    /// The time on the overview at which the mouse button went down, until it comes up.
    pub(super) pressed_at: Option<Time>,
    pub stick: Stick,
    /// The other end of the range that is being marked.
    pub range_start: Option<EventId>,
    /// One event from each fold that the user has opened.
    opened: Vec<EventId>,
    /// Where each jump came from, the latest last.
    pub(super) trail: Vec<EventId>,
    /// The place, slowest first, of the request that `>` last went to.
    pub(super) slowest_rank: Option<usize>,
    /// The search for an audit id whose result the cursor is to go to.
    pub(super) id_search: Option<Job>,
    search_start: SearchStart,
}

impl Browse {
    pub fn of(log: usize, boot: Option<usize>) -> Self {
        Self { log, boot, ..Self::default() }
    }

    /// What the background must work out for the screen as it now is.
    pub(super) fn view(&mut self, shared: &Shared) -> View {
        let log = &shared.logs[self.log];
        let filter = &shared.filter;
        let epoch = filter.epoch.now();
        if self.search_start.epoch != epoch {
            self.search_start = SearchStart { epoch, cursor: self.cursor };
        }
        self.update_window(log, shared.window_rule.as_ref());
        let showing = if filter.is_active {
            Showing::Matches { context: if filter.shows_context { filter.context } else { 0 } }
        } else if shared.display.raw {
            Showing::Everything
        } else {
            Showing::Folded(self.opened.clone())
        };
        View {
            log: Same(log.clone()),
            boot: self.boot.filter(|&boot| boot < log.boots.len()),
            query: Same(filter.query.clone()),
            epoch,
            showing,
            listing: self.listing,
            opened_runs: self.opened_runs.clone(),
            lists_noise: self.lists_noise,
            cursor_boot: self.selected().and_then(|id| self.projection.log().boot_near(id)),
            window: self.window,
            overview_span: self.framed().filter(|_| self.magnifies).and_then(Framed::surroundings),
            overview_width: shared.geometry.overview_width,
            heat_map: if self.chart == Some(Chart::HeatMap) { Some(shared.geometry.heat_map) } else { None },
            near: self.search_start.cursor,
        }
    }

    /// Takes a new projection, and forgets the provisional events that it no longer has.
    pub(super) fn show(&mut self, projection: Projection) {
        let was_waiting = self.projection.log().status.live && !self.projection.log().status.loading;
        let was_watched = was_waiting && self.is_stuck() && self.row().is_some();
        self.projection = projection;
        // A pipe closes when its server dies, and the last lines say why.
        if was_watched && !self.projection.log().status.live {
            self.stick = Stick::Yes;
        }
        for id in [&mut self.cursor, &mut self.top, &mut self.range_start] {
            id.take_if(|id| !self.projection.log().has(*id));
        }
    }

    pub(super) fn drawn(&mut self, geometry: &Geometry) {
        if let Some(position) = geometry.timeline_top {
            self.top = Some(self.projection.log().at(position));
        }
        self.pane_cursors[Pane::Detail] = Cursor::at(self.detail_scroll().min(geometry.detail_overflow));
    }

    /// Whether the timeline's rows come from more than one source.
    pub fn mixes_sources(&self) -> bool {
        let log = self.projection.log();
        let is_one_boot = self.projection.analysis.scope.boot.is_some();
        log.sources.len() > 1 && !(is_one_boot && log.has_only_apiservers())
    }

    /// How times are shown. A long log starts on the clock, and so do several sources, which share no origin.
    pub fn time_display(&self, display: Display) -> TimeDisplay {
        let suits_clock = self.mixes_sources() || is_long(&self.projection.analysis.scope);
        if !display.has_chosen_time && suits_clock { TimeDisplay::Clock } else { display.time }
    }

    /// Whether the cursor follows the end of the log.
    pub fn is_stuck(&self) -> bool {
        match self.stick {
            Stick::IfLive => self.projection.log().status.live,
            Stick::Yes => true,
            Stick::No => false,
        }
    }

    /// The position of the timeline's selected row.
    pub fn row(&self) -> Option<usize> {
        let wanted =
            if self.is_stuck() { usize::MAX } else { self.cursor.map_or(0, |id| self.projection.log().position(id)) };
        self.projection.rows.row_for(wanted)
    }

    pub fn selected(&self) -> Option<EventId> {
        self.row().map(|row| self.projection.log().at(row))
    }

    pub fn selected_time(&self) -> Option<Time> {
        self.selected().map(|id| self.projection.log().event(id).time)
    }

    /// The positions of the marked range, or of the selected row if no range is marked.
    pub fn selected_range(&self) -> Option<Range<usize>> {
        let row = self.row()?;
        let rows = &self.projection.rows;
        let other = self.range_start.and_then(|id| rows.row_for(self.projection.log().position(id))).unwrap_or(row);
        let last = row.max(other);
        let end = rows.fold(last).map_or(last + 1, |fold| fold.end);
        Some(row.min(other)..end)
    }

    /// The first event of the selected range, and those after it that the filter lets through.
    pub(super) fn selected_events(&self) -> impl Iterator<Item = EventId> {
        let range = self.selected_range().unwrap_or_default();
        std::iter::successors(Some(range.start), |&position| self.projection.selected().at_or_after(position + 1))
            .take_while(move |position| range.contains(position))
            .map(|position| self.projection.log().at(position))
    }

    /// The selected row of a list.
    pub fn pane_row(&self, pane: Pane) -> usize {
        self.pane_cursors[pane].row(pane.row_count(&self.projection))
    }

    pub fn detail_scroll(&self) -> usize {
        self.pane_cursors[Pane::Detail].scroll()
    }

    /// The event that the focused pane's row points at.
    pub fn pointed_at(&self) -> Option<EventId> {
        self.focus.event(&self.projection, self.pane_row(self.focus))
    }

    /// Moves the cursor.
    pub(super) fn select(&mut self, id: EventId) {
        self.cursor = Some(id);
        self.stick = Stick::No;
        self.id_search = None;
        self.pane_cursors[Pane::Detail] = Cursor::default();
    }

    /// Selects a row of the focused pane.
    pub(super) fn select_row(&mut self, row: usize) {
        if self.focus != Pane::Timeline {
            self.pane_cursors[self.focus] = Cursor::at(row);
            self.preview();
        } else if self.projection.rows.shown.contains(row) {
            self.select(self.projection.log().at(row));
        }
    }

    /// Selects an event, and unfolds it if need be.
    pub(super) fn reveal(&mut self, id: EventId) {
        let marks = &self.projection.marks;
        let position = self.projection.log().position(id);
        let can_be_hidden = marks.fold_end(position).is_some() || marks.repeats.contains(position);
        if can_be_hidden && !self.opened.contains(&id) {
            self.opened.push(id);
        }
        self.select(id);
    }

    /// Puts the cursor of a screen that has no rows yet on an event, unfolded.
    pub(super) fn start_at(&mut self, id: EventId) {
        self.cursor = Some(id);
        self.stick = Stick::No;
        self.opened.push(id);
    }

    /// Turns the filter off, and stays on the same event.
    pub(super) fn drop_filter(&mut self, filter: &mut Filter) {
        if filter.is_active
            && !self.is_stuck()
            && let Some(id) = self.selected()
        {
            self.reveal(id);
            self.top = None;
        }
        filter.turn_off();
    }

    /// The window within the time of the log or boot, unless that has no times.
    pub fn framed(&self) -> Option<Framed> {
        Some(Framed::new(self.projection.analysis.scope.unwindowed_span()?, self.window))
    }

    /// Moves the cursor of the focused pane.
    pub(super) fn move_by(&mut self, motion: Motion, page: usize) {
        if self.focus != Pane::Timeline {
            self.pane_cursors[self.focus].move_by(motion, self.focus.row_count(&self.projection), page);
            self.preview();
            return;
        }
        if let Some(row) = self.row() {
            let row = self.projection.rows.moved(row, motion.distance(page));
            self.select(self.projection.log().at(row));
        }
        if motion == Motion::End(Direction::Forward) && self.projection.log().status.live {
            self.stick = Stick::Yes;
        }
    }

    /// Makes the timeline and the detail follow the focused list's selection.
    pub(super) fn preview(&mut self) {
        if let Some(id) = self.pointed_at() {
            self.select(id);
            self.top = None;
        }
    }

    /// Focuses a pane. Leaving the timeline counts as a jump, since a list moves its cursor.
    pub(super) fn focus(&mut self, pane: Pane) {
        if self.focus == Pane::Timeline
            && pane != Pane::Timeline
            && let Some(id) = self.selected()
        {
            self.trail.push(id);
        }
        if pane == Pane::Troubles
            && self.focus != pane
            && self.cursor.is_some()
            && let Some(row) = self.trouble_row_of_cursor()
        {
            self.pane_cursors[pane] = Cursor::at(row);
        }
        self.focus = pane;
        self.chart = None;
        self.has_chosen_pane = true;
    }

    /// Lists the slow requests in another way, from the top.
    pub(super) fn list_requests(&mut self, listing: Listing) {
        self.listing = listing;
        self.pane_cursors[Pane::Requests] = Cursor::default();
        self.focus(Pane::Requests);
    }

    /// The first request of the run of identical ones whose row has the focus.
    pub(super) fn focused_run(&self) -> Option<EventId> {
        if self.focus != Pane::Requests {
            return None;
        }
        let RequestRows::Requests(list) = &*self.projection.requests else { return None };
        match list.row(self.pane_row(Pane::Requests))? {
            (_, RowKind::ClosedRun(_) | RowKind::OpenRun(_)) => self.pointed_at(),
            (_, RowKind::Single | RowKind::Member) => None,
        }
    }

    pub(super) fn toggle_run(&mut self, first: EventId) {
        if self.opened_runs.contains(&first) {
            self.opened_runs.retain(|&id| id != first);
        } else {
            self.opened_runs.push(first);
        }
    }

    /// Opens the selected fold, or closes the one that the cursor is in. Returns whether there is one.
    pub(super) fn toggle_fold(&mut self) -> bool {
        let log = self.projection.log();
        let marks = &self.projection.marks;
        let Some(row) = self.row() else { return false };
        let fold_end = marks.fold_end(row);
        if fold_end.is_none() || self.projection.is_filtered {
            return false;
        }
        let id = log.at(row);
        let is_in_fold = |id: &EventId| log.has(*id) && marks.fold_end(log.position(*id)) == fold_end;
        let was_open = self.opened.iter().any(is_in_fold);
        let was_folded = self.projection.rows.is_folded(row);
        self.opened.retain(|id| !is_in_fold(id));
        if was_folded {
            self.opened.push(id);
        }
        self.select(id);
        was_folded || was_open
    }
}
