//! What reaches the viewer other than keys: snapshots, results from the background, and finished frames.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::background::{JobId, Update};
use super::geometry::Geometry;
use super::motion::Cursor;
use super::overlay::Popup;
use super::pace::{self, SMALL_LOG_BYTES, SnapshotCosts};
use super::screen::Screen;
use super::shared::{Effect, Shared, WindowRule};
use super::state::{App, Bookmarking};
use crate::analysis::Scope;
use crate::analysis::contrast::Excess;
use crate::compare::{LoggedBoot, Pick};
use crate::index::log::Log;
use crate::query::Query;
use crate::view::projection::Projection;
use crate::view::stall_chart::StallChart;
use crate::view::top_messages::MessageCounts;

/// After a projection, a loading log's next snapshot waits this many times as long as the projection took.
const REST_PER_PROJECTION: u32 = 4;

impl App {
    /// With picks, the viewer opens on their comparison. Other threads call `wake` when `poll` has something to take.
    pub fn new(logs: Vec<Arc<Log>>, picks: Vec<Pick>, query: Query, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let mut app = Self {
            screen: if picks.is_empty() { Screen::Log(Box::default()) } else { Screen::Waiting(picks) },
            shared: Shared::new(logs.len(), query, Arc::new(wake)),
            return_to: None,
            list_behind: None,
            log_of_b: 0,
            awaited: None,
            evidence: None,
            bookmarking: Bookmarking::default(),
            saving: None,
            short_saves: BTreeMap::new(),
            has_been_used: false,
            deferred: BTreeMap::new(),
            next_refresh: Instant::now(),
            snapshot_costs: SnapshotCosts::default(),
        };
        for (index, log) in logs.into_iter().enumerate() {
            app.set_log(index, log);
        }
        app
    }

    /// Starts each log screen on a window, which follows the log as it grows until the user sets another.
    pub fn start_on_window(&mut self, rule: WindowRule) {
        self.shared.window_rule = Some(rule);
        self.refresh();
    }

    /// Takes a new snapshot of one of the logs. One that comes too soon after another is shown later.
    pub fn set_log(&mut self, index: usize, log: Arc<Log>) {
        if !self.defer(index, &log) {
            self.deferred.remove(&index);
            self.show_log(index, log);
        }
    }

    /// Keeps a snapshot for later if it comes too soon, and returns whether it did.
    pub fn defer(&mut self, index: usize, log: &Arc<Log>) -> bool {
        let shown = &self.shared.logs[index];
        let is_filling_in = log.status.loading && shown.event_count() > 0;
        let can_wait = is_filling_in || (pace::is_paced(shown) && pace::is_paced(log));
        let must_wait = can_wait && self.is_too_soon();
        if must_wait {
            self.deferred.insert(index, log.clone());
        }
        must_wait
    }

    fn is_too_soon(&self) -> bool {
        self.shared.background.is_showing() || Instant::now() < self.next_refresh
    }

    /// When `poll` must be called even if nothing wakes the viewer, because deferred work falls due.
    pub fn next_poll(&self) -> Option<Instant> {
        let awaits_refresh = !self.deferred.is_empty() && !self.shared.background.is_showing();
        if awaits_refresh { Some(self.next_refresh) } else { None }
    }

    fn show_deferred_logs(&mut self) {
        if self.is_too_soon() {
            return;
        }
        for (index, log) in std::mem::take(&mut self.deferred) {
            self.show_log(index, log);
        }
    }

    fn show_log(&mut self, index: usize, log: Arc<Log>) {
        let has_just_loaded = self.shared.logs[index].status.loading && !log.status.loading;
        let previous = std::mem::replace(&mut self.shared.logs[index], log.clone());
        self.open_notebook();
        // Boots are numbered by their start, and a late source can bring an earlier one.
        if let Some(browse) = self.last_browsed_mut().filter(|browse| browse.log == index) {
            browse.boot = browse.boot.and_then(|index| LoggedBoot { log: previous, index }.index_in(&log));
        }
        let window = self.shared.window_rule.as_ref().map_or(Ok(None), |rule| rule(&log));
        let was_fetched_by_time = log.status.has_remote && self.shared.window_rule.is_some();
        let is_unlimited = window == Ok(None) && !was_fetched_by_time;
        // A log that is still growing may yet reach the window.
        if let Err(problem) = window
            && has_just_loaded
            && index == 0
        {
            if log.status.live {
                self.shared.say(problem);
            } else {
                self.shared.effects.push(Effect::Fail(problem));
            }
        }
        match &self.screen {
            Screen::Log(_) if has_just_loaded && !self.has_been_used && is_unlimited && log.has_separate_runs() => {
                self.open_boot_list(false)
            }
            Screen::Waiting(picks) => self.compare_once_read(&picks.clone()),
            Screen::Log(_) | Screen::Boots(_) | Screen::Comparison(_) => {}
        }
        self.compare_with_awaited();
        self.save_if_loaded();
        self.refresh();
    }

    fn starting_scope(&self, log: &Arc<Log>) -> Result<Scope, String> {
        let window = self.shared.window_rule.as_ref().map_or(Ok(None), |rule| rule(log))?;
        Ok(Scope { window, ..Scope::whole(log.clone()) })
    }

    /// Two boots open side by side, and more as a list.
    fn compare_once_read(&mut self, picks: &[Pick]) {
        let logs = &self.shared.logs;
        // A pipe that pauses is no longer loading, but it stays live until it ends.
        if logs.iter().any(|log| log.status.loading || log.status.live) {
            return;
        }
        let scopes: Result<Vec<Scope>, String> = logs.iter().map(|log| self.starting_scope(log)).collect();
        match scopes.and_then(|scopes| Pick::resolve(picks, &scopes)) {
            // A pick that is alone may stand for several boots.
            Ok(boots) if boots.len() > 2 => {
                self.list_boots(picks.iter().map(|pick| pick.log).cycle().zip(boots).collect(), None, false)
            }
            Ok(boots) => self.open_comparison(boots, picks.last().map_or(0, |pick| pick.log)),
            Err(problem) => self.shared.effects.push(Effect::Fail(problem)),
        }
    }

    /// Asks the background for whatever the screen now needs.
    pub(super) fn refresh(&mut self) {
        match &mut self.screen {
            Screen::Log(browse) => {
                let view = browse.view(&self.shared);
                self.shared.background.project(view);
                if let Some(view) = browse.statistics.view(&browse.projection.analysis.scope, &self.shared.filter) {
                    self.shared.background.tabulate(view);
                }
            }
            Screen::Waiting(_) | Screen::Boots(_) => {}
            Screen::Comparison(comparing) => {
                let view = comparing.view(&self.shared);
                self.shared.background.compare(view);
            }
        }
    }

    /// Takes the results that are ready, and the snapshots that are due.
    pub fn poll(&mut self) {
        while let Some(update) = self.shared.background.next(Duration::ZERO) {
            self.apply(update);
        }
        self.show_deferred_logs();
    }

    /// Takes results until nothing is under way, or `timeout` has passed.
    pub fn settle(&mut self, timeout: Duration) {
        let deadline = Instant::now() + timeout;
        while self.is_busy() && Instant::now() < deadline {
            let until = self.next_poll().unwrap_or(deadline).min(deadline);
            if let Some(update) = self.shared.background.next(until.saturating_duration_since(Instant::now())) {
                self.apply(update);
            }
            self.show_deferred_logs();
        }
    }

    /// Whether the logs are so small that waiting for a key's result goes unnoticed.
    pub fn is_small(&self) -> bool {
        self.shared.logs.iter().map(|log| pace::text_bytes(log)).sum::<u64>() <= SMALL_LOG_BYTES
    }

    /// Holds back the next snapshot, by what a projection has cost.
    fn rest_after(&mut self, projection: &Projection, cost: Duration) {
        let is_new_snapshot =
            self.last_browsed().is_none_or(|browse| !std::ptr::eq(browse.projection.log(), projection.log()));
        if !pace::is_paced(projection.log()) {
            self.next_refresh = Instant::now() + cost * REST_PER_PROJECTION;
        } else if is_new_snapshot {
            self.next_refresh = self.next_refresh.max(Instant::now() + self.snapshot_costs.rest_after(cost));
        }
    }

    fn apply(&mut self, update: Update) {
        match update {
            Update::Projected { projection, cost } => {
                self.rest_after(&projection, cost);
                if let Screen::Log(browse) = &mut self.screen {
                    browse.show(*projection);
                    browse.open_on_troubles(&self.shared);
                }
            }
            Update::Compared(compared) => {
                if let Screen::Comparison(comparing) = &mut self.screen {
                    comparing.show(compared);
                }
            }
            Update::Tabulated { answer, cost } => {
                if let Screen::Log(browse) = &mut self.screen {
                    if pace::is_paced(browse.projection.log()) {
                        self.next_refresh = self.next_refresh.max(Instant::now() + pace::rest_after_pass(cost));
                    }
                    browse.statistics.show(answer);
                }
            }
            Update::Counted(job, counted) => self.show_messages(job, counted),
            Update::Charted(job, chart) => self.show_stall(job, chart),
            Update::Contrasted(job, excesses) => self.show_excesses(job, excesses),
            Update::Listed(job, many) => {
                let shown = if let Screen::Boots(list) = &mut self.screen { Some(list) } else { None };
                if let Some(list) = shown.or(self.list_behind.as_mut()).filter(|list| list.job == job) {
                    list.many = Some(many);
                }
            }
            Update::Found(job, found) => {
                if let Screen::Log(browse) = &mut self.screen {
                    browse.end_id_search(job, found, &mut self.shared);
                }
            }
            Update::Saved(outcome) => self.end_save(outcome),
            Update::Message(message) => self.shared.say(message),
            Update::Cancelled => {}
        }
        self.refresh();
    }

    fn show_messages(&mut self, job: JobId, counted: Result<MessageCounts, String>) {
        let Some(overlay) = &mut self.shared.overlay else { return };
        let Popup::Messages(messages) = &mut overlay.popup else { return };
        if messages.job.id != job {
            return;
        }
        match counted {
            Ok(counts) => messages.show(counts, &mut overlay.cursor),
            Err(reason) => {
                self.shared.overlay = None;
                self.shared.say(reason);
            }
        }
    }

    fn show_stall(&mut self, job: JobId, chart: StallChart) {
        if let Some(overlay) = &mut self.shared.overlay
            && matches!(overlay.popup, Popup::ChartingStall(awaited) if awaited == job)
        {
            overlay.cursor = Cursor::at(chart.first_selected);
            overlay.popup = Popup::Stall(chart);
        }
    }

    fn show_excesses(&mut self, done: JobId, counted: Vec<Excess>) {
        if let Some(overlay) = &mut self.shared.overlay
            && let Popup::Episode { job, excesses } = &mut overlay.popup
            && *job == done
        {
            *excesses = Some(counted);
        }
    }

    /// Takes the sizes and scroll positions that drawing arrived at.
    pub fn drawn(&mut self, geometry: Geometry) {
        match &mut self.screen {
            Screen::Log(browse) => browse.drawn(&geometry),
            Screen::Waiting(_) | Screen::Boots(_) => {}
            Screen::Comparison(comparing) => comparing.tops = geometry.side_tops,
        }
        self.shared.geometry = geometry;
        self.refresh();
    }
}
