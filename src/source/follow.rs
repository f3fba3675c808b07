//! Follows a file or a kubelet log folder through append, rotation and truncation.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Part;
use super::rotation::{self, Age, Family};

const POLL: Duration = Duration::from_millis(150);
/// Read again with each append, to notice a file that was truncated and has grown back.
const OVERLAP: usize = 256;

pub fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// The files of a family, oldest first. Only the kubelet's keep their names once rotated.
fn files(family: &Family) -> Vec<(Age, PathBuf)> {
    let mut paths = match family {
        Family::Named(path) => vec![path.clone()],
        Family::Kubelet(folder) => {
            let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
            entries
                .map(|entry| folder.join(entry.file_name()))
                .filter(|path| rotation::place(path).0 == *family)
                .collect()
        }
    };
    rotation::sort(&mut paths, |path| path);
    paths.into_iter().map(|path| (rotation::place(&path).1, path)).collect()
}

/// Yields a family's files for ever. The newest one's reader ends when it is replaced or truncated.
pub struct Follower {
    family: Family,
    /// Everything up to this has been read.
    done: Option<Age>,
    tailed: Option<(Age, Arc<File>)>,
}

impl Follower {
    pub fn new(family: Family) -> Self {
        Self { family, done: None, tailed: None }
    }

    fn unread(&self) -> Vec<(Age, PathBuf)> {
        files(&self.family).into_iter().filter(|&(age, _)| Some(age) > self.done).collect()
    }

    /// Finds the file that was being tailed under its new name, so that it is not read twice.
    fn retire(&mut self, age: Age, file: &File) {
        let unread = self.unread();
        let is_it = |path: &Path| {
            fs::metadata(path)
                .ok()
                .zip(file.metadata().ok())
                .is_some_and(|(one, other)| identity(&one) == identity(&other))
        };
        let found = unread.iter().position(|(_, path)| is_it(path));
        let compressed = || unread.iter().position(|(other, _)| other.restart == age.restart && other.is_rotated());
        // Still the newest: it was truncated, and starts again.
        if let Some(index) = found.or_else(compressed).filter(|index| index + 1 < unread.len()) {
            self.done = Some(unread[index].0);
        }
    }
}

impl Iterator for Follower {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        if let Some((age, file)) = self.tailed.take() {
            self.retire(age, &file);
        }
        loop {
            let unread = self.unread();
            let Some((age, path)) = unread.first() else {
                std::thread::sleep(POLL);
                continue;
            };
            let (name, opened) = (path.display().to_string(), File::open(path));
            if self.unread().first() != unread.first() {
                continue;
            }
            match opened {
                Ok(file) if unread.len() == 1 => {
                    let file = Arc::new(file);
                    self.tailed = Some((*age, file.clone()));
                    return Some(Part {
                        name,
                        reader: Ok(Box::new(Tail { family: self.family.clone(), file, position: 0, seen: Vec::new() })),
                    });
                }
                Err(error) if unread.len() == 1 && error.kind() == io::ErrorKind::NotFound => std::thread::sleep(POLL),
                opened => {
                    self.done = Some(*age);
                    return Some(Part { name, reader: opened.map(|file| Box::new(file) as _) });
                }
            }
        }
    }
}

struct Tail {
    family: Family,
    file: Arc<File>,
    position: u64,
    /// The bytes just before `position`.
    seen: Vec<u8>,
}

impl Tail {
    /// A writer keeps to the old file until it reopens, which shows as text in the new one.
    fn is_superseded(&self) -> bool {
        let newest = files(&self.family).pop().and_then(|(_, path)| fs::metadata(path).ok());
        newest
            .zip(self.file.metadata().ok())
            .is_some_and(|(newest, own)| newest.len() > 0 && identity(&newest) != identity(&own))
    }

    fn is_intact(&self) -> bool {
        let mut now = vec![0; self.seen.len()];
        self.file.read_exact_at(&mut now, self.position - self.seen.len() as u64).is_ok() && now == self.seen
    }
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut superseded = false;
        loop {
            let len = self.file.read_at(buffer, self.position)?;
            if !self.is_intact() {
                return Ok(0);
            }
            if len > 0 || superseded || buffer.is_empty() {
                self.position += len as u64;
                self.seen.extend_from_slice(&buffer[len.saturating_sub(OVERLAP)..len]);
                self.seen.drain(..self.seen.len().saturating_sub(OVERLAP));
                return Ok(len);
            }
            superseded = self.is_superseded();
            if !superseded {
                std::thread::sleep(POLL);
            }
        }
    }
}
