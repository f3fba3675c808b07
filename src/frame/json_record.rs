//! Writes a record of `--logging-format=json` as klog text, so that one parser and one search serve both.

use chrono::Datelike;

use super::boundary::certain_opening;
use super::envelope::Object;
use super::members;
use crate::base::bytes::{contains, number, trim_end};
use crate::base::words;
use crate::time::zone::{Zone, naive};
use crate::time::{Micros, Time};

const LONGEST_SITE: usize = 200;

/// The time of a klog record. Other JSON has none.
#[inline]
pub fn time(object: &Object<'_>) -> Option<Time> {
    let written = object.raw("msg").and(object.raw("ts"))?;
    let (whole, fraction) = words::split_at_first(written, |word| words::equal(word, b'.'));
    let digit = |place: usize| fraction.get(place).map_or(0, |digit| i64::from(digit & 0xf));
    let micros = match number(whole).filter(|_| whole.len() == 13) {
        Some(millis) => millis * 1000 + (digit(1) * 1000 + digit(2) * 100 + digit(3) * 10 + digit(4) + 5) / 10,
        // Milliseconds, though the format's documentation shows seconds.
        None => str::from_utf8(written)
            .ok()?
            .parse::<f64>()
            .ok()
            .map(|time| (time * if time < 1e11 { 1e6 } else { 1e3 }).round() as i64)?,
    };
    (0..250_000_000_000_000_000).contains(&micros).then_some(Time(micros))
}

pub fn write(object: &Object<'_>, time: Time, zone: Zone, out: &mut Vec<u8>) {
    write_stamp(if object.raw("v").is_some() { b'I' } else { b'E' }, time + zone.offset_at(time), out);
    let caller = object.raw("caller").and_then(|raw| raw.strip_suffix(b"\"")).unwrap_or_default();
    let site = &caller[caller
        .iter()
        .rposition(|&byte| byte <= b' ' || matches!(byte, b'/' | b'"' | b']'))
        .map_or(0, |last| last + 1)..];
    out.extend_from_slice(if site.len() < LONGEST_SITE && site.last().is_some_and(u8::is_ascii_digit) {
        site
    } else {
        b"???:1"
    });
    out.extend_from_slice(b"] ");
    let others =
        object.0.iter().copied().filter(|(key, _)| !matches!(*key, b"ts" | b"caller" | b"msg" | b"v" | b"err"));
    let mut pairs = object.raw("err").map(|raw| (&b"err"[..], raw)).into_iter().chain(others).peekable();
    let (message, start) = (object.raw("msg").unwrap_or_default(), out.len());
    match (pairs.peek().is_none() || message.starts_with(b"\"Trace["))
        .then(|| members::append_text(message, out))
        .flatten()
    {
        Some(()) => keep_as_one_record(start, out),
        None => write_value(message, out),
    }
    for (key, raw) in pairs {
        out.push(b' ');
        out.extend_from_slice(key);
        out.push(b'=');
        write_value(raw, out);
    }
}

/// Up to the call site. The format has no process id.
fn write_stamp(letter: u8, local: Time, out: &mut Vec<u8>) {
    let (date, micros) = (naive(local), local.0.rem_euclid(Micros::DAY.0) as u64);
    let (seconds, fraction) = ((micros / 1_000_000) as u32, (micros % 1_000_000) as u32);
    let mut stamp = *b"Lmmdd hh:mm:ss.uuuuuu       0 ";
    stamp[0] = letter;
    let values = [
        date.month(),
        date.day(),
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        fraction / 10_000,
        fraction / 100 % 100,
        fraction % 100,
    ];
    for (at, value) in [1, 3, 6, 9, 12, 15, 17, 19].into_iter().zip(values) {
        (stamp[at], stamp[at + 1]) = (b'0' + (value / 10) as u8, b'0' + (value % 10) as u8);
    }
    out.extend_from_slice(&stamp);
}

/// JSON leaves no doubt that a message is one record, whatever its lines look like.
fn keep_as_one_record(start: usize, out: &mut Vec<u8>) {
    out.truncate(start + trim_end(&out[start..]).len());
    let message = &out[start..];
    if memchr::memchr_iter(b'\n', message).any(|newline| certain_opening(&message[newline + 1..]).is_some()) {
        let indented = message.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\n\t"[..]);
        out.splice(start.., indented);
    }
}

#[inline]
fn write_value(raw: &[u8], out: &mut Vec<u8>) {
    let reference = Object::parse(raw).filter(|object| object.0.len() == 2);
    if let Some((namespace, name)) =
        reference.and_then(|object| members::text(object.raw("namespace")?).zip(members::text(object.raw("name")?)))
    {
        let _ = serde_json::to_writer(out, &String::from_utf8_lossy(&[namespace, name].join(&b'/')));
    } else if let Some(text) = contains(raw, "\\u").then(|| members::text(raw)).flatten() {
        let _ = serde_json::to_writer(out, &String::from_utf8_lossy(&text));
    } else {
        out.extend_from_slice(raw);
    }
}
