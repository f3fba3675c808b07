//! The tables that grow as a source's blocks are committed.

use super::source::{Counts, Index};
use crate::base::chunked::Chunked;
use crate::base::packed::Packed;
use crate::frame::cutter::Block;
use crate::parse::parsed::{Detail, Parsed};
use crate::parse::record::{Kind, Record};
use crate::parse::trouble::matcher::TroubleLine;
use crate::parse::trouble::rule::Class;
use crate::parse::trouble::rules::TroubleRules;
use crate::parse::webhook::LineRole;
use crate::store::clock_notes::ClockNotes;
use crate::store::event::Event;
use crate::store::id::SourceId;
use crate::time::calendar::{Calendar, Revised};
use crate::time::clock_note::ClockNote;
use crate::time::{Interval, Time};
use crate::track::boot_tracker::BootTracker;
use crate::track::calls::CallTracker;
use crate::track::clock_steps::JITTER;
use crate::track::etcd::EtcdSign;
use crate::track::joiner::Joiner;
use crate::track::moment::Moment;
use crate::track::repeats::RepeatDetector;
use crate::track::role_signs::RoleSigns;
use crate::track::timeouts::TimeoutTracker;
use crate::track::troubles::TroubleTracker;

/// Everything that is built event by event for one source. A clone shares the sealed chunks.
#[derive(Clone, Debug)]
pub struct Tables {
    source: SourceId,
    /// Turns the source's stamps, which may lack a year, into times.
    calendar: Calendar,
    /// How many of the source's clock notes have been applied.
    notes_applied: usize,
    events: Packed<Event>,
    /// Where the last event's text ends.
    end: u64,
    /// The earliest and latest times so far.
    span: Option<Interval>,
    goes_back: bool,
    steps_back: Chunked<u32>,
    counts: Counts,
    role_signs: RoleSigns,
    boots: BootTracker,
    requests: Joiner,
    calls: CallTracker,
    timeouts: TimeoutTracker,
    etcd: Chunked<EtcdSign>,
    troubles: TroubleTracker,
    repeats: RepeatDetector,
}

impl Tables {
    pub(super) fn new(source: SourceId, calendar: Calendar) -> Self {
        Self {
            source,
            calendar,
            notes_applied: 0,
            events: Packed::default(),
            end: 0,
            span: None,
            goes_back: false,
            steps_back: Chunked::default(),
            counts: Counts::default(),
            role_signs: RoleSigns::default(),
            boots: BootTracker::new(source),
            requests: Joiner::default(),
            calls: CallTracker::default(),
            timeouts: TimeoutTracker::default(),
            etcd: Chunked::default(),
            troubles: TroubleTracker::default(),
            repeats: RepeatDetector::default(),
        }
    }

    pub fn source(&self) -> SourceId {
        self.source
    }

    pub fn event_count(&self) -> usize {
        self.events.len()
    }

    /// How much of the source's text has been committed.
    pub fn indexed_bytes(&self) -> u64 {
        self.end
    }

    /// The index as if the source ended here.
    pub fn snapshot(&self) -> Index {
        Index {
            events: self.events.clone(),
            end: self.end,
            span: self.span,
            zone: self.calendar.zone(),
            year_is_certain: self.calendar.is_certain(),
            goes_back: self.goes_back,
            steps_back: self.steps_back.clone(),
            counts: self.counts,
            role_signs: self.role_signs,
            boots: self.boots.boots(&self.events),
            requests: self.requests.rows.clone(),
            waits: self.requests.waits.clone(),
            calls: self.calls.calls.clone(),
            timeouts: self.timeouts.requests(),
            etcd: self.etcd.clone(),
            troubles: self.troubles.table.clone(),
        }
    }

    /// Adds the next block's records. After `Revised` the tables hold wrong times, and must be built again.
    pub(super) fn commit(
        &mut self,
        block: &Block,
        parsed: &Parsed,
        notes: &ClockNotes,
        rules: &TroubleRules,
    ) -> Result<(), Revised> {
        if block.follows_oversized {
            self.mark_last_oversized();
        }
        let mut details = parsed.details.iter().peekable();
        let mut previous_time = self.events.last().map_or(Time::default(), |event| event.time);
        let mut next_note = self.next_note_offset(notes);
        for (index, record) in parsed.records.iter().enumerate() {
            let offset = block.offset + u64::from(record.start);
            let own_time = if offset < next_note {
                self.calendar.resolve(&record.stamp)?
            } else {
                let time = self.resolve_with_notes(record, offset, notes)?;
                next_note = self.next_note_offset(notes);
                time
            };
            let mut event = Event::new(record, block.offset, own_time, previous_time);
            if self.repeats.is_repeat(&parsed.records, index, block.text()) {
                event.mark_repeat();
            }
            if event.time < previous_time {
                self.note_step_back(previous_time, event.time);
            }
            let moment = self.add_event(event, record);
            previous_time = moment.time;
            if let Some(marker) = record.marker {
                let end = parsed.records.get(index + 1).map_or(block.text().len(), |next| next.start as usize);
                let message = block.text().get(record.message_start as usize..end).unwrap_or_default();
                self.role_signs.add_marker(marker, message);
                self.boots.add_marker(marker, moment, record, message, &self.events);
            }
            while let Some((_, detail)) = details.next_if(|(owner, _)| *owner == index) {
                for detail in parsed.spelt_out(detail) {
                    self.add_detail(detail, moment, record, parsed, rules)?;
                }
            }
            self.boots.add_event(moment, record, self.role_signs);
        }
        self.repeats.end_block(&parsed.records, block.text());
        self.end = block.end();
        Ok(())
    }

    fn next_note_offset(&self, notes: &ClockNotes) -> u64 {
        notes.get(self.notes_applied).map_or(u64::MAX, |(offset, _)| offset)
    }

    /// The time of the record at `offset`, given the clock notes up to there.
    #[cold]
    fn resolve_with_notes(
        &mut self,
        record: &Record,
        offset: u64,
        notes: &ClockNotes,
    ) -> Result<Option<Time>, Revised> {
        while let Some((noted_at, note)) = notes.get(self.notes_applied)
            && noted_at <= offset
        {
            self.notes_applied += 1;
            match note {
                ClockNote::Lead(lead) => self.calendar.set_lead(lead),
                ClockNote::Written(written) if noted_at == offset => return self.calendar.resolve_wrapped(written),
                ClockNote::Written(_) => {}
            }
        }
        self.calendar.resolve(&record.stamp)
    }

    /// Notes that the event which is added next has an earlier time than the last.
    fn note_step_back(&mut self, from: Time, to: Time) {
        self.steps_back.push(self.events.len() as u32);
        let returns_to_start = self.events.get(0).is_some_and(|first| first.time == to);
        self.goes_back |= from - to > JITTER || returns_to_start;
    }

    fn mark_last_oversized(&mut self) {
        if let Some(last) = self.events.len().checked_sub(1) {
            self.events.change(last, Event::mark_oversized);
            self.counts.oversized += 1;
        }
    }

    #[inline]
    fn add_event(&mut self, event: Event, record: &Record) -> Moment {
        if let Some(time) = event.own_time() {
            if self.span.is_none() {
                self.date_leading_events(time);
            }
            let instant = Interval::new(time, time);
            self.span = Some(self.span.map_or(instant, |span| span.hull(instant)));
        }
        self.counts.add(record);
        self.events.push(event);
        Moment { ordinal: self.events.len() as u32 - 1, time: event.time }
    }

    /// Gives the source's first timestamp to the events before it, which have none.
    #[cold]
    fn date_leading_events(&mut self, time: Time) {
        for ordinal in 0..self.events.len() {
            self.events.change(ordinal, |event| event.time = time);
        }
    }

    /// Hands one detail of a record to the table or tracker that keeps it.
    #[inline]
    fn add_detail(
        &mut self,
        detail: &Detail,
        moment: Moment,
        record: &Record,
        parsed: &Parsed,
        rules: &TroubleRules,
    ) -> Result<(), Revised> {
        match detail {
            Detail::Date(date) => self.calendar.confirm(*date)?,
            Detail::MilestoneMatch(rule_match) => self.boots.add_milestone(*rule_match, moment),
            Detail::Request(index) => {
                let part = &parsed.requests[*index];
                self.role_signs.shows_apiserver_work |= record.kind == Kind::Trace;
                self.requests.add(self.source, moment, part, &parsed.claims[part.claims.clone()]);
            }
            Detail::Wait(wait) => self.requests.add_wait(wait),
            Detail::Failure(line) => {
                self.role_signs.shows_apiserver_work |= line.role == LineRole::Verdict;
                self.calls.add(moment, line);
            }
            Detail::Timeout(line) => self.timeouts.add(moment, line),
            Detail::Etcd(trouble, took) => {
                self.etcd.push(EtcdSign {
                    ordinal: moment.ordinal,
                    span: Interval::new(moment.time - *took, moment.time),
                    trouble: *trouble,
                });
            }
            Detail::Trouble(line) => self.add_trouble(line, moment, record, rules),
            Detail::UntimedTrace => self.counts.untimed_traces += 1,
            // `spelt_out` has replaced it.
            Detail::Recalled(_) => {}
            Detail::Gap => self.counts.gaps += 1,
            Detail::TooDeep => self.counts.too_deep += 1,
        }
        Ok(())
    }

    fn add_trouble(&mut self, line: &TroubleLine, moment: Moment, record: &Record, rules: &TroubleRules) {
        self.troubles.add(moment, record.severity, line, self.boots.generation(), rules);
        if rules.kind_of(line.topic.rule).blocks_ready && rules.rule(line.topic.rule).class == Class::Cause {
            self.boots.add_ready_blocker(moment);
        }
    }
}
