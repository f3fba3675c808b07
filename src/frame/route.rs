//! Sends unwrapped text to the source it belongs to, joining lines that a runtime split.

use enum_map::EnumMap;
use foldhash::HashMap;

use super::clean::clean;
use super::form::Form;
use super::line_part::{LinePart, StdStream};
use super::message::Message;
use super::section::Heading;
use super::unwrap::{Fragment, Unwrapped, opens_record, write_payload};
use crate::base::bytes::{RECORD_BREAK, lossy, trim_end};
use crate::limits;
use crate::time::clock_note::ClockNote;
use crate::time::stamp::Dated;

/// Takes text for the source with this index and label. Indexes appear in order, from zero.
pub type Sink<'a> = dyn FnMut(usize, &str, Routed<'_>) + 'a;

/// Text on its way to a source.
#[derive(Clone, Copy, Debug)]
pub struct Routed<'a> {
    pub text: &'a [u8],
    /// What the wrapper's time says about the first line.
    pub clock_note: Option<ClockNote>,
}

impl<'a> Routed<'a> {
    fn undated(text: &'a [u8]) -> Self {
        Self { text, clock_note: None }
    }
}

/// The parts of a split line that have arrived so far.
#[derive(Clone, Debug, Default)]
struct SplitLine {
    label: Vec<u8>,
    text: Vec<u8>,
    /// The wrapper's time for the first part.
    time: Option<Dated>,
}

/// Divides one stream into sources, by section title or by label.
#[derive(Clone, Debug, Default)]
pub struct Router {
    /// The label of each source, by index.
    pub labels: Vec<String>,
    /// Whether a heading has been seen.
    pub has_sections: bool,
    /// Whether there were too many labels, so that the last source took the text of the rest.
    pub hit_source_limit: bool,
    /// The index of each label's source.
    sources: HashMap<Vec<u8>, usize>,
    /// The title of the section that is open.
    section: Option<String>,
    /// The source that was last sent text.
    current: Option<usize>,
    /// The unfinished line of each output stream.
    split_lines: EnumMap<StdStream, SplitLine>,
    /// The output stream of the last fragment, if that left its line unfinished.
    unfinished: Option<StdStream>,
}

impl Router {
    /// Sends a batch's text to `sink`. Batches must come in order.
    pub fn route(&mut self, unwrapped: &Unwrapped, form: &Form, sink: &mut Sink<'_>) {
        for fragment in &unwrapped.fragments {
            let unfinished = self.unfinished.take();
            match fragment {
                Fragment::WholeLines { label, text, opens_record, clock_note } => {
                    let routed = Routed { text: &unwrapped.text[text.clone()], clock_note: *clock_note };
                    self.send(unwrapped.label(label), routed, *opens_record, form, sink);
                }
                Fragment::RestOfLine(text) => self.continue_line(unfinished, &unwrapped.text[text.clone()], form, sink),
                Fragment::PartOfLine { label, text, part, time } => {
                    let line = &mut self.split_lines[part.stream];
                    unwrapped.label(label).clone_into(&mut line.label);
                    line.time = line.time.or(*time);
                    self.add_part(*part, &unwrapped.text[text.clone()], form, sink);
                }
                Fragment::Heading(heading) => {
                    self.has_sections = true;
                    self.section = match heading {
                        Heading::Start(title) => Some(title.clone()),
                        Heading::End => None,
                    };
                    self.current = None;
                }
            }
        }
    }

    /// Forgets the lines that wait for their last part.
    pub fn drop_split_lines(&mut self) {
        self.split_lines = EnumMap::default();
    }

    /// Sends the lines whose last part never came.
    pub fn finish(&mut self, form: &Form, sink: &mut Sink<'_>) {
        for stream in [StdStream::Stderr, StdStream::Stdout] {
            if !self.split_lines[stream].text.is_empty() {
                self.add_part(LinePart { stream, ends_line: true }, &[], form, sink);
            }
        }
    }

    /// Sends the rest of a line that two batches share to where its start went.
    fn continue_line(&mut self, unfinished: Option<StdStream>, text: &[u8], form: &Form, sink: &mut Sink<'_>) {
        if let Some(stream) = unfinished {
            let part = LinePart { stream, ends_line: text.ends_with(b"\n") };
            self.add_part(part, text.strip_suffix(b"\n").unwrap_or(text), form, sink);
        } else {
            let source = self.current.unwrap_or_else(|| self.source(b""));
            sink(source, &self.labels[source], Routed::undated(text));
        }
    }

    /// Adds to a split line, and sends it once it is whole or too long to hold.
    fn add_part(&mut self, part: LinePart, text: &[u8], form: &Form, sink: &mut Sink<'_>) {
        let LinePart { stream, ends_line } = part;
        self.split_lines[stream].text.extend_from_slice(text);
        self.unfinished = if ends_line { None } else { Some(stream) };
        if !ends_line && self.split_lines[stream].text.len() <= limits::RECORD_BYTES {
            return;
        }
        let SplitLine { label, text, time } = std::mem::take(&mut self.split_lines[stream]);
        Message { text: &clean(&text), label: &label, time: &|| time }.open(&mut |message, record| {
            let mut line = Vec::new();
            write_payload(message.text, record, form.wrappers.zone, &mut line);
            if !ends_line {
                line.pop();
            }
            let routed = Routed { text: &line, clock_note: message.clock_note(&line) };
            self.send(message.label, routed, opens_record(&line), form, sink);
        });
    }

    /// Sends text to the open section's source, or else to its label's.
    fn send(&mut self, label: &[u8], routed: Routed<'_>, opens_record: bool, form: &Form, sink: &mut Sink<'_>) {
        let has_records =
            opens_record || self.sources.contains_key(label) || form.labels.iter().any(|known| known == label);
        let source = match self.section.clone() {
            Some(title) => self.source(title.as_bytes()),
            None if has_records || self.has_sections => self.source(label),
            None => {
                self.send_stray(label, routed, form, sink);
                return;
            }
        };
        self.current = Some(source);
        sink(source, &self.labels[source], routed);
    }

    /// Sends lines from a program that logs no records, such as systemd, to their neighbours' source.
    fn send_stray(&mut self, label: &[u8], routed: Routed<'_>, form: &Form, sink: &mut Sink<'_>) {
        let first_label = form.labels.first().map_or(label, Vec::as_slice);
        let source = self.current.unwrap_or_else(|| self.source(first_label));
        self.current = Some(source);
        if label.is_empty() || form.labels.is_empty() {
            sink(source, &self.labels[source], routed);
            return;
        }
        for line in routed.text.split_inclusive(|&byte| byte == b'\n').filter(|line| !trim_end(line).is_empty()) {
            sink(source, &self.labels[source], Routed::undated(&[&[RECORD_BREAK], label, b": ", line].concat()));
        }
    }

    /// The index of a label's source, which is added if it is new.
    fn source(&mut self, label: &[u8]) -> usize {
        if let Some(&index) = self.sources.get(label) {
            return index;
        }
        if self.labels.len() == limits::SOURCES_PER_INPUT {
            self.hit_source_limit = true;
        } else {
            self.sources.insert(label.to_vec(), self.labels.len());
            self.labels.push(lossy(label));
        }
        self.labels.len() - 1
    }
}
