//! Rejoins lines that a terminal or `fold` broke at a fixed width.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::RangeInclusive;

use super::boundary::{Opening, certain_opening};
use super::clean::clean;
use super::form::Form;
use super::line_facts::{LineFacts, PartOfRecord};
use super::unwrap::Wrappers;
use crate::base::bytes::{at_most, contains, split_lines};
use crate::base::marks;
use crate::base::refill::{Refill, Refilled};
use crate::base::words::{self, Sixteen};
use crate::syntax::{klog, trace_id};
use crate::time::calendar::YearAndZone;

/// The widths at which a wrap is looked for.
const WIDTHS: RangeInclusive<usize> = 20..=2048;
/// This many lines are enough to judge by.
const SAMPLE_LINES: usize = 4000;
/// A line that was trimmed of more spaces than this is not taken for a full one.
const MOST_TRIMMED: usize = 7;
/// This much of a line shows whether it starts a record.
const OPENING_BYTES: usize = 512;
/// A longer line is read in parts.
const READ_BYTES: u64 = 1 << 20;
const TAB_STOP: usize = 8;
/// How a JSON record of klog's and one of the etcd client's start.
const JSON_OPENINGS: [&str; 2] = ["{\"ts\":", "{\"level\":\""];

/// How the width of a line was counted.
#[derive(Clone, Copy, Debug)]
enum Ruler {
    Characters,
    /// Bytes, with a tab reaching the next stop, as `fold` counts.
    Fold,
}

impl Ruler {
    const BOTH: [Self; 2] = [Self::Fold, Self::Characters];

    fn width(self, line: &[u8]) -> usize {
        match self {
            Self::Characters => line.len() - marks::places(line, continues_character).count(),
            Self::Fold if memchr::memchr(b'\t', line).is_none() => line.len(),
            Self::Fold => line
                .iter()
                .fold(0, |at, &byte| if byte == b'\t' { (at + 1).next_multiple_of(TAB_STOP) } else { at + 1 }),
        }
    }
}

/// Marks the bytes of UTF-8 that start no character.
fn continues_character(bytes: Sixteen) -> Sixteen {
    words::equal(bytes & Sixteen::splat(0xc0), 0x80)
}

/// How a text was wrapped.
#[derive(Clone, Debug)]
pub struct HardWrap {
    width: usize,
    ruler: Ruler,
    /// Whether the sample fits both rulers alike, as one without tabs or wide characters does.
    fits_either_ruler: bool,
    /// Whether spaces at the ends of pieces were dropped.
    is_trimmed: bool,
    /// Whether every piece has the prefix, and not only the first of each line.
    repeats_prefix: bool,
    wrappers: Wrappers,
}

impl HardWrap {
    /// How a text that starts like this was wrapped, if it was.
    pub fn of(head: &[u8]) -> Option<Self> {
        let head = clean(head);
        let pieces: Vec<&[u8]> = split_lines(&head).take(SAMPLE_LINES).collect();
        let edges = Ruler::BOTH.map(|ruler| right_edge(&pieces, ruler));
        let fits_either_ruler = edges[0] == edges[1];
        let found = Ruler::BOTH.into_iter().zip(edges).filter_map(|(ruler, edge)| Some((ruler, edge?)));
        let (ruler, (width, _)) = found.max_by_key(|&(_, (_, count))| count)?;
        let mut full = pieces.windows(2).filter(|pair| ruler.width(pair[0]) == width);
        if full.all(|pair| are_plain_lines(pair[0], pair[1])) {
            return None;
        }
        let is_trimmed = !pieces.iter().any(|piece| ruler.width(piece) == width && piece.ends_with(b" "));
        let mut wrap =
            Self { width, ruler, fits_either_ruler, is_trimmed, repeats_prefix: false, wrappers: Wrappers::default() };

        // A narrow wrap breaks prefixes and headers, so they are learned from a first attempt.
        let attempt = wrap.rejoined(&pieces.join(&b'\n'));
        let form = Form::of(&attempt, YearAndZone::default());
        if form.labels.is_empty() {
            return None;
        }
        wrap.wrappers = form.wrappers;
        let after_full = || pieces.windows(2).filter(|pair| ruler.width(pair[0]) == width);
        let repeats = after_full().filter(|pair| wrap.shares_prefix(pair[0], pair[1])).count();
        let with_prefix = after_full().filter(|pair| !wrap.wrappers.strip(pair[0]).prefix.is_empty()).count();
        wrap.repeats_prefix = repeats > 0 && repeats * 10 >= with_prefix * 9;
        if wrap.explains(&pieces) { Some(wrap) } else { None }
    }

    /// A sample's lines, whole again.
    pub fn rejoined(&self, text: &[u8]) -> Vec<u8> {
        let mut lines = Vec::new();
        // Bytes in memory are read without fail.
        let _ = self.clone().rejoin(text).read_to_end(&mut lines);
        lines
    }

    pub fn rejoin<R: Read>(self, text: R) -> Refilled<Rejoin<R>> {
        Refilled::new(Rejoin { wrap: self, text: BufReader::new(text), ahead: VecDeque::new(), failure: None })
    }

    /// Whether lines go on after pieces of the full width and hardly after shorter ones, as they would if they
    /// were wrapped between words. Lines that were cut do not go on at all.
    fn explains(&self, pieces: &[&[u8]]) -> bool {
        let mut full = 0;
        let mut full_going_on = 0;
        let mut short_going_on = 0;
        // One long message of several lines may come many times, but it goes on in the same way each time.
        let mut sequels = BTreeSet::new();
        for (index, piece) in pieces.iter().enumerate() {
            let width = self.ruler.width(piece);
            if width > self.width || width < self.width / 2 {
                continue;
            }
            let next = self.opening_of(pieces[index + 1..].iter().copied());
            let goes_on = !next.is_empty() && !self.starts_line(piece, &next);
            if width == self.width && !piece.ends_with(b"  ") {
                full += 1;
            }
            if goes_on && width == self.width {
                full_going_on += 1;
                sequels.insert(at_most(self.payload(&next), 4).to_vec());
            } else if goes_on && width + 1 < self.width && width + 20 >= self.width {
                short_going_on += 1;
            }
        }
        sequels.len() >= 2 && full_going_on * 2 >= full && short_going_on * 5 <= full_going_on
    }

    /// How many spaces a piece lacks to be full, if it may have been.
    fn shortfall(&self, piece: &[u8]) -> Option<usize> {
        if self.fits_either_ruler && Ruler::BOTH.iter().any(|ruler| ruler.width(piece) == self.width) {
            return Some(0);
        }
        let shortfall = self.width.checked_sub(self.ruler.width(piece))?;
        let allowed = if self.is_trimmed { MOST_TRIMMED } else { 0 };
        if shortfall <= allowed { Some(shortfall) } else { None }
    }

    /// The start of the line that these pieces would make.
    fn opening_of<'a>(&self, pieces: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
        let mut opening = Vec::new();
        for piece in pieces {
            opening.extend_from_slice(if opening.is_empty() { piece } else { self.payload(piece) });
            match self.shortfall(piece) {
                Some(spaces) if opening.len() < OPENING_BYTES => opening.resize(opening.len() + spaces, b' '),
                _ => break,
            }
        }
        opening
    }

    /// What a later piece adds to its line.
    fn payload<'a>(&self, piece: &'a [u8]) -> &'a [u8] {
        if self.repeats_prefix { self.wrappers.strip(piece).payload } else { piece }
    }

    /// Whether two lines have the same prefix, but for its numbers.
    fn shares_prefix(&self, line: &[u8], next: &[u8]) -> bool {
        let prefix = self.wrappers.strip(line).prefix;
        let is_alike = |(a, b): (&u8, &u8)| a == b || (a.is_ascii_digit() && b.is_ascii_digit());
        !prefix.is_empty() && next.len() >= prefix.len() && prefix.iter().zip(next).all(is_alike)
    }

    /// Whether `next` starts a line of its own, though `line` reaches the edge.
    fn starts_line(&self, line: &[u8], next: &[u8]) -> bool {
        let so_far = self.wrappers.strip(line);
        let coming = self.wrappers.strip(next);
        if coming.part.is_some() && contains(coming.prefix, " std") {
            // CRI marks the lines that it splits.
            return true;
        }
        if !self.repeats_prefix && self.shares_prefix(line, next) {
            return true;
        }
        if so_far.payload.is_empty() {
            return false;
        }
        if JSON_OPENINGS.iter().any(|opening| coming.payload.starts_with(opening.as_bytes())) {
            return true;
        }
        let ends_object = so_far.payload.trim_ascii_end().ends_with(b"}");
        if coming.payload.starts_with(b"{") {
            return ends_object && coming.payload.starts_with(b"{\"");
        }
        if so_far.payload.starts_with(b"{\"") && !ends_object {
            return false;
        }
        if matches!(certain_opening(coming.payload), Some((_, Opening::Crash))) {
            return !leads_into_error(line);
        }
        match LineFacts::of(next, &self.wrappers).role {
            PartOfRecord::Opening { .. } => true,
            // A trace's id also follows its header.
            PartOfRecord::Step(_) => !ends_with_header(so_far.payload),
            PartOfRecord::Continuation => self.payload(next).starts_with(b"\t"),
        }
    }
}

/// Whether two pieces are each a line of an unwrapped klog record, as in most logs, which then need no closer look.
fn are_plain_lines(piece: &[u8], next: &[u8]) -> bool {
    let is_plain = |line: &[u8]| match klog::header(line) {
        Some(header) => header.len < line.len(),
        None => trace_id::split_opening(line).is_some(),
    };
    is_plain(piece) && is_plain(next)
}

/// Whether a line stops just after a klog header, which in a log that lost its newlines need not be its first.
fn ends_with_header(line: &[u8]) -> bool {
    let Some(before_bracket) = line.trim_ascii_end().strip_suffix(b"]") else { return false };
    klog::header_closed_at(line, before_bracket.len()).is_some()
}

/// Whether a line stops where a message would go on with `Error: ` or `panic: `, as in `StorageError: key not found`
/// and `Observed a panic: `.
fn leads_into_error(line: &[u8]) -> bool {
    let last_word = line.rsplit(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
    line.ends_with(b" ") || last_word == b"a" || last_word.first().is_some_and(u8::is_ascii_uppercase)
}

/// The width that several pieces reach and hardly any pass, and how many reach it.
fn right_edge(pieces: &[&[u8]], ruler: Ruler) -> Option<(usize, usize)> {
    let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
    for piece in pieces {
        *counts.entry(ruler.width(piece)).or_default() += 1;
    }
    let mut wider = 0;
    for (width, count) in counts.into_iter().rev() {
        if count >= 2 && wider * 20 <= count && WIDTHS.contains(&width) {
            return Some((width, count));
        }
        wider += count;
    }
    None
}

/// Reads wrapped text, and writes its lines whole.
pub struct Rejoin<R> {
    wrap: HardWrap,
    text: BufReader<R>,
    /// Pieces that have been read and not yet written.
    ahead: VecDeque<Piece>,
    /// Why the text ended early. It is told after the pieces that came before it.
    failure: Option<io::Error>,
}

/// A line of the wrapped text.
struct Piece {
    text: Vec<u8>,
    has_newline: bool,
}

impl<R: Read> Rejoin<R> {
    /// Returns whether there was another piece.
    fn read_piece(&mut self) -> bool {
        let mut raw = Vec::new();
        if self.failure.is_none() {
            self.failure = self.text.by_ref().take(READ_BYTES).read_until(b'\n', &mut raw).err();
        }
        if raw.is_empty() {
            return false;
        }
        let mut text = clean(&raw).into_owned();
        let has_newline = text.pop_if(|last| *last == b'\n').is_some();
        self.ahead.push_back(Piece { text, has_newline });
        true
    }

    /// The start of the line that the next pieces would make.
    fn next_opening(&mut self) -> Vec<u8> {
        while self.ahead.len() * self.wrap.width < OPENING_BYTES
            && self.ahead.back().is_none_or(|last| self.wrap.shortfall(&last.text).is_some())
            && self.read_piece()
        {}
        self.wrap.opening_of(self.ahead.iter().map(|piece| &piece.text[..]))
    }
}

impl<R: Read> Refill for Rejoin<R> {
    /// Writes one line, or part of a very long one.
    fn refill(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        if self.ahead.is_empty() && !self.read_piece() {
            return self.failure.take().map_or(Ok(false), Err);
        }
        while let Some(piece) = self.ahead.pop_front() {
            out.extend_from_slice(if out.is_empty() { &piece.text } else { self.wrap.payload(&piece.text) });
            if let Some(spaces) = self.wrap.shortfall(&piece.text) {
                let next = self.next_opening();
                if !next.is_empty() && !self.wrap.starts_line(out, &next) {
                    out.resize(out.len() + spaces, b' ');
                    if out.len() as u64 > READ_BYTES {
                        break;
                    }
                    continue;
                }
            }
            if piece.has_newline {
                out.push(b'\n');
            }
            break;
        }
        Ok(true)
    }
}
