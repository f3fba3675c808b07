//! `events --format json`: an object on each line.

use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;

use super::json_line::{LogText, write_line};
use crate::analysis::troubles::{Trouble, Troubles};
use crate::index::log::Log;
use crate::index::texts;
use crate::parse::api_path::ApiPath;
use crate::parse::foreign::JsonLine;
use crate::parse::profile::ProfileId;
use crate::parse::record::Kind;
use crate::parse::request::RequestFields;
use crate::store::event::Event;
use crate::store::event_text::EventText;
use crate::store::id::{EventId, SourceId};
use crate::syntax::severity::Severity;
use crate::time::Micros;

#[derive(Serialize)]
struct EventJson<'a> {
    id: usize,
    time: Option<LogText<'a>>,
    severity: Severity,
    source: LogText<'a>,
    file: Option<LogText<'a>>,
    message: LogText<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trouble: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<RequestJson<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cut: bool,
}

/// What one record says of its request.
#[derive(Serialize)]
struct RequestJson<'a> {
    verb: Option<LogText<'a>>,
    resource: Option<LogText<'a>>,
    namespace: Option<LogText<'a>>,
    url: Option<LogText<'a>>,
    user: Option<LogText<'a>>,
    client: Option<LogText<'a>>,
    code: Option<u16>,
    duration_s: Option<f64>,
    audit_id: Option<LogText<'a>>,
}

impl<'a> RequestJson<'a> {
    fn new(event: &Event, fields: &'a RequestFields<'_>, path: &ApiPath<'a>, resource: &'a [u8]) -> Self {
        Self {
            verb: if fields.verb.is_empty() { None } else { known(fields.shown_verb_for(path)) },
            resource: known(resource),
            namespace: known(fields.namespace_for(path)),
            url: known(&fields.url),
            user: known(&fields.user),
            client: known(fields.client()),
            code: fields.status,
            duration_s: event.duration().map(Micros::as_seconds),
            audit_id: known(&fields.audit_id),
        }
    }
}

fn known(value: &[u8]) -> Option<LogText<'_>> {
    if value.is_empty() { None } else { Some(LogText(value)) }
}

/// Writes the events at these positions of the timeline. `troubles` are those of the whole log.
pub fn write_json(
    log: &Log,
    troubles: &Troubles,
    positions: impl Iterator<Item = usize> + Send,
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let new_formatter = || {
        let mut lookup = TroubleLookup { log, troubles, without_trouble: None };
        move |id, text: EventText<'_>, line: &mut Vec<u8>| write_event(log, id, text, lookup.trouble_of(id), line)
    };
    texts::write_each_with(log, positions, new_formatter, out)
}

/// Finds the troubles of events that follow each other. Most have none, and one search shows that of a whole run.
struct TroubleLookup<'a> {
    log: &'a Log,
    troubles: &'a Troubles,
    /// The source and the ordinals of the run that was found last.
    without_trouble: Option<(SourceId, Range<u32>)>,
}

impl<'a> TroubleLookup<'a> {
    fn trouble_of(&mut self, id: EventId) -> Option<&'a Trouble> {
        if let Some((source, ordinals)) = &self.without_trouble
            && *source == id.source
            && ordinals.contains(&id.ordinal)
        {
            return None;
        }
        let next_line = self.log.source(id).index.troubles.first_line_from(id.ordinal).unwrap_or(u32::MAX);
        if next_line == id.ordinal {
            return self.troubles.trouble_of(self.log, id);
        }
        self.without_trouble = Some((id.source, id.ordinal..next_line));
        None
    }
}

fn write_event(
    log: &Log,
    id: EventId,
    text: EventText<'_>,
    trouble: Option<&Trouble>,
    out: &mut Vec<u8>,
) -> io::Result<()> {
    let event = log.event(id);
    // The traces of the server's own work, such as a reflector's, have no profile.
    let is_own_work = event.kind == Kind::Trace && event.profile == ProfileId::NONE;
    let (site, message) = text.site_and_message();
    let fields = if is_own_work { None } else { RequestFields::of(text.kind, message) };
    let path = fields.as_ref().map(|fields| ApiPath::of(&fields.url)).unwrap_or_default();
    let resource = fields.as_ref().map(|fields| fields.resource_for(&path)).unwrap_or_default();
    let time = event.own_time().map(|time| log.zone_of(id).iso(time));
    let message = text.restore(message);
    let object = EventJson {
        id: log.number(id),
        time: time.as_ref().map(|time| LogText(time.as_bytes())),
        severity: event.severity(),
        source: LogText(log.source(id).label.as_bytes()),
        file: site.as_deref().map(LogText),
        message: LogText(&message),
        summary: summary(text),
        trouble: trouble.map(|trouble| &*log.trouble_rules.kind_of(trouble.rule).name),
        request: fields.as_ref().map(|fields| RequestJson::new(&event, fields, &path, &resource)),
        cut: event.is_oversized(),
    };
    write_line(&object, out)
}

/// The `msg` of an etcd JSON line.
fn summary(text: EventText<'_>) -> Option<String> {
    if text.kind != Kind::Foreign {
        return None;
    }
    let message = JsonLine::parse(text.raw)?.msg;
    if message.is_empty() { None } else { Some(message.to_string()) }
}
