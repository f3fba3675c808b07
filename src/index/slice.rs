//! Some consecutive positions of a log's timeline, such as those that a snapshot has added.

use std::ops::Range;

use super::log::{Log, MANY_EVENTS};
use super::source::Source;
use crate::base::bitmap::Bitmap;
use crate::base::chunked::Chunked;
use crate::store::event::Event;
use crate::store::id::EventId;

/// A pass over a slice costs what the slice holds. Its sets of positions are as large as the log's, and say
/// nothing of the positions outside it.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a> {
    pub log: &'a Log,
    pub start: usize,
    pub end: usize,
}

impl<'a> Slice<'a> {
    pub fn of(log: &'a Log, positions: Range<usize>) -> Self {
        Self { log, start: positions.start, end: positions.end }
    }

    /// The positions from `start` to the end of the log.
    pub fn starting_at(log: &'a Log, start: usize) -> Self {
        Self::of(log, start..log.event_count())
    }

    pub fn is_whole(self) -> bool {
        self.start == 0 && self.end == self.log.event_count()
    }

    pub fn is_large(self) -> bool {
        self.end - self.start > MANY_EVENTS
    }

    /// The events that it has of a source.
    pub fn ordinals(self, source: &Source) -> Range<usize> {
        if self.is_whole() {
            return 0..source.index.events.len();
        }
        self.log.events_before(source.id, self.start)..self.log.events_before(source.id, self.end)
    }

    /// Its events with their ids, source by source.
    pub fn events(self) -> impl Iterator<Item = (EventId, Event)> {
        self.log.sources.iter().flat_map(move |source| {
            let ordinals = self.ordinals(source);
            let first = ordinals.start;
            let events = source.index.events.range(ordinals).enumerate();
            events.map(move |(offset, event)| (source.event_id(first + offset), event))
        })
    }

    /// Visits its events in the order of the timeline, each with its position.
    #[inline]
    pub fn for_each_event(self, mut visit: impl FnMut(usize, Event)) {
        // An only source's ordinals are the positions, which saves looking them up.
        if let [only] = &self.log.sources[..] {
            (self.start..self.end).for_each(|position| visit(position, only.index.events.at(position)));
        } else {
            (self.start..self.end).for_each(|position| visit(position, self.log.event(self.log.at(position))));
        }
    }

    /// The indexes of the rows that it has of one of a source's tables, which is in the order of the events.
    pub fn among_rows<T>(self, source: &Source, table: &Chunked<T>, ordinal_of: impl Fn(&T) -> u32) -> Range<usize> {
        let ordinals = self.ordinals(source);
        let count_before = |ordinal: usize| table.partition_point(|row| (ordinal_of(row) as usize) < ordinal);
        count_before(ordinals.start)..count_before(ordinals.end)
    }

    /// The rows of its records of slow requests, source by source.
    pub fn request_rows(self) -> impl Iterator<Item = usize> {
        self.log.sources.iter().flat_map(move |source| self.log.requests.rows_among(source.id, self.ordinals(source)))
    }

    /// Visits the row and the event of each record that stands for a slow request, source by source.
    #[inline(always)]
    pub fn for_each_primary_request(self, mut visit: impl FnMut(usize, EventId)) {
        for source in &self.log.sources {
            self.log.requests.for_each_primary(source.id, self.ordinals(source), &mut visit);
        }
    }

    pub fn contains(self, id: EventId) -> bool {
        (self.start..self.end).contains(&self.log.position(id))
    }

    /// The members of a set that it holds.
    pub fn among(self, positions: &Bitmap) -> impl Iterator<Item = usize> {
        positions.members_from(self.start).take_while(move |&position| position < self.end)
    }

    /// Turns one set of ordinals for each source into a set of positions.
    pub fn positions(self, mut of_source: impl FnMut(&Source) -> Bitmap) -> Bitmap {
        if let [only] = &self.log.sources[..] {
            return of_source(only);
        }
        let mut positions = Bitmap::empty(self.log.event_count());
        for source in &self.log.sources {
            let ordinals = self.ordinals(source);
            for ordinal in of_source(source).members_from(ordinals.start).take_while(|&at| at < ordinals.end) {
                positions.insert(self.log.position(source.event_id(ordinal)));
            }
        }
        positions
    }

    /// The ordinals of a source's events that pass a test.
    pub fn ordinals_where(self, source: &Source, test: impl Fn(&Event) -> bool) -> Bitmap {
        let events = &source.index.events;
        if self.is_whole() {
            return events.passing(test);
        }
        let mut passed = Bitmap::empty(events.len());
        for ordinal in self.ordinals(source).filter(|&ordinal| test(&events.at(ordinal))) {
            passed.insert(ordinal);
        }
        passed
    }

    /// The positions of the events that pass a test.
    pub fn positions_where(self, test: impl Fn(&Event) -> bool + Copy) -> Bitmap {
        self.positions(|source| self.ordinals_where(source, test))
    }
}

impl Log {
    /// Turns one set of ordinals for each source into a set of positions.
    pub fn positions(&self, of_source: impl FnMut(&Source) -> Bitmap) -> Bitmap {
        Slice::starting_at(self, 0).positions(of_source)
    }

    /// The positions of the events that pass a test.
    pub fn positions_where(&self, test: impl Fn(&Event) -> bool + Copy) -> Bitmap {
        Slice::starting_at(self, 0).positions_where(test)
    }
}
