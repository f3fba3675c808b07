//! The request lines of `-v=3`.

use super::request::{RequestFields, product};
use crate::base::bytes::{before, contains, first_line, number, split_long_quoted, split_quoted, split_while, unquote};
use crate::base::words;
use crate::syntax::klog;
use crate::time::{Micros, stamp};

/// Recognises both `"HTTP" verb=…` and the older `GET /path: (1.2s) 200 [agent address]`.
#[inline]
pub fn is_request_line(message: &[u8]) -> bool {
    if message.starts_with(b"\"HTTP\" ") {
        return true;
    }
    // A capital in second place rules out nearly every other message before any parsing.
    message.get(1).is_some_and(u8::is_ascii_uppercase) && old_line(message).is_some()
}

/// The fields that the index keeps of every request line, with their escapes.
#[derive(Default)]
pub struct Essentials<'a> {
    pub verb: &'a [u8],
    pub url: &'a [u8],
    pub latency: Micros,
    /// The product in the user agent.
    pub client: &'a [u8],
    /// A line whose connection was taken over has none.
    pub status: Option<u16>,
}

/// Reads a line of either form, if it gives a latency.
#[inline]
pub fn essentials(message: &[u8]) -> Option<Essentials<'_>> {
    in_usual_order(message).or_else(|| in_any_order(message))
}

/// Nearly every line starts with the same four fields and ends with its status, so the rest is never read.
#[inline]
fn in_usual_order(message: &[u8]) -> Option<Essentials<'_>> {
    let (verb, rest) = split_quoted(message.strip_prefix(b"\"HTTP\" verb=\"")?);
    let (url, rest) = split_long_quoted(rest.strip_prefix(b" URI=\"")?);
    let (latency, rest) = stamp::leading_duration(rest.strip_prefix(b" latency=\"")?)?;
    let agent_onwards = rest.strip_prefix(b"\" userAgent=\"")?;
    let (client, _) = words::split_at_first(agent_onwards, |word| {
        words::equal(word, b'/') | words::equal(word, b' ') | words::equal(word, b'"')
    });
    // The quote was an escaped one, and the name goes on.
    if client.ends_with(b"\\") {
        return None;
    }
    Some(Essentials { verb, url, latency, client, status: Some(final_status(message)?) })
}

/// The status of a line that ends with it, as nearly all do.
#[inline(always)]
pub fn final_status(message: &[u8]) -> Option<u16> {
    status_code(message.last_chunk::<9>()?.strip_prefix(b" resp=")?)
}

fn in_any_order(message: &[u8]) -> Option<Essentials<'_>> {
    if let Some(line) = old_line(message) {
        let latency = stamp::duration(line.latency)?;
        let status = status_code(line.status);
        return Some(Essentials { verb: line.verb, url: line.url, latency, client: product(line.user_agent), status });
    }
    let mut found = Essentials::default();
    let mut latency = None;
    for (key, value) in klog::pairs(message) {
        match key {
            b"verb" => found.verb = value,
            b"URI" => found.url = value,
            b"latency" => latency = stamp::duration(value),
            b"userAgent" => found.client = product(value),
            b"resp" => found.status = status_code(value),
            _ => {}
        }
    }
    found.latency = latency?;
    Some(found)
}

/// Whether the handler took over the connection, as for `exec`. The latency is then its lifetime.
pub fn is_hijacked(message: &[u8]) -> bool {
    contains(first_line(message), " hijacked")
}

/// The request that a line of either form describes.
pub fn request_fields(message: &[u8]) -> RequestFields<'_> {
    let mut request = RequestFields { name: b"HTTP", names_request: true, ..RequestFields::default() };
    if read_in_usual_order(message, &mut request).is_some() {
        return request;
    }
    if message.starts_with(b"\"") {
        for (key, value) in klog::pairs(message) {
            match key {
                b"verb" => request.verb = unquote(value),
                b"URI" => request.url = unquote(value),
                b"userAgent" => request.user_agent = unquote(value),
                b"audit-ID" => request.audit_id = unquote(value),
                b"srcIP" => request.address = without_port(value).into(),
                b"resp" => request.status = status_code(value),
                _ => {}
            }
        }
    } else if let Some(line) = old_line(message) {
        request.verb = unquote(line.verb);
        request.url = unquote(line.url);
        request.user_agent = unquote(line.user_agent);
        request.address = without_port(line.address).into();
        request.status = status_code(line.status);
    }
    request
}

/// Fills in all the fields of a line that has them in the usual order, and none of any other line.
#[inline(always)]
fn read_in_usual_order<'a>(message: &'a [u8], request: &mut RequestFields<'a>) -> Option<()> {
    let (verb, rest) = split_quoted(message.strip_prefix(b"\"HTTP\" verb=\"")?);
    let (url, rest) = split_long_quoted(rest.strip_prefix(b" URI=\"")?);
    let (_latency, rest) = split_quoted(rest.strip_prefix(b" latency=\"")?);
    let (user_agent, rest) = split_quoted(rest.strip_prefix(b" userAgent=\"")?);
    let (audit_id, rest) = split_quoted(rest.strip_prefix(b" audit-ID=\"")?);
    let (address, rest) = split_quoted(rest.strip_prefix(b" srcIP=\"")?);
    request.status = Some(final_status(message)?);
    // One search of all the fields is quicker than one of each.
    let has_escapes = memchr::memchr(b'\\', &message[..message.len() - rest.len()]).is_some();
    let plain = |value| if has_escapes { unquote(value) } else { value.into() };
    request.verb = plain(verb);
    request.url = plain(url);
    request.user_agent = plain(user_agent);
    request.audit_id = plain(audit_id);
    request.address = without_port(address).into();
    Some(())
}

#[inline(always)]
fn status_code(digits: &[u8]) -> Option<u16> {
    // A watch that wrote no header is logged with a status of 0.
    number(digits)?.try_into().ok().filter(|&code| code > 0)
}

/// The host of `HOST:PORT` or `[HOST]:PORT`.
fn without_port(address: &[u8]) -> &[u8] {
    match address {
        [b'[', bracketed @ ..] => before(bracketed, b']'),
        _ => before(address, b':'),
    }
}

/// A request line in the older form: `VERB URL: (LATENCY) STATUS [AGENT ADDRESS]`.
struct OldLine<'a> {
    verb: &'a [u8],
    url: &'a [u8],
    latency: &'a [u8],
    status: &'a [u8],
    user_agent: &'a [u8],
    address: &'a [u8],
}

fn old_line(message: &[u8]) -> Option<OldLine<'_>> {
    let (verb, rest) = split_while(message, |byte| byte.is_ascii_uppercase());
    let rest = rest.strip_prefix(b" ")?;
    if !rest.starts_with(b"/") {
        return None;
    }
    let (url, rest) = split_while(rest, |byte| byte > b' ');
    let (latency, rest) = split_while(rest.strip_prefix(b" (")?, |byte| byte != b')');
    let (status, rest) = split_while(rest.strip_prefix(b") ")?, |byte| byte > b' ');
    let (url, _) = split_quoted(url.strip_suffix(b":")?);
    let caller = match first_line(rest).trim_ascii() {
        [b'[', caller @ .., b']'] => caller,
        _ => &[],
    };
    let last_space = memchr::memrchr(b' ', caller).unwrap_or(0);
    let (user_agent, address) = caller.split_at(last_space);
    Some(OldLine { verb, url, latency, status, user_agent, address: address.trim_ascii() })
}
