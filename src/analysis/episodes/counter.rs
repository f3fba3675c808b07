//! Counts the requests of each burst. A live log's bursts are mostly those of its last snapshot, or have only grown.

use std::ops::Range;
use std::sync::Arc;

use super::classifier::{Classifier, Signal};
use super::tally::{Counts, Tally};
use crate::index::log::Log;
use crate::index::running::Running;
use crate::index::slice::Slice;
use crate::time::Interval;

/// The requests of one signal within one span.
pub struct CountedBurst {
    signal: Signal,
    span: Interval,
    /// They are among these positions.
    positions: Range<usize>,
    counts: Running<Counts>,
    tally: Option<Arc<Tally>>,
}

pub struct BurstCounter<'a> {
    pub log: &'a Log,
    pub classifier: &'a Classifier,
    /// What was counted in a snapshot whose first `common` positions count for the same.
    pub earlier: &'a [Arc<CountedBurst>],
    pub common: usize,
    pub counted: Vec<Arc<CountedBurst>>,
}

impl BurstCounter<'_> {
    /// `None` if no request within the span counts for the signal. They are all among `positions`.
    pub fn tally(&mut self, signal: Signal, span: Interval, positions: Range<usize>) -> Option<Arc<Tally>> {
        let of_same_start =
            self.earlier.iter().filter(|known| known.signal == signal && known.span.start == span.start);
        let nearest = of_same_start.min_by_key(|known| (known.span.end - span.end).abs());
        let is_same = |known: &CountedBurst| known.span == span && known.positions == positions;
        let counted = match nearest {
            Some(known) if is_same(known) && positions.end <= self.common => known.clone(),
            _ => Arc::new(self.count(signal, span, positions, nearest.map(Arc::as_ref))),
        };
        self.counted.push(counted.clone());
        counted.tally.clone()
    }

    fn count(
        &self,
        signal: Signal,
        span: Interval,
        positions: Range<usize>,
        known: Option<&CountedBurst>,
    ) -> CountedBurst {
        let log = self.log;
        let (earlier, kept) = match known {
            Some(known) => (&known.counts, self.common.min(log.all_earlier_until(span.end.min(known.span.end)))),
            None => (&Running::default(), 0),
        };
        let counts = earlier.until(log, positions.end, kept, Counts::default(), |counts, some| {
            let slice = Slice { start: positions.start.clamp(some.start, some.end), ..some };
            counts.add(slice, self.classifier, signal, span);
        });
        let tally = Tally::of(log, &counts.total).map(Arc::new);
        CountedBurst { signal, span, positions, counts, tally }
    }
}
