//! Times and durations as logs write them.

use chrono::NaiveDate;

use super::Micros;
use super::Time;
use crate::base::bytes::number;
use crate::base::words;

/// No request lasts this long, so a larger figure is damage.
const LONGEST_DURATION: Micros = Micros::seconds(366 * 86_400);
/// The bits that hold the values of six digits at the start of a word.
const SIX_DIGIT_VALUES: u64 = 0x0f0f_0f0f_0f0f;

/// A record's time as it is written, before a calendar turns it into an instant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stamp {
    /// The record has no time, or an impossible one.
    #[default]
    Missing,
    /// A klog time, which has no year and no zone.
    Yearless {
        month: u8,
        day: u8,
        /// The time since midnight.
        clock: Micros,
    },
    /// A time with a full date.
    Dated(Dated),
}

/// A full date and time, with or without a zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dated {
    /// The clock as written.
    pub local: Time,
    /// How far the clock is ahead of UTC, if the text says.
    pub offset_seconds: Option<i32>,
}

impl Dated {
    pub fn offset(self) -> Option<Micros> {
        self.offset_seconds.map(|seconds| Micros::seconds(seconds.into()))
    }

    /// The instant, if the offset is known.
    pub fn utc(self) -> Option<Time> {
        self.offset().map(|offset| self.local - offset)
    }
}

/// The start of a day, or `None` if there is no such date.
#[inline]
pub fn midnight(year: i32, month: u8, day: u8) -> Option<Time> {
    let date = NaiveDate::from_ymd_opt(year, month.into(), day.into())?;
    Some(Time(i64::from(date.to_epoch_days()) * Micros::DAY.0))
}

/// The time since midnight, from the digit values of `hh:mm:ss` and a fraction.
#[inline(always)]
pub fn time_of_day(digits: [u8; 8], micros: i64) -> Option<Micros> {
    // One multiplication turns every pair of digits into its value.
    let pairs = u64::from_le_bytes(digits).wrapping_mul(10 << 8 | 1) >> 8;
    let hours = (pairs & 0xff) as i64;
    let minutes = (pairs >> 24 & 0xff) as i64;
    let seconds = (pairs >> 48 & 0xff) as i64;
    if hours >= 24 || minutes >= 60 || seconds > 60 {
        return None;
    }
    Some(Micros((hours * 3600 + minutes * 60 + seconds) * 1_000_000 + micros))
}

/// Reads `hh:mm:ss` and an optional fraction.
#[inline(always)]
pub fn clock(text: &[u8]) -> Option<(Micros, &[u8])> {
    let digits = words::digits(text, b"00:00:00")?;
    let (micros, rest) = fraction(&text[8..]);
    Some((time_of_day(digits, micros)?, rest))
}

/// Reads an optional `.ddd` as millionths.
#[inline(always)]
fn fraction(text: &[u8]) -> (i64, &[u8]) {
    let [b'.', rest @ ..] = text else { return (0, text) };
    if let Some(([d1 @ b'0'..=b'9', d2 @ b'0'..=b'9', d3 @ b'0'..=b'9'], [])) = rest.split_first_chunk() {
        return (i64::from(d1 - b'0') * 100_000 + i64::from(d2 - b'0') * 10_000 + i64::from(d3 - b'0') * 1000, &[]);
    }
    if let Some(&bytes) = rest.first_chunk() {
        let count = words::leading_digits(bytes);
        if count < words::LANES {
            return (millionths(u128::from_le_bytes(bytes) as u64, count), &rest[count..]);
        }
    }
    let mut rest = rest;
    let mut millionths = 0;
    let mut scales = [100_000, 10_000, 1000, 100, 10, 1].iter();
    while let [digit @ b'0'..=b'9', later @ ..] = rest {
        millionths += i64::from(digit - b'0') * scales.next().unwrap_or(&0);
        rest = later;
    }
    (millionths, rest)
}

/// The fraction whose `count` digits start a word. Those after the sixth are dropped, and missing ones are zeros.
#[inline(always)]
fn millionths(word: u64, count: usize) -> i64 {
    let present = (1 << (8 * count.min(6))) - 1;
    six_digits(word & present & SIX_DIGIT_VALUES)
}

/// The number whose six digits' values are the lowest bytes of a word, the first digit lowest.
#[inline(always)]
pub fn six_digits(values: u64) -> i64 {
    let pairs = values.wrapping_mul(10 << 8 | 1) >> 8;
    ((pairs & 0xff) * 10_000 + (pairs >> 16 & 0xff) * 100 + (pairs >> 32 & 0xff)) as i64
}

/// Reads `YYYY-MM-DD`, with any separators.
#[inline]
pub fn date(text: &[u8]) -> Option<Time> {
    if let Some([y1, y2, y3, y4, _, m1, m2, _]) = words::digits(text, b"0000-00-") {
        let year = i32::from(y1 * 10 + y2) * 100 + i32::from(y3 * 10 + y4);
        return midnight(year, m1 * 10 + m2, number(text.get(8..10)?)? as u8);
    }
    let field = |start: usize, end: usize| number(text.get(start..end)?);
    midnight(field(0, 4)? as i32, field(5, 7)? as u8, field(8, 10)? as u8)
}

/// Reads RFC 3339 and its relatives: slashes, a space for `T`, `+0800`, or no zone.
#[inline(always)]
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

/// Reads a text that is exactly one Go duration, such as `776.78ms` or `1m0.5s`. Days are accepted too.
#[inline]
pub fn duration(text: &[u8]) -> Option<Micros> {
    let (duration, rest) = leading_any_duration(text)?;
    rest.is_empty().then_some(duration)
}

/// Reads the Go duration that starts the text, and returns what follows it too.
#[inline(always)]
pub fn leading_duration(text: &[u8]) -> Option<(Micros, &[u8])> {
    match leading_short_duration(text) {
        None => leading_any_duration(text),
        short => short,
    }
}

/// Reads one number of up to four whole digits in `s`, `ms` or `µs`, if more text follows it. That is nearly every
/// latency. Their lengths and units come in no order, so this has no loop or branch that depends on them.
#[inline(always)]
fn leading_short_duration(text: &[u8]) -> Option<(Micros, &[u8])> {
    let bytes = text.first_chunk::<32>()?;
    let word_at = |at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let digits = words::digit_bits(*bytes.first_chunk()?);
    let whole_len = digits.trailing_ones() as usize;
    if !(1..=4).contains(&whole_len) {
        return None;
    }
    let fraction_start = whole_len + usize::from(bytes[whole_len] == b'.');
    let fraction_len = (digits >> fraction_start).trailing_ones() as usize;
    let unit_start = fraction_start + fraction_len;

    let unit = word_at(unit_start)?.to_le_bytes();
    let is_seconds = usize::from(unit.starts_with(b"s"));
    let is_millis = usize::from(unit.starts_with(b"ms"));
    let is_micros = usize::from(unit.starts_with("µs".as_bytes()));
    let unit_len = is_seconds + 2 * is_millis + 3 * is_micros;
    if unit_len == 0 || unit[unit_len].is_ascii_digit() {
        return None;
    }
    let micros_per_unit = [0, 1_000_000, 1000, 1][unit_len];
    let whole = six_digits((word_at(0)? << (8 * (6 - whole_len))) & SIX_DIGIT_VALUES);
    let millionths = millionths(word_at(fraction_start)?, fraction_len);
    let micros = whole * micros_per_unit + millionths * micros_per_unit / 1_000_000;
    Some((Micros(micros), &text[unit_start + unit_len..]))
}

#[inline(always)]
fn leading_any_duration(mut text: &[u8]) -> Option<(Micros, &[u8])> {
    let mut total = Micros::ZERO;
    loop {
        if !text.first()?.is_ascii_digit() {
            return None;
        }
        let mut whole = 0_i64;
        let mut rest = text;
        while let [digit @ b'0'..=b'9', later @ ..] = rest {
            whole = whole.saturating_mul(10).saturating_add((digit - b'0').into());
            rest = later;
        }
        let (millionths, rest) = fraction(rest);
        let scaled = |unit: i64| whole.saturating_mul(unit).saturating_add(millionths * unit / 1_000_000);
        let (part, rest) = match rest {
            [b'm', b's', rest @ ..] => (scaled(1000), rest),
            [b's', rest @ ..] => (scaled(1_000_000), rest),
            // The micro sign, the Greek letter mu, or a plain `u`.
            [0xc2, 0xb5, b's', rest @ ..] | [0xce, 0xbc, b's', rest @ ..] | [b'u', b's', rest @ ..] => (whole, rest),
            [b'n', b's', rest @ ..] => (whole / 1000, rest),
            [b'm', rest @ ..] => (scaled(60_000_000), rest),
            [b'h', rest @ ..] => (scaled(Micros::HOUR.0), rest),
            [b'd', rest @ ..] => (scaled(Micros::DAY.0), rest),
            _ => return None,
        };
        total += Micros(part);
        if !rest.first().is_some_and(u8::is_ascii_digit) {
            return (total <= LONGEST_DURATION).then_some((total, rest));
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
        for (fraction, micros) in [("", 0), ("5", 500_000), ("0123", 12_300), ("999999", 999_999), ("1234567", 123_456)]
        {
            let text = format!("2.{fraction}s and then some more text");
            assert_eq!(leading_duration(text.as_bytes()).map(|(time, _)| time), Some(Micros(2_000_000 + micros)));
        }
        assert_eq!(duration(b"1m0.5s"), Some(Micros(60_500_000)));
        assert_eq!(duration("13.155µs".as_bytes()), Some(Micros(13)));
    }

    #[test]
    fn impossible_durations_are_unknown() {
        for text in ["", "5", "s", "1x", "9999999999999999999999999999999999999999s", "999999999999h"] {
            assert_eq!(duration(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn a_short_duration_reads_as_any_other_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut taken = 0;
        for _ in 0..50_000 {
            let mut text: String = (0..random.usize(..6)).map(|_| random.digit(10)).collect();
            text += random.choice(["", ".", ".", ".", ".."]).unwrap();
            text.extend((0..random.usize(..16)).map(|_| random.digit(10)));
            text += random.choice(["s", "ms", "µs", "ns", "m", "m3s", "s5ms", "µ", ""]).unwrap();
            text += "\" userAgent=\"kubelet/v1.34.3 (linux/amd64)\"";
            if let Some(short) = leading_short_duration(text.as_bytes()) {
                taken += 1;
                assert_eq!(Some(short), leading_any_duration(text.as_bytes()), "{text}");
            }
        }
        assert!(taken > 5000, "{taken}");
    }
}
