//! Writes a record of `--logging-format=json` as klog text, so that one parser and one search serve both.

use chrono::{Datelike, NaiveDate};

use super::boundary::certain_opening;
use super::json_object::{self, JsonObject, KeyValue};

use crate::base::bytes::{contains, has_backslash, trim_end, two_digits};
use crate::base::words;
use crate::time::stamp::six_digits;
use crate::time::zone::Zone;
use crate::time::{Micros, Time};

/// A longer call site would not fit in a klog header.
const LONGEST_SITE: usize = 200;
/// A later time, in microseconds, is damage: this is in the year 9892.
const LATEST_TIME: i64 = 250_000_000_000_000_000;

/// A klog record in JSON.
pub struct JsonRecord<'a> {
    pub object: JsonObject<'a>,
    pub time: Time,
}

/// The time of a klog record. Other JSON has none.
#[inline]
pub fn time(object: &JsonObject<'_>) -> Option<Time> {
    object.raw("msg")?;
    time_written_as(object.raw("ts")?)
}

/// The time that the value of `ts` stands for.
#[inline]
pub(super) fn time_written_as(written: &[u8]) -> Option<Time> {
    // klog writes milliseconds, though the format's documentation shows seconds.
    let micros = if let Some((whole, fraction @ ([] | [b'.', ..]))) = written.split_first_chunk()
        && let Some(millis) = thirteen_digits(whole)
    {
        let digit = |place: usize| fraction.get(place).map_or(0, |digit| i64::from(digit & 0xf));
        let tenths_of_micros = digit(1) * 1000 + digit(2) * 100 + digit(3) * 10 + digit(4);
        millis * 1000 + (tenths_of_micros + 5) / 10
    } else {
        let value: f64 = str::from_utf8(written).ok()?.parse().ok()?;
        let micros_per_unit = if value < 1e11 { 1e6 } else { 1e3 };
        (value * micros_per_unit).round() as i64
    };
    (0..LATEST_TIME).contains(&micros).then_some(Time(micros))
}

/// The value of thirteen digits, which are read as two words that overlap.
#[inline(always)]
fn thirteen_digits(text: &[u8; 13]) -> Option<i64> {
    let front = u64::from_le_bytes(words::digits(text, b"00000000")?);
    let back = u64::from_le_bytes(words::digits(&text[5..], b"00000000")?);
    let first = (front & 0xff) as i64;
    Some((first * 1_000_000 + six_digits(front >> 8)) * 1_000_000 + six_digits(back >> 16))
}

impl<'a> JsonRecord<'a> {
    /// Returns `None` unless the whole line is a klog record in JSON.
    #[inline]
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let object = JsonObject::parse(line)?;
        let time = time(&object)?;
        Some(Self { object, time })
    }

    /// Appends the record as klog text, without a final newline.
    pub fn write(&self, zone: Zone, out: &mut Vec<u8>) {
        let caller = self.object.raw("caller").unwrap_or_default();
        write_header(self.object.raw("v").is_some(), self.time, zone, caller, out);

        let error = self.object.raw("err");
        let mut others = self.other_pairs().peekable();
        let has_pairs = error.is_some() || others.peek().is_some();
        write_message(self.object.raw("msg").unwrap_or_default(), has_pairs, out);
        if let Some(error) = error {
            write_pair(b"err", error, out);
        }
        for (key, raw) in others {
            write_pair(key, raw, out);
        }
    }

    /// The members that have no place of their own. A caller's pair may have the name of one that does.
    fn other_pairs(&self) -> impl Iterator<Item = &KeyValue<'a>> {
        let mut placed = Vec::new();
        self.object.pairs.iter().filter(move |&&(key, _)| {
            let has_place = is_header_key(key) && !placed.contains(&key);
            if has_place {
                placed.push(key);
            }
            !has_place
        })
    }
}

/// Whether a member has a place of its own at the start of the text, ahead of the other pairs.
#[inline(always)]
pub(super) fn is_header_key(key: &[u8]) -> bool {
    // The first letter rules out most keys, and takes no jump that depends on the length.
    matches!(key, [b't' | b'c' | b'm' | b'v' | b'e', ..]) && matches!(key, b"ts" | b"caller" | b"msg" | b"v" | b"err")
}

/// Writes a klog header. `caller` is the member's value as written.
#[inline]
pub(super) fn write_header(has_verbosity: bool, time: Time, zone: Zone, caller: &[u8], out: &mut Vec<u8>) {
    // Only info records have a verbosity.
    let letter = if has_verbosity { b'I' } else { b'E' };
    write_stamp(letter, time + zone.offset_at(time), out);
    out.extend_from_slice(site(caller));
    out.extend_from_slice(b"] ");
}

/// The caller's file and line without its folder, or klog's mark for an unknown one.
#[inline]
fn site(caller: &[u8]) -> &[u8] {
    let caller = caller.strip_suffix(b"\"").unwrap_or_default();
    let site = words::after_last(caller, |bytes| {
        words::below(bytes, b'!') | words::equal(bytes, b'/') | words::equal(bytes, b'"') | words::equal(bytes, b']')
    });
    if site.len() < LONGEST_SITE && site.last().is_some_and(u8::is_ascii_digit) { site } else { b"???:1" }
}

/// Writes a structured message in quotes, and a plain one or a trace without them.
#[inline]
pub(super) fn write_message(raw: &[u8], has_pairs: bool, out: &mut Vec<u8>) {
    let start = out.len();
    let is_plain = !has_pairs || raw.starts_with(b"\"Trace[");
    if is_plain && json_object::append_text(raw, out).is_some() {
        keep_as_one_record(start, out);
    } else {
        write_value(raw, out);
    }
}

#[inline]
pub(super) fn write_pair(key: &[u8], raw: &[u8], out: &mut Vec<u8>) {
    out.push(b' ');
    out.extend_from_slice(key);
    out.push(b'=');
    write_value(raw, out);
}

/// Writes a klog header up to its call site. The format has no process id, so that is 0.
pub(super) fn write_stamp(letter: u8, local: Time, out: &mut Vec<u8>) {
    write_stamp_without_pid(letter, local, out);
    out.extend_from_slice(b"      0 ");
}

/// Writes a klog header up to its process id.
pub(super) fn write_stamp_without_pid(letter: u8, local: Time, out: &mut Vec<u8>) {
    let date = NaiveDate::from_epoch_days(local.0.div_euclid(Micros::DAY.0) as i32).unwrap_or_default();
    let micros = local.0.rem_euclid(Micros::DAY.0) as u64;
    let seconds = (micros / 1_000_000) as u32;
    let fraction = (micros % 1_000_000) as u32;
    // The digits are filled in where they stay, since copying bytes that have just been written one by one is slow.
    let start = out.len();
    out.extend_from_slice(b"Lmmdd hh:mm:ss.uuuuuu ");
    let stamp = &mut out[start..];
    stamp[0] = letter;
    let mut put_two_digits = |at: usize, value: u32| stamp[at..at + 2].copy_from_slice(&two_digits(value));
    put_two_digits(1, date.month());
    put_two_digits(3, date.day());
    put_two_digits(6, seconds / 3600);
    put_two_digits(9, seconds / 60 % 60);
    put_two_digits(12, seconds % 60);
    put_two_digits(15, fraction / 10_000);
    put_two_digits(17, fraction / 100 % 100);
    put_two_digits(19, fraction % 100);
}

/// Indents the message at `start` if one of its lines looks like a new record.
/// JSON leaves no doubt that it is all one.
fn keep_as_one_record(start: usize, out: &mut Vec<u8>) {
    out.truncate(start + trim_end(&out[start..]).len());
    let message = &out[start..];
    if memchr::memchr_iter(b'\n', message).any(|newline| certain_opening(&message[newline + 1..]).is_some()) {
        let indented = message.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\n\t"[..]);
        out.splice(start.., indented);
    }
}

/// Writes a value as klog's text format would.
#[inline(always)]
pub(super) fn write_value(raw: &[u8], out: &mut Vec<u8>) {
    if raw.starts_with(b"{") || has_backslash(raw) {
        write_object_or_escaped(raw, out);
    } else {
        out.extend_from_slice(raw);
    }
}

fn write_object_or_escaped(raw: &[u8], out: &mut Vec<u8>) {
    if let Some(reference) = object_reference(raw) {
        write_quoted(&reference, out);
    } else if has_escape_unknown_to_klog(raw)
        && let Some(text) = json_object::text(raw)
    {
        write_quoted(&text, out);
    } else {
        out.extend_from_slice(raw);
    }
}

fn has_escape_unknown_to_klog(raw: &[u8]) -> bool {
    contains(raw, "\\u") || contains(raw, "\\/")
}

/// Turns a value that holds only a namespace and a name into `namespace/name`.
#[inline]
fn object_reference(raw: &[u8]) -> Option<Vec<u8>> {
    let object = JsonObject::parse(raw)?;
    if object.pairs.len() != 2 {
        return None;
    }
    Some([object.text("namespace")?, object.text("name")?].join(&b'/'))
}

pub(super) fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    // Writing a string to memory cannot fail.
    let _ = serde_json::to_writer(out, &String::from_utf8_lossy(text));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_that_shares_its_name_with_a_part_of_the_header_is_kept() {
        let line = br#"{"ts":1777000000123.4,"caller":"a.go:1","msg":"Sent","v":0,"msg":"ping","caller":"bob"}"#;
        let mut text = Vec::new();
        JsonRecord::parse(line).unwrap().write(Zone::Unknown, &mut text);
        assert!(text.ends_with(br#" a.go:1] "Sent" msg="ping" caller="bob""#), "{}", text.escape_ascii());
    }

    #[test]
    fn milliseconds_keep_every_digit() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let millis = random.i64(1_000_000_000_000..10_000_000_000_000);
            let micros = random.i64(0..1000);
            assert_eq!(time_written_as(format!("{millis}").as_bytes()), Some(Time(millis * 1000)));
            assert_eq!(time_written_as(format!("{millis}.{micros:03}").as_bytes()), Some(Time(millis * 1000 + micros)));
        }
    }
}
