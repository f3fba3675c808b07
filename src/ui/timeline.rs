//! The timeline pane: a row for each event, with folds and silences.

use ratatui::layout::Rect;

use super::bookmarks;
use super::canvas::{Canvas, height, rows, width};
use super::row::{RowPainter, UNAVAILABLE};
use super::text::{StyledLine, text};
use super::{storm, window};
use crate::app::Display;
use crate::app::browse::Browse;
use crate::app::geometry::ClickTarget;
use crate::app::pane::Pane;
use crate::base::bitmap::Direction;
use crate::base::phrase::{counted, grouped};
use crate::compare::interludes::SILENCE;
use crate::index::traffic::Population;
use crate::time::Micros;
use crate::view::lanes::is_long;
use crate::view::projection::Projection;
use crate::wording::window::why_no_events;

/// Chance seldom leaves a pause of this many times the mean.
const MEAN_PAUSES_IN_SILENCE: i64 = 10;

/// The painter of the log screen's events.
pub fn painter<'a>(canvas: &Canvas<'a>, browse: &'a Browse) -> RowPainter<'a> {
    let projection = &browse.projection;
    RowPainter {
        analysis: &projection.analysis,
        theme: canvas.theme,
        display: Display { time: browse.time_display(canvas.shared.display), ..canvas.shared.display },
        query: if projection.is_filtered { Some(&projection.selection.query) } else { None },
        source_names: if browse.mixes_sources() { Some(&projection.source_names) } else { None },
    }
}

pub fn note(canvas: &Canvas<'_>, browse: &Browse) -> String {
    let display = canvas.shared.display;
    let flags = [
        (
            browse.is_stuck(),
            if browse.projection.analysis.scope.is_left_behind() { "at window's end" } else { "at end" },
        ),
        (display.raw, "raw"),
        (display.wrap, "wrap"),
        (browse.range_start.is_some(), "range: y copies, B bookmarks"),
    ];
    let mut parts: Vec<String> = flags.iter().filter(|(set, _)| *set).map(|(_, flag)| (*flag).to_owned()).collect();
    if let Some(row) = browse.row() {
        let selected = browse.projection.selected();
        parts.push(format!("{}/{}", grouped(selected.count_below(row + 1)), grouped(selected.count())));
    }
    parts.join(" · ")
}

fn why_empty(projection: &Projection) -> String {
    let log = projection.log();
    let selection = &projection.selection;
    if log.event_count() == 0 && log.status.live {
        return "Waiting for the first line…".to_owned();
    }
    if projection.analysis.scope.window.is_some() && projection.marks.in_scope.count() == 0 {
        return "No event falls in this window; = widens it to the whole log.".to_owned();
    }
    if !projection.is_filtered || log.event_count() == 0 {
        let is_reading = log.status.loading || projection.rows.shown.size() != log.event_count();
        return if is_reading { "Reading…".to_owned() } else { why_no_events(log).to_owned() };
    }
    if let Some(failure) = &selection.failure {
        return format!("Cannot search: {failure}.");
    }
    if !selection.complete {
        return "Searching…".to_owned();
    }
    match selection.query.fuzzy_form() {
        Some(fuzzy) => format!("No matches for {}. Press ~ to try {fuzzy}", selection.query.written),
        None => format!("No matches for {}.", selection.query.written),
    }
}

pub fn draw(canvas: &mut Canvas<'_>, browse: &Browse, area: Rect) {
    let theme = canvas.theme;
    let projection = &browse.projection;
    let Some(cursor) = browse.row() else {
        canvas.empty_message(area, &why_empty(projection));
        return;
    };
    let painter = painter(canvas, browse);
    let has_focus = browse.focus == Pane::Timeline;
    let range = match browse.selected_range() {
        Some(range) if browse.range_start.is_some() => range,
        _ => cursor..cursor + 1,
    };
    let lines_of = |row: usize| {
        let mut lines = Vec::new();
        if height(area) > 2
            && let Some(gap) = gap_before(projection, row, canvas.shared.filter.shows_context)
        {
            lines.push(text(format!("{:10}┄ {gap} ┄", ""), theme.dim));
        }
        let room_for_marks = height(area).saturating_sub(lines.len() + 1);
        lines.extend(bookmarks::marks(canvas, browse, row).into_iter().take(room_for_marks));
        let is_context = projection.is_filtered && !projection.selection.matches.contains(row);
        let is_tinted = range.contains(&row) && (has_focus || range.len() > 1);
        let own = event_lines(&painter, projection, row, width(area).saturating_sub(2), height(area));
        for (index, line) in own.into_iter().enumerate() {
            let line = if is_context { line.tinted(theme.dim) } else { line };
            let line = canvas.selectable(line, width(area), row == cursor && index == 0, has_focus);
            lines.push(if is_tinted { line.tinted(theme.selected) } else { line });
        }
        lines
    };
    let top = browse.top.map(|id| projection.log().position(id));
    let lines = window::visible(&projection.rows.shown, cursor, top, height(area), lines_of);
    canvas.geometry.timeline_top = lines.first().map(|&(row, _)| row);
    for (index, (row, line)) in lines.into_iter().enumerate() {
        canvas.line(area, index, line);
        canvas.geometry.targets.push((rows(area, index, 1), ClickTarget::Pane(Pane::Timeline, Some(row))));
    }
}

/// What lies between a row and the one above: hidden events, the start of a boot, or a silence.
fn gap_before(projection: &Projection, row: usize, shows_context: bool) -> Option<String> {
    let log = projection.log();
    if projection.is_filtered {
        let hidden = row - projection.rows.shown.step(row, Direction::Backward)? - 1;
        return if shows_context && hidden > 0 { Some(format!("{} hidden", counted(hidden, "event"))) } else { None };
    }
    let before = log.at(projection.marks.in_scope.step(row, Direction::Backward)?);
    let id = log.at(row);
    if log.boots.len() > 1
        && let Some(boot) = log.boot_near(id)
        && log.boots[boot].id(log.boots[boot].events.start) == id
    {
        return Some(format!(
            "boot {} of {}, {}",
            boot + 1,
            log.boots.len(),
            log.zone().date_and_clock(log.boots[boot].span.start)
        ));
    }
    // An audit event's earlier stage has no row, and may be out of order.
    let above = projection.rows.shown.step(row, Direction::Backward).map_or(before, |above| log.at(above));
    let pause = log.event(id).time - log.event(before).time.max(log.event(above).time);
    if pause < least_silence(projection) || log.source(before).index.span.is_none() {
        return None;
    }
    Some(format!("{} without events", pause.rounded()))
}

/// The shortest pause that gets a row. Between the requests of a long, quiet log, seconds are no silence.
fn least_silence(projection: &Projection) -> Micros {
    let log = projection.log();
    match log.span() {
        Some(span) if projection.lanes.population == Some(Population::All) && is_long(&projection.analysis.scope) => {
            let mean_pause = span.duration().0 / log.event_count().max(1) as i64;
            SILENCE.max(Micros(mean_pause.saturating_mul(MEAN_PAUSES_IN_SILENCE)))
        }
        Some(_) | None => SILENCE,
    }
}

/// The lines of one row, of which there are at most `most`.
fn event_lines(
    painter: &RowPainter<'_>,
    projection: &Projection,
    row: usize,
    width: usize,
    most: usize,
) -> Vec<StyledLine> {
    let log = projection.log();
    let display = painter.display;
    let id = log.at(row);
    let lead = painter
        .lead(id, projection.rows.shown.step(row, Direction::Backward).map(|above| log.event(log.at(above)).time));
    if let Some(fold) = projection.rows.fold(row) {
        if let Some(storm) = projection.marks.storms.at(row) {
            let summary = storm::row(painter, storm, width.saturating_sub(lead.width()));
            return vec![lead.join(summary)];
        }
        return vec![lead.join(painter.fold(fold.len(), |index| log.at(fold.start + index))).fitted(width)];
    }
    if display.raw {
        let raw = log.preview(id).text().restored();
        let raw = if raw.is_empty() { UNAVAILABLE } else { &raw };
        let lines = raw.lines().take(most).map(|line| painter.marked(line, painter.theme.plain));
        let laid_out = |line: StyledLine| {
            if display.wrap {
                line.hanging(painter.source(id), width, most)
            } else {
                vec![painter.source(id).join(line.scrolled(display.shift))]
            }
        };
        return lines.flat_map(laid_out).take(most).collect();
    }
    let room = width.saturating_sub(lead.width() + 2);
    let (letter, body, labels) = painter.event(id, room);
    if display.wrap {
        body.add(" ", painter.theme.plain).join(labels).hanging(lead.join(letter), width, most)
    } else {
        vec![lead.join(letter).join(body.scrolled(display.shift).spread(labels, room))]
    }
}
