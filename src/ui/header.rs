//! The two lines at the top: what is open, and the most important thing about it.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::axis::Ticks;
use super::canvas::{Canvas, width};
use super::text::{StyledLine, bar, text};
use super::theme::Theme;
use super::traffic_lanes;
use crate::analysis::Analysis;
use crate::analysis::findings::Impact;
use crate::app::App;
use crate::app::browse::Browse;
use crate::app::chart::{Chart, OverviewCursor};
use crate::app::screen::Screen;
use crate::base::phrase::{counted, grouped};
use crate::base::status::{InputNote, Status};
use crate::compare::{Comparison, Side};
use crate::index::traffic::Population;
use crate::track::boot::Boot;
use crate::view::lanes::is_long;
use crate::view::projection::Projection;
use crate::wording::all_clear::no_findings;
use crate::wording::boots::{readiness, title};
use crate::wording::many::no_outlier;
use crate::wording::requests::are_requests_unknown;
use crate::wording::times::days;

/// The most that the name of an awaited input takes from the figures, with its label.
const WAITING_WIDTH: usize = 32;

pub fn draw(canvas: &mut Canvas<'_>, app: &App, area: Rect) {
    let theme = canvas.theme;
    let room = width(area).saturating_sub(1);
    let status = status(app);
    let is_on_past_boot = matches!(&app.screen, Screen::Log(browse) if has_later_boot(browse));
    let progress = progress(status, is_on_past_boot, theme);
    let first = match &app.screen {
        Screen::Log(browse) => {
            let right = window_label(canvas, browse, room).join(progress);
            let figures = summary(&browse.projection, room.saturating_sub(right.width() + 1), theme);
            // They are still those of the last window.
            let figures = if browse.is_behind_window() { figures.tinted(theme.border) } else { figures };
            figures.spread(right, room)
        }
        Screen::Boots(list) => super::boots::summary(list, theme).spread(progress, room),
        Screen::Comparison(comparing) if let Some(compared) = &comparing.compared => {
            let [a, b] = Side::BOTH.map(|side| side_summary(&compared.comparison, side, room / 2, theme));
            a.join(b)
        }
        Screen::Waiting(_) | Screen::Comparison(_) => text(" Comparing", theme.strong).spread(progress, room),
    };
    let second = match &app.screen {
        Screen::Log(browse) if let Some(Chart::Overview(cursor)) = browse.chart => values_under(canvas, browse, cursor),
        Screen::Log(browse) if browse.is_behind_window() => text(" Analysing…", theme.dim),
        _ => headline(app, status, room, theme),
    };
    canvas.lines(area, [first, second]);
}

/// The window, between the same brackets as on the overview.
fn window_label(canvas: &Canvas<'_>, browse: &Browse, room: usize) -> StyledLine {
    let Some(window) = browse.window else { return StyledLine::default() };
    let log = browse.projection.log();
    let stretch = Ticks::on_screen(browse, canvas.shared.display).stretch(window, log);
    let label = if room >= 100 { "window " } else { "" };
    let gap = if log.status.loading || log.status.live || log.status.has_closed { "  " } else { "" };
    text(label, canvas.theme.dim).add(format!("[{stretch}]{gap}"), canvas.theme.accent.bold())
}

/// The time under the overview's cursor, and what the lanes hold there.
fn values_under(canvas: &Canvas<'_>, browse: &Browse, cursor: OverviewCursor) -> StyledLine {
    let lanes = &browse.projection.lanes;
    let (first, last) = cursor.columns(lanes);
    let ticks = Ticks::on_screen(browse, canvas.shared.display);
    let stretch = ticks.stretch(lanes.logged_stretch(first, last), browse.projection.log());
    text(format!(" {stretch}"), canvas.theme.strong).join(traffic_lanes::values(lanes, (first, last), canvas.theme))
}

/// The status of a log that is still being read, or else of the one that is browsed.
fn status(app: &App) -> &Status {
    let logs = &app.shared.logs;
    let browsed = &logs[app.last_browsed().map_or(0, |browse| browse.log)];
    let reconnecting = logs.iter().find(|log| !log.status.reconnecting.is_empty());
    let unfinished = logs.iter().find(|log| log.status.loading || log.status.live);
    &reconnecting.or(unfinished).unwrap_or(browsed).status
}

/// The log's name and figures, in the longest form that fits.
fn summary(projection: &Projection, room: usize, theme: &Theme) -> StyledLine {
    let analysis = &projection.analysis;
    let log = analysis.log();
    // Where nothing has been read, a count of none would say too much.
    if log.event_count() == 0 {
        return text(" klogscope", theme.strong);
    }
    let name = match analysis.scope.boot {
        Some(index) => log.boot_name(index),
        None => title(log),
    };
    let name = text(name, theme.strong);
    let mut boots = analysis.scope.boots();
    let (last_boot, state, state_style) = match (boots.next(), boots.next()) {
        (Some((_, boot)), None) => (Some(boot), readiness(boot), readiness_style(boot, theme)),
        (Some(_), Some(_)) => {
            let last = analysis.scope.boots().last().map(|(_, boot)| boot);
            (last, counted(analysis.scope.boots().count(), "boot"), theme.plain)
        }
        (None, _) => (None, String::new(), theme.plain),
    };
    let version = last_boot.and_then(|boot| boot.version.as_deref()).unwrap_or_default();
    let events = size(projection);
    let date = match analysis.scope.span() {
        Some(span) if is_long(&analysis.scope) => days(log, span),
        Some(_) | None => String::new(),
    };
    // The window needs the room, and how the boot began is seldom what it is about.
    let state = if analysis.scope.window.is_some() && room < 80 { String::new() } else { state };
    let slow = analysis.rows.len();
    let failures = analysis.webhooks.failure_count();
    let problems = match analysis.problem_count() {
        0 => String::new(),
        count => counted(count, "problem"),
    };
    let form = |name: StyledLine, version: &str, date: &str, events: &str, slow_words: &str, failure_words: &str| {
        let parts = [
            (version, theme.dim),
            (date, theme.dim),
            (&state, state_style),
            (events, theme.plain),
            (slow_words, if slow > 0 { theme.warning } else { theme.dim }),
            (failure_words, if failures > 0 { theme.webhook } else { theme.dim }),
            (&problems, theme.error.bold()),
        ];
        let mut line = text(" ", theme.plain).join(name);
        for (words, style) in parts {
            if !words.is_empty() {
                line.push(format!("  {words}"), style);
            }
        }
        line
    };
    let short_slow = slow_count(analysis);
    let long_slow = if are_requests_unknown(analysis) { short_slow.clone() } else { counted(slow, "slow request") };
    let long_failures = counted(failures, "webhook failure");
    let short_failures = if failures > 0 { format!("{} webhook", grouped(failures)) } else { String::new() };
    for (slow, failures) in
        [(&long_slow, &long_failures), (&short_slow, &long_failures), (&short_slow, &short_failures)]
    {
        let line = form(name.clone(), version, &date, &events, slow, failures);
        if line.width() <= room {
            return line;
        }
    }
    // The problems come last, and must not be what is cut.
    let mut line = StyledLine::default();
    let ever_shorter: [[&str; 4]; 5] = [
        [&date, &events, &short_slow, &short_failures],
        ["", &events, &short_slow, &short_failures],
        ["", &events, &short_slow, ""],
        ["", "", &short_slow, ""],
        ["", "", "", ""],
    ];
    for [date, events, slow, failures] in ever_shorter {
        let figures = form(StyledLine::default(), "", date, events, slow, failures);
        let name_room = room.saturating_sub(figures.width()).max(12).min(name.width());
        line = form(name.clone().fitted(name_room), "", date, events, slow, failures);
        if line.width() <= room {
            break;
        }
    }
    line
}

/// Only a known ready time looks good.
fn readiness_style(boot: &Boot, theme: &Theme) -> Style {
    if boot.ready_time().is_some() {
        theme.good
    } else if boot.partial || boot.ready.is_some() {
        theme.dim
    } else {
        theme.warning
    }
}

/// The number of requests where the log has them all, and else the number of events.
fn size(projection: &Projection) -> String {
    let scope = &projection.analysis.scope;
    if projection.lanes.population == Some(Population::All) {
        return counted(projection.request_count, "request");
    }
    let events = match scope.only_boot() {
        _ if scope.window.is_some() => projection.marks.in_scope.count(),
        Some(boot) => boot.events.len(),
        None => scope.log.event_count(),
    };
    counted(events, "event")
}

/// `3 slow`, or why there is no count.
fn slow_count(analysis: &Analysis) -> String {
    if are_requests_unknown(analysis) {
        "no traces".to_owned()
    } else {
        format!("{} slow", grouped(analysis.rows.len()))
    }
}

fn side_summary(comparison: &Comparison, side: Side, room: usize, theme: &Theme) -> StyledLine {
    let boot = comparison.boot(side);
    let slow = comparison.analyses[side].rows.len();
    let facts = text(format!("  {}", readiness(boot)), readiness_style(boot, theme))
        .add(format!("  {}", slow_count(&comparison.analyses[side])), if slow > 0 { theme.warning } else { theme.dim });
    let name = text(comparison.boots[side].name(), theme.strong);
    let name_room = name.width().min(room.saturating_sub(facts.width() + 3).max(8));
    let mut line = text(format!(" {} ", side.name()), theme.accent.bold()).join(name.fitted(name_room)).join(facts);
    let extra = format!("  {}  {}", boot.version.as_deref().unwrap_or_default(), boot.ending.name());
    if line.width() + extra.len() <= room {
        line.push(extra, theme.dim);
    }
    line.fitted(room)
}

fn progress(status: &Status, is_on_past_boot: bool, theme: &Theme) -> StyledLine {
    match status {
        Status { waiting_for, .. } if let Some(first) = waiting_for.first() => {
            let name = first.rsplit('/').next().unwrap_or(first);
            let others = if waiting_for.len() > 1 { format!(" +{}", waiting_for.len() - 1) } else { String::new() };
            let line = text(format!("waiting for {name}"), theme.accent);
            let room = line.width().min(WAITING_WIDTH);
            line.fitted(room).add(others, theme.accent)
        }
        Status { loading: true, bytes_total: 0, .. } => {
            text(format!("loading {}", bytesize::ByteSize(status.bytes_read)), theme.accent)
        }
        Status { loading: true, bytes_read, bytes_total, .. } => {
            let done = (*bytes_read as f64 / *bytes_total as f64).min(1.0);
            text(format!("loading {:░<8} {:.0}%", bar("█", done, 8), done * 100.0), theme.accent)
        }
        Status { reconnecting, .. } if !reconnecting.is_empty() => text("○ reconnecting", theme.warning),
        Status { live: true, has_gaps, .. } => {
            let state =
                if is_on_past_boot { text("b later boots", theme.warning) } else { text("● live", theme.good) };
            state.add(if *has_gaps { ", gap" } else { "" }, theme.warning)
        }
        Status { has_closed: true, .. } => text("○ ended", theme.accent),
        _ => StyledLine::default(),
    }
}

/// Whether the screen is on one boot of a live log, and a later one has begun.
fn has_later_boot(browse: &Browse) -> bool {
    let scope = &browse.projection.analysis.scope;
    let is_later = |shown: &Boot| scope.log.boots.iter().any(|boot| boot.span.start > shown.span.start);
    scope.log.status.live && !scope.is_growing() && scope.only_boot().is_some_and(is_later)
}

/// Trouble with the input, or else the first finding, or else an all-clear once there is a result to rest it on.
fn headline(app: &App, status: &Status, room: usize, theme: &Theme) -> StyledLine {
    let has_problem = app.screen.analysis().is_some_and(|analysis| analysis.problem_count() > 0);
    if let Some(line) = app.shared.logs.iter().find_map(|log| input_trouble(&log.status, has_problem, room, theme)) {
        return line;
    }
    if let Screen::Log(browse) = &app.screen
        && let Some(line) = super::episode::headline(browse, room, theme)
    {
        return line;
    }
    let findings = app.screen.findings();
    if let Some((_, finding)) = findings.first() {
        let (sign, style) = match finding.impact {
            Impact::Outage | Impact::Broken => ("!", theme.error.bold()),
            Impact::Hint => ("i", theme.accent),
            _ => ("!", theme.warning.bold()),
        };
        let label = if room >= 100 { "finding" } else { "f" };
        let sentence = finding.text.headline(room.saturating_sub(label.len() + 10));
        return text(format!(" {sign} {sentence}"), style)
            .spread(text(format!("{label} 1/{}", findings.len()), theme.dim), room);
    }
    match &app.screen {
        _ if status.loading => StyledLine::default(),
        Screen::Log(browse) if !browse.projection.log().boots.is_empty() => {
            let said = no_findings(&browse.projection.analysis);
            if said.is_all_clear {
                text(format!(" ✓ {}", said.text), theme.good)
            } else {
                text(format!(" {}", said.text), theme.dim)
            }
        }
        Screen::Boots(list) if let Some(many) = &list.many => text(format!(" {}", no_outlier(many)), theme.dim),
        Screen::Comparison(comparing) if comparing.compared.is_some() => {
            text(" ✓ No difference stands out", theme.good)
        }
        Screen::Log(_) | Screen::Waiting(_) | Screen::Boots(_) | Screen::Comparison(_) => StyledLine::default(),
    }
}

fn input_trouble(status: &Status, has_problem: bool, room: usize, theme: &Theme) -> Option<StyledLine> {
    // A live log has its gap for good, so once that is marked beside `live` a problem may take the line.
    let problem_outranks_gaps = has_problem && status.live && !status.loading && status.reconnecting.is_empty();
    let gives_way = |notice: &InputNote| problem_outranks_gaps && status.gap_notices.contains(notice);
    let (note, style) = match status.problems.first().or(status.misreadings.first()) {
        Some(problem) => (problem, theme.error),
        None => (status.notices.iter().find(|notice| !gives_way(notice))?, theme.warning),
    };
    // The cause follows the path, and matters more.
    let whole = note.to_string();
    let words = if whole.len() + 14 > room { &note.message } else { &whole };
    Some(text(format!(" ! {words}"), style).spread(text("L details", theme.dim), room))
}
