//! Warnings that need no action, and why.

use super::troubles::{sentence, title};
use crate::analysis::measures::Measures;
use crate::analysis::troubles::{Quiet, Trouble, TroubleContext};
use crate::base::phrase::grouped;
use crate::index::log::Log;
use crate::parse::trouble::rule::Class;

/// Why a trouble of class noise needs no action.
pub fn why_noise(log: &Log, trouble: &Trouble) -> String {
    let why = match trouble.context {
        TroubleContext::Noise(Quiet::AtStart) => "only in a boot's first seconds, after which it went on",
        TroubleContext::Noise(Quiet::AtShutdown) => "only once a shutdown had begun",
        TroubleContext::Noise(Quiet::TooFew) => "too few at a time to matter",
        TroubleContext::Plain | TroubleContext::Brief | TroubleContext::InShutdown => return sentence(log, trouble),
    };
    format!("{}: {why}", title(log, trouble))
}

/// A line for each sort of noise in the log, with how many lines it has.
pub fn harmless_noise(measures: &Measures) -> Vec<String> {
    let mut sorts: Vec<(String, usize)> = Vec::new();
    for trouble in measures.troubles.all.iter().filter(|trouble| trouble.class == Class::Noise) {
        let why = why_noise(measures.log(), trouble);
        match sorts.iter_mut().find(|(known, _)| *known == why) {
            Some((_, lines)) => *lines += trouble.lines,
            None => sorts.push((why, trouble.lines)),
        }
    }
    sorts.into_iter().map(|(why, lines)| format!("{} × {why}.", grouped(lines))).collect()
}
