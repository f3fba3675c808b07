//! What one process has logged so far, and the boot that makes.

use std::sync::Arc;

use foldhash::HashSet;

use super::boot::{Boot, Ending, Milestone, MilestoneId, ReadyBasis};
use super::clock_steps::StepDetector;
use super::moment::Moment;
use super::phases::{self, Boundaries};
use super::role_signs::RoleSigns;
use crate::base::bytes::{after, at_most, hash};
use crate::base::names::Name;
use crate::base::packed::Packed;
use crate::parse::markers::Marker;
use crate::parse::milestones::MilestoneMatch;
use crate::parse::record::{Kind, Record};
use crate::store::event::Event;
use crate::store::id::SourceId;
use crate::syntax::severity::Severity;
use crate::time::{Interval, Micros, Time};

/// How long after the priority classes a better sign of readiness may come.
const READY_WINDOW: Micros = Micros::seconds(30);
/// The highest pid that is taken to be inside a container, where every boot gets the same one.
const CONTAINER_PID: u32 = 100;

/// The best sign so far that the process is ready.
#[derive(Clone, Copy, Debug)]
struct Readiness {
    at: Moment,
    basis: ReadyBasis,
    /// The last time that caches synced before that sign.
    caches_synced: Option<Moment>,
}

/// The first line that asked the process to stop.
#[derive(Clone, Copy, Debug)]
struct StopRequest {
    /// The hash of the line's opening words, by which a repeat is recognised.
    opening_hash: u64,
    time: Time,
}

/// Collects what one process logs, and makes a `Boot` of it at any point.
#[derive(Clone, Debug, Default)]
pub struct BootBuilder {
    /// The process's own first record.
    first: Option<Moment>,
    /// The process's own last record.
    pub last: Option<Moment>,
    /// Whether the log has the start of the process.
    started: bool,
    /// The process's id, or zero if that is unknown.
    pid: u32,
    /// Whether it has logged its `external host` line.
    pub has_host: bool,
    pub version: Option<Arc<str>>,
    /// Whether it has logged traces, or a verbosity at which it would.
    pub shows_traces: bool,
    configured: Option<Moment>,
    serving: Option<Moment>,
    /// The latest time that caches synced.
    caches_synced: Option<Moment>,
    /// When the system priority classes were in place, which is the first sign of readiness.
    priority_classes: Option<Time>,
    ready: Option<Readiness>,
    /// From the first to the last line of troubles with which it cannot be ready.
    ready_blockers: Option<Interval>,
    /// Whether another component has started in the same process.
    hosts_other_component: bool,
    /// The first sign that the process is stopping.
    stop: Option<Moment>,
    stop_request: Option<StopRequest>,
    /// The line that best says why the process died, with its severity.
    fatal: Option<(Moment, Severity)>,
    clock: StepDetector,
    /// The ordinal of the last marker that was taken into account.
    last_marker: u32,
    /// The ids of the rules in `rule_matches`.
    matched_rules: HashSet<Name>,
    /// The first match of each milestone rule, in log order.
    rule_matches: Vec<(MilestoneMatch, Moment)>,
}

impl BootBuilder {
    /// Begins a boot at the start of its process.
    pub fn started(first: Moment, pid: u32) -> Self {
        Self { started: true, pid, ..Self::partial(first) }
    }

    /// Begins a boot whose start is not in the log.
    pub fn partial(first: Moment) -> Self {
        Self { first: Some(first), ..Self::default() }
    }

    /// Extends the boot to a klog record, unless another process logged it.
    #[inline]
    pub fn add_record(&mut self, moment: Moment, record: &Record) {
        if self.pid == 0 || record.pid == 0 || record.pid == self.pid {
            self.first.get_or_insert(moment);
            if let Some(previous) = self.last {
                self.clock.add(previous, moment);
            }
            self.last = Some(moment);
        }
        self.shows_traces |= record.kind != Kind::Message;
    }

    /// Keeps the first match of each rule, until the process begins to stop.
    #[inline]
    pub fn add_milestone(&mut self, rule_match: MilestoneMatch, moment: Moment) {
        // Nearly every match is a repeat, which a look-up tells sooner than an insertion.
        if self.stop.is_none() && !self.matched_rules.contains(&rule_match.id) {
            self.matched_rules.insert(rule_match.id);
            self.rule_matches.push((rule_match, moment));
        }
    }

    /// Takes note of a marker. Those of start-up count only until the process begins to stop.
    pub fn add_marker(&mut self, marker: Marker, moment: Moment, record: &Record, gist: &[u8]) {
        let is_up = self.stop.is_none();
        match marker {
            Marker::Configured if is_up => self.configured = Some(moment),
            Marker::Serving if is_up && self.priority_classes.is_none() => {
                self.serving.get_or_insert(moment);
            }
            Marker::CachesSynced if is_up && !self.hosts_other_component => self.caches_synced = Some(moment),
            Marker::PriorityClasses if is_up && self.ready.is_none() => {
                self.priority_classes = Some(moment.time);
                self.add_ready_sign(ReadyBasis::PriorityClasses, moment);
            }
            Marker::Rolebindings if is_up => self.add_ready_sign(ReadyBasis::Rolebindings, moment),
            Marker::EndpointsReset if is_up && lists_endpoints(gist) => {
                self.add_ready_sign(ReadyBasis::EndpointsReset, moment);
            }
            Marker::OtherComponent => self.hosts_other_component |= self.priority_classes.is_some(),
            Marker::StopRequested => {
                self.stop.get_or_insert(moment);
                if self.stop_request.is_none() {
                    self.stop_request = Some(StopRequest { opening_hash: opening_hash(gist), time: moment.time });
                }
            }
            Marker::Stopping | Marker::ProcessStopping => {
                self.stop.get_or_insert(moment);
            }
            Marker::Fatal => self.add_fatal(moment, record),
            _ => return,
        }
        self.last_marker = moment.ordinal;
    }

    /// Notes a line of a trouble that keeps a server from being ready.
    pub fn add_ready_blocker(&mut self, time: Time) {
        let instant = Interval::new(time, time);
        self.ready_blockers = Some(self.ready_blockers.map_or(instant, |span| span.hull(instant)));
    }

    /// Whether such a trouble was under way when the other signs say that it was ready, or if none do, at all.
    fn is_ready_blocked(&self) -> bool {
        let Some(blockers) = self.ready_blockers else { return false };
        self.started && self.ready.is_none_or(|ready| blockers.contains(ready.at.time))
    }

    /// Moves the estimate of readiness to a better sign, if that comes soon enough.
    fn add_ready_sign(&mut self, basis: ReadyBasis, at: Moment) {
        let in_window = self.priority_classes.is_some_and(|time| at.time - time <= READY_WINDOW);
        let is_better = self.ready.is_none_or(|ready| basis < ready.basis);
        if in_window && is_better {
            self.ready = Some(Readiness { at, basis, caches_synced: self.caches_synced });
        }
    }

    /// Keeps the first fatal line, except that an F line says more than the bare `Error:` before it.
    fn add_fatal(&mut self, moment: Moment, record: &Record) {
        let says_more = match self.fatal {
            Some((_, known)) => known != Severity::Fatal && record.severity == Severity::Fatal,
            None => true,
        };
        if says_more {
            self.fatal = Some((moment, record.severity));
        }
        self.last = Some(moment);
    }

    /// Whether the process is still logging its opening lines, the last of them within `gap` of `time`.
    fn is_opening(&self, time: Time, gap: Micros) -> bool {
        let is_recent = self.last.or(self.first).is_some_and(|last| (time - last.time).abs() <= gap);
        self.started && is_recent && self.configured.is_none() && self.serving.is_none() && !self.has_ended()
    }

    /// Whether a `Version:` line at `time` is this boot's rather than the start of the next.
    pub fn awaits_version(&self, time: Time, gap: Micros) -> bool {
        self.version.is_none() && self.is_opening(time, gap)
    }

    /// Whether an `external host` line at `time` is this boot's rather than the start of the next.
    pub fn awaits_host(&self, time: Time, gap: Micros) -> bool {
        let follows_version = self.first.is_some_and(|first| (time - first.time).abs() < Micros::millis(100));
        !self.has_host && follows_version && self.is_opening(time, gap)
    }

    /// Whether an error about flags at `time` can be this process's: it has only just begun, or it goes on to
    /// start other components, as k3s does.
    pub fn may_parse_flags(&self, time: Time, gap: Micros) -> bool {
        let starts_components = self.hosts_other_component || self.is_k3s();
        self.is_opening(time, gap) || (starts_components && !self.has_ended())
    }

    fn is_k3s(&self) -> bool {
        self.version.as_deref().is_some_and(|version| version.contains("+k3s"))
    }

    /// Whether the process has begun to stop, or has died.
    pub fn has_ended(&self) -> bool {
        self.stop.is_some() || self.fatal.is_some()
    }

    /// Whether a `Version:` line from `pid` is another component's, as in k3s. In containers every
    /// boot has the same low pid, so there it takes more than the pid to say so.
    pub fn shares_process_with(&self, pid: u32) -> bool {
        let is_serving = self.has_host && self.serving.is_some() && !self.has_ended();
        is_serving && pid == self.pid && (self.hosts_other_component || self.is_k3s() || pid > CONTAINER_PID)
    }

    /// Whether a line that comes once in a boot has come again, so that a new boot has begun.
    pub fn is_of_later_boot(&self, marker: Marker, gist: &[u8], time: Time) -> bool {
        match marker {
            Marker::Configured => self.configured.is_some() || self.serving.is_some(),
            Marker::StopRequested => self.stop_request.is_some_and(|first| {
                first.opening_hash == opening_hash(gist) && (time - first.time).abs() > Micros::SECOND
            }),
            _ => false,
        }
    }

    /// Whether no marker or milestone has changed this boot since an event.
    pub fn is_quiet_since(&self, ordinal: u32) -> bool {
        self.last_marker <= ordinal && self.rule_matches.last().is_none_or(|(_, at)| at.ordinal < ordinal)
    }

    /// Whether the events before a log's first start are the end of an earlier boot. Those from
    /// `launch` on may be a launcher's.
    pub fn is_a_boot(&self, role_signs: RoleSigns, launch: Time) -> bool {
        let ran_earlier = !role_signs.names_other_component && self.first.is_some_and(|first| first.time < launch);
        let ended = self.first.is_some() && self.has_ended();
        self.started || ended || ran_earlier || role_signs.names_apiserver || role_signs.shows_apiserver_work
    }

    /// The boot so far, if it has any events. `log_end` is given for the boot that the log ends in.
    pub fn build(&self, source: SourceId, log_end: Option<Moment>, events: &Packed<Event>) -> Option<Boot> {
        let first = self.first.or(self.fatal.map(|(moment, _)| moment))?;
        let last = [log_end, self.last].into_iter().flatten().max_by_key(|moment| moment.ordinal)?;
        if last.ordinal < first.ordinal {
            return None;
        }
        let mut first = dated(first, events);
        let last = dated(last, events);
        let fatal = self.fatal.map(|(moment, _)| moment.ordinal);
        if let Some(ordinal) = fatal
            && ordinal < first.ordinal
        {
            first = Moment { ordinal, time: events.at(ordinal as usize).time };
        }
        let milestones = self.milestones(first);
        let latest_milestone = milestones.iter().map(|milestone| milestone.at.time).max().unwrap_or(first.time);
        let span = Interval::new(first.time, last.time.max(latest_milestone));
        let ordinals = first.ordinal..last.ordinal + 1;
        let boundaries = Boundaries { milestones: &milestones, stop: self.stop, saw_start: self.started };
        Some(Boot {
            source,
            phases: phases::divide(span, ordinals.clone(), &boundaries),
            events: ordinals,
            span,
            version: self.version.clone(),
            partial: !self.started,
            ending: self.ending(log_end),
            fatal,
            serving: self.serving,
            ready: self.ready.map(|ready| (ready.at, ready.basis)),
            ready_blocked: self.is_ready_blocked(),
            clock_step: self.clock.step().filter(|step| step.after.ordinal <= last.ordinal),
            milestones,
            shows_traces: self.shows_traces,
        })
    }

    fn ending(&self, log_end: Option<Moment>) -> Ending {
        if self.fatal.is_some() {
            Ending::Fatal
        } else if self.stop.is_some() {
            Ending::Shutdown
        } else if log_end.is_some() {
            Ending::Open
        } else {
            Ending::Vanished
        }
    }

    /// Whether the log shows nothing of the start-up, so that the process was already running.
    fn was_running(&self) -> bool {
        !self.started && self.configured.is_none() && self.serving.is_none() && self.ready.is_none()
    }

    /// The last time that caches synced between serving and readiness.
    fn caches_synced_milestone(&self) -> Option<Moment> {
        let synced = match self.ready {
            Some(ready) => ready.caches_synced?,
            None => self.caches_synced?,
        };
        let follows_serving = match self.serving {
            Some(serving) => serving.ordinal < synced.ordinal,
            None => self.ready.is_some(),
        };
        follows_serving.then_some(synced)
    }

    /// The milestones from `first` on, in log order.
    fn milestones(&self, first: Moment) -> Vec<Milestone> {
        let built_in = [
            (MilestoneId::Start, self.started.then_some(first)),
            (MilestoneId::Configured, self.configured),
            (MilestoneId::Serving, self.serving),
            (MilestoneId::CachesSynced, self.caches_synced_milestone()),
            (MilestoneId::Ready, self.ready.map(|ready| ready.at)),
        ];
        let mut milestones = Vec::new();
        for (id, at) in built_in {
            if let Some(at) = at {
                milestones.push(Milestone { id, service: None, at });
            }
        }
        for &(rule_match, at) in &self.rule_matches {
            let is_after_ready = self.was_running() || self.ready.is_some_and(|ready| ready.at.ordinal < at.ordinal);
            if is_after_ready || !rule_match.after_ready {
                milestones.push(Milestone {
                    id: MilestoneId::Rule(rule_match.id),
                    service: rule_match.service.known(),
                    at,
                });
            }
        }
        milestones.retain(|milestone| milestone.at.ordinal >= first.ordinal);
        milestones.sort_by_key(|milestone| milestone.at.ordinal);
        milestones
    }
}

/// Whether a `Resetting endpoints` line lists any address.
fn lists_endpoints(gist: &[u8]) -> bool {
    after(at_most(gist, 96), " to [").is_some_and(|list| !list.starts_with(b"]"))
}

fn opening_hash(gist: &[u8]) -> u64 {
    hash(at_most(gist, 24))
}

/// A line ahead of its source's first timestamp gets its time only after it has been noted.
fn dated(moment: Moment, events: &Packed<Event>) -> Moment {
    if moment.time != Time::default() {
        return moment;
    }
    Moment { time: events.get(moment.ordinal as usize).map_or(moment.time, |event| event.time), ..moment }
}
