//! Remembers all that a message comes to, since most of a large log is the same few said again and again.

use std::ops::Range;

use super::output::Output;
use crate::base::memo::{Memo, MemoKey};
use crate::parse::markers::Marker;
use crate::parse::parsed::{Detail, Parsed};
use crate::parse::record::{FoldReason, Record};
use crate::syntax::klog;

/// Few enough to stay in a core's cache.
const REMEMBERED: usize = 4096;
const REMEMBERED_DETAILS: usize = 2 * REMEMBERED;

/// What reading a message adds to its record and to its block.
struct KnownMessage {
    marker: Option<Marker>,
    fold_reason: FoldReason,
    reports_webhook: bool,
    /// A range of `Parsed::remembered`.
    details: Range<usize>,
}

/// One thread's memory of klog records that are neither traces nor request lines.
pub struct KnownMessages {
    messages: Memo<KnownMessage>,
}

impl Default for KnownMessages {
    fn default() -> Self {
        Self { messages: Memo::new(REMEMBERED) }
    }
}

impl KnownMessages {
    /// Forgets everything once too many details are kept. That cannot be done within a block, which refers to them.
    pub fn start_block(&mut self, parsed: &mut Parsed) {
        if parsed.remembered.len() > REMEMBERED_DETAILS {
            parsed.remembered.clear();
            self.messages.clear();
        }
    }

    /// The key of everything in a record but its time.
    #[inline]
    pub fn key(&self, record: &Record, text: &[u8]) -> MemoKey {
        self.messages.key([klog::after_stamp(text)], record.severity as u64)
    }

    /// Completes a record as its like was completed before. Returns false if it is new.
    #[inline]
    pub fn recall(&self, key: MemoKey, record: &mut Record, output: &mut Output<'_>) -> bool {
        let Some(known) = self.messages.get(key) else { return false };
        record.marker = known.marker;
        record.fold_reason = known.fold_reason;
        record.reports_webhook = known.reports_webhook;
        if !known.details.is_empty() {
            output.add_detail(Detail::Recalled(known.details.clone()));
        }
        true
    }

    /// Keeps a record that has just been read. Its details are those of the block from `first_detail` on.
    pub fn remember(&mut self, key: MemoKey, record: &Record, parsed: &mut Parsed, first_detail: usize) {
        let first = parsed.remembered.len();
        parsed.remembered.extend(parsed.details[first_detail..].iter().map(|(_, detail)| detail.clone()));
        let Record { marker, fold_reason, reports_webhook, .. } = *record;
        let details = first..parsed.remembered.len();
        self.messages.insert(key, KnownMessage { marker, fold_reason, reports_webhook, details });
    }
}
