//! A snapshot of one source: its index, and its text on demand.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use enum_map::EnumMap;

use crate::base::bytes::trim_end;
use crate::base::chunked::Chunked;
use crate::base::packed::Packed;
use crate::frame::boundary::Layout;
use crate::limits::RECORD_BYTES;
use crate::parse::record::{FoldReason, Kind, Record};
use crate::store::event::Event;
use crate::store::event_text::EventText;
use crate::store::id::{EventId, SourceId};
use crate::store::text::SourceText;
use crate::syntax::severity::Severity;
use crate::time::Interval;
use crate::time::zone::Zone;
use crate::track::boot::Boot;
use crate::track::calls::Call;
use crate::track::etcd::EtcdSign;
use crate::track::moment::Moment;
use crate::track::request::{Request, Wait};
use crate::track::role_signs::RoleSigns;
use crate::track::troubles::TroubleTable;

/// The size of a read that stays in a core's cache while it is searched.
pub const BATCH_BYTES: usize = 256 << 10;

/// How many of a source's events there are of each sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub severities: EnumMap<Severity, usize>,
    pub kinds: EnumMap<Kind, usize>,
    pub fold_reason: EnumMap<FoldReason, usize>,
    /// How many records were longer than the limit.
    pub oversized: usize,
    /// How many traces were nested deeper than the limit.
    pub too_deep: usize,
    /// How many rows mark where lines were lost.
    pub gaps: usize,
    /// The traces whose total time is there, but could not be read.
    pub untimed_traces: usize,
}

impl Counts {
    #[inline]
    pub fn add(&mut self, record: &Record) {
        self.severities[record.severity] += 1;
        self.kinds[record.kind] += 1;
        self.fold_reason[record.fold_reason] += 1;
        self.oversized += usize::from(record.oversized);
    }

    pub fn of(&self, kind: Kind) -> usize {
        self.kinds[kind]
    }

    pub fn events(&self) -> usize {
        self.kinds.values().sum()
    }

    /// How many events are klog records.
    pub fn klog(&self) -> usize {
        self.of(Kind::Message) + self.of(Kind::Trace) + self.of(Kind::Http)
    }
}

/// A snapshot of the tables of one source.
#[derive(Clone, Debug)]
pub struct Index {
    pub events: Packed<Event>,
    /// Where the last event's text ends.
    pub end: u64,
    /// The earliest and latest times, or `None` when no event has a time.
    pub span: Option<Interval>,
    pub zone: Zone,
    /// Whether the year is known rather than guessed, as klog's stamps have none.
    pub year_is_certain: bool,
    /// Whether its times ever go back by more than lines race each other, or back to the first.
    pub goes_back: bool,
    /// The ordinals of the events that came with an earlier time than the one before them.
    pub steps_back: Chunked<u32>,
    pub counts: Counts,
    pub role_signs: RoleSigns,
    pub boots: Vec<Arc<Boot>>,
    /// One row for each record of a slow request.
    pub requests: Packed<Request>,
    /// The webhook calls that traces show.
    pub waits: Chunked<Wait>,
    /// The failed webhook calls.
    pub calls: Packed<Call>,
    /// The first line of each request that timed out.
    pub timeouts: Chunked<Moment>,
    /// The lines in which etcd reports trouble.
    pub etcd: Chunked<EtcdSign>,
    pub troubles: TroubleTable,
}

impl Index {
    /// Whether anything in the source was recognised as a program's log.
    pub fn has_records(&self) -> bool {
        self.span.is_some() || self.counts.klog() > 0 || self.role_signs.refused_flags
    }
}

/// Where a source came from. It stays the same from one snapshot to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    /// The index of the argument, and of the stream within that argument.
    pub stream: (usize, usize),
    pub path: String,
    /// The container that a section heading or a line prefix names, or empty.
    pub container: String,
}

/// One component's log, as far as it has been read.
#[derive(Clone, Debug)]
pub struct Source {
    pub id: SourceId,
    pub identity: Identity,
    /// The name that the user sees, and that `source:` matches.
    pub label: String,
    pub text: SourceText,
    /// How the text is divided into records.
    pub layout: Layout,
    pub index: Index,
    /// How many events are final. Later ones are provisional: their text may still grow.
    pub settled: usize,
}

impl Source {
    #[inline]
    pub fn event_id(&self, ordinal: usize) -> EventId {
        EventId::new(self.id, ordinal)
    }

    /// How many of the first events are just as in another snapshot of this source, with their text and their calls.
    pub fn common_prefix(&self, other: &Self) -> usize {
        let mut common = self.index.events.common_prefix(&other.index.events);
        if self.index.end != other.index.end || !self.text.is_same_as(&other.text) {
            common = common.min(self.settled).min(other.settled);
        }
        let same_calls = self.index.calls.common_prefix(&other.index.calls);
        let same_timeouts = self.index.timeouts.common_prefix(&other.index.timeouts);
        for index in [&self.index, &other.index] {
            let changed = [index.calls.get(same_calls).map(|call| call.at), index.timeouts.get(same_timeouts).copied()];
            for at in changed.into_iter().flatten() {
                common = common.min(at.ordinal as usize);
            }
        }
        common
    }

    /// Where an event's bytes are, up to the record limit, with the blanks that follow it.
    #[inline]
    pub fn extent(&self, ordinal: usize) -> Range<u64> {
        let start = self.index.events.at(ordinal).offset();
        let next = self.index.events.get(ordinal + 1).map_or(self.index.end, Event::offset);
        start..next.min(start + RECORD_BYTES as u64)
    }

    /// Reads at most `limit` bytes of an event.
    pub fn read(&self, ordinal: usize, limit: usize) -> io::Result<Vec<u8>> {
        let extent = self.extent(ordinal);
        let mut text = vec![0; ((extent.end - extent.start) as usize).min(limit)];
        self.text.read_at(&mut text, extent.start)?;
        text.truncate(trim_end(&text).len());
        Ok(text)
    }

    /// Divides events into runs that are each one read of about `bytes`.
    pub fn batches(&self, events: Range<usize>, bytes: usize) -> Vec<Range<usize>> {
        let mut batches = Vec::new();
        let mut start = events.start;
        while start < events.end {
            let limit = self.index.events.at(start).offset() + bytes as u64;
            let end = self.index.events.partition_point(|event| event.offset() < limit).clamp(start + 1, events.end);
            batches.push(start..end);
            start = end;
        }
        batches
    }

    /// Reads the text of `events`, which must not be empty, into `buffer`.
    pub fn read_batch<'a>(&'a self, events: Range<usize>, buffer: &'a mut Vec<u8>) -> io::Result<Batch<'a>> {
        let offset = self.extent(events.start).start;
        let len = (self.extent(events.end - 1).end - offset) as usize;
        if buffer.len() < len {
            buffer.resize(len, 0);
        }
        self.text.read_at(&mut buffer[..len], offset)?;
        Ok(Batch { source: self, events, offset, text: &buffer[..len] })
    }
}

/// The text of consecutive events.
pub struct Batch<'a> {
    pub source: &'a Source,
    pub events: Range<usize>,
    /// Where `text` starts in the source's text.
    pub offset: u64,
    pub text: &'a [u8],
}

impl<'a> Batch<'a> {
    /// Where an event's bytes are in `text`.
    #[inline]
    pub fn range(&self, ordinal: usize) -> Range<usize> {
        let extent = self.source.extent(ordinal);
        (extent.start - self.offset) as usize..(extent.end - self.offset) as usize
    }

    /// The event that holds a byte of the text, which is `earliest` or a later one.
    #[inline]
    pub fn event_at(&self, byte: usize, earliest: usize) -> usize {
        let starts_by = |ordinal: usize| self.source.index.events.at(ordinal).offset() <= self.offset + byte as u64;
        // Galloping touches few events, whether matches are dense or rare.
        let mut found = earliest;
        let mut stride = 1;
        while stride > 0 {
            if found + stride < self.events.end && starts_by(found + stride) {
                found += stride;
                stride *= 2;
            } else {
                stride /= 2;
            }
        }
        found
    }

    #[inline]
    pub fn event(&self, ordinal: usize) -> EventText<'a> {
        EventText { kind: self.source.index.events.at(ordinal).kind, raw: trim_end(&self.text[self.range(ordinal)]) }
    }
}
