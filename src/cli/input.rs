//! Turns flags and paths into loaded logs.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};

use super::arguments::Reading;
use super::exit::ExitStatus;
use super::exit::warn;
use crate::base::io_error::cause;
use crate::base::parallel;
use crate::base::phrase::{counted, listed};
use crate::base::status::Status;
use crate::compare::{Pick, Which};
use crate::index::log::Log;
use crate::load::{self, Options};
use crate::parse::milestones::RuleError;
use crate::source::argument::{Argument, OpenSettings};
use crate::source::synthetic::Day;
use crate::time::calendar::YearAndZone;

/// A shorter run shows no progress bar.
const QUIET_START: Duration = Duration::from_millis(300);
const DEMO_YEAR: i32 = 2026;

/// Hands the text of a file of rules to `add`, and names the file and line of a mistake.
fn read_rules(path: &Path, add: impl FnOnce(&str) -> Result<(), RuleError>) -> anyhow::Result<()> {
    let mut text = String::new();
    let read = std::fs::File::open(path)
        .and_then(|file| crate::source::decode::text(Box::new(file))?.read_to_string(&mut text));
    read.map_err(|error| anyhow!("{}: {}", path.display(), cause(&error)))?;
    add(&text).map_err(|error| anyhow!("{}: line {}: {}", path.display(), error.line, error.message))
}

pub fn options(reading: &Reading) -> anyhow::Result<Options> {
    let mut with_rules = Options::default();
    for path in &reading.milestones {
        read_rules(path, |text| Arc::make_mut(&mut with_rules.rules).extend(text))?;
    }
    for path in &reading.rules {
        read_rules(path, |text| Arc::make_mut(&mut with_rules.trouble_rules).extend(text))?;
    }
    Ok(Options {
        open_settings: OpenSettings { follow: false, all: reading.all },
        year_and_zone: YearAndZone { year: reading.year, zone: reading.tz.unwrap_or_default() },
        max_spool: reading.max_spool.0,
        threads: reading.threads.map_or_else(parallel::cores, usize::from),
        ..with_rules
    })
}

pub fn demo_options(mut options: Options) -> Options {
    options.year_and_zone.year.get_or_insert(DEMO_YEAR);
    options
}

pub fn healthy_sample() -> Vec<Argument> {
    vec![Argument::from_bytes("healthy-boot.log", include_bytes!("../../assets/healthy-boot.log"))]
}

pub fn broken_sample() -> Vec<Argument> {
    vec![Argument::from_bytes("etcd-lost.log", include_bytes!("../../assets/etcd-lost.log"))]
}

pub fn incident_sample() -> Vec<Argument> {
    vec![Argument::from_bytes("synthetic-audit.log", Day::sample().audit_log())]
}

pub fn slow_sample() -> Vec<Argument> {
    vec![Argument::from_bytes("slow-boot.log", include_bytes!("../../assets/slow-boot.log"))]
}

/// Standard input stands in where nothing else is named.
fn or_stdin(paths: &[PathBuf], remote: &[Argument]) -> anyhow::Result<Vec<PathBuf>> {
    if !paths.is_empty() || !remote.is_empty() {
        return Ok(paths.to_vec());
    }
    if io::stdin().is_terminal() {
        bail!("name a log, or pipe one in. `klogscope demo` opens a sample, and --help says more");
    }
    Ok(vec!["-".into()])
}

/// The files and then the remote sources, for one timeline.
pub fn arguments(paths: &[PathBuf], remote: Vec<Argument>) -> anyhow::Result<Vec<Argument>> {
    let mut arguments = Argument::check_all(&or_stdin(paths, &remote)?)?;
    arguments.extend(remote);
    Ok(arguments)
}

/// The file and boot of `FILE#2`, unless a file has that very name.
fn numbered_boot(path: &Path) -> Option<(PathBuf, usize)> {
    if path.exists() {
        return None;
    }
    let (file, number) = path.to_str()?.rsplit_once('#')?;
    Some((file.into(), number.parse().ok()?))
}

/// The logs to load for a comparison, each once, and the boots to pick from them.
/// The remote sources together are the last log.
pub fn boots_to_compare(paths: &[PathBuf], remote: Vec<Argument>) -> anyhow::Result<(Vec<Vec<Argument>>, Vec<Pick>)> {
    let mut files: Vec<PathBuf> = Vec::new();
    let mut picks = Vec::new();
    for path in or_stdin(paths, &remote)? {
        let (path, which) = match numbered_boot(&path) {
            Some((file, number)) => (file, Which::Number(number)),
            None => (path, Which::Last),
        };
        let log = files.iter().position(|known| *known == path).unwrap_or(files.len());
        picks.push(Pick { log, name: path.display().to_string(), which });
        if log == files.len() {
            files.push(path);
        }
    }
    let mut logs = Vec::new();
    for path in &files {
        logs.push(vec![Argument::check_among(path, &files)?]);
    }
    if !remote.is_empty() {
        let names: Vec<String> = remote.iter().map(Argument::name).collect();
        let which = if picks.is_empty() { Which::Every } else { Which::Last };
        picks.push(Pick { log: logs.len(), name: names.join(" with "), which });
        logs.push(remote);
    }
    Ok((logs, picks))
}

/// Loads to the end, with a progress bar if stderr is a terminal, and says what it could not read.
pub fn read(arguments: Vec<Argument>, options: &Options) -> (Arc<Log>, ExitStatus) {
    let style = ProgressStyle::with_template("reading {wide_bar} {bytes} of {total_bytes}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    let shown = bar.clone();
    let began = Instant::now();
    let log = load::read(arguments, options, move |read, total| {
        if began.elapsed() >= QUIET_START {
            shown.set_length(total.max(read));
            shown.set_position(read);
        }
    });
    bar.finish_and_clear();
    for sentence in sentences(&log.status) {
        warn(&sentence);
    }
    let status = if log.status.problems.is_empty() { ExitStatus::Success } else { ExitStatus::BadInput };
    (log, status)
}

/// What stderr says of the inputs.
pub fn sentences(status: &Status) -> Vec<String> {
    let mut sentences = Vec::new();
    if !status.used.is_empty() {
        sentences.push(format!("used {}: {}", counted(status.used.len(), "file"), listed(&status.used, 20)));
    }
    let skipped: Vec<String> =
        status.skipped.iter().map(|skipped| format!("{} ({})", skipped.name, skipped.reason)).collect();
    if !skipped.is_empty() {
        sentences.push(format!("skipped {}", listed(&skipped, 10)));
    }
    for note in status.notices.iter().chain(&status.misreadings).chain(&status.problems) {
        sentences.push(note.to_string());
    }
    sentences
}
