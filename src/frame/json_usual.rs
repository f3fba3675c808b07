//! Turns a JSON record into klog text in one pass, if it is laid out as klog writes it. Nearly all are.
//! The result is that of `JsonRecord`, which reads any layout.

use std::ops::Range;

use super::json_cursor::leading_value;
use super::json_record::{self, is_header_key, time_written_as, write_header, write_message, write_value};
use crate::base::bytes::{split_quoted, split_while};
use crate::base::room::Room;
use crate::base::{marks, words};
use crate::time::zone::Zone;

/// Keys and values are seldom longer than these.
const USUAL_KEY: usize = 32;
const USUAL_VALUE: usize = 64;

/// Appends the line as klog text, without a final newline. Returns false, adding nothing, for any other line.
#[inline]
pub fn write(line: &[u8], zone: Zone, out: &mut Vec<u8>) -> bool {
    let start = out.len();
    let is_usual = write_record(line, zone, out).is_some();
    if !is_usual {
        out.truncate(start);
    }
    is_usual
}

/// Takes a member that starts with `opening` off the front of `rest`, and returns its value as written.
#[inline(always)]
fn take_member<'a>(rest: &mut &'a [u8], opening: &[u8]) -> Option<&'a [u8]> {
    let value_onwards = rest.strip_prefix(opening)?;
    let value = leading_value(value_onwards)?;
    *rest = &value_onwards[value.len()..];
    Some(value)
}

#[inline(always)]
fn write_record(mut rest: &[u8], zone: Zone, out: &mut Vec<u8>) -> Option<()> {
    let time = time_written_as(take_member(&mut rest, br#"{"ts":"#)?)?;
    let caller = take_member(&mut rest, br#","caller":"#)?;
    let message = take_member(&mut rest, br#","msg":"#)?;
    let has_verbosity = take_member(&mut rest, br#","v":"#).is_some();
    write_header(has_verbosity, time, zone, caller, out);
    write_message(message, rest != b"}", out);
    if let Some(error) = take_member(&mut rest, br#","err":"#) {
        out.extend_from_slice(b" err=");
        write_value(error, out);
    }
    rest = write_simple_pairs(rest, out);
    while let Some(key_onwards) = rest.strip_prefix(b",\"") {
        rest = write_pair(key_onwards, out)?;
    }
    if rest == b"}" { Some(()) } else { None }
}

/// Writes the first members, for as long as each is a string or a whole number and has no escape. Returns the rest.
/// Among those, every quote opens or closes a string, so the quotes can be found ahead.
#[inline(never)]
fn write_simple_pairs<'a>(members: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    let mut marked = marks::places(members, |bytes| words::equal(bytes, b'"') | words::equal(bytes, b'\\'));
    let mut read = 0;
    // A pair is shorter than its member.
    Room::fill(out, members.len(), |room| {
        while let Some((key, value)) = simple_pair(members, read, &mut marked) {
            read = value.end;
            room.push(b' ');
            room.copy::<USUAL_KEY>(members, key);
            room.push(b'=');
            room.copy::<USUAL_VALUE>(members, value);
        }
    });
    &members[read..]
}

/// The places of the key and the value of the member whose comma is at `start`.
/// `marked` gives the quotes and backslashes from there on.
#[inline(always)]
fn simple_pair(
    members: &[u8],
    start: usize,
    marked: &mut impl Iterator<Item = usize>,
) -> Option<(Range<usize>, Range<usize>)> {
    if !members[start..].starts_with(b",\"") {
        return None;
    }
    let key_opening = marked.next()?;
    let key_closing = marked.next()?;
    let key = key_opening + 1..key_closing;
    if is_header_key(&members[key.clone()]) {
        return None;
    }
    let value_onwards = members[key.end..].strip_prefix(b"\":")?;
    let value_start = members.len() - value_onwards.len();
    if value_onwards.starts_with(b"\"") {
        let _opening = marked.next();
        let closing = marked.next().filter(|&at| members[at] == b'"')?;
        return Some((key, value_start..closing + 1));
    }
    let (digits, [b',' | b'}', ..]) = split_while(value_onwards, |byte| byte.is_ascii_digit()) else { return None };
    Some((key, value_start..value_start + digits.len()))
}

/// Writes the member whose key starts the text, and returns what follows it.
#[inline(always)]
fn write_pair<'a>(key_onwards: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let (key, after_key) = split_quoted(key_onwards);
    if is_header_key(key) {
        return None;
    }
    let value_onwards = after_key.strip_prefix(b":")?;
    let value = leading_value(value_onwards)?;
    json_record::write_pair(key, value, out);
    Some(&value_onwards[value.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::json_record::JsonRecord;

    #[test]
    fn a_line_that_is_taken_reads_as_it_does_the_slow_way() {
        let mut random = fastrand::Rng::with_seed(1);
        let keys = ["v", "err", "msg", "ts", "caller", "verb", "a-key-of-more-than-sixteen-bytes", r#"a\"b"#, ""];
        let values = [
            "3",
            " 3",
            "-1.5",
            "12x",
            r#""/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/roles/a-name,{of}:some-length""#,
            "null",
            r#""""#,
            r#""/api/v1/namespaces/shop/pods""#,
            r#""a\u0026b \"c\" \\""#,
            r#""Trace[1]: x\nI0101 00:00:00.000000 1 a.go:1] y\n""#,
            r#"{"name":"web","namespace":"shop"}"#,
            r#"["]",{}]"#,
        ];
        let mut taken = 0;
        for _ in 0..20_000 {
            let message = random.choice(values).unwrap();
            let mut line = format!(r#"{{"ts":1777000000123.4567,"caller":"app/server.go:12","msg":{message}"#);
            for _ in 0..random.usize(..6) {
                line += &format!(r#","{}":{}"#, random.choice(keys).unwrap(), random.choice(values).unwrap());
            }
            line.push('}');
            if random.u8(..5) == 0 {
                line.remove(random.usize(..line.len()));
            }
            let mut fast = b"before".to_vec();
            let mut slow = fast.clone();
            if write(line.as_bytes(), Zone::Unknown, &mut fast) {
                taken += 1;
                JsonRecord::parse(line.as_bytes()).expect(&line).write(Zone::Unknown, &mut slow);
            }
            assert_eq!(String::from_utf8_lossy(&fast), String::from_utf8_lossy(&slow), "{line}");
        }
        assert!(taken > 1000, "{taken}");
    }
}
