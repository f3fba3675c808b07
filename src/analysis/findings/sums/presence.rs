//! Whether anything was logged in a window.

use crate::analysis::settled::Settled;
use crate::index::role::Role;
use crate::index::running::Running;

/// Whose lines a window has. The last says most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    #[default]
    Nobody,
    OnlyOthers,
    /// An apiserver, or its audit log.
    Server,
}

/// Only a scope with a window is looked at.
#[derive(Debug, Default)]
pub struct PresenceSums(Option<Running<Presence>>);

impl PresenceSums {
    pub fn extended(&self, settled: Settled<'_>) -> Self {
        let scope = &settled.measures.scope;
        if scope.window.is_none() {
            return Self(None);
        }
        let nothing = Running::default();
        let earlier = self.0.as_ref().unwrap_or(&nothing);
        Self(Some(earlier.extended(&scope.log, settled.positions(), Presence::Nobody, |presence, slice| {
            for source in &scope.log.sources {
                let is_server = matches!(scope.log.role(source.id), Role::Apiserver | Role::Audit);
                let shown = if is_server { Presence::Server } else { Presence::OnlyOthers };
                if shown > *presence && slice.ordinals(source).any(|ordinal| scope.covers(source.event_id(ordinal))) {
                    *presence = shown;
                }
            }
        })))
    }

    pub fn in_window(&self) -> Option<Presence> {
        self.0.as_ref().map(|running| running.total)
    }
}
