//! The one window of time that the log screen follows, and what moves it.

use super::browse::{Browse, Stick};
use super::shared::WindowRule;
use crate::base::bitmap::Direction;
use crate::index::log::Log;
use crate::time::{Interval, Time};
use crate::view::time_window::Framed;

impl Browse {
    /// Limits the screen to a stretch of time that includes its start and not its end, or with `None` widens it to
    /// the whole log. The overview shows where in the log it lies.
    pub fn set_window(&mut self, window: Option<Interval>) {
        self.move_window(window);
        self.magnifies = false;
    }

    /// Sets the window, and lets the overview close in on it.
    pub(super) fn zoom_to(&mut self, window: Option<Interval>) {
        self.move_window(window);
        self.magnifies = true;
    }

    fn move_window(&mut self, window: Option<Interval>) {
        self.window = window;
        self.has_chosen_window = true;
        self.sliding_length = None;
    }

    /// Lets the window move on with a live log, if it reaches the end of that.
    fn slide_if_at_end(&mut self) {
        let scope = &self.projection.analysis.scope;
        if let Some((window, span)) = self.window.zip(scope.unwindowed_span())
            && scope.is_growing()
            && window.end > span.end
        {
            self.sliding_length = Some(window.duration());
        }
    }

    /// Takes a window that a live log has left behind to the end, and lets it move on from there.
    pub(super) fn catch_up(&mut self) {
        self.has_chosen_window = true;
        self.sliding_length = self.window.map(Interval::duration);
        self.stick = Stick::Yes;
    }

    /// Keeps a window that goes by the log's end up to date with a snapshot.
    pub(super) fn update_window(&mut self, log: &Log, rule: Option<&WindowRule>) {
        let boot = self.boot.and_then(|boot| log.boots.get(boot)).map(|boot| boot.span);
        let span = boot.or(log.span());
        let mut wanted = match (rule, self.sliding_length, span) {
            (Some(rule), ..) if !self.has_chosen_window => starting_window(rule(log).unwrap_or_default(), boot),
            (_, Some(length), Some(span)) => Some(Interval::new(span.with_end().end - length, span.with_end().end)),
            _ => return,
        };
        // The event that the user is reading stays, so that the window grows meanwhile.
        let is_reading = !self.is_stuck() && self.cursor.is_some() && !self.projection.log().status.loading;
        if is_reading && let Some((wanted, shown)) = wanted.as_mut().zip(self.window) {
            wanted.start = wanted.start.min(shown.start);
        }
        self.window = wanted;
    }

    /// Whether the panes and findings are still those of an earlier window.
    pub fn is_behind_window(&self) -> bool {
        self.projection.analysis.scope.window != self.window
    }

    /// Zooms in going forward and out going backward, around `focus` if it is in the window.
    pub(super) fn zoom(&mut self, direction: Direction, focus: Option<Time>) {
        if let Some(framed) = self.framed() {
            self.zoom_to(framed.zoomed(direction, focus));
            self.slide_if_at_end();
        }
    }

    pub(super) fn pan(&mut self, direction: Direction) {
        if let Some(framed) = self.framed() {
            self.move_window(framed.panned(direction));
            self.slide_if_at_end();
        }
    }

    /// Moves the window, if there is one, so that it holds a time.
    pub(super) fn bring_into_window(&mut self, time: Time) {
        if self.window.is_some_and(|window| !window.contains_before_end(time)) {
            let framed = self.projection.log().span().map(|span| Framed::new(span, self.window));
            self.move_window(framed.and_then(|framed| framed.moved_to(time)));
        }
    }
}

/// The window that the viewer was started on, unless a boot was chosen whose time lies outside it.
pub(super) fn starting_window(window: Option<Interval>, boot: Option<Interval>) -> Option<Interval> {
    window.filter(|window| boot.is_none_or(|boot| boot.start < window.end && window.start <= boot.end))
}
