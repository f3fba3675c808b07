//! Collects what each stream has loaded, and publishes it as one log.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::watch::Sender;

use super::misreading::Misreadings;
use super::succession;
use crate::base::parallel::lock;
use crate::base::phrase::counted;
use crate::base::status::{InputNote, Status};
use crate::index::indexer::IndexContext;
use crate::index::log::Log;
use crate::index::source::Source;
use crate::limits;
use crate::source::provider::{OpenSettings, Opened};

/// Which argument, and which stream within it in order of appearance. Sources are listed in this order.
pub type StreamKey = (usize, usize);

const SHORTEST_PAUSE: Duration = Duration::from_millis(40);
/// The pause after a snapshot is at least this many times what the snapshot took.
const PAUSE_PER_COST: u32 = 8;
/// How much of a source is searched for signs of binary data.
const BINARY_SAMPLE_BYTES: usize = 4096;

const NO_APISERVER: &str = "there is no kube-apiserver log here, only other components'";

/// Who hears of a load's progress.
pub enum Subscriber {
    Viewer(Sender<Arc<Log>>),
    /// Gets the bytes read and the total.
    Progress(Box<dyn Fn(u64, u64) + Send + Sync>),
}

/// A regular file that was loaded, as it was when it was opened.
#[derive(Clone)]
pub struct OpenedFile {
    pub path: PathBuf,
    pub metadata: Metadata,
}

/// What one stream has loaded so far.
struct StreamState {
    sources: Vec<Arc<Source>>,
    status: Status,
}

/// What one argument has yielded so far.
#[derive(Default)]
struct ArgumentState {
    stream_count: usize,
    /// It is loading or live for as long as more streams may appear.
    status: Status,
}

#[derive(Default)]
struct State {
    /// The arguments that have been opened, by their position.
    arguments: BTreeMap<usize, ArgumentState>,
    streams: BTreeMap<StreamKey, StreamState>,
    files: Vec<OpenedFile>,
    /// What has happened to the files since.
    file_notices: Vec<InputNote>,
    /// What was left out or found odd once all was loaded.
    revision: Status,
    next_due: Option<Instant>,
    is_finished: bool,
}

/// The meeting point of a load's threads.
pub struct Publisher {
    context: IndexContext,
    /// By their position.
    argument_names: Vec<String>,
    subscriber: Subscriber,
    state: Mutex<State>,
    has_been_live: AtomicBool,
    /// Held while a snapshot is built, so that they are sent in order and no stream waits to report.
    building: Mutex<Misreadings>,
}

impl State {
    fn set_stream(&mut self, key: StreamKey, status: Status, sources: Vec<Source>) {
        self.streams.insert(key, StreamState { sources: sources.into_iter().map(Arc::new).collect(), status });
    }

    fn statuses(&self) -> impl Iterator<Item = &Status> {
        let of_arguments = self.arguments.values().map(|argument| &argument.status);
        of_arguments.chain(self.streams.values().map(|stream| &stream.status)).chain([&self.revision])
    }
}

impl Publisher {
    pub fn new(context: IndexContext, argument_names: Vec<String>, subscriber: Subscriber) -> Self {
        Self {
            context,
            argument_names,
            subscriber,
            state: Mutex::default(),
            has_been_live: AtomicBool::new(false),
            building: Mutex::default(),
        }
    }

    /// Whether anyone still receives snapshots.
    pub fn has_viewer(&self) -> bool {
        matches!(&self.subscriber, Subscriber::Viewer(sender) if !sender.is_closed())
    }

    /// Whether a snapshot has been sent that had all there was, with more to come.
    pub fn has_been_live(&self) -> bool {
        self.has_been_live.load(Ordering::Relaxed)
    }

    /// Takes note of the streams that an argument has just yielded, and returns their keys.
    pub fn announce(&self, index: usize, opened: &Opened, settings: OpenSettings) -> Vec<StreamKey> {
        let mut state = lock(&self.state);
        let is_late = state.arguments.contains_key(&index);
        let expects_more = opened.rest.is_some();
        let argument = state.arguments.entry(index).or_default();
        add_status(&mut argument.status, &opened.status);
        argument.status.live = expects_more && settings.follow;
        argument.status.loading = expects_more && !settings.follow;
        argument.status.reconnecting.clone_from(&opened.status.reconnecting);
        let first = argument.stream_count;
        argument.stream_count += opened.streams.len();

        let mut keys = Vec::new();
        for (offset, stream) in opened.streams.iter().enumerate() {
            let key = (index, first + offset);
            state.set_stream(key, Status { loading: true, bytes_total: stream.size, ..Status::default() }, Vec::new());
            keys.push(key);
            if let Some(path) = &stream.file
                && let Ok(metadata) = path.metadata()
            {
                state.files.push(OpenedFile { path: path.clone(), metadata });
            }
        }
        // New streams publish soon enough themselves; without any, nothing might for a long time.
        let has_live_stream = state.streams.values().any(|entry| entry.status.live);
        if keys.is_empty() && (is_late || expects_more || has_live_stream) {
            self.publish(state);
        }
        keys
    }

    /// Whether enough time has passed for the next snapshot to be worth its cost.
    pub fn is_due(&self) -> bool {
        lock(&self.state).next_due.is_none_or(|due| due <= Instant::now())
    }

    /// Takes a stream's progress. Its sources are built only if someone is watching.
    pub fn update(&self, key: StreamKey, status: Status, sources: impl FnOnce() -> Vec<Source>) {
        let began = Instant::now();
        let sources = if self.has_viewer() { sources() } else { Vec::new() };
        let mut state = lock(&self.state);
        state.set_stream(key, status, sources);
        if let Subscriber::Progress(progress) = &self.subscriber {
            let status = self.status(&state);
            progress(status.bytes_read, status.bytes_total);
        }
        self.publish(state);
        lock(&self.state).next_due = Some(Instant::now() + SHORTEST_PAUSE.max(began.elapsed() * PAUSE_PER_COST));
    }

    /// Takes a stream's final state.
    pub fn complete(&self, key: StreamKey, status: Status, sources: Vec<Source>) {
        let mut state = lock(&self.state);
        state.set_stream(key, status, sources);
        // The last stream is published by `finish`, unless something that waits keeps that from running.
        let awaits_streams = state.arguments.len() < self.argument_names.len()
            || state.arguments.values().any(|argument| argument.status.loading);
        let has_only_live_left =
            state.statuses().any(|status| status.live) && !state.statuses().any(|status| status.loading);
        if awaits_streams || has_only_live_left {
            self.publish(state);
        }
    }

    /// Lets `revise` replace sources and say why, once all are loaded.
    pub fn revise(&self, revise: impl FnOnce(&mut Vec<Arc<Source>>, &mut Status)) {
        let state = &mut *lock(&self.state);
        let mut sources: Vec<Arc<Source>> =
            state.streams.values_mut().flat_map(|stream| stream.sources.drain(..)).collect();
        revise(&mut sources, &mut state.revision);
        let is_left_out = |file: &String| {
            state.revision.skipped.iter().any(|skipped| skipped.name == *file)
                && sources.iter().all(|source| source.label != *file)
        };
        for argument in state.arguments.values_mut() {
            argument.status.used.retain(|file| !is_left_out(file));
        }
        for source in sources {
            if let Some(stream) = state.streams.get_mut(&source.identity.stream) {
                stream.sources.push(source);
            }
        }
    }

    /// Publishes the whole log, and returns it.
    pub fn finish(&self) -> Arc<Log> {
        lock(&self.state).is_finished = true;
        self.send_snapshot()
    }

    pub fn files(&self) -> Vec<OpenedFile> {
        lock(&self.state).files.clone()
    }

    /// Republishes if the notices differ from those shown.
    pub fn set_file_notices(&self, notices: Vec<InputNote>) {
        let mut state = lock(&self.state);
        if state.file_notices != notices {
            state.file_notices = notices;
            self.publish(state);
        }
    }

    /// Republishes if the last lines of a live log that has gone quiet change whether it looks misread.
    pub fn examine_last_lines(&self) {
        let Subscriber::Viewer(sender) = &self.subscriber else { return };
        let Ok(mut misreadings) = self.building.try_lock() else { return };
        let last = sender.borrow().clone();
        let is_followed = last.status.live && !last.status.loading;
        if is_followed && misreadings.notes(&last.sources, true) != last.status.misreadings {
            drop(misreadings);
            self.send_snapshot();
        }
    }

    /// Lets go of the state, and sends the viewer a snapshot.
    fn publish(&self, state: MutexGuard<'_, State>) {
        drop(state);
        if let Subscriber::Viewer(_) = &self.subscriber {
            self.send_snapshot();
        }
    }

    fn send_snapshot(&self) -> Arc<Log> {
        let mut misreadings = lock(&self.building);
        let Subscriber::Viewer(sender) = &self.subscriber else { return self.assemble(None, &mut misreadings) };
        let last = sender.borrow().clone();
        let log = self.assemble(Some(&*last).filter(|last| last.status.live), &mut misreadings);
        self.has_been_live.fetch_or(log.status.live && !log.status.loading, Ordering::Relaxed);
        sender.send_replace(log.clone());
        log
    }

    /// The status of the whole load.
    fn status(&self, state: &State) -> Status {
        let mut total = Status {
            loading: state.arguments.len() < self.argument_names.len(),
            notices: state.file_notices.clone(),
            ..Status::default()
        };
        for status in state.statuses() {
            add_status(&mut total, status);
        }
        for lost in &total.reconnecting {
            total.notices.push(lost.while_reconnecting());
        }
        if !state.is_finished && !state.statuses().any(|status| status.loading) {
            for (index, name) in self.argument_names.iter().enumerate() {
                if !state.arguments.contains_key(&index) {
                    total.waiting_for.push(name.clone());
                }
            }
        }
        total.loading &= !state.is_finished;
        total
    }

    /// `earlier` is the last snapshot of a live log.
    fn assemble(&self, earlier: Option<&Log>, misreadings: &mut Misreadings) -> Arc<Log> {
        let state = lock(&self.state);
        let mut status = self.status(&state);
        let mut sources: Vec<Arc<Source>> =
            state.streams.values().flat_map(|stream| &stream.sources).cloned().collect();
        let with_gaps = state.streams.iter().filter(|(_, stream)| stream.status.has_gaps);
        let streams_with_gaps: Vec<StreamKey> = with_gaps.map(|(&key, _)| key).collect();
        drop(state);
        succession::end_terminated_boots(&mut sources, &status.terminations);
        for source in &sources {
            note_limits(source, &mut status);
            if !streams_with_gaps.contains(&source.identity.stream) {
                note_saved_gaps(source, &mut status);
            }
            if !status.loading {
                note_lack_of_records(source, &mut status);
            }
        }
        if !status.loading {
            status.misreadings = misreadings.notes(&sources, status.live);
        }
        let mut log = Log::after(
            earlier.unwrap_or(&Log::default()),
            sources,
            self.context.names.clone(),
            self.context.profiles.snapshot(),
            self.context.trouble_rules.clone(),
            status,
        );
        if !log.status.loading && log.has_only_other_components() {
            let notice = InputNote::new(&log.sources[0].identity.path, NO_APISERVER);
            log.status.notices.insert(0, notice);
        }
        Arc::new(log)
    }
}

fn add_status(total: &mut Status, status: &Status) {
    total.loading |= status.loading;
    total.live |= status.live;
    total.has_closed |= status.has_closed;
    total.has_gaps |= status.has_gaps;
    total.has_remote |= status.has_remote;
    total.cut_at.extend_from_slice(&status.cut_at);
    total.bytes_read += status.bytes_read;
    total.bytes_total += status.bytes_total;
    total.reconnecting.extend_from_slice(&status.reconnecting);
    total.problems.extend_from_slice(&status.problems);
    total.notices.extend_from_slice(&status.notices);
    total.gap_notices.extend_from_slice(&status.gap_notices);
    total.used.extend_from_slice(&status.used);
    total.skipped.extend_from_slice(&status.skipped);
    total.terminations.extend_from_slice(&status.terminations);
}

fn note_limits(source: &Source, status: &mut Status) {
    let counts = &source.index.counts;
    if counts.oversized > 0 {
        let records = counted(counts.oversized, "record");
        let problem = format!("{records} cut at the record size limit of {} MiB", limits::RECORD_BYTES >> 20);
        status.problems.push(InputNote::new(&source.identity.path, problem));
    }
    if counts.too_deep > 0 {
        let traces = counted(counts.too_deep, "trace");
        let problem = format!("{traces} read only to the nesting limit of {} spans", limits::TRACE_NESTING);
        status.problems.push(InputNote::new(&source.identity.path, problem));
    }
}

/// The gaps that were marked before the log was saved still count.
fn note_saved_gaps(source: &Source, status: &mut Status) {
    let gaps = source.index.counts.gaps;
    if gaps > 0 {
        let notice = format!("lines may be missing: it was saved with {}", counted(gaps, "gap"));
        status.note_gap(InputNote::new(&source.identity.path, notice));
    }
}

fn note_lack_of_records(source: &Source, status: &mut Status) {
    if source.index.has_records() {
        return;
    }
    let is_binary = source.read(0, BINARY_SAMPLE_BYTES).is_ok_and(|text| text.contains(&0));
    let hint = if is_binary { " (it has NUL bytes: binary data, or UTF-16 without a BOM)" } else { "" };
    let notice = format!("no log record recognised{hint}; showing plain lines");
    status.notices.push(InputNote::new(&source.identity.path, notice));
}
