//! Turns a stream's bytes into indexed sources: unwrap, spool, index.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::loader::Loader;
use super::stream_origin::StreamOrigin;
use crate::base::io_error::cause;
use crate::base::parallel;
use crate::base::status::Skipped;
use crate::frame::form::{Form, SAMPLE_BYTES};
use crate::frame::lines::{LineBuffer, Lines};
use crate::frame::route::{Routed, Router};
use crate::frame::unwrap::Unwrapped;
use crate::index::indexer::Indexer;
use crate::index::source::Source;
use crate::limits;
use crate::store::text::SourceText;

/// Text beyond this goes to a spool. It shrinks as sources multiply, to bound their sum.
const IN_MEMORY_BYTES: usize = 1 << 20;
/// This many sources may each keep the full amount in memory.
const SOURCES_IN_MEMORY: usize = 32;

/// A stream on its way in. A clone is cheap, and finishing one shows the text that is still provisional.
#[derive(Clone)]
pub struct Intake<'a> {
    /// Unknown until the sample is complete; everything waits in `lines` till then.
    form: Option<Arc<Form>>,
    lines: LineBuffer,
    router: Router,
    drafts: Drafts<'a>,
}

/// What a stream came to.
pub struct Finished {
    pub sources: Vec<Source>,
    pub skipped: Vec<Skipped>,
    pub problems: Vec<String>,
}

/// A source that is still growing.
#[derive(Clone)]
struct Draft {
    container: String,
    text: SourceText,
    indexer: Indexer,
    /// The events that later bytes cannot change.
    settled: usize,
}

/// The sources of one stream, by the router's index.
#[derive(Clone)]
struct Drafts<'a> {
    loader: &'a Loader,
    origin: &'a StreamOrigin,
    list: Vec<Draft>,
}

impl<'a> Intake<'a> {
    pub fn new(loader: &'a Loader, origin: &'a StreamOrigin) -> Self {
        let drafts = Drafts { loader, origin, list: Vec::new() };
        Self { form: None, lines: LineBuffer::default(), router: Router::default(), drafts }
    }

    /// Takes bytes until `read` has none to append, and indexes the records that they complete.
    pub fn take(&mut self, mut read: impl FnMut(&mut Vec<u8>) -> bool + Send) -> io::Result<()> {
        let mut first = if self.form.is_none() { self.gather_sample(&mut read) } else { first_bytes(&mut read) };
        if first.is_none() {
            return Ok(());
        }
        let spooled = self.unwrap_and_spool(|buffer| {
            let Some(bytes) = first.take() else { return read(buffer) };
            buffer.extend_from_slice(&bytes);
            true
        });
        // What was spooled before a failure is still indexed.
        let indexed = self.drafts.index(false);
        spooled.and(indexed)
    }

    /// The sources as they would be if the stream ended here.
    /// While it loads, a cut line is left out: the rest is on its way, and half a wrapper would pass for another source.
    pub fn provisional(&self, is_loading: bool) -> Vec<Source> {
        let mut copy = self.clone();
        if is_loading || !self.drafts.loader.shows_unfinished_lines {
            copy.lines.drop_unfinished();
        }
        copy.finish_keeping(self.drafts.loader.shows_unfinished_lines).sources
    }

    /// Takes the stream as ended. Nothing more is spooled, so a clone leaves the spool alone.
    pub fn finish(self) -> Finished {
        self.finish_keeping(true)
    }

    /// `split_lines` says whether to keep the lines of which a runtime has written only the first parts.
    fn finish_keeping(mut self, split_lines: bool) -> Finished {
        let form = self.form();
        for draft in &mut self.drafts.list {
            draft.settled = draft.indexer.tables.event_count();
        }
        self.route_rest(&form, split_lines);
        let mut problems = Vec::new();
        if let Err(error) = self.drafts.index(true) {
            problems.push(cause(&error));
        }
        if self.router.hit_source_limit {
            let limit = limits::SOURCES_PER_INPUT;
            problems.push(format!("past the limit of {limit} sources, the rest share the last one"));
        }
        let origin = self.drafts.origin;
        let mut sources = self.drafts.into_sources(&form);
        let skipped = if self.router.has_sections { drop_sections_without_records(&mut sources) } else { Vec::new() };
        if let [only] = &mut sources[..] {
            only.label.clone_from(&origin.label);
        }
        Finished { sources, skipped, problems }
    }

    /// The stream's form, which the first call decides from the bytes held.
    fn form(&mut self) -> Arc<Form> {
        let Drafts { loader, origin, .. } = self.drafts;
        self.form.get_or_insert_with(|| Arc::new(origin.form(self.lines.held(), loader.year_and_zone))).clone()
    }

    /// Holds bytes until there are enough to decide the form, then returns them all.
    fn gather_sample(&mut self, read: &mut impl FnMut(&mut Vec<u8>) -> bool) -> Option<Vec<u8>> {
        while self.lines.held().len() < SAMPLE_BYTES {
            if !self.lines.hold(&mut *read) {
                return None;
            }
        }
        self.form();
        Some(std::mem::take(&mut self.lines).held().to_vec())
    }

    /// Unwraps runs of lines in parallel, and adds them to their sources in order.
    fn unwrap_and_spool(&mut self, mut read: impl FnMut(&mut Vec<u8>) -> bool + Send) -> io::Result<()> {
        let form = self.form();
        let mut outcome = Ok(());
        parallel::ordered(
            self.drafts.loader.indexing.threads,
            <(Lines, Unwrapped)>::default,
            |(lines, _)| self.lines.take(&mut read, lines),
            |(lines, unwrapped)| unwrapped.fill(lines, &form.wrappers),
            |(_, unwrapped)| {
                outcome = self.drafts.spool(unwrapped, &mut self.router, &form);
                if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        );
        if outcome.is_err() {
            // Other threads have read on, so the unfinished lines are from later in the log.
            self.router.drop_split_lines();
            self.lines = LineBuffer::default();
        }
        outcome
    }

    /// Adds the lines that were waiting for their ends, in memory.
    fn route_rest(&mut self, form: &Form, split_lines: bool) {
        let mut rest = Lines::default();
        self.lines.take_rest(&mut rest);
        let mut unwrapped = Unwrapped::default();
        unwrapped.fill(&rest, &form.wrappers);
        let mut append = |index: usize, container: &str, routed: Routed<'_>| {
            let text = self.drafts.text(index, container, form);
            text.note_clock(routed.clock_note);
            text.append(routed.text);
        };
        self.router.route(&unwrapped, form, &mut append);
        if split_lines {
            self.router.finish(form, &mut append);
        }
    }
}

impl Drafts<'_> {
    /// The text of a source, which is created at first sight.
    fn text(&mut self, index: usize, container: &str, form: &Form) -> &mut SourceText {
        while self.list.len() <= index {
            let indexer = self.origin.indexer(container, form, self.loader);
            self.list.push(Draft { container: container.to_owned(), text: SourceText::default(), indexer, settled: 0 });
        }
        &mut self.list[index].text
    }

    /// Adds unwrapped text to its sources, and moves to disk whatever has outgrown memory.
    fn spool(&mut self, unwrapped: &Unwrapped, router: &mut Router, form: &Form) -> io::Result<()> {
        let budget = &self.loader.opening.budget;
        let mut outcome = Ok(());
        router.route(unwrapped, form, &mut |index, container, routed| {
            let text = self.text(index, container, form);
            if outcome.is_ok() {
                text.note_clock(routed.clock_note);
                outcome = text.append_spooled(routed.text, budget);
            }
        });
        outcome?;
        let threshold = IN_MEMORY_BYTES / self.list.len().div_ceil(SOURCES_IN_MEMORY).max(1);
        for draft in &mut self.list {
            draft.text.spill(threshold, budget)?;
        }
        Ok(())
    }

    /// Indexes the new records. The last of each source counts only if the text is `complete`.
    fn index(&mut self, complete: bool) -> io::Result<()> {
        for draft in &mut self.list {
            draft.indexer.advance(&draft.text, complete, &self.loader.indexing, |_| {})?;
        }
        Ok(())
    }

    /// The sources that have events.
    fn into_sources(self, form: &Form) -> Vec<Source> {
        let mut sources = Vec::new();
        for Draft { container, text, indexer, settled } in self.list {
            if indexer.tables.event_count() == 0 {
                continue;
            }
            sources.push(Source {
                id: indexer.tables.source(),
                identity: self.origin.identity(&container),
                label: if container.is_empty() { self.origin.label.clone() } else { container },
                index: indexer.tables.snapshot(),
                text,
                layout: form.layout,
                settled,
            });
        }
        sources
    }
}

/// The bytes of one read, if it has any. No thread is started before that is known.
fn first_bytes(read: impl FnOnce(&mut Vec<u8>) -> bool) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    read(&mut bytes).then_some(bytes)
}

/// A dump also holds object listings and system tables, which have no place on a timeline.
fn drop_sections_without_records(sources: &mut Vec<Source>) -> Vec<Skipped> {
    let has_records = |source: &Source| source.index.has_records();
    if !sources.iter().any(has_records) {
        return Vec::new();
    }
    let mut skipped = Vec::new();
    for source in sources.extract_if(.., |source| !has_records(source)) {
        let name = if source.identity.container.is_empty() {
            "text between sections".to_owned()
        } else {
            format!("section {}", source.label)
        };
        skipped.push(Skipped { name, reason: "no log records".to_owned() });
    }
    skipped
}
