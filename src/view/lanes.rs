//! The overview's lanes: events, requests and errors counted for each column of a time axis.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::marks::boot_positions_in;
use crate::analysis::latencies::Percentiles;
use crate::analysis::measures::Measures;
use crate::analysis::scope::LONG_LOG;
use crate::analysis::{Scope, traffic};
use crate::base::bitmap::Bitmap;
use crate::index::log::Log;
use crate::index::running::Running;
use crate::index::slice::Slice;
use crate::index::traffic::Population;
use crate::parse::trouble::rule::Class;
use crate::store::event::Event;
use crate::time::{Interval, Micros, Time};
use crate::track::boot::{Boot, PhaseName};

/// A shorter log needs this many audit events or HTTP lines for lanes of traffic to say anything.
const ENOUGH_REQUESTS: usize = 100;
/// A live log's chart runs ahead by at most one part in this many, which is about a column.
const STEPS_IN_SPAN: i64 = 128;

/// Whether a log or boot is long, whatever the window.
pub fn is_long(scope: &Scope) -> bool {
    scope.unwindowed_span().is_some_and(|span| span.duration() >= LONG_LOG)
}

/// The time that a chart of a scope covers. That of a live log runs a little ahead and grows in steps, so that
/// most snapshots leave every column where it was.
pub fn charted_span(scope: &Scope) -> Option<Interval> {
    let span = scope.span()?;
    let is_growing = scope.is_growing() && scope.unwindowed_span()?.end == span.end;
    Some(if is_growing { with_room_to_grow(span) } else { span })
}

pub fn with_room_to_grow(span: Interval) -> Interval {
    let step = 1 << (span.duration().0 / STEPS_IN_SPAN).max(1).ilog2();
    Interval::new(span.start, span.start + Micros((span.duration().0 + step - 1) / step * step))
}

/// One cell of a lane of phases.
#[derive(Clone, Copy, Debug, Default)]
pub struct PhaseCell {
    pub phase: Option<PhaseName>,
    pub starts_boot: bool,
}

/// The phases of one apiserver.
#[derive(Debug)]
pub struct ServerLane {
    /// The rank of its source in the log.
    pub rank: usize,
    pub cells: Vec<PhaseCell>,
}

/// What happened in the time that one cell of the overview covers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Column {
    /// The number of events, whatever the filter.
    pub events: u32,
    /// The number of events that the filter lets through.
    pub matches: u32,
    /// The number of slow requests in progress.
    pub slow: i32,
    pub stalled: bool,
    /// The most important class among the lines of troubles, other than failed webhook calls.
    pub trouble: Option<Class>,
    /// There is an error that is no trouble's, such as another component's.
    pub has_other_error: bool,
    pub has_webhook_failure: bool,
    /// The number of errors and lines of troubles, without noise and without failed requests.
    pub error_lines: u32,
    /// The number of requests that ended.
    pub requests: u32,
    /// How many of them got 429.
    pub throttled: u32,
    /// How many of them got a 5xx status.
    pub failed: u32,
    /// The 99th percentile of their latencies.
    pub p99: Option<Micros>,
}

/// A window of time, divided into equal columns.
#[derive(Debug, Default)]
pub struct Lanes {
    pub window: Interval,
    pub columns: Vec<Column>,
    /// The phases of all boots in one lane.
    pub phases: Vec<PhaseCell>,
    /// A lane for each apiserver, if several ran side by side.
    pub servers: Vec<ServerLane>,
    pub has_boots: bool,
    /// Which requests the columns count, or `None` for the plainer lanes of a boot.
    pub population: Option<Population>,
    /// Where the time that has been logged ends, if the columns may run ahead of it.
    logged_until: Option<Time>,
    columns_per_micro: f64,
    sums: Running<Sums>,
}

/// The columns while a timeline is added to them.
#[derive(Clone, Debug, Default)]
struct Sums {
    columns: Vec<Column>,
    /// A request is noted at each of its ends, so that long ones cost no more than short.
    slow_changes: Vec<i32>,
    stalled_changes: Vec<i32>,
    /// An event holds its duration in 32 bits, so these take a sixth of what the index does at most.
    latencies: Vec<Arc<Vec<u32>>>,
}

/// Everything but the events that decides what the lanes show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LaneLayout {
    pub window: Interval,
    pub width: usize,
    /// Which requests get lanes of their rate, latency and failures.
    pub population: Option<Population>,
}

/// Which requests a scope's lanes count, unless the log is no more than a boot.
pub fn population_of(scope: &Scope) -> Option<Population> {
    let log = &scope.log;
    let traffic = traffic::of(log);
    let has_traffic = traffic.population == Population::All
        && (log.boots.is_empty() || traffic.counted.members().nth(ENOUGH_REQUESTS - 1).is_some());
    if has_traffic || is_long(scope) { Some(traffic.population) } else { None }
}

impl Lanes {
    /// The columns of a window, with nothing in them.
    pub fn blank(window: Interval, width: usize) -> Self {
        let columns_per_micro = width as f64 / window.duration().0.max(1) as f64;
        Self { window, columns: vec![Column::default(); width], columns_per_micro, ..Self::default() }
    }

    /// Only `selected` events leave a mark, apart from the count of all. The scope's window is ignored.
    pub fn of(measures: &Measures, selected: &Bitmap, layout: LaneLayout) -> Self {
        Self::default().extended(measures, selected, layout, 0)
    }

    /// The lanes of a later snapshot in the same layout, whose first `common` positions are alike.
    pub fn extended(&self, measures: &Measures, selected: &Bitmap, layout: LaneLayout, common: usize) -> Self {
        let log = measures.log();
        let mut lanes = Self { population: layout.population, ..Self::blank(layout.window, layout.width) };
        if layout.width == 0 {
            return lanes;
        }
        if measures.scope.is_growing() {
            lanes.logged_until = measures.scope.unwindowed_span().map(|span| span.with_end().end);
        }
        let zero = Sums {
            columns: lanes.columns.clone(),
            slow_changes: vec![0; layout.width + 1],
            stalled_changes: vec![0; layout.width + 1],
            latencies: vec![Arc::default(); layout.width],
        };
        let mut sums = self.sums.extended(log, common, zero, |sums, slice| {
            let accounted = lanes.add_troubles(sums, measures, slice, selected);
            lanes.add_events(sums, slice, &boot_positions_in(&measures.scope, slice), selected, &accounted);
            lanes.add_requests(sums, measures, slice, selected);
            if layout.population.is_some() {
                lanes.add_traffic(sums, slice, selected);
            }
        });
        lanes.columns = std::mem::take(&mut sums.total).into_columns();
        lanes.sums = sums;
        lanes.add_phases(measures);
        lanes
    }

    /// Adds the rate, latency and failures of the selected requests.
    fn add_traffic(&self, sums: &mut Sums, slice: Slice<'_>, selected: &Bitmap) {
        let mut latencies: Vec<Vec<u32>> = vec![Vec::new(); sums.columns.len()];
        for request in traffic::requests_in(slice).filter(|request| selected.contains(request.position)) {
            let Some(index) = self.column_of(request.time) else { continue };
            let column = &mut sums.columns[index];
            column.requests += 1;
            column.throttled += u32::from(request.profile.is_throttled());
            column.failed += u32::from(request.profile.is_server_error());
            if let Some(latency) = request.latency {
                latencies[index].push(u32::try_from(latency.0).unwrap_or(u32::MAX));
            }
        }
        for (index, mut all) in latencies.into_iter().enumerate().filter(|(_, new)| !new.is_empty()) {
            all.extend_from_slice(&sums.latencies[index]);
            let rank = Percentiles::rank(all.len(), 99);
            let (_, &mut p99, _) = all.select_nth_unstable(rank);
            sums.columns[index].p99 = Some(Micros(p99.into()));
            sums.latencies[index] = Arc::new(all);
        }
    }

    /// Returns the column that holds a time, if the window does.
    #[inline]
    pub fn column_of(&self, time: Time) -> Option<usize> {
        if self.columns.is_empty() || !self.window.contains(time) {
            return None;
        }
        Some(self.nearest_column(time))
    }

    /// Returns the time at which a column starts.
    pub fn time_at(&self, column: usize) -> Time {
        self.window.start + Micros((column as f64 / self.columns_per_micro).ceil() as i64)
    }

    pub fn column_length(&self) -> Micros {
        Micros(self.window.duration().0 / self.columns.len().max(1) as i64)
    }

    pub fn middle_of(&self, column: usize) -> Time {
        self.time_at(column) + Micros(self.column_length().0 / 2)
    }

    /// Returns the window that holds the events of some columns and no others.
    pub fn stretch(&self, first: usize, last: usize) -> Interval {
        let end = if last + 1 < self.columns.len() { self.time_at(last + 1) } else { self.window.with_end().end };
        Interval::new(self.time_at(first), end)
    }

    /// The part of a `stretch` that has happened. A live log's last column is not over yet.
    pub fn logged_stretch(&self, first: usize, last: usize) -> Interval {
        let stretch = self.stretch(first, last);
        Interval::new(stretch.start, self.logged_until.map_or(stretch.end, |end| end.min(stretch.end)))
    }

    /// The time that a count over some columns is divided by, unless too little of it has passed to give a rate.
    pub fn time_for_rate(&self, first: usize, last: usize) -> Option<Micros> {
        let passed = self.logged_stretch(first, last).duration();
        if passed >= self.least_time_for_rate() { Some(passed) } else { None }
    }

    /// What a column's count is multiplied by to compare with the others: 1, unless the column is not over yet.
    pub fn weight_of(&self, column: usize) -> f64 {
        let passed = self.logged_stretch(column, column).duration().max(self.least_time_for_rate());
        self.stretch(column, column).duration().share_of(passed).max(1.0)
    }

    fn least_time_for_rate(&self) -> Micros {
        Micros::SECOND.min(Micros(self.column_length().0 / 4))
    }

    #[inline]
    pub fn nearest_column(&self, time: Time) -> usize {
        let column = (time - self.window.start).0 as f64 * self.columns_per_micro;
        (column as usize).min(self.columns.len().saturating_sub(1))
    }

    /// Returns the first and last columns that a span touches.
    fn columns_of(&self, span: Interval) -> Option<(usize, usize)> {
        span.touches(self.window).then(|| (self.nearest_column(span.start), self.nearest_column(span.end)))
    }

    /// Returns the positions of all the lines of troubles.
    fn add_troubles(&self, sums: &mut Sums, measures: &Measures, slice: Slice<'_>, selected: &Bitmap) -> Bitmap {
        let log = slice.log;
        let mut accounted = Bitmap::empty(log.event_count());
        for (id, trouble) in measures.troubles.lines_in(slice) {
            let position = log.position(id);
            accounted.insert(position);
            let event = log.event(id);
            let class = measures.troubles.all[trouble].class;
            if class != Class::Noise
                && selected.contains(position)
                && !is_failed_request(log, &event)
                && let Some(column) = self.column_of(event.time)
            {
                sums.columns[column].error_lines += 1;
            }
            // Every boot logs harmless warnings, which would only clutter the lane.
            let is_shown = class != Class::Noise || event.is_error();
            if is_shown
                && !event.reports_webhook()
                && selected.contains(position)
                && let Some(column) = self.column_of(event.time)
            {
                let worst = &mut sums.columns[column].trouble;
                *worst = Some(worst.map_or(class, |known| known.min(class)));
            }
        }
        accounted
    }

    fn add_events(&self, sums: &mut Sums, slice: Slice<'_>, in_scope: &Bitmap, selected: &Bitmap, accounted: &Bitmap) {
        let log = slice.log;
        for source in log.sources.iter().filter(|source| source.index.span.is_some()) {
            let ordinals = slice.ordinals(source);
            for (ordinal, event) in (ordinals.start..).zip(source.index.events.range(ordinals)) {
                let Some(column) = self.column_of(event.time) else { continue };
                let position = log.position(source.event_id(ordinal));
                if !in_scope.contains(position) {
                    continue;
                }
                let is_selected = selected.contains(position);
                let column = &mut sums.columns[column];
                column.events += 1;
                column.matches += u32::from(is_selected);
                if is_selected && log.shows_error(&event) && !accounted.contains(position) {
                    column.has_other_error = true;
                    column.error_lines += u32::from(!is_failed_request(log, &event));
                }
                column.has_webhook_failure |= is_selected & event.reports_webhook();
            }
        }
    }

    fn add_requests(&self, sums: &mut Sums, measures: &Measures, slice: Slice<'_>, selected: &Bitmap) {
        for index in measures.requests_in(slice) {
            let request = measures.request(index);
            if !selected.contains(slice.log.position(request.event)) {
                continue;
            }
            let Some((first, last)) = self.columns_of(request.span) else { continue };
            sums.slow_changes[first] += 1;
            sums.slow_changes[last + 1] -= 1;
            if measures.stalls.of_request(index).is_some() {
                sums.stalled_changes[first] += 1;
                sums.stalled_changes[last + 1] -= 1;
            }
        }
    }

    fn add_phases(&mut self, measures: &Measures) {
        let log = measures.log();
        self.has_boots = !log.boots.is_empty();
        self.phases = self.phase_cells(measures.scope.boots().map(|(_, boot)| boot));
        let mut boots_by_rank: BTreeMap<usize, Vec<&Boot>> = BTreeMap::new();
        for (_, boot) in measures.scope.boots() {
            boots_by_rank.entry(log.rank(boot.source)).or_default().push(boot);
        }
        if boots_by_rank.len() > 1 && !log.has_separate_runs() {
            for (rank, boots) in boots_by_rank {
                self.servers.push(ServerLane { rank, cells: self.phase_cells(boots.into_iter()) });
            }
        }
    }

    fn phase_cells<'a>(&self, boots: impl Iterator<Item = &'a Boot>) -> Vec<PhaseCell> {
        let mut cells = vec![PhaseCell::default(); self.columns.len()];
        for boot in boots {
            for phase in &boot.phases {
                let Some((first, last)) = self.columns_of(phase.span) else { continue };
                for cell in &mut cells[first..=last] {
                    cell.phase = Some(phase.name);
                }
            }
            if !boot.partial
                && let Some(column) = self.column_of(boot.span.start)
            {
                cells[column].starts_boot = true;
            }
        }
        cells
    }
}

impl Sums {
    fn into_columns(mut self) -> Vec<Column> {
        let mut slow = 0;
        let mut stalled = 0;
        for (index, column) in self.columns.iter_mut().enumerate() {
            slow += self.slow_changes[index];
            stalled += self.stalled_changes[index];
            column.slow = slow;
            column.stalled = stalled > 0;
        }
        self.columns
    }
}

/// Such an event is counted among the requests, and so not again as a line.
fn is_failed_request(log: &Log, event: &Event) -> bool {
    log.profile(event).is_some_and(|profile| profile.is_failure())
}
