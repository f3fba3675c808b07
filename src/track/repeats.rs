//! Notices a record that says the same as the one before it.

use crate::base::bytes::{split_while, trim_end};
use crate::parse::record::{FoldReason, Kind, Record};

/// A longer message is never taken for a repeat, which bounds what is carried from block to block.
const LONGEST: usize = 4096;

/// Remembers the last record of a block, so that any split into blocks finds the same repeats.
#[derive(Clone, Debug, Default)]
pub struct RepeatDetector {
    last_record: Record,
    /// Empty if that record cannot be repeated.
    last_message: Vec<u8>,
}

impl RepeatDetector {
    /// Whether one of a block's records repeats the record before it, apart from its numbers.
    #[inline]
    pub fn is_repeat(&self, records: &[Record], index: usize, text: &[u8]) -> bool {
        let record = &records[index];
        if !can_repeat(record) {
            return false;
        }
        let (previous, previous_message) = match index.checked_sub(1) {
            Some(before) => (&records[before], message_of(records, before, text)),
            None => (&self.last_record, self.last_message.as_slice()),
        };
        can_repeat(previous)
            && previous.kind == record.kind
            && previous.severity == record.severity
            && !previous_message.is_empty()
            && is_same_but_for_numbers(previous_message, message_of(records, index, text))
    }

    pub fn end_block(&mut self, records: &[Record], text: &[u8]) {
        let Some(last) = records.len().checked_sub(1) else { return };
        self.last_record = records[last];
        self.last_message.clear();
        self.last_message.extend_from_slice(message_of(records, last, text));
    }
}

/// Routine lines fold anyway, and each request's record is worth a row.
#[inline]
fn can_repeat(record: &Record) -> bool {
    matches!(record.kind, Kind::Message | Kind::Foreign) && record.fold_reason == FoldReason::No
}

/// A record's message, or nothing if that is too long.
#[inline]
fn message_of<'a>(records: &[Record], index: usize, text: &'a [u8]) -> &'a [u8] {
    let end = records.get(index + 1).map_or(text.len(), |next| next.start as usize);
    let message = trim_end(text.get(records[index].message_start as usize..end).unwrap_or_default());
    if message.len() <= LONGEST { message } else { &[] }
}

fn is_same_but_for_numbers(mut one: &[u8], mut other: &[u8]) -> bool {
    // Most messages that differ do so in their last byte.
    if let (Some(last), Some(other_last)) = (one.last(), other.last())
        && last != other_last
        && !(last.is_ascii_digit() && other_last.is_ascii_digit())
    {
        return false;
    }
    // Most repeats are exact, and this comparison is much the faster.
    if one == other {
        return true;
    }
    while let (Some(first), Some(other_first)) = (one.first(), other.first()) {
        if first.is_ascii_digit() && other_first.is_ascii_digit() {
            one = after_number(one);
            other = after_number(other);
        } else if first == other_first {
            one = &one[1..];
            other = &other[1..];
        } else {
            return false;
        }
    }
    one.is_empty() && other.is_empty()
}

fn after_number(text: &[u8]) -> &[u8] {
    let (_, rest) = split_while(text, |byte| byte.is_ascii_digit());
    rest
}
