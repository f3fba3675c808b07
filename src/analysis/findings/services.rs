//! The Services that webhooks are called through, and when each got its address.

use foldhash::HashMap;

use crate::analysis::webhooks::FailedCall;
use crate::base::names::Name;
use crate::index::log::Log;
use crate::store::id::EventId;
use crate::time::{Micros, Time};
use crate::track::boot::Boot;
use crate::track::moment::Moment;

/// A failure this soon after its Service appeared is a backend that is still starting.
const JUST_AFTER: Micros = Micros::seconds(60);
/// A failure this long before its Service appeared belongs to the same installation.
const JUST_BEFORE: Micros = Micros::seconds(600);

/// A Kubernetes Service.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Service {
    pub namespace: String,
    pub name: String,
}

impl Service {
    /// From a host's `NAME.NAMESPACE`.
    pub fn of_host(host: &str) -> Option<Self> {
        let (name, namespace) = host.split_once('.')?;
        Some(Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }
}

/// Finds where a call's boot allocated the Service that it went through.
pub struct Allocations<'a> {
    log: &'a Log,
    /// For each boot, its Services by their hosts.
    by_boot: HashMap<usize, HashMap<Name, Moment>>,
}

impl<'a> Allocations<'a> {
    pub fn new(log: &'a Log) -> Self {
        Self { log, by_boot: HashMap::default() }
    }

    /// The event that allocated the call's Service, if it is close in time to the call.
    pub fn near(&mut self, call: &FailedCall) -> Option<EventId> {
        let log = self.log;
        let host = call.service.known()?;
        let boot = log.boot_of(call.event)?;
        let services = self.by_boot.entry(boot).or_insert_with(|| services_of(&log.boots[boot]));
        let at = *services.get(&host)?;
        let is_near = at.time - JUST_BEFORE <= call.time && call.time <= at.time + JUST_AFTER;
        is_near.then(|| log.boots[boot].id(at.ordinal))
    }
}

/// The time from which calls may be near other allocations in one snapshot of a boot than in another.
pub fn change_of_allocations(boot: &Boot, before: &Boot) -> Option<Time> {
    let (own, others) = (services_of(boot), services_of(before));
    let changed = own.iter().chain(&others).filter(|(host, _)| own.get(host) != others.get(host));
    changed.map(|(_, at)| at.time - JUST_BEFORE).min()
}

fn services_of(boot: &Boot) -> HashMap<Name, Moment> {
    let mut services = HashMap::default();
    for milestone in &boot.milestones {
        if let Some(host) = milestone.service {
            services.insert(host, milestone.at);
        }
    }
    services
}
