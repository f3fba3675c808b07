//! The exact median of any number of durations.

use crate::time::Micros;

/// Durations, of which a negative one counts as zero. Those of up to 71 minutes take half the room.
#[derive(Default)]
pub struct Durations {
    short: Vec<u32>,
    long: Vec<Micros>,
}

impl Durations {
    #[inline]
    pub fn push(&mut self, duration: Micros) {
        match u32::try_from(duration.0.max(0)) {
            Ok(micros) => self.short.push(micros),
            Err(_) => self.long.push(duration),
        }
    }

    /// The middle value, or the mean of the middle two. Zero for none.
    pub fn median(&mut self) -> Micros {
        let len = self.short.len() + self.long.len();
        if len == 0 {
            return Micros::ZERO;
        }
        let lower = self.ranked((len - 1) / 2);
        let upper = if len.is_multiple_of(2) { self.ranked(len / 2) } else { lower };
        Micros(lower.0.midpoint(upper.0))
    }

    /// The duration that has so many before it in rising order.
    fn ranked(&mut self, rank: usize) -> Micros {
        if let Some(among_long) = rank.checked_sub(self.short.len()) {
            let (_, &mut duration, _) = self.long.select_nth_unstable(among_long);
            return duration;
        }
        let (_, &mut micros, _) = self.short.select_nth_unstable(rank);
        Micros(micros.into())
    }
}

pub fn median(values: &[Micros]) -> Micros {
    let mut durations = Durations::default();
    values.iter().for_each(|&duration| durations.push(duration));
    durations.median()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_durations_have_the_median_of_one_list() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let values: Vec<Micros> = (0..random.usize(1..9)).map(|_| Micros(random.i64(0..1 << 33))).collect();
            let mut sorted = values.clone();
            sorted.sort();
            let middle_two = sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2];
            assert_eq!(median(&values), Micros(middle_two.0 / 2));
        }
    }
}
