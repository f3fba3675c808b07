//! What requests can be grouped by.

use std::sync::Arc;

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::analysis::traffic::Finished;
use crate::index::log::Log;
use crate::parse::profile::Profile;
use crate::store::id::SourceId;

/// A property of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray, Serialize, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Key {
    User,
    Client,
    Verb,
    Resource,
    #[value(alias = "ns")]
    Namespace,
    #[value(alias = "status")]
    Code,
    #[value(alias = "server")]
    Source,
}

impl Key {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a group's requests have in one key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Value {
    Text(Arc<str>),
    Code(u16),
    /// Their records give none.
    Absent,
}

/// Tells one group from another without any text. What is not grouped by is left empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GroupId {
    profile: Profile,
    source: Option<SourceId>,
}

impl GroupId {
    pub fn of(request: &Finished<'_>, keys: &[Key]) -> Self {
        let mut id = Self::default();
        for key in keys {
            match key {
                Key::User => id.profile.user = request.profile.user,
                Key::Client => id.profile.client = request.profile.client,
                Key::Verb => id.profile.verb = request.profile.verb,
                Key::Resource => id.profile.resource = request.profile.resource,
                Key::Namespace => id.profile.namespace = request.profile.namespace,
                Key::Code => id.profile.code = request.profile.code,
                Key::Source => id.source = Some(request.id.source),
            }
        }
        id
    }

    pub fn value(&self, key: Key, log: &Log) -> Value {
        let text = match key {
            Key::User => log.name(self.profile.user),
            Key::Client => log.name(self.profile.client),
            Key::Verb => self.profile.verb.name().into(),
            Key::Resource => log.name(self.profile.resource),
            Key::Namespace => log.name(self.profile.namespace),
            Key::Code => return self.profile.code.map_or(Value::Absent, Value::Code),
            Key::Source => self.source.map_or("", |source| &log.source_by_id(source).label).into(),
        };
        if text.is_empty() { Value::Absent } else { Value::Text(text) }
    }
}
