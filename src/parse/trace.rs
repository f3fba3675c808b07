//! The syntax of `Trace[…]` records, from every version, with or without their newlines.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::base::bytes::{at_most, first_line, number, split_quoted, trim_end};
use crate::base::words;
use crate::limits;
use crate::time::{Micros, Time, stamp};

static LINE_OPENING: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("Trace["));
const MONTHS: [&[u8; 3]; 12] =
    [b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec"];
/// Printed clocks and durations are truncated to milliseconds.
pub const ROUNDING: Micros = Micros::millis(2);

/// The first line.
#[derive(Clone, Copy, Debug)]
pub struct Head<'a> {
    pub id: &'a [u8],
    pub name: &'a [u8],
    pub fields: &'a [u8],
    date: &'a [u8],
    pub start_clock: Option<Micros>,
    /// `None` when the line is cut or damaged.
    pub total: Option<Micros>,
    /// Where the line ends in the message.
    end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Step,
    Span,
}

/// A step or nested span. Text is held as ranges of the message, so a list can be reused.
#[derive(Clone, Debug)]
pub struct Item {
    pub shape: Shape,
    pub depth: usize,
    /// The enclosing span, as an index into the list.
    pub parent: Option<usize>,
    pub name: Range<usize>,
    pub fields: Range<usize>,
    /// From the start of the trace. A span's end is as printed, which overstates it.
    pub start: Micros,
    pub end: Micros,
    pub has_steps: bool,
}

#[derive(Debug, Default)]
pub struct Body {
    pub items: Vec<Item>,
    pub total: Micros,
    pub too_deep: bool,
}

/// Splits `Trace[ID]: ` from the start of a line.
#[inline]
fn opening(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (id, rest) = words::split_at_first(at_most(text.strip_prefix(b"Trace[")?, 24), |word| words::equal(word, b']'));
    let is_number = id.iter().fold(true, |is_number, byte| is_number & byte.is_ascii_digit());
    (is_number && rest.starts_with(b"]: ")).then(|| (id, &text["Trace[]: ".len() + id.len()..]))
}

/// Where the next line of trace `id` starts, at or after `from`.
#[inline]
pub fn next_line(message: &[u8], id: &[u8], mut from: usize) -> Option<usize> {
    loop {
        from += LINE_OPENING.find(message.get(from..)?)?;
        let is_same = |found: &[u8]| words::ends(found) == words::ends(id);
        if message[from + 6..]
            .split_at_checked(id.len())
            .is_some_and(|(found, rest)| is_same(found) && rest.starts_with(b"]: "))
        {
            return Some(from);
        }
        from += 6;
    }
}

#[inline]
pub fn head(message: &[u8]) -> Option<Head<'_>> {
    let (id, rest) = opening(message)?;
    let (name, rest) = split_quoted(rest.strip_prefix(b"\"")?);
    let after_name = message.len() - rest.len();
    let end = next_line(message, id, after_name).unwrap_or(message.len());
    let line = trim_end(&message[after_name..end]);
    let timing = head_timing(line).or_else(|| head_timing(trim_end(first_line(line))));
    let (fields, started, total) = timing.unwrap_or((first_line(line), &[], None));
    let (date, clock) =
        words::split_at_first(started.strip_prefix(b"started: ").unwrap_or(started), |word| words::equal(word, b' '));
    let start_clock = stamp::clock(clock.trim_ascii_start()).map(|(clock, _)| clock);
    Some(Head { id, name, fields: fields.trim_ascii(), date, start_clock, total, end })
}

/// Splits `FIELDS (START) (total time: TOTAL):` from the right, since fields are not escaped.
#[inline(always)]
fn head_timing(line: &[u8]) -> Option<(&[u8], &[u8], Option<Micros>)> {
    let (rest, total) = last_group(line.strip_suffix(b":")?)?;
    let (fields, started) = last_group(rest.trim_ascii_end())?;
    Some((fields, started, stamp::duration(total.strip_prefix(b"total time: ")?)))
}

/// Splits `TEXT(GROUP)`.
#[inline(always)]
fn last_group(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_suffix(b")")?;
    // The usual lengths of a clock, a date and clock, and a total are tried before searching.
    let usual = [13, 25, 18, 19].into_iter().find_map(|len| text.len().checked_sub(len).filter(|&at| text[at] == b'('));
    let open = usual.or_else(|| memchr::memrchr(b'(', text))?;
    Some((&text[..open], &text[open + 1..]))
}

impl Head<'_> {
    /// The day on which the trace started.
    pub fn date(&self) -> Option<Time> {
        let [d1, d2, b'-', m1, m2, m3, b'-', year @ ..] = self.date else { return stamp::date(self.date) };
        let month = MONTHS.iter().position(|&month| month == &[*m1, *m2, *m3])?;
        stamp::midnight(
            number(year).filter(|year| (1970..10_000).contains(year))? as i32,
            month as u8 + 1,
            number(&[*d1, *d2])? as u8,
        )
    }
}

impl Body {
    /// Reads the lines after the head. Nesting comes from brackets, as flattening loses indentation.
    pub fn read(&mut self, message: &[u8], head: &Head<'_>) {
        self.items.clear();
        self.too_deep = false;
        self.total = head.total.unwrap_or_default();
        let (mut at, mut parent) = (head.end, None);
        while at < message.len() && !self.too_deep {
            let content = at + head.id.len() + b"Trace[]: ".len();
            let is_last =
                message.len() - content < 40 && message.ends_with(b"END") && !message[content..].contains(&b':');
            at = if is_last { None } else { next_line(message, head.id, content) }.unwrap_or(message.len());
            let start = at - message[content..at].trim_ascii_start().len();
            let line = trim_end(&message[start..at]);
            match line {
                [b'-', b'-', b'-', b'"', ..] => self.read_item(Shape::Step, &line[4..], start + 4, head, &mut parent),
                [b'[', b'"', ..] => self.read_item(Shape::Span, &line[2..], start + 2, head, &mut parent),
                _ => self.read_timed_line(line, start),
            };
        }
        for item in &mut self.items {
            // Rounding can put a step past the end; moving it back keeps its measured length.
            if item.shape == Shape::Step {
                item.start = item.start - (item.end - self.total).clamp(Micros::ZERO, ROUNDING);
            }
            item.end = item.end.clamp(Micros::ZERO, self.total);
            item.start = item.start.clamp(Micros::ZERO, item.end);
        }
    }

    /// `NAME" FIELDS Nms (CLOCK)]]`, which starts at `offset` in the message.
    fn read_item(
        &mut self,
        shape: Shape,
        line: &[u8],
        offset: usize,
        head: &Head<'_>,
        parent: &mut Option<usize>,
    ) -> Option<()> {
        let (name, rest) = split_quoted(line);
        let (fields, duration, clock, closings) =
            item_timing(rest).or_else(|| item_timing(trim_end(first_line(rest))))?;
        let depth = parent.map_or(0, |parent| self.items[parent].depth + 1);
        if shape == Shape::Span && depth >= limits::TRACE_NESTING {
            self.too_deep = true;
            return None;
        }
        let lead = if shape == Shape::Step { duration } else { Micros::ZERO };
        let start = self.place(clock, head.start_clock, lead, *parent) - lead;
        let fields_at = offset + line.len() - rest.len();
        if let Some(parent) = parent.filter(|_| shape == Shape::Step) {
            self.items[parent].has_steps = true;
        }
        let (name, fields) = (offset..offset + name.len(), fields_at..fields_at + fields.len());
        self.items.push(Item {
            shape,
            depth,
            parent: *parent,
            name,
            fields,
            start,
            end: start + duration,
            has_steps: false,
        });
        if shape == Shape::Span {
            *parent = Some(self.items.len() - 1);
        }
        for _ in 0..closings {
            *parent = self.items[(*parent)?].parent;
        }
        Some(())
    }

    /// The offset of a printed clock, which has at least `lead` before it.
    fn place(&self, clock: Option<Micros>, start_clock: Option<Micros>, lead: Micros, parent: Option<usize>) -> Micros {
        let previous = self.items.last().map(|item| if item.shape == Shape::Step { item.end } else { item.start });
        let earliest = previous.or(parent.map(|parent| self.items[parent].start)).unwrap_or_default() + lead;
        let Some((clock, start_clock)) = clock.zip(start_clock) else { return earliest };
        let offset = clock - start_clock + if clock < start_clock { Micros::DAY } else { Micros::ZERO };
        if lead - ROUNDING <= offset && offset <= self.total + ROUNDING {
            return offset.max(lead);
        }
        // 1.19 to 1.21 print 00 for the seconds, so only the milliseconds can be trusted.
        let later = Micros((offset - earliest + ROUNDING).0.rem_euclid(Micros::SECOND.0)) - ROUNDING;
        if earliest + later <= self.total + ROUNDING { earliest + later.max(Micros::ZERO) } else { earliest }
    }

    /// `[CUMULATIVE] [STEP] TEXT`: every step before 1.19, and the END line of any version.
    fn read_timed_line(&mut self, line: &[u8], offset: usize) -> Option<()> {
        let (end, rest) = stamp::leading_duration(line.strip_prefix(b"[")?)?;
        let (step, rest) = words::split_at_first(rest.strip_prefix(b"] [")?, |word| words::equal(word, b']'));
        let name = rest.strip_prefix(b"] ")?;
        if name.starts_with(b"END") {
            if (end - self.total).abs() < ROUNDING {
                self.total = end;
            }
            return Some(());
        }
        let (name_at, line_end) = (offset + line.len() - name.len(), offset + trim_end(first_line(line)).len());
        let (name, fields, start) = (name_at.min(line_end)..line_end, line_end..line_end, end - stamp::duration(step)?);
        self.items.push(Item {
            shape: Shape::Step,
            depth: 0,
            parent: None,
            name,
            fields,
            start,
            end,
            has_steps: false,
        });
        Some(())
    }
}

/// Fields, duration, clock and the number of spans that the line closes.
#[inline(always)]
fn item_timing(text: &[u8]) -> Option<(&[u8], Micros, Option<Micros>, usize)> {
    let closings = text.iter().rev().take_while(|&&byte| byte == b']').count();
    let (rest, clock) = last_group(&text[..text.len() - closings])?;
    let rest = rest.trim_ascii_end();
    let space = rest.iter().rposition(|&byte| byte == b' ')?;
    // A negative step, which -v=4 can show, took no time.
    let duration = stamp::duration(&rest[space + 1..]).unwrap_or_default();
    Some((&rest[..space], duration, stamp::clock(clock).map(|(clock, _)| clock), closings))
}

/// The keys that fields are split on, since a value may hold commas and colons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    AuditId,
    Client,
    Error,
    StorageKey,
    Limit,
    Namespace,
    Resource,
    Type,
    Url,
    UserAgent,
    Verb,
    Webhook,
    Unused,
}

/// The key that the text starts with, and its length with the colon.
#[inline(always)]
fn key_at(text: &[u8]) -> Option<(Key, usize)> {
    macro_rules! first_of {
        ($($name:literal => $key:ident),*) => {{
            $(if text.starts_with(concat!($name, ":").as_bytes()) {
                return Some((Key::$key, $name.len() + 1));
            })*
            None
        }};
    }
    match text.first()? {
        b'a' => first_of!("accept" => Unused, "audit-id" => AuditId, "api-group" => Unused, "api-version" => Unused),
        b'c' => first_of!("client" => Client, "configuration" => Unused, "continue" => Unused, "count" => Unused),
        b'e' => first_of!("err" => Error, "error" => Error, "encoder" => Unused),
        b'k' => first_of!("key" => StorageKey),
        b'l' => first_of!("limit" => Limit, "len" => Unused),
        b'n' => first_of!("name" => Unused, "namespace" => Namespace),
        b'p' => first_of!("protocol" => Unused),
        b'r' => {
            first_of!("resource" => Resource, "resourceVersion" => Unused, "resourceVersionMatch" => Unused, "resource-version" => Unused)
        }
        b's' => first_of!("scope" => Unused, "subresource" => Unused, "size" => Unused),
        b't' => first_of!("type" => Type),
        b'u' => first_of!("url" => Url, "user-agent" => UserAgent),
        b'v' => first_of!("verb" => Verb),
        b'w' => first_of!("webhook" => Webhook, "writer" => Unused),
        _ => {
            first_of!("operation" => Unused, "UID" => Unused, "method" => Unused, "mediaType" => Unused, "firstWrite" => Unused)
        }
    }
}

#[inline(always)]
pub fn for_each_field<'a>(fields: &'a [u8], mut visit: impl FnMut(Key, &'a [u8])) {
    let fields = fields.trim_ascii_start();
    let (mut key, mut value_at) = key_at(fields).unwrap_or((Key::Unused, 0));
    let mut at = value_at;
    loop {
        let (passed, rest) = words::split_at_first(&fields[at..], |word| words::equal(word, b','));
        at += passed.len() + 1;
        let next = rest.get(1..).map(key_at);
        if let None | Some(Some(_)) = next {
            visit(key, &fields[value_at..at - 1]);
        }
        match next {
            None => return,
            Some(None) => {}
            Some(Some((next, len))) => (key, value_at, at) = (next, at + len, at + len),
        }
    }
}

pub fn field(fields: &[u8], wanted: Key) -> Option<&[u8]> {
    let mut found = None;
    for_each_field(fields, |key, value| found = found.or((key == wanted).then_some(value)));
    found
}

/// The error that a step reports.
#[inline]
pub fn error(fields: &[u8]) -> Option<&[u8]> {
    field(fields, Key::Error).filter(|&error| error != b"<nil>" && !error.is_empty())
}
