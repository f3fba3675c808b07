//! Times and durations as logs write them.

use chrono::NaiveDate;

use super::zone::from_naive;
use super::{Micros, Time};
use crate::base::bytes::{at_most, has_shape, number, split_while};

/// No request lasts this long, so a larger figure is damage.
const LONGEST_DURATION: Micros = Micros::seconds(366 * 86_400);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stamp {
    #[default]
    Missing,
    /// klog's: no year and no zone.
    Yearless {
        month: u8,
        day: u8,
        clock: Micros,
    },
    Dated(Dated),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dated {
    /// The clock as written.
    pub local: Time,
    pub offset_seconds: Option<i32>,
}

impl Dated {
    pub fn offset(self) -> Option<Micros> {
        self.offset_seconds.map(|seconds| Micros::seconds(seconds.into()))
    }

    pub fn utc(self) -> Option<Time> {
        self.offset().map(|offset| self.local - offset)
    }
}

pub fn midnight(year: i32, month: u8, day: u8) -> Option<Time> {
    NaiveDate::from_ymd_opt(year, month.into(), day.into()).map(|date| from_naive(date.into()))
}

/// Reads `hh:mm:ss` and an optional fraction.
#[inline]
pub fn clock(text: &[u8]) -> Option<(Micros, &[u8])> {
    let (head, rest) = text.split_first_chunk::<8>()?;
    if !has_shape(head, b"99:99:99") {
        return None;
    }
    let pair = |at: usize| i64::from((head[at] - b'0') * 10 + head[at + 1] - b'0');
    let (hours, minutes, seconds) = (pair(0), pair(3), pair(6));
    let (fraction, rest) = fraction(rest);
    (hours < 24 && minutes < 60 && seconds <= 60)
        .then(|| (Micros((hours * 3600 + minutes * 60 + seconds) * 1_000_000 + fraction), rest))
}

/// Reads an optional `.ddd` as millionths.
#[inline]
fn fraction(text: &[u8]) -> (i64, &[u8]) {
    let [b'.', rest @ ..] = text else { return (0, text) };
    let (digits, rest) = split_while(rest, |byte| byte.is_ascii_digit());
    let digits = at_most(digits, 6);
    let scale = [1_000_000, 100_000, 10_000, 1000, 100, 10, 1][digits.len()];
    (number(digits).unwrap_or(0) * scale, rest)
}

/// Reads `YYYY-MM-DD`, with any separators.
pub fn date(text: &[u8]) -> Option<Time> {
    let field = |start: usize, end: usize| number(text.get(start..end)?);
    midnight(field(0, 4)? as i32, field(5, 7)? as u8, field(8, 10)? as u8)
}

/// Reads RFC 3339 and its relatives: slashes, a space for `T`, `+0800`, or no zone.
pub fn dated(text: &[u8]) -> Option<(Dated, &[u8])> {
    let (time_of_day, rest) = clock(text.get(11..)?)?;
    let local = date(text)? + time_of_day;
    let (offset_seconds, rest) = match rest {
        [b'Z', rest @ ..] => (Some(0), rest),
        [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2, rest @ ..] | [sign @ (b'+' | b'-'), h1, h2, m1, m2, rest @ ..] => {
            let seconds = (number(&[*h1, *h2])? * 3600 + number(&[*m1, *m2])? * 60) as i32;
            (Some(if *sign == b'-' { -seconds } else { seconds }), rest)
        }
        _ => (None, rest),
    };
    Some((Dated { local, offset_seconds }, rest))
}

/// A Go duration such as `776.78ms` or `1m0.5s`; days are accepted too.
#[inline]
pub fn duration(text: &[u8]) -> Option<Micros> {
    let (mut total, mut text) = (Micros::ZERO, text);
    loop {
        let (whole, rest) = split_while(text, |byte| byte.is_ascii_digit());
        let (millionths, rest) = fraction(rest);
        let (unit, rest) = split_while(rest, |byte| !byte.is_ascii_digit());
        let unit_nanos: i64 = match unit {
            b"ns" => 1,
            b"us" | b"\xc2\xb5s" | b"\xce\xbcs" => 1000,
            b"ms" => 1_000_000,
            b"s" => 1_000_000_000,
            b"m" => 60_000_000_000,
            b"h" => 3_600_000_000_000,
            b"d" => 86_400_000_000_000,
            _ => return None,
        };
        total += Micros(number(whole)?.checked_mul(unit_nanos)? / 1000 + millionths * (unit_nanos / 1000) / 1_000_000);
        if rest.is_empty() {
            return (total <= LONGEST_DURATION).then_some(total);
        }
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_durations_keep_microseconds() {
        assert_eq!(duration(b"1.026811847s"), Some(Micros(1_026_811)));
        assert_eq!(duration(b"776.780479ms"), Some(Micros(776_780)));
        assert_eq!(duration(b"1m0.5s"), Some(Micros(60_500_000)));
        assert_eq!(duration("13.155µs".as_bytes()), Some(Micros(13)));
    }

    #[test]
    fn impossible_durations_are_unknown() {
        for text in ["", "5", "s", "1x", "9999999999999999999999999999999999999999s", "999999999999h"] {
            assert_eq!(duration(text.as_bytes()), None, "{text}");
        }
    }
}
