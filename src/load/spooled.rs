//! Loads one stream through a spool, and reports to the publisher as it goes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use super::feed::{Feed, Message};
use super::intake::Intake;
use super::loader::{CANCELLATION_POLL, Loader};
use super::part_text::{After, PartText};
use super::stream_origin::StreamOrigin;
use crate::base::io_error::cause;
use crate::base::status::{InputNote, Status};
use crate::index::source::Source;
use crate::source::{Pace, Stream};

/// Unwrapping and indexing alternate this often, so that spooled text is indexed while cached.
const ROUND: Duration = Duration::from_millis(15);
/// Rounds last this long while no rows are shown. Each round starts its threads, buffers and caches anew.
const UNWATCHED_ROUND: Duration = Duration::from_millis(100);
/// A pipe that has kept us waiting this long in all is a live log, not a file on its way.
const LIVE_AFTER: Duration = Duration::from_millis(200);

/// Returns when the stream has ended or failed, or the load is cancelled.
/// `shown` is what an earlier attempt read. It stays in view until this one passes it, so the viewer keeps its place.
pub fn load(loader: &Loader, origin: &StreamOrigin, stream: Stream, shown: Vec<Source>) {
    let mut input = Input::start(stream, loader);
    let mut intake = Intake::new(loader, origin);
    let round = if loader.reads_to_end { UNWATCHED_ROUND } else { ROUND };
    while !input.has_ended {
        if loader.cancellation().is_cancelled() {
            return;
        }
        let patience = if input.is_idle() { CANCELLATION_POLL } else { ROUND };
        let mut round_end = None;
        let read = |buffer: &mut Vec<u8>| {
            let has_read = input.read(buffer, round_end.unwrap_or_else(|| Instant::now() + patience));
            round_end.get_or_insert_with(|| Instant::now() + round);
            has_read
        };
        if let Err(error) = intake.take(read) {
            input.status.problems.push(InputNote::new(&origin.path, cause(&error)));
            break;
        }
        input.refresh_status();
        if input.has_news && !input.has_ended && loader.publisher.is_due() {
            input.has_news = false;
            loader.publisher.update(origin.key, input.status.clone(), || {
                let sources = intake.provisional(input.status.loading);
                if event_count(&sources) < event_count(&shown) { shown.clone() } else { sources }
            });
        } else if !input.has_news {
            loader.publisher.examine_last_lines();
        }
    }
    if input.has_ended {
        input.feed.join();
    }
    complete(loader, origin, intake, input.status);
}

fn event_count(sources: &[Source]) -> usize {
    sources.iter().map(|source| source.index.events.len()).sum()
}

fn complete(loader: &Loader, origin: &StreamOrigin, intake: Intake<'_>, mut status: Status) {
    let mut finished = intake.finish();
    status.loading = false;
    status.has_closed = status.live;
    status.live = false;
    status.reconnecting.clear();
    status.skipped = finished.skipped;
    for problem in finished.problems {
        status.problems.push(InputNote::new(&origin.path, problem));
    }
    for source in &mut finished.sources {
        source.settled = source.index.events.len();
    }
    loader.publisher.complete(origin.key, status, finished.sources);
}

/// The receiving end of a feed, and what has been seen of it.
struct Input {
    feed: Feed,
    /// The file that the feed has handed over, until it has been read.
    file: Option<PartText>,
    block_bytes: usize,
    status: Status,
    pace: Pace,
    is_remote: bool,
    estimated_size: Option<Arc<AtomicU64>>,
    has_ended: bool,
    /// Something has changed since the last snapshot.
    has_news: bool,
    /// The time spent waiting since the first byte, once that has come.
    waited: Option<Duration>,
}

impl Input {
    fn start(mut stream: Stream, loader: &Loader) -> Self {
        if loader.reads_to_end && stream.pace == Pace::Piped {
            // Nobody waits for its first lines, so its sample is taken in full whenever the writer pauses.
            stream.pace = Pace::Saved;
        }
        Self {
            status: Status { bytes_total: stream.size, ..Status::default() },
            pace: stream.pace,
            is_remote: stream.is_remote,
            estimated_size: stream.estimated_size.take(),
            feed: Feed::start(stream, loader.indexing.block_bytes, loader.opening.budget.clone()),
            file: None,
            block_bytes: loader.indexing.block_bytes,
            has_ended: false,
            has_news: false,
            waited: None,
        }
    }

    /// Whether there is nothing to do until the feed sends more.
    fn is_idle(&self) -> bool {
        self.status.live && !self.status.loading && !self.has_news
    }

    /// Appends the next bytes, if they come before the deadline and before any other message. Returns whether they did.
    fn read(&mut self, buffer: &mut Vec<u8>, deadline: Instant) -> bool {
        let Some(patience) = deadline.checked_duration_since(Instant::now()) else { return false };
        let Some(file) = &mut self.file else { return self.receive(buffer, patience) };
        let start = buffer.len();
        buffer.resize(start + self.block_bytes, 0);
        let (len, after) = file.read(&mut buffer[start..]);
        buffer.truncate(start + len);
        self.has_news = true;
        match after {
            After::More => {}
            After::End => self.file = None,
            After::Failure(problem) => {
                self.file = None;
                self.status.problems.push(problem);
            }
        }
        true
    }

    /// Takes the feed's next message. Returns whether that was bytes, which it appends, or a file to read them from.
    fn receive(&mut self, buffer: &mut Vec<u8>, patience: Duration) -> bool {
        let began = Instant::now();
        let received = self.feed.messages.recv_timeout(patience);
        if let Some(waited) = &mut self.waited {
            *waited += began.elapsed();
        }
        self.has_news |= received.is_ok();
        match received {
            Ok(Message::Bytes(bytes)) => {
                self.waited.get_or_insert_default();
                buffer.extend_from_slice(&bytes);
                return true;
            }
            Ok(Message::File(file)) => {
                self.file = Some(file);
                return true;
            }
            Ok(Message::Problem(problem)) => {
                if self.pace == Pace::Followed {
                    self.status.bytes_total = 0;
                }
                self.status.problems.push(problem);
            }
            Ok(Message::Reconnecting(cause)) => self.status.reconnecting = vec![cause],
            Ok(Message::Gap(note)) => {
                self.status.note_gap(note);
                // What was there at the start may never be read now.
                self.status.bytes_total = 0;
            }
            Ok(Message::Reconnected) => self.status.reconnecting.clear(),
            Err(RecvTimeoutError::Disconnected) => self.has_ended = true,
            Err(RecvTimeoutError::Timeout) => {}
        }
        false
    }

    fn refresh_status(&mut self) {
        self.status.bytes_read = self.feed.bytes_read();
        if let Some(estimate) = &self.estimated_size {
            self.status.bytes_total = estimate.load(Ordering::Relaxed);
        }
        let live = match self.pace {
            Pace::Saved => false,
            Pace::Piped => !self.is_remote && self.waited.is_some_and(|waited| waited >= LIVE_AFTER),
            Pace::Followed => true,
        };
        let has_caught_up = self.status.bytes_read >= self.status.bytes_total;
        let loading = !(live && has_caught_up);
        self.has_news |= live != self.status.live || loading != self.status.loading;
        self.status.live = live;
        self.status.loading = loading;
    }
}
