//! An immutable snapshot of everything loaded so far.

use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::episodes::Episode;
use super::order::Merged;
use super::requests::Requests;
use super::role::Role;
use super::source::{Counts, Source};
use super::traffic::Traffic;
use crate::base::bitmap::Bitmap;
use crate::base::chunked::Chunked;
use crate::base::names::{Name, Names};
use crate::base::status::Status;
use crate::parse::profile::{Profile, ProfileList};
use crate::parse::record::Kind;
use crate::parse::trouble::rules::TroubleRules;
use crate::store::event::Event;
use crate::store::event_text::EventText;
use crate::store::id::{EventId, SourceId};
use crate::time::zone::Zone;
use crate::time::{Interval, Time};
use crate::track::boot::{Boot, MilestoneId};
use crate::track::request::root;

/// This much of an event is enough for its row, its fields and any ordinary trace.
pub const PREVIEW_BYTES: usize = 16 << 10;

/// A pass over more events than this is worth starting a thread for.
pub const MANY_EVENTS: usize = 100_000;

/// Every source, and the one timeline that they make. An event's place in the timeline is its *position*.
#[derive(Debug, Default)]
pub struct Log {
    /// The sources, in the order of the arguments. A source's place in this list is its *rank*.
    pub sources: Vec<Arc<Source>>,
    /// The boots of every apiserver, in order of their start.
    pub boots: Vec<Arc<Boot>>,
    pub requests: Requests,
    /// How far the load had come when this snapshot was taken.
    pub status: Status,
    pub trouble_rules: Arc<TroubleRules>,
    pub profiles: ProfileList,
    /// Filled on first use, by `analysis::traffic`.
    pub traffic: OnceLock<Traffic>,
    /// Worst first. Filled on first use, by `analysis::episodes`.
    pub episodes: OnceLock<Vec<Episode>>,
    /// For each chunk of positions, the latest time up to its end. Filled on first use, by `latest_times`.
    pub(super) latest_times: OnceLock<Chunked<Time>>,
    names: Names,
    /// The rank of each source, by its id. An id that this snapshot lacks has `ABSENT`.
    ranks: Vec<usize>,
    /// The role of each source, by rank.
    roles: Vec<Role>,
    /// How many events the sources before each rank hold, then the total.
    firsts: Vec<usize>,
    /// For each rank, the source's boots as indexes into `boots`.
    pub(super) boots_by_source: Vec<Vec<usize>>,
    /// The order of the timeline, worked out on first use.
    merged: OnceLock<Merged>,
}

/// The rank of a source that is not in the snapshot.
const ABSENT: usize = usize::MAX;

/// An event's text, read from disk.
pub struct Loaded {
    pub event: Event,
    bytes: Vec<u8>,
}

impl Loaded {
    pub fn text(&self) -> EventText<'_> {
        EventText { kind: self.event.kind, raw: &self.bytes }
    }
}

impl Log {
    pub fn new(
        sources: Vec<Arc<Source>>,
        names: Names,
        profiles: ProfileList,
        trouble_rules: Arc<TroubleRules>,
        status: Status,
    ) -> Self {
        Self::after(&Self::default(), sources, names, profiles, trouble_rules, status)
    }

    /// A snapshot that takes over what it can from an earlier one.
    pub fn after(
        earlier: &Self,
        sources: Vec<Arc<Source>>,
        names: Names,
        profiles: ProfileList,
        trouble_rules: Arc<TroubleRules>,
        status: Status,
    ) -> Self {
        let roles = Role::assign(&sources.iter().map(Arc::as_ref).collect::<Vec<_>>());
        let id_count = sources.iter().map(|source| source.id.as_index() + 1).max().unwrap_or(0);
        let mut ranks = vec![ABSENT; id_count];
        let mut firsts = vec![0];
        let mut boots = Vec::new();
        for (rank, source) in sources.iter().enumerate() {
            ranks[source.id.as_index()] = rank;
            firsts.push(firsts[rank] + source.index.events.len());
            if roles[rank] == Role::Apiserver {
                boots.extend(source.index.boots.iter().cloned());
            }
        }
        if sources.len() > 1 {
            boots.sort_by_key(|boot| boot.span.start);
        }
        let mut boots_by_source = vec![Vec::new(); sources.len()];
        for (index, boot) in boots.iter().enumerate() {
            boots_by_source[ranks[boot.source.as_index()]].push(index);
        }
        for indexes in &mut boots_by_source {
            indexes.sort_by_key(|&index| boots[index].events.start);
        }
        let mut log = Self {
            sources,
            boots,
            requests: Requests::default(),
            status,
            trouble_rules,
            profiles,
            traffic: OnceLock::new(),
            episodes: OnceLock::new(),
            latest_times: OnceLock::new(),
            names,
            ranks,
            roles,
            firsts,
            boots_by_source,
            merged: OnceLock::new(),
        };
        let known = if log.has_sources_of(earlier) { &earlier.requests } else { &log.requests };
        log.requests = known.extended(&log.sources, &log.roles);
        log
    }

    pub fn is_same_load(&self, other: &Self) -> bool {
        self.names.is_same_table(&other.names)
    }

    /// Whether both are snapshots of one load, with the same sources in the same roles.
    pub fn has_sources_of(&self, other: &Self) -> bool {
        self.is_same_load(other) && self.ranks == other.ranks && self.roles == other.roles
    }

    /// Works out the order of the timeline from an earlier snapshot's. Asking for a position first merges afresh.
    pub fn extend_order_from(&self, earlier: &Self) {
        if self.has_sources_of(earlier)
            && let Some(order) = earlier.merged()
        {
            self.merged.get_or_init(|| order.extended(&earlier.sources, &self.sources));
        }
    }

    /// How many of the first positions hold just what they do in another snapshot: the same events, text, calls
    /// and joined requests. Whatever was worked out from those alone still holds, and only the rest is new work.
    pub fn common_prefix(&self, earlier: &Self) -> usize {
        if !self.has_sources_of(earlier) || self.has_audit_events() != earlier.has_audit_events() {
            return 0;
        }
        let mut common = self.event_count().min(earlier.event_count());
        let mut stop_at = |id: EventId| {
            for log in [self, earlier].into_iter().filter(|log| log.has(id)) {
                common = common.min(log.position(id));
            }
        };
        for (source, before) in self.sources.iter().zip(&earlier.sources) {
            stop_at(source.event_id(source.common_prefix(before)));
        }
        for row in self.requests.rows.differences(&earlier.requests.rows) {
            for rows in [&self.requests.rows, &earlier.requests.rows].into_iter().filter(|rows| row < rows.len()) {
                stop_at(rows.at(row).event);
                stop_at(rows.at(root(rows, row)).event);
            }
        }
        common
    }

    /// How many of a source's events come before a position.
    pub fn events_before(&self, source: SourceId, position: usize) -> usize {
        match self.merged() {
            Some(merged) => merged.positions[self.rank(source)].partition_point(|&at| (at as usize) < position),
            None => position.min(self.event_count()),
        }
    }

    /// The snapshot before anything is read.
    pub fn unread() -> Self {
        Self { status: Status { loading: true, ..Status::default() }, ..Self::default() }
    }

    pub fn event_count(&self) -> usize {
        self.firsts.last().copied().unwrap_or(0)
    }

    pub fn is_large(&self) -> bool {
        self.event_count() > MANY_EVENTS
    }

    /// Sums one of the sources' counts.
    pub fn count(&self, which: impl Fn(&Counts) -> usize) -> usize {
        self.sources.iter().map(|source| which(&source.index.counts)).sum()
    }

    /// Whether any source has audit events, also among other lines.
    pub fn has_audit_events(&self) -> bool {
        self.count(|counts| counts.of(Kind::Audit)) > 0
    }

    /// Whether a source is an audit log of its own.
    pub fn has_audit_log(&self) -> bool {
        self.roles.contains(&Role::Audit)
    }

    pub fn has_only_apiservers(&self) -> bool {
        self.roles.iter().all(|&role| role == Role::Apiserver)
    }

    pub fn has_several_apiservers(&self) -> bool {
        self.apiservers().nth(1).is_some()
    }

    /// Whether it has audit events or HTTP lines, which show fast requests too.
    pub fn shows_all_requests(&self) -> bool {
        self.count(|counts| counts.of(Kind::Audit) + counts.of(Kind::Http)) > 0
    }

    pub fn name(&self, name: Name) -> Arc<str> {
        self.names.text(name)
    }

    /// Who asked for what, if the event describes a finished request.
    #[inline]
    pub fn profile(&self, event: &Event) -> Option<&Profile> {
        self.profiles.get(event.profile)
    }

    /// Whether an event is an error, or tells of a 5xx response.
    #[inline]
    pub fn shows_error(&self, event: &Event) -> bool {
        event.is_error() || self.profile(event).is_some_and(Profile::is_server_error)
    }

    /// The id by which output and filters name a milestone.
    pub fn milestone_name(&self, id: MilestoneId) -> Arc<str> {
        match id {
            MilestoneId::Start => "start".into(),
            MilestoneId::Configured => "configured".into(),
            MilestoneId::Serving => "serving".into(),
            MilestoneId::CachesSynced => "caches-synced".into(),
            MilestoneId::Ready => "ready".into(),
            MilestoneId::Rule(name) => self.name(name),
        }
    }

    /// Whether the snapshot has an event. An id from an earlier one may name a provisional event that is gone.
    pub fn has(&self, id: EventId) -> bool {
        let source = self.ranks.get(id.source.as_index()).and_then(|&rank| self.sources.get(rank));
        source.is_some_and(|source| (id.ordinal as usize) < source.index.events.len())
    }

    /// A source's place in `sources`, which can change from one snapshot to the next.
    #[inline]
    pub fn rank(&self, source: SourceId) -> usize {
        self.ranks[source.as_index()]
    }

    #[inline]
    pub fn source_by_id(&self, source: SourceId) -> &Source {
        &self.sources[self.rank(source)]
    }

    /// The source that holds an event.
    #[inline]
    pub fn source(&self, id: EventId) -> &Source {
        self.source_by_id(id.source)
    }

    #[inline]
    pub fn role(&self, source: SourceId) -> Role {
        self.roles[self.rank(source)]
    }

    pub fn apiservers(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().map(Arc::as_ref).filter(|source| self.role(source.id) == Role::Apiserver)
    }

    /// Whether it has logs, of which none is a kube-apiserver's own or its audit log.
    pub fn has_only_other_components(&self) -> bool {
        let is_of_apiserver = |role: &Role| matches!(role, Role::Apiserver | Role::Audit);
        self.roles.contains(&Role::Neighbour) && !self.roles.iter().any(is_of_apiserver)
    }

    #[inline(always)]
    pub fn event(&self, id: EventId) -> Event {
        self.source(id).index.events.at(id.ordinal as usize)
    }

    /// Reads at most `limit` bytes of an event.
    pub fn load(&self, id: EventId, limit: usize) -> io::Result<Loaded> {
        Ok(Loaded { event: self.event(id), bytes: self.source(id).read(id.ordinal as usize, limit)? })
    }

    /// The start of an event's text; empty if its file has changed.
    pub fn preview(&self, id: EventId) -> Loaded {
        self.load(id, PREVIEW_BYTES).unwrap_or(Loaded { event: self.event(id), bytes: Vec::new() })
    }

    /// The id that JSON output gives an event.
    pub fn number(&self, id: EventId) -> usize {
        self.firsts[self.rank(id.source)] + id.ordinal as usize
    }

    /// The zone of the source that holds an event.
    pub fn zone_of(&self, id: EventId) -> Zone {
        self.source(id).index.zone
    }

    /// The zone in which the timeline shows clock times.
    pub fn zone(&self) -> Zone {
        let main = self.apiservers().next().or(self.sources.first().map(Arc::as_ref));
        main.map_or(Zone::Unknown, |source| source.index.zone)
    }

    /// The earliest and latest times in any source.
    pub fn span(&self) -> Option<Interval> {
        self.sources.iter().filter_map(|source| source.index.span).reduce(Interval::hull)
    }

    /// The span, and the quiet time between it and each end of the window at which a store's log was cut.
    pub fn known_span(&self) -> Option<Interval> {
        let cuts = self.status.cut_at.iter().map(|&micros| Interval::new(Time(micros), Time(micros)));
        Some(cuts.fold(self.span()?, Interval::hull))
    }

    /// The merged order, or `None` for a single source, whose positions are its ordinals.
    fn merged(&self) -> Option<&Merged> {
        if self.sources.len() <= 1 {
            return None;
        }
        Some(self.merged.get_or_init(|| Merged::of(&self.sources)))
    }

    /// The event at a position of the timeline.
    #[inline]
    pub fn at(&self, position: usize) -> EventId {
        match self.merged() {
            Some(merged) => merged.ids[position],
            None => self.sources[0].event_id(position),
        }
    }

    /// An event's position in the timeline.
    #[inline]
    pub fn position(&self, id: EventId) -> usize {
        let ordinal = id.ordinal as usize;
        match self.merged() {
            Some(merged) => merged.positions[self.rank(id.source)][ordinal] as usize,
            None => ordinal,
        }
    }

    /// The first of these positions whose event is at or after a time, or else their end.
    /// Times are in order but for moments, which bisection can ignore.
    pub fn first_from(&self, time: Time, mut positions: Range<usize>) -> usize {
        while !positions.is_empty() {
            let middle = positions.start.midpoint(positions.end);
            if self.event(self.at(middle)).time < time {
                positions.start = middle + 1;
            } else {
                positions.end = middle;
            }
        }
        positions.start
    }

    pub fn positions_of(&self, ids: impl IntoIterator<Item = EventId>) -> Bitmap {
        let mut positions = Bitmap::empty(self.event_count());
        for id in ids {
            positions.insert(self.position(id));
        }
        positions
    }

    /// Whether there are several apiserver logs and no two overlap in time.
    pub fn has_separate_runs(&self) -> bool {
        let mut spans: Vec<Interval> = self.apiservers().filter_map(|source| source.index.span).collect();
        spans.sort();
        spans.len() > 1 && spans.windows(2).all(|pair| !pair[0].touches(pair[1]))
    }
}
