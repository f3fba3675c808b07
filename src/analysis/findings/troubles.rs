//! Findings that lead with a cause and absorb its symptoms, and those for what has no known cause.

use std::cmp::Reverse;

use super::rank::{EVIDENCE, Found, Impact};
use super::sums::Sums;
use crate::analysis::measures::Measures;
use crate::analysis::troubles::{Trouble, TroubleContext, kinds};
use crate::parse::trouble::rule::{Class, Reach};
use crate::store::id::EventId;
use crate::time::{Interval, Micros};

/// Findings of one kind of trouble, and for symptoms and unexplained errors in all.
const TOLD_SUBJECTS: usize = 3;
/// Unexplained lines are a problem if they go on this long, or if there are this many of any wording.
const LASTING: Micros = Micros::seconds(120);
const MANY_STRAYS: usize = 50;
/// A request that ended this close to a line is likely the one that it is about.
const SAME_MOMENT: Micros = Micros::millis(20);

/// The troubles that one finding tells, which are of one kind. Indexes are into the troubles.
#[derive(Clone, Debug, Default)]
pub struct Told {
    /// The most important first; never empty. The others share its subject or its reason, as a rule.
    pub troubles: Vec<usize>,
    /// The symptoms that fell within them.
    pub symptoms: Vec<usize>,
    /// Requests that stalls held meanwhile.
    pub held_requests: usize,
    /// The leader-election leases among them.
    pub leases: Vec<String>,
    /// The boots that died meanwhile.
    pub deaths: Vec<usize>,
    /// It kept a boot from becoming ready.
    pub kept_unready: bool,
    /// A slow request that ended with one of its lines, as an index of the measures.
    pub likely_request: Option<usize>,
}

/// Unexplained lines that are too few, each by itself, for a finding.
#[derive(Clone, Debug)]
pub struct Strays {
    pub lines: usize,
    pub wordings: usize,
    /// The most frequent of them, as an index of the troubles.
    pub example: usize,
}

fn kind_name<'a>(measures: &'a Measures, trouble: &Trouble) -> &'a str {
    &measures.log().trouble_rules.kind_of(trouble.rule).name
}

/// Whether a symptom's lines only repeat what other lines of its kind tell in more detail.
fn only_repeats(measures: &Measures, symptom: &Trouble) -> bool {
    let repeats = |trouble: &Trouble| measures.log().trouble_rules.rule(trouble.rule).repeats;
    let tells_it = |other: &Trouble| {
        (other.kind, other.class, other.follows) == (symptom.kind, symptom.class, symptom.follows) && !repeats(other)
    };
    repeats(symptom) && measures.troubles.all.iter().any(tells_it)
}

/// The cause that a boot's death is told with, if there is one.
pub fn cause_of_death(measures: &Measures, fatal: EventId) -> Option<usize> {
    let index = measures.troubles.of_event(measures.log(), fatal)?;
    let trouble = &measures.troubles.all[index];
    if kind_name(measures, trouble) == kinds::BOOT_DIED { trouble.follows } else { Some(index) }
}

/// A finding for each cause, the most important first.
pub fn causes(measures: &Measures, sums: &Sums) -> Vec<Found<Told>> {
    let all = &measures.troubles.all;
    let is_told_here = |trouble: &Trouble| {
        trouble.class == Class::Cause
            && ![kinds::BOOT_DIED, kinds::WEBHOOK_FAILING].contains(&kind_name(measures, trouble))
    };
    let mut found: Vec<Found<Told>> = Vec::new();
    for mut told in by_subject(measures, is_told_here) {
        told.symptoms = (0..all.len())
            .filter(|&index| all[index].follows.is_some_and(|cause| told.troubles.binary_search(&cause).is_ok()))
            .filter(|&index| !only_repeats(measures, &all[index]))
            .collect();
        add_effects(measures, sums, &mut told);
        let impact = impact_of_cause(measures, &told);
        let events = cited(measures, &told);
        found.push(Found::new(told, impact, events));
    }
    found.sort_by_key(|found| found.detail.deaths.is_empty());
    found
}

/// Groups troubles of a kind that share their subject or their reason. One that names no subject joins the first
/// group of its kind, and those beyond `TOLD_SUBJECTS` groups join the last.
fn by_subject(measures: &Measures, wanted: impl Fn(&Trouble) -> bool) -> Vec<Told> {
    let all = &measures.troubles.all;
    let mut groups: Vec<Told> = Vec::new();
    for (index, trouble) in all.iter().enumerate().filter(|(_, trouble)| wanted(trouble)) {
        let lead = |group: usize| &all[groups[group].troubles[0]];
        let of_kind: Vec<usize> = (0..groups.len()).filter(|&group| lead(group).kind == trouble.kind).collect();
        let same_subject =
            of_kind.iter().find(|&&group| trouble.subject.is_empty() || lead(group).subject == trouble.subject);
        let same_reason = || {
            of_kind.iter().find(|&&group| lead(group).rule == trouble.rule && lead(group).context == trouble.context)
        };
        match same_subject.or_else(same_reason).or(of_kind.get(TOLD_SUBJECTS - 1)) {
            Some(&group) => groups[group].troubles.push(index),
            None => groups.push(Told { troubles: vec![index], ..Told::default() }),
        }
    }
    groups
}

fn add_effects(measures: &Measures, sums: &Sums, told: &mut Told) {
    let log = measures.log();
    let all = &measures.troubles.all;
    let kind = log.trouble_rules.kind_of(all[told.troubles[0]].rule);
    let mut first_stalls: Vec<usize> = Vec::new();
    for stalls in told.troubles.iter().filter_map(|&trouble| sums.stalls.totals().by_cause.get(&all[trouble].id)) {
        told.held_requests += stalls.held_requests;
        first_stalls.extend(&stalls.first);
    }
    first_stalls.sort_unstable();
    told.leases = sums.leases.held_by(measures, first_stalls.into_iter());
    for (index, boot) in measures.scope.boots() {
        let cause = boot.fatal.and_then(|fatal| cause_of_death(measures, boot.id(fatal)));
        if cause.is_some_and(|cause| told.troubles.binary_search(&cause).is_ok()) {
            told.deaths.push(index);
        }
        let lasts_in_boot = |&trouble: &usize| boot.span.touches_any(&all[trouble].spells);
        told.kept_unready |= kind.blocks_ready && boot.ready_blocked && told.troubles.iter().any(lasts_in_boot);
    }
    if kind.blames_request {
        told.likely_request = all[told.troubles[0]].events.iter().find_map(|&line| request_ending_with(measures, line));
    }
}

/// The one slow request that ended at the moment of a line and is logged just after it.
fn request_ending_with(measures: &Measures, line: EventId) -> Option<usize> {
    let log = measures.log();
    let time = log.event(line).time;
    let later = (line.ordinal..).map(|ordinal| EventId { ordinal, ..line });
    let close = later.take_while(|&id| log.has(id) && log.event(id).time - time <= SAME_MOMENT).take(100);
    let mut requests: Vec<usize> = close.filter_map(|id| measures.request_of(id)).collect();
    requests.dedup();
    if let [only] = requests[..] { Some(only) } else { None }
}

fn impact_of_cause(measures: &Measures, told: &Told) -> Impact {
    let troubles = || told.troubles.iter().map(|&index| &measures.troubles.all[index]);
    let lead = &measures.troubles.all[told.troubles[0]];
    let kind = measures.log().trouble_rules.kind_of(lead.rule);
    // What comes back again and again has not recovered.
    let recurs = |trouble: &Trouble| trouble.spells.len() > 2 * measures.scope.boots().count().max(1);
    let is_serious = troubles().any(|trouble| trouble.context == TroubleContext::Plain || recurs(trouble));
    let count: usize = troubles().map(|trouble| trouble.count).sum();
    let took_long = kind.problem_took.is_some_and(|limit| troubles().any(|trouble| trouble.amount >= limit.0));
    let is_enough = count >= kind.problem_from as usize || took_long;
    if !told.deaths.is_empty() {
        Impact::Outage
    } else if told.held_requests == 0 && !(is_serious && is_enough) {
        // A symptom that would be a problem by itself stays one, however slight the cause that it fell within.
        let mut symptoms = told.symptoms.iter().map(|&index| &measures.troubles.all[index]);
        let has_serious_symptom =
            symptoms.any(|symptom| symptom.kind != lead.kind && is_serious_symptom(measures, symptom));
        if has_serious_symptom { Impact::Degraded } else { Impact::Hint }
    } else if kind.reach == Reach::Outage {
        Impact::Broken
    } else if told.held_requests > 0 {
        Impact::HeldRequests
    } else {
        Impact::Failing
    }
}

fn is_serious_symptom(measures: &Measures, symptom: &Trouble) -> bool {
    let kind = measures.log().trouble_rules.kind_of(symptom.rule);
    symptom.context == TroubleContext::Plain && symptom.count >= kind.problem_from as usize
}

/// The first lines, the last, and one of each symptom.
fn cited(measures: &Measures, told: &Told) -> Vec<EventId> {
    const FIRST_LINES: usize = 8;
    let all = &measures.troubles.all;
    let mut events: Vec<EventId> = Vec::new();
    let own = || told.troubles.iter().map(|&index| &all[index]);
    let firsts =
        own().flat_map(|trouble| trouble.events.iter().take(FIRST_LINES / told.troubles.len().min(FIRST_LINES)));
    let lasts = own().flat_map(|trouble| &trouble.last_events);
    let symptoms = told.symptoms.iter().map(|&index| &all[index].events[0]);
    for &id in firsts.chain(lasts).chain(symptoms).chain(own().flat_map(|trouble| &trouble.events)) {
        if events.len() < EVIDENCE && !events.contains(&id) {
            events.push(id);
        }
    }
    events
}

/// A finding for each symptom that no cause accounts for. `has_timeouts` says that timeouts have theirs already.
pub fn lone_symptoms(measures: &Measures, has_timeouts: bool) -> Vec<Found<Told>> {
    let all = &measures.troubles.all;
    let rules = &measures.log().trouble_rules;
    let companions = rules.kind_named(kinds::REQUEST_TIMEOUTS).map_or(&[][..], |kind| &rules.kinds()[kind.0].leads_to);
    let is_lone = |trouble: &Trouble| {
        let name = kind_name(measures, trouble);
        let goes_with_timeouts = name == kinds::REQUEST_TIMEOUTS || companions.iter().any(|kind| kind == name);
        let is_told_elsewhere = name == kinds::BOOT_DIED || has_timeouts && goes_with_timeouts;
        trouble.class == Class::Symptom
            && trouble.follows.is_none()
            && !is_told_elsewhere
            && !only_repeats(measures, trouble)
    };
    let mut found = Vec::new();
    for told in by_subject(measures, is_lone) {
        let is_problem = told.troubles.iter().any(|&index| is_serious_symptom(measures, &all[index]));
        let events = cited(measures, &told);
        found.push(Found::new(told, if is_problem { Impact::Degraded } else { Impact::Hint }, events));
    }
    found
}

/// A finding for each unexplained error that repeats or lasts, and one for the rest.
pub fn unexplained(measures: &Measures) -> (Vec<Found<Told>>, Option<Found<Strays>>) {
    let log = measures.log();
    let all = &measures.troubles.all;
    // What every start logs once does not repeat.
    let later_boots = measures.scope.boots().count().saturating_sub(1);
    let is_problem = |trouble: &Trouble| {
        let repeats = trouble.count >= log.trouble_rules.kind_of(trouble.rule).problem_from as usize + later_boots;
        repeats || trouble.spells.iter().any(|spell: &Interval| spell.duration() >= LASTING)
    };
    let mut indexes: Vec<usize> = (0..all.len()).filter(|&index| all[index].class == Class::Unexplained).collect();
    indexes.sort_by_key(|&index| (!is_problem(&all[index]), Reverse(all[index].count)));
    let told_count = indexes.iter().take(TOLD_SUBJECTS).filter(|&&index| is_problem(&all[index])).count();
    let (told, rest) = indexes.split_at(told_count);
    let finding = |&index: &usize| {
        let told = Told { troubles: vec![index], ..Told::default() };
        let events = cited(measures, &told);
        Found::new(told, Impact::Unexplained, events)
    };
    let strays = rest.first().map(|&example| {
        let lines = rest.iter().map(|&index| all[index].lines).sum();
        let impact = if lines >= MANY_STRAYS || is_problem(&all[example]) { Impact::Unexplained } else { Impact::Hint };
        Found::new(
            Strays { lines, wordings: rest.len(), example },
            impact,
            rest.iter().map(|&index| all[index].events[0]),
        )
    });
    (told.iter().map(finding).collect(), strays)
}
