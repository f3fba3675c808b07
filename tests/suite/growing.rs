//! A live log is extended from snapshot to snapshot, and must show just what working it out afresh would.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;
use klogscope::analysis::Analysis;
use klogscope::analysis::measures::Measures;
use klogscope::analysis::request_groups::Grouping;
use klogscope::analysis::statistics::Key;
use klogscope::analysis::traffic;
use klogscope::base::status::Status;
use klogscope::frame::boundary::Layout;
use klogscope::index::indexer::{IndexContext, Indexer};
use klogscope::index::log::Log;
use klogscope::index::slice::Slice;
use klogscope::index::source::{Identity, Source};
use klogscope::load::Options;
use klogscope::source::argument::Argument;
use klogscope::store::id::{EventId, SourceId};
use klogscope::store::text::SourceText;
use klogscope::time::calendar::{Calendar, YearAndZone};
use klogscope::time::zone::Zone;
use klogscope::time::{Interval, Micros};
use klogscope::view::Same;
use klogscope::view::heat_map::{Cell, HeatMap, MapSize};
use klogscope::view::panes::{Listing, RequestRows};
use klogscope::view::projection::{Projection, Projector, Showing, View};
use klogscope::view::statistics::{Counting, Order, TableView, Tabulator};

use crate::support::scenes::{Verbosity, scenes};
use crate::support::story::{AUDIT, BOOT_LINES, ETCD, Entry, PEER, SERVER, story};
use crate::support::*;

const YEAR: YearAndZone = YearAndZone { year: Some(2026), zone: Zone::Unknown };
const MAP: MapSize = MapSize { columns: 12, rows: 6 };
const FILTERS: [&str; 12] = [
    "level:warning",
    "webhook|is:slow",
    "!kubelet",
    "END",
    "is:request dur>20ms",
    "is:symptom|is:noise",
    "trouble:etcd-no-leader|is:milestone",
    "is:webhook !level:error",
    "after:+30s",
    "phase:running|boot:2",
    "source:audit|code:5xx",
    "user:deployer",
];

/// One source that is being written, indexed as a load indexes it.
struct Followed {
    name: &'static str,
    written: Vec<u8>,
    text: SourceText,
    indexer: Indexer,
}

/// A load without threads or clocks, so that a seed always gives the same snapshots.
pub struct Live {
    context: IndexContext,
    sources: Vec<Followed>,
    last: Arc<Log>,
    pub has_ended: bool,
}

impl Live {
    pub fn of(names: &[&'static str]) -> Self {
        let Options { rules, trouble_rules, block_bytes, .. } = Options::default();
        let context = IndexContext {
            names: Default::default(),
            profiles: Default::default(),
            rules,
            trouble_rules,
            threads: 1,
            block_bytes,
        };
        let mut sources = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let indexer = Indexer::new(SourceId::after(index), Layout::Lines, Calendar::new(YEAR, None), &context);
            sources.push(Followed { name, written: Vec::new(), text: SourceText::default(), indexer });
        }
        Self { context, sources, last: Arc::default(), has_ended: false }
    }

    pub fn append(&mut self, name: &str, bytes: &[u8]) {
        self.sources.iter_mut().find(|source| source.name == name).unwrap().written.extend(bytes);
    }

    /// The next snapshot twice: extended from the last, and built from nothing.
    pub fn snapshots(&mut self) -> [Arc<Log>; 2] {
        let context = &self.context;
        let sources: Vec<_> = self.sources.iter_mut().filter_map(|source| source.provisional(context)).collect();
        let after = |earlier: &Log| {
            let status = Status { live: !self.has_ended, ..Status::default() };
            let rules = context.trouble_rules.clone();
            let profiles = context.profiles.snapshot();
            Arc::new(Log::after(earlier, sources.clone(), context.names.clone(), profiles, rules, status))
        };
        self.last = after(&self.last);
        [self.last.clone(), after(&Log::default())]
    }

    /// What the real loader makes of all that has been written.
    fn loaded(&self) -> Arc<Log> {
        let arguments = self.sources.iter().map(|source| Argument::from_bytes(source.name, source.written.clone()));
        load_with(arguments.collect(), &Options { year_and_zone: YEAR, ..Options::default() })
    }
}

impl Followed {
    /// Commits the whole lines, and shows the rest as if the source ended here.
    fn provisional(&mut self, context: &IndexContext) -> Option<Arc<Source>> {
        let whole_lines = self.written.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        self.text.append(&self.written[self.text.size() as usize..whole_lines]);
        self.indexer.advance(&self.text, false, context, |_| {}).unwrap();

        let mut text = self.text.clone();
        text.append(&self.written[whole_lines..]);
        let mut finished = self.indexer.clone();
        finished.advance(&text, true, context, |_| {}).unwrap();
        if finished.tables.event_count() == 0 {
            return None;
        }
        Some(Arc::new(Source {
            id: finished.tables.source(),
            identity: Identity { path: self.name.to_owned(), ..Identity::default() },
            label: self.name.to_owned(),
            text,
            layout: Layout::Lines,
            index: finished.tables.snapshot(),
            settled: self.indexer.tables.event_count(),
        }))
    }
}

pub fn plain_view(log: &Arc<Log>) -> View {
    View {
        log: Same(log.clone()),
        boot: None,
        query: Same(Arc::default()),
        epoch: 0,
        showing: Showing::Folded(Vec::new()),
        listing: Listing::Slowest,
        opened_runs: Vec::new(),
        lists_noise: true,
        cursor_boot: None,
        window: None,
        overview_span: None,
        overview_width: 40,
        heat_map: Some(MAP),
        near: None,
    }
}

/// About one in so many of the events.
fn some_of(events: impl Iterator<Item = EventId>, one_in: usize, random: &mut Rng) -> Vec<EventId> {
    events.filter(|_| random.usize(..one_in) == 0).collect()
}

fn random_view(log: &Arc<Log>, random: &mut Rng) -> View {
    let mut view = plain_view(log);
    if random.u8(..3) > 0 {
        view.query = Same(Arc::new(random.choice(FILTERS).unwrap().parse().unwrap()));
        view.showing = Showing::Matches { context: random.usize(..3) };
    } else if random.u8(..3) == 0 {
        view.showing = Showing::Everything;
    } else {
        view.showing = Showing::Folded(some_of((0..log.event_count()).map(|position| log.at(position)), 20, random));
    }
    view.opened_runs = some_of(log.requests.rows.iter().map(|request| request.event), 2, random);
    view.listing = random.choice([Listing::Slowest, Listing::ByTime, Listing::Groups(Grouping::Client)]).unwrap();
    if let Listing::Groups(grouping) = view.listing
        && let RequestRows::Groups(groups) = &*Projector::default().project(&view, &mut |_| {}).unwrap().requests
        && let Some(group) = groups.first().filter(|_| random.bool())
    {
        view.listing = Listing::Group(grouping, group.key);
    }
    if let Some(span) = log.span().filter(|_| random.u8(..4) == 0) {
        view.overview_span = Some(Interval::new(span.end - Micros::seconds(30), span.end + Micros::seconds(30)));
    }
    if random.u8(..4) == 0 {
        view.boot = log.boots.len().checked_sub(random.usize(1..3));
    }
    if let Some(span) = log.span().filter(|_| random.u8(..3) == 0) {
        let start = span.start + Micros(random.i64(0..=span.duration().0));
        view.window = Some(Interval::new(start, span.end + Micros::seconds(random.choice([1, 60, 9000]).unwrap())));
    }
    view
}

/// A screen that stays open while a log grows.
#[derive(Default)]
struct Watcher {
    projector: Projector,
    tabulator: Tabulator,
}

impl Watcher {
    fn look(&mut self, view: &View) -> (Projection, Facts) {
        let projection = self.projector.project(view, &mut |_| {}).unwrap();
        let View { log, boot, window, query, .. } = view.clone();
        let key = [Key::Client, Key::Code, Key::Source][query.0.written.len() % 3];
        let counting = Counting { log, boot, window, query: Some(query), key };
        let table = self.tabulator.tabulate(TableView { counting, order: Order::default(), epoch: 0 });
        let mut facts = Facts::of(&projection);
        facts.add("statistics", table.unwrap().unwrap().statistics);
        (projection, facts)
    }
}

/// The last so many seconds of a log, as `--since` gives them.
fn latest(log: &Log, seconds: i64) -> Option<Interval> {
    let end = log.span()?.end;
    Some(Interval::new(end - Micros::seconds(seconds), end + Micros(1)))
}

/// What can be seen of a projection, part by part. Row numbers and checkpoints, which cannot, are left out.
#[derive(Default)]
struct Facts(Vec<(&'static str, String)>);

impl Facts {
    fn of(projection: &Projection) -> Self {
        let log = projection.log();
        let traffic = traffic::of(log);
        let lanes = &projection.lanes;
        let mut facts = Self::default();
        facts.list("order", (0..log.event_count()).map(|position| log.at(position)));
        facts.add("traffic", (traffic.population, &traffic.counted, &traffic.repeats, traffic.audited));
        facts.add_measures(&projection.analysis);
        facts.add("findings", (&projection.analysis.findings, &projection.analysis.episodes));
        facts.add("marks", &projection.marks);
        facts.add("selection", (&projection.selection.matches, &projection.unwindowed, projection.request_count));
        facts.add("rows", &projection.rows);
        facts.add("lanes", (lanes.window, &lanes.columns, &lanes.phases, &lanes.servers, lanes.population));
        facts.add_heat_map(projection.heat_map.as_ref().unwrap());
        facts.add("request pane", (&projection.slowest, &projection.requests));
        facts.add("webhook pane", &projection.webhooks);
        facts.add("boot pane", &projection.boot_rows);
        facts.add("trouble pane", &projection.troubles);
        facts
    }

    /// The parts that hold no ids, and so can be compared with those of another load.
    fn of_charts(projection: &Projection) -> Self {
        let lanes = &projection.lanes;
        let mut facts = Self::default();
        facts.add("lanes", (lanes.window, &lanes.columns, &lanes.phases, lanes.population));
        facts.add_heat_map(projection.heat_map.as_ref().unwrap());
        facts
    }

    /// Only the real loader looks for signs of a misreading.
    fn of_report(mut report: serde_json::Value) -> Self {
        report["misreadings"].take();
        Self(vec![("report", report.to_string())])
    }

    fn add(&mut self, name: &'static str, value: impl Debug) {
        self.0.push((name, format!("{value:?}")));
    }

    fn list(&mut self, name: &'static str, items: impl Iterator<Item: Debug>) {
        self.add(name, items.collect::<Vec<_>>());
    }

    fn add_measures(&mut self, measures: &Measures) {
        let request = |(index, &row): (usize, &u32)| {
            let records: Vec<_> = measures.records(row as usize).map(|record| record.event).collect();
            let request = measures.request(index);
            (records, request.span, request.split, request.failed, measures.stalls.of_request(index))
        };
        let troubles = &measures.troubles;
        self.list("requests", measures.rows.iter().enumerate().map(request));
        self.add("stalls", &measures.stalls.all);
        self.list("stalled time", measures.scope.boots().map(|(_, boot)| measures.stalls.time_within(boot, boot.span)));
        self.add("webhooks", &measures.webhooks);
        self.add("troubles", (&troubles.all, troubles.accounted, troubles.of_other_components));
        self.list("lines of troubles", troubles.lines_in(Slice::starting_at(measures.log(), 0)));
    }

    fn add_heat_map(&mut self, map: &HeatMap) {
        let cells = (0..map.size.rows).flat_map(|row| (0..map.size.columns).map(move |column| Cell { column, row }));
        self.list("heat map", cells.map(|cell| (map.times(cell.column), map.durations(cell.row), map.count(cell))));
        self.add("heat map's totals", (map.most, map.total, map.long_running, map.slowest));
    }

    /// Describes the first difference, if there is one.
    fn difference(&self, fresh: &Self) -> Option<String> {
        let ((name, own), (_, wanted)) = self.0.iter().zip(&fresh.0).find(|(own, wanted)| own != wanted)?;
        let same = own.chars().zip(wanted.chars()).take_while(|(own, wanted)| own == wanted).count();
        let excerpt = |text: &str| text.chars().skip(same.saturating_sub(300)).take(500).collect::<String>();
        Some(format!("{name}\nextended: {}\n   fresh: {}", excerpt(own), excerpt(wanted)))
    }
}

/// The text that has yet to be written to one log, with its place in the story.
struct Pending {
    name: &'static str,
    entries: Vec<(usize, Vec<u8>)>,
}

impl Pending {
    /// Writes the entries before a place in the story, and perhaps the start of the next.
    fn write_until(&mut self, place: usize, live: &mut Live, random: &mut Rng) {
        let due = self.entries.partition_point(|(own, _)| *own < place);
        for (_, text) in self.entries.drain(..due) {
            live.append(self.name, &text);
        }
        if let Some((_, text)) = self.entries.first_mut().filter(|_| random.u8(..3) == 0) {
            let start: Vec<u8> = text.drain(..random.usize(..text.len())).collect();
            live.append(self.name, &start);
        }
    }
}

fn check(seed: u64, names: &[&'static str], happenings: usize, longest_storm: usize, steps: usize) {
    check_entries(seed, names, &story(seed, names, happenings, longest_storm), steps);
}

/// Writes a story in random pieces, with some logs lagging, and checks what is shown after each and once it has ended.
/// Returns the kinds of the findings and of the episodes' signs that were shown meanwhile.
fn check_entries(seed: u64, names: &[&'static str], entries: &[Entry], steps: usize) -> BTreeSet<String> {
    let pending_of = |&name: &&'static str| {
        let own = entries.iter().enumerate().filter(|(_, entry)| entry.log == name);
        Pending { name, entries: own.map(|(place, entry)| (place, entry.text.clone().into_bytes())).collect() }
    };
    let mut pending: Vec<Pending> = names.iter().map(pending_of).collect();
    let mut random = Rng::with_seed(seed);
    let mut live = Live::of(names);
    // The first always shows the whole log, the second changes its view, and the third has a window that slides.
    let mut watchers: [(Watcher, View); 3] = std::array::from_fn(|_| (Watcher::default(), plain_view(&live.last)));
    let mut kinds = BTreeSet::new();
    let mut shown = Projection::default();
    let mut extended_steps = 0;
    let mut place = 0;
    for step in 1..=steps {
        let stride = random.choice([1, 4, 20, 4 * (entries.len() - place) / (steps - step + 4)]).unwrap();
        place = if step == steps { entries.len() } else { entries.len().min(place + random.usize(..=stride)) };
        for log in &mut pending {
            if step == steps || random.u8(..4) > 0 {
                log.write_until(place, &mut live, &mut random);
            }
        }
        let [extended, fresh] = live.snapshots();
        // The viewer skips a snapshot that comes too soon.
        if step < steps && random.u8(..8) == 0 {
            continue;
        }
        if random.u8(..6) == 0 {
            watchers[1].1 = random_view(&extended, &mut random);
        }
        watchers[2].1.window = latest(&extended, 120);
        for (index, (watcher, view)) in watchers.iter_mut().enumerate() {
            view.boot = view.boot.filter(|&boot| boot < extended.boots.len());
            let of = |log: &Arc<Log>| View { log: Same(log.clone()), ..view.clone() };
            let (projection, facts) = watcher.look(&of(&extended));
            let (_, wanted) = Watcher::default().look(&of(&fresh));
            if let Some(difference) = facts.difference(&wanted) {
                let asked = (&view.query.0.written, &view.showing, view.boot, view.window, view.listing);
                panic!("seed {seed}, step {step}, {asked:?}: {difference}");
            }
            if index == 0 {
                extended_steps += usize::from(projection.analysis.common_prefix(&shown.analysis) > 0);
                kinds.extend(kinds_in(&projection.analysis));
                shown = projection;
            }
        }
    }
    assert!(extended_steps > steps / 3, "seed {seed}: only {extended_steps} snapshots were extended");

    let loaded = live.loaded();
    let report = Facts::of_report(report_of(&loaded));
    if let Some(difference) = Facts::of_report(report_on(&shown.analysis)).difference(&report) {
        panic!("seed {seed}, against a load: {difference}");
    }

    live.has_ended = true;
    let [ended, _] = live.snapshots();
    let projection = watchers[0].0.projector.project(&plain_view(&ended), &mut |_| {}).unwrap();
    let wanted = Projector::default().project(&plain_view(&loaded), &mut |_| {}).unwrap();
    if let Some(difference) = Facts::of_charts(&projection).difference(&Facts::of_charts(&wanted)) {
        panic!("seed {seed}, once ended: {difference}");
    }
    kinds
}

/// The names of the variants that an analysis's findings and signs are of.
fn kinds_in(analysis: &Analysis) -> Vec<String> {
    let findings = analysis.findings.iter().map(|finding| format!("{:?}", finding.detail));
    let signs = analysis.episodes.iter().flat_map(|episode| &episode.signs).map(|sign| format!("{:?}", sign.what));
    findings.chain(signs).map(|shown| shown.chars().take_while(char::is_ascii_alphabetic).collect()).collect()
}

/// `KLOGSCOPE_TEST_SEEDS=10..500` tries others than the first two.
fn seeds() -> Range<u64> {
    let Ok(wanted) = std::env::var("KLOGSCOPE_TEST_SEEDS") else { return 0..2 };
    let (start, end) = wanted.split_once("..").unwrap();
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn one_apiserver_is_extended_as_if_loaded_afresh() {
    for seed in seeds() {
        check(seed, &[SERVER], 800, 40, 60);
    }
}

#[test]
fn two_apiservers_and_etcd_are_extended_as_if_loaded_afresh() {
    for seed in seeds() {
        check(seed, &[SERVER, PEER, ETCD], 800, 40, 60);
    }
}

#[test]
fn audit_logs_are_extended_as_if_loaded_afresh() {
    for seed in seeds() {
        check(seed, &[SERVER, AUDIT], 700, 20, 60);
        check(seed, &[AUDIT, SERVER, PEER], 700, 20, 40);
    }
}

#[test]
fn storms_that_outlast_many_chunks_are_extended_as_if_loaded_afresh() {
    for seed in seeds().step_by(2) {
        check(seed, &[SERVER, AUDIT], 500, 2000, 30);
    }
}

#[test]
fn undated_first_lines_and_a_clock_that_is_set_back_are_extended_as_if_loaded_afresh() {
    for seed in seeds() {
        let mut entries = story(seed, &[SERVER], 300, 40);
        entries[0].text.insert_str(0, "Flag --insecure-port has been deprecated\nwaiting for the network\n");
        // Every story starts at the same time, so the second sets the clock back within the first one's last boot.
        entries.extend(story(seed + 1, &[SERVER], 300, 40).into_iter().skip(BOOT_LINES));
        check_entries(seed, &[SERVER], &entries, 50);
    }
}

/// Checks the scenes for each seed, and that between them they showed all that is `wanted`.
fn check_scenes(names: &[&'static str], verbosity: Verbosity, wanted: &[&str]) {
    let mut kinds = BTreeSet::new();
    for seed in seeds() {
        kinds.extend(check_entries(seed, names, &scenes(seed, names, 2, verbosity), 120));
    }
    assert!(wanted.iter().all(|&kind| kinds.contains(kind)), "{kinds:?}");
}

#[test]
fn findings_and_episodes_from_traces_are_extended_as_if_loaded_afresh() {
    let of_webhooks = ["WebhookFailing", "WebhookBeforeBackend", "WebhookSlow"];
    let of_load = ["RequestTimeouts", "HeavyClient", "UnpaginatedList", "StorageStall", "Cause", "Stalls"];
    check_scenes(&[SERVER], Verbosity::OnlyTraces, &[&of_webhooks[..], &of_load].concat());
}

#[test]
fn findings_and_episodes_from_all_requests_are_extended_as_if_loaded_afresh() {
    check_scenes(&[SERVER], Verbosity::AllRequests, &["RequestsFailing", "Traffic", "Slow"]);
}

#[test]
fn findings_and_episodes_of_several_logs_are_extended_as_if_loaded_afresh() {
    check_scenes(&[SERVER, PEER, AUDIT], Verbosity::AllRequests, &["StorageStall", "Traffic"]);
}
