//! Which trouble a warning or error is a line of, by the rules in `assets/troubles.toml` and a team's own.

pub mod component;
pub mod file;
pub mod matcher;
pub mod pattern;
pub mod rule;
pub mod rules;
pub mod sentence;
