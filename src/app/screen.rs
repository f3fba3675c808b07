//! The screens, of which one is shown at a time.

use std::sync::Arc;

use super::action::Keymap;
use super::boot_list::BootList;
use super::browse::Browse;
use super::comparing::Comparing;
use crate::analysis::Analysis;
use crate::compare::{Pick, Side};
use crate::index::log::Log;
use crate::store::id::EventId;
use crate::wording::findings::{self, WordedFinding};
use crate::wording::many;

/// The screen that is shown, with its state.
#[derive(Debug)]
pub enum Screen {
    Log(Box<Browse>),
    /// The boots to compare, while their logs are still being read.
    Waiting(Vec<Pick>),
    Boots(Box<BootList>),
    Comparison(Box<Comparing>),
}

impl Screen {
    pub fn keymap(&self) -> Keymap {
        match self {
            Self::Log(_) => Keymap::Log,
            Self::Boots(_) => Keymap::Boots,
            Self::Waiting(_) | Self::Comparison(_) => Keymap::Comparison,
        }
    }

    /// The event under the cursor, with the snapshot that holds it.
    pub fn selected_event(&self) -> Option<(Arc<Log>, EventId)> {
        match self {
            Self::Log(browse) => Some((browse.projection.analysis.scope.log.clone(), browse.selected()?)),
            Self::Waiting(_) | Self::Boots(_) => None,
            Self::Comparison(comparing) => comparing.selected_event(),
        }
    }

    /// The analysis of the log or the boot that the cursor is in.
    pub fn analysis(&self) -> Option<&Analysis> {
        match self {
            Self::Log(browse) => Some(&browse.projection.analysis),
            Self::Waiting(_) | Self::Boots(_) => None,
            Self::Comparison(comparing) => Some(&comparing.compared.as_ref()?.comparison.analyses[comparing.side]),
        }
    }

    /// A finding in words that need no screen, with the log that it cites.
    pub fn named_finding(&self, row: usize) -> Option<(Arc<Log>, WordedFinding)> {
        match self {
            Self::Log(browse) => {
                let analysis = &browse.projection.analysis;
                Some((analysis.scope.log.clone(), findings::all(analysis).into_iter().nth(row)?))
            }
            Self::Waiting(_) => None,
            Self::Boots(list) => {
                let (boot, finding) = many::findings(list.many.as_ref()?).into_iter().nth(row)?;
                Some((list.boots[boot].log.clone(), finding))
            }
            Self::Comparison(comparing) => {
                let compared = comparing.compared.as_ref()?;
                let (side, finding) = compared.account.named_findings.get(row)?;
                Some((compared.comparison.boots[*side].log.clone(), finding.clone()))
            }
        }
    }

    /// The screen's findings, each with the side that it cites. A single log counts as side B.
    pub fn findings(&self) -> Vec<(Side, WordedFinding)> {
        match self {
            Self::Log(browse) => {
                findings::all(&browse.projection.analysis).into_iter().map(|finding| (Side::B, finding)).collect()
            }
            Self::Waiting(_) => Vec::new(),
            Self::Boots(list) => {
                list.many.iter().flat_map(many::findings).map(|(_, finding)| (Side::B, finding)).collect()
            }
            Self::Comparison(comparing) => match &comparing.compared {
                Some(compared) => compared.account.findings.clone(),
                None => Vec::new(),
            },
        }
    }
}
