//! A source's unwrapped text: the user's file read in place, or a private spool.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::clock_notes::ClockNotes;
use crate::base::bytes::hash;
use crate::base::spool::SpoolBudget;
use crate::time::clock_note::ClockNote;

/// Large writes start and end at multiples of this. The kernel then caches them in larger pages, which take less
/// time to fill, read and free.
const WRITE_UNIT: usize = 64 << 10;

/// What a file looked like when it was opened. It tells an append, which leaves the indexed text alone, from
/// any other change.
#[derive(Debug)]
struct Fingerprint {
    opened: Metadata,
    /// The result of `hash_samples` when the file was opened.
    samples: u64,
    /// The file's length when its samples were last checked.
    verified_len: AtomicU64,
    /// Whether the file has ever been found changed.
    broken: AtomicBool,
}

/// Hashes evenly spaced pieces of the first `len` bytes of a file.
fn hash_samples(file: &File, len: u64) -> io::Result<u64> {
    const PLACES: u64 = 16;
    let mut piece = vec![0; len.min(1024) as usize];
    let last_offset = len - piece.len() as u64;
    let mut combined = 0_u64;
    for place in 0..=PLACES {
        file.read_exact_at(&mut piece, last_offset * place / PLACES)?;
        combined = combined.rotate_left(5) ^ hash(&piece);
    }
    Ok(combined)
}

impl Fingerprint {
    fn of(file: &File) -> io::Result<Self> {
        let opened = file.metadata()?;
        Ok(Self {
            samples: hash_samples(file, opened.len())?,
            verified_len: AtomicU64::new(opened.len()),
            broken: AtomicBool::new(false),
            opened,
        })
    }

    /// Whether the indexed text is still there. Once it has been found changed, the answer stays no.
    fn holds(&self, file: &File) -> bool {
        if !self.is_unchanged_or_appended(file) {
            self.broken.store(true, Ordering::Relaxed);
        }
        !self.broken.load(Ordering::Relaxed)
    }

    fn is_unchanged_or_appended(&self, file: &File) -> bool {
        let Ok(now) = file.metadata() else { return false };
        if now.len() <= self.opened.len() {
            return now.len() == self.opened.len() && now.modified().ok() == self.opened.modified().ok();
        }
        let verified_len = self.verified_len.swap(now.len(), Ordering::Relaxed);
        if verified_len == now.len() {
            return true;
        }
        hash_samples(file, self.opened.len()).is_ok_and(|samples| samples == self.samples)
    }
}

/// The file that holds the older part of a source's text.
#[derive(Debug)]
struct Disk {
    file: File,
    /// This is `None` for a spool, which nobody else can change.
    fingerprint: Option<Fingerprint>,
}

/// The text of one source: a part on disk, then a part in memory. A clone is a cheap snapshot.
///
/// Reads are positional, because a mapping would kill the process if the file were truncated.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    disk: Option<Arc<Disk>>,
    /// How many bytes of the text are in the file.
    on_disk: u64,
    /// The text after those bytes: the newest part, or all of a small source.
    tail: Arc<Vec<u8>>,
    pub clock_notes: ClockNotes,
}

impl SourceText {
    /// Reads the user's own file, up to the length that it has now.
    pub fn in_place(file: File) -> io::Result<Self> {
        let fingerprint = Fingerprint::of(&file)?;
        let on_disk = fingerprint.opened.len();
        let disk = Disk { file, fingerprint: Some(fingerprint) };
        Ok(Self { disk: Some(Arc::new(disk)), on_disk, ..Self::default() })
    }

    pub fn size(&self) -> u64 {
        self.on_disk + self.tail.len() as u64
    }

    /// Whether it is known to be what another snapshot of the same text was.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.on_disk == other.on_disk && self.tail == other.tail
    }

    /// Keeps a note about the line that is appended next.
    pub fn note_clock(&mut self, note: Option<ClockNote>) {
        if let Some(note) = note {
            self.clock_notes.add(self.size(), note);
        }
    }

    /// Appends in memory. `spill` moves the bytes to disk later.
    pub fn append(&mut self, bytes: &[u8]) {
        Arc::make_mut(&mut self.tail).extend_from_slice(bytes);
    }

    /// Moves the tail to the spool once it is over `threshold`. On failure it stays readable.
    pub fn spill(&mut self, threshold: usize, budget: &SpoolBudget) -> io::Result<()> {
        if self.tail.len() <= threshold {
            return Ok(());
        }
        let tail = self.tail.clone();
        self.write(&tail, budget)?;
        // With the second reference gone, the tail is cleared in place rather than copied first.
        drop(tail);
        Arc::make_mut(&mut self.tail).clear();
        Ok(())
    }

    /// Appends straight to the spool if there is one, which saves copying most of a large run.
    /// On failure the bytes stay readable.
    pub fn append_spooled(&mut self, bytes: &[u8], budget: &SpoolBudget) -> io::Result<()> {
        if self.disk.is_none() || bytes.len() < 2 * WRITE_UNIT {
            self.append(bytes);
            return Ok(());
        }
        let to_boundary = self.size().next_multiple_of(WRITE_UNIT as u64) - self.size();
        let (front, rest) = bytes.split_at(to_boundary as usize);
        let (units, back) = rest.split_at(rest.len() - rest.len() % WRITE_UNIT);
        self.append(front);
        let outcome = self.spill(0, budget).and_then(|()| self.write(units, budget));
        self.append(if outcome.is_ok() { back } else { rest });
        outcome
    }

    /// Appends to the spool, which is created on first use.
    fn write(&mut self, bytes: &[u8], budget: &SpoolBudget) -> io::Result<()> {
        let disk = match &self.disk {
            Some(disk) => disk,
            None => self.disk.insert(Arc::new(Disk { file: budget.create()?, fingerprint: None })),
        };
        budget.write(&disk.file, bytes, self.on_disk)?;
        self.on_disk += bytes.len() as u64;
        Ok(())
    }

    /// Fills `buffer` with the text at `offset`. It fails if the user's file has been changed.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let disk_len = self.on_disk.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let (from_disk, from_tail) = buffer.split_at_mut(disk_len);
        if let Some(disk) = &self.disk
            && !from_disk.is_empty()
        {
            // A changed file explains a failed read, so that is the error to give.
            let read = disk.file.read_exact_at(from_disk, offset);
            if disk.fingerprint.as_ref().is_some_and(|fingerprint| !fingerprint.holds(&disk.file)) {
                return Err(io::Error::other("the file was truncated or rewritten after it was opened"));
            }
            read?;
        }
        let start = offset.saturating_sub(self.on_disk) as usize;
        let tail = self.tail.get(start..start + from_tail.len()).ok_or(io::ErrorKind::UnexpectedEof)?;
        from_tail.copy_from_slice(tail);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spooled_text_reads_back_whole_even_after_a_refused_write() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let budget = SpoolBudget::new(random.u64(1..20) * WRITE_UNIT as u64);
            let mut text = SourceText::default();
            let mut expected = b"first".to_vec();
            text.append(&expected);
            let mut outcome = text.spill(0, &budget);
            while outcome.is_ok() {
                let mut run = vec![0; random.usize(..5) * WRITE_UNIT + random.usize(..2) * random.usize(..WRITE_UNIT)];
                random.fill(&mut run);
                outcome = text.append_spooled(&run, &budget);
                expected.extend(run);
            }
            let mut read = vec![0; text.size() as usize];
            text.read_at(&mut read, 0).unwrap();
            assert!(read == expected);
        }
    }
}
