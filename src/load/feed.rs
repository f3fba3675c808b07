//! Reads and decodes a stream's parts on a thread of its own.

use std::io::{self, Read};
use std::panic;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SendError, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use super::part_text::{After, PartText, failure};
use super::{restore, sample, stages};
use crate::base::spool::SpoolBudget;
use crate::base::status::InputNote;
use crate::frame::gap::Gap;
use crate::source::{Pace, Part, Reader, Stream, decode};

/// How far the thread may read ahead.
const QUEUED_MESSAGES: usize = 8;

/// What the thread sends.
pub enum Message {
    /// Decoded text, which may end in the middle of a line.
    Bytes(Vec<u8>),
    /// The rest of a saved file. It keeps nobody waiting, so the receiver reads it straight into its own buffers.
    File(PartText),
    /// A part could not be read to its end.
    Problem(InputNote),
    Reconnecting(InputNote),
    Reconnected,
    Gap(InputNote),
}

/// A running thread. Once this is dropped, the thread ends at its next message.
pub struct Feed {
    pub messages: Receiver<Message>,
    bytes_read: Arc<AtomicU64>,
    thread: JoinHandle<()>,
}

impl Feed {
    pub fn start(stream: Stream, block_bytes: usize, budget: SpoolBudget) -> Self {
        let (sender, messages) = sync_channel(QUEUED_MESSAGES);
        let bytes_read = Arc::new(AtomicU64::new(0));
        let is_saved_file = stream.file.is_some() && stream.pace == Pace::Saved;
        let feeder =
            Feeder { sender, pace: stream.pace, is_saved_file, block_bytes, budget, bytes_read: bytes_read.clone() };
        let thread = thread::spawn(move || {
            // It fails only when nobody is listening any more.
            let _ = feeder.send_parts(stream.parts);
        });
        Self { messages, bytes_read, thread }
    }

    /// The bytes read so far, counted as they are stored so that a file's size can be compared with them.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// Passes on the thread's panic, which would otherwise look like the end of the stream.
    /// Call it only once the messages have ended: until then the thread may be waiting on a pipe.
    pub fn join(self) {
        if let Err(cause) = self.thread.join() {
            panic::resume_unwind(cause);
        }
    }
}

type Sent = Result<(), SendError<Message>>;

/// The thread's side of a feed.
struct Feeder {
    sender: SyncSender<Message>,
    pace: Pace,
    is_saved_file: bool,
    block_bytes: usize,
    budget: SpoolBudget,
    bytes_read: Arc<AtomicU64>,
}

impl Feeder {
    fn send_parts(&self, parts: impl Iterator<Item = Part>) -> Sent {
        let mut is_reconnecting = false;
        for part in parts {
            match part {
                Part::Reconnecting(cause) => {
                    is_reconnecting = true;
                    self.sender.send(Message::Reconnecting(cause))?;
                }
                Part::Gap(note) => self.send_gap(Gap::Lines, note)?,
                Part::StartMissing(note) => self.send_gap(Gap::Start, note)?,
                Part::Bytes { name, reader } => {
                    if is_reconnecting {
                        is_reconnecting = false;
                        self.sender.send(Message::Reconnected)?;
                    }
                    match reader.and_then(|reader| self.decoded(reader)) {
                        Ok(text) => self.send_text(name, text)?,
                        Err(error) => self.send_failure(&name, &error)?,
                    }
                }
                Part::Shuffled { name, reader } => {
                    let sampled = sample::take(self.counted(reader), self.pace);
                    self.send_text(name, restore::shuffled_ties(sampled))?;
                }
            }
        }
        Ok(())
    }

    fn counted(&self, reader: Reader) -> Reader {
        Box::new(CountingReader { reader, count: self.bytes_read.clone() })
    }

    fn decoded(&self, reader: Reader) -> io::Result<Reader> {
        let text = decode::text(self.counted(reader))?;
        Ok(stages::apply(text, self.pace, &self.budget))
    }

    /// The note goes first, or a snapshot could take the row for one that was saved with the log.
    fn send_gap(&self, gap: Gap, note: InputNote) -> Sent {
        let row = gap.row(&note.message);
        self.sender.send(Message::Gap(note))?;
        self.sender.send(Message::Bytes(row))
    }

    /// Sends one part, ending it with a newline.
    fn send_text(&self, name: String, text: Reader) -> Sent {
        let mut text = PartText::new(name, text, self.pace);
        let mut buffer = vec![0; self.block_bytes];
        loop {
            let (len, after) = text.read(&mut buffer);
            if len > 0 {
                self.sender.send(Message::Bytes(buffer[..len].to_vec()))?;
            }
            match after {
                // The first read can take long, as newest-first text is all spooled before any comes out.
                After::More if self.is_saved_file => return self.sender.send(Message::File(text)),
                After::More => {}
                After::End => return Ok(()),
                After::Failure(problem) => return self.sender.send(Message::Problem(problem)),
            }
        }
    }

    fn send_failure(&self, name: &str, error: &io::Error) -> Sent {
        self.sender.send(Message::Bytes(vec![b'\n']))?;
        self.sender.send(Message::Problem(failure(name, error)))
    }
}

/// Adds up the bytes that pass through it.
struct CountingReader {
    reader: Reader,
    count: Arc<AtomicU64>,
}

impl Read for CountingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.reader.read(buffer)?;
        self.count.fetch_add(len as u64, Ordering::Relaxed);
        Ok(len)
    }
}
