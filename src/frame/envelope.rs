//! JSON around a log line (Docker, journald, stern, cloud exports), and klog's own JSON format.

use std::borrow::Cow;
use std::io::Write;

use chrono::Datelike;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::boundary::certain_opening;
use super::prefix::Piece;
use crate::time::stamp::{self, Dated};
use crate::time::zone::{Zone, naive};
use crate::time::{Micros, Time};

/// One JSON object's members, in order, with values unparsed.
pub struct Object<'a>(Vec<(&'a str, &'a str)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::with_capacity(16);
                while let Some((key, value)) = map.next_entry::<&str, &RawValue>()? {
                    members.push((key, value.get()));
                }
                Ok(Object(members))
            }
        }
        deserializer.deserialize_map(Members)
    }
}

/// What an envelope holds.
pub struct Enclosed<'a> {
    pub text: Cow<'a, [u8]>,
    pub label: String,
    pub piece: Option<Piece>,
}

fn unescaped(raw: &str) -> Option<Cow<'_, str>> {
    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str::<String>(raw).ok().map(Cow::Owned) } else { Some(inner.into()) }
}

impl<'a> Object<'a> {
    #[inline]
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_str(std::str::from_utf8(Some(line).filter(|line| line.starts_with(b"{"))?).ok()?).ok()
    }

    #[inline]
    fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| *name == key).map(|&(_, raw)| raw)
    }

    fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        unescaped(self.raw(key)?)
    }

    fn label(&self, keys: &[&str], separator: &str) -> String {
        keys.iter().filter_map(|key| self.text(key)).collect::<Vec<_>>().join(separator)
    }

    pub fn enclosed(&self) -> Option<Enclosed<'a>> {
        let whole = |text: Cow<'a, str>, label: String| {
            let text = match text {
                Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
                Cow::Owned(text) => Cow::Owned(text.into_bytes()),
            };
            Enclosed { text, label, piece: None }
        };
        if let Some(text) = self.text("log") {
            let piece = self
                .raw("stream")
                .map(|stream| Piece { on_stdout: stream == "\"stdout\"", ends_line: text.ends_with('\n') });
            return Some(Enclosed { piece, ..whole(text, String::new()) });
        }
        if let Some(raw) = self.raw("MESSAGE") {
            let label = self.label(&["_HOSTNAME", "SYSLOG_IDENTIFIER"], " ");
            // journald writes bytes that are not printable text as an array.
            return match unescaped(raw) {
                Some(text) => Some(whole(text, label)),
                None => Some(Enclosed { text: serde_json::from_str::<Vec<u8>>(raw).ok()?.into(), label, piece: None }),
            };
        }
        if let Some(properties) = self.raw("properties").and_then(|raw| Object::parse(raw.as_bytes())) {
            return Some(whole(properties.text("log")?, properties.label(&["pod"], "")));
        }
        let label = self.raw("message").map(|_| self.label(&["podName", "containerName", "logStreamName"], "/"))?;
        Some(whole(self.text("message").filter(|_| !label.is_empty())?, label))
    }

    /// When the envelope was written.
    pub fn stamp(&self) -> Option<Dated> {
        let epoch = |micros: i64| Dated { local: Time(micros), offset_seconds: Some(0) };
        let written = || stamp::dated(self.text("time")?.as_bytes()).map(|(dated, _)| dated);
        let journal = || self.text("__REALTIME_TIMESTAMP")?.parse().ok().map(epoch);
        written()
            .or_else(journal)
            .or_else(|| Some(epoch(self.raw("timestamp")?.parse::<i64>().ok()?.checked_mul(1000)?)))
    }

    /// The time of a klog JSON record. Other JSON has none.
    #[inline]
    pub fn klog_time(&self) -> Option<Time> {
        let written: f64 = self.raw("msg").and(self.raw("ts"))?.parse().ok()?;
        // Milliseconds, though the format's documentation shows seconds.
        let micros = if written < 1e11 { written * 1e6 } else { written * 1e3 };
        (0.0..2.5e17).contains(&micros).then(|| Time(micros.round() as i64))
    }

    /// Writes a klog JSON record as klog text, so that one parser and one search serve both.
    pub fn write_as_klog(&self, time: Time, zone: Zone, out: &mut Vec<u8>) {
        write_stamp(if self.raw("v").is_some() { b'I' } else { b'E' }, time + zone.offset_at(time), out);
        let caller = self.raw("caller").unwrap_or_default().trim_matches('"').rsplit('/').next().unwrap_or_default();
        let is_site =
            caller.len() < 200 && caller.ends_with(|last: char| last.is_ascii_digit()) && !caller.contains([' ', ']']);
        out.extend_from_slice(b"       0 ");
        out.extend_from_slice(if is_site { caller } else { "???:1" }.as_bytes());
        out.extend_from_slice(b"] ");
        let others = self.0.iter().filter(|(key, _)| !matches!(*key, "ts" | "caller" | "msg" | "v" | "err"));
        let mut pairs = self.0.iter().filter(|(key, _)| *key == "err").chain(others).peekable();
        let message = self.raw("msg").unwrap_or_default();
        match (pairs.peek().is_none() || message.starts_with("\"Trace[")).then(|| unescaped(message)).flatten() {
            Some(plain) => write_plain_message(plain.trim_end(), out),
            None => write_value(message, out),
        }
        for (key, raw) in pairs {
            out.push(b' ');
            out.extend_from_slice(key.as_bytes());
            out.push(b'=');
            write_value(raw, out);
        }
    }
}

fn write_stamp(letter: u8, local: Time, out: &mut Vec<u8>) {
    let (date, micros) = (naive(local), local.0.rem_euclid(Micros::DAY.0));
    let seconds = micros / 1_000_000;
    let mut stamp = *b"Lmmdd hh:mm:ss.uuuuuu";
    stamp[0] = letter;
    let pairs = [
        (1, date.month().into()),
        (3, date.day().into()),
        (6, seconds / 3600),
        (9, seconds / 60 % 60),
        (12, seconds % 60),
    ];
    for (at, value) in
        pairs.into_iter().chain([(15, micros / 10_000 % 100), (17, micros / 100 % 100), (19, micros % 100)])
    {
        (stamp[at], stamp[at + 1]) = (b'0' + (value / 10) as u8, b'0' + (value % 10) as u8);
    }
    out.extend_from_slice(&stamp);
}

fn write_plain_message(message: &str, out: &mut Vec<u8>) {
    for (index, line) in message.split_inclusive('\n').enumerate() {
        // JSON leaves no doubt that this is one record, whatever its lines look like.
        if index > 0 && certain_opening(line.as_bytes()).is_some() {
            out.push(b'\t');
        }
        out.extend_from_slice(line.as_bytes());
    }
}

fn write_value(raw: &str, out: &mut Vec<u8>) {
    let reference = Object::parse(raw.as_bytes()).filter(|object| object.0.len() == 2);
    if let Some((namespace, name)) = reference.and_then(|object| object.raw("namespace").zip(object.raw("name"))) {
        let _ = write!(out, "\"{}/{}\"", namespace.trim_matches('"'), name.trim_matches('"'));
    } else if let Some(text) = (raw.contains('\\') && raw.contains("\\u")).then(|| unescaped(raw)).flatten() {
        let _ = serde_json::to_writer(out, &text);
    } else {
        out.extend_from_slice(raw.as_bytes());
    }
}
