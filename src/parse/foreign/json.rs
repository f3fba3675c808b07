//! Foreign lines in JSON: zap's records, as etcd writes them, and audit events.

use super::line::{EtcdWarning, Line, severity_named};
use crate::base::bytes::number;
use crate::frame::json_cursor::{self, JsonCursor};
use crate::frame::json_object::JsonText;
use crate::parse::request::RequestFields;
use crate::parse::split::{Split, TimeUse};
use crate::syntax::severity::Severity;
use crate::time::Micros;
use crate::time::stamp::{self, Dated};

/// The first two members of an audit event, as the apiserver writes them.
const AUDIT_OPENING: &[u8] = br#"{"kind":"Event","apiVersion":"audit.k8s.io/v1""#;
/// What starts the key of each annotation in which an audit event says where its time went.
const LATENCY_PREFIX: &[u8] = b"apiserver.latency.k8s.io/";
/// How those keys end, in the order in which they get their share of the request's time.
const LATENCIES: [(&[u8], TimeUse); 5] = [
    (b"mutating-webhook", TimeUse::Webhook),
    (b"validating-webhook", TimeUse::Webhook),
    (b"etcd", TimeUse::Storage),
    (b"serialize-response-object", TimeUse::Other),
    (b"apf-queue-wait", TimeUse::Other),
];

/// How far a request had come when an audit event was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// A later event of the same request is to come.
    Earlier,
    Complete,
    Panic,
    Unknown,
}

/// The members that are read from a zap record or an audit event. Those that a line lacks are empty.
#[derive(Debug, Default)]
pub struct JsonLine<'a> {
    level: JsonText<'a>,
    ts: JsonText<'a>,
    pub msg: JsonText<'a>,
    /// The error that a zap line is about.
    pub error: JsonText<'a>,
    /// The source file and line that logged it.
    pub caller: JsonText<'a>,
    /// The duration that an etcd warning names.
    pub took: JsonText<'a>,
    audit_id: JsonText<'a>,
    stage: Option<Stage>,
    verb: JsonText<'a>,
    request_uri: JsonText<'a>,
    username: JsonText<'a>,
    user_agent: JsonText<'a>,
    /// An array, as written.
    source_ips: &'a [u8],
    code: Option<u16>,
    request_received_timestamp: JsonText<'a>,
    stage_timestamp: JsonText<'a>,
    /// An object, as written. Only a slow request's is read.
    annotations: &'a [u8],
}

impl<'a> JsonLine<'a> {
    /// Reads a line, if it is a JSON object.
    #[inline]
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let mut json = Self::default();
        match JsonCursor::after(line, AUDIT_OPENING) {
            Some(mut cursor) => {
                json.read_in_usual_order(&mut cursor)?;
                cursor.finish_line(|key, value| json.read_member(key, value))?;
            }
            None => JsonCursor::read_line(line, |key, value| json.read_member(key, value))?,
        }
        Some(json)
    }

    /// Reads the members of an audit event for as long as they come as the apiserver writes them.
    #[inline(always)]
    fn read_in_usual_order(&mut self, cursor: &mut JsonCursor<'a>) -> Option<()> {
        self.read_if_next(br#","level":"#, cursor)?;
        self.read_if_next(br#","auditID":"#, cursor)?;
        self.read_if_next(br#","stage":"#, cursor)?;
        self.read_if_next(br#","requestURI":"#, cursor)?;
        self.read_if_next(br#","verb":"#, cursor)?;
        if cursor.take_text(br#","user":{"username":"#) {
            self.read_user_member(b"username", cursor)?;
            if cursor.take_text(br#","groups":"#) {
                cursor.skip()?;
            }
            cursor.later_members(|key, value| self.read_user_member(key, value))?;
        }
        self.read_if_next(br#","impersonatedUser":"#, cursor)?;
        self.read_if_next(br#","sourceIPs":"#, cursor)?;
        self.read_if_next(br#","userAgent":"#, cursor)?;
        self.read_if_next(br#","objectRef":"#, cursor)?;
        if cursor.take_text(br#","responseStatus":{"metadata":{},"code":"#) {
            self.read_status_member(b"code", cursor)?;
            cursor.later_members(|key, value| self.read_status_member(key, value))?;
        }
        self.read_if_next(br#","requestReceivedTimestamp":"#, cursor)?;
        self.read_if_next(br#","stageTimestamp":"#, cursor)?;
        self.read_if_next(br#","annotations":"#, cursor)
    }

    /// `opening` is `,"KEY":`.
    #[inline(always)]
    fn read_if_next(&mut self, opening: &'static [u8], cursor: &mut JsonCursor<'a>) -> Option<()> {
        if !cursor.take_text(opening) {
            return Some(());
        }
        self.read_member(&opening[2..opening.len() - 2], cursor)
    }

    #[inline(always)]
    fn read_member(&mut self, key: &[u8], value: &mut JsonCursor<'a>) -> Option<()> {
        match key {
            b"user" => return value.members(|key, value| self.read_user_member(key, value)),
            b"responseStatus" => return value.members(|key, value| self.read_status_member(key, value)),
            _ => {}
        }
        let raw = value.raw()?;
        let text = JsonText::new(raw);
        match key {
            b"level" => self.level = text,
            b"ts" => self.ts = text,
            b"msg" => self.msg = text,
            b"error" => self.error = text,
            b"caller" => self.caller = text,
            b"took" => self.took = text,
            b"auditID" => self.audit_id = text,
            b"stage" => self.stage = Stage::named(&text.bytes()),
            b"verb" => self.verb = text,
            b"requestURI" => self.request_uri = text,
            b"userAgent" => self.user_agent = text,
            b"sourceIPs" => self.source_ips = raw,
            b"requestReceivedTimestamp" => self.request_received_timestamp = text,
            b"stageTimestamp" => self.stage_timestamp = text,
            b"annotations" => self.annotations = raw,
            _ => {}
        }
        Some(())
    }

    #[inline(always)]
    fn read_user_member(&mut self, key: &[u8], value: &mut JsonCursor<'a>) -> Option<()> {
        let raw = value.raw()?;
        if key == b"username" {
            self.username = JsonText::new(raw);
        }
        Some(())
    }

    #[inline(always)]
    fn read_status_member(&mut self, key: &[u8], value: &mut JsonCursor<'a>) -> Option<()> {
        let raw = value.raw()?;
        if key == b"code" {
            self.code = number(raw).and_then(|code| code.try_into().ok());
        }
        Some(())
    }

    pub fn is_audit(&self) -> bool {
        !self.audit_id.is_empty() && self.stage.is_some()
    }

    /// Whether a later event of the same request is to come.
    pub fn is_earlier_stage(&self) -> bool {
        self.stage == Some(Stage::Earlier)
    }

    /// The status that an audited request ended with, and its user, or without one its client.
    pub fn response(&self) -> Option<(u16, JsonText<'a>)> {
        if self.stage != Some(Stage::Complete) {
            return None;
        }
        let sender = if self.username.is_empty() { self.user_agent } else { self.username };
        Some((self.code?, sender))
    }

    /// What the line has in common with other foreign lines, if it has a time.
    #[inline]
    pub fn line(&self) -> Option<Line> {
        if self.is_audit() {
            let stamp = dated(self.stage_timestamp)?;
            return Some(Line { stamp, severity: Severity::Info, message_start: 0, etcd_warning: None });
        }
        let stamp = dated(self.ts)?;
        let took = stamp::duration(&self.took.bytes()).unwrap_or_default();
        let etcd_warning = EtcdWarning::of(&self.msg.bytes()).map(|warning| (warning, took));
        Some(Line { stamp, severity: severity_named(&self.level.bytes()), message_start: 0, etcd_warning })
    }

    /// The duration of an audited request, if it has ended. `logged` is the time of the event.
    #[inline]
    pub fn duration(&self, logged: Dated) -> Option<Micros> {
        if !matches!(self.stage, Some(Stage::Complete | Stage::Panic)) {
            return None;
        }
        let received = dated(self.request_received_timestamp)?.utc()?;
        let duration = logged.utc()? - received;
        if duration < Micros::ZERO {
            return None;
        }
        Some(duration)
    }

    /// Where the time of an audited request went, as far as its annotations say.
    pub fn split(&self, total: Micros) -> Split {
        let mut times = [Micros::ZERO; LATENCIES.len()];
        JsonCursor::read_line(self.annotations, |key, value| {
            let text = JsonText::new(value.raw()?);
            // Some exports escape the slash in a key.
            let key: Vec<u8> = key.iter().copied().filter(|&byte| byte != b'\\').collect();
            if let Some(name) = key.strip_prefix(LATENCY_PREFIX)
                && let Some(index) = LATENCIES.iter().position(|(known, _)| *known == name)
            {
                times[index] = stamp::duration(&text.bytes()).unwrap_or_default();
            }
            Some(())
        });
        let mut split = Split::default();
        for ((_, spent), time) in LATENCIES.into_iter().zip(times) {
            split.assign(spent, time, total);
        }
        split
    }

    /// The request that an audit event describes.
    #[inline]
    pub fn request_fields(&self) -> RequestFields<'a> {
        let address = json_cursor::first_element(self.source_ips).unwrap_or_default();
        RequestFields {
            name: b"audit",
            verb: self.verb.bytes(),
            url: self.request_uri.bytes(),
            user: self.username.bytes(),
            user_agent: self.user_agent.bytes(),
            audit_id: self.audit_id.bytes(),
            address: JsonText::new(address).bytes(),
            status: self.code,
            names_request: true,
            ..RequestFields::default()
        }
    }
}

impl Stage {
    #[inline]
    fn named(name: &[u8]) -> Option<Self> {
        match name {
            b"" => None,
            b"RequestReceived" | b"ResponseStarted" => Some(Self::Earlier),
            b"ResponseComplete" => Some(Self::Complete),
            b"Panic" => Some(Self::Panic),
            _ => Some(Self::Unknown),
        }
    }
}

#[inline(always)]
fn dated(text: JsonText<'_>) -> Option<Dated> {
    stamp::dated(&text.bytes()).map(|(dated, _)| dated)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::foreign::AuditEvent;

    const EVENT: &str = concat!(
        r#"{"kind":"Event","auditID":"a1","stage":"ResponseComplete","requestURI":"/api/v1/pods?a=1\u0026b=\"}","#,
        r#""verb":"list","user":{"extra":{"username":["x"]},"username":"é\\"},"impersonatedUser":{"username":"y"},"#,
        r#""sourceIPs":["192.0.2.1","192.0.2.2"],"responseStatus":{"details":{"code":1},"code":429},"#,
        r#""requestObject":{"verb":"no","items":[[],{}]},"requestReceivedTimestamp":"2026-01-01T00:00:00.000000Z","#,
        r#""stageTimestamp":"2026-01-01T00:00:02.000000Z","annotations":{"apiserver.latency.k8s.io/etcd":"1.5s"}}"#,
    );

    #[test]
    fn an_event_reads_as_a_full_parser_reads_it_however_it_is_spelt() {
        let spaced = serde_json::to_string_pretty(&EVENT.parse::<serde_json::Value>().unwrap()).unwrap();
        for line in [EVENT.to_owned(), spaced.replace('\n', " "), EVENT.replace('/', r"\/")] {
            let full = AuditEvent::parse(line.as_bytes()).unwrap();
            let json = JsonLine::parse(line.as_bytes()).unwrap();
            let fields = json.request_fields();
            assert_eq!(*fields.url, *full.request_uri.as_bytes());
            assert_eq!(*fields.verb, *full.verb.as_bytes());
            assert_eq!(*fields.user, *full.user.unwrap().username.as_bytes());
            assert_eq!(*fields.address, *full.source_ips[0].as_bytes());
            assert_eq!(fields.status, Some(429));
            let total = json.duration(json.line().unwrap().stamp).unwrap();
            assert_eq!(total, Micros::seconds(2));
            let storage = json.split(total).part(TimeUse::Storage, total);
            assert!((storage - Micros::millis(1500)).abs() < Micros::millis(1), "{line}");
        }
    }

    #[test]
    fn the_usual_order_is_read_as_any_other() {
        let members = [
            r#""level":"Metadata""#,
            r#""auditID":"a1""#,
            r#""stage":"ResponseComplete""#,
            r#""requestURI":"/api""#,
            r#""verb":"get""#,
            r#""user":{"username":"alice","groups":["a"],"extra":{"username":["x"]}}"#,
            r#""sourceIPs":["192.0.2.1"]"#,
            r#""userAgent":"tool""#,
            r#""objectRef":{"verb":"}"}"#,
            r#""responseStatus":{"metadata":{},"code":201}"#,
            r#""requestObject":{}"#,
            r#""requestReceivedTimestamp":"2026-01-01T00:00:00Z""#,
            r#""stageTimestamp":"2026-01-01T00:00:01Z""#,
            r#""annotations":{"a":"b"}"#,
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let kept = members.iter().filter(|_| random.u8(..8) > 0);
            let mut rest = kept.fold(String::new(), |rest, member| rest + "," + member) + "}";
            if random.u8(..4) == 0 {
                rest.remove(random.usize(..rest.len()));
            }
            let read = |opening: &[u8]| format!("{:?}", JsonLine::parse(&[opening, rest.as_bytes()].concat()));
            assert_eq!(read(AUDIT_OPENING), read(br#"{"kind":"Event""#), "{rest}");
        }
    }

    #[test]
    fn an_event_that_is_cut_or_runs_into_the_next_is_not_read() {
        for cut in 0..EVENT.len() {
            let start = &EVENT.as_bytes()[..cut];
            assert!(JsonLine::parse(start).is_none(), "{cut}");
        }
        assert!(JsonLine::parse(EVENT.repeat(2).as_bytes()).is_none());
    }
}
