//! The first line of a trace, which names it and gives its start and total time.

use super::line::{next_line, split_last_group};
use crate::base::bytes::{after, first_line, number, split_quoted, trim_end};
use crate::base::words;
use crate::syntax::trace_id::split_opening;
use crate::time::{Micros, Time, stamp};

const MONTHS: [&[u8; 3]; 12] =
    [b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec"];

/// The first line of a trace: `Trace[ID]: "NAME" FIELDS (START) (total time: TOTAL):`.
#[derive(Clone, Copy, Debug)]
pub struct Head<'a> {
    pub id: &'a [u8],
    pub name: &'a [u8],
    pub fields: &'a [u8],
    date: &'a [u8],
    /// The time of day at which the trace started.
    pub start_clock: Option<Micros>,
    /// The duration of the trace, or `None` when the line is cut or damaged.
    pub total: Option<Micros>,
    /// Where the line ends in the message.
    pub(super) end: usize,
}

/// What follows the name on a trace's first line.
struct FirstLineTail<'a> {
    fields: &'a [u8],
    /// The date and clock of the start.
    started: &'a [u8],
    total: Option<Micros>,
}

/// Reads the first line of a message, if the message is a trace.
#[inline(always)]
pub fn head(message: &[u8]) -> Option<Head<'_>> {
    let (id, rest) = split_opening(message)?;
    let (name, rest) = split_quoted(rest.strip_prefix(b"\"")?);
    let after_name = message.len() - rest.len();
    let end = next_line(message, id, after_name).unwrap_or(message.len());
    let line = trim_end(&message[after_name..end]);
    // Unrelated lines may follow the first, so that it does not end where the next one of the trace starts.
    let tail = read_tail(line).or_else(|| read_tail(trim_end(first_line(line))));
    let tail = tail.unwrap_or_else(|| FirstLineTail { fields: first_line(line), started: &[], total: None });
    let started = tail.started.strip_prefix(b"started: ").unwrap_or(tail.started);
    let (date, clock) = words::split_at_first(started, |word| words::equal(word, b' '));
    let start_clock = stamp::clock(clock.trim_ascii_start()).map(|(clock, _)| clock);
    Some(Head { id, name, fields: tail.fields.trim_ascii(), date, start_clock, total: tail.total, end })
}

/// Whether a message has the whole of a trace's total time, wherever it stands.
#[cold]
pub fn names_total(message: &[u8]) -> bool {
    after(first_line(message), "(total time: ").is_some_and(|rest| rest.windows(2).any(|pair| pair == b"):"))
}

/// Reads `FIELDS (START) (total time: TOTAL):` from the right, since fields are not escaped.
#[inline(always)]
fn read_tail(line: &[u8]) -> Option<FirstLineTail<'_>> {
    let (rest, total) = split_last_group(line.strip_suffix(b":")?)?;
    let (fields, started) = split_last_group(rest.trim_ascii_end())?;
    let total = stamp::duration(total.strip_prefix(b"total time: ")?);
    Some(FirstLineTail { fields, started, total })
}

impl Head<'_> {
    /// The day on which the trace started, which is printed as `02-Jan-2006` or as `2006-01-02`.
    pub fn date(&self) -> Option<Time> {
        let [d1, d2, b'-', m1, m2, m3, b'-', year @ ..] = self.date else { return stamp::date(self.date) };
        let day = number(&[*d1, *d2])?;
        let month = 1 + MONTHS.iter().position(|&month| month == &[*m1, *m2, *m3])?;
        let year = number(year)?;
        if !(1970..10_000).contains(&year) {
            return None;
        }
        stamp::midnight(year as i32, month as u8, day as u8)
    }
}
