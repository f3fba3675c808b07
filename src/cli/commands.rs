//! What each command does.

use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::{anyhow, bail};
use clap::{ArgMatches, CommandFactory};

use super::arguments::{Cli, Command, Demo, EventFormat, ExportFormat, Format, NoteFormat, Top};
use super::cluster::is_kubectl_plugin;
use super::exit::{ExitStatus, warn};
use super::reader::LogReader;
use super::remote::Remotes;
use super::{input, live_events, release, unused};
use crate::analysis::measures::Measures;
use crate::analysis::troubles::{Cover, Troubles};
use crate::analysis::{Analysis, Scope};
use crate::app::WindowRule;
use crate::base::bitmap::Bitmap;
use crate::base::io_error::cause;
use crate::compare::many::ManyBoots;
use crate::compare::{Comparison, Pick, Which};
use crate::index::slice::Slice;
use crate::load::Options;
use crate::notes::folder::StateFolder;
use crate::notes::notebook::Notebook;
use crate::query::Query;
use crate::query::requests::RequestSearcher;
use crate::query::search::{NoProgress, Searcher, troubles_for};
use crate::query::window::AskedWindow;
use crate::report::conditions::{Condition, Regression};
use crate::report::document::Markup;
use crate::report::filtered::Reported;
use crate::report::{comparison, comparison_json, events, note, perfetto, summary, summary_json};
use crate::source::argument::Argument;
use crate::ui::theme::Theme;
use crate::viewer::{self, Launch};
use crate::wording::events::{write_sections, write_text};
use crate::wording::notes;
use crate::wording::window::refusal;

/// `given` tells the flags that the user typed from their defaults.
pub fn run(cli: Cli, given: &ArgMatches) -> anyhow::Result<ExitStatus> {
    if cli.command.is_some() && (cli.follow || cli.filter.is_some() || !cli.input.logs.is_empty()) {
        bail!("a command comes before its logs and flags, and --follow is for the viewer and `events`; see --help");
    }
    let options = input::options(&cli.reading)?;
    let opens_viewer = cli.is_for_viewer() && io::stdout().is_terminal();
    if !opens_viewer && (cli.remote.names_any() || is_kubectl_plugin()) {
        release::release_before_dying()?;
    }
    let remotes = remotes(&cli, opens_viewer)?;
    for warning in unused::warnings(&cli, given, opens_viewer) {
        warn(&warning);
    }
    if !opens_viewer {
        return run_headless(cli, remotes, options);
    }
    let theme = Theme::from_environment(cli.looks.theme, cli.looks.ascii);
    viewer::run(launch(&cli, remotes, options)?, theme, cli.looks.mouse, warn)?;
    Ok(ExitStatus::Success)
}

fn remotes(cli: &Cli, opens_viewer: bool) -> anyhow::Result<Remotes> {
    let window = cli.reading.window();
    let Some(files) = cli.paths() else { return Ok(Remotes::none(window)) };
    let follow = (cli.follow && opens_viewer) || matches!(cli.command, Some(Command::Events { follow: true, .. }));
    Remotes::choose(&cli.remote, files, window, cli.reading.tz.unwrap_or_default(), follow, opens_viewer)
}

/// What the viewer opens.
fn launch(cli: &Cli, remotes: Remotes, mut options: Options) -> anyhow::Result<Launch> {
    options.open_settings.follow = cli.follow;
    let (logs, picks) = match &cli.command {
        Some(Command::Compare { boots, .. }) => input::boots_to_compare(boots, remotes.arguments)?,
        Some(Command::Demo { which }) => {
            options = input::demo_options(options);
            samples(*which)
        }
        _ => (vec![input::arguments(&cli.input.logs, remotes.arguments)?], Vec::new()),
    };
    let window = window_rule(remotes.window);
    Ok(Launch { window, logs, picks, options, filter: cli.filter.clone().unwrap_or_default() })
}

fn window_rule(asked: AskedWindow) -> Option<WindowRule> {
    if !asked.is_given() {
        return None;
    }
    Some(Box::new(move |log| asked.for_log(log).resolve_for_viewer(log).map_err(|bad| refusal(log, bad))))
}

/// The logs of a demo, and the boots that it compares.
fn samples(which: Option<Demo>) -> (Vec<Vec<Argument>>, Vec<Pick>) {
    match which {
        None => (vec![input::slow_sample()], Vec::new()),
        Some(Demo::Broken) => (vec![input::broken_sample()], Vec::new()),
        Some(Demo::Incident) => (vec![input::incident_sample()], Vec::new()),
        Some(Demo::Compare) => {
            let pick = |log: usize| Pick { log, name: "the sample".to_owned(), which: Which::Last };
            (vec![input::healthy_sample(), input::slow_sample()], vec![pick(0), pick(1)])
        }
    }
}

fn run_headless(cli: Cli, remotes: Remotes, options: Options) -> anyhow::Result<ExitStatus> {
    let has_remote = !remotes.arguments.is_empty();
    let mut reader = LogReader { options, window: remotes.window, has_remote, has_store: cli.remote.names_store() };
    let remote = remotes.arguments;
    let Some(command) = cli.command else {
        let arguments = input::arguments(&cli.input.logs, remote)?;
        return match cli.filter {
            Some(filter) => list_events(arguments, &reader, EventFormat::Text, &filter, false),
            None => report(arguments, &reader, Format::Text, Top::DEFAULT, &[], None),
        };
    };
    match command {
        Command::Report { format, top, fail_if, filter, input } => {
            report(input::arguments(&input.logs, remote)?, &reader, format, top, &fail_if, filter)
        }
        Command::Events { follow: true, format, filter, input, .. } => {
            live_events::run(input::arguments(&input.logs, remote)?, reader, format, filter.unwrap_or_default())
        }
        Command::Events { follow: false, format, filter, count, input } => {
            list_events(input::arguments(&input.logs, remote)?, &reader, format, &filter.unwrap_or_default(), count)
        }
        Command::Stats(stats) => {
            let (scope, status) = reader.read(input::arguments(&stats.input.logs, remote)?)?;
            let statistics = stats.count(&scope)?;
            print(|out| stats.write(&statistics, out))?;
            Ok(status)
        }
        Command::Compare { format, top, fail_if, boots } => {
            let (logs, picks) = input::boots_to_compare(&boots, remote)?;
            compare(logs, &picks, &reader, format.unwrap_or(Format::Text), top, &fail_if)
        }
        Command::Export { format: ExportFormat::Perfetto, input } => {
            let (scope, status) = reader.read(input::arguments(&input.logs, remote)?)?;
            print(|out| perfetto::write(&Measures::of(scope), out))?;
            Ok(status)
        }
        Command::Notes { format: NoteFormat::Markdown, input } => {
            print_note(input::arguments(&input.logs, remote)?, &reader)
        }
        Command::Demo { which } => {
            reader.options = input::demo_options(reader.options);
            let (logs, picks) = samples(which);
            if picks.is_empty() {
                report(logs.into_iter().flatten().collect(), &reader, Format::Text, Top::DEFAULT, &[], None)
            } else {
                compare(logs, &picks, &reader, Format::Text, Top::DEFAULT, &[])
            }
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "klogscope", &mut script);
            print(|out| out.write_all(&script))?;
            Ok(ExitStatus::Success)
        }
    }
}

/// Writes to stdout. A reader that has seen enough is no error.
fn print(write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(anyhow!(cause(&error))),
        _ => Ok(()),
    }
}

/// Says which conditions hold, and gives the exit status.
fn judge(mut status: ExitStatus, breaches: impl Iterator<Item = String>) -> ExitStatus {
    for breach in breaches {
        warn(&format!("--fail-if: {breach}"));
        status = status.max(ExitStatus::ConditionHeld);
    }
    status
}

fn markup(format: Format) -> Markup {
    if format == Format::Markdown { Markup::Markdown } else { Markup::Text }
}

fn report(
    arguments: Vec<Argument>,
    reader: &LogReader,
    format: Format,
    top: Top,
    fail_if: &[Condition],
    filter: Option<Query>,
) -> anyhow::Result<ExitStatus> {
    let (scope, status) = reader.read(arguments)?;
    // The process is about to end, and freeing millions of rows would only delay it.
    let analysis = std::mem::ManuallyDrop::new(Analysis::of(scope));
    let reported = match filter.filter(|filter| !filter.is_empty()) {
        Some(filter) => {
            let scope = &analysis.scope;
            let mut searcher = Searcher::default();
            let matches = matching(&mut searcher, scope, &filter, &troubles_for(&scope.log, &filter))?;
            let requests = RequestSearcher::after(searcher).run(&scope.log, &filter, &mut NoProgress)?;
            Reported::filtered(&analysis, filter.written, matches, &requests.unwrap_or_default())
        }
        None => Reported::whole(&analysis),
    };
    print(|out| match format {
        Format::Json => summary_json::write(&reported, top.limit(), out),
        _ => summary::document(&reported, top.limit()).write(markup(format), out),
    })?;
    for blind_spot in fail_if.iter().filter_map(|condition| condition.blind_spot(&reported)) {
        warn(&format!("--fail-if: {blind_spot}"));
    }
    Ok(judge(status, fail_if.iter().filter_map(|condition| condition.breach(&reported))))
}

/// The positions of the events in the window that match.
fn matching(searcher: &mut Searcher, scope: &Scope, query: &Query, troubles: &Troubles) -> io::Result<Bitmap> {
    let whole_log = Slice::starting_at(&scope.log, 0);
    let matches = searcher.run_in(whole_log, troubles, query, None, &mut NoProgress)?.unwrap_or_default();
    Ok(if scope.window.is_some() { matches.and(&scope.log.positions_of(scope.events())) } else { matches })
}

/// Reads the saved bookmarks, and writes no state.
fn print_note(arguments: Vec<Argument>, reader: &LogReader) -> anyhow::Result<ExitStatus> {
    let (scope, status) = reader.read(arguments)?;
    let mut notebook = StateFolder::of_user().map(Notebook::in_folder).unwrap_or_default();
    for problem in notebook.open(std::slice::from_ref(&scope.log)) {
        warn(&notes::problem(&problem));
    }
    notebook.bookmarks.retain(|bookmark| scope.covers(bookmark.place.event));
    let analysis = Analysis::of(scope);
    print(|out| note::of_log(&analysis, &notebook.bookmarks).write(Markup::Markdown, out))?;
    Ok(status)
}

fn list_events(
    arguments: Vec<Argument>,
    reader: &LogReader,
    format: EventFormat,
    query: &Query,
    count: bool,
) -> anyhow::Result<ExitStatus> {
    let (scope, status) = reader.read(arguments)?;
    let prints_troubles = matches!(format, EventFormat::Json) && !count;
    let troubles =
        if prints_troubles { Troubles::of(&scope.log, Cover::Everything) } else { troubles_for(&scope.log, query) };
    let matches = matching(&mut Searcher::default(), &scope, query, &troubles)?;
    let log = scope.log;
    if matches!(format, EventFormat::Text) && !count && log.has_several_apiservers() {
        warn("this text does not tell the apiservers apart; to open it again, use --format sections or --format json");
    }
    print(|out| match format {
        _ if count => writeln!(out, "{}", matches.count()),
        EventFormat::Text => write_text(&log, matches.members(), out),
        EventFormat::Sections => write_sections(&log, matches.members(), out),
        EventFormat::Json => events::write_json(&log, &troubles, matches.members(), out),
    })?;
    Ok(status)
}

fn compare(
    logs: Vec<Vec<Argument>>,
    picks: &[Pick],
    reader: &LogReader,
    format: Format,
    top: Top,
    fail_if: &[Regression],
) -> anyhow::Result<ExitStatus> {
    let (scopes, statuses): (Vec<_>, Vec<_>) =
        logs.into_iter().map(|arguments| reader.read(arguments)).collect::<anyhow::Result<_>>()?;
    let boots = Pick::resolve(picks, &scopes).map_err(anyhow::Error::msg)?;
    // As in `report`, freeing it would only delay the end.
    let compared = std::mem::ManuallyDrop::new(Comparison::new(&boots)?);
    let many = (boots.len() > 2).then(|| ManyBoots::of(&boots));
    print(|out| match format {
        Format::Json => comparison_json::write(&compared, many.as_ref(), top.limit(), out),
        _ => comparison::document(&compared, many.as_ref(), top.limit()).write(markup(format), out),
    })?;
    Ok(judge(
        statuses.into_iter().max().unwrap_or(ExitStatus::Success),
        fail_if.iter().filter_map(|regression| regression.breach(&compared)),
    ))
}
