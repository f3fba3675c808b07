//! Saves the filtered events, and quits without leaving half of them.

use std::io;

use super::background::Update;
use super::paths;
use super::saving::{Draft, SaveRequest, Saving, WindowToSave};
use super::screen::Screen;
use super::shared::Effect;
use super::state::App;
use super::window::starting_window;
use crate::analysis::Scope;
use crate::analysis::troubles::{Cover, Troubles};
use crate::base::io_error::cause;
use crate::base::phrase::counted;
use crate::base::status::Status;
use crate::compare::LoggedBoot;
use crate::index::slice::Slice;
use crate::query::Query;
use crate::query::search::{NoProgress, Searcher};
use crate::view::marks::boot_positions;
use crate::wording::events;

const NAME_TAKEN: &str = "that file exists; choose another name";

fn reason(error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::AlreadyExists { NAME_TAKEN.to_owned() } else { cause(error) }
}

impl App {
    /// Saves what the log screen selects, or says why it cannot.
    pub(super) fn save(&mut self, name: &str) -> Result<(), String> {
        let Screen::Log(browse) = &self.screen else { return Ok(()) };
        if let Some(saving) = &self.saving {
            return Err(format!("wait until {} is saved", saving.name));
        }
        let draft = Draft::beside(paths::expanded(name)).map_err(|error| reason(&error))?;
        let filter = &self.shared.filter;
        let request = SaveRequest {
            log: browse.log,
            boot: browse.boot.map(|index| LoggedBoot { log: self.shared.logs[browse.log].clone(), index }),
            window: if browse.has_chosen_window { WindowToSave::Chosen(browse.window) } else { WindowToSave::Initial },
            filter: if filter.is_active { Some(filter.query.clone()) } else { None },
        };
        self.saving =
            Some(Saving { name: name.to_owned(), draft, waiting: Some(request), caveat: "", has_asked: false });
        self.shared.say(format!("Saving to {name} once the log has loaded"));
        self.save_if_loaded();
        Ok(())
    }

    /// Starts the writing of a save that has waited for its log.
    pub(super) fn save_if_loaded(&mut self) {
        let shared = &mut self.shared;
        let Some(saving) = &mut self.saving else { return };
        let Some(request) = saving.waiting.take_if(|request| !shared.logs[request.log].status.loading) else { return };
        let log = shared.logs[request.log].clone();
        let boot = request.boot.filter(|boot| boot.index < boot.log.boots.len()).and_then(|boot| boot.index_in(&log));
        let boot_span = boot.map(|index| log.boots[index].span);
        let window = match (request.window, &shared.window_rule) {
            (WindowToSave::Chosen(window), _) => Ok(window),
            (WindowToSave::Initial, Some(rule)) => rule(&log).map(|window| starting_window(window, boot_span)),
            (WindowToSave::Initial, None) => Ok(None),
        };
        let name = saving.name.clone();
        let draft = saving.draft.clone();
        saving.caveat = caveat(&log.status);
        if !saving.has_asked {
            shared.say(format!("Saving to {name}"));
        }
        shared.background.run(move |_| {
            let saved = window.and_then(|window| {
                let scope = Scope { boot, window, ..Scope::whole(log.clone()) };
                write(scope, request.filter.as_deref(), &draft).map_err(|error| reason(&error))
            });
            draft.discard();
            Update::Saved(match saved {
                Ok(count) => format!("Saved {} to {name}{}", counted(count, "event"), caveat(&log.status)),
                Err(reason) => format!("Not saved to {name}: {reason}"),
            })
        });
    }

    /// Says how a save has ended. The next key erases that, so what fell short is said again on quitting.
    pub(super) fn end_save(&mut self, outcome: String) {
        if let Some(saving) = self.saving.take() {
            if saving.draft.is_named() && saving.caveat.is_empty() {
                self.short_saves.remove(&saving.name);
            } else {
                self.short_saves.insert(saving.name, outcome.clone());
            }
        }
        self.shared.say(outcome);
    }

    /// Quits, but asks first while a save is under way.
    pub(super) fn quit(&mut self) {
        match &mut self.saving {
            Some(saving) if !saving.has_asked => {
                saving.has_asked = true;
                self.shared.say("Still saving. Quit without the file? The same key again quits; any other waits");
            }
            _ => self.shared.effects.push(Effect::Quit),
        }
    }

    /// Takes back the question whether to quit.
    pub(super) fn keep_saving(&mut self) {
        if let Some(saving) = &mut self.saving {
            saving.has_asked = false;
        }
    }

    /// Deletes an unfinished save, on quitting. Returns a sentence for each saved file that is not there or not whole.
    pub fn end_saves(&mut self) -> Vec<String> {
        if let Some(Saving { name, draft, caveat, .. }) = &self.saving {
            draft.discard();
            let outcome = if draft.is_named() {
                format!("Saved to {name}{caveat}")
            } else {
                format!("{name} was not saved: the viewer ended first")
            };
            self.end_save(outcome);
        }
        std::mem::take(&mut self.short_saves).into_values().collect()
    }
}

/// Writes the events of the scope that the filter lets through, and returns their number.
fn write(scope: Scope, filter: Option<&Query>, draft: &Draft) -> io::Result<usize> {
    let log = scope.log.clone();
    let mut selected = match scope.window {
        Some(_) => log.positions_of(scope.events()),
        None => boot_positions(&scope),
    };
    if let Some(filter) = filter {
        let troubles = Troubles::of(&log, Cover::Scope(&scope));
        let matches =
            Searcher::default().run_in(Slice::starting_at(&log, 0), &troubles, filter, None, &mut NoProgress)?;
        selected = selected.and(&matches.unwrap_or_default());
    }
    draft.complete(|out| events::write_sections(&log, selected.members(), out))?;
    Ok(selected.count())
}

/// Why the file may not hold all of the log.
fn caveat(status: &Status) -> &'static str {
    let is_whole = status.problems.is_empty() && !status.has_gaps;
    match (is_whole, status.live) {
        (true, false) => "",
        (true, true) => ": those so far, as the log is live",
        (false, false) => ", but the log could not be read in full",
        (false, true) => ": those so far, of a live log that could not be read in full",
    }
}
