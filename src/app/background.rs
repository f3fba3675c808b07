//! The threads that do whole-log work for the viewer.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::analysis::contrast::Excess;
use crate::compare::many::ManyBoots;
use crate::store::id::EventId;
use crate::view::compared::Compared;
use crate::view::comparer::{ComparedView, Comparer};
use crate::view::projection::{Projection, Projector, View};
use crate::view::selection::Epoch;
use crate::view::stall_chart::StallChart;
use crate::view::statistics::{Table, TableView, Tabulator};
use crate::view::top_messages::MessageCounts;
use crate::view::worker::Worker;

/// Names a one-off job, so that only whoever still waits for it takes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId(u64);

/// A one-off job that stops when this is dropped.
#[derive(Debug)]
pub struct Job {
    pub id: JobId,
    _wanted: Arc<()>,
}

/// What a [`Job`] has on its own thread.
pub struct JobContext {
    pub id: JobId,
    wanted: Weak<()>,
    outbox: Outbox,
}

impl JobContext {
    pub fn is_cancelled(&self) -> bool {
        self.wanted.strong_count() == 0
    }

    /// Sends what the job has so far.
    pub fn send_early(&self, update: Update) {
        self.outbox.send(update, Work::PartialJob);
    }
}

/// Counts the changes of screen. A view and its results belong to one visit.
type Visit = u64;

/// A result from another thread.
pub enum Update {
    Projected {
        projection: Box<Projection>,
        cost: Duration,
    },
    Compared(Arc<Compared>),
    /// The request statistics, or why they could not be counted.
    Tabulated {
        answer: Result<Table, String>,
        cost: Duration,
    },
    Counted(JobId, Result<MessageCounts, String>),
    Charted(JobId, StallChart),
    Contrasted(JobId, Vec<Excess>),
    /// The rows of the list of boots.
    Listed(JobId, ManyBoots),
    /// The event of an audit id, or why there is none.
    Found(JobId, Result<EventId, String>),
    /// A save has ended, with these words for the footer.
    Saved(String),
    /// Words for the footer.
    Message(String),
    /// The work was given up, or its screen is gone.
    Cancelled,
}

/// The work that an update comes from.
#[derive(Clone, Copy)]
enum Work {
    /// A view that is still being worked on.
    PartialView(Visit),
    View(Visit, u64),
    ComparedView(Visit, u64),
    TableView(Visit, u64),
    /// A job that is still running.
    PartialJob,
    Job,
}

#[derive(Clone)]
struct Outbox {
    sender: Sender<(Update, Work)>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Outbox {
    fn send(&self, update: Update, work: Work) {
        if self.sender.send((update, work)).is_ok() {
            (self.wake)();
        }
    }
}

/// The workers, and the queue of their results.
pub struct Background {
    projector: Worker<(Visit, View)>,
    comparer: Worker<(Visit, ComparedView)>,
    tabulator: Worker<(Visit, TableView)>,
    outbox: Outbox,
    inbox: Receiver<(Update, Work)>,
    visit: Visit,
    jobs_started: u64,
    jobs_finished: u64,
}

fn spawn_projector(epoch: Epoch, outbox: Outbox) -> Worker<(Visit, View)> {
    let mut projector = Projector::new(epoch);
    Worker::spawn(move |number, (visit, view): (Visit, View)| {
        let began = Instant::now();
        let update = |projection| Update::Projected { projection: Box::new(projection), cost: began.elapsed() };
        let finished = projector.project(&view, &mut |early| outbox.send(update(early), Work::PartialView(visit)));
        outbox.send(finished.map_or(Update::Cancelled, update), Work::View(visit, number));
    })
}

fn spawn_comparer(epoch: Epoch, outbox: Outbox) -> Worker<(Visit, ComparedView)> {
    let mut comparer = Comparer::new(epoch);
    Worker::spawn(move |number, (visit, view): (Visit, ComparedView)| {
        let update = match comparer.project(&view) {
            Ok(Some(compared)) => Update::Compared(compared.into()),
            Ok(None) => Update::Cancelled,
            Err(error) => Update::Message(format!("Cannot compare: {error}")),
        };
        outbox.send(update, Work::ComparedView(visit, number));
    })
}

fn spawn_tabulator(epoch: Epoch, outbox: Outbox) -> Worker<(Visit, TableView)> {
    let mut tabulator = Tabulator::new(epoch);
    Worker::spawn(move |number, (visit, view): (Visit, TableView)| {
        let began = Instant::now();
        let counted = tabulator.tabulate(view).map_err(|error| format!("Cannot count the requests: {error}"));
        let update = match counted.transpose() {
            Some(answer) => Update::Tabulated { answer, cost: began.elapsed() },
            None => Update::Cancelled,
        };
        outbox.send(update, Work::TableView(visit, number));
    })
}

impl Background {
    pub fn start(epoch: &Epoch, wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        let (sender, inbox) = channel();
        let outbox = Outbox { sender, wake };
        Self {
            projector: spawn_projector(epoch.clone(), outbox.clone()),
            comparer: spawn_comparer(epoch.clone(), outbox.clone()),
            tabulator: spawn_tabulator(epoch.clone(), outbox.clone()),
            outbox,
            inbox,
            visit: 0,
            jobs_started: 0,
            jobs_finished: 0,
        }
    }

    /// Drops the results of the views asked for so far, and answers the next view even if it is the same.
    pub fn forget_views(&mut self) {
        self.visit += 1;
    }

    pub fn project(&mut self, view: View) {
        self.projector.submit((self.visit, view));
    }

    pub fn compare(&mut self, view: ComparedView) {
        self.comparer.submit((self.visit, view));
    }

    pub fn tabulate(&mut self, view: TableView) {
        self.tabulator.submit((self.visit, view));
    }

    /// Runs a one-off job on a thread of its own.
    pub fn run(&mut self, job: impl FnOnce(JobId) -> Update + Send + 'static) -> JobId {
        self.jobs_started += 1;
        let id = JobId(self.jobs_started);
        let outbox = self.outbox.clone();
        std::thread::spawn(move || outbox.send(job(id), Work::Job));
        id
    }

    /// Runs a one-off job for as long as the result of this call is kept.
    pub fn run_while_wanted(&mut self, job: impl FnOnce(&JobContext) -> Update + Send + 'static) -> Job {
        let handle = Arc::new(());
        let wanted = Arc::downgrade(&handle);
        let outbox = self.outbox.clone();
        let id = self.run(move |id| {
            let context = JobContext { id, wanted, outbox };
            let update = job(&context);
            if context.is_cancelled() { Update::Cancelled } else { update }
        });
        Job { id, _wanted: handle }
    }

    /// Whether the rows of a screen are being worked out.
    pub fn is_showing(&self) -> bool {
        self.projector.is_busy() || self.comparer.is_busy()
    }

    pub fn is_busy(&self) -> bool {
        self.is_showing() || self.tabulator.is_busy() || self.jobs_finished < self.jobs_started
    }

    /// Waits up to `timeout` for the next result.
    pub fn next(&mut self, timeout: Duration) -> Option<Update> {
        let (update, work) = self.inbox.recv_timeout(timeout).ok()?;
        let is_current = match work {
            Work::PartialView(visit) => visit == self.visit,
            Work::View(visit, number) => {
                self.projector.mark_answered(number);
                visit == self.visit
            }
            Work::ComparedView(visit, number) => {
                self.comparer.mark_answered(number);
                visit == self.visit
            }
            Work::TableView(visit, number) => {
                self.tabulator.mark_answered(number);
                visit == self.visit
            }
            Work::PartialJob => true,
            Work::Job => {
                self.jobs_finished += 1;
                true
            }
        };
        Some(if is_current { update } else { Update::Cancelled })
    }
}
