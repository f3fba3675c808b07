//! The set of trouble rules in force, and the search for the one that a message fires.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::Captures;

use super::file::{self, Mistake, WrittenRule};
use super::rule::{Class, KindId, Lines, Rule, RuleId, TroubleKind};
use crate::base::bytes::{at_most, contains, lossy, number};
use crate::parse::milestones::{RuleError, regex_problem};
use crate::time::stamp;

/// Bytes of a message that rules see: its start, and its end, where a Go error names its cause.
const MATCHED_START: usize = 3072;
const MATCHED_END: usize = 1024;
/// Bytes of a subject or a reason.
const LONGEST_FACT: usize = 300;

/// What a cause can lead to, though it is found in traces and by no rule.
pub const STORAGE_STALL: &str = "storage-stall";

/// The sort of line that a message is from, which decides the rules that are tried on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    /// A warning or error, or any line of a JSON log, where warnings look like info.
    Error,
    Info,
    /// The error of a trace's step.
    Step,
    Fatal,
    /// A warning or error that is not klog's, and so may be etcd's.
    ForeignError,
    ForeignInfo,
}

/// What a rule makes of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fired {
    pub rule: RuleId,
    pub subject: String,
    pub reason: String,
    /// The duration in microseconds, or the size in bytes, that the pattern captured.
    pub amount: i64,
}

/// The literals of some rules, searched for together.
#[derive(Clone, Debug)]
struct Literals {
    searcher: Option<AhoCorasick>,
    /// The rule of each literal.
    rules: Vec<RuleId>,
}

/// Rules in the order of their files. The default has none.
#[derive(Clone, Debug, Default)]
pub struct TroubleRules {
    rules: Vec<Rule>,
    kinds: Vec<TroubleKind>,
    /// The first rule of each kind.
    firsts: Vec<RuleId>,
    /// For each rule, the number of its file. A later file's rules are tried first.
    files: Vec<usize>,
    all_literals: OnceLock<Literals>,
    /// Those of the few rules for info lines, which most lines of a log are.
    info_literals: OnceLock<Literals>,
}

impl Setting {
    /// The sort of line that a rule's examples stand for.
    pub fn typical_of(lines: Lines) -> Self {
        match lines {
            Lines::Fatal => Self::Fatal,
            Lines::Etcd => Self::ForeignInfo,
            _ => Self::Error,
        }
    }

    fn admits(self, rule: &Rule) -> bool {
        match (self, rule.lines) {
            (Self::Error | Self::ForeignError, Lines::Errors | Lines::All) => true,
            (Self::Step | Self::Fatal, Lines::Errors | Lines::All) => rule.class == Class::Cause,
            (Self::Info | Self::ForeignInfo, Lines::All) | (Self::Fatal, Lines::Fatal) => true,
            (Self::ForeignError | Self::ForeignInfo, Lines::Etcd) => true,
            _ => false,
        }
    }
}

impl TroubleRules {
    /// The built-in rules, read once.
    pub fn built_in() -> Arc<Self> {
        static BUILT_IN: LazyLock<Arc<TroubleRules>> = LazyLock::new(|| Arc::new(TroubleRules::read_built_in()));
        BUILT_IN.clone()
    }

    fn read_built_in() -> Self {
        let mut rules = Self::default();
        let built_in = file::read(include_str!("../../../assets/troubles.toml"));
        let added = built_in.and_then(|written| written.iter().try_for_each(|rule| rules.add(rule, 0)));
        added.map_err(|mistake| mistake.message).expect("the built-in rules are valid");
        rules
    }

    /// Adds a team's rules, which outrank those before them. Their patterns and examples are checked now.
    pub fn extend(&mut self, toml_text: &str) -> Result<(), RuleError> {
        self.add_checked(toml_text).map_err(|mistake| RuleError::at(toml_text, mistake.offset, mistake.message))
    }

    fn add_checked(&mut self, toml_text: &str) -> Result<(), Mistake> {
        let file_number = self.files.last().map_or(0, |last| last + 1);
        let file = file::read(toml_text)?;
        for written in &file {
            self.add(written, file_number)?;
            self.check_last(written)?;
        }
        // A cause may name a symptom that comes later in its file.
        for effect in file.iter().flat_map(|written| written.leads_to.iter().flatten()) {
            if !self.is_effect(effect.get_ref()) {
                return Err(Mistake::at(effect, format!("{} is no kind of trouble", effect.get_ref())));
            }
        }
        Ok(())
    }

    /// Whether `leads_to` may name this.
    pub fn is_effect(&self, name: &str) -> bool {
        name == STORAGE_STALL || self.kind_named(name).is_some()
    }

    fn add(&mut self, written: &WrittenRule, file_number: usize) -> Result<(), Mistake> {
        let rule = match self.kind_named(written.kind.get_ref()) {
            Some(kind) => written.rule(kind, Some(self.rule(self.firsts[kind.0])))?,
            None => {
                let rule = written.rule(KindId(self.kinds.len()), None)?;
                self.kinds.push(written.new_kind()?);
                self.firsts.push(RuleId(self.rules.len()));
                rule
            }
        };
        self.rules.push(rule);
        self.files.push(file_number);
        self.all_literals.take();
        self.info_literals.take();
        Ok(())
    }

    fn check_last(&self, written: &WrittenRule) -> Result<(), Mistake> {
        let id = RuleId(self.rules.len() - 1);
        let rule = self.rule(id);
        if !rule.lines.reads_text() {
            return Err(Mistake::at(&written.kind, "lines is errors, all, fatal or etcd"));
        }
        let mut groups = Vec::new();
        if let Some((pattern, source)) = rule.pattern.as_ref().zip(written.pattern.as_ref()) {
            let regex = pattern.regex().map_err(|cause| Mistake::at(source, regex_problem(cause)))?;
            groups.extend(regex.capture_names().flatten());
        }
        if let Some(missing) = written.groups_used().into_iter().find(|group| !groups.contains(group)) {
            return Err(Mistake::at(&written.kind, format!("${missing} is not a named group of the pattern")));
        }
        let mut needed = rule.sentence.0.iter().filter_map(|part| written.group_for(part));
        if let Some(missing) = needed.find(|group| !groups.contains(group)) {
            let message = format!("the sentence has {{{missing}}}, but the pattern has no group of that name");
            return Err(Mistake::at(written.sentence.as_ref().unwrap_or(&written.kind), message));
        }
        let fires = |example: &str| self.try_rule(id, &normalised(example.as_bytes())).is_some();
        match (&written.fires_on, &written.not_on) {
            (Some(example), _) if !fires(example.get_ref()) => Err(Mistake::at(example, "the rule misses fires_on")),
            (_, Some(example)) if fires(example.get_ref()) => Err(Mistake::at(example, "the rule fires on not_on")),
            _ => Ok(()),
        }
    }

    pub fn rule(&self, id: RuleId) -> &Rule {
        &self.rules[id.0]
    }

    pub fn all(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        self.rules.iter().enumerate().map(|(index, rule)| (RuleId(index), rule))
    }

    pub fn kinds(&self) -> &[TroubleKind] {
        &self.kinds
    }

    pub fn kind_of(&self, id: RuleId) -> &TroubleKind {
        &self.kinds[self.rule(id).kind.0]
    }

    pub fn kind_named(&self, name: &str) -> Option<KindId> {
        self.kinds.iter().position(|kind| *kind.name == *name).map(KindId)
    }

    /// The built-in rule for lines that the parser recognises by itself.
    pub fn told_by_parser(&self, lines: Lines) -> Option<RuleId> {
        self.rules.iter().position(|rule| rule.lines == lines).map(RuleId)
    }

    /// Whether an info line holds the literal of any rule for such lines.
    #[inline]
    pub fn may_fire_on_info(&self, message: &[u8]) -> bool {
        let literals = self.info_literals.get_or_init(|| self.literals(|rule| rule.lines == Lines::All));
        literals.searcher.as_ref().is_some_and(|searcher| searcher.is_match(at_most(message, MATCHED_START)))
    }

    /// The first rule that fires on a message.
    pub fn first_to_fire(&self, message: &[u8], setting: Setting) -> Option<Fired> {
        let text = normalised(message);
        let literals = self.all_literals.get_or_init(|| self.literals(|rule| rule.lines.reads_text()));
        let found = literals.searcher.as_ref()?.find_overlapping_iter(&*text);
        let mut candidates: Vec<RuleId> = found.map(|found| literals.rules[found.pattern().as_usize()]).collect();
        candidates.retain(|&id| setting.admits(self.rule(id)));
        candidates.sort_unstable_by_key(|&id| (Reverse(self.files[id.0]), id));
        candidates.dedup();
        candidates.into_iter().find_map(|id| self.try_rule(id, &text))
    }

    fn literals(&self, wanted: impl Fn(&Rule) -> bool) -> Literals {
        let mut texts = Vec::new();
        let mut rules = Vec::new();
        for (id, rule) in self.all().filter(|(_, rule)| wanted(rule)) {
            texts.extend(&rule.contains);
            rules.resize(texts.len(), id);
        }
        Literals { searcher: AhoCorasick::new(texts).ok(), rules }
    }

    fn try_rule(&self, id: RuleId, text: &[u8]) -> Option<Fired> {
        let rule = self.rule(id);
        let holds_any = |literals: &[String]| literals.iter().any(|literal| contains(text, literal));
        if !holds_any(&rule.contains) || holds_any(&rule.unless) {
            return None;
        }
        let captures = match &rule.pattern {
            Some(pattern) => Some(pattern.captures(text)?),
            None => None,
        };
        Some(Fired {
            rule: id,
            subject: expanded(&rule.subject, captures.as_ref()),
            reason: expanded(&rule.reason, captures.as_ref()),
            amount: captures.as_ref().and_then(amount).unwrap_or(0),
        })
    }
}

fn expanded(template: &str, captures: Option<&Captures<'_>>) -> String {
    let mut text = Vec::new();
    match captures {
        Some(captures) => captures.expand(template.as_bytes(), &mut text),
        None if template.contains('$') => {}
        None => text.extend_from_slice(template.as_bytes()),
    }
    lossy(at_most(text.trim_ascii(), LONGEST_FACT))
}

fn amount(captures: &Captures<'_>) -> Option<i64> {
    match captures.name("took") {
        Some(took) => stamp::duration(took.as_bytes()).map(|took| took.0),
        None => number(captures.name("size")?.as_bytes()),
    }
}

/// A message on one line and without the escapes of any depth of quoting, so that one rule serves every form.
fn normalised(message: &[u8]) -> Cow<'_, [u8]> {
    let is_long = message.len() > MATCHED_START + MATCHED_END;
    if !is_long && memchr::memchr3(b'\\', b'\n', b'\t', message).is_none() {
        return Cow::Borrowed(message);
    }
    let (start, end) =
        if is_long { (&message[..MATCHED_START], &message[message.len() - MATCHED_END..]) } else { (message, &[][..]) };
    let mut text = Vec::with_capacity(start.len() + end.len());
    let mut is_escaped = false;
    for &byte in start.iter().chain(end) {
        let is_space = byte.is_ascii_whitespace() || is_escaped && matches!(byte, b'n' | b't');
        is_escaped = byte == b'\\';
        if is_space && text.last() != Some(&b' ') {
            text.push(b' ');
        } else if !is_space && !is_escaped {
            text.push(byte);
        }
    }
    Cow::Owned(text)
}
