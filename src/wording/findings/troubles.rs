//! Words for causes with their symptoms, lone symptoms and unexplained errors.

use super::words::{FindingKind, Words};
use crate::analysis::Analysis;
use crate::analysis::findings::troubles::{Strays, Told};
use crate::analysis::request_text::RequestText;
use crate::analysis::troubles::{Trouble, TroubleContext, kinds};
use crate::base::phrase::{counted, grouped, listed};
use crate::index::log::Log;
use crate::index::platform::Platform;
use crate::parse::trouble::rule::{Class, Reach};
use crate::time::{Interval, Micros, Time};
use crate::wording::platform::{datastore_advice, outage_advice, platform_near};
use crate::wording::prose::Prose;
use crate::wording::quote::quoted;
use crate::wording::troubles::{command, continued, sentence, servers, subject, times};

/// Further reasons, and symptoms, that one finding tells.
const TOLD: usize = 3;
/// A trouble that has stayed away this long is said to have.
const NOTABLE_QUIET: Micros = Micros::seconds(10);

pub fn told(analysis: &Analysis, told: &Told) -> Words {
    let log = analysis.log();
    let troubles: Vec<&Trouble> = told.troubles.iter().map(|&index| &analysis.troubles.all[index]).collect();
    let lead = troubles[0];
    let mut text = Prose::new(opening(log, lead));
    if lead.class == Class::Unexplained {
        text.quote(format!(": {}", quoted(log, lead.events[0]).trim_end_matches('.')));
    }
    let is_same_subject =
        |other: &&Trouble| !other.is_overflow && (other.subject.is_empty() || other.subject == lead.subject);
    let (own, others): (Vec<&Trouble>, Vec<&Trouble>) = troubles.iter().copied().partition(is_same_subject);
    let own = if own.is_empty() { vec![lead] } else { own };
    for other in own.iter().skip(1).take(TOLD) {
        text.clause(format!("; {}", continued(sentence(log, other))));
    }
    add_time(log, &own, &mut text);
    add_servers(log, &own, &mut text);
    let likewise = |other: &&Trouble| format!("{} ({})", subject(log, other), times(other.count));
    let others: Vec<String> = others.iter().filter(|&&other| !std::ptr::eq(other, lead)).map(likewise).collect();
    if !others.is_empty() {
        text.sentence(format!("Likewise {}", listed(&others, TOLD)));
    }
    add_effects(analysis, told, &mut text);
    if lead.class == Class::Symptom {
        text.sentence("The log shows no cause. The first line: ");
        text.quote(quoted(log, lead.events[0]));
    }
    words_of(log, lead, text)
}

pub fn strays(analysis: &Analysis, strays: &Strays) -> Words {
    let log = analysis.log();
    let example = &analysis.troubles.all[strays.example];
    let lines = if strays.lines == 1 {
        "1 warning or error".to_owned()
    } else {
        format!("{} warnings and errors", grouped(strays.lines))
    };
    let mut text = Prose::new(format!("No rule explains {lines}"));
    if strays.wordings > 1 {
        text.push(format!(" of {} wordings, such as", grouped(strays.wordings)));
    }
    text.quote(format!(": {}", quoted(log, example.events[0])));
    words_of(log, example, text)
}

fn words_of(log: &Log, lead: &Trouble, text: Prose) -> Words {
    let rule = log.trouble_rules.rule(lead.rule);
    let kind = log.trouble_rules.kind_of(lead.rule);
    let platform = platform_near(log, lead.events[0]);
    // An SQL datastore's error shows that there is no etcd pod, even where the log names no platform.
    let is_sql = [kinds::DATASTORE_ERROR, kinds::DATASTORE_SLOW].contains(&&*kind.name);
    let knows_datastore = kind.about_datastore && !(is_sql && platform.has_etcd_pod());
    let (advice, command) = if let (Platform::Managed, Some(advice)) = (platform, &rule.managed_advice) {
        (advice.clone(), None)
    } else if knows_datastore && kind.reach == Reach::Outage {
        outage_advice(platform, &rule.advice)
    } else if knows_datastore {
        datastore_advice(platform, &rule.advice)
    } else {
        (rule.advice.clone(), rule.command.as_ref().and_then(|template| command(template, lead)))
    };
    Words::new(FindingKind::Trouble(kind.name.clone()), text, &advice).with_command(command)
}

fn opening(log: &Log, lead: &Trouble) -> String {
    let mut text = sentence(log, lead);
    if lead.class == Class::Symptom
        && let Some(first) = text.get_mut(..1)
    {
        first.make_ascii_uppercase();
    }
    text
}

fn clock(log: &Log, time: Time) -> String {
    let spans_days =
        log.span().is_some_and(|span| log.zone().local(span.start).date() != log.zone().local(span.end).date());
    log.zone().local(time).format(if spans_days { "%Y-%m-%d %H:%M:%S" } else { "%H:%M:%S" }).to_string()
}

fn add_time(log: &Log, troubles: &[&Trouble], text: &mut Prose) {
    let lead = troubles[0];
    let Some(source_span) = log.source(lead.events[0]).index.span else { return };
    let span = troubles.iter().map(|trouble| trouble.span).fold(lead.span, Interval::hull);
    let [first, last] = [span.start, span.end].map(|time| clock(log, time));
    if lead.class == Class::Unexplained {
        text.sentence("It was logged");
    } else {
        text.clause(",");
    }
    if troubles.iter().any(|trouble| trouble.is_ongoing) {
        let link = if last == clock(log, source_span.end) { " at" } else { ", last at" };
        text.push(format!(" from {first} to the end of the log{link} {last}"));
        return;
    }
    text.push(if first == last { format!(" at {first}") } else { format!(" from {first} to {last}") });
    let quiet = troubles.iter().map(|trouble| trouble.quiet_for).min().flatten().unwrap_or_default();
    if lead.context == TroubleContext::InShutdown {
        text.clause(", once a shutdown had begun");
    } else if quiet >= NOTABLE_QUIET && lead.class == Class::Cause {
        text.clause(format!(", and not in the log's last {}", quiet.rounded()));
    }
}

fn add_servers(log: &Log, troubles: &[&Trouble], text: &mut Prose) {
    let names = servers(log, troubles);
    if !names.is_empty() {
        text.clause(format!(", on {}", listed(&names, 9)));
    }
}

fn add_effects(analysis: &Analysis, told: &Told, text: &mut Prose) {
    let log = analysis.log();
    if let Some(index) = told.likely_request {
        let request = RequestText::read(analysis, analysis.rows[index] as usize);
        let words: Vec<String> = [request.verb, request.url.or(request.storage_key)].into_iter().flatten().collect();
        text.sentence(format!("The likely object is that of {}, which ended at that moment", words.join(" ")));
    }
    let mut effects = Vec::new();
    match (&told.deaths[..], analysis.scope.has_several_boots()) {
        ([], _) => {}
        ([_], false) => effects.push("the server died".to_owned()),
        ([only], true) => effects.push(format!("boot {} died", only + 1)),
        (several, _) => effects.push(format!("{} died", counted(several.len(), "boot"))),
    }
    if told.kept_unready {
        effects.push("the server could not become ready".to_owned());
    }
    if told.held_requests > 0 {
        effects.push(format!("{} were held", counted(told.held_requests, "request")));
    }
    effects.extend(symptoms(analysis, told).iter().take(TOLD).map(|symptom| sentence(log, symptom)));
    if !effects.is_empty() {
        text.sentence(format!("Meanwhile {}", effects.join("; ")));
    }
    if !told.leases.is_empty() {
        text.sentence(format!("Leader-election leases were held up: {}", listed(&told.leases, 4)));
    }
    if let Some(boot) = told.deaths.last().map(|&index| &log.boots[index])
        && let Some(fatal) = boot.fatal
    {
        text.sentence("Its last words: ");
        text.quote(quoted(log, boot.id(fatal)));
    }
}

/// The symptoms that add something, with those of one kind and subject summed. Timeouts come first.
fn symptoms(analysis: &Analysis, told: &Told) -> Vec<Trouble> {
    let all = &analysis.troubles.all;
    let name_of = |trouble: &Trouble| &*analysis.log().trouble_rules.kind_of(trouble.rule).name;
    let mut summed: Vec<Trouble> = Vec::new();
    for symptom in told.symptoms.iter().map(|&index| &all[index]) {
        if symptom.kind == all[told.troubles[0]].kind || name_of(symptom) == kinds::BOOT_DIED {
            continue;
        }
        match summed.iter_mut().find(|known| known.kind == symptom.kind && known.subject == symptom.subject) {
            Some(known) => known.count += symptom.count,
            None => summed.push(symptom.clone()),
        }
    }
    summed.sort_by_key(|symptom| name_of(symptom) != kinds::REQUEST_TIMEOUTS);
    summed
}
