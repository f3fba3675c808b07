//! Every finished request of a log, each once.

use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use crate::base::bitmap::Bitmap;
use crate::base::bytes::{before, hash};
use crate::base::parallel::lock;
use crate::index::log::Log;
use crate::index::role::Role;
use crate::index::slice::Slice;
use crate::index::source::Source;
use crate::index::texts;
use crate::index::traffic::{Population, Traffic, TrafficRecords};
use crate::parse::profile::{Profile, ProfileId};
use crate::parse::record::Kind;
use crate::store::event::Event;
use crate::store::id::EventId;
use crate::time::{Micros, Time};

/// What precedes the audit id in an audit event, and in an HTTP line.
pub(super) const AUDIT_ID_KEY: &str = "\"auditID\"";
pub(super) const HTTP_ID_KEY: &str = " audit-ID=";

const PROBES: [&str; 3] = ["/readyz", "/livez", "/healthz"];

/// One finished request.
#[derive(Clone, Copy, Debug)]
pub struct Finished<'a> {
    pub id: EventId,
    pub position: usize,
    /// When it ended.
    pub time: Time,
    /// `None` for a watch or another long-running call.
    pub latency: Option<Micros>,
    pub profile_id: ProfileId,
    pub profile: &'a Profile,
}

/// Whether a resource is a health probe. These answer 500 whenever a server starts or stops.
pub fn is_probe(resource: &str) -> bool {
    PROBES.iter().any(|probe| resource.starts_with(probe))
}

/// Worked out once for each snapshot, so not to be asked for first on the screen's thread.
pub fn of(log: &Log) -> &Traffic {
    log.traffic.get_or_init(|| find(Slice::starting_at(log, 0), log))
}

/// Works out a snapshot's traffic from that of an earlier one, if that is known. The first `common` positions of
/// the two are the same. Returns how many of those have the same traffic too. The earlier one gives up its audit ids.
pub fn extend(log: &Log, earlier: &Log, common: usize) -> usize {
    let Some(before) = earlier.traffic.get() else { return common };
    let traffic = log.traffic.get_or_init(|| find(Slice::starting_at(log, common), earlier));
    if (traffic.audited > 0) != (before.audited > 0) {
        return 0;
    }
    common.min(traffic.counted.common_prefix(&before.counted)).min(traffic.repeats.common_prefix(&before.repeats))
}

/// Looks at `tail`, and takes what precedes it from `earlier`. Reads text only where a log has both audit events
/// and HTTP lines.
fn find(tail: Slice<'_>, earlier: &Log) -> Traffic {
    let log = tail.log;
    let no_traffic = Traffic::default();
    let no_records = TrafficRecords::default();
    let (before, known) = match earlier.traffic.get() {
        Some(before @ Traffic { records: Some(known), .. }) if tail.start > 0 => (before, known),
        _ if tail.start > 0 => return find(Slice::starting_at(log, 0), earlier),
        _ => (&no_traffic, &no_records),
    };
    let records = TrafficRecords {
        audit_events: finished_of_kind(tail, Kind::Audit).after(&known.audit_events, tail.start),
        http_lines: finished_of_kind(tail, Kind::Http).after(&known.http_lines, tail.start),
        first_seen: Mutex::new(std::mem::take(&mut *lock(&known.first_seen))),
    };
    let audited = records.audit_events.count();
    let has_http_lines = records.http_lines.at_or_after(0).is_some();
    let population = if audited > 0 || has_http_lines { Population::All } else { Population::Slow };
    let has_both = audited > 0 && has_http_lines;
    let can_pair = !lock(&records.first_seen).is_empty();
    if tail.start > 0 && (population != before.population || has_both != can_pair) {
        return find(Slice::starting_at(log, 0), earlier);
    }

    let mut repeats = Bitmap::empty(log.event_count());
    if has_both {
        repeats = repeats.after(&before.repeats, tail.start);
        let changed = if tail.start > 0 { Some(ids_in_tails(tail, &records, earlier, known)) } else { None };
        mark_repeated_lines(tail, &records, changed.as_ref(), &mut repeats);
    }
    let counted = match population {
        Population::All => records.http_lines.clone().without(&repeats).or(&records.audit_events),
        Population::Slow => {
            let mut primaries = Bitmap::empty(log.event_count());
            tail.for_each_primary_request(|_, event| primaries.insert(log.position(event)));
            primaries.after(&before.counted, tail.start)
        }
    };
    Traffic { population, counted, repeats, audited, records: if log.status.live { Some(records) } else { None } }
}

/// The requests in the order of the timeline.
pub fn requests(log: &Log) -> impl Iterator<Item = Finished<'_>> {
    at_positions(log, of(log).counted.members())
}

/// The requests of a slice, in the order of the timeline.
pub fn requests_in(slice: Slice<'_>) -> impl Iterator<Item = Finished<'_>> {
    at_positions(slice.log, slice.among(&of(slice.log).counted))
}

fn at_positions(log: &Log, positions: impl Iterator<Item = usize>) -> impl Iterator<Item = Finished<'_>> {
    let only_source = if let [only] = &log.sources[..] { Some(only.as_ref()) } else { None };
    Requests { log, only_source, positions }
}

/// Passes over millions of requests go through this, so it is written to be inlined whole.
struct Requests<'a, P> {
    log: &'a Log,
    /// Its ordinals are the positions, which saves looking them up.
    only_source: Option<&'a Source>,
    positions: P,
}

impl<'a, P: Iterator<Item = usize>> Iterator for Requests<'a, P> {
    type Item = Finished<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Finished<'a>> {
        loop {
            let position = self.positions.next()?;
            let (id, event) = match self.only_source {
                Some(source) => (source.event_id(position), source.index.events.at(position)),
                None => (self.log.at(position), self.log.event(self.log.at(position))),
            };
            if let Some(profile) = self.log.profile(&event) {
                let latency = event.duration();
                return Some(Finished { id, position, time: event.time, latency, profile_id: event.profile, profile });
            }
        }
    }
}

fn finished_of_kind(slice: Slice<'_>, kind: Kind) -> Bitmap {
    let log = slice.log;
    if log.count(|counts| counts.of(kind)) == 0 {
        return Bitmap::empty(log.event_count());
    }
    slice.positions(|source| {
        if !matches!(log.role(source.id), Role::Apiserver | Role::Audit) {
            return Bitmap::empty(source.index.events.len());
        }
        slice.ordinals_where(source, |event: &Event| event.kind == kind && event.profile != ProfileId::NONE)
    })
}

/// The audit ids that have gained or lost a record since an earlier snapshot.
fn ids_in_tails(tail: Slice<'_>, records: &TrafficRecords, earlier: &Log, known: &TrafficRecords) -> HashSet<u64> {
    let mut ids = HashSet::default();
    for (log, records) in [(tail.log, records), (earlier, known)] {
        for (positions, key) in [(&records.audit_events, AUDIT_ID_KEY), (&records.http_lines, HTTP_ID_KEY)] {
            for_each_id(log, &from_position(positions, tail.start), key, |_, id| ids.extend(id));
        }
    }
    ids
}

fn from_position(positions: &Bitmap, start: usize) -> Bitmap {
    let mut later = positions.clone();
    later.fill(0..start, false);
    later
}

/// Marks the HTTP lines that an audit event repeats, for the `changed` ids or else for all. Clients can choose their
/// audit ids, so each event pairs with one line at most. Before 1.22 the lines have no id, and the audit log alone
/// counts.
fn mark_repeated_lines(
    tail: Slice<'_>,
    records: &TrafficRecords,
    changed: Option<&HashSet<u64>>,
    repeats: &mut Bitmap,
) {
    let log = tail.log;
    let mut first_seen = lock(&records.first_seen);
    let firsts = changed.into_iter().flatten().filter_map(|id| first_seen.get(id));
    let start = firsts.fold(tail.start, |start, &first| start.min(first as usize));
    let mut is_wanted = |event: EventId, id: u64| {
        if log.status.live {
            let first = first_seen.entry(id).or_insert(u32::MAX);
            *first = (log.position(event) as u32).min(*first);
        }
        changed.is_none_or(|changed| changed.contains(&id))
    };
    let mut unpaired: HashMap<u64, u32> = HashMap::default();
    for_each_id(log, &from_position(&records.audit_events, start), AUDIT_ID_KEY, |event, id| {
        if let Some(id) = id.filter(|&id| is_wanted(event, id)) {
            *unpaired.entry(id).or_default() += 1;
        }
    });
    for_each_id(log, &from_position(&records.http_lines, start), HTTP_ID_KEY, |event, id| {
        let position = log.position(event);
        match id {
            None => repeats.insert(position),
            Some(id) if !is_wanted(event, id) => {}
            Some(id) => match unpaired.get_mut(&id) {
                Some(waiting @ 1..) => {
                    *waiting -= 1;
                    repeats.insert(position);
                }
                _ => repeats.fill(position..position + 1, false),
            },
        }
    });
}

/// Visits events with the hash of the quoted value that follows `key`, if they have one.
pub(super) fn for_each_id(log: &Log, positions: &Bitmap, key: &str, mut visit: impl FnMut(EventId, Option<u64>)) {
    let finder = Finder::new(key);
    for source in &log.sources {
        let own = positions.members().filter(|&position| log.at(position).source == source.id);
        // A file that has changed gives no more ids, and the load reports that change.
        let _ = texts::for_each(log, own, |event, text| {
            let after_key = finder.find(text.raw).map(|at| &text.raw[at + key.len()..]);
            let value = after_key.and_then(|rest| Some(before(&rest[memchr::memchr(b'"', rest)? + 1..], b'"')));
            visit(event, value.filter(|value| !value.is_empty()).map(hash));
            Ok(())
        });
    }
}
