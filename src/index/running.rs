//! A sum over a timeline or a list, which a later snapshot takes up from a checkpoint.

use std::ops::Range;
use std::sync::Arc;

use super::log::Log;
use super::slice::Slice;

/// Checkpoints come after whole chunks of this many positions,
const TIMELINE_CHUNK: usize = 512;
/// or of this many things of a list, which are far fewer.
const LIST_CHUNK: usize = 16;

/// A sum, with what it was after some of the chunks. Only a live log has such checkpoints.
#[derive(Debug, Default)]
pub struct Running<S> {
    pub total: S,
    /// Each is the sum of so many chunks. They thin out with age, so that a change costs about its own depth.
    checkpoints: Vec<(usize, Arc<S>)>,
}

/// What is summed: so many items, of which the first `kept` are as before.
struct Items {
    len: usize,
    kept: usize,
    chunk: usize,
}

/// The more times that two divides a checkpoint, the longer it is kept.
fn is_worth_keeping(checkpoint: usize, chunk_count: usize) -> bool {
    chunk_count - checkpoint < 2 << checkpoint.trailing_zeros()
}

impl<S: Clone> Running<S> {
    /// The sum over `log`, whose first `common` positions add what they did here.
    pub fn extended(&self, log: &Log, common: usize, zero: S, add: impl FnMut(&mut S, Slice<'_>)) -> Self {
        self.until(log, log.event_count(), common, zero, add)
    }

    /// The same over the positions before `end`.
    pub fn until(&self, log: &Log, end: usize, common: usize, zero: S, mut add: impl FnMut(&mut S, Slice<'_>)) -> Self {
        let items = Items { len: end, kept: common, chunk: TIMELINE_CHUNK };
        self.over(log, items, zero, |sum, positions| add(sum, Slice::of(log, positions)))
    }

    /// The sum over a list of `len` things of `log`, whose first `kept` add what they did here. `add` gets indexes.
    pub fn over_list(
        &self,
        log: &Log,
        len: usize,
        kept: usize,
        zero: S,
        add: impl FnMut(&mut S, Range<usize>),
    ) -> Self {
        self.over(log, Items { len, kept, chunk: LIST_CHUNK }, zero, add)
    }

    fn over(&self, log: &Log, items: Items, zero: S, mut add: impl FnMut(&mut S, Range<usize>)) -> Self {
        let Items { len, kept, chunk } = items;
        let mut checkpoints = self.checkpoints.clone();
        checkpoints.retain(|&(chunks, _)| chunks * chunk <= kept.min(len));
        let (mut done, mut total) = checkpoints.last().map_or((0, zero), |(chunks, sum)| (*chunks, S::clone(sum)));
        let chunk_count = len / chunk;
        checkpoints.retain(|&(chunks, _)| is_worth_keeping(chunks, chunk_count));
        if log.status.live {
            for chunks in (done + 1..=chunk_count).filter(|&chunks| is_worth_keeping(chunks, chunk_count)) {
                add(&mut total, done * chunk..chunks * chunk);
                checkpoints.push((chunks, Arc::new(total.clone())));
                done = chunks;
            }
        }
        add(&mut total, done * chunk..len);
        Self { total, checkpoints }
    }
}
