//! The signs that the causes of problems give. They are put together from spells, with no pass over their lines.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::stretches::{self, Burst};
use crate::analysis::findings::{Detail, Finding, Impact};
use crate::analysis::measures::Measures;
use crate::analysis::troubles::{Piece, Trouble};
use crate::index::episodes::{Cause, Sign, What};
use crate::parse::trouble::rule::{Class, Lines};
use crate::time::{Interval, Micros};
use crate::track::troubles::SPELL_GAP;

/// A cause that stopped no server has to log this many lines to be more than a passing error.
const FEWEST_LINES: usize = 3;

/// The stretches in which the causes of problems were logged. None parts a spell.
pub fn signs(measures: &Measures, findings: &[Finding], gap: Micros) -> Vec<Sign> {
    let told_by = telling_findings(measures, findings);
    let mut by_finding: Vec<Vec<Piece>> = vec![Vec::new(); findings.len()];
    for piece in measures.troubles.dated_pieces(measures.log()) {
        if let Some(finding) = told_by[piece.trouble] {
            by_finding[finding].push(piece);
        }
    }
    let mut signs = Vec::new();
    for (finding, mut pieces) in findings.iter().zip(by_finding) {
        pieces.sort_unstable_by_key(|piece| piece.span);
        let is_outage = finding.impact <= Impact::Broken;
        for burst in stretches::fold_routine(bursts(&pieces, gap.max(SPELL_GAP))) {
            if (is_outage || burst.count >= FEWEST_LINES)
                && let Some(cause) = lead_within(measures, &pieces, burst.span, is_outage)
            {
                signs.push(burst.sign(What::Cause(cause)));
            }
        }
    }
    signs
}

/// Joins pieces, which are in order, wherever no more than `pause` lies between them.
fn bursts(pieces: &[Piece], pause: Micros) -> Vec<Burst> {
    let groups = stretches::nearby(pieces.iter().collect(), pause, |piece| piece.span);
    let burst = |(span, pieces): (Interval, Vec<&Piece>)| Burst {
        span,
        count: pieces.iter().map(|piece| piece.lines).sum(),
        is_recurring: false,
    };
    groups.into_iter().map(burst).collect()
}

/// For each trouble that is the cause of a problem, the index of that finding.
fn telling_findings(measures: &Measures, findings: &[Finding]) -> Vec<Option<usize>> {
    let log = measures.log();
    let troubles = &measures.troubles;
    let mut told_by = vec![None; troubles.all.len()];
    for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| finding.impact.is_problem()) {
        let told = match &finding.detail {
            Detail::Trouble(told) => told.troubles.clone(),
            Detail::WebhookFailing(_) | Detail::BootDied(_) | Detail::CrashLoop(_) => {
                finding.events.iter().filter_map(|&id| troubles.of_event(log, id)).collect()
            }
            _ => continue,
        };
        for trouble in told {
            let Trouble { class, rule, .. } = troubles.all[trouble];
            // Statuses are held against the baseline, with the other signs of requests.
            let is_status = matches!(log.trouble_rules.rule(rule).lines, Lines::Throttled | Lines::Forbidden);
            if class == Class::Cause && !is_status {
                told_by[trouble].get_or_insert(index);
            }
        }
    }
    told_by
}

/// The most important of the troubles that have pieces within a span, with the figures of those pieces.
fn lead_within(measures: &Measures, pieces: &[Piece], span: Interval, is_outage: bool) -> Option<Cause> {
    let first = pieces.partition_point(|piece| piece.span.start < span.start);
    let mut by_trouble: HashMap<usize, Piece> = HashMap::default();
    for piece in pieces[first..].iter().take_while(|piece| piece.span.start <= span.end) {
        by_trouble.entry(piece.trouble).and_modify(|sum| sum.add(piece)).or_insert(*piece);
    }
    let importance = |sum: &Piece| {
        let trouble = &measures.troubles.all[sum.trouble];
        let reach = measures.log().trouble_rules.kind_of(trouble.rule).reach;
        (trouble.context, reach, trouble.kind, Reverse(sum.occurrences()), sum.span.start, sum.trouble)
    };
    let lead = by_trouble.into_values().min_by_key(importance)?;
    let trouble = &measures.troubles.all[lead.trouble];
    Some(Cause {
        rule: lead.rule,
        subject: trouble.subject.clone(),
        reason: trouble.reason.clone(),
        is_overflow: trouble.is_overflow,
        count: lead.occurrences(),
        amount: lead.amount,
        is_outage,
    })
}
