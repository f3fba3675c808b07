//! The filter language, and the search that answers it.

pub mod complete;
pub mod field;
pub mod fuzzy;
pub mod indexed;
pub mod search;
pub mod syntax;
pub mod text;
pub mod when;

use std::ops::Range;

use indexed::IndexTest;
use text::TextTest;

#[derive(Clone, Debug)]
pub enum Test {
    Index(IndexTest),
    Text(TextTest),
}

#[derive(Clone, Debug)]
pub struct Term {
    pub negated: bool,
    /// As typed, without the negation.
    pub written: String,
    pub test: Test,
}

/// Every clause must hold, and a clause holds if any of its terms does.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub written: String,
    pub clauses: Vec<Vec<Term>>,
}

impl Query {
    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty()
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.clauses.iter().flatten()
    }

    /// The byte ranges of `text` to show as matches.
    pub fn highlights(&self, text: &str) -> Vec<Range<usize>> {
        let of_term = |term: &Term| match &term.test {
            Test::Text(test) if !term.negated => test.highlights(text),
            _ => Vec::new(),
        };
        self.terms().flat_map(of_term).collect()
    }

    /// The same query with its plain words made fuzzy, if it has any.
    pub fn fuzzy_form(&self) -> Option<String> {
        let is_word = |term: &Term| !term.negated && matches!(term.test, Test::Text(TextTest::Substring(_)));
        let rewritten = |term: &Term| {
            format!(
                "{}{}",
                if is_word(term) {
                    "~"
                } else if term.negated {
                    "!"
                } else {
                    ""
                },
                term.written
            )
        };
        let clauses = self.clauses.iter().map(|clause| clause.iter().map(rewritten).collect::<Vec<_>>().join("|"));
        self.terms().any(is_word).then(|| clauses.collect::<Vec<_>>().join(" "))
    }
}
