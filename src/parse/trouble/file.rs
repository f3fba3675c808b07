//! A file of trouble rules, as it is written.

use serde::Deserialize;
use toml::Spanned;

use super::pattern::Pattern;
use super::rule::{Class, KindId, Lines, Reach, Rule, TroubleKind};
use super::sentence::{Sentence, SentencePart};
use crate::parse::milestones::groups_used;
use crate::time::Micros;

const FORMAT_VERSION: u32 = 1;
/// A symptom with no cause is a problem from this many occurrences, unless its rule says otherwise.
const MANY_SYMPTOMS: u32 = 5;

/// What is wrong with a file, and at which byte.
pub struct Mistake {
    pub offset: usize,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    version: Option<Spanned<u32>>,
    #[serde(default)]
    trouble: Vec<WrittenRule>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Strings {
    One(String),
    Several(Vec<String>),
}

/// One `[[trouble]]` table. `docs/rules.md` describes each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenRule {
    pub kind: Spanned<String>,
    class: Class,
    #[serde(default)]
    lines: Lines,
    contains: Option<Strings>,
    unless: Option<Strings>,
    pub pattern: Option<Spanned<String>>,
    subject: Option<String>,
    reason: Option<String>,
    #[serde(default)]
    repeats: bool,
    #[serde(default)]
    elsewhere: bool,
    pub sentence: Option<Spanned<String>>,
    advice: Option<String>,
    managed_advice: Option<String>,
    command: Option<Spanned<String>>,
    pub fires_on: Option<Spanned<String>>,
    pub not_on: Option<Spanned<String>>,
    title: Option<String>,
    reach: Option<Reach>,
    pub leads_to: Option<Vec<Spanned<String>>>,
    noise_below: Option<u32>,
    problem_from: Option<u32>,
    problem_took_s: Option<u32>,
    noise_at_edges: Option<bool>,
    hint_if_brief: Option<bool>,
    blocks_ready: Option<bool>,
    about_datastore: Option<bool>,
    blames_request: Option<bool>,
}

impl Mistake {
    pub fn at<T>(value: &Spanned<T>, message: impl Into<String>) -> Self {
        Self { offset: value.span().start, message: message.into() }
    }
}

pub fn read(text: &str) -> Result<Vec<WrittenRule>, Mistake> {
    let file: RulesFile = toml::from_str(text).map_err(|cause| Mistake {
        offset: cause.span().map_or(0, |span| span.start),
        message: cause.message().to_owned(),
    })?;
    match &file.version {
        None => Err(Mistake { offset: 0, message: format!("the file must start with version = {FORMAT_VERSION}") }),
        Some(version) if *version.get_ref() != FORMAT_VERSION => {
            Err(Mistake::at(version, format!("this release reads format version {FORMAT_VERSION}")))
        }
        Some(_) => Ok(file.trouble),
    }
}

fn list(strings: &Option<Strings>) -> Vec<String> {
    match strings.clone() {
        None => Vec::new(),
        Some(Strings::One(only)) => vec![only],
        Some(Strings::Several(all)) => all,
    }
}

fn sentence(written: &Spanned<String>) -> Result<Sentence, Mistake> {
    written.get_ref().parse().map_err(|message| Mistake::at(written, message))
}

impl WrittenRule {
    /// The kind that this rule is the first of.
    pub fn new_kind(&self) -> Result<TroubleKind, Mistake> {
        let name = self.kind.get_ref();
        if name.is_empty() || !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            return Err(Mistake::at(&self.kind, "a kind is lower-case letters, digits and hyphens"));
        }
        let usual_problem_from = if self.class == Class::Symptom { MANY_SYMPTOMS } else { 1 };
        Ok(TroubleKind {
            name: name.as_str().into(),
            title: self.title.clone().unwrap_or_else(|| name.replace('-', " ")),
            reach: self.reach.unwrap_or_default(),
            leads_to: self.leads_to.iter().flatten().map(|effect| effect.get_ref().clone()).collect(),
            noise_below: self.noise_below.unwrap_or(0),
            problem_from: self.problem_from.unwrap_or(usual_problem_from),
            problem_took: self.problem_took_s.map(|seconds| Micros::seconds(seconds.into())),
            noise_at_edges: self.noise_at_edges.unwrap_or(false),
            hint_if_brief: self.hint_if_brief.unwrap_or(false),
            blocks_ready: self.blocks_ready.unwrap_or(false),
            about_datastore: self.about_datastore.unwrap_or(false),
            blames_request: self.blames_request.unwrap_or(false),
        })
    }

    fn describes_kind(&self) -> bool {
        let flags =
            [self.noise_at_edges, self.hint_if_brief, self.blocks_ready, self.about_datastore, self.blames_request];
        self.title.is_some()
            || self.reach.is_some()
            || self.leads_to.is_some()
            || self.noise_below.or(self.problem_from).or(self.problem_took_s).is_some()
            || flags.iter().any(Option::is_some)
    }

    /// `first` is the kind's first rule, if this is not. It supplies the words that this one leaves out.
    pub fn rule(&self, kind: KindId, first: Option<&Rule>) -> Result<Rule, Mistake> {
        if first.is_some() && self.describes_kind() {
            return Err(Mistake::at(
                &self.kind,
                "only the first rule of a kind may set its title, reach or thresholds",
            ));
        }
        let contains = list(&self.contains);
        if self.lines.reads_text() && (contains.is_empty() || contains.iter().any(String::is_empty)) {
            return Err(Mistake::at(&self.kind, "a rule needs contains, with the text to look for"));
        }
        if (self.class == Class::Unexplained) != (self.lines == Lines::Unknown) {
            return Err(Mistake::at(&self.kind, "the class of a rule is cause, symptom or noise"));
        }
        let words = match (&self.sentence, first) {
            (Some(written), _) => sentence(written)?,
            (None, Some(first)) => first.sentence.clone(),
            (None, None) => return Err(Mistake::at(&self.kind, "the first rule of a kind needs a sentence")),
        };
        let command = match (&self.command, &self.advice) {
            (Some(written), _) => Some(sentence(written)?),
            (None, None) => first.and_then(|first| first.command.clone()),
            (None, Some(_)) => None,
        };
        let advice = self.advice.as_deref().or(first.map(|first| first.advice.as_str()));
        let managed_advice = match (&self.managed_advice, &self.advice) {
            (None, None) => first.and_then(|first| first.managed_advice.clone()),
            (own, _) => own.clone(),
        };
        Ok(Rule {
            kind,
            class: self.class,
            lines: self.lines,
            contains,
            unless: list(&self.unless),
            pattern: self.pattern.as_ref().map(|pattern| Pattern::new(pattern.get_ref().clone())),
            subject: self.subject.clone().unwrap_or_else(|| "$subject".to_owned()),
            reason: self.reason.clone().unwrap_or_else(|| "$reason".to_owned()),
            repeats: self.repeats,
            elsewhere: self.elsewhere,
            sentence: words,
            advice: advice.unwrap_or("Read these lines, and what came just before them.").to_owned(),
            managed_advice,
            command,
            fires_on: self.fires_on.as_ref().map(|example| example.get_ref().clone()),
            not_on: self.not_on.as_ref().map(|example| example.get_ref().clone()),
        })
    }

    /// The group of the pattern that fills a gap, unless a key of the rule does.
    pub fn group_for(&self, part: &SentencePart) -> Option<&'static str> {
        match part {
            SentencePart::Subject if self.subject.is_none() => Some("subject"),
            SentencePart::Reason if self.reason.is_none() => Some("reason"),
            SentencePart::Took => Some("took"),
            SentencePart::Size => Some("size"),
            _ => None,
        }
    }

    /// The groups that its subject and reason name.
    pub fn groups_used(&self) -> Vec<&str> {
        [&self.subject, &self.reason].into_iter().flatten().flat_map(|template| groups_used(template)).collect()
    }
}
