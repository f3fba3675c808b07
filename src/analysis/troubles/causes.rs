//! Finds the cause that a symptom fell within.

use super::trouble::Trouble;
use crate::parse::trouble::rule::{Class, KindId};
use crate::parse::trouble::rules::TroubleRules;
use crate::time::{Interval, Micros, Time};

/// A symptom can be logged this long before its cause's first line,
const BEFORE: Micros = Micros::seconds(10);
/// and this long after its last, as retries slow down and waits run out.
const AFTER: Micros = Micros::seconds(20);
/// The causes that are considered for one symptom, which bounds the work for each line.
const CONSIDERED: usize = 16;

/// The causes that can bring about one symptom, as indexes of the troubles, the most important first.
#[derive(Clone, Debug, Default)]
pub struct Suspects {
    /// The cause of the symptom's own kind and subject, which it belongs to whenever it comes.
    own: Option<usize>,
    others: Vec<usize>,
}

/// The indexes of the causes among `troubles`, in the order of their kinds.
pub fn ranked_causes(troubles: &[Trouble]) -> Vec<usize> {
    let mut causes: Vec<usize> = (0..troubles.len()).filter(|&index| troubles[index].class == Class::Cause).collect();
    causes.sort_by_key(|&index| troubles[index].kind);
    causes
}

impl Suspects {
    /// For something that is no trouble itself, such as a stall.
    pub fn of_effect(effect: &str, causes: &[usize], troubles: &[Trouble], rules: &TroubleRules) -> Self {
        let leads_to_it =
            |&cause: &usize| rules.kind_of(troubles[cause].rule).leads_to.iter().any(|kind| kind == effect);
        Self { own: None, others: causes.iter().copied().filter(leads_to_it).take(CONSIDERED).collect() }
    }

    pub fn of_symptom(
        kind: KindId,
        subject: &str,
        causes: &[usize],
        troubles: &[Trouble],
        rules: &TroubleRules,
    ) -> Self {
        let mut suspects = Self::of_effect(&rules.kinds()[kind.0].name, causes, troubles, rules);
        let mut of_its_kind = causes.iter().copied().filter(|&cause| troubles[cause].kind == kind);
        if subject.is_empty() {
            suspects.others.splice(0..0, of_its_kind.take(CONSIDERED));
        } else {
            suspects.own = of_its_kind.find(|&cause| *troubles[cause].subject == *subject);
        }
        suspects
    }

    /// Those that it may fall within, in the order in which they are tried.
    pub fn among<'a>(&self, troubles: &'a [Trouble]) -> Vec<&'a Trouble> {
        self.others.iter().map(|&cause| &troubles[cause]).collect()
    }

    /// The cause of a line that was logged at `time`.
    #[inline]
    pub fn at(&self, time: Time, troubles: &[Trouble]) -> Option<usize> {
        self.own.or_else(|| self.during(Interval::new(time - AFTER, time + BEFORE), troubles))
    }

    /// Whether lines have the same cause at whichever time in `span` they were logged.
    pub fn is_steady(&self, span: Interval, troubles: &[Trouble]) -> bool {
        if self.own.is_some() {
            return true;
        }
        let Some(cause) = self.during(Interval::new(span.start - AFTER, span.end + BEFORE), troubles) else {
            return true;
        };
        let spells = &troubles[cause].spells;
        let mut reached = span.start;
        for spell in &spells[spells.partition_point(|spell| spell.end + AFTER < span.start)..] {
            if spell.start - BEFORE > reached {
                return false;
            }
            reached = spell.end + AFTER;
            if reached >= span.end {
                return true;
            }
        }
        false
    }

    /// The first of them to have a spell that touches `span`.
    #[inline]
    pub fn during(&self, span: Interval, troubles: &[Trouble]) -> Option<usize> {
        self.others.iter().copied().find(|&cause| span.touches_any(&troubles[cause].spells))
    }
}
