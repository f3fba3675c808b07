//! The stalls of a scope, by the cause that they fell within, or else by their phase.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::leases::INSPECTED;
use super::least::Least;
use crate::analysis::boot_changes;
use crate::analysis::findings::rank::PER_KIND;
use crate::analysis::measures::Measures;
use crate::analysis::settled::Settled;
use crate::analysis::stalls::Stall;
use crate::analysis::troubles::{Suspects, Trouble, TroubleId, kinds};
use crate::index::log::Log;
use crate::index::running::Running;
use crate::store::id::{EventId, SourceId};
use crate::time::{Micros, Time};
use crate::track::boot::PhaseName;

/// A request is logged this soon after the error that ended its wait.
const SLACK: Micros = Micros::seconds(2);

/// A phase of one boot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BootPhase {
    pub boot: usize,
    pub phase: PhaseName,
}

/// The stalls of one phase that fell within no cause.
#[derive(Clone, Debug, Default)]
pub struct OfPlace {
    pub count: usize,
    pub total: Micros,
    pub held_requests: usize,
    /// The apiservers whose requests were held, in no order.
    pub servers: Vec<SourceId>,
    /// The length and the index of the longest few.
    pub longest: Least<(Reverse<Micros>, usize), PER_KIND>,
}

/// The stalls that fell within one cause, and so are told in its finding.
#[derive(Clone, Debug, Default)]
pub struct OfCause {
    pub held_requests: usize,
    /// The indexes of the first few, which hold as many requests as are ever inspected.
    pub first: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// `None` has the stalls outside every boot.
    pub by_place: BTreeMap<Option<BootPhase>, OfPlace>,
    pub by_cause: HashMap<TroubleId, OfCause>,
}

#[derive(Debug, Default)]
pub struct StallSums {
    totals: Running<Totals>,
    suspects: Suspects,
}

impl StallSums {
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        let measures = settled.measures;
        let troubles = &measures.troubles.all;
        let suspects = measures.troubles.suspects_of(measures.log(), kinds::STORAGE_STALL);
        let of_causes = change_of_causes(suspects.among(troubles), self.suspects.among(&settled.earlier.troubles.all));
        let of_phases = settled.change_of_boots(boot_changes::change_of_phases);
        let kept = settled.stalls(of_causes.map(|time| time - SLACK).into_iter().chain(of_phases).min());
        let stalls = &measures.stalls.all;
        let totals = self.totals.over_list(measures.log(), stalls.len(), kept, Totals::default(), |totals, indexes| {
            // Read in a loop of their own, the rows come from memory several at a time.
            let first_event = |stall: &Stall| measures.request(stall.first_request as usize).event;
            let first_events: Vec<EventId> = stalls[indexes.clone()].iter().map(first_event).collect();
            for (index, first_event) in indexes.zip(first_events) {
                let place = || place_of(measures.log(), &stalls[index], first_event);
                match suspects.during(stalls[index].span.widened(SLACK), troubles) {
                    Some(cause) => totals.by_cause.entry(troubles[cause].id).or_default().add(measures, index),
                    None => totals.by_place.entry(place()).or_default().add(measures, index),
                }
            }
        });
        Self { totals, suspects }
    }

    pub fn totals(&self) -> &Totals {
        &self.totals.total
    }
}

impl OfPlace {
    fn add(&mut self, measures: &Measures, index: usize) {
        let stall = &measures.stalls.all[index];
        self.count += 1;
        self.total += stall.span.duration();
        self.held_requests += stall.requests as usize;
        self.longest.add((Reverse(stall.span.duration()), index));
        for server in measures.log().apiservers() {
            if !self.servers.contains(&server.id) && measures.stalls.held_up(index, server.id) {
                self.servers.push(server.id);
            }
        }
    }
}

impl OfCause {
    fn add(&mut self, measures: &Measures, index: usize) {
        if self.held_requests < INSPECTED {
            self.first.push(index);
        }
        self.held_requests += measures.stalls.all[index].requests as usize;
    }
}

/// The time from which two lists of suspects may lay a stall to different causes.
fn change_of_causes(now: Vec<&Trouble>, before: Vec<&Trouble>) -> Option<Time> {
    let same = now.iter().zip(&before).take_while(|(own, other)| own.id == other.id).count();
    let reordered = now[same..].iter().chain(&before[same..]).map(|trouble| trouble.span.start);
    let grown = now[..same].iter().zip(&before).filter_map(|(own, other)| change_of_spells(own, other));
    reordered.chain(grown).min()
}

fn change_of_spells(trouble: &Trouble, before: &Trouble) -> Option<Time> {
    let same = trouble.spells.iter().zip(&before.spells).take_while(|(own, other)| own == other).count();
    match (trouble.spells.get(same), before.spells.get(same)) {
        (Some(own), Some(other)) if own.start == other.start => Some(own.end.min(other.end)),
        (own, other) => own.into_iter().chain(other).map(|spell| spell.start).min(),
    }
}

fn place_of(log: &Log, stall: &Stall, first_event: EventId) -> Option<BootPhase> {
    let boot = log.boot_of(first_event)?;
    if log.boots[boot].clock_step.is_some() {
        // Its phases cannot be told apart by time.
        return None;
    }
    let phase = log.boots[boot].phases.iter().max_by_key(|phase| phase.span.overlap(stall.span))?;
    Some(BootPhase { boot, phase: phase.name })
}
