//! The one table of keys, which feeds dispatch, the footer, help and the manual.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::base::bitmap::Direction::{self, Backward, Forward};
use crate::query::field::Field;
use crate::view::marks::Landmark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Line(Direction),
    HalfPage(Direction),
    Page(Direction),
    End(Direction),
}

impl Motion {
    /// In rows; the extremes stand for the ends.
    pub fn distance(self, page: usize) -> isize {
        let (rows, direction) = match self {
            Self::End(Forward) => return isize::MAX,
            Self::End(Backward) => return isize::MIN,
            Self::Line(direction) => (1, direction),
            Self::HalfPage(direction) => (page / 2, direction),
            Self::Page(direction) => (page, direction),
        };
        rows.max(1) as isize * if direction == Forward { 1 } else { -1 }
    }

    /// The new index in a list of `len`.
    pub fn apply(self, index: usize, len: usize, page: usize) -> usize {
        let last = len.saturating_sub(1);
        index.min(last).saturating_add_signed(self.distance(page)).min(last)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Sideways(Direction),
    Jump(Landmark, Direction),
    Slowest(Direction),
    GoTo,
    Back,
    Open,
    Close,
    NextPane(Direction),
    Pane(usize),
    FillScreen,
    EditFilter,
    FuzzyForm,
    Context,
    MoreContext(Direction),
    Only(Field),
    Hide(Field),
    Sort,
    Group,
    Zoom(Direction),
    Pan(Direction),
    TimeDisplay,
    Raw,
    Wrap,
    Stick,
    MarkRange,
    Copy,
    Save,
    Findings,
    Boots,
    Compare,
    MarkBoot,
    TopMessages,
    Inputs,
    Difference(Direction),
    Alignment,
    Unlock,
    Swap,
    Help,
    Suspend,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    Log,
    Comparison,
}

pub struct Binding {
    pub keys: &'static [(&'static str, Action)],
    pub help: &'static str,
    /// Its words in the footer, if it is there.
    pub hint: Option<&'static str>,
    /// `None` for both screens.
    pub only: Option<Screen>,
}

const fn key(keys: &'static [(&'static str, Action)], help: &'static str) -> Binding {
    Binding { keys, help, hint: None, only: None }
}

impl Binding {
    const fn hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    const fn log(self) -> Self {
        Self { only: Some(Screen::Log), ..self }
    }

    const fn comparison(self) -> Self {
        Self { only: Some(Screen::Comparison), ..self }
    }

    pub fn applies_to(&self, screen: Screen) -> bool {
        self.only.is_none_or(|only| only == screen)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.keys.iter().map(|&(name, _)| name)
    }
}

use Action::*;

#[rustfmt::skip]
pub const GROUPS: &[(&str, &[Binding])] = &[
    ("Filter", &[
        key(&[("/", EditFilter)], "Edit the filter").hint("filter"),
        key(&[("~", FuzzyForm)], "Make the filter's words fuzzy"),
        key(&[("n", Jump(Landmark::Match, Forward)), ("N", Jump(Landmark::Match, Backward))], "Next, previous match, or finding's evidence"),
        key(&[("C", Context), ("+", MoreContext(Forward)), ("-", MoreContext(Backward))], "Context around matches; more, less").log(),
        key(&[("u", Only(Field::Client)), ("U", Hide(Field::Client))], "Only, hide this event's client").log(),
        key(&[("p", Only(Field::Resource)), ("P", Hide(Field::Resource))], "Only, hide this event's resource").log(),
        key(&[("i", Only(Field::Template)), ("I", Hide(Field::Template))], "Only, hide messages like this one"),
    ]),
    ("Comparison", &[
        key(&[("d", Difference(Forward)), ("D", Difference(Backward))], "Next, previous difference").hint("difference").comparison(),
        key(&[("a", Alignment)], "Align by messages or elapsed time").hint("align").comparison(),
        key(&[("u", Unlock)], "Unlock the sides, or lock them").hint("unlock").comparison(),
        key(&[("x", Swap)], "Swap A and B").hint("swap").comparison(),
    ]),
    ("Jump", &[
        key(&[("s", Jump(Landmark::SlowRequest, Forward)), ("S", Jump(Landmark::SlowRequest, Backward))], "Next, previous slow request").hint("slow"),
        key(&[(">", Slowest(Forward)), ("<", Slowest(Backward))], "Slowest request, then next slowest; back").hint("slowest").log(),
        key(&[("e", Jump(Landmark::Error, Forward)), ("E", Jump(Landmark::Error, Backward))], "Next, previous error").hint("error").log(),
        key(&[("w", Jump(Landmark::WebhookFailure, Forward)), ("W", Jump(Landmark::WebhookFailure, Backward))], "Next, previous webhook failure").hint("webhook").log(),
        key(&[("x", Jump(Landmark::Stall, Forward)), ("X", Jump(Landmark::Stall, Backward))], "Next, previous stall").log(),
        key(&[("m", Jump(Landmark::Milestone, Forward)), ("M", Jump(Landmark::Milestone, Backward))], "Next, previous milestone").log(),
        key(&[(":", GoTo)], "Go to a time, an offset or an audit id").log(),
        key(&[("Ctrl-o", Back)], "Back from a jump").log(),
    ]),
    ("Move", &[
        key(&[("j", Move(Motion::Line(Forward))), ("k", Move(Motion::Line(Backward))), ("Down", Move(Motion::Line(Forward))), ("Up", Move(Motion::Line(Backward)))], "Down, up"),
        key(&[("Ctrl-d", Move(Motion::HalfPage(Forward))), ("Ctrl-u", Move(Motion::HalfPage(Backward)))], "Half a page down, up"),
        key(&[("PgDn", Move(Motion::Page(Forward))), ("PgUp", Move(Motion::Page(Backward)))], "A page down, up"),
        key(&[("g", Move(Motion::End(Backward))), ("G", Move(Motion::End(Forward))), ("Home", Move(Motion::End(Backward))), ("End", Move(Motion::End(Forward)))], "First, last"),
        key(&[("h", Sideways(Backward)), ("l", Sideways(Forward)), ("Left", Sideways(Backward)), ("Right", Sideways(Forward))], "Scroll sideways"),
        key(&[("F", Stick)], "Stick to the end").log(),
    ]),
    ("Lists", &[
        key(&[("f", Findings)], "Findings").hint("findings"),
        key(&[("b", Boots)], "Boots"),
        key(&[("c", Compare), ("Space", MarkBoot)], "Compare boots; mark one in their list"),
        key(&[("T", TopMessages)], "Top messages by template").log(),
        key(&[("L", Inputs)], "Sources, skipped files and problems"),
    ]),
    ("Panes", &[
        key(&[("Tab", NextPane(Forward)), ("Shift-Tab", NextPane(Backward))], "Next, previous pane").hint("pane"),
        key(&[("1", Pane(0)), ("2", Pane(1)), ("3", Pane(2)), ("4", Pane(3)), ("5", Pane(4))], "Focus a pane"),
        key(&[("Enter", Open)], "Open a fold, group or event; jump to a row"),
        key(&[("o", FillScreen)], "Fill the screen with the pane"),
        key(&[("Esc", Close)], "Close a popup, a full pane, then the filter"),
        key(&[("a", Sort), ("A", Group)], "Sort, group the slow requests").log(),
        key(&[("z", Zoom(Forward)), ("Z", Zoom(Backward))], "Zoom the overview in, out").log(),
        key(&[("[", Pan(Backward)), ("]", Pan(Forward))], "Pan the overview").log(),
    ]),
    ("Display", &[
        key(&[("t", TimeDisplay)], "Time as offset, clock or delta"),
        key(&[("r", Raw)], "Raw lines, unfolded"),
        key(&[("Ctrl-w", Wrap)], "Wrap long lines").log(),
    ]),
    ("Other", &[
        key(&[("y", Copy)], "Copy the event, range or finding"),
        key(&[("v", MarkRange)], "Start a range, or drop it").log(),
        key(&[("Ctrl-s", Save)], "Save the filtered events to a new file").log(),
        key(&[("Ctrl-z", Suspend)], "Suspend"),
        key(&[("?", Help)], "Help").hint("help"),
        key(&[("q", Quit), ("Ctrl-c", Quit)], "Quit").hint("quit"),
    ]),
];

pub fn bindings(screen: Screen) -> impl Iterator<Item = &'static Binding> {
    GROUPS.iter().flat_map(|(_, bindings)| *bindings).filter(move |binding| binding.applies_to(screen))
}

const NAMED: [(&str, KeyCode); 14] = [
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Tab", KeyCode::Tab),
    ("Shift-Tab", KeyCode::BackTab),
    ("Space", KeyCode::Char(' ')),
    ("Up", KeyCode::Up),
    ("Down", KeyCode::Down),
    ("Left", KeyCode::Left),
    ("Right", KeyCode::Right),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PgUp", KeyCode::PageUp),
    ("PgDn", KeyCode::PageDown),
    ("Backspace", KeyCode::Backspace),
];

/// The key that a name in the table stands for.
pub fn named(name: &str) -> Option<KeyEvent> {
    let (modifiers, name) =
        name.strip_prefix("Ctrl-").map_or((KeyModifiers::NONE, name), |name| (KeyModifiers::CONTROL, name));
    let special = NAMED.iter().find(|(known, _)| *known == name).map(|&(_, code)| code);
    special.or_else(|| name.parse().ok().map(KeyCode::Char)).map(|code| KeyEvent::new(code, modifiers))
}

pub fn action(pressed: KeyEvent, screen: Screen) -> Option<Action> {
    let is_pressed =
        |key: KeyEvent| key.code == pressed.code && key.modifiers == pressed.modifiers & KeyModifiers::CONTROL;
    bindings(screen)
        .flat_map(|binding| binding.keys)
        .find(|(name, _)| named(name).is_some_and(is_pressed))
        .map(|&(_, action)| action)
}
