//! The whole state of the viewer, and the changes from one screen to another.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::boot_list::BootList;
use super::browse::Browse;
use super::comparing::Comparing;
use super::pace::SnapshotCosts;
use super::saving::Saving;
use super::screen::Screen;
use super::shared::Shared;
use crate::compare::{LoggedBoot, Side};
use crate::index::log::Log;
use crate::notes::bookmark::Bookmark;
use crate::store::id::EventId;

/// The viewer: one screen, and what all screens share.
pub struct App {
    pub screen: Screen,
    pub shared: Shared,
    /// The log screen that the comparison was opened from, to which Esc returns.
    pub(super) return_to: Option<Box<Browse>>,
    /// The list of boots that the comparison was opened from, to which Esc returns first.
    pub(super) list_behind: Option<Box<BootList>>,
    /// The index of the log that holds the comparison's B.
    pub(super) log_of_b: usize,
    pub(super) awaited: Option<AwaitedLog>,
    pub(super) evidence: Option<EvidenceCursor>,
    pub(super) bookmarking: Bookmarking,
    pub(super) saving: Option<Saving>,
    /// What was said of the last save to each name, if it failed or was not whole.
    pub(super) short_saves: BTreeMap<String, String>,
    /// The user has pressed a key, so nothing may open by itself any more.
    pub(super) has_been_used: bool,
    /// Snapshots that came too soon to be shown, by the index of their log.
    pub(super) deferred: BTreeMap<usize, Arc<Log>>,
    /// Snapshots wait until this moment, to leave the cores to the loader, or to spare them while a log is live.
    pub(super) next_refresh: Instant,
    pub(super) snapshot_costs: SnapshotCosts,
}

/// A log that the user has opened to compare with, while it is read.
#[derive(Debug)]
pub(super) struct AwaitedLog {
    pub index: usize,
    pub name: String,
    /// The boot that the user was in, and the index of its log.
    pub b: LoggedBoot,
    pub log_of_b: usize,
}

/// The events of the finding that was last opened, which `n` and `N` step through.
#[derive(Debug)]
pub(super) struct EvidenceCursor {
    pub side: Side,
    pub events: Vec<EventId>,
    pub index: usize,
}

/// What the keys for bookmarks remember from one press to the next.
#[derive(Debug, Default)]
pub(super) struct Bookmarking {
    /// The bookmark whose comment is being typed.
    pub draft: Option<Bookmark>,
    /// The one that Tab in the prompt changes to.
    pub alternative: Option<Bookmark>,
    /// Those that were deleted, the latest last.
    pub deleted: Vec<Bookmark>,
    /// The index of the one that was last jumped to.
    pub visited: Option<usize>,
}

impl App {
    /// Shows another screen, and keeps the one that it replaces for Esc.
    fn switch_to(&mut self, screen: Screen) {
        self.shared.background.forget_views();
        self.evidence = None;
        match std::mem::replace(&mut self.screen, screen) {
            Screen::Log(browse) => self.return_to = Some(browse),
            Screen::Boots(list) => self.list_behind = Some(list),
            Screen::Waiting(_) | Screen::Comparison(_) => {}
        }
    }

    fn show_browse(&mut self, browse: Box<Browse>) {
        self.switch_to(Screen::Log(browse));
        self.return_to = None;
        self.list_behind = None;
    }

    /// Opens the log screen on one boot of a log, or on all of it.
    pub(super) fn open_log(&mut self, log: usize, boot: Option<usize>) {
        let mut browse = Browse::of(log, boot);
        // The window that the viewer was started on does not come back once the user has left it.
        browse.has_chosen_window = self.last_browsed().is_some_and(|last| last.has_chosen_window);
        self.show_browse(Box::new(browse));
    }

    pub(super) fn open_list(&mut self, list: Box<BootList>) {
        self.switch_to(Screen::Boots(list));
        self.list_behind = None;
    }

    /// Opens the comparison screen. The last of the boots is B.
    pub(super) fn open_comparison(&mut self, boots: Vec<LoggedBoot>, log_of_b: usize) {
        self.log_of_b = log_of_b;
        self.switch_to(Screen::Comparison(Box::new(Comparing::new(boots))));
    }

    /// Leaves the comparison for the screen that it was opened from, or else for the log of its B.
    pub(super) fn close_comparison(&mut self) {
        if let Some(list) = self.list_behind.take() {
            self.open_list(list);
        } else if let Some(browse) = self.return_to.take() {
            self.show_browse(browse);
        } else {
            self.open_log(self.log_of_b, None);
        }
    }

    pub(super) fn close_boot_list(&mut self) {
        match self.return_to.take() {
            Some(browse) => self.show_browse(browse),
            None => self.shared.say("Enter opens a boot, and q quits"),
        }
    }

    /// The log screen that is shown, or that lies behind the others.
    pub fn last_browsed(&self) -> Option<&Browse> {
        match &self.screen {
            Screen::Log(browse) => Some(browse),
            Screen::Waiting(_) | Screen::Boots(_) | Screen::Comparison(_) => self.return_to.as_deref(),
        }
    }

    pub(super) fn last_browsed_mut(&mut self) -> Option<&mut Browse> {
        match &mut self.screen {
            Screen::Log(browse) => Some(browse),
            Screen::Waiting(_) | Screen::Boots(_) | Screen::Comparison(_) => self.return_to.as_deref_mut(),
        }
    }

    /// Whether the screen is going to change without a key or more input.
    pub fn is_busy(&self) -> bool {
        self.shared.background.is_busy() || !self.deferred.is_empty()
    }
}
