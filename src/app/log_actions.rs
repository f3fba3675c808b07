//! What keys do on the log screen.

use strum::VariantArray;

use super::action::{LogAction, Navigation};
use super::background::Update;
use super::browse::{Browse, Stick};
use super::motion::neighbour;
use super::overlay::{Overlay, Popup};
use super::pane::Pane;
use super::prompt::PromptKind;
use super::shared::Shared;
use super::top_messages::TopMessages;
use crate::analysis::request_groups::Grouping;
use crate::analysis::sender;
use crate::base::phrase::counted;
use crate::query::field::Field;
use crate::query::syntax::exact_term;
use crate::store::id::EventId;
use crate::view::marks::Landmark;
use crate::view::panes::{Listing, RequestRows};
use crate::view::top_messages;
use crate::view::troubles::Topic;

impl Browse {
    pub(super) fn navigate(&mut self, navigation: Navigation, shared: &mut Shared) {
        match navigation {
            Navigation::Move(motion) => self.move_by(motion, shared.geometry.page),
            Navigation::NextPane(direction) => self.focus(neighbour(Pane::VARIANTS, self.focus, direction)),
            Navigation::NextMatch(direction) => self.jump_to_next(Landmark::Match, direction, shared),
            Navigation::NextSlowRequest(direction) => self.jump_to_next(Landmark::SlowRequest, direction, shared),
            Navigation::Open => self.open_row(shared),
            Navigation::Close => self.close_innermost(shared),
        }
    }

    pub(super) fn act(&mut self, action: LogAction, shared: &mut Shared) {
        let context = shared.filter.context;
        let shows_context = shared.filter.shows_context;
        match action {
            LogAction::Focus(pane) => self.focus(pane),
            LogAction::Jump(landmark, direction) => self.jump_to_next(landmark, direction, shared),
            LogAction::Slowest(direction) => self.jump_by_rank(direction, shared),
            LogAction::GoTo => shared.open_prompt(PromptKind::GoTo),
            LogAction::Back => self.jump_back(shared),
            LogAction::Narrow(field, narrowing) => {
                let Some(id) = self.selected() else { return };
                match self.user_shown_for(id) {
                    Some(user) if field == Field::Client => {
                        shared.filter.narrow(&exact_term(Field::User, &user), narrowing);
                    }
                    _ => shared.narrow(self.projection.log(), id, field, narrowing),
                }
            }
            LogAction::Context if shows_context => self.set_context(0, shared),
            LogAction::MoreContext if shows_context => self.set_context(context + 1, shared),
            LogAction::Context | LogAction::MoreContext => self.set_context(context, shared),
            LogAction::LessContext => self.set_context(context - 1, shared),
            LogAction::Sort => self.list_requests(next_order(self.listing)),
            LogAction::Group => self.list_requests(next_grouping(self.listing)),
            LogAction::NextEpisode => self.next_episode(shared),
            LogAction::StallChart => self.open_stall(shared),
            LogAction::Zoom(direction) => self.zoom(direction, self.time_in_chart().or(self.selected_time())),
            LogAction::Pan(direction) => self.pan(direction),
            LogAction::WholeLog => self.set_window(None),
            LogAction::Overview => self.focus_overview(shared),
            LogAction::HeatMap => self.open_heat_map(shared),
            LogAction::Wrap => shared.display.toggle_wrap(),
            LogAction::Stick if self.projection.analysis.scope.is_left_behind() => self.catch_up(),
            LogAction::Stick => {
                self.cursor = self.selected();
                self.stick = if self.is_stuck() { Stick::No } else { Stick::Yes };
            }
            LogAction::MarkRange => self.range_start = if self.range_start.is_some() { None } else { self.selected() },
            LogAction::Save => shared.open_prompt(PromptKind::Save),
            LogAction::TopMessages => self.open_top_messages(shared),
            LogAction::Statistics => self.statistics.open(&shared.filter),
        }
    }

    /// The user of an event's request, if that is how the focused pane names its sender.
    fn user_shown_for(&self, id: EventId) -> Option<String> {
        let analysis = &self.projection.analysis;
        let log = analysis.log();
        let audited = log.requests.row_of(id).and_then(|row| analysis.audited(row));
        let Some(profile) = audited.or(log.profile(&log.event(id))) else {
            return Field::User.value(log.preview(id).text());
        };
        if self.focus == Pane::Requests && sender::of(log, profile.user, profile.client) != profile.user {
            return None;
        }
        Some(log.name(profile.user.known()?).to_string())
    }

    /// Shows this many events around each match. Zero hides the context, and remembers how much there was.
    fn set_context(&mut self, events: usize, shared: &mut Shared) {
        self.cursor = self.selected().or(self.cursor);
        shared.filter.shows_context = events > 0;
        if events > 0 {
            shared.filter.context = events;
            shared.say(format!("{} of context around matches", counted(events, "event")));
        } else {
            shared.say("No context");
        }
    }

    fn open_row(&mut self, shared: &mut Shared) {
        if self.focus == Pane::Timeline {
            if !self.toggle_fold() {
                self.focus = Pane::Detail;
                shared.display.fills_screen = true;
            }
        } else if let Some(first) = self.focused_run() {
            self.toggle_run(first);
        } else if self.focus == Pane::Requests
            && let Listing::Groups(grouping) = self.listing
            && let RequestRows::Groups(groups) = &*self.projection.requests
        {
            if let Some(key) = groups.get(self.pane_row(Pane::Requests)).map(|group| group.key) {
                self.preview();
                self.list_requests(Listing::Group(grouping, key));
            }
        } else if let Some(Topic::Noise(_)) = self.focused_trouble() {
            self.lists_noise = !self.lists_noise;
        } else {
            if let Some(id) = self.pointed_at() {
                self.reveal(id);
            }
            self.focus = Pane::Timeline;
            self.top = None;
            shared.display.fills_screen = false;
        }
    }

    fn close_innermost(&mut self, shared: &mut Shared) {
        if self.range_start.is_some() {
            self.range_start = None;
        } else if self.focus == Pane::Requests
            && let Listing::Group(grouping, _) = self.listing
        {
            self.list_requests(Listing::Groups(grouping));
        } else if shared.filter.is_active {
            self.drop_filter(&mut shared.filter);
        } else if self.focus != Pane::Timeline {
            self.focus = Pane::Timeline;
        } else if self.window.is_some() {
            self.set_window(None);
        }
    }

    fn open_top_messages(&self, shared: &mut Shared) {
        let projection = self.projection.clone();
        let job = shared.background.run_while_wanted(move |job| {
            let early = |counts| job.send_early(Update::Counted(job.id, Ok(counts)));
            let counted = top_messages::count(&projection, || job.is_cancelled(), early);
            Update::Counted(job.id, counted.map_err(|error| format!("Cannot count the messages: {error}")))
        });
        let messages = TopMessages::counted_by(job, self.projection.analysis.scope.log.clone());
        shared.overlay = Some(Overlay::new(Popup::Messages(messages)));
    }
}

fn next_order(listing: Listing) -> Listing {
    if listing == Listing::Slowest { Listing::ByTime } else { Listing::Slowest }
}

fn next_grouping(listing: Listing) -> Listing {
    match listing {
        Listing::Slowest | Listing::ByTime | Listing::Group(..) => Listing::Groups(Grouping::Client),
        Listing::Groups(Grouping::Client) => Listing::Groups(Grouping::Resource),
        Listing::Groups(Grouping::Resource) => Listing::Groups(Grouping::Stall),
        Listing::Groups(Grouping::Stall) => Listing::Slowest,
    }
}
