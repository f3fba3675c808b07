//! One trouble: a kind, with one subject and reason, over every apiserver.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, LazyLock};

use super::context::TroubleContext;
use crate::parse::trouble::rule::{Class, KindId, RuleId};
use crate::store::id::EventId;
use crate::time::{Interval, Micros};

/// The built-in kinds that code has to know by name.
pub mod kinds {
    pub use crate::parse::trouble::rules::STORAGE_STALL;

    pub const BOOT_DIED: &str = "boot-died";
    pub const DATASTORE_ERROR: &str = "datastore-error";
    pub const DATASTORE_SLOW: &str = "datastore-slow";
    pub const REQUEST_TIMEOUTS: &str = "request-timeouts";
    pub const WEBHOOK_FAILING: &str = "webhook-failing";
}

/// Names a trouble in every snapshot of a load, while its index changes with its rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TroubleId(u64);

impl TroubleId {
    pub(super) fn of(identity: impl Hash) -> Self {
        // Seeded anew for each run, so that no log can be written to make two troubles collide.
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(HASHER.hash_one(identity))
    }
}

#[derive(Clone, Debug)]
pub struct Trouble {
    pub id: TroubleId,
    pub kind: KindId,
    /// The rule whose words tell it.
    pub rule: RuleId,
    pub class: Class,
    /// Empty where the lines name none. For unexplained lines, their template.
    pub subject: Arc<str>,
    pub reason: Arc<str>,
    /// It stands for every subject of its rule beyond the limit.
    pub is_overflow: bool,
    /// The most serious context that any of its spells is in.
    pub context: TroubleContext,
    /// For a symptom, the cause that it fell within, as an index of the troubles.
    pub follows: Option<usize>,
    /// Occurrences, each of which may have logged several lines.
    pub count: usize,
    pub lines: usize,
    /// From its first line to its last.
    pub span: Interval,
    /// The times of its spells, merged and in order. Kept for causes and the unexplained.
    pub spells: Vec<Interval>,
    /// The greatest duration or size that its lines give.
    pub amount: i64,
    /// Its first lines; never empty.
    pub events: Vec<EventId>,
    /// Its last line in each source that has one, in the order of the sources.
    pub last_events: Vec<EventId>,
    /// It was still being logged when a source's log ended.
    pub is_ongoing: bool,
    /// The least time that a source's log went on after its last line. It is unknown if a clock was set back
    /// meanwhile, or if the trouble has later lines outside the scope.
    pub quiet_for: Option<Micros>,
}

impl Trouble {
    /// Whether it is a symptom that no cause accounts for.
    pub fn is_lone_symptom(&self) -> bool {
        self.class == Class::Symptom && self.follows.is_none()
    }
}
