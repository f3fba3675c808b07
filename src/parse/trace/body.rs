//! The lines of a trace after the first: its steps, its nested spans and its END line.

use std::ops::Range;

use super::head::Head;
use super::line::{next_line, split_last_group};
use crate::base::bytes::{first_line, split_quoted, trim_end};
use crate::base::words;
use crate::limits;
use crate::syntax::trace_id::opening_len;
use crate::time::{Micros, stamp};

/// How far printed times may disagree, since clocks and durations are truncated to milliseconds.
pub const ROUNDING: Micros = Micros::millis(2);
/// The content of an END line is shorter than this.
const END_LINE_BYTES: usize = 40;

/// Which of two things a line of the body describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A label for the time that passed before it.
    Step,
    /// A nested trace, which may have steps and spans of its own.
    Span,
}

/// A step or nested span. Text is held as ranges of the message, so a list can be reused.
#[derive(Clone, Debug)]
pub struct Item {
    pub shape: Shape,
    /// The number of spans that enclose it.
    pub depth: usize,
    /// The enclosing span, as an index into the list.
    pub parent: Option<usize>,
    pub name: Range<usize>,
    pub fields: Range<usize>,
    /// The offset of its start from the start of the trace.
    pub start: Micros,
    /// The offset of its end. A span's end is as printed, which overstates it.
    pub end: Micros,
    /// Whether it is a span with steps directly inside it.
    pub has_steps: bool,
}

/// The steps and spans of one trace. Reading another trace reuses the list.
#[derive(Debug, Default)]
pub struct Body {
    /// The items in the order of their lines.
    pub items: Vec<Item>,
    /// The duration of the trace. The END line gives it more precisely than the head does.
    pub total: Micros,
    /// Whether reading stopped at the limit on nesting.
    pub too_deep: bool,
}

/// What follows the name on an item's line: `FIELDS Nms (CLOCK)]]`.
struct ItemTail<'a> {
    fields: &'a [u8],
    duration: Micros,
    /// The time of day at which a step ended or a span started.
    clock: Option<Micros>,
    /// The number of spans that the line closes.
    closings: usize,
}

impl Body {
    /// Reads the lines after the head. Nesting comes from brackets, as flattening loses indentation.
    pub fn read(&mut self, message: &[u8], head: &Head<'_>) {
        self.items.clear();
        self.too_deep = false;
        self.total = head.total.unwrap_or_default();
        let mut open_span = None;
        let mut at = head.end;
        while at < message.len() && !self.too_deep {
            let content = at + opening_len(head.id);
            at = line_end(message, head.id, content);
            let start = at - message[content..at].trim_ascii_start().len();
            let line = trim_end(&message[start..at]);
            match line {
                [b'-', b'-', b'-', b'"', rest @ ..] => {
                    self.read_item(Shape::Step, rest, start + 4, head, &mut open_span)
                }
                [b'[', b'"', rest @ ..] => self.read_item(Shape::Span, rest, start + 2, head, &mut open_span),
                _ => self.read_timed_line(line, start),
            }
        }
        self.clamp_items();
    }

    /// Brings every item within the trace's duration.
    #[inline]
    fn clamp_items(&mut self) {
        for item in &mut self.items {
            // Rounding can put a step past the end; moving it back keeps its measured length.
            if item.shape == Shape::Step {
                let overshoot = (item.end - self.total).clamp(Micros::ZERO, ROUNDING);
                item.start = item.start - overshoot;
            }
            item.end = item.end.clamp(Micros::ZERO, self.total);
            item.start = item.start.clamp(Micros::ZERO, item.end);
        }
    }

    /// Reads `NAME" FIELDS Nms (CLOCK)]]`, which starts at `offset` in the message.
    /// `open_span` is the index of the innermost span that is not closed yet.
    fn read_item(&mut self, shape: Shape, line: &[u8], offset: usize, head: &Head<'_>, open_span: &mut Option<usize>) {
        let (name, rest) = split_quoted(line);
        let Some(tail) = read_tail(rest).or_else(|| read_tail(trim_end(first_line(rest)))) else { return };
        let parent = *open_span;
        let depth = parent.map_or(0, |parent| self.items[parent].depth + 1);
        if shape == Shape::Span && depth >= limits::TRACE_NESTING {
            self.too_deep = true;
            return;
        }
        let before_clock = match shape {
            Shape::Step => tail.duration,
            Shape::Span => Micros::ZERO,
        };
        let start = self.clock_offset(tail.clock, head.start_clock, before_clock) - before_clock;
        let fields_at = offset + line.len() - rest.len();
        self.items.push(Item {
            shape,
            depth,
            parent,
            name: offset..offset + name.len(),
            fields: fields_at..fields_at + tail.fields.len(),
            start,
            end: start + tail.duration,
            has_steps: false,
        });
        if shape == Shape::Span {
            *open_span = Some(self.items.len() - 1);
        } else if let Some(parent) = parent {
            self.items[parent].has_steps = true;
        }
        for _ in 0..tail.closings {
            let Some(closed) = *open_span else { break };
            *open_span = self.items[closed].parent;
        }
    }

    /// The offset of a printed clock from the start of the trace, of which at least `before_clock` has passed.
    fn clock_offset(&self, clock: Option<Micros>, start_clock: Option<Micros>, before_clock: Micros) -> Micros {
        let earliest = self.time_reached() + before_clock;
        let Some(clock) = clock else { return earliest };
        let Some(start_clock) = start_clock else { return earliest };
        let mut offset = clock - start_clock;
        if clock < start_clock {
            offset += Micros::DAY;
        }
        let latest = self.total + ROUNDING;
        if before_clock - ROUNDING <= offset && offset <= latest {
            return offset.max(before_clock);
        }
        // 1.19 to 1.21 print 00 for the seconds, so only the milliseconds can be trusted.
        let within_second = (offset - earliest + ROUNDING).0.rem_euclid(Micros::SECOND.0);
        let delay = Micros(within_second) - ROUNDING;
        if earliest + delay <= latest { earliest + delay.max(Micros::ZERO) } else { earliest }
    }

    /// The offset that the items so far show the trace to have reached.
    #[inline]
    fn time_reached(&self) -> Micros {
        match self.items.last() {
            Some(item) if item.shape == Shape::Step => item.end,
            Some(item) => item.start,
            None => Micros::ZERO,
        }
    }

    /// Reads `[CUMULATIVE] [STEP] TEXT`: every step before 1.19, and the END line of any version.
    fn read_timed_line(&mut self, line: &[u8], offset: usize) {
        let Some((end, step, name)) = split_timed_line(line) else { return };
        if name.starts_with(b"END") {
            if (end - self.total).abs() < ROUNDING {
                self.total = end;
            }
            return;
        }
        let Some(duration) = stamp::duration(step) else { return };
        let name_start = offset + line.len() - name.len();
        let name_end = offset + trim_end(first_line(line)).len();
        self.items.push(Item {
            shape: Shape::Step,
            depth: 0,
            parent: None,
            name: name_start.min(name_end)..name_end,
            fields: name_end..name_end,
            start: end - duration,
            end,
            has_steps: false,
        });
    }
}

/// Where the line whose content starts at `content` ends. The END line needs no search.
#[inline(always)]
fn line_end(message: &[u8], id: &[u8], content: usize) -> usize {
    let rest = &message[content..];
    let has_colon = || !words::split_at_first(rest, |word| words::equal(word, b':')).1.is_empty();
    let is_end_line = rest.len() < END_LINE_BYTES && message.ends_with(b"END") && !has_colon();
    if is_end_line {
        return message.len();
    }
    next_line(message, id, content).unwrap_or(message.len())
}

/// Splits `[CUMULATIVE] [STEP] TEXT` into its three parts.
#[inline(always)]
fn split_timed_line(line: &[u8]) -> Option<(Micros, &[u8], &[u8])> {
    let (cumulative, rest) = stamp::leading_duration(line.strip_prefix(b"[")?)?;
    let (step, rest) = words::split_at_first(rest.strip_prefix(b"] [")?, |word| words::equal(word, b']'));
    let text = rest.strip_prefix(b"] ")?;
    Some((cumulative, step, text))
}

/// Reads from the right, since fields are not escaped.
#[inline(always)]
fn read_tail(text: &[u8]) -> Option<ItemTail<'_>> {
    let closings = text.iter().rev().take_while(|&&byte| byte == b']').count();
    let (rest, clock) = split_last_group(&text[..text.len() - closings])?;
    let rest = rest.trim_ascii_end();
    let space = rest.iter().rposition(|&byte| byte == b' ')?;
    // A negative step, which -v=4 can show, took no time.
    let duration = stamp::duration(&rest[space + 1..]).unwrap_or_default();
    let clock = stamp::clock(clock).map(|(clock, _)| clock);
    Some(ItemTail { fields: &rest[..space], duration, clock, closings })
}
