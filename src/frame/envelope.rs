//! JSON around a log line: Docker, journald, stern and cloud exports.

use std::borrow::Cow;

use super::members::{self, Member};
use super::prefix::Piece;
use crate::base::bytes::number;
use crate::time::Time;
use crate::time::stamp::{self, Dated};

/// One JSON object's members, in order.
pub struct Object<'a>(pub Vec<Member<'a>>);

/// What an envelope holds.
pub struct Enclosed<'a> {
    pub text: Cow<'a, [u8]>,
    pub label: Vec<u8>,
    pub piece: Option<Piece>,
}

impl<'a> Object<'a> {
    #[inline]
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        members::members(line).map(Self)
    }

    #[inline(always)]
    pub fn raw(&self, key: &str) -> Option<&'a [u8]> {
        self.0.iter().find(|(name, _)| *name == key.as_bytes()).map(|&(_, raw)| raw)
    }

    fn text(&self, key: &str) -> Option<Cow<'a, [u8]>> {
        members::text(self.raw(key)?)
    }

    fn label(&self, keys: &[&str], separator: u8) -> Vec<u8> {
        keys.iter().filter_map(|key| self.text(key)).collect::<Vec<_>>().join(&separator)
    }

    pub fn enclosed(&self) -> Option<Enclosed<'a>> {
        let whole = |text: Cow<'a, [u8]>, label: Vec<u8>| Some(Enclosed { text, label, piece: None });
        if let Some(text) = self.text("log") {
            let piece = self
                .raw("stream")
                .map(|stream| Piece { on_stdout: stream == b"\"stdout\"", ends_line: text.ends_with(b"\n") });
            return Some(Enclosed { text, label: Vec::new(), piece });
        }
        if let Some(raw) = self.raw("MESSAGE") {
            // journald writes bytes that are not printable text as an array.
            let text = members::text(raw).or_else(|| serde_json::from_slice::<Vec<u8>>(raw).ok().map(Cow::Owned))?;
            return whole(text, self.label(&["_HOSTNAME", "SYSLOG_IDENTIFIER"], b' '));
        }
        if let Some(properties) = self.raw("properties").and_then(Object::parse) {
            return whole(properties.text("log")?, properties.label(&["pod"], b' '));
        }
        let (text, label) = (self.text("message")?, self.label(&["podName", "containerName", "logStreamName"], b'/'));
        if label.is_empty() { None } else { whole(text, label) }
    }

    /// When the envelope was written.
    pub fn stamp(&self) -> Option<Dated> {
        let epoch = |micros: i64| Dated { local: Time(micros), offset_seconds: Some(0) };
        let written = || stamp::dated(&self.text("time")?).map(|(dated, _)| dated);
        let journal = || number(&self.text("__REALTIME_TIMESTAMP")?).map(epoch);
        written().or_else(journal).or_else(|| number(self.raw("timestamp")?)?.checked_mul(1000).map(epoch))
    }
}
