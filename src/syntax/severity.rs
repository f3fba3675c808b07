//! How serious a record says it is.

use enum_map::Enum;
use serde::Serialize;
use strum::{EnumMessage, IntoStaticStr};

/// The level of a record, from the least to the most serious.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Enum, EnumMessage, IntoStaticStr, Serialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    #[default]
    #[strum(message = "I")]
    Info,
    #[strum(message = "W")]
    Warning,
    #[strum(message = "E")]
    Error,
    #[strum(message = "F")]
    Fatal,
}

impl Severity {
    /// Every severity, in order.
    pub const ALL: [Self; 4] = [Self::Info, Self::Warning, Self::Error, Self::Fatal];

    /// Reads the letter that opens a klog header.
    #[inline]
    pub fn from_letter(letter: u8) -> Option<Self> {
        // A `match` would become a jump, which the processor guesses wrong wherever severities are mixed.
        const BY_LETTER: [Option<Severity>; 256] = {
            let mut table = [None; 256];
            table[b'I' as usize] = Some(Severity::Info);
            table[b'W' as usize] = Some(Severity::Warning);
            table[b'E' as usize] = Some(Severity::Error);
            table[b'F' as usize] = Some(Severity::Fatal);
            table
        };
        BY_LETTER[usize::from(letter)]
    }

    /// The letter that opens a klog header.
    pub fn letter(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }

    /// The word that filters and reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
