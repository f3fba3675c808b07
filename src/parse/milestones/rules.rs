//! Reads and checks files of milestone rules.

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use toml::Spanned;

use crate::limits;

const FORMAT_VERSION: u32 = 1;
/// The ids of the milestones that come from markers, which no rule may take.
const RESERVED_IDS: [&str; 6] = ["start", "configured", "serving", "caches-synced", "ready", "end"];

/// A file of rules as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    version: Option<Spanned<u32>>,
    #[serde(default)]
    milestone: Vec<WrittenRule>,
}

/// One `[[milestone]]` table, not yet checked.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    id: Spanned<String>,
    starts_with: Option<String>,
    contains: Option<String>,
    pattern: Option<Spanned<String>>,
    #[serde(default)]
    after_ready: bool,
}

/// A checked rule. A message must meet all of its conditions.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The milestone's id, in which `$NAME` stands for a group of the pattern.
    pub id: String,
    /// How the message starts, without an opening quote. It is empty if any start will do.
    pub starts_with: Vec<u8>,
    pub contains: Option<Finder<'static>>,
    pub pattern: Option<Regex>,
    /// Whether it is a milestone only if it first occurs after the server is ready.
    pub after_ready: bool,
}

/// What is wrong with a file of rules, and where.
#[derive(Debug)]
pub struct RuleError {
    /// The number of the line, from 1.
    pub line: usize,
    pub message: String,
}

impl RuleError {
    /// An error at a byte offset of the file's text.
    pub fn at(toml_text: &str, offset: usize, message: impl Into<String>) -> Self {
        let lines_before = toml_text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Self { line: lines_before + 1, message: message.into() }
    }
}

/// All rules in force. The default is the built-in ones.
#[derive(Clone, Debug)]
pub struct MilestoneRules(pub(super) Vec<Rule>);

impl Default for MilestoneRules {
    fn default() -> Self {
        let mut rules = Self(Vec::new());
        rules.extend(include_str!("../../../assets/milestones.toml")).expect("the built-in rules are valid");
        rules
    }
}

impl MilestoneRules {
    /// Adds the rules of a file, given its text.
    pub fn extend(&mut self, toml_text: &str) -> Result<(), RuleError> {
        let file: RulesFile = toml::from_str(toml_text).map_err(|cause| {
            let offset = cause.span().map_or(0, |span| span.start);
            RuleError::at(toml_text, offset, cause.message())
        })?;
        if let Some(version) = file.version
            && *version.get_ref() != FORMAT_VERSION
        {
            let message = format!("this release reads format version {FORMAT_VERSION}");
            return Err(RuleError::at(toml_text, version.span().start, message));
        }
        for written in file.milestone {
            self.0.push(Rule::compile(written, toml_text)?);
        }
        Ok(())
    }
}

impl Rule {
    /// Checks a rule. `toml_text` is the file that it came from, for the line of an error.
    fn compile(written: WrittenRule, toml_text: &str) -> Result<Self, RuleError> {
        let id_offset = written.id.span().start;
        let id = written.id.into_inner();
        if id.is_empty() || RESERVED_IDS.contains(&id.as_str()) {
            let message = format!("the id must not be empty or one of {}", RESERVED_IDS.join(", "));
            return Err(RuleError::at(toml_text, id_offset, message));
        }
        if written.starts_with.is_none() && written.contains.is_none() && written.pattern.is_none() {
            return Err(RuleError::at(toml_text, id_offset, "a milestone needs starts_with, contains or pattern"));
        }
        let pattern = match &written.pattern {
            Some(pattern) => Some(compile_pattern(pattern, toml_text)?),
            None => None,
        };
        for group in groups_used(&id) {
            if !pattern.as_ref().is_some_and(|pattern| captures_group(pattern, group)) {
                let message = format!("the id uses ${group}, which the pattern does not capture");
                return Err(RuleError::at(toml_text, id_offset, message));
            }
        }
        Ok(Self {
            id,
            starts_with: written.starts_with.unwrap_or_default().trim_start_matches('"').into(),
            contains: written.contains.map(|text| Finder::new(&text).into_owned()),
            pattern,
            after_ready: written.after_ready,
        })
    }
}

fn compile_pattern(pattern: &Spanned<String>, toml_text: &str) -> Result<Regex, RuleError> {
    let built = RegexBuilder::new(pattern.get_ref()).size_limit(limits::REGEX_BYTES).build();
    built.map_err(|cause| RuleError::at(toml_text, pattern.span().start, regex_problem(&cause)))
}

/// The groups that a template refers to, as `$NAME` or `${NAME}`.
pub fn groups_used(template: &str) -> impl Iterator<Item = &str> {
    template.split('$').skip(1).map(|reference| {
        let reference = reference.trim_start_matches('{');
        let end = reference.find(|character: char| !character.is_alphanumeric() && character != '_');
        &reference[..end.unwrap_or(reference.len())]
    })
}

/// Whether a pattern has a group of this number or name.
fn captures_group(pattern: &Regex, group: &str) -> bool {
    match group.parse::<usize>() {
        Ok(index) => index < pattern.captures_len(),
        Err(_) => pattern.capture_names().any(|name| name == Some(group)),
    }
}

/// One line that says what is wrong with a regular expression.
pub fn regex_problem(cause: &regex::Error) -> String {
    if let regex::Error::CompiledTooBig(_) = cause {
        return format!("regex is over the size limit of {} MiB", limits::REGEX_BYTES >> 20);
    }
    let explanation = cause.to_string();
    let last_line = explanation.lines().last().unwrap_or_default();
    format!("bad regex: {}", last_line.trim_start_matches("error: "))
}
