//! The form of a stream, decided once from its first bytes.

use chrono::Datelike;

use super::boundary::Layout;
use super::clean::clean;
use super::lines::Lines;
use super::message::Message;
use super::prefix::Prefix;
use super::section;
use super::unwrap::{Fragment, Unwrapped, Wrappers};
use crate::base::bytes::{at_most, split_lines, trim_end};
use crate::syntax::klog;
use crate::time::calendar::YearAndZone;
use crate::time::stamp::{Dated, Stamp};
use crate::time::zone::Zone;
use crate::time::{Micros, Time};

/// How much of a stream is sampled. It is fixed, so that the way a stream arrives cannot change its form.
pub const SAMPLE_BYTES: usize = 1 << 20;
/// This many lines with a header are enough to learn from.
const SAMPLE_RECORDS: usize = 400;

/// How a stream's records are wrapped and separated, and what is known about its clock.
#[derive(Clone, Debug, Default)]
pub struct Form {
    pub layout: Layout,
    pub wrappers: Wrappers,
    pub year_and_zone: YearAndZone,
    /// The labels that have records in the sample.
    pub labels: Vec<Vec<u8>>,
    /// Whether the sample has records and unwrapping changes nothing, so that the text can be read where it is.
    pub is_bare: bool,
}

impl Form {
    /// Learns from a stream's first bytes. `given` is what the user said about year and zone, which outranks them.
    pub fn of(head: &[u8], given: YearAndZone) -> Self {
        let (wrappers, year_and_zone) = learn_wrappers(head, given);
        let sample = sample_of(head);
        let mut unwrapped = Unwrapped::default();
        unwrapped.fill(&Lines { bytes: sample.to_vec(), starts_mid_line: false, ends_mid_line: true }, &wrappers);
        let labels = labels_with_records(&unwrapped);
        let is_bare = wrappers.prefix.is_none() && !labels.is_empty() && unwrapped.text == sample;
        Self { layout: layout_of(&unwrapped.text), wrappers, year_and_zone, labels, is_bare }
    }
}

/// The part of a stream's form that shows without unwrapping it.
pub fn learn_wrappers(head: &[u8], given: YearAndZone) -> (Wrappers, YearAndZone) {
    let cleaned = clean(sample_of(head));
    let lines = sampled_lines(&cleaned);
    let has_arrow_headings = lines.iter().any(|line| section::arrow_heading(section::without_bullet(line)).is_some());
    let mut wrappers = Wrappers { prefix: Prefix::learn(&lines), has_arrow_headings, zone: Zone::Unknown };

    let found = find_year_and_zone(&lines, &wrappers);
    let year_and_zone = YearAndZone { year: given.year.or(found.year), zone: given.zone.or(found.zone) };
    wrappers.zone = year_and_zone.zone;
    (wrappers, year_and_zone)
}

/// The bytes to learn from. A line that the size limit cuts is left out, unless it is most of them.
fn sample_of(head: &[u8]) -> &[u8] {
    let head = at_most(head, SAMPLE_BYTES);
    if head.len() == SAMPLE_BYTES
        && let Some(newline) = memchr::memrchr(b'\n', head)
        && newline > SAMPLE_BYTES / 2
    {
        return &head[..=newline];
    }
    head
}

/// The labels that have records, in order of first appearance.
fn labels_with_records(unwrapped: &Unwrapped) -> Vec<Vec<u8>> {
    let mut labels: Vec<Vec<u8>> = Vec::new();
    for fragment in &unwrapped.fragments {
        let Fragment::WholeLines { label, opens_record: true, .. } = fragment else { continue };
        let label = unwrapped.label(label);
        if labels.len() < SAMPLE_RECORDS && !labels.iter().any(|known| known == label) {
            labels.push(label.to_vec());
        }
    }
    labels
}

/// Finds the year and zone from a klog header whose instant a wrapper or a JSON record gives.
fn find_year_and_zone(lines: &[&[u8]], wrappers: &Wrappers) -> YearAndZone {
    let mut year_and_zone = YearAndZone::default();
    let mut last_header = Stamp::Missing;
    for line in lines {
        let stripped = wrappers.strip(line);
        let mut json_time = None;
        let message = Message { text: stripped.payload, label: stripped.label, time: &|| stripped.stamp() };
        message.open(&mut |inner, record| {
            json_time = record.map(|record| record.time);
            if year_and_zone.year.is_none()
                && let Some(header) = klog::header(inner.text)
            {
                last_header = header.stamp;
                year_and_zone =
                    (inner.time)().and_then(|written| YearAndZone::between(header.stamp, written)).unwrap_or_default();
            }
        });
        if let Some(time) = json_time {
            return completed_by_json(year_and_zone, last_header, time);
        }
    }
    year_and_zone
}

/// Fills in what is missing from the time of the first JSON record. Without other evidence the zone is UTC.
fn completed_by_json(year_and_zone: YearAndZone, last_header: Stamp, time: Time) -> YearAndZone {
    let instant = Dated { local: time, offset_seconds: Some(0) };
    let implied = YearAndZone::between(last_header, instant).unwrap_or_default();
    let zone = year_and_zone.zone.or(implied.zone).or(Zone::Fixed(Micros::ZERO));
    let year = year_and_zone.year.unwrap_or_else(|| zone.local(time).year());
    YearAndZone { year: Some(year), zone }
}

/// The first lines that are not blank, up to `SAMPLE_RECORDS` that look like records.
fn sampled_lines(text: &[u8]) -> Vec<&[u8]> {
    let mut lines = Vec::new();
    let mut records = 0;
    for line in split_lines(text) {
        if trim_end(line).is_empty() {
            continue;
        }
        if line.ends_with(b"}") || klog::headers_within(line).next().is_some() {
            records += 1;
        }
        if records > SAMPLE_RECORDS {
            break;
        }
        lines.push(line);
    }
    lines
}

/// Flattened text has several headers a line, where an ordinary log only quotes one now and then.
fn layout_of(text: &[u8]) -> Layout {
    let counts: Vec<usize> = sampled_lines(text).iter().map(|line| klog::headers_within(line).count()).collect();
    let headers: usize = counts.iter().sum();
    let lines = counts.iter().filter(|&&count| count > 0).count();
    let is_one_line = lines == 1 && counts.last().is_some_and(|&count| count > 1);
    if headers > 2 * lines || is_one_line { Layout::Flattened } else { Layout::Lines }
}
