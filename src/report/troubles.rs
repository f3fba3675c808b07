//! The troubles in `report`: a table, and their JSON.

use std::sync::Arc;

use serde::Serialize;

use super::document::Document;
use crate::analysis::measures::Measures;
use crate::analysis::troubles::Trouble;
use crate::base::phrase::grouped;
use crate::index::log::Log;
use crate::parse::trouble::rule::Class;
use crate::wording::times::when;
use crate::wording::troubles::{full_subject, label};

/// The table of everything but noise, and the account of all warnings and errors.
pub fn section(measures: &Measures, top: usize, document: &mut Document) {
    let log = measures.log();
    let troubles = &measures.troubles;
    let shown: Vec<&Trouble> = troubles.all.iter().filter(|trouble| trouble.class != Class::Noise).collect();
    if shown.is_empty() && troubles.of_other_components == 0 {
        return;
    }
    document.heading("Troubles");
    if !shown.is_empty() {
        let rows = shown.iter().take(top).map(|trouble| row(log, trouble));
        document.table(&["class", ">count", ">first", ">last", "what"], rows, shown.len());
    }
    let counts = troubles.accounted.map(|_, count| grouped(count));
    let mut account = format!(
        "The apiserver's warnings and errors: {} of causes, {} of symptoms, {} of noise, {} unexplained.",
        counts[Class::Cause],
        counts[Class::Symptom],
        counts[Class::Noise],
        counts[Class::Unexplained]
    );
    if troubles.of_other_components > 0 {
        account += &format!(" Those of other components ({}) are not judged.", grouped(troubles.of_other_components));
    }
    document.paragraph(account);
}

fn row(log: &Log, trouble: &Trouble) -> Vec<String> {
    let id = trouble.events[0];
    let has_times = log.source(id).index.span.is_some();
    let time = |time| if has_times { when(log, id, time) } else { "-".to_owned() };
    let indent = if trouble.follows.is_some() { "↳ " } else { "" };
    vec![
        trouble.class.name().to_owned(),
        grouped(trouble.count),
        time(trouble.span.start),
        if trouble.is_ongoing { "ongoing".to_owned() } else { time(trouble.span.end) },
        format!("{indent}{}", label(log, trouble)),
    ]
}

#[derive(Serialize)]
pub struct AccountedJson {
    cause: usize,
    symptom: usize,
    noise: usize,
    unexplained: usize,
}

impl AccountedJson {
    pub fn of(measures: &Measures) -> Self {
        let accounted = &measures.troubles.accounted;
        Self {
            cause: accounted[Class::Cause],
            symptom: accounted[Class::Symptom],
            noise: accounted[Class::Noise],
            unexplained: accounted[Class::Unexplained],
        }
    }
}

#[derive(Serialize)]
pub struct TroubleJson {
    kind: Arc<str>,
    class: Class,
    subject: Option<String>,
    reason: Option<Arc<str>>,
    count: usize,
    lines: usize,
    first: Option<String>,
    last: Option<String>,
    ongoing: bool,
    /// The kind of the cause that a symptom fell within.
    follows: Option<Arc<str>>,
    /// The sources that logged it, where there are several apiservers.
    #[serde(skip_serializing_if = "Option::is_none")]
    sources: Option<Vec<String>>,
    events: Vec<usize>,
}

impl TroubleJson {
    pub fn of(measures: &Measures, trouble: &Trouble) -> Self {
        let log = measures.log();
        let index = &log.source(trouble.events[0]).index;
        let kind_of = |trouble: &Trouble| log.trouble_rules.kind_of(trouble.rule).name.clone();
        let subject = full_subject(log, trouble);
        Self {
            kind: kind_of(trouble),
            class: trouble.class,
            subject: (!subject.is_empty()).then_some(subject),
            reason: (!trouble.reason.is_empty()).then(|| trouble.reason.clone()),
            count: trouble.count,
            lines: trouble.lines,
            first: index.span.map(|_| index.zone.iso(trouble.span.start)),
            last: index.span.map(|_| index.zone.iso(trouble.span.end)),
            ongoing: trouble.is_ongoing,
            follows: trouble.follows.map(|cause| kind_of(&measures.troubles.all[cause])),
            sources: log
                .apiservers()
                .nth(1)
                .map(|_| trouble.last_events.iter().map(|&id| log.source(id).label.clone()).collect()),
            events: trouble.events.iter().map(|&id| log.number(id)).collect(),
        }
    }
}
