//! The regular expression of a rule.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use regex::bytes::{Captures, Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::{ExtractKind, Extractor};

use crate::limits;

/// A regular expression that is compiled when first used, since most logs need few of them.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
    /// Finds the texts that a match can end with, if those are few.
    endings: OnceLock<Option<AhoCorasick>>,
}

impl Pattern {
    pub fn new(source: String) -> Self {
        Self { source, compiled: OnceLock::new(), endings: OnceLock::new() }
    }

    pub fn regex(&self) -> Result<&Regex, &regex::Error> {
        let compile = || RegexBuilder::new(&self.source).unicode(false).size_limit(limits::REGEX_BYTES).build();
        self.compiled.get_or_init(compile).as_ref()
    }

    /// The groups of the first match in a text.
    pub fn captures<'a>(&self, text: &'a [u8]) -> Option<Captures<'a>> {
        // The rules for one message mostly differ in the cause that they end with, so that is looked for first.
        if let Some(endings) = self.endings.get_or_init(|| endings_of(&self.source))
            && !endings.is_match(text)
        {
            return None;
        }
        self.regex().ok()?.captures(text)
    }
}

fn endings_of(source: &str) -> Option<AhoCorasick> {
    let parsed = ParserBuilder::new().unicode(false).utf8(false).build().parse(source).ok()?;
    let endings = Extractor::new().kind(ExtractKind::Suffix).extract(&parsed);
    AhoCorasick::new(endings.literals()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_just_where_its_regex_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = ["a", "b", "(a|bc)", "c?", ".*", "[ab]+", "(?i:A)", "$", "^", r"\b", "(ab)*", "[^a]", "(|c)", "é"];
        for _ in 0..300 {
            let pattern = Pattern::new((0..random.usize(..5)).filter_map(|_| random.choice(parts)).collect());
            for _ in 0..30 {
                let text: String =
                    (0..random.usize(..6)).filter_map(|_| random.choice(['a', 'A', 'b', 'c', ' ', 'é'])).collect();
                let expected = pattern.regex().unwrap().is_match(text.as_bytes());
                assert_eq!(pattern.captures(text.as_bytes()).is_some(), expected, "{} on {text}", pattern.source);
            }
        }
    }
}
