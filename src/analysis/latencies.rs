//! The percentiles of a group's latencies, in bounded memory.

use sketches_ddsketch::DDSketch;

use crate::time::Micros;

/// A sketch takes up to 9 KiB, so a group gets one only when its own latencies would take about as much.
const MOST_KEPT: usize = 1024;

/// The latencies of a group. A percentile is the least latency that more than that share of them do not exceed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Percentiles {
    pub p50: Micros,
    pub p90: Micros,
    pub p99: Micros,
    pub max: Micros,
}

impl Percentiles {
    /// How many of `count` latencies come before a percentile, in rising order.
    pub fn rank(count: usize, percent: usize) -> usize {
        count * percent / 100
    }

    /// `at_rank` gives the latency that has so many before it in rising order.
    fn of(count: usize, at_rank: impl Fn(usize) -> Option<Micros>) -> Option<Self> {
        let percentile = |percent: usize| at_rank(Self::rank(count, percent));
        let max = at_rank(count.checked_sub(1)?)?;
        Some(Self { p50: percentile(50)?, p90: percentile(90)?, p99: percentile(99)?, max })
    }
}

/// The latencies seen so far.
#[derive(Clone)]
pub enum Latencies {
    Exact(Vec<Micros>),
    /// Accurate to 1%.
    Sketched(Box<DDSketch>),
}

impl Default for Latencies {
    fn default() -> Self {
        Self::Exact(Vec::new())
    }
}

impl Latencies {
    #[inline]
    pub fn add(&mut self, latency: Micros) {
        match self {
            Self::Sketched(sketch) => sketch.add(latency.0 as f64),
            Self::Exact(kept) if kept.len() < MOST_KEPT => kept.push(latency),
            Self::Exact(kept) => {
                let mut sketch = DDSketch::default();
                for each in kept.iter().chain([&latency]) {
                    sketch.add(each.0 as f64);
                }
                *self = Self::Sketched(Box::new(sketch));
            }
        }
    }

    /// Adds those of another part of the log. The result is the same however the log is divided.
    pub fn merge(&mut self, other: Self) {
        match (&mut *self, other) {
            (_, Self::Exact(kept)) => kept.into_iter().for_each(|latency| self.add(latency)),
            // It fails only for sketches of different accuracy.
            (Self::Sketched(own), Self::Sketched(other)) => drop(own.merge(&other)),
            (Self::Exact(_), sketched) => {
                let kept = std::mem::replace(self, sketched);
                self.merge(kept);
            }
        }
    }

    /// `None` if there are no latencies.
    pub fn percentiles(&self) -> Option<Percentiles> {
        match self {
            Self::Exact(kept) => {
                let mut kept = kept.clone();
                kept.sort_unstable();
                Percentiles::of(kept.len(), |rank| kept.get(rank).copied())
            }
            Self::Sketched(sketch) => Percentiles::of(sketch.count(), |rank| estimate(sketch, rank)),
        }
    }
}

/// Asks for a rank, not a share: in a sparse tail, neighbouring ranks lie far more than 1% apart.
fn estimate(sketch: &DDSketch, rank: usize) -> Option<Micros> {
    // The sketch rounds `share * (count - 1)` down.
    let share = (rank as f64 + 0.5) / (sketch.count() - 1) as f64;
    let latency = sketch.quantile(share.min(1.0)).ok()??;
    Some(Micros(latency.clamp(sketch.min()?, sketch.max()?).round() as i64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_parts_give_the_percentiles_of_one_pass() {
        let mut random = fastrand::Rng::with_seed(1);
        let all: Vec<Micros> = (0..3000).map(|_| Micros(random.i64(0..5_000_000))).collect();
        let of = |part: &[Micros]| {
            let mut latencies = Latencies::default();
            part.iter().for_each(|&latency| latencies.add(latency));
            latencies
        };
        for middle in [0, 500, 1500, 2500, 3000] {
            let mut merged = of(&all[..middle]);
            merged.merge(of(&all[middle..]));
            assert_eq!(merged.percentiles(), of(&all).percentiles(), "{middle}");
        }
    }
}
