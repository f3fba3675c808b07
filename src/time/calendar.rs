//! Supplies the year and zone that klog omits.

use chrono::Datelike;

use super::Micros;
use super::Time;
use super::clock_note::Lead;
use super::stamp::{Dated, Stamp, midnight};
use super::zone::{Zone, naive};

/// A guess is revised only this often, so that damaged dates cannot keep a load restarting.
const GUESSES: u8 = 4;
/// The file's date is in UTC and the log's clock may be ahead of it.
const ZONE_SLACK: Micros = Micros::DAY;
/// Neighbouring lines whose clocks read this close together are in one zone.
const SAME_CLOCK: Micros = Micros::seconds(600);

/// What is known about a source's clock before its text is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct YearAndZone {
    /// The year of the first record.
    pub year: Option<i32>,
    pub zone: Zone,
}

impl YearAndZone {
    /// The year and zone that make a klog stamp agree with a full date for the same moment.
    pub fn between(header: Stamp, written: Dated) -> Option<Self> {
        let Stamp::Yearless { month, day, clock } = header else { return None };
        let year = nearest_year(month, day, written.local)?;
        let local = midnight(year, month, day)? + clock;
        let zone = written.utc().map_or(Zone::Unknown, |utc| Zone::between(local, utc));
        Some(Self { year: Some(year), zone })
    }
}

/// The first year or the zone was wrong: read the source again with this calendar.
#[derive(Debug)]
pub struct Revised(pub Calendar);

/// The day of the latest klog record, kept so that most records need no date arithmetic.
#[derive(Clone, Copy, Debug)]
struct Day {
    month_and_day: (u8, u8),
    year: i32,
    midnight: Time,
}

/// Turns one source's stamps into instants, in the order in which they were written.
#[derive(Clone, Debug)]
pub struct Calendar {
    /// The year of the first record.
    first_year: i32,
    /// Whether `first_year` is known and not guessed.
    certain: bool,
    guesses_left: u8,
    /// When the file was last changed. It is `None` for a live source, which cannot be ahead of now.
    file_date: Option<Time>,
    /// The zone of the clock in klog headers.
    klog_zone: Zone,
    /// The zone of the first stamp that gives one. It is shown for a source without klog records, such as etcd's.
    own_zone: Zone,
    has_klog: bool,
    /// The lead of klog's clock over the wrapper's, as of the latest record.
    lead: Option<Lead>,
    /// How far klog's clock has been moved since the first record, as for daylight saving.
    zone_shift: Micros,
    day: Option<Day>,
    /// The instant of the previous record.
    latest: Time,
}

/// The year that puts a month and day closest to `near`.
pub fn nearest_year(month: u8, day: u8, near: Time) -> Option<i32> {
    let year = naive(near).year();
    let distance = |year: i32| midnight(year, month, day).map(|start| (start - near).abs());
    let (_, nearest) = (year - 1..=year + 1).filter_map(|year| Some((distance(year)?, year))).min()?;
    Some(nearest)
}

/// The latest clock reading that a source can hold.
fn latest_possible(file_date: Option<Time>) -> Time {
    file_date.unwrap_or_else(Time::now) + ZONE_SLACK
}

impl Calendar {
    pub fn new(year_and_zone: YearAndZone, file_date: Option<Time>) -> Self {
        Self {
            first_year: year_and_zone.year.unwrap_or_else(|| naive(latest_possible(file_date)).year()),
            certain: year_and_zone.year.is_some(),
            guesses_left: GUESSES,
            file_date,
            klog_zone: year_and_zone.zone,
            own_zone: Zone::Unknown,
            has_klog: false,
            lead: None,
            zone_shift: Micros::ZERO,
            day: None,
            latest: Time::default(),
        }
    }

    /// Whether the year comes from the log or the user, and not from the file's date.
    pub fn is_certain(&self) -> bool {
        self.certain
    }

    /// The zone in which to show the source's times.
    pub fn zone(&self) -> Zone {
        if self.has_klog { self.klog_zone } else { self.klog_zone.or(self.own_zone) }
    }

    /// The instant of the next record, or `None` for a missing or impossible date.
    #[inline(always)]
    pub fn resolve(&mut self, stamp: &Stamp) -> Result<Option<Time>, Revised> {
        // Nearly every record is of the same day as the one before it.
        if let Stamp::Yearless { month, day, clock } = *stamp
            && let Some(known) = &self.day
            && known.month_and_day == (month, day)
        {
            self.latest = self.klog_instant(known.midnight + clock);
            return Ok(Some(self.latest));
        }
        self.resolve_other(*stamp)
    }

    /// Resolves any stamp but a klog one of the current day.
    fn resolve_other(&mut self, stamp: Stamp) -> Result<Option<Time>, Revised> {
        self.latest = match stamp {
            Stamp::Missing => return Ok(None),
            Stamp::Dated(dated) => self.resolve_dated(dated)?,
            Stamp::Yearless { month, day, clock } => {
                let Some(day) = self.turn_to(month, day)? else { return Ok(None) };
                let local = day.midnight + clock;
                if !self.has_klog {
                    self.start_klog(local);
                }
                self.klog_instant(local)
            }
        };
        Ok(Some(self.latest))
    }

    #[inline]
    fn klog_instant(&self, local: Time) -> Time {
        self.klog_zone.instant(local - self.zone_shift, self.latest)
    }

    /// Gives klog the zone of the dated lines before it, such as etcd's in k3s, if its first time continues theirs.
    #[cold]
    fn start_klog(&mut self, local: Time) {
        self.has_klog = true;
        if let Zone::Fixed(offset) = self.own_zone
            && offset != Micros::ZERO
            && (local - offset - self.latest).abs() < (local - self.latest).abs()
        {
            self.klog_zone = self.klog_zone.or(self.own_zone);
        }
    }

    /// Takes note of klog's lead over the wrapper. A change by whole hours is a change of zone, and any other is
    /// a delay in the wrapper.
    pub fn set_lead(&mut self, lead: Lead) {
        let change = lead.by - self.lead.map_or(lead.by, |known| known.by);
        if change.0 % Micros::HOUR.0 != 0 {
            return;
        }
        self.lead = Some(lead);
        // A named zone knows its own changes.
        if lead.is_over_utc && !matches!(self.klog_zone, Zone::Named(_)) {
            self.zone_shift += change;
        }
    }

    /// The instant of a record that has only its wrapper's time. It is `None` if that clock is not klog's.
    pub fn resolve_wrapped(&mut self, written: Dated) -> Result<Option<Time>, Revised> {
        if !self.has_klog {
            return self.resolve(&Stamp::Dated(written));
        }
        let Some(lead) = self.lead else { return Ok(None) };
        let time = self.klog_instant(written.utc().unwrap_or(written.local) + lead.by);
        // A wrapper that drops fractions of a second must not put a line ahead of the one before it.
        if time > self.latest || self.latest - time > Micros::SECOND {
            self.latest = time;
        }
        Ok(Some(self.latest))
    }

    /// Checks the guessed year against a full date that the log gives at this point.
    #[inline]
    pub fn confirm(&mut self, date: Time) -> Result<(), Revised> {
        if self.certain {
            return Ok(());
        }
        self.certain = true;
        let Some(Day { month_and_day: (month, day), year, .. }) = self.day else {
            self.first_year = naive(date).year();
            return Ok(());
        };
        match nearest_year(month, day, date) {
            Some(actual) if actual != year => Err(self.shifted(actual - year)),
            _ => Ok(()),
        }
    }

    fn resolve_dated(&mut self, dated: Dated) -> Result<Time, Revised> {
        self.confirm(dated.local)?;
        let Some(offset) = dated.offset() else { return Ok(self.klog_zone.instant(dated.local, self.latest)) };
        self.own_zone = self.own_zone.or(Zone::Fixed(offset));
        if self.has_klog && self.klog_zone == Zone::Unknown {
            if offset != Micros::ZERO && (dated.local - self.latest).abs() < SAME_CLOCK {
                // It continues klog's clock, so its zone is klog's too.
                self.klog_zone = Zone::Fixed(offset);
                return Err(self.shifted(0));
            }
            // Its neighbours run on a local clock, so take the reading that continues them.
            let utc = dated.local - offset;
            if (dated.local - self.latest).abs() <= (utc - self.latest).abs() {
                return Ok(dated.local);
            }
        }
        Ok(dated.local - offset)
    }

    /// Moves on to another day. Returns `None` if there is no such date.
    #[cold]
    fn turn_to(&mut self, month: u8, day: u8) -> Result<Option<Day>, Revised> {
        let year = self.day.map_or(self.first_year, |previous| year_after(previous, month, day));
        let may_guess = !self.certain && self.guesses_left > 0;
        let Some(start) = midnight(year, month, day) else {
            // 29 February shows that a guessed year is wrong.
            if may_guess && let Some(back) = (1..=8).find(|back| midnight(year - back, month, day).is_some()) {
                return Err(self.shifted(-back));
            }
            return Ok(None);
        };
        if may_guess && start > latest_possible(self.file_date) {
            return Err(self.shifted(-1));
        }
        self.day = Some(Day { month_and_day: (month, day), year, midnight: start });
        Ok(self.day)
    }

    /// A fresh calendar whose first year is moved by `years`.
    fn shifted(&self, years: i32) -> Revised {
        let year_and_zone = YearAndZone { year: Some(self.first_year + years), zone: self.klog_zone };
        let guesses_left = self.guesses_left.saturating_sub(1);
        Revised(Self { certain: self.certain, guesses_left, ..Self::new(year_and_zone, self.file_date) })
    }
}

/// The year of a day that follows `previous`. Half a year backwards is a new year, and only a line
/// that straggles over New Year is in the old one.
fn year_after(previous: Day, month: u8, day: u8) -> i32 {
    let (previous_month, _) = previous.month_and_day;
    if previous.month_and_day == (1, 1) && (month, day) == (12, 31) {
        previous.year - 1
    } else if previous_month > month.saturating_add(6) {
        previous.year + 1
    } else {
        previous.year
    }
}
