//! One log as the main screen shows it. Each part is recalculated only when its inputs change.

use std::io;
use std::sync::Arc;

use super::growing::{Growing, Subset};
use super::heat_map::{HeatMap, MapSize};
use super::lanes::{LaneLayout, Lanes, charted_span, population_of};
use super::marks::{Landmark, Marks, boot_positions};
use super::panes::{self, BootRows, CallTallies, Listing, RequestRows, WebhookRow};
use super::rows::Rows;
use super::selection::{Epoch, Selection, Streaming};
use super::source_names::SourceNames;
use super::troubles::{self, Tallies, TroubleRow};
use super::{LastResult, Same};
use crate::analysis::analyst::Analyst;
use crate::analysis::measures::Measures;
use crate::analysis::{Analysis, Scope, traffic};
use crate::base::bitmap::Bitmap;
use crate::index::log::Log;
use crate::index::slice::Slice;
use crate::query::Query;
use crate::query::search::{Listener, Searcher};
use crate::store::id::EventId;
use crate::time::Interval;

/// How the timeline treats the events of its scope.
#[derive(Clone, Debug, PartialEq)]
pub enum Showing {
    /// Routine runs and storms are folded, except those that hold these events.
    Folded(Vec<EventId>),
    Everything,
    /// The filter's matches are shown, with this many events on either side.
    Matches {
        context: usize,
    },
}

/// Everything that decides what the main screen shows.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub log: Same<Log>,
    /// The boot that the screen is limited to.
    pub boot: Option<usize>,
    pub query: Same<Query>,
    /// The epoch of the query. The work stops once it has passed.
    pub epoch: u64,
    pub showing: Showing,
    pub listing: Listing,
    /// The first request of each run of identical ones that is open.
    pub opened_runs: Vec<EventId>,
    /// Whether the troubles pane lists each sort of noise.
    pub lists_noise: bool,
    /// The boot whose phases are listed while the whole log is shown. `None` stands for the first.
    pub cursor_boot: Option<usize>,
    /// The time that the screen is limited to.
    pub window: Option<Interval>,
    /// The time that the overview covers, if not the whole log or boot.
    pub overview_span: Option<Interval>,
    pub overview_width: usize,
    /// The size of the heat map, while it is shown.
    pub heat_map: Option<MapSize>,
    /// The event where the search starts.
    pub near: Option<EventId>,
}

/// What a [`View`] shows. Its parts are shared, so that a clone is cheap.
#[derive(Clone, Debug, Default)]
pub struct Projection {
    pub analysis: Arc<Analysis>,
    /// The measures without the window, which the overview shows.
    pub whole: Arc<Measures>,
    /// The events that the filter lets through, whatever the window.
    pub unwindowed: Arc<Bitmap>,
    pub marks: Arc<Marks>,
    /// The number of finished requests in scope.
    pub request_count: usize,
    pub source_names: Arc<SourceNames>,
    pub selection: Arc<Selection>,
    /// Whether the selection hides the events that it does not match.
    pub is_filtered: bool,
    pub rows: Arc<Rows>,
    pub lanes: Arc<Lanes>,
    pub heat_map: Option<Arc<HeatMap>>,
    /// The selected requests as indexes into the analysis, slowest first.
    pub slowest: Arc<Vec<u32>>,
    pub requests: Arc<RequestRows>,
    pub webhooks: Arc<Vec<WebhookRow>>,
    pub boot_rows: Arc<BootRows>,
    pub troubles: Arc<Vec<TroubleRow>>,
}

impl Projection {
    pub fn log(&self) -> &Log {
        self.analysis.log()
    }

    /// Returns the events that the filter lets through.
    pub fn selected(&self) -> &Bitmap {
        if self.is_filtered { &self.selection.matches } else { &self.marks.in_scope }
    }

    /// Returns the selected events of one kind.
    pub fn landmarks(&self, landmark: Landmark) -> Bitmap {
        let all = match landmark {
            Landmark::SlowRequest => &self.marks.slow,
            Landmark::Stall => &self.marks.stalls,
            Landmark::Error => &self.marks.errors,
            Landmark::WebhookFailure => &self.marks.webhooks,
            Landmark::Milestone => &self.marks.milestones,
            Landmark::Match => &*self.selection.matches,
        };
        let selected = all.clone().and(self.selected());
        if landmark == Landmark::Error && !self.is_filtered { selected.without(&self.marks.repeats) } else { selected }
    }

    /// The events in scope, whatever the filter.
    fn scope(&self) -> Subset {
        Subset { measures: Same(self.analysis.measures.clone()), selected: None }
    }

    fn subset(&self) -> Subset {
        let selected = if self.is_filtered { Some(Same(self.selection.matches.clone())) } else { None };
        Subset { selected, ..self.scope() }
    }

    /// `earlier` shows the same way a snapshot whose first `common` positions are alike.
    fn rows_for(&self, showing: &Showing, earlier: &MarkedRows, common: usize) -> MarkedRows {
        let log = self.log();
        let marks = &self.marks;
        let in_scope = &marks.in_scope;
        let rows = match showing {
            Showing::Folded(opened) => {
                let kept = marks.folded_alike(&earlier.marks, common);
                let opened = opened.iter().filter(|&&id| log.has(id)).map(|&id| log.position(id));
                let asked_for = log.positions_of(opened.clone().map(|position| log.at(position)));
                let unrepeated = in_scope.clone().without(&marks.repeats.clone().without(&asked_for));
                let runs = marks.foldable.runs_from(kept).chain(marks.storms.runs_from(kept));
                Rows::folding_runs(&unrepeated, runs, opened).after(&earlier.rows, kept)
            }
            Showing::Everything => Rows::all(in_scope),
            Showing::Matches { context } => {
                let kept = common.saturating_sub(*context);
                Rows::around(&self.selection.matches, *context, in_scope, kept).after(&earlier.rows, kept)
            }
        };
        MarkedRows { rows: Arc::new(rows), marks: marks.clone() }
    }
}

/// Rows, with the marks that they were folded by.
#[derive(Default)]
struct MarkedRows {
    rows: Arc<Rows>,
    marks: Arc<Marks>,
}

/// What a filter matched in some measures.
struct Matched<'a> {
    measures: &'a Measures,
    positions: &'a Bitmap,
}

/// Turns views into projections. It keeps the parts that do not change between them, and extends those of a live log.
#[derive(Default)]
pub struct Projector {
    epoch: Epoch,
    searcher: Searcher,
    /// The last projection that was finished.
    current: Projection,
    analyst: Analyst,
    /// What `unwindowed` was selected from, and by which filter.
    unwindowed_inputs: Option<(Same<Measures>, Option<Same<Query>>)>,
    unwindowed: Arc<Bitmap>,
    marks: Growing<(), Marks>,
    source_names: LastResult<Same<Log>, SourceNames>,
    rows: Growing<Showing, MarkedRows>,
    lanes: Growing<LaneLayout, Lanes>,
    heat_map: Growing<MapSize, HeatMap>,
    slowest: Growing<(), Vec<u32>>,
    requests: Growing<(Listing, Vec<EventId>), RequestRows>,
    call_tallies: Growing<(), CallTallies>,
    webhooks: LastResult<Subset, Vec<WebhookRow>>,
    boot_rows: LastResult<(Subset, Option<usize>), BootRows>,
    trouble_tallies: Growing<Interval, Tallies>,
    troubles: LastResult<(Subset, bool), Vec<TroubleRow>>,
}

impl Projector {
    pub fn new(epoch: Epoch) -> Self {
        Self { epoch, ..Self::default() }
    }

    /// Returns the finished projection, or `None` if the query changed meanwhile.
    /// `early` gets the rows as soon as there are some.
    pub fn project(&mut self, view: &View, early: &mut (dyn FnMut(Projection) + Send)) -> Option<Projection> {
        let mut next = self.analyse(view);
        let is_same_analysis = Arc::ptr_eq(&next.analysis.measures, &self.current.analysis.measures);
        let is_same_query = Arc::ptr_eq(&view.query.0, &self.current.selection.query);
        // A new analysis has empty panes until it is finished. That is worth showing only for a new filter.
        let shows_early = is_same_analysis || (!is_same_query && !view.query.0.is_empty());

        if !is_same_analysis || !is_same_query {
            let selection = self.select(view, &next, shows_early.then_some(&mut *early))?;
            next.selection = Arc::new(selection);
        }
        let extend_rows = |earlier: &MarkedRows, common| next.rows_for(&view.showing, earlier, common);
        next.rows = self.rows.get(next.subset(), view.showing.clone(), extend_rows).rows.clone();
        if shows_early && !Arc::ptr_eq(&next.rows, &self.current.rows) {
            early(next.clone());
        }
        if self.epoch.now() != view.epoch {
            return None;
        }
        self.fill_overview(view, &mut next)?;
        self.fill_panes(view, &mut next);
        self.current = next.clone();
        Some(next)
    }

    /// Starts a projection with the analysis of the view's log, boot and window.
    fn analyse(&mut self, view: &View) -> Projection {
        let scope = Scope { log: view.log.0.clone(), boot: view.boot, window: view.window, matches: None };
        let analysis = Arc::new(self.analyst.analyse(&scope));
        let measures = analysis.measures.clone();
        let whole = self.analyst.unwindowed(&scope);
        // Panes index into their measures, so only the same ones can keep showing the old panes.
        let is_same = Arc::ptr_eq(&measures, &self.current.analysis.measures);
        let kept = if is_same { self.current.clone() } else { Projection::default() };
        let mut next = Projection { analysis, whole, ..kept };
        if Arc::ptr_eq(&next.whole, &self.current.whole) {
            next.lanes = self.current.lanes.clone();
            next.unwindowed = self.current.unwindowed.clone();
        }
        next.marks = self.marks.get(next.scope(), (), |earlier, common| earlier.extended(&measures, common));
        next.source_names = self.source_names.get(view.log.clone(), || SourceNames::of(&view.log.0));
        next.is_filtered = matches!(view.showing, Showing::Matches { .. });
        next.request_count = traffic::of(next.log()).counted.clone().and(&next.marks.in_scope).count();
        next
    }

    /// Runs the query, or returns `None` if it changed meanwhile. `early` gets `base` with the matches so far.
    fn select(
        &mut self,
        view: &View,
        base: &Projection,
        early: Option<&mut (dyn FnMut(Projection) + Send + '_)>,
    ) -> Option<Selection> {
        let query = &view.query.0;
        let in_scope = &base.marks.in_scope;
        let mut show_partial = early.map(|early| {
            move |matches: Bitmap| {
                let mut partial = base.clone();
                partial.selection = Arc::new(Selection::new(query, matches.and(in_scope), false));
                partial.rows = partial.rows_for(&view.showing, &MarkedRows::default(), 0).rows;
                early(partial);
            }
        });
        let partial = show_partial.as_mut().map(|show| show as _);
        let mut listener = Streaming { epoch: &self.epoch, began_in: view.epoch, partial };
        let near = view.near.filter(|&id| base.log().has(id));
        let last = &self.current.selection;
        let mut earlier = None;
        if Arc::ptr_eq(query, &last.query) && last.failure.is_none() {
            earlier = Some(Matched { measures: &self.current.analysis, positions: &last.matches });
        }
        match search(&mut self.searcher, &base.analysis, query, earlier, near, &mut listener) {
            Ok(Some(matches)) => Some(Selection::new(query, matches.and(in_scope), true)),
            Ok(None) => None,
            Err(error) => {
                let nothing = Selection::new(query, Bitmap::empty(in_scope.size()), true);
                Some(Selection { failure: Some(error.to_string()), ..nothing })
            }
        }
    }

    /// The lanes do not depend on the window, so moving it costs nothing here. Returns `None` if the query changed.
    fn fill_overview(&mut self, view: &View, next: &mut Projection) -> Option<()> {
        let filter = if next.is_filtered { Some(view.query.clone()) } else { None };
        let inputs = Some((Same(next.whole.clone()), filter));
        if self.unwindowed_inputs != inputs {
            self.unwindowed = Arc::new(self.select_unwindowed(view, next)?);
            self.unwindowed_inputs = inputs;
        }
        next.unwindowed = self.unwindowed.clone();
        let whole = &next.whole;
        let layout = LaneLayout {
            window: view.overview_span.or(charted_span(&whole.scope)).unwrap_or_default(),
            width: view.overview_width,
            population: population_of(&whole.scope),
        };
        let subset = Subset { measures: Same(whole.clone()), selected: Some(Same(next.unwindowed.clone())) };
        next.lanes =
            self.lanes.get(subset, layout, |earlier, common| earlier.extended(whole, &next.unwindowed, layout, common));
        Some(())
    }

    /// The searcher remembers the text that it has read for the window, which was all of it.
    fn select_unwindowed(&mut self, view: &View, next: &Projection) -> Option<Bitmap> {
        if view.window.is_none() {
            return Some(next.selected().clone());
        }
        let all = boot_positions(&next.whole.scope);
        if !next.is_filtered {
            return Some(all);
        }
        let earlier = match &self.unwindowed_inputs {
            Some((Same(measures), Some(query))) if *query == view.query && self.current.selection.failure.is_none() => {
                Some(Matched { measures, positions: &self.unwindowed })
            }
            _ => None,
        };
        let mut listener = Streaming { epoch: &self.epoch, began_in: view.epoch, partial: None };
        match search(&mut self.searcher, &next.whole, &view.query.0, earlier, None, &mut listener) {
            Ok(matches) => Some(matches?.and(&all)),
            // The window's own selection reports the failure.
            Err(_) => Some(Bitmap::empty(all.size())),
        }
    }

    fn fill_panes(&mut self, view: &View, next: &mut Projection) {
        let analysis = &next.analysis;
        let boot = view.boot.or(view.cursor_boot).or(Some(0));
        if view.heat_map.is_none() {
            // A closed map would keep its snapshot in memory.
            self.heat_map = Growing::default();
        }
        next.heat_map = view.heat_map.map(|size| {
            self.heat_map.get(next.subset(), size, |earlier, common| {
                earlier.extended(&analysis.scope, &next.marks.in_scope, next.selected(), size, common)
            })
        });
        next.slowest = self
            .slowest
            .get(next.subset(), (), |earlier, common| panes::slowest(analysis, next.selected(), earlier, common));
        next.requests =
            self.requests.get(next.subset(), (view.listing, view.opened_runs.clone()), |earlier, common| {
                earlier.extended(analysis, &next.slowest, view.listing, &view.opened_runs, common)
            });
        let calls = self
            .call_tallies
            .get(next.subset(), (), |earlier, common| panes::call_tallies(analysis, next.selected(), earlier, common));
        next.webhooks = self.webhooks.get(next.subset(), || panes::webhook_rows(analysis, &calls));
        next.boot_rows = self.boot_rows.get((next.subset(), boot), || BootRows::of(analysis, boot, next.selected()));
        let span = charted_span(&analysis.scope).unwrap_or_default();
        let lines = self.trouble_tallies.get(next.subset(), span, |earlier, common| {
            troubles::tallies(analysis, next.selected(), span, earlier, common)
        });
        next.troubles =
            self.troubles.get((next.subset(), view.lists_noise), || troubles::rows(analysis, &lines, view.lists_noise));
    }
}

/// Runs a query on the positions that an `earlier` run of it does not answer.
fn search(
    searcher: &mut Searcher,
    measures: &Measures,
    query: &Query,
    earlier: Option<Matched<'_>>,
    near: Option<EventId>,
    listener: &mut dyn Listener,
) -> io::Result<Option<Bitmap>> {
    let log = measures.log();
    let Some(earlier) = earlier else {
        return searcher.run_in(Slice::starting_at(log, 0), &measures.troubles, query, near, listener);
    };
    let common = query.common_prefix(log, earlier.measures.log(), measures.common_prefix(earlier.measures));
    let matches = searcher.run_in(Slice::starting_at(log, common), &measures.troubles, query, near, listener)?;
    Ok(matches.map(|matches| matches.after(earlier.positions, common)))
}
