//! The table of request statistics, worked out apart from the timeline so that neither waits for the other.

use std::io;
use std::sync::Arc;

use super::selection::{Epoch, Streaming};
use super::{LastResult, Same};
use crate::analysis::Scope;
use crate::analysis::statistics::{Group, Key, Statistics, Tabulation};
use crate::base::bitmap::Bitmap;
use crate::index::log::Log;
use crate::query::Query;
use crate::query::requests::RequestSearcher;
use crate::time::Interval;
use crate::wording::statistics::Figure;

/// The column that orders the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Name,
    /// The greatest comes first, and the unknown last.
    Figure(Figure),
}

impl Default for Order {
    fn default() -> Self {
        Self::Figure(Figure::Requests)
    }
}

/// Everything that decides which requests are counted, and in which groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Counting {
    pub log: Same<Log>,
    pub boot: Option<usize>,
    pub window: Option<Interval>,
    /// `None` while the filter is off.
    pub query: Option<Same<Query>>,
    pub key: Key,
}

/// Everything that decides what the table shows.
#[derive(Clone, Debug, PartialEq)]
pub struct TableView {
    pub counting: Counting,
    pub order: Order,
    /// The epoch of the query. The search stops once it has passed.
    pub epoch: u64,
}

/// What a [`TableView`] shows.
#[derive(Debug)]
pub struct Table {
    pub view: TableView,
    pub statistics: Arc<Statistics>,
    /// The view's order, or else the default where the table lacks that column.
    pub order: Order,
    /// Each column, with the greatest amount in it.
    pub figures: Vec<(Figure, f64)>,
    /// The rows, as indexes into the groups.
    rows: Vec<u32>,
}

impl Table {
    fn of(view: TableView, statistics: Arc<Statistics>) -> Self {
        let groups = &statistics.groups;
        let known = Figure::known(&statistics);
        let order = match view.order {
            Order::Figure(figure) if !known.contains(&figure) => Order::default(),
            order => order,
        };
        let mut rows: Vec<u32> = (0..groups.len() as u32).collect();
        match order {
            Order::Name => rows.sort_by_key(|&row| &groups[row as usize].values),
            Order::Figure(figure) => {
                let amount = |row: u32| figure.amount(&statistics, &groups[row as usize]).unwrap_or(-1.0);
                rows.sort_by(|&one, &other| amount(other).total_cmp(&amount(one)));
            }
        }
        let greatest = |figure: Figure| {
            let amounts = groups.iter().filter_map(|group| figure.amount(&statistics, group));
            amounts.filter(|amount| amount.is_finite()).fold(0.0, f64::max)
        };
        let figures = known.into_iter().map(|figure| (figure, greatest(figure))).collect();
        Self { view, statistics, order, figures, rows }
    }

    pub fn key(&self) -> Key {
        self.view.counting.key
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn group(&self, row: usize) -> &Group {
        &self.statistics.groups[self.rows[row] as usize]
    }

    /// Every column that can order the rows, from left to right.
    pub fn orders(&self) -> Vec<Order> {
        let figures = self.figures.iter().map(|&(figure, _)| Order::Figure(figure));
        [Order::Name].into_iter().chain(figures).collect()
    }
}

/// The requests that a filter selects in a snapshot.
struct Selected {
    log: Same<Log>,
    query: Option<Same<Query>>,
    requests: Bitmap,
}

/// Turns views into tables. A new order counts nothing again, and a new window or key searches nothing again.
#[derive(Default)]
pub struct Tabulator {
    epoch: Epoch,
    searcher: RequestSearcher,
    selected: Option<Selected>,
    tabulation: Tabulation,
    statistics: LastResult<Counting, Statistics>,
}

impl Tabulator {
    pub fn new(epoch: Epoch) -> Self {
        Self { epoch, ..Self::default() }
    }

    /// Returns `None` if the query changed meanwhile.
    pub fn tabulate(&mut self, view: TableView) -> io::Result<Option<Table>> {
        let Counting { log, boot, window, query, key } = view.counting.clone();
        let selected = match self.selected.take().filter(|selected| selected.log == log && selected.query == query) {
            Some(selected) => selected,
            None => {
                let mut listener = Streaming { epoch: &self.epoch, began_in: view.epoch, partial: None };
                let wanted = query.clone().map(|query| query.0).unwrap_or_default();
                let Some(requests) = self.searcher.run(&log.0, &wanted, &mut listener)? else { return Ok(None) };
                Selected { log: log.clone(), query, requests }
            }
        };
        let scope = Scope { boot, window, ..Scope::whole(log.0) };
        let statistics = self.statistics.get(view.counting.clone(), || {
            self.tabulation = self.tabulation.extended(&scope, &selected.requests, &[key]);
            self.tabulation.statistics()
        });
        self.selected = Some(selected);
        Ok(Some(Table::of(view, statistics)))
    }
}
