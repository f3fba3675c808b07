//! Long stalls, by the phase they fell in.

use std::cmp::Reverse;

use super::rank::{EVIDENCE, Found, Impact, greatest};
use super::sums::Sums;
use super::sums::stalls::{BootPhase, OfPlace};
use crate::analysis::measures::Measures;
use crate::parse::foreign::EtcdWarning;
use crate::store::id::SourceId;
use crate::time::Micros;

pub const LONG_STALL: Micros = Micros::seconds(3);
/// Places in the evidence that are kept for etcd's own lines.
const ETCD_EVIDENCE: usize = 5;

/// The stalls of one phase, at least one of which was long.
#[derive(Clone, Debug)]
pub struct Stalling {
    /// `None` for stalls outside every boot.
    pub place: Option<BootPhase>,
    /// The apiservers whose requests were held.
    pub servers: Vec<SourceId>,
    pub stalls: usize,
    pub total: Micros,
    pub longest: Micros,
    pub held_requests: usize,
    /// The leader-election leases among the held requests.
    pub leases: Vec<String>,
    /// What etcd logged during the longest stalls.
    pub etcd_warnings: Vec<EtcdWarning>,
}

/// The phases with the most time in stalls first.
pub fn long_stalls(measures: &Measures, sums: &Sums) -> Vec<Found<Stalling>> {
    let places = sums.stalls.totals().by_place.iter().filter(|(_, own)| longest_length(own) >= LONG_STALL);
    let worst = greatest(places, |&(&place, own)| (own.total, place));
    worst.into_iter().map(|(&place, own)| stalling(measures, sums, place, own)).collect()
}

fn longest_length(stalls: &OfPlace) -> Micros {
    stalls.longest.items().first().map_or(Micros::ZERO, |&(Reverse(length), _)| length)
}

fn stalling(measures: &Measures, sums: &Sums, place: Option<BootPhase>, own: &OfPlace) -> Found<Stalling> {
    let stalls = &measures.stalls;
    let servers = measures.log().apiservers().map(|source| source.id);
    let longest: Vec<usize> = own.longest.items().iter().map(|&(_, index)| index).collect();
    let signs: Vec<_> = longest.iter().flat_map(|&stall| stalls.etcd_evidence(stalls.all[stall].span)).collect();
    let detail = Stalling {
        place,
        servers: servers.filter(|server| own.servers.contains(server)).collect(),
        stalls: own.count,
        total: own.total,
        longest: longest_length(own),
        held_requests: own.held_requests,
        leases: sums.leases.held_by(measures, longest.iter().copied()),
        etcd_warnings: signs.iter().map(|(_, sign)| sign.trouble).collect(),
    };
    let slowest = cited_requests(measures, &longest, EVIDENCE - signs.len().min(ETCD_EVIDENCE));
    let slowest = slowest.into_iter().map(|index| measures.request(index as usize).event);
    let delays_boot = place.is_some_and(|place| place.phase.is_before_ready());
    let impact = if delays_boot { Impact::DelayedBoot } else { Impact::HeldRequests };
    Found::new(detail, impact, slowest.chain(signs.iter().map(|(id, _)| *id)))
}

/// The slowest requests of some stalls. Those of the longest stall lead, since the finding names that one.
fn cited_requests(measures: &Measures, longest_first: &[usize], most: usize) -> Vec<u32> {
    let Some((&named, others)) = longest_first.split_first() else { return Vec::new() };
    let stalls = &measures.stalls;
    let mut cited = measures.slowest(stalls.requests_of(named), most);
    let of_others = measures.slowest(others.iter().flat_map(|&stall| stalls.requests_of(stall)), most);
    cited.truncate(most - of_others.len().min(most / 2));
    cited.extend(of_others);
    cited.truncate(most);
    cited
}
