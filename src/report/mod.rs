//! Text, Markdown and JSON, from the same analysis as the screen.

pub mod comparison;
pub mod conditions;
pub mod document;
pub mod events;
pub mod json;
pub mod perfetto;
pub mod summary;
pub mod summary_json;
