//! Tries the milestone rules on messages.

use regex::bytes::Captures;

use super::rules::{MilestoneRules, Rule};
use crate::base::bytes::{at_most, first_line};
use crate::base::names::{Interner, Name};

/// Rules see only this much of a message's first line.
const MATCHED_BYTES: usize = 4096;

/// A line that a rule matched. It is a milestone if it is the first of its id in a boot.
#[derive(Clone, Copy, Debug)]
pub struct MilestoneMatch {
    pub id: Name,
    /// The host of the Service that got its address, or `Name::NONE`.
    pub service: Name,
    /// Whether it is a milestone only if it first occurs after the server is ready.
    pub after_ready: bool,
}

impl MilestoneRules {
    /// Calls `visit` once for each rule that the message matches.
    pub fn for_each_match(&self, message: &[u8], interner: &mut Interner, mut visit: impl FnMut(MilestoneMatch)) {
        let unquoted = message.strip_prefix(b"\"").unwrap_or(message);
        for rule in &self.0 {
            // The first byte rules out most messages without a call to compare the rest.
            let first_differs = rule.starts_with.first().is_some_and(|first| Some(first) != unquoted.first());
            if first_differs || !unquoted.starts_with(&rule.starts_with) {
                continue;
            }
            let line = first_line(at_most(message, MATCHED_BYTES));
            if rule.contains.as_ref().is_some_and(|finder| finder.find(line).is_none()) {
                continue;
            }
            if let Some(found) = match_of(rule, line, interner) {
                visit(found);
            }
        }
    }
}

/// `None` if the rule's pattern does not match the line.
fn match_of(rule: &Rule, line: &[u8], interner: &mut Interner) -> Option<MilestoneMatch> {
    let Some(pattern) = &rule.pattern else {
        let id = interner.name(rule.id.as_bytes()).known()?;
        return Some(MilestoneMatch { id, service: Name::NONE, after_ready: rule.after_ready });
    };
    let captures = pattern.captures(line)?;
    let mut filled_id = Vec::new();
    captures.expand(rule.id.as_bytes(), &mut filled_id);
    let id = interner.name(&filled_id).known()?;
    let service = service_host(&captures).map_or(Name::NONE, |host| interner.name(&host));
    Some(MilestoneMatch { id, service, after_ready: rule.after_ready })
}

/// The host, `NAME.NAMESPACE`, of the Service that a line gives an address, if the pattern captures one.
fn service_host(captures: &Captures<'_>) -> Option<Vec<u8>> {
    let name = captures.name("service_name")?.as_bytes();
    let namespace = captures.name("service_namespace")?.as_bytes();
    Some([name, namespace].join(&b'.'))
}
