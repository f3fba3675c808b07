//! The slow requests of a whole log, joined across its sources.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::role::Role;
use super::source::Source;
use crate::base::bitmap::Bitmap;
use crate::base::chunked::Chunked;
use crate::base::packed::Packed;
use crate::store::id::{EventId, SourceId};
use crate::track::request::{Request, join, root, same_request};

/// One row for each record of a slow request in an apiserver or audit source.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    /// The rows in the order in which they arrived, so that they keep their numbers while a log grows. Only those
    /// of one source are in the order of their events.
    pub rows: Packed<Request>,
    by_source: HashMap<SourceId, SourceRows>,
    /// The `tag` of each row of a growing log, which is far quicker to search than the rows.
    tags: Chunked<u16>,
}

/// Where the requests of one source are among the rows.
#[derive(Clone, Debug, Default)]
struct SourceRows {
    /// The source's own table, in which nothing is joined to another source.
    own: Packed<Request>,
    is_audit_log: bool,
    /// The rows of its first requests, which lie together.
    first: Range<usize>,
    /// The row of each of the others.
    later: Chunked<u32>,
}

/// A few bits of the hash of an audit id.
fn tag(audit_hash: u64) -> u16 {
    audit_hash as u16
}

impl SourceRows {
    fn count(&self) -> usize {
        self.first.len() + self.later.len()
    }

    /// The indexes that some events have in the source's own table.
    fn indexes_among(&self, ordinals: Range<usize>) -> Range<usize> {
        self.count_before(ordinals.start)..self.count_before(ordinals.end)
    }

    /// The row of a request of the source's own table.
    #[inline(always)]
    fn row(&self, index: usize) -> usize {
        match index.checked_sub(self.first.len()) {
            Some(later) => self.later[later] as usize,
            None => self.first.start + index,
        }
    }

    /// Gives the new requests of the source's own table the rows from `next_row` on.
    fn number_new_requests(&mut self, next_row: usize) {
        let rows = next_row..next_row + self.own.len() - self.count();
        if self.first.is_empty() {
            self.first = rows;
        } else if self.first.end == next_row {
            self.first.end = rows.end;
        } else {
            self.later.extend(rows.map(|row| row as u32));
        }
    }

    /// A request of the source's own table as a row.
    fn renumbered(&self, index: usize) -> Request {
        let mut request = self.own.at(index);
        if !request.is_primary() {
            request.parent = self.row(request.parent as usize) as u32;
        }
        request
    }

    /// How many of the source's requests come before an event.
    fn count_before(&self, ordinal: usize) -> usize {
        self.own.partition_point(|request| (request.event.ordinal as usize) < ordinal)
    }
}

impl Requests {
    /// Collects the rows of `sources`, whose roles are in `roles`. These must be the requests of an earlier
    /// snapshot of the same sources in the same roles, or none.
    pub fn extended(&self, sources: &[Arc<Source>], roles: &[Role]) -> Self {
        let mut with_requests: Vec<(&Source, Role)> = Vec::new();
        for (source, &role) in sources.iter().zip(roles) {
            if matches!(role, Role::Apiserver | Role::Audit) {
                with_requests.push((source, role));
            }
        }
        // A provisional record can turn out to be no request, and its row cannot be taken out.
        let has_shrunk = |source: &Source| {
            self.by_source.get(&source.id).is_some_and(|known| source.index.requests.len() < known.count())
        };
        if with_requests.iter().any(|(source, _)| has_shrunk(source)) {
            return Self::default().extended(sources, roles);
        }
        let mut requests = self.clone();
        for &(source, role) in &with_requests {
            requests.update(source, role);
        }
        if roles.contains(&Role::Audit) && roles.contains(&Role::Apiserver) {
            let order = with_requests.iter().map(|(source, _)| source.id);
            if self.rows.is_empty() {
                requests.join_all(order);
            } else {
                requests.join_changed(self, order);
            }
        }
        requests
    }

    /// Copies the requests of a source that are new or have changed.
    fn update(&mut self, source: &Source, role: Role) {
        let known = self.by_source.entry(source.id).or_default();
        let before = std::mem::replace(&mut known.own, source.index.requests.clone());
        known.is_audit_log = role == Role::Audit;
        known.number_new_requests(self.rows.len());
        if self.rows.len() == before.len() {
            // No other source has rows, so its row numbers are already right and its chunks can be shared.
            self.rows = known.own.clone();
            return;
        }
        for index in known.own.differences(&before) {
            if known.row(index) < self.rows.len() {
                self.rows.change(known.row(index), |row| *row = known.renumbered(index));
            } else {
                self.rows.push(known.renumbered(index));
            }
        }
    }

    fn join_all(&mut self, sources: impl Iterator<Item = SourceId> + Clone) {
        let rows_of = |is_audit_log: bool| {
            let of_sources = sources.clone().map(|source| &self.by_source[&source]);
            let wanted = of_sources.filter(move |known| known.is_audit_log == is_audit_log);
            wanted.flat_map(|known| (0..known.count()).map(|index| known.row(index)))
        };
        join_audit_logs(&mut self.rows, rows_of(true), rows_of(false));
    }

    /// Undoes and repeats the joins of each audit id that has a new or changed row since `earlier`.
    fn join_changed(&mut self, earlier: &Self, sources: impl Iterator<Item = SourceId>) {
        let mut ids = HashSet::default();
        let mut first_changed = self.rows.len();
        for (source, known) in &self.by_source {
            let before = &earlier.by_source[source].own;
            for index in known.own.differences(before) {
                ids.insert(known.own.at(index).audit_hash);
                if let Some(request) = before.get(index).filter(|old| old.audit_hash != known.own.at(index).audit_hash)
                {
                    ids.insert(request.audit_hash);
                    first_changed = first_changed.min(known.row(index));
                }
            }
        }
        self.tags = self.tags.prefix(first_changed);
        let untagged = self.rows.range(self.tags.len()..self.rows.len());
        self.tags.extend(untagged.map(|request| tag(request.audit_hash)));

        let events = self.events_with(&ids);
        let mut audit_rows = Vec::new();
        let mut server_rows = Vec::new();
        for source in sources {
            let known = &self.by_source[&source];
            let rows = if known.is_audit_log { &mut audit_rows } else { &mut server_rows };
            for event in events.iter().filter(|event| event.source == source) {
                let index = known.count_before(event.ordinal as usize);
                self.rows.change(known.row(index), |row| *row = known.renumbered(index));
                rows.push(known.row(index));
            }
        }
        join_audit_logs(&mut self.rows, audit_rows.into_iter(), server_rows.into_iter());
    }

    /// The events of the rows that have one of these audit ids, in the order of the rows.
    fn events_with(&self, ids: &HashSet<u64>) -> Vec<EventId> {
        let mut wanted_tags = Bitmap::empty(usize::from(u16::MAX) + 1);
        for &id in ids.iter().filter(|&&id| id != 0) {
            wanted_tags.insert(tag(id).into());
        }
        let candidates = Bitmap::from_slices(self.tags.slices(), |&tag| wanted_tags.contains(tag.into()));
        let requests = candidates.members().map(|row| self.rows.at(row));
        requests.filter(|request| ids.contains(&request.audit_hash)).map(|request| request.event).collect()
    }

    /// The rows of some events of a source, in order.
    pub fn rows_among(&self, source: SourceId, ordinals: Range<usize>) -> impl Iterator<Item = usize> {
        let known = self.by_source.get(&source).into_iter();
        known.flat_map(move |known| known.indexes_among(ordinals.clone()).map(|index| known.row(index)))
    }

    /// Visits the primary ones among those rows, each with its event. Unlike a filter on `rows_among`, this loop is
    /// inlined whole, so that it unpacks only the fields that it reads.
    #[inline(always)]
    pub fn for_each_primary(&self, source: SourceId, ordinals: Range<usize>, mut visit: impl FnMut(usize, EventId)) {
        let Some(known) = self.by_source.get(&source) else { return };
        for index in known.indexes_among(ordinals) {
            let row = known.row(index);
            let request = self.rows.at(row);
            if request.is_primary() {
                visit(row, request.event);
            }
        }
    }

    /// The primary row of the request that an event is a record of.
    pub fn row_of(&self, id: EventId) -> Option<usize> {
        let known = self.by_source.get(&id.source)?;
        let index = known.count_before(id.ordinal as usize);
        if known.own.get(index)?.event != id {
            return None;
        }
        Some(root(&self.rows, known.row(index)))
    }

    /// The primary record of an event's request, or the event itself if it is of none.
    pub fn primary_event(&self, id: EventId) -> EventId {
        self.row_of(id).map_or(id, |row| self.rows.at(row).event)
    }
}

/// Joins each audit event to the apiserver's request with the same audit id.
fn join_audit_logs(
    rows: &mut Packed<Request>,
    audit_rows: impl Iterator<Item = usize>,
    server_rows: impl Iterator<Item = usize>,
) {
    let mut audited_by_id = HashMap::default();
    for row in audit_rows {
        if rows.at(row).is_primary() && rows.at(row).audit_hash != 0 {
            audited_by_id.insert(rows.at(row).audit_hash, row);
        }
    }
    for row in server_rows {
        let request = rows.at(row);
        if request.is_primary()
            && let Some(audited) = audited_by_id.remove(&request.audit_hash)
            && same_request(&rows.at(audited), &request)
        {
            join(rows, row, audited, None);
        }
    }
}
