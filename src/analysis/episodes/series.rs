//! A log's requests, counted in short slots of time.

use std::ops::Range;

use enum_map::EnumMap;

use super::classifier::{Classifier, Signal};
use crate::analysis::coverage::LONGEST_SILENCE;
use crate::analysis::traffic;
use crate::index::slice::Slice;
use crate::index::traffic::Population;
use crate::time::{Interval, Micros, Time};

/// Slots are widened to keep their number within this.
const MOST_SLOTS: usize = 1 << 15;

/// The requests that ended in one slot of time.
#[derive(Clone, Debug)]
pub struct Slot {
    /// From its first event to its last.
    pub span: Interval,
    /// Its events are among these positions.
    pub positions: Range<u32>,
    pub counts: EnumMap<Signal, u32>,
}

impl Slot {
    /// The slot of a single event.
    #[inline(always)]
    fn of(time: Time, position: usize, counts: EnumMap<Signal, u32>) -> Self {
        let position = position as u32;
        Self { span: Interval::new(time, time), positions: position..position + 1, counts }
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        self.span = self.span.hull(other.span);
        self.positions.start = self.positions.start.min(other.positions.start);
        self.positions.end = self.positions.end.max(other.positions.end);
        for (signal, count) in &mut self.counts {
            *count += other.counts[signal];
        }
    }
}

/// The slots in which anything happened, in order of time. Empty time takes no room. They are the same however
/// the log is divided into slices.
#[derive(Clone)]
pub struct Series {
    pub slots: Vec<Slot>,
    width: Micros,
    /// How many of the first slots are known to be in order, and each of another time.
    tidied: usize,
}

/// The slot that a pass is filling. Kept apart from the list, it can stay in registers.
#[derive(Default)]
struct OpenSlot {
    slot: Option<Slot>,
    /// The times that belong in it, which spares most requests a division.
    times: Range<Time>,
}

impl Default for Series {
    fn default() -> Self {
        Self { slots: Vec::new(), width: Micros::SECOND, tidied: 0 }
    }
}

impl Series {
    pub fn add_slice(&mut self, slice: Slice<'_>, classifier: &Classifier) {
        let mut open = OpenSlot::default();
        for request in traffic::requests_in(slice) {
            self.add(&mut open, Slot::of(request.time, request.position, classifier.counts(&request)));
        }
        // Traces are too few to tell a calm hour from a missing one, so every line marks time.
        if classifier.population == Population::Slow {
            slice.for_each_event(
                #[inline(always)]
                |position, event| {
                    if let Some(time) = event.own_time() {
                        self.add(&mut open, Slot::of(time, position, EnumMap::default()));
                    }
                },
            );
        }
        self.slots.extend(open.slot);
        self.fit();
    }

    /// The seconds that each slot stands for, which are those since the one before it.
    pub fn seconds(&self) -> Vec<f64> {
        let longest = LONGEST_SILENCE.max(self.width);
        let mut seconds = Vec::with_capacity(self.slots.len());
        let mut previous = None;
        for slot in &self.slots {
            let start = times_around(slot.span.start, self.width).start;
            let passed = previous.map_or(self.width, |previous| start - previous);
            seconds.push(passed.min(longest).as_seconds());
            previous = Some(start);
        }
        seconds
    }

    #[inline(always)]
    fn add(&mut self, open: &mut OpenSlot, slot: Slot) {
        if let Some(open_slot) = &mut open.slot
            && open.times.contains(&slot.span.start)
        {
            return open_slot.add(&slot);
        }
        let start = slot.span.start;
        if let Some(closed) = open.slot.replace(slot) {
            self.push(closed);
        }
        open.times = times_around(start, self.width);
    }

    #[inline(never)]
    fn push(&mut self, slot: Slot) {
        self.slots.push(slot);
        if self.slots.len() >= 2 * MOST_SLOTS {
            self.fit();
        }
    }

    /// Tidies the slots, and widens them until they are few enough.
    fn fit(&mut self) {
        self.tidy();
        while self.slots.len() > MOST_SLOTS {
            self.width = self.width + self.width;
            self.tidied = 0;
            self.tidy();
        }
    }

    /// Puts the new slots in order among the others, and joins those of the same time.
    fn tidy(&mut self) {
        let (tidy, new) = self.slots.split_at(self.tidied);
        let Some(earliest) = new.iter().map(|slot| slot.span.start).min() else { return };
        let first_time = times_around(earliest, self.width).start;
        let first_changed = tidy.partition_point(|slot| slot.span.start < first_time);
        self.slots[first_changed..].sort_unstable_by_key(|slot| slot.span.start);
        let mut last = first_changed;
        let mut times = times_around(self.slots[last].span.start, self.width);
        for index in first_changed + 1..self.slots.len() {
            let slot = self.slots[index].clone();
            if times.contains(&slot.span.start) {
                self.slots[last].add(&slot);
            } else {
                last += 1;
                times = times_around(slot.span.start, self.width);
                self.slots[last] = slot;
            }
        }
        self.slots.truncate(last + 1);
        self.tidied = self.slots.len();
    }
}

/// The times that share a slot of some width with this one.
#[inline]
fn times_around(time: Time, width: Micros) -> Range<Time> {
    let start = time - Micros(time.0.rem_euclid(width.0));
    start..start + width
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn add_all(series: &mut Series, events: &[(usize, Time)]) {
        let mut open = OpenSlot::default();
        for &(position, time) in events {
            series.add(&mut open, Slot::of(time, position, EnumMap::from_fn(|_| 1)));
        }
        series.slots.extend(open.slot);
        series.fit();
    }

    #[test]
    fn slots_run_from_their_first_event_to_their_last_however_a_long_log_is_sliced() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut time_of = |position: usize| Time(position as i64 * 700_000 + random.i64(0..3_000_000));
        let events: Vec<(usize, Time)> = (0..5 * MOST_SLOTS).map(|position| (position, time_of(position))).collect();
        let width = Micros::seconds(4);
        let mut by_slot: BTreeMap<i64, Vec<Time>> = BTreeMap::new();
        for &(_, time) in &events {
            by_slot.entry(time.0 / width.0).or_default().push(time);
        }
        let span_of = |times: &[Time]| Interval::new(*times.iter().min().unwrap(), *times.iter().max().unwrap());
        let expected: Vec<_> = by_slot.values().map(|times| (span_of(times), times.len() as u32)).collect();
        for slice_len in [events.len(), 50_000, 333] {
            let mut series = Series::default();
            events.chunks(slice_len).for_each(|slice| add_all(&mut series, slice));
            let found: Vec<_> = series.slots.iter().map(|slot| (slot.span, slot.counts[Signal::Slow])).collect();
            assert_eq!(series.width, width);
            assert!(found == expected, "in slices of {slice_len}");
        }
    }
}
