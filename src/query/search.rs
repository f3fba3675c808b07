//! Answers a query over a whole log: in parallel, nearest first, remembering each term's result.

use std::io;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::text::TextTest;
use super::{Query, Term, Test};
use crate::analysis::troubles::{Cover, Troubles};
use crate::base::bitmap::Bitmap;
use crate::base::parallel;
use crate::index::log::Log;
use crate::index::slice::Slice;
use crate::index::source::{BATCH_BYTES, Identity, Source};
use crate::store::id::{EventId, SourceId};

const FIRST_REPORT: Duration = Duration::from_millis(8);
const REPORT_EVERY: Duration = Duration::from_millis(100);
/// This many terms are remembered beyond those of the current query.
const REMEMBERED_TERMS: usize = 8;

/// Hears of a search's progress, and may stop it.
pub trait Listener: Send {
    fn is_cancelled(&self) -> bool {
        false
    }

    fn wants_partial(&self) -> bool {
        false
    }

    /// Receives the matches among the events searched so far.
    fn partial(&mut self, _matches: Bitmap) {}
}

/// The listener of callers that want only the end result.
pub struct NoProgress;

impl Listener for NoProgress {}

/// Runs queries, and remembers recent text terms so that no event is read twice for one.
#[derive(Debug, Default)]
pub struct Searcher {
    /// The most recently used term is last.
    recent: Vec<TermResults>,
}

/// The whole log's troubles, if the query needs them.
pub fn troubles_for(log: &Log, query: &Query) -> Troubles {
    if query.needs_troubles() { Troubles::of(log, Cover::Everything) } else { Troubles::default() }
}

impl Searcher {
    /// Returns the positions of the matching events, or `None` if the listener stopped the search.
    pub fn run(
        &mut self,
        log: &Log,
        query: &Query,
        near: Option<EventId>,
        listener: &mut dyn Listener,
    ) -> io::Result<Option<Bitmap>> {
        self.run_in(Slice::starting_at(log, 0), &troubles_for(log, query), query, near, listener)
    }

    /// Does as [`Self::run`] for a slice, with troubles that are already known.
    pub fn run_in(
        &mut self,
        slice: Slice<'_>,
        troubles: &Troubles,
        query: &Query,
        near: Option<EventId>,
        listener: &mut dyn Listener,
    ) -> io::Result<Option<Bitmap>> {
        let log = slice.log;
        let index_results = select_without_text(slice, query, troubles);
        let (written, tests): (Vec<_>, Vec<_>) = distinct_text_terms(query).into_iter().unzip();
        let text_results = self.recall(log, &written);
        let mut search = Search { log, slice, query, text_results, index_results };
        let batches = search.unsearched_batches(near);
        match search.scan(batches, &tests, listener) {
            Outcome::Finished => Ok(Some(search.matches())),
            Outcome::Cancelled => Ok(None),
            Outcome::Failed(error) => Err(error),
        }
    }

    /// Returns what is known of each of these terms, in order, and forgets the oldest others.
    fn recall(&mut self, log: &Log, terms: &[&str]) -> &mut [TermResults] {
        for &written in terms {
            let mut results = match self.recent.iter().position(|results| results.written == written) {
                Some(index) => self.recent.remove(index),
                None => TermResults { written: written.to_owned(), by_source: HashMap::default() },
            };
            results.catch_up(log);
            self.recent.push(results);
        }
        let forgotten = self.recent.len().saturating_sub(terms.len() + REMEMBERED_TERMS);
        self.recent.drain(..forgotten);
        let first = self.recent.len() - terms.len();
        &mut self.recent[first..]
    }
}

/// Returns each text term once, as written and as a test.
fn distinct_text_terms(query: &Query) -> Vec<(&str, &TextTest)> {
    let mut terms: Vec<(&str, &TextTest)> = Vec::new();
    for term in query.terms() {
        if let Some(test) = term.test.text()
            && !terms.iter().any(|(written, _)| *written == term.written)
        {
            terms.push((&term.written, test));
        }
    }
    terms
}

/// Answers each term as far as the index and the troubles do.
fn select_without_text<'a>(slice: Slice<'_>, query: &'a Query, troubles: &Troubles) -> HashMap<&'a str, Bitmap> {
    let mut results = HashMap::default();
    for term in query.terms() {
        let selected = match &term.test {
            Test::Index(test) => test.select_in(slice),
            Test::Account { test, .. } => test.select(slice, troubles),
            Test::Text(_) => continue,
        };
        results.insert(term.written.as_str(), selected);
    }
    results
}

/// What is known of one text term.
#[derive(Debug)]
struct TermResults {
    written: String,
    by_source: HashMap<SourceKey, SourceResults>,
}

/// What is known of one text term in one source, by ordinal.
#[derive(Debug, Default)]
struct SourceResults {
    hits: Bitmap,
    searched: Bitmap,
    /// Events from here on were provisional when they were searched.
    settled: usize,
}

impl TermResults {
    /// Forgets the events that may have changed since the last snapshot, and makes room for new ones.
    fn catch_up(&mut self, log: &Log) {
        for source in &log.sources {
            let results = self.by_source.entry(key_of(source)).or_default();
            let unchanged = results.settled.min(source.settled);
            for bitmap in [&mut results.hits, &mut results.searched] {
                bitmap.resize(unchanged);
                bitmap.resize(source.index.events.len());
            }
            results.settled = source.settled;
        }
    }

    /// Returns the results in a source of the log that this has caught up with.
    fn of(&self, source: &Source) -> &SourceResults {
        &self.by_source[&key_of(source)]
    }
}

/// Events of one source that are read and searched together.
#[derive(Default)]
struct BatchRange {
    /// An index into the log's sources.
    rank: usize,
    ordinals: Range<usize>,
}

/// The state of one scanning thread.
#[derive(Default)]
struct Scanner {
    batch: BatchRange,
    buffer: Vec<u8>,
    /// Each thread has its own tests, since threads that share a regex contend for its scratch space.
    tests: Vec<TextTest>,
    /// The matching ordinals of the batch, for each test.
    hits: Vec<Vec<usize>>,
    failure: Option<io::Error>,
}

impl Scanner {
    fn new(tests: &[&TextTest]) -> Self {
        let hits = vec![Vec::new(); tests.len()];
        Self { tests: tests.iter().copied().cloned().collect(), hits, ..Self::default() }
    }

    fn scan(&mut self, log: &Log) {
        match log.sources[self.batch.rank].read_batch(self.batch.ordinals.clone(), &mut self.buffer) {
            Ok(batch) => {
                for (test, hits) in self.tests.iter().zip(&mut self.hits) {
                    test.scan(log, &batch, hits);
                }
            }
            Err(error) => self.failure = Some(error),
        }
    }
}

/// How a scan ended.
enum Outcome {
    Finished,
    Cancelled,
    Failed(io::Error),
}

/// One query on its way over one snapshot.
struct Search<'a> {
    log: &'a Log,
    /// The part of the log that is asked about.
    slice: Slice<'a>,
    query: &'a Query,
    /// One entry for each distinct text term, in the order of the query.
    text_results: &'a mut [TermResults],
    /// The positions that each term selects without reading text, by the term as written.
    index_results: HashMap<&'a str, Bitmap>,
}

impl Search<'_> {
    /// Returns the batches that some term has yet to be tried on, the nearest to `near` first.
    fn unsearched_batches(&self, near: Option<EventId>) -> Vec<BatchRange> {
        let log = self.log;
        let mut batches = Vec::new();
        for (rank, source) in log.sources.iter().enumerate() {
            for run in self.searched(source).inverted().runs() {
                for ordinals in source.batches(run, BATCH_BYTES) {
                    batches.push(BatchRange { rank, ordinals });
                }
            }
        }
        if let Some(near) = near {
            let near = log.position(near);
            batches.sort_by_cached_key(|batch| {
                let middle = batch.ordinals.start.midpoint(batch.ordinals.end);
                log.position(log.sources[batch.rank].event_id(middle)).abs_diff(near)
            });
        }
        batches
    }

    /// Tries the tests on the batches in parallel, recording results as they come.
    fn scan(&mut self, batches: Vec<BatchRange>, tests: &[&TextTest], listener: &mut dyn Listener) -> Outcome {
        let log = self.log;
        let threads = parallel::cores().min(batches.len());
        let mut batches = batches.into_iter();
        let mut outcome = Outcome::Finished;
        let mut next_report = Instant::now() + FIRST_REPORT;

        let fetch = |scanner: &mut Scanner| {
            let Some(batch) = batches.next() else { return false };
            scanner.batch = batch;
            true
        };
        let commit = |scanner: &mut Scanner| {
            if let Some(error) = scanner.failure.take() {
                outcome = Outcome::Failed(error);
                return ControlFlow::Break(());
            }
            self.record(scanner);
            if listener.is_cancelled() {
                outcome = Outcome::Cancelled;
                return ControlFlow::Break(());
            }
            if listener.wants_partial() && Instant::now() >= next_report {
                next_report = self.report_partial(listener);
            }
            ControlFlow::Continue(())
        };
        parallel::ordered(threads, || Scanner::new(tests), fetch, |scanner| scanner.scan(log), commit);
        outcome
    }

    /// Moves a scanner's hits into the results.
    fn record(&mut self, scanner: &mut Scanner) {
        let source = &self.log.sources[scanner.batch.rank];
        for (term, hits) in self.text_results.iter_mut().zip(&mut scanner.hits) {
            let Some(results) = term.by_source.get_mut(&key_of(source)) else { continue };
            for ordinal in hits.drain(..) {
                results.hits.insert(ordinal);
            }
            results.searched.fill(scanner.batch.ordinals.clone(), true);
        }
    }

    /// Returns when the next report is due, so that reports take at most a tenth of the time.
    fn report_partial(&self, listener: &mut dyn Listener) -> Instant {
        let began = Instant::now();
        let searched = self.log.positions(|source| self.searched(source));
        listener.partial(self.matches().and(&searched));
        Instant::now() + REPORT_EVERY.max(began.elapsed() * 10)
    }

    /// Returns the ordinals of a source that every text term has been tried on.
    fn searched(&self, source: &Source) -> Bitmap {
        let mut searched = Bitmap::full(source.index.events.len());
        for term in self.text_results.iter() {
            searched = searched.and(&term.of(source).searched);
        }
        searched
    }

    /// Combines the results of the terms into those of the query.
    fn matches(&self) -> Bitmap {
        let mut all = Bitmap::full(self.log.event_count());
        for clause in &self.query.clauses {
            let mut any = Bitmap::empty(self.log.event_count());
            for term in clause {
                any = any.or(&self.matches_of(term));
            }
            all = all.and(&any);
        }
        all
    }

    fn matches_of(&self, term: &Term) -> Bitmap {
        let mut hits = match self.text_results.iter().find(|results| results.written == term.written) {
            Some(results) => self.slice.positions(|source| results.of(source).hits.clone()),
            None => Bitmap::empty(self.log.event_count()),
        };
        if let Some(selected) = self.index_results.get(term.written.as_str()) {
            hits = hits.or(selected);
        }
        if term.negated { hits.inverted() } else { hits }
    }
}

/// Ids repeat from one load to another, and sources that were divided or merged keep their identity.
type SourceKey = (Identity, SourceId);

fn key_of(source: &Source) -> SourceKey {
    (source.identity.clone(), source.id)
}
