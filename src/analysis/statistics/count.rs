//! One pass over some requests, half on each of two threads, which reads no text.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::key::{GroupId, Key};
use super::table::{Basis, Errors};
use crate::analysis::Scope;
use crate::analysis::latencies::{Latencies, Percentiles};
use crate::analysis::traffic::{self, Finished};
use crate::base::bitmap::Bitmap;
use crate::base::parallel;
use crate::index::slice::Slice;
use crate::parse::record::Kind;
use crate::store::id::SourceId;

/// A group while its requests are counted.
#[derive(Clone, Default)]
pub struct Tally {
    pub id: GroupId,
    pub requests: usize,
    pub rest_requests: usize,
    pub errors: Errors,
    latencies: Latencies,
    /// Most groups of a live log gain nothing from one snapshot to the next.
    percentiles: OnceLock<Option<Percentiles>>,
}

impl Tally {
    pub fn percentiles(&self) -> Option<Percentiles> {
        *self.percentiles.get_or_init(|| self.latencies.percentiles())
    }

    #[inline]
    fn add(&mut self, request: &Finished<'_>) {
        self.requests += 1;
        self.errors.throttled += usize::from(request.profile.is_throttled());
        self.errors.client += usize::from(request.profile.is_client_error());
        self.errors.server += usize::from(request.profile.is_server_error());
        if let Some(latency) = request.latency {
            self.latencies.add(latency);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.percentiles = OnceLock::new();
        self.requests += other.requests;
        self.rest_requests += other.rest_requests;
        self.errors.throttled += other.errors.throttled;
        self.errors.client += other.errors.client;
        self.errors.server += other.errors.server;
        self.latencies.merge(other.latencies);
    }
}

/// The tally that a profile's requests went to, and the source that they last came from.
#[derive(Clone, Copy)]
struct Shortcut {
    source: SourceId,
    tally: u32,
}

/// The tallies of all groups. A request finds its own by its profile's id, mostly without hashing.
pub struct Tallies<'a> {
    keys: &'a [Key],
    splits_sources: bool,
    pub list: Vec<Tally>,
    by_group: HashMap<GroupId, u32>,
    by_profile: Vec<Option<Shortcut>>,
    pub basis: Basis,
}

impl<'a> Tallies<'a> {
    fn new(keys: &'a [Key], profile_count: usize) -> Self {
        Self {
            keys,
            splits_sources: keys.contains(&Key::Source),
            list: Vec::new(),
            by_group: HashMap::default(),
            by_profile: vec![None; profile_count],
            basis: Basis::default(),
        }
    }

    pub fn of_halves(slice: Slice<'_>, scope: &Scope, selected: &Bitmap, keys: &'a [Key]) -> [Self; 2] {
        let count = |positions: Range<usize>| Self::of_slice(Slice::of(slice.log, positions), scope, selected, keys);
        let middle = slice.start.midpoint(slice.end);
        parallel::join(slice.is_large(), || count(slice.start..middle), || count(middle..slice.end)).into()
    }

    fn of_slice(slice: Slice<'_>, scope: &Scope, selected: &Bitmap, keys: &'a [Key]) -> Self {
        let log = slice.log;
        let unwindowed = Scope { window: None, ..scope.clone() };
        let mut tallies = Self::new(keys, log.profiles.id_count());
        for request in traffic::requests_in(slice).filter(|request| selected.contains(request.position)) {
            if scope.covers(request.id) {
                tallies.of(&request).add(&request);
                match log.event(request.id).kind {
                    Kind::Audit => tallies.basis.audit_events += 1,
                    Kind::Http => tallies.basis.http_lines += 1,
                    _ => tallies.basis.traces += 1,
                }
            } else if unwindowed.covers(request.id) {
                tallies.of(&request).rest_requests += 1;
            }
        }
        tallies
    }

    /// The place of a group's tally, which is added if it is new.
    fn index_of(&mut self, id: GroupId) -> u32 {
        *self.by_group.entry(id).or_insert_with(|| {
            self.list.push(Tally { id, ..Tally::default() });
            self.list.len() as u32 - 1
        })
    }

    #[inline]
    fn of(&mut self, request: &Finished<'_>) -> &mut Tally {
        let source = request.id.source;
        let profile = request.profile_id.as_index();
        if let Some(known) = self.by_profile[profile]
            && (!self.splits_sources || known.source == source)
        {
            return &mut self.list[known.tally as usize];
        }
        let tally = self.index_of(GroupId::of(request, self.keys));
        self.by_profile[profile] = Some(Shortcut { source, tally });
        &mut self.list[tally as usize]
    }
}
