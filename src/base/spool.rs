//! Private temporary files, and the disk space that they may take together.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytesize::ByteSize;

/// The bytes that all spools together may still take.
#[derive(Clone, Debug)]
pub struct SpoolBudget {
    limit: u64,
    used: Arc<AtomicU64>,
}

impl SpoolBudget {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: Arc::default() }
    }

    /// An unnamed file, which only its owner can read and which goes with the process.
    pub fn create(&self) -> io::Result<File> {
        let spool = tempfile::tempfile().map_err(spool_error)?;
        // Some file systems have no modes; the file has no name there either.
        let _ = spool.set_permissions(Permissions::from_mode(0o600));
        Ok(spool)
    }

    /// Writes to a spool, unless that would go past the limit. A write that is refused takes none of the budget.
    pub fn write(&self, spool: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        let add_if_it_fits = |used: u64| used.checked_add(bytes.len() as u64).filter(|&total| total <= self.limit);
        if self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add_if_it_fits).is_err() {
            return Err(io::Error::other(format!(
                "stopped at the spool limit of {}; raise it with --max-spool",
                ByteSize(self.limit)
            )));
        }
        spool.write_all_at(bytes, offset).map_err(spool_error)
    }

    /// Takes note that a spool has shrunk.
    pub fn give_back(&self, bytes: u64) {
        self.used.fetch_sub(bytes, Ordering::Relaxed);
    }
}

fn spool_error(cause: io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot write a temporary file in {}: {cause}; set TMPDIR to a disk with room",
        std::env::temp_dir().display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_write_leaves_its_room_to_later_ones() {
        let budget = SpoolBudget::new(10);
        let spool = budget.create().unwrap();
        budget.write(&spool, &[0; 4], 0).unwrap();
        budget.write(&spool, &[0; 7], 4).unwrap_err();
        budget.write(&spool, &[0; 6], 4).unwrap();
        budget.write(&spool, &[0; 1], 10).unwrap_err();
    }
}
