//! Text, Markdown and JSON, from the same analysis as the screen.

pub mod comparison;
pub mod comparison_json;
pub mod conditions;
pub mod document;
mod element;
mod episodes;
pub mod events;
pub mod filtered;
mod json;
mod json_line;
mod json_string;
mod many;
mod markdown;
pub mod note;
pub mod perfetto;
mod plain_text;
mod shared_json;
pub mod statistics;
pub mod summary;
pub mod summary_json;
mod troubles;
