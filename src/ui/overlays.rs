//! The popups.

use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Color;
use ratatui::widgets::{Clear, Widget};

use super::bookmarks;
use super::canvas::{Canvas, List, height, rows, width};
use super::detail;
use super::help;
use super::row::RowPainter;
use super::stall_chart;
use super::text::{StyledLine, bar, text};
use super::theme::Theme;
use super::window;
use crate::app::geometry::ClickTarget;
use crate::app::motion::Cursor;
use crate::app::overlay::Popup;
use crate::app::screen::Screen;
use crate::app::top_messages::TopMessages;
use crate::base::bitmap::Bitmap;
use crate::base::phrase::{counted, grouped};
use crate::syntax::severity::Severity;
use crate::wording::all_clear::no_findings;
use crate::wording::findings::WordedFinding;
use crate::wording::many::no_outlier;
use crate::wording::noise::harmless_noise;

/// The greatest width of a popup.
const WIDEST: u16 = 132;
/// At most this many of a log's inputs are listed.
const MOST_INPUTS: usize = 2000;

/// Dims the screen and draws the open popup over it, if there is one.
pub fn draw(canvas: &mut Canvas<'_>, screen: &Screen, body: Rect) {
    let shared = canvas.shared;
    let theme = canvas.theme;
    let Some(overlay) = &shared.overlay else { return };
    canvas.buffer.set_style(body, theme.border.bg(Color::Reset).not_bold().not_reversed());
    let margin = if body.width > 100 { 2 } else { 0 };
    let room = body.inner(Margin::new(margin, 0)).centered_horizontally(Constraint::Max(WIDEST));
    let text_width = width(room).saturating_sub(4);
    let cursor = overlay.cursor;
    match &overlay.popup {
        Popup::Findings => findings(canvas, screen, room, cursor),
        Popup::Messages(top) => messages(canvas, room, top, cursor),
        Popup::Episode { excesses, .. } => {
            let Screen::Log(browse) = screen else { return };
            let (title, lines) = super::episode::popup(browse, excesses.as_deref(), text_width, theme);
            text_popup(canvas, room, &title, lines, cursor);
        }
        Popup::ChartingStall(_) => {
            let inside = popup(canvas, room, "Stall", 1);
            canvas.empty_message(inside, "Drawing…");
        }
        Popup::Stall(chart) => {
            let Screen::Log(browse) = screen else { return };
            let inside = popup(canvas, room, &stall_chart::title(chart), stall_chart::wanted_lines(chart));
            stall_chart::draw(canvas, chart, browse.time_display(shared.display), cursor, inside);
        }
        Popup::Bookmarks => {
            let inside = popup(canvas, room, "Bookmarks", shared.notebook.bookmarks.len() * bookmarks::ITEM_HEIGHT);
            bookmarks::draw_list(canvas, inside, cursor);
        }
        Popup::Help => text_popup(canvas, room, "Help", help::lines(screen.keymap(), text_width, theme), cursor),
        Popup::Inputs => text_popup(canvas, room, "Inputs", inputs(canvas, text_width), cursor),
        Popup::Event(analysis, id) => {
            let painter = RowPainter {
                analysis,
                theme,
                display: shared.display,
                query: if shared.filter.is_active { Some(&shared.filter.query) } else { None },
                source_names: None,
            };
            text_popup(canvas, room, "Detail", detail::lines(&painter, *id, text_width), cursor);
        }
    }
}

/// Draws an empty box for this many lines, or for as many as fit, and returns its inside.
fn popup(canvas: &mut Canvas<'_>, room: Rect, title: &str, lines: usize) -> Rect {
    let box_height = lines.max(1).saturating_add(2).min(height(room));
    let area = room.centered_vertically(Constraint::Length(box_height as u16));
    Clear.render(area, canvas.buffer);
    canvas.frame(area, title, "", true)
}

fn text_popup(canvas: &mut Canvas<'_>, room: Rect, title: &str, lines: Vec<StyledLine>, cursor: Cursor) {
    let inside = popup(canvas, room, title, lines.len());
    canvas.geometry.overlay_overflow = canvas.scrolling(inside, lines, cursor.scroll());
}

fn finding_lines(finding: &WordedFinding, number: usize, width: usize, theme: &Theme) -> Vec<StyledLine> {
    let indent = || text("   ", theme.plain);
    let mut lines =
        text(finding.text.as_str(), theme.strong).hanging(text(format!("{number:<3}"), theme.warning), width, 8);
    lines.extend(text(format!("Next: {}", finding.advice), theme.dim).hanging(indent(), width, 4));
    if let Some(command) = &finding.command {
        lines.extend(text(format!("$ {command}"), theme.cool).hanging(indent(), width, 4));
    }
    lines
}

fn findings(canvas: &mut Canvas<'_>, screen: &Screen, room: Rect, cursor: Cursor) {
    let theme = canvas.theme;
    let text_width = width(room).saturating_sub(4);
    let findings = screen.findings();
    let mut items = Vec::new();
    for (index, (_, finding)) in findings.iter().enumerate() {
        let mut lines = finding_lines(finding, index + 1, text_width, theme);
        if let Screen::Log(browse) = screen
            && browse.projection.analysis.first_stall(&finding.events).is_some()
        {
            lines.push(text("   V", theme.accent.bold()).add(" draws the stall", theme.dim));
        }
        items.push(lines);
    }
    let mut closing = Vec::new();
    if findings.is_empty() {
        closing.extend(text(format!("{}.", without_findings(screen)), theme.plain).wrapped(text_width, 3));
    }
    if let Screen::Log(browse) = screen {
        for note in harmless_noise(&browse.projection.analysis) {
            closing.extend(text(note, theme.dim).hanging(text("✓  ", theme.good), text_width, 3));
        }
    }
    if !closing.is_empty() {
        items.push(closing);
    }
    // A blank line parts each item from the next.
    for item in items.iter_mut().rev().skip(1) {
        item.push(StyledLine::default());
    }
    let line_count = |items: &[Vec<StyledLine>]| items.iter().map(Vec::len).sum::<usize>();
    let inside = popup(canvas, room, "Findings", line_count(&items));
    let current = cursor.row(findings.len());
    let lines_of = |index: usize| {
        let is_current = index == current && !findings.is_empty();
        let lines = items[index].iter().cloned().enumerate();
        lines.map(|(row, line)| canvas.selectable(line, width(inside), is_current && row == 0, true)).collect()
    };
    let lines = window::visible(&Bitmap::full(items.len()), current, Some(0), height(inside), lines_of);
    let above = lines.first().map_or(0, |&(index, _)| line_count(&items[..index]));
    canvas.scroll_thumb(inside, above..above + lines.len(), line_count(&items));
    if lines.len() < line_count(&items)
        && let (Some(&(first, _)), Some(&(last, _))) = (lines.first(), lines.last())
    {
        let later_findings = findings.len().saturating_sub(last + 1);
        let later_lines = line_count(&items).saturating_sub(above + lines.len());
        let below = match (later_findings, later_lines) {
            (0, 0) => None,
            (0, lines) => Some(counted(lines, "more line")),
            (findings, _) => Some(counted(findings, "more finding")),
        };
        canvas.overflow_note(inside, first, below);
    }
    for (row, (index, line)) in lines.into_iter().enumerate() {
        canvas.line(inside, row, line);
        canvas.geometry.targets.push((rows(inside, row, 1), ClickTarget::OverlayItem(index)));
    }
}

/// What stands in place of a screen's findings where it has none.
fn without_findings(screen: &Screen) -> String {
    match screen {
        Screen::Log(browse) => no_findings(&browse.projection.analysis).text,
        Screen::Boots(list) if let Some(many) = &list.many => no_outlier(many),
        Screen::Comparison(comparing) if comparing.compared.is_some() => "No difference stands out".to_owned(),
        Screen::Waiting(_) | Screen::Boots(_) | Screen::Comparison(_) => {
            "The boots have not been compared yet".to_owned()
        }
    }
}

fn messages(canvas: &mut Canvas<'_>, room: Rect, top: &TopMessages, cursor: Cursor) {
    let theme = canvas.theme;
    let shown = &top.shown;
    let counts = &shown.counts;
    let title = match shown.percent_done {
        Some(percent) => format!("Top messages so far · {percent}% counted"),
        None => "Top messages".to_owned(),
    };
    let inside = popup(canvas, room, &title, counts.len());
    let Some(most) = counts.iter().map(|message| message.count).max() else {
        canvas.empty_message(inside, if shown.percent_done.is_some() { "Counting…" } else { "No messages." });
        return;
    };
    let count_width = grouped(most).len();
    let list = List { len: counts.len(), current: Some(cursor.row(counts.len())), has_focus: true, item_height: 1 };
    canvas.list(inside, list, ClickTarget::OverlayItem, |row, width| {
        let message = &counts[row];
        let share = bar("━", message.count as f64 / most as f64, 6);
        let line = text(format!("{:>count_width$}", grouped(message.count)), theme.strong)
            .add(format!(" {share:<6} "), theme.accent)
            .add(message.severity.letter(), theme.severity(message.severity))
            .add(" ", theme.plain);
        let mut template = text(message.template(&top.log), theme.plain);
        if message.severity >= Severity::Warning {
            template = template.abridged(width.saturating_sub(line.width()));
        }
        vec![line.join(template)]
    });
}

/// What went wrong in reading each log, what was read, and what was skipped.
fn inputs(canvas: &Canvas<'_>, width: usize) -> Vec<StyledLine> {
    let theme = canvas.theme;
    let mut lines = Vec::new();
    for log in &canvas.shared.logs {
        let status = &log.status;
        let troubles = status
            .problems
            .iter()
            .chain(&status.misreadings)
            .map(|problem| ("problem", problem.to_string(), theme.error));
        let notices = status.notices.iter().map(|notice| ("notice", notice.to_string(), theme.warning));
        let sources = log.sources.iter().map(|source| {
            (
                log.role(source.id).name(),
                format!("{}: {}", source.label, counted(source.index.events.len(), "event")),
                theme.plain,
            )
        });
        let used = status.used.iter().map(|file| ("used", file.clone(), theme.plain));
        let skipped = status
            .skipped
            .iter()
            .map(|skipped| ("skipped", format!("{}: {}", skipped.name, skipped.reason), theme.dim));
        let mut entries = troubles.chain(notices).chain(sources).chain(used).chain(skipped);
        for (label, words, style) in entries.by_ref().take(MOST_INPUTS) {
            lines.extend(text(words, style).hanging(text(format!("{label:<10}"), theme.dim), width, 6));
        }
        let unlisted = entries.count();
        if unlisted > 0 {
            lines.push(text(format!("… and {} more", grouped(unlisted)), theme.dim));
        }
    }
    lines
}
