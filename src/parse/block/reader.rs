//! Decides what kind of record a text is, and reads it.

use memchr::memmem::Finder;

use super::failures::{self, FailureCache};
use super::known_messages::KnownMessages;
use super::known_requests::KnownRequests;
use super::output::Output;
use super::requests;
use super::troubles;
use crate::base::bytes::contains;
use crate::frame::gap::Gap;
use crate::parse::foreign::{self, JsonLine};
use crate::parse::markers::Marker;
use crate::parse::milestones::MilestoneRules;
use crate::parse::parsed::{Detail, Parsed};
use crate::parse::record::{FoldReason, Kind, Record};
use crate::parse::trace::{self, Body, Head};
use crate::parse::trouble::matcher::TroubleMatcher;
use crate::parse::trouble::rules::TroubleRules;
use crate::parse::{folding, http, timeout, webhook};
use crate::syntax::klog;
use crate::syntax::severity::Severity;
use crate::time::stamp::Stamp;

/// Reads one record after another, and holds the caches and buffers that they share.
pub struct RecordReader<'a> {
    milestones: &'a MilestoneRules,
    troubles: TroubleMatcher<'a>,
    failures: FailureCache,
    messages: KnownMessages,
    requests: KnownRequests,
    webhook_finder: Finder<'static>,
    /// The buffer for the body of the trace that is being read.
    body: Body,
    /// Whether a trace of this block has given a date. One to a block is enough.
    has_date: bool,
}

impl<'a> RecordReader<'a> {
    pub fn new(rules: &'a MilestoneRules, trouble_rules: &'a TroubleRules) -> Self {
        Self {
            milestones: rules,
            troubles: TroubleMatcher::new(trouble_rules),
            failures: FailureCache::default(),
            messages: KnownMessages::default(),
            requests: KnownRequests::default(),
            webhook_finder: Finder::new(webhook::WEBHOOK_SUBSTRING),
            body: Body::default(),
            has_date: false,
        }
    }

    pub fn start_block(&mut self, parsed: &mut Parsed) {
        self.messages.start_block(parsed);
        self.has_date = false;
    }

    /// Completes a record of which only the opening has been read.
    #[inline]
    pub fn read(&mut self, record: &mut Record, text: &[u8], output: &mut Output<'_>) {
        match record.kind {
            Kind::Crash => record.marker = Some(Marker::Fatal),
            Kind::Plain => read_foreign(record, text, &self.webhook_finder, &mut self.troubles, output),
            _ => return self.read_klog(record, text, output),
        }
        self.read_trouble(record, text, output);
    }

    #[inline]
    fn read_klog(&mut self, record: &mut Record, text: &[u8], output: &mut Output<'_>) {
        let header_len = (record.message_start - record.start) as usize;
        let message = text.get(header_len..).unwrap_or_default();
        let mut head = None;
        if message.starts_with(b"Trace[") {
            head = trace::head(message);
            if head.is_none_or(|head| head.total.is_none()) && trace::names_total(message) {
                output.add_detail(Detail::UntimedTrace);
            }
        }
        if let Some(head) = head {
            record.kind = Kind::Trace;
            self.read_date(&head, output);
            requests::read_trace(record, message, &head, &mut self.body, &mut self.requests, output);
            self.read_failure(record, message, output);
            self.read_trouble(record, text, output);
        } else if http::is_request_line(message) {
            record.kind = Kind::Http;
            self.read_request_line(record, text, message, output);
        } else {
            let key = self.messages.key(record, text);
            if !self.messages.recall(key, record, output) {
                let first_detail = output.parsed.details.len();
                self.read_message(record, text, message, output);
                self.messages.remember(key, record, output.parsed, first_detail);
            }
        }
    }

    #[inline]
    fn read_request_line(&mut self, record: &mut Record, text: &[u8], message: &[u8], output: &mut Output<'_>) {
        let response = requests::read_http(record, message, &mut self.requests, output);
        // An error that the line quotes comes after its status.
        if http::final_status(message).is_none() {
            self.read_failure(record, message, output);
        }
        if record.reports_webhook || record.severity != Severity::Info {
            self.read_trouble(record, text, output);
        } else if let Some((status, client)) = response
            && let Some(line) = self.troubles.of_response(status, client)
        {
            output.add_detail(Detail::Trouble(line));
        }
    }

    /// Notes the failed webhook call that a message reports, if any.
    #[inline]
    fn read_failure(&mut self, record: &mut Record, message: &[u8], output: &mut Output<'_>) {
        let gist = klog::gist(message);
        let may_report_failure = self.webhook_finder.find(message).is_some() || webhook::is_match_condition_error(gist);
        if may_report_failure && let Some(failure) = self.failures.read(gist, output.interner) {
            record.reports_webhook = true;
            output.add_detail(Detail::Failure(failure));
        }
    }

    /// Notes the trouble that a record is a line of, once the rest of it has been read.
    #[inline]
    fn read_trouble(&mut self, record: &Record, text: &[u8], output: &mut Output<'_>) {
        if let Some(line) = troubles::read(&mut self.troubles, record, text, &self.body, output.parsed) {
            output.add_detail(Detail::Trouble(line));
        }
    }

    /// Notes the first date that a trace gives, since klog headers have no year.
    #[inline]
    fn read_date(&mut self, head: &Head<'_>, output: &mut Output<'_>) {
        if !self.has_date
            && let Some(date) = head.date()
        {
            self.has_date = true;
            output.add_detail(Detail::Date(date));
        }
    }

    /// Reads a klog record that is neither a trace nor a request line.
    #[inline(never)]
    fn read_message(&mut self, record: &mut Record, text: &[u8], message: &[u8], output: &mut Output<'_>) {
        let header = &text[..text.len() - message.len()];
        let gist = klog::gist(message);
        record.marker = marker_of(record.severity, header, gist);
        if let Some(marker) = record.marker {
            record.fold_reason = folding::reason(marker, record.severity, gist);
        } else if let Some(line) = timeout::line(gist) {
            output.add_detail(Detail::Timeout(line));
        }
        self.milestones.for_each_match(message, output.interner, |found| {
            output.parsed.details.push((output.record_index, Detail::MilestoneMatch(found)));
        });
        self.read_failure(record, message, output);
        self.read_trouble(record, text, output);
    }
}

/// The marker of a message, corrected by what its header says.
#[inline]
fn marker_of(severity: Severity, header: &[u8], gist: &[u8]) -> Option<Marker> {
    if severity == Severity::Fatal {
        return Some(Marker::Fatal);
    }
    let marker = Marker::of(gist)?;
    // The controller manager logs its version in the same words as the apiserver.
    if marker == Marker::Version && contains(header, " controllermanager.go:") {
        return Some(Marker::OtherComponent);
    }
    Some(marker)
}

/// Reads a line that is not klog. Without a time it stays plain.
fn read_foreign(
    record: &mut Record,
    text: &[u8],
    webhook_finder: &Finder<'_>,
    troubles: &mut TroubleMatcher<'_>,
    output: &mut Output<'_>,
) {
    let json = JsonLine::parse(text);
    let line = match &json {
        Some(json) => json.line(),
        None => foreign::text_line(text),
    };
    let Some(line) = line else {
        let Some(gap) = Gap::marked_by(text) else {
            record.fold_reason = FoldReason::Routine;
            return;
        };
        output.add_detail(Detail::Gap);
        if gap == Gap::Start {
            record.marker = Some(Marker::Restarted);
        }
        return;
    };
    record.kind = Kind::Foreign;
    record.severity = line.severity;
    record.stamp = Stamp::Dated(line.stamp);
    record.message_start += line.message_start as u32;
    if let Some((warning, took)) = line.etcd_warning {
        output.add_detail(Detail::Etcd(warning, took));
    } else if line.severity == Severity::Fatal {
        record.marker = Some(Marker::Fatal);
    }
    if let Some(json) = &json
        && json.is_audit()
    {
        record.kind = Kind::Audit;
        if json.is_earlier_stage() {
            record.fold_reason = FoldReason::Routine;
        }
        if let Some((status, user)) = json.response()
            && let Some(line) = troubles.of_response(status, &user.bytes())
        {
            output.add_detail(Detail::Trouble(line));
        }
        let Some(duration) = json.duration(line.stamp) else { return };
        if webhook_finder.find(text).is_some() {
            failures::read_audited(record, text, output);
        }
        requests::read_audit(record, json, duration, output);
    }
}
