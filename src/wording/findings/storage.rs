//! Words for stalls.

use super::words::{FindingKind, Words};
use crate::analysis::Analysis;
use crate::analysis::findings::storage::Stalling;
use crate::analysis::findings::sums::stalls::BootPhase;
use crate::base::phrase::{counted, listed};
use crate::store::id::EventId;
use crate::track::boot::PhaseName;
use crate::wording::platform::{datastore_advice, platform_near};
use crate::wording::prose::Prose;
use crate::wording::requests::etcd_warnings;

/// More apiservers than any control plane has.
const NAMED_SERVERS: usize = 9;

pub fn stalling(analysis: &Analysis, stalling: &Stalling, events: &[EventId]) -> Words {
    let mut text = Prose::new(format!("Storage stalled {}", stalling.total.rounded()));
    let log = analysis.log();
    let is_shared = stalling.servers.len() > 1;
    if is_shared {
        let names: Vec<String> = stalling.servers.iter().map(|&id| log.source_by_id(id).label.clone()).collect();
        text.push(format!(" across {}", listed(&names, NAMED_SERVERS)));
    } else if let Some(place) = stalling.place {
        text.push(during(analysis, place));
    }
    text.push(format!(" and held {}", counted(stalling.held_requests, "request")));
    if stalling.stalls > 1 {
        text.clause(format!(" ({}, the longest {})", counted(stalling.stalls, "stall"), stalling.longest.rounded()));
    }
    if is_shared
        && let Some(place) = stalling.place
        && place.phase.is_before_ready()
    {
        text.sentence(format!("{} was in its {} phase", log.boot_name(place.boot), place.phase.name()));
    }
    if !stalling.leases.is_empty() {
        text.sentence(format!("Leader-election leases were held up: {}", listed(&stalling.leases, 4)));
    }
    if let Some(warnings) = etcd_warnings(stalling.etcd_warnings.iter().copied()) {
        text.sentence(format!("etcd logged {warnings} meanwhile"));
    }
    let platform = events.first().map(|&id| platform_near(analysis.log(), id)).unwrap_or_default();
    let (advice, command) =
        datastore_advice(platform, "Overlapping waits point at slow storage. Check etcd's disk and leader changes.");
    Words::new(FindingKind::StorageStall, text, &advice).with_command(command)
}

/// ` during bootstrap`, with the boot where the scope has several.
fn during(analysis: &Analysis, place: BootPhase) -> String {
    let log = analysis.log();
    let phase = match place.phase {
        PhaseName::Running => " while running".to_owned(),
        phase => format!(" during {}", phase.name()),
    };
    if !analysis.scope.has_several_boots() {
        phase
    } else if log.has_several_apiservers() {
        format!("{phase} in {}", log.boot_name(place.boot))
    } else {
        format!("{phase} in boot {}", place.boot + 1)
    }
}
