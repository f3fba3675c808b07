//! Which component wrote a source.

use super::source::Source;
use crate::parse::markers::Marker;
use crate::parse::record::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Apiserver,
    Audit,
    /// etcd, a controller, or anything else with timestamps.
    Neighbour,
    /// No record was recognised.
    Text,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// Start-up or shutdown lines that only kube-apiserver logs.
    pub names_apiserver: bool,
    /// Traces, webhook calls or quota lines, which an extension server can log too.
    pub shows_apiserver_work: bool,
    pub names_other_component: bool,
}

impl Evidence {
    #[inline]
    pub fn see_marker(&mut self, marker: Marker) {
        use Marker::*;
        match marker {
            ExternalHost | Configured | PriorityClasses | EndpointsReset | StopRequested | Stopping => {
                self.names_apiserver = true
            }
            Rolebindings | ApiserverRoutine => self.shows_apiserver_work = true,
            OtherComponent => self.names_other_component = true,
            _ => {}
        }
    }
}

impl Role {
    pub fn name(self) -> &'static str {
        ["apiserver", "audit", "other", "text"][self as usize]
    }

    /// A klog source that does not say what it is, is the apiserver unless another source is.
    pub fn assign(sources: &[&Source]) -> Vec<Self> {
        let stated: Vec<Option<Self>> = sources.iter().map(|source| Self::stated_by(source)).collect();
        let fallback = if stated.contains(&Some(Self::Apiserver)) { Self::Neighbour } else { Self::Apiserver };
        stated.into_iter().map(|role| role.unwrap_or(fallback)).collect()
    }

    fn stated_by(source: &Source) -> Option<Self> {
        let (counts, evidence, identity) = (&source.index.counts, source.index.evidence, &source.identity);
        let named = if identity.container.is_empty() { &identity.path } else { &identity.container };
        let is_called_apiserver =
            named.split(['/', ' ', '_', '.']).any(|word| word == "kube-apiserver" || word == "apiserver");
        let is_another_container = !identity.container.is_empty() && !identity.container.contains("apiserver");
        match counts.klog() {
            0 if counts.of(Kind::Audit) > 0 => Some(Self::Audit),
            0 if counts.of(Kind::Foreign) > 0 => Some(Self::Neighbour),
            0 => Some(Self::Text),
            _ if evidence.names_apiserver => Some(Self::Apiserver),
            _ if evidence.shows_apiserver_work && !is_another_container => Some(Self::Apiserver),
            _ if evidence.names_other_component && !evidence.shows_apiserver_work => Some(Self::Neighbour),
            _ => is_called_apiserver.then_some(Self::Apiserver),
        }
    }
}
