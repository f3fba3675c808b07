//! The zone of a log's clock, and times written in it.

use std::fmt::Write;
use std::str::FromStr;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime, Offset, TimeZone, Timelike};

use super::Micros;
use super::Time;
use crate::base::bytes::two_digits;

/// How a clock relates to UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Zone {
    /// Nothing says, so the clock is read as UTC and shown without an offset.
    #[default]
    Unknown,
    /// The clock is ahead of UTC by this much.
    Fixed(Micros),
    /// The clock follows a zone of the IANA database, with its summer time.
    Named(chrono_tz::Tz),
}

/// A time as chrono's date and time without a zone.
pub fn naive(time: Time) -> NaiveDateTime {
    DateTime::from_timestamp_micros(time.0).unwrap_or_default().naive_utc()
}

/// A time in UTC and whole seconds, as `--since` takes it whatever `--tz` says, and as Kubernetes does.
pub fn in_utc_seconds(time: Time) -> String {
    naive(time).format("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// The reverse of `naive`.
pub fn from_naive(time: NaiveDateTime) -> Time {
    Time(time.and_utc().timestamp_micros())
}

/// A time as ISO 8601 without an offset, if its year has four digits.
fn iso_digits(time: NaiveDateTime) -> Option<[u8; 26]> {
    let year = u32::try_from(time.year()).ok().filter(|&year| year < 10_000)?;
    let micros = time.nanosecond() / 1000;
    let mut text = *b"yyyy-mm-ddThh:mm:ss.uuuuuu";
    let mut put = |at: usize, value: u32| text[at..at + 2].copy_from_slice(&two_digits(value));
    put(0, year / 100);
    put(2, year % 100);
    put(5, time.month());
    put(8, time.day());
    put(11, time.hour());
    put(14, time.minute());
    put(17, time.second());
    put(20, micros / 10_000);
    put(22, micros / 100 % 100);
    put(24, micros % 100);
    Some(text)
}

/// How far one of chrono's offsets is ahead of UTC.
fn ahead(offset: impl Offset) -> Micros {
    Micros::seconds(offset.fix().local_minus_utc().into())
}

#[inline(never)]
fn named_offset(zone: chrono_tz::Tz, time: Time) -> Micros {
    ahead(zone.offset_from_utc_datetime(&naive(time)))
}

#[inline(never)]
fn named_instant(zone: chrono_tz::Tz, local: Time, near: Time) -> Time {
    let offsets = zone.offset_from_local_datetime(&naive(local));
    let (Some(earliest), Some(latest)) = (offsets.earliest(), offsets.latest()) else {
        // The clock skipped this reading when summer time began.
        return local - named_offset(zone, local);
    };
    std::cmp::min_by_key(local - ahead(earliest), local - ahead(latest), |&instant| (instant - near).abs())
}

impl Zone {
    /// The zone that explains one instant's two readings, if they differ by quarter hours.
    pub fn between(local: Time, utc: Time) -> Self {
        let quarter = Micros::seconds(900).0;
        let difference = local - utc;
        let offset = Micros(difference.0.saturating_add(quarter / 2).div_euclid(quarter) * quarter);
        let plausible =
            offset.abs() <= Micros::seconds(14 * 3600) && (difference - offset).abs() < Micros::seconds(300);
        if plausible { Self::Fixed(offset) } else { Self::Unknown }
    }

    /// This zone if it is known, or else `other`.
    pub fn or(self, other: Self) -> Self {
        if self == Self::Unknown { other } else { self }
    }

    /// How far the clock is ahead of UTC at an instant.
    #[inline]
    pub fn offset_at(self, time: Time) -> Micros {
        match self {
            Self::Unknown => Micros::ZERO,
            Self::Fixed(offset) => offset,
            Self::Named(zone) => named_offset(zone, time),
        }
    }

    /// The instant of a clock reading. In a repeated hour it is the one nearer to `near`.
    #[inline]
    pub fn instant(self, local: Time, near: Time) -> Time {
        match self {
            Self::Named(zone) => named_instant(zone, local, near),
            _ => local - self.offset_at(local),
        }
    }

    /// What the clock reads at an instant.
    pub fn local(self, time: Time) -> NaiveDateTime {
        naive(time + self.offset_at(time))
    }

    /// Writes ISO 8601, with an offset only when the zone is known.
    pub fn iso(self, time: Time) -> String {
        // This is far faster than a format string, and `events` writes millions.
        let local = self.local(time);
        let mut text = String::with_capacity("yyyy-mm-ddThh:mm:ss.uuuuuu+hh:mm".len());
        match iso_digits(local) {
            Some(digits) => text.push_str(str::from_utf8(&digits).unwrap_or_default()),
            None => text = local.format("%Y-%m-%dT%H:%M:%S%.6f").to_string(),
        }
        self.with_offset(text, time)
    }

    /// The same, without a fraction of zero.
    pub fn short_iso(self, time: Time) -> String {
        if !time.is_whole_second() {
            return self.iso(time);
        }
        self.with_offset(self.local(time).format("%Y-%m-%dT%H:%M:%S").to_string(), time)
    }

    /// The same as `iso`, with a space before the time of day.
    pub fn spaced_iso(self, time: Time) -> String {
        self.with_offset(self.local(time).format("%Y-%m-%d %H:%M:%S%.6f").to_string(), time)
    }

    fn with_offset(self, mut text: String, time: Time) -> String {
        if self == Self::Unknown {
            return text;
        }
        let minutes = self.offset_at(time).0 / 60_000_000;
        if minutes == 0 {
            return text + "+00:00";
        }
        let sign = if minutes < 0 { '-' } else { '+' };
        let _ = write!(text, "{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60);
        text
    }

    /// Writes the time of day to the millisecond.
    pub fn clock(self, time: Time) -> String {
        self.local(time).format("%H:%M:%S%.3f").to_string()
    }

    /// Writes the date and the time of day to the second.
    pub fn date_and_clock(self, time: Time) -> String {
        self.local(time).format("%Y-%m-%d %H:%M:%S").to_string()
    }
}

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(offset) = text.parse::<FixedOffset>() {
            return Ok(Self::Fixed(ahead(offset)));
        }
        text.parse()
            .map(Self::Named)
            .map_err(|_| "expected UTC, an offset such as +02:00, or a name such as Europe/Berlin")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iso_is_what_chrono_writes_in_any_year() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let time = Time(random.i64(..) >> random.u32(..20));
            let expected = naive(time).and_utc().to_rfc3339_opts(chrono::SecondsFormat::Micros, true);
            assert_eq!(Zone::Unknown.iso(time) + "Z", expected);
        }
    }
}
