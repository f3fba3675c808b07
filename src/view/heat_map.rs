//! The latency heat map: requests counted by when they ended and by how long they took.

use std::ops::Range;

use super::lanes::with_room_to_grow;
use super::time_window::Framed;
use crate::analysis::Scope;
use crate::analysis::traffic::{self, Finished};
use crate::base::bitmap::Bitmap;
use crate::index::running::Running;
use crate::index::slice::Slice;
use crate::index::traffic::Population;
use crate::time::{Interval, Micros, Time};

/// The scale starts no lower than this power of ten, in microseconds.
const LOWEST_DECADE: u32 = 2;
/// With more rows to a factor of ten, two digits would not tell their edges apart.
const MOST_ROWS_PER_DECADE: u32 = 20;
/// Columns start at round times where that changes their length by no more than one part in this many.
const ROUNDING_PARTS: i64 = 50;

/// The number of cells that a map has room for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MapSize {
    pub columns: usize,
    pub rows: usize,
}

/// A place in the map. Row 0 holds the quickest requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub column: usize,
    pub row: usize,
}

/// The requests of a window that the filter lets through. A cell includes its lower edges and not its upper ones.
#[derive(Debug, Default)]
pub struct HeatMap {
    pub population: Population,
    pub size: MapSize,
    pub span: Interval,
    /// The start of each column, and the end of the last.
    time_edges: Vec<Time>,
    /// The least duration of each row, and the limit of the last.
    duration_edges: Vec<Micros>,
    /// The cells, row by row.
    counts: Vec<u32>,
    /// The count of the fullest cell.
    pub most: u32,
    /// The number of requests in all cells.
    pub total: usize,
    /// Watches and other long-running calls, which have no latency and so no cell.
    pub long_running: usize,
    /// The cell of the slowest request.
    pub slowest: Option<Cell>,
    /// The least and the greatest latency in scope.
    extremes: Running<Option<(Micros, Micros)>>,
    sums: Running<Sums>,
}

/// The cells while a timeline is added to them.
#[derive(Clone, Debug, Default)]
struct Sums {
    counts: Vec<u32>,
    long_running: usize,
    slowest: Option<(Micros, Cell)>,
}

impl HeatMap {
    /// The scale of durations is that of all the requests in scope, so that typing a filter does not move it.
    /// This map is that of a snapshot whose first `common` positions are alike.
    pub fn extended(&self, scope: &Scope, in_scope: &Bitmap, selected: &Bitmap, size: MapSize, common: usize) -> Self {
        let log = &scope.log;
        let mut map = Self { population: traffic::of(log).population, ..Self::default() };
        let Some(mut whole) = scope.unwindowed_span() else { return map };
        if size.columns == 0 || size.rows == 0 {
            return map;
        }
        map.extremes = self.extremes.extended(log, common, None, |extremes, slice| {
            for latency in timed_requests(slice, in_scope).filter_map(|request| request.latency) {
                let (least, most) = extremes.unwrap_or((latency, latency));
                *extremes = Some((least.min(latency), most.max(latency)));
            }
        });
        let (least, most) = map.extremes.total.unwrap_or_default();
        map.size = size;
        let is_open_ended = scope.window.is_none_or(|window| window.end > whole.end);
        let mut window = scope.window;
        if scope.is_growing() && is_open_ended {
            whole = with_room_to_grow(whole);
            window = window.map(|window| Interval::new(window.start, whole.with_end().end));
        }
        map.span = Framed::new(whole, window).window();
        map.time_edges = time_edges(map.span, size.columns);
        map.duration_edges = duration_edges(least, most, size.rows as u32);

        let has_same_cells = map.time_edges == self.time_edges && map.duration_edges == self.duration_edges;
        let zero = Sums { counts: vec![0; size.columns * size.rows], ..Sums::default() };
        map.sums = self.sums.extended(log, if has_same_cells { common } else { 0 }, zero, |sums, slice| {
            timed_requests(scope.clip(slice), selected).for_each(|request| map.add(sums, &request));
        });
        let Sums { counts, long_running, slowest } = std::mem::take(&mut map.sums.total);
        map.most = counts.iter().copied().max().unwrap_or(0);
        map.total = counts.iter().map(|&count| count as usize).sum();
        Self { counts, long_running, slowest: slowest.map(|(_, cell)| cell), ..map }
    }

    #[inline]
    fn add(&self, sums: &mut Sums, request: &Finished<'_>) {
        let Some(latency) = request.latency else {
            sums.long_running += 1;
            return;
        };
        if !self.span.contains_before_end(request.time) {
            return;
        }
        let cell = self.cell_at(request.time, latency);
        sums.counts[cell.row * self.size.columns + cell.column] += 1;
        if sums.slowest.is_none_or(|(longest, _)| latency > longest) {
            sums.slowest = Some((latency, cell));
        }
    }

    /// Returns the cell of a time and a duration, or else the nearest.
    pub fn cell_at(&self, time: Time, duration: Micros) -> Cell {
        Cell { column: band_of(&self.time_edges, time), row: band_of(&self.duration_edges, duration) }
    }

    pub fn count(&self, cell: Cell) -> u32 {
        self.counts[cell.row * self.size.columns + cell.column]
    }

    pub fn times(&self, column: usize) -> Interval {
        Interval::new(self.time_edges[column], self.time_edges[column + 1])
    }

    pub fn durations(&self, row: usize) -> Range<Micros> {
        self.duration_edges[row]..self.duration_edges[row + 1]
    }
}

/// The requests of a slice that are among some positions, and have a time.
fn timed_requests<'a>(slice: Slice<'a>, positions: &'a Bitmap) -> impl Iterator<Item = Finished<'a>> {
    traffic::requests_in(slice).filter(move |request| {
        positions.contains(request.position) && slice.log.source(request.id).index.span.is_some()
    })
}

/// Returns which two neighbouring edges hold a value, or else the nearest two.
fn band_of<T: Ord + Copy>(edges: &[T], value: T) -> usize {
    let passed = edges.partition_point(|&edge| edge <= value);
    passed.saturating_sub(1).min(edges.len().saturating_sub(2))
}

fn time_edges(span: Interval, columns: usize) -> Vec<Time> {
    let length = span.duration().0 as f64 / columns as f64;
    let units = [Micros::SECOND, Micros::millis(1)];
    let unit = units.into_iter().find(|unit| (unit.0 * ROUNDING_PARTS) as f64 <= length).unwrap_or(Micros(1));
    let mut edges = vec![span.start];
    for column in 1..columns {
        let exact = span.start + Micros((length * column as f64) as i64);
        edges.push(exact - Micros(exact.0.rem_euclid(unit.0)));
    }
    edges.push(span.end);
    edges
}

/// Returns a log scale on which each power of ten is an edge, and every edge has two digits.
fn duration_edges(least: Micros, most: Micros, rows: u32) -> Vec<Micros> {
    let decade_of = |duration: Micros| duration.0.max(1).ilog10().max(LOWEST_DECADE);
    let first_decade = decade_of(least);
    let decades = decade_of(most) + 1 - first_decade;
    let rows_per_decade = (rows / decades).clamp(1, MOST_ROWS_PER_DECADE);
    let mut edges = Vec::new();
    for row in 0..=rows {
        let within_decade = f64::from(row % rows_per_decade) / f64::from(rows_per_decade);
        let digits = (10.0 * 10_f64.powf(within_decade)).round() as i64;
        let unit = 10_i64.saturating_pow(first_decade + row / rows_per_decade - 1);
        edges.push(Micros(digits.saturating_mul(unit)));
    }
    // The outer rows take in whatever lies beyond the scale.
    if least < edges[0] {
        edges[0] = Micros::ZERO;
    }
    if most >= edges[rows as usize] {
        edges[rows as usize] = Micros(10_i64.saturating_pow(first_decade + decades));
    }
    edges
}

/// Writes an edge of the scale exactly, as a filter reads it: `1.3ms`, `56s`.
pub fn edge_text(duration: Micros) -> String {
    if duration >= Micros::SECOND {
        format!("{}s", duration.as_seconds())
    } else {
        format!("{}ms", duration.0 as f64 / 1000.0)
    }
}
