//! Applies a filter to whole requests, each of which may have several records.

use std::io;
use std::sync::Arc;

use super::field::Field;
use super::indexed::IndexTest;
use super::search::{Listener, Searcher, troubles_for};
use super::{Query, Term, Test};
use crate::analysis::request_records::RequestRecords;
use crate::analysis::{growth, traffic};
use crate::base::bitmap::Bitmap;
use crate::index::log::Log;
use crate::index::slice::Slice;

/// Selects requests. A term holds for a request if it holds for any of its records, and `!term` if for none:
/// otherwise `!user:alice` would select her requests by their HTTP lines, which name nobody.
#[derive(Debug, Default)]
pub struct RequestSearcher {
    searcher: Searcher,
    /// The records of the last snapshot that needed them.
    records: Option<(Arc<Log>, RequestRecords)>,
    last: Matched,
}

/// What each term of a filter matched in a snapshot, record by record and without its negation.
#[derive(Debug, Default)]
struct Matched {
    log: Arc<Log>,
    written: String,
    by_term: Vec<Bitmap>,
}

impl RequestSearcher {
    /// Goes on from a search of events, so that the text is not read again for the same terms.
    pub fn after(searcher: Searcher) -> Self {
        Self { searcher, ..Self::default() }
    }

    /// Returns the positions of the selected requests' counted records, or `None` if the listener stopped the search.
    pub fn run(&mut self, log: &Arc<Log>, query: &Query, listener: &mut dyn Listener) -> io::Result<Option<Bitmap>> {
        self.records.take_if(|(known, _)| !Arc::ptr_eq(known, log));
        let Some(matched) = self.match_terms(log, query, listener)? else { return Ok(None) };
        let mut by_term = matched.by_term.iter();
        let mut all = traffic::of(log).counted.clone();
        for clause in &query.clauses {
            let mut any = Bitmap::empty(log.event_count());
            for (term, records) in clause.iter().zip(&mut by_term) {
                let hits = self.with_counted_records(log, term, records.clone());
                let holds = if term.negated { hits.inverted() } else { hits };
                any = any.or(&holds);
            }
            all = all.and(&any);
        }
        self.last = matched;
        Ok(Some(all))
    }

    /// Searches what the last snapshot's matches do not answer.
    fn match_terms(
        &mut self,
        log: &Arc<Log>,
        query: &Query,
        listener: &mut dyn Listener,
    ) -> io::Result<Option<Matched>> {
        let last = &self.last;
        let mut common = 0;
        // Later lines can change the trouble of an earlier one.
        if last.written == query.written && !query.needs_troubles() {
            common = query.common_prefix(log, &last.log, growth::extend(log, &last.log));
        }
        let troubles = troubles_for(log, query);
        let tail = Slice::starting_at(log, common);
        // One pass over the text answers every term, and the searcher remembers the answers.
        if query.terms().count() > 1 && self.searcher.run_in(tail, &troubles, query, None, listener)?.is_none() {
            return Ok(None);
        }
        let mut by_term = Vec::new();
        for (index, term) in query.terms().enumerate() {
            let plain = Term { negated: false, ..term.clone() };
            let alone = Query { written: term.written.clone(), clauses: vec![vec![plain]] };
            let Some(hits) = self.searcher.run_in(tail, &troubles, &alone, None, listener)? else { return Ok(None) };
            by_term.push(match last.by_term.get(index) {
                Some(earlier) => hits.after(earlier, common),
                None => hits,
            });
        }
        Ok(Some(Matched { log: log.clone(), written: query.written.clone(), by_term }))
    }

    /// Adds to the records that a term matches the counted records of their requests.
    fn with_counted_records(&mut self, log: &Arc<Log>, term: &Term, hits: Bitmap) -> Bitmap {
        if goes_by_counted_record(term) || hits.clone().without(&traffic::of(log).counted).count() == 0 {
            return hits;
        }
        let (_, records) = self.records.get_or_insert_with(|| (log.clone(), RequestRecords::of(log)));
        records.with_counted(log, hits)
    }
}

/// Whether a term asks for what a request has only one of, so that its other records have no say:
/// when it ended, how long it took, or a part of its profile.
fn goes_by_counted_record(term: &Term) -> bool {
    if let Test::Index(test) = &term.test {
        return matches!(test, IndexTest::After(_) | IndexTest::Before(_) | IndexTest::Duration { .. });
    }
    let (key, _) = term.written.split_once(':').unwrap_or_default();
    key.parse().is_ok_and(Field::has_exact_form)
}
