//! One rule, and the kind of trouble that it finds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use super::sentence::Sentence;
use crate::time::Micros;

/// How a warning or error is accounted for. The first is the most important.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    Serialize,
    enum_map::Enum,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    /// It names what is broken.
    Cause,
    /// No rule knows it.
    Unexplained,
    /// It follows from something else.
    Symptom,
    /// Healthy servers log it too.
    Noise,
}

/// The lines that a rule is tried on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lines {
    /// Warnings and errors, and for a cause also the errors of trace steps.
    #[default]
    Errors,
    /// Info lines too.
    All,
    /// The line with which a process dies.
    Fatal,
    /// etcd's own lines, beside or within an apiserver's log.
    Etcd,
    /// Those that the webhook parser takes for a failed call.
    WebhookFailure,
    WebhookDenial,
    /// HTTP lines and audit events with status 429.
    Throttled,
    /// HTTP lines and audit events with status 403.
    Forbidden,
    /// Fatal lines that no other rule knows.
    Death,
    /// Warnings and errors that no other rule knows.
    Unknown,
}

/// How much of the cluster a cause takes with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// The server cannot work.
    Outage,
    /// Some requests cannot.
    #[default]
    Partial,
}

/// An index into the kinds of a set of rules. Lesser kinds rank first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KindId(pub usize);

/// An index into a set of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId(pub usize);

/// What all the rules of one kind share. The kind's first rule states it.
#[derive(Clone, Debug)]
pub struct TroubleKind {
    /// As filters and JSON name it, such as `etcd-full`.
    pub name: Arc<str>,
    /// A few words for a table.
    pub title: String,
    pub reach: Reach,
    /// The kinds of symptom that it can bring about.
    pub leads_to: Vec<String>,
    /// A spell of fewer occurrences is noise.
    pub noise_below: u32,
    /// Fewer occurrences are a hint, not a problem.
    pub problem_from: u32,
    /// However few they are, they are a problem if one took this long.
    pub problem_took: Option<Micros>,
    /// A short spell as a boot starts or stops is noise.
    pub noise_at_edges: bool,
    /// A short spell that then stays away is a hint.
    pub hint_if_brief: bool,
    /// A server is not ready while this lasts.
    pub blocks_ready: bool,
    /// Its advice goes on to say where the platform keeps its datastore.
    pub about_datastore: bool,
    /// A slow request that ended with it is the likely culprit.
    pub blames_request: bool,
}

/// Recognises one wording of a trouble.
#[derive(Clone, Debug)]
pub struct Rule {
    pub kind: KindId,
    pub class: Class,
    pub lines: Lines,
    /// A line must hold one of these.
    pub contains: Vec<String>,
    /// A line must hold none of these.
    pub unless: Vec<String>,
    pub pattern: Option<Pattern>,
    /// May name groups of the pattern, as `$name`. So may `reason`.
    pub subject: String,
    pub reason: String,
    /// Its lines repeat occurrences that other lines tell, and count only where there are no others.
    pub repeats: bool,
    /// Its lines are another component's, in a process that the apiserver shares.
    pub elsewhere: bool,
    pub sentence: Sentence,
    pub advice: String,
    /// Replaces the advice and the command where a provider runs the server.
    pub managed_advice: Option<String>,
    pub command: Option<Sentence>,
    /// A message that it fires on, and a near miss that it must leave alone.
    pub fires_on: Option<String>,
    pub not_on: Option<String>,
}

impl Class {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Lines {
    /// Whether the rule looks at a line's text. The others are told by the parser.
    pub fn reads_text(self) -> bool {
        matches!(self, Self::Errors | Self::All | Self::Fatal | Self::Etcd)
    }
}
