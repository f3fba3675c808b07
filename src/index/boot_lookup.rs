//! Which of a log's boots an event or a time belongs to, and what a boot is called.

use super::log::Log;
use super::role::Role;
use crate::store::id::EventId;
use crate::time::Time;
use crate::track::boot::Boot;

impl Log {
    /// The boot that an event belongs to. Other components' events go by their time.
    pub fn boot_of(&self, id: EventId) -> Option<usize> {
        if self.role(id.source) != Role::Apiserver {
            return self.boot_at(self.event(id).time);
        }
        self.boot_near(id).filter(|&boot| self.boots[boot].events.contains(&id.ordinal))
    }

    /// The boot that an event's offset counts from: its own, else the one before it or the first.
    pub fn boot_near(&self, id: EventId) -> Option<usize> {
        let own = &self.boots_by_source[self.rank(id.source)];
        let started = own.partition_point(|&boot| self.boots[boot].events.start <= id.ordinal);
        if let Some(&boot) = own.get(started.saturating_sub(1)) {
            return Some(boot);
        }
        if self.boots.is_empty() {
            return None;
        }
        // The source has no boots, so the event goes by its time.
        let time = self.event(id).time;
        let started = self.boots.partition_point(|boot| boot.span.start <= time);
        Some(started.saturating_sub(1))
    }

    /// The nearest boot, if the event's own source holds it.
    pub fn own_boot_near(&self, id: EventId) -> Option<&Boot> {
        let boot = self.boots[self.boot_near(id)?].as_ref();
        (boot.source == id.source).then_some(boot)
    }

    /// A boot's source, with `#2` if that holds several.
    pub fn boot_name(&self, index: usize) -> String {
        let source = self.source_by_id(self.boots[index].source);
        if source.index.boots.len() > 1 {
            format!("{}#{}", source.label, self.boot_number(index))
        } else {
            source.label.clone()
        }
    }

    /// A boot's place among those of its source, from 1.
    pub fn boot_number(&self, index: usize) -> usize {
        let boot = &self.boots[index];
        let boots = &self.source_by_id(boot.source).index.boots;
        boots.partition_point(|other| other.events.start < boot.events.start) + 1
    }

    pub fn boot_at(&self, time: Time) -> Option<usize> {
        let started = self.boots.partition_point(|boot| boot.span.start <= time);
        (0..started).rev().take(self.sources.len()).find(|&boot| self.boots[boot].span.contains(time))
    }

    /// What an event's offset counts from.
    pub fn origin_of(&self, id: EventId) -> Time {
        match self.boot_near(id) {
            Some(boot) => self.boots[boot].span.start,
            None => self.span().unwrap_or_default().start,
        }
    }

    /// Whether an event was logged after its boot's clock was set back, so that it has no offset.
    pub fn follows_clock_step(&self, id: EventId) -> bool {
        self.own_boot_near(id).is_some_and(|boot| !boot.is_timed(id.ordinal))
    }
}
