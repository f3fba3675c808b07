//! Taking events and tables out of the viewer: to the clipboard.

use super::browse::Browse;
use super::comparing::Comparing;
use super::copied_table::{TableText, file_names};
use super::panels::Panel;
use super::screen::Screen;
use super::shared::{Effect, Shared};
use super::state::App;
use super::table_text;
use super::top_messages::TopMessages;
use crate::base::phrase::{counted, grouped};
use crate::base::printable;
use crate::index::log::Log;
use crate::store::id::EventId;
use crate::view::stall_chart::StallChart;

/// Terminals drop longer OSC 52 sequences without a word.
const CLIPBOARD_BYTES: usize = 70_000;

impl App {
    /// Copies the focused table, the marked range, or the selected row's events.
    pub(super) fn copy_selection(&mut self) {
        match &mut self.screen {
            Screen::Log(browse) => match table_text::of_pane(browse) {
                Some(table) => copy_table(table, &mut self.shared),
                None => copy_events(browse, &mut self.shared),
            },
            Screen::Boots(list) if let Some(table) = table_text::of_boots(list) => copy_table(table, &mut self.shared),
            Screen::Waiting(_) | Screen::Boots(_) => self.shared.say("The boots have not been compared yet"),
            Screen::Comparison(comparing) => copy_focused(comparing, &mut self.shared),
        }
    }

    pub(super) fn copy_bookmarks(&mut self) {
        copy_table(table_text::of_bookmarks(&self.shared.notebook.bookmarks), &mut self.shared);
    }

    pub(super) fn copy_messages(&mut self, messages: &TopMessages) {
        if let Screen::Log(browse) = &self.screen {
            copy_table(table_text::of_messages(&browse.projection, messages), &mut self.shared);
        }
    }

    pub(super) fn copy_stall(&mut self, chart: &StallChart) {
        copy_table(table_text::of_stall(chart), &mut self.shared);
    }

    pub(super) fn copy_finding(&mut self, row: usize) {
        let Some((log, finding)) = self.screen.named_finding(row) else { return };
        let mut text =
            format!("{}\nNext: {}\n", printable::line(finding.text.as_str()), printable::line(&finding.advice));
        if let Some(command) = &finding.command {
            text += &format!("$ {}\n", printable::line(command));
        }
        // The findings of several boots name their files themselves.
        if matches!(self.screen, Screen::Log(_)) {
            text += &format!("From {}\n", printable::line(&file_names(&log)));
        }
        self.shared.effects.push(Effect::Copy(text));
        self.shared.say("Copied the finding");
    }
}

fn copy_table(table: TableText, shared: &mut Shared) {
    if table.total == 0 {
        shared.say("Nothing to copy: the table is empty");
    } else if table.text.len() > CLIPBOARD_BYTES {
        shared.say("Too much for the clipboard; a filter shortens the table");
    } else {
        let rows = counted(table.total, "row");
        if table.copied < table.total {
            shared.say(format!("Copied the first {} of {rows}", grouped(table.copied)));
        } else {
            shared.say(format!("Copied the table: {rows}"));
        }
        shared.effects.push(Effect::Copy(table.text));
    }
}

fn copy_events(browse: &mut Browse, shared: &mut Shared) {
    if browse.selected().is_none() {
        return;
    }
    match text_of(browse.projection.log(), browse.selected_events()) {
        Ok((text, count)) => {
            browse.range_start = None;
            shared.say(format!("Copied {}", counted(count, "event")));
            shared.effects.push(Effect::Copy(text));
        }
        Err(reason) => shared.say(reason),
    }
}

fn copy_focused(comparing: &Comparing, shared: &mut Shared) {
    let what = if comparing.focus == Panel::Timelines { "row" } else { "table" };
    match comparing.focused_text() {
        Some(text) if text.len() <= CLIPBOARD_BYTES => {
            shared.say(format!("Copied the {what}"));
            shared.effects.push(Effect::Copy(text));
        }
        Some(_) => shared.say("Too much for the clipboard; klogscope compare prints every table"),
        None => shared.say(format!("Cannot copy: the {what} is empty, too long, or no longer in its file")),
    }
}

/// The events' text and their count, or the reason why they cannot be copied.
pub(super) fn text_of(log: &Log, ids: impl IntoIterator<Item = EventId>) -> Result<(String, usize), &'static str> {
    let mut text = String::new();
    let mut count = 0;
    for id in ids {
        let loaded = log.load(id, CLIPBOARD_BYTES + 1).map_err(|_| "Cannot copy: the file has changed")?;
        text += &printable::lines(&loaded.text().restored());
        text.push('\n');
        count += 1;
        if text.len() > CLIPBOARD_BYTES {
            return Err("Too much for the clipboard; Ctrl-s saves the filtered events to a file");
        }
    }
    Ok((text, count))
}
