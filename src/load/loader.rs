//! The options of a load, and what its streams share.

use std::sync::Arc;
use std::time::Duration;

use super::publisher::{Publisher, Subscriber};
use super::recognise;
use super::source_ids::SourceIds;
use crate::base::names::Names;
use crate::base::parallel;
use crate::base::spool::SpoolBudget;
use crate::index::indexer::IndexContext;
use crate::limits;
use crate::parse::milestones::MilestoneRules;
use crate::parse::profile::Profiles;
use crate::parse::trouble::rules::TroubleRules;
use crate::source::argument::Argument;
use crate::source::cancel::Cancellation;
use crate::source::follow::FollowedLogs;
use crate::source::provider::{OpenContext, OpenSettings};
use crate::time::calendar::YearAndZone;

/// The longest that a waiting thread goes without looking at the cancellation.
pub const CANCELLATION_POLL: Duration = Duration::from_millis(250);

/// How to load.
#[derive(Clone, Debug)]
pub struct Options {
    pub open_settings: OpenSettings,
    /// What the user said about year and zone.
    pub year_and_zone: YearAndZone,
    pub rules: Arc<MilestoneRules>,
    pub trouble_rules: Arc<TroubleRules>,
    /// The bytes that temporary files may take together.
    pub max_spool: u64,
    pub threads: usize,
    /// Small enough to stay in a core's cache between reading and parsing.
    pub block_bytes: usize,
    /// Whether a snapshot of a live log has the line whose end has yet to come.
    pub shows_unfinished_lines: bool,
    /// Whether a log that has been shown as live keeps its events' ids to the end, and so its copies too.
    pub keeps_live_events: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            open_settings: OpenSettings::default(),
            year_and_zone: YearAndZone::default(),
            rules: Arc::default(),
            trouble_rules: TroubleRules::built_in(),
            max_spool: limits::SPOOL_BYTES,
            threads: parallel::cores(),
            block_bytes: 384 << 10,
            shows_unfinished_lines: true,
            keeps_live_events: false,
        }
    }
}

/// What the streams of one load share.
pub struct Loader {
    pub year_and_zone: YearAndZone,
    pub shows_unfinished_lines: bool,
    pub keeps_live_events: bool,
    /// Whether nothing is shown until every input has ended.
    pub reads_to_end: bool,
    pub opening: OpenContext,
    pub indexing: IndexContext,
    pub source_ids: SourceIds,
    pub publisher: Publisher,
}

impl Loader {
    pub fn new(options: &Options, arguments: &[Argument], subscriber: Subscriber) -> Self {
        let opening = OpenContext {
            settings: options.open_settings,
            budget: SpoolBudget::new(options.max_spool),
            cancellation: Cancellation::default(),
            recognise: recognise::file_kind,
            followed: FollowedLogs::default(),
        };
        let indexing = IndexContext {
            names: Names::default(),
            profiles: Profiles::default(),
            rules: options.rules.clone(),
            trouble_rules: options.trouble_rules.clone(),
            threads: options.threads,
            block_bytes: options.block_bytes,
        };
        let reads_to_end = matches!(subscriber, Subscriber::Progress(_));
        let publisher = Publisher::new(indexing.clone(), arguments.iter().map(Argument::name).collect(), subscriber);
        Self {
            year_and_zone: options.year_and_zone,
            shows_unfinished_lines: options.shows_unfinished_lines,
            keeps_live_events: options.keeps_live_events,
            reads_to_end,
            opening,
            indexing,
            source_ids: SourceIds::default(),
            publisher,
        }
    }

    pub fn cancellation(&self) -> &Cancellation {
        &self.opening.cancellation
    }

    /// Waits until the snapshots' receiver is gone or the load is over, and cancels it.
    pub fn cancel_when_unwatched(&self) {
        while self.publisher.has_viewer() && !self.cancellation().is_cancelled() {
            self.cancellation().sleep(CANCELLATION_POLL);
        }
        self.cancellation().cancel();
    }

    /// Runs `work`. A panic cancels the load, or it would wait for streams that may never end.
    pub fn cancel_on_panic(&self, work: impl FnOnce()) {
        parallel::on_panic(work, || self.cancellation().cancel());
    }
}
