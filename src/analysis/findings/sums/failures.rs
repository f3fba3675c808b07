//! The requests that got 429 or 5xx, apart from those that are routine or that another finding tells of.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::analysis::findings::rank::EVIDENCE;
use crate::analysis::measures::Measures;
use crate::analysis::sender;
use crate::analysis::traffic::{self, Finished};
use crate::analysis::troubles::{Trouble, TroubleId, is_warming_up};
use crate::base::names::Name;
use crate::index::log::Log;
use crate::parse::profile::{Profile, ProfileId};
use crate::parse::trouble::rule::Class;
use crate::store::id::EventId;
use crate::time::{Interval, Micros, Time};

/// This many failures are a problem if they come within `BURST`. A cause with as many tells of them itself.
pub const MANY: usize = 20;
const BURST: Micros = Micros::seconds(60);

/// The failed requests so far.
#[derive(Clone, Debug, Default)]
pub struct Failures {
    pub count: usize,
    pub throttled: usize,
    /// These two are by user and client, and by resource.
    pub by_sender: HashMap<(Name, Name), usize>,
    pub by_resource: HashMap<Name, usize>,
    pub span: Option<Interval>,
    pub cited: Vec<EventId>,
    pub has_burst: bool,
    /// Whether other requests failed too.
    pub leaves_some_out: bool,
    /// The times of the latest, fewer than `MANY`.
    recent: VecDeque<Time>,
}

impl Failures {
    pub fn add(&mut self, request: &Finished<'_>, exclusions: &mut Exclusions<'_>) {
        if exclusions.is_left_out(request) {
            self.leaves_some_out = true;
            return;
        }
        let profile = request.profile;
        self.count += 1;
        self.throttled += usize::from(profile.is_throttled());
        *self.by_sender.entry((profile.user, profile.client)).or_default() += 1;
        *self.by_resource.entry(profile.resource).or_default() += 1;
        let instant = Interval::new(request.time, request.time);
        self.span = Some(self.span.map_or(instant, |span| span.hull(instant)));
        if self.cited.len() < EVIDENCE {
            self.cited.push(request.id);
        }
        self.recent.push_back(request.time);
        if self.recent.len() == MANY
            && let Some(first) = self.recent.pop_front()
        {
            self.has_burst |= (request.time - first).abs() <= BURST;
        }
    }
}

/// Tells the failures that count from those that do not.
pub struct Exclusions<'a> {
    measures: &'a Measures,
    is_routine: HashMap<ProfileId, bool>,
}

impl<'a> Exclusions<'a> {
    pub fn new(measures: &'a Measures) -> Self {
        Self { measures, is_routine: HashMap::default() }
    }

    fn is_left_out(&mut self, request: &Finished<'_>) -> bool {
        let log = self.measures.log();
        let is_routine = *self.is_routine.entry(request.profile_id).or_insert_with(|| is_routine(log, request.profile));
        is_routine || is_told_elsewhere(self.measures, request)
    }
}

/// Whether it is a health check, or the server asking itself too early.
fn is_routine(log: &Log, profile: &Profile) -> bool {
    traffic::is_probe(&log.name(profile.resource)) || *log.name(profile.client) == *sender::OWN_CLIENT
}

fn tells_its_failures(trouble: &Trouble) -> bool {
    trouble.class == Class::Cause && trouble.count >= MANY
}

fn is_told_elsewhere(measures: &Measures, request: &Finished<'_>) -> bool {
    let log = measures.log();
    if log.event(request.id).reports_webhook() {
        return true;
    }
    let Some(trouble) = measures.troubles.trouble_of(log, request.id) else { return false };
    tells_its_failures(trouble) || trouble.class == Class::Noise && is_warming_up(log, request.id)
}

/// The start of the first cause that tells of its failures in only one of two snapshots.
pub fn change_of_causes(measures: &Measures, earlier: &Measures) -> Option<Time> {
    let telling = |of: &Measures| -> HashSet<TroubleId> {
        of.troubles.all.iter().filter(|trouble| tells_its_failures(trouble)).map(|trouble| trouble.id).collect()
    };
    let (now, before) = (telling(measures), telling(earlier));
    let troubles = measures.troubles.all.iter().chain(&earlier.troubles.all);
    let changed = troubles.filter(|trouble| now.contains(&trouble.id) != before.contains(&trouble.id));
    changed.map(|trouble| trouble.span.start).min()
}
