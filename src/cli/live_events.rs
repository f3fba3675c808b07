//! `events --follow`: prints each event once, when it is whole.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;

use super::arguments::EventFormat;
use super::exit::{ExitStatus, warn};
use super::input;
use super::reader::LogReader;
use crate::analysis::troubles::{Cover, Troubles};
use crate::base::io_error::cause;
use crate::base::printable;
use crate::base::status::Status;
use crate::index::log::Log;
use crate::index::slice::Slice;
use crate::index::source::Source;
use crate::limits;
use crate::load::{self, Snapshots};
use crate::parse::record::Kind;
use crate::query::Query;
use crate::query::search::{NoProgress, Searcher};
use crate::query::window::{AskedWindow, BadWindow};
use crate::report::events::write_json;
use crate::source::argument::Argument;
use crate::store::id::EventId;
use crate::time::Interval;
use crate::viewer::terminal;
use crate::wording::events::{write_sections, write_text};
use crate::wording::window::refusal;

/// A source's last record has no next one to end it. It counts as whole once it has not grown for this long.
const QUIET: Duration = Duration::from_millis(400);
/// Another component's lines may come first. The apiserver's have this long before they are said to be missing.
const APISERVER_PATIENCE: Duration = Duration::from_secs(3);
/// How often the last records and the reader of the output are checked.
const TICK: Duration = Duration::from_millis(100);

/// Returns when every input has ended, or nobody reads the output any more.
pub fn run(
    arguments: Vec<Argument>,
    reader: LogReader,
    format: EventFormat,
    query: Query,
) -> anyhow::Result<ExitStatus> {
    let mut options = reader.options;
    options.open_settings.follow = true;
    options.shows_unfinished_lines = false;
    options.keeps_live_events = true;
    let mut snapshots = load::start(arguments, &options);
    let mut printer = Printer::new(format, query, reader.window);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let hangup = std::thread::spawn(|| {
        // Where the system cannot tell, the next write does.
        while !terminal::wait_for_hangup() {
            std::thread::park();
        }
    });
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    let mut told = Told::default();
    let began = Instant::now();
    loop {
        let is_running = runtime.block_on(wait_for_news(&mut snapshots));
        let log = snapshots.borrow_and_update().clone();
        if log.status.loading {
            anyhow::ensure!(is_running, "the logs could not be read");
        } else {
            let awaits_apiserver =
                log.status.live && began.elapsed() < APISERVER_PATIENCE && log.has_only_other_components();
            if !awaits_apiserver {
                told.tell_news(&log.status);
            }
            printer.fix_window(&log)?;
            match printer.print_news(&log, &mut out).and_then(|()| out.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(told.exit_status),
                outcome => outcome.map_err(|error| anyhow!(cause(&error)))?,
            }
            if !log.status.live {
                return Ok(told.exit_status);
            }
            anyhow::ensure!(is_running, "the logs could not be followed");
        }
        if hangup.is_finished() {
            return Ok(told.exit_status);
        }
    }
}

/// Waits for a snapshot or a tick. Returns whether the load is still there.
async fn wait_for_news(snapshots: &mut Snapshots) -> bool {
    !matches!(tokio::time::timeout(TICK, snapshots.changed()).await, Ok(Err(_)))
}

/// What stderr has said of the inputs.
struct Told {
    sentences: BTreeSet<String>,
    /// Those of them that tell of the present outage. They are said again in the next.
    of_outage: BTreeSet<String>,
    exit_status: ExitStatus,
}

impl Default for Told {
    fn default() -> Self {
        Self { sentences: BTreeSet::new(), of_outage: BTreeSet::new(), exit_status: ExitStatus::Success }
    }
}

impl Told {
    fn tell_news(&mut self, status: &Status) {
        for sentence in input::sentences(status) {
            if self.sentences.insert(sentence.clone()) {
                warn(&sentence);
            }
        }
        self.of_outage.extend(status.reconnecting.iter().map(|lost| lost.while_reconnecting().to_string()));
        if status.live && status.reconnecting.is_empty() && !self.of_outage.is_empty() {
            self.sentences.retain(|sentence| !self.of_outage.contains(sentence));
            self.of_outage.clear();
            warn("reconnected");
        }
        if !status.problems.is_empty() {
            self.exit_status = ExitStatus::BadInput;
        }
    }
}

/// How far one source has been printed.
struct Progress {
    /// How many of its events have been printed or passed over.
    done: usize,
    /// The size of its text, and when that last changed.
    size: u64,
    grew_at: Instant,
    /// The last event that was printed with nothing after it, and its text then.
    open_ended: Option<(EventId, String)>,
}

struct Printer {
    format: EventFormat,
    query: Query,
    asked_window: AskedWindow,
    /// Fixed by the first events that have a time, so that `2h` does not move as the log grows.
    window: Option<Interval>,
    searcher: Searcher,
    /// The last snapshot that had new events, and its troubles if the format or the filter needs them.
    last: Arc<Log>,
    troubles: Troubles,
    /// By the index of the source's id.
    progress: BTreeMap<usize, Progress>,
}

impl Printer {
    fn new(format: EventFormat, query: Query, asked_window: AskedWindow) -> Self {
        Self {
            format,
            query,
            asked_window,
            window: None,
            searcher: Searcher::default(),
            last: Arc::default(),
            troubles: Troubles::default(),
            progress: BTreeMap::new(),
        }
    }

    fn fix_window(&mut self, log: &Log) -> anyhow::Result<()> {
        if self.asked_window.is_given() && self.window.is_none() {
            match self.asked_window.resolve_open_ended(log) {
                Ok(window) => self.window = Some(window),
                Err(BadWindow::Timeless) if log.status.live => {}
                Err(bad) => anyhow::bail!(refusal(log, bad)),
            }
        }
        Ok(())
    }

    /// Extends the order and the troubles of the last snapshot, so that a new one costs what it adds.
    fn catch_up(&mut self, log: &Arc<Log>) {
        let is_extended = log.status.live && self.last.status.live;
        if is_extended {
            log.extend_order_from(&self.last);
        }
        if matches!(self.format, EventFormat::Json) || self.query.needs_troubles() {
            let common = if is_extended { log.common_prefix(&self.last) } else { 0 };
            self.troubles = self.troubles.extended(log, Cover::Everything, common);
        }
        self.last = log.clone();
    }

    fn print_news(&mut self, log: &Arc<Log>, out: &mut (dyn Write + Send)) -> io::Result<()> {
        if self.asked_window.is_given() && self.window.is_none() {
            return Ok(());
        }
        let mut news = Vec::new();
        for source in &log.sources {
            self.print_late_lines(log, source, out)?;
            news.extend(self.take_whole(log, source)?);
        }
        if let Some(window) = self.window {
            news.retain(|&id| window.contains_before_end(log.event(id).time));
        }
        if news.is_empty() {
            return Ok(());
        }
        self.catch_up(log);
        let news = log.positions_of(news);
        let tail = Slice::starting_at(log, news.at_or_after(0).unwrap_or(0));
        let matches = self.searcher.run_in(tail, &self.troubles, &self.query, None, &mut NoProgress)?;
        let printed = news.and(&matches.unwrap_or_default());
        for source in &log.sources {
            let last = source.event_id(source.index.events.len().saturating_sub(1));
            if log.has(last)
                && printed.contains(log.position(last))
                && let Some(progress) = self.progress.get_mut(&source.id.as_index())
            {
                progress.open_ended = Some((last, text_of(log, last)?));
            }
        }
        match self.format {
            EventFormat::Text => write_text(log, printed.members(), out),
            EventFormat::Sections => write_sections(log, printed.members(), out),
            EventFormat::Json => write_json(log, &self.troubles, printed.members(), out),
        }
    }

    /// The source's events that have become whole since the last call.
    fn take_whole(&mut self, log: &Log, source: &Source) -> io::Result<Vec<EventId>> {
        let size = source.text.size();
        let fresh = Progress { done: 0, size, grew_at: Instant::now(), open_ended: None };
        let progress = self.progress.entry(source.id.as_index()).or_insert(fresh);
        if progress.size != size {
            progress.size = size;
            progress.grew_at = Instant::now();
        }
        let count = source.index.events.len();
        if progress.done >= count {
            return Ok(Vec::new());
        }
        let has_ended = !log.status.live || source.settled == count;
        let is_last_whole =
            has_ended || (progress.grew_at.elapsed() >= QUIET && !is_cut_short(log, source.event_id(count - 1))?);
        let first = progress.done;
        progress.done = if is_last_whole { count } else { count - 1 };
        Ok((first..progress.done).map(|ordinal| source.event_id(ordinal)).collect())
    }

    /// Prints the lines that a record gained after it had seemed whole. JSON has no place for them, so stderr does.
    fn print_late_lines(&mut self, log: &Log, source: &Source, out: &mut dyn Write) -> io::Result<()> {
        let Some(progress) = self.progress.get_mut(&source.id.as_index()) else { return Ok(()) };
        if progress.size == source.text.size() {
            return Ok(());
        }
        let Some((id, before)) = progress.open_ended.take().filter(|(id, _)| log.has(*id)) else { return Ok(()) };
        let now = text_of(log, id)?;
        for line in now.strip_prefix(&before).unwrap_or_default().lines().skip(1) {
            match self.format {
                EventFormat::Text | EventFormat::Sections => writeln!(out, "{}", printable::lines(line))?,
                EventFormat::Json => warn(&format!("a late line of event {}: {line}", log.number(id))),
            }
        }
        if id.ordinal as usize + 1 == source.index.events.len() {
            progress.open_ended = Some((id, now));
        }
        Ok(())
    }
}

fn text_of(log: &Log, id: EventId) -> io::Result<String> {
    Ok(log.load(id, limits::RECORD_BYTES)?.text().restored())
}

/// Whether a record itself shows that more lines belong to it.
fn is_cut_short(log: &Log, id: EventId) -> io::Result<bool> {
    let text = text_of(log, id)?;
    let last_line = text.lines().last().unwrap_or_default();
    if log.event(id).kind == Kind::Trace {
        return Ok(!last_line.ends_with(" END"));
    }
    // klog opens a value of several lines with `=<`, and indents it up to the closing ` >`.
    let is_in_value = text.contains("=<\n") && last_line.starts_with('\t');
    Ok(is_in_value || last_line.ends_with("=<"))
}
