//! One event's text, and the parts that are parsed from it on demand.

use std::borrow::Cow;

use crate::base::bytes::{is_blank, lossy};
use crate::parse::record::Kind;
use crate::parse::request::RequestFields;
use crate::parse::{foreign, trace};
use crate::syntax::klog;

/// One event's text, and its parts.
#[derive(Clone, Copy, Debug)]
pub struct EventText<'a> {
    pub kind: Kind,
    /// The whole record, header included.
    pub raw: &'a [u8],
}

impl<'a> EventText<'a> {
    /// The text after the header.
    #[inline]
    pub fn message(&self) -> &'a [u8] {
        let start = if self.kind == Kind::Foreign {
            foreign::text_line(self.raw).map(|line| line.message_start)
        } else if self.kind.is_klog() {
            klog::header(self.raw).map(|header| header.len)
        } else {
            None
        };
        self.raw.get(start.unwrap_or(0)..).unwrap_or_default()
    }

    /// The file and line that logged the event, such as `trace.go:236`.
    pub fn site(&self) -> Option<Cow<'a, [u8]>> {
        if self.kind == Kind::Foreign {
            let caller = foreign::JsonLine::parse(self.raw)?.caller.bytes();
            let file = caller.rsplit(|&byte| byte == b'/').next()?;
            if file.is_empty() {
                return None;
            }
            return Some(Cow::Owned(file.to_vec()));
        }
        known_site(&klog::header(self.raw)?)
    }

    /// Both `site` and `message`, from one reading of a klog header.
    #[inline]
    pub fn site_and_message(&self) -> (Option<Cow<'a, [u8]>>, &'a [u8]) {
        if self.kind.is_klog()
            && let Some(header) = klog::header(self.raw)
        {
            return (known_site(&header), &self.raw[header.len..]);
        }
        (self.site(), self.message())
    }

    /// The fields of the request that the event describes, if it describes one.
    pub fn request_fields(&self) -> Option<RequestFields<'a>> {
        RequestFields::of(self.kind, self.message())
    }

    /// The record as it was logged, with a trace's line breaks restored.
    pub fn restored(&self) -> String {
        lossy(&self.restore(self.raw))
    }

    /// The same as `restored`, without the header.
    pub fn restored_message(&self) -> String {
        lossy(&self.restore(self.message()))
    }

    /// Puts back the line breaks of a flattened trace and drops blank lines. `text` ends with the message.
    pub fn restore(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let text = if self.kind == Kind::Trace { self.with_line_breaks(text) } else { Cow::Borrowed(text) };
        if is_tidy(&text) {
            return text;
        }
        let mut lines = Vec::new();
        for line in text.split(|&byte| byte == b'\n') {
            if !line.iter().all(|&byte| is_blank(byte)) {
                lines.push(line.strip_suffix(b"\r").unwrap_or(line));
            }
        }
        Cow::Owned(lines.join(&b'\n'))
    }

    fn with_line_breaks(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(text);
        let message = self.message();
        let Some(head) = trace::head(message) else { return text };
        let mut from = text.len() - message.len() + 1;
        while let Some(start) = trace::next_line(&text, head.id, from) {
            if matches!(text[start - 1], b' ' | b'\r') {
                text.to_mut()[start - 1] = b'\n';
            }
            from = start + 1;
        }
        text
    }
}

/// A header's file and line, unless klog has marked them as unknown.
#[inline]
fn known_site<'a>(header: &klog::Header<'a>) -> Option<Cow<'a, [u8]>> {
    if header.site.starts_with(b"???") { None } else { Some(header.site.into()) }
}

/// Whether every line ends in something visible, so that none is blank or ends in a carriage return.
fn is_tidy(text: &[u8]) -> bool {
    let mut line_ends = memchr::memchr_iter(b'\n', text).chain([text.len()]);
    line_ends.all(|end| text[..end].last().is_some_and(|&byte| !is_blank(byte)))
}
