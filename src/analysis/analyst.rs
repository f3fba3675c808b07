//! Analyses one scope after another, and keeps what a live log's next snapshot can be extended from.

use std::ops::Deref;
use std::sync::Arc;

use super::episodes::{self, RequestSigns};
use super::findings::sums::Sums;
use super::findings::sums::presence::Presence;
use super::findings::{self, Finding};
use super::growth;
use super::measures::Measures;
use super::scope::Scope;
use super::settled::Settled;
use crate::base::parallel;
use crate::index::episodes::Episode;
use crate::index::log::Log;

/// The measures of a scope, and the findings that are drawn from them.
#[derive(Debug, Default)]
pub struct Analysis {
    pub measures: Arc<Measures>,
    /// The most important first.
    pub findings: Vec<Finding>,
    /// The episodes of the log that touch the scope, worst first.
    pub episodes: Vec<Episode>,
    /// The scope has a window in which nothing was logged.
    pub is_silent: bool,
    /// The scope has a window without a line of an apiserver or its audit log.
    pub is_server_silent: bool,
}

impl Analysis {
    pub fn of(scope: Scope) -> Self {
        Analyst::default().analyse(&scope)
    }

    /// Episodes cost an analysis of the whole log. This is for output that shows neither them nor the all-clear.
    pub fn without_episodes(scope: Scope) -> Self {
        CachedAnalysis::default().judge(&scope).analysis()
    }

    /// The findings that are more than hints.
    pub fn problem_count(&self) -> usize {
        self.findings.iter().filter(|finding| finding.impact.is_problem()).count()
    }
}

impl Deref for Analysis {
    type Target = Measures;

    fn deref(&self) -> &Measures {
        &self.measures
    }
}

#[derive(Default)]
pub struct Analyst {
    /// The last snapshot.
    log: Arc<Log>,
    /// Episodes rest on the whole log, whatever the scope.
    whole: CachedAnalysis,
    of_boot: CachedAnalysis,
    /// That of a window, or of what a report's filter matched.
    narrowed: CachedAnalysis,
    request_signs: RequestSigns,
}

/// One scope, from snapshot to snapshot.
#[derive(Default)]
struct CachedAnalysis {
    measures: Arc<Measures>,
    /// The measures that the sums and findings are of.
    judged: Arc<Measures>,
    sums: Sums,
    findings: Vec<Finding>,
}

impl CachedAnalysis {
    fn measure(&mut self, scope: &Scope) -> &Arc<Measures> {
        if !self.measures.scope.is_same_as(scope) {
            self.measures = Arc::new(self.measures.extended(scope.clone()));
        }
        &self.measures
    }

    fn judge(&mut self, scope: &Scope) -> &Self {
        let measures = self.measure(scope).clone();
        if !Arc::ptr_eq(&measures, &self.judged) {
            self.sums = self.sums.extended(Settled::between(&self.judged, &measures));
            self.findings = findings::find(&measures, &self.sums);
            self.judged = measures;
        }
        self
    }

    /// It has no episodes yet.
    fn analysis(&self) -> Analysis {
        let presence = self.sums.presence.in_window();
        Analysis {
            measures: self.judged.clone(),
            findings: self.findings.clone(),
            episodes: Vec::new(),
            is_silent: presence == Some(Presence::Nobody),
            is_server_silent: presence.is_some_and(|presence| presence < Presence::Server),
        }
    }
}

impl Analyst {
    pub fn analyse(&mut self, scope: &Scope) -> Analysis {
        let earlier = std::mem::replace(&mut self.log, scope.log.clone());
        let is_extended = growth::extend(&scope.log, &earlier) > 0;
        // Part of a log gives no baseline.
        if !scope.log.status.loading {
            scope.log.episodes.get_or_init(|| {
                let whole = Scope::whole(scope.log.clone());
                let is_long = scope.log.is_large() && !is_extended;
                let (signs, cached) =
                    parallel::join(is_long, || self.request_signs.extended(&whole.log), || self.whole.judge(&whole));
                self.request_signs = signs;
                episodes::find(&cached.measures, &cached.findings, &self.request_signs)
            });
        }
        // What is no longer shown would keep its snapshot in memory.
        if !scope.is_narrowed() {
            self.narrowed = CachedAnalysis::default();
        }
        if scope.boot.is_none() {
            self.of_boot = CachedAnalysis::default();
        }
        Analysis { episodes: episodes::touching(scope), ..self.cache_of(scope).judge(scope).analysis() }
    }

    /// The measures of a scope's boot or log, whatever its window.
    pub fn unwindowed(&mut self, scope: &Scope) -> Arc<Measures> {
        let unwindowed = Scope { boot: scope.boot, ..Scope::whole(scope.log.clone()) };
        let cached = self.cache_of(&unwindowed);
        let measures = cached.measure(&unwindowed).clone();
        // Findings that nobody has asked for since would keep their snapshot in memory.
        if !Arc::ptr_eq(&measures, &cached.judged) {
            *cached = CachedAnalysis { measures: measures.clone(), ..CachedAnalysis::default() };
        }
        measures
    }

    fn cache_of(&mut self, scope: &Scope) -> &mut CachedAnalysis {
        if scope.is_narrowed() {
            &mut self.narrowed
        } else if scope.boot.is_some() {
            &mut self.of_boot
        } else {
            &mut self.whole
        }
    }
}
