//! Counts each record once, where an input holds it twice.

use std::cmp::Reverse;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::excerpt::{Excerpt, Records, assemble};
use super::loader::Loader;
use super::overlap::{PROBE_BYTES, are_copies, unite};
use crate::base::io_error::cause;
use crate::base::phrase::counted;
use crate::base::status::{InputNote, Skipped, Status};
use crate::index::source::Source;
use crate::limits;
use crate::track::clock_steps::JITTER;

/// How many events back a record's first copy is looked for, where times go back only a little.
const LONGEST_SHORT_OVERLAP: usize = 4096;
/// Fewer pairs of equal records than this may have been logged so.
const FEWEST_PAIRS: usize = 4;

/// Leaves out what a source repeats of itself, as when a log was dumped into it twice.
pub fn drop_repeats(sources: &mut [Arc<Source>], status: &mut Status, loader: &Loader) {
    for source in sources {
        match without_repeats(source, loader) {
            Ok(None) => {}
            Ok(Some(single)) => {
                let repeated = source.index.events.len().saturating_sub(single.index.events.len());
                let name = format!("{} of {}", counted(repeated, "event"), source.label);
                status.skipped.push(Skipped { name, reason: "it holds the same records twice".to_owned() });
                *source = single;
            }
            Err(error) => note_failure(source, &error, status),
        }
    }
}

fn without_repeats(source: &Arc<Source>, loader: &Loader) -> io::Result<Option<Arc<Source>>> {
    if is_in_pairs(source)? {
        let firsts = (0..source.index.events.len()).step_by(2);
        let singles: Vec<Excerpt> = firsts.map(|ordinal| Excerpt::new(source, ordinal..ordinal + 1)).collect();
        return Ok(Some(assemble(source, &singles, loader)?));
    }
    let dumps = possible_dumps(source)?;
    let dump_count = dumps.len();
    let mut kept: Vec<Excerpt> = Vec::new();
    for dump in dumps {
        match position_of_copy(&kept, &dump, |_| true)? {
            Some(at) if kept[at].events.len() < dump.events.len() => kept[at] = merged(&dump, &kept[at], loader)?.0,
            Some(at) => kept[at] = merged(&kept[at], &dump, loader)?.0,
            None => kept.push(dump),
        }
    }
    if kept.len() == dump_count {
        return Ok(None);
    }
    Ok(Some(assemble(source, &kept, loader)?))
}

/// Whether every record comes twice in a row, as when two shippers sent the log.
fn is_in_pairs(source: &Source) -> io::Result<bool> {
    let events = &source.index.events;
    let count = events.len();
    if count < 2 * FEWEST_PAIRS || !count.is_multiple_of(2) || events.at(0).time == events.at(count - 1).time {
        return Ok(false);
    }
    // A server may well say each thing twice in a second.
    if events.iter().all(|event| event.time.is_whole_second()) {
        return Ok(false);
    }
    let mut firsts = Records::of(source);
    let mut seconds = Records::of(source);
    for ordinal in (0..count).step_by(2) {
        if events.at(ordinal).time != events.at(ordinal + 1).time
            || firsts.text(ordinal)? != seconds.text(ordinal + 1)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Divides a source wherever its times go back as they would at the start of another dump.
/// Returns nothing for one that does so too often to be searched.
fn possible_dumps(source: &Arc<Source>) -> io::Result<Vec<Excerpt>> {
    let index = &source.index;
    let starts_boot = |at: usize| index.boots.binary_search_by_key(&at, |boot| boot.events.start as usize).is_ok();
    let is_step_back = |at: usize| at > 0 && index.events.at(at).time < index.events.at(at - 1).time;
    let goes_far_back = index.goes_back || index.boots.iter().any(|boot| is_step_back(boot.events.start as usize));
    if index.events.is_empty() {
        return Ok(Vec::new());
    }
    let mut dumps = Vec::new();
    let mut start = 0;
    // A step was noted as its event came, and dating the events ahead of the first time can have undone it.
    for ordinal in index.steps_back.iter().map(|&ordinal| ordinal as usize).filter(|&ordinal| is_step_back(ordinal)) {
        let previous = index.events.at(ordinal - 1).time;
        let time = index.events.at(ordinal).time;
        let starts_over = || previous - time > JITTER || time == index.events.at(start).time || starts_boot(ordinal);
        if (goes_far_back && starts_over()) || repeats_earlier(source, start, ordinal)? {
            dumps.push(Excerpt::new(source, start..ordinal));
            start = ordinal;
            if dumps.len() == limits::DUMPS_PER_SOURCE {
                return Ok(Vec::new());
            }
        }
    }
    dumps.push(Excerpt::new(source, start..index.events.len()));
    Ok(dumps)
}

/// Whether the events from `ordinal` repeat those just before it, from `start` on, as where the pages of a reply
/// overlap. One equal record is no sign of that, since concurrent requests log the same line at the same time.
fn repeats_earlier(source: &Source, start: usize, ordinal: usize) -> io::Result<bool> {
    let events = &source.index.events;
    let time = events.at(ordinal).time;
    let nearest_first = (start..ordinal).rev().take(LONGEST_SHORT_OVERLAP);
    for earlier in nearest_first.take_while(|&earlier| events.at(earlier).time >= time) {
        if is_repeated(source, earlier..ordinal)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether some events, two or more, are followed by the same again.
fn is_repeated(source: &Source, run: Range<usize>) -> io::Result<bool> {
    let events = &source.index.events;
    if run.len() < 2 || run.end + run.len() > events.len() {
        return Ok(false);
    }
    let pairs = run.clone().zip(run.end..);
    if pairs.clone().any(|(first, second)| events.at(first).time != events.at(second).time) {
        return Ok(false);
    }
    for (first, second) in pairs {
        if source.read(first, PROBE_BYTES)? != source.read(second, PROBE_BYTES)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Makes one source of those that are copies of one log. The longest gives it its name.
pub fn merge_sources(sources: &mut Vec<Arc<Source>>, status: &mut Status, loader: &Loader) {
    let mut longest_first: Vec<(usize, Arc<Source>)> = sources.drain(..).enumerate().collect();
    // Of two that are as long, the kubelet's own file says more than the link to it.
    longest_first
        .sort_by_key(|(_, source)| (Reverse(source.index.events.len()), !source.identity.path.contains("pods/")));
    let mut kept: Vec<Excerpt> = Vec::new();
    let mut ranks = Vec::new();
    for (rank, source) in longest_first {
        let whole = Excerpt::whole(&source);
        match absorb(&mut kept, &whole, loader) {
            Ok(Some(skipped)) => {
                status.skipped.push(skipped);
                continue;
            }
            Ok(None) => {}
            Err(error) => note_failure(&source, &error, status),
        }
        kept.push(whole);
        ranks.push(rank);
    }
    let mut ranked: Vec<(usize, Excerpt)> = ranks.into_iter().zip(kept).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    sources.extend(ranked.into_iter().map(|(_, excerpt)| excerpt.source));
}

/// Merges `new` into the one of `kept` that it is a copy of, if there is one, and says so.
fn absorb(kept: &mut [Excerpt], new: &Excerpt, loader: &Loader) -> io::Result<Option<Skipped>> {
    let Some(at) = position_of_copy(kept, new, |known| may_be_copies(&known.source, &new.source))? else {
        return Ok(None);
    };
    let (whole, shared) = merged(&kept[at], new, loader)?;
    let main = &whole.source.label;
    let reason = match new.events.len() - shared {
        0 => format!("a copy: all its records are in {main}"),
        own => format!("partly a copy of {main}, which now has the {} that only this held", counted(own, "event")),
    };
    kept[at] = whole;
    Ok(Some(Skipped { name: new.source.label.clone(), reason }))
}

/// Sources that one stream names apart are different programs, unless those are the names of files.
fn may_be_copies(one: &Source, other: &Source) -> bool {
    let is_file = |source: &Source| source.identity.container.contains(".log");
    let are_named_apart = one.identity.stream == other.identity.stream && !(is_file(one) && is_file(other));
    !are_named_apart && one.index.span.is_some() && other.index.span.is_some()
}

fn position_of_copy(kept: &[Excerpt], new: &Excerpt, may_be: impl Fn(&Excerpt) -> bool) -> io::Result<Option<usize>> {
    for (position, known) in kept.iter().enumerate() {
        if may_be(known) && are_copies(known, new)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// Both copies as one, and how many events they share. Nothing is written if `main` has them all.
fn merged(main: &Excerpt, lesser: &Excerpt, loader: &Loader) -> io::Result<(Excerpt, usize)> {
    let union = unite(main, lesser)?;
    if let [only] = &union.excerpts[..]
        && only.source.id == main.source.id
        && only.events == main.events
    {
        return Ok((main.clone(), union.shared));
    }
    Ok((Excerpt::whole(&assemble(&main.source, &union.excerpts, loader)?), union.shared))
}

fn note_failure(source: &Source, error: &io::Error, status: &mut Status) {
    let problem = format!("some records may count twice: {}", cause(error));
    status.problems.push(InputNote::new(&source.identity.path, problem));
}
