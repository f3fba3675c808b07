//! Reads the text of many events, in few reads.

use std::io::{self, Write};
use std::ops::Range;

use super::log::Log;
use super::source::BATCH_BYTES;
use crate::base::blocks;
use crate::parse::record::Kind;
use crate::store::event_text::EventText;
use crate::store::id::EventId;

/// Visits the events at rising positions of the timeline. Those that lie close together share a read.
pub fn for_each(
    log: &Log,
    positions: impl Iterator<Item = usize>,
    visit: impl FnMut(EventId, EventText<'_>) -> io::Result<()>,
) -> io::Result<()> {
    visit_ids(log, positions.map(|position| log.at(position)), visit)
}

/// Writes what `format` makes of each event at these positions, in order. The events are formatted in parallel.
pub fn write_each(
    log: &Log,
    positions: impl Iterator<Item = usize> + Send,
    format: impl Fn(EventId, EventText<'_>, &mut Vec<u8>) -> io::Result<()> + Sync,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    write_each_with(log, positions, || &format, out)
}

/// The same, with a new formatter for each block of events, which may remember things from one event to the next.
pub fn write_each_with<F: FnMut(EventId, EventText<'_>, &mut Vec<u8>) -> io::Result<()>>(
    log: &Log,
    positions: impl Iterator<Item = usize> + Send,
    new_formatter: impl Fn() -> F + Sync,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let ids = positions.map(|position| log.at(position));
    let format_block = |ids: Vec<EventId>, formatted: &mut Vec<u8>| {
        let mut format = new_formatter();
        if ids.is_sorted_by_key(|&id| reading_order(id)) {
            return visit_ids(log, ids.into_iter(), |id, text| format(id, text, formatted));
        }
        // Sources that take turns would cost a read for each turn.
        let texts = Texts::read(log, ids.clone())?;
        for id in ids {
            if let Some(text) = texts.get(id) {
                format(id, text, formatted)?;
            }
        }
        Ok(())
    };
    blocks::write(blocks::gather(ids, BATCH_BYTES as u64, |&id| size_of(log, id)), format_block, out)
}

/// How many bytes of text an event has.
#[inline]
pub fn size_of(log: &Log, id: EventId) -> u64 {
    let extent = log.source(id).extent(id.ordinal as usize);
    extent.end - extent.start
}

/// The text of some events, held in memory so that it can be used in any order.
pub struct Texts {
    /// Each event with its kind and its place in `bytes`, in reading order.
    places: Vec<(EventId, Kind, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Texts {
    pub fn read(log: &Log, mut ids: Vec<EventId>) -> io::Result<Self> {
        ids.sort_unstable_by_key(|&id| reading_order(id));
        let mut places = Vec::with_capacity(ids.len());
        let mut bytes = Vec::new();
        visit_ids(log, ids.into_iter(), |id, text| {
            let start = bytes.len();
            bytes.extend_from_slice(text.raw);
            places.push((id, text.kind, start..bytes.len()));
            Ok(())
        })?;
        Ok(Self { places, bytes })
    }

    /// The text of one of the events that were read.
    pub fn get(&self, id: EventId) -> Option<EventText<'_>> {
        let index = self.places.binary_search_by_key(&reading_order(id), |&(id, ..)| reading_order(id)).ok()?;
        let (_, kind, place) = &self.places[index];
        Some(EventText { kind: *kind, raw: &self.bytes[place.clone()] })
    }
}

/// Source by source, and from the start of each.
#[inline]
fn reading_order(id: EventId) -> (usize, u32) {
    (id.source.as_index(), id.ordinal)
}

/// Within each source, the ids must rise.
fn visit_ids(
    log: &Log,
    ids: impl Iterator<Item = EventId>,
    mut visit: impl FnMut(EventId, EventText<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let mut ids = ids.peekable();
    let mut buffer = Vec::new();
    let mut close_together = Vec::new();
    while let Some(first) = ids.next() {
        let limit = log.event(first).offset() + BATCH_BYTES as u64;
        let mut last = first;
        close_together.clear();
        close_together.push(first);
        while let Some(next) = ids.next_if(|&next| next.source == first.source && log.event(next).offset() < limit) {
            close_together.push(next);
            last = next;
        }
        let batch = log.source(first).read_batch(first.ordinal as usize..last.ordinal as usize + 1, &mut buffer)?;
        for &id in &close_together {
            visit(id, batch.event(id.ordinal as usize))?;
        }
    }
    Ok(())
}
