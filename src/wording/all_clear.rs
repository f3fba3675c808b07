//! What is said of a log with no finding. The all-clear has to be earned.

use crate::analysis::{Analysis, Scope};
use crate::base::phrase::{counted, grouped};
use crate::index::log::Log;
use crate::syntax::klog;

/// What is said of a log without episodes.
pub const NO_EPISODES: &str = "Nothing stands out of this log's baseline";

/// A sentence without its full stop, and whether it is the all-clear.
pub struct NoFindings {
    pub text: String,
    pub is_all_clear: bool,
}

pub fn no_findings(analysis: &Analysis) -> NoFindings {
    let log = analysis.log();
    let qualified = |text: &str| NoFindings { text: text.to_owned(), is_all_clear: false };
    let of_other_components = analysis.troubles.of_other_components;
    if !log.status.misreadings.is_empty() {
        qualified("No problem shows, but the input may be misread, so one could go unseen")
    } else if !analysis.episodes.is_empty() {
        let episodes = counted(analysis.episodes.len(), "episode");
        qualified(&format!("No finding names a cause, but {} has {episodes}", part_of_log(&analysis.scope)))
    } else if analysis.is_silent {
        qualified("Nothing was logged in this window, so nothing is judged")
    } else if !log.status.problems.is_empty() || log.status.has_gaps {
        qualified("No problem shows in the part that could be read")
    } else if log.apiservers().next().is_none() && log.has_audit_log() {
        qualified("No problem shows in these requests; the server's own errors are in its log, which is not open")
    } else if log.apiservers().next().is_none() {
        qualified("There is no kube-apiserver log here, so nothing is judged")
    } else if analysis.is_server_silent {
        qualified("The apiserver logged nothing in this window, so it is not judged")
    } else if of_other_components > 0 {
        qualified(&format!(
            "The apiserver's lines show no problem; warnings and errors of other components ({}) are not judged",
            grouped(of_other_components)
        ))
    } else if analysis.scope.is_left_behind() {
        qualified("No problem shows in this window, but newer lines lie beyond it; F goes to them")
    } else if analysis.scope.window.is_some() {
        qualified("No problem shows in this window")
    } else if has_json_logging(log) {
        qualified("No problem shows, but JSON logging writes warnings as info, so an unfamiliar one goes unseen")
    } else {
        NoFindings { text: "Nothing in this log calls for attention".to_owned(), is_all_clear: true }
    }
}

fn part_of_log(scope: &Scope) -> &'static str {
    match (scope.window, scope.boot) {
        (Some(_), _) => "this window",
        (None, Some(_)) => "this boot",
        (None, None) => "the log",
    }
}

/// Whether a boot logged in JSON, whose records have no process id.
fn has_json_logging(log: &Log) -> bool {
    log.boots.iter().any(|boot| {
        let last = log.preview(boot.id(boot.events.end - 1));
        klog::header(last.text().raw).is_some_and(|header| header.pid == 0)
    })
}
