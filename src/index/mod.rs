//! The indexer, each source's tables, and the merged log.

mod boot_lookup;
pub mod episodes;
pub mod indexer;
mod latest_times;
pub mod log;
mod log_streams;
pub mod order;
pub mod platform;
pub mod program;
pub mod requests;
pub mod role;
pub mod running;
pub mod slice;
pub mod source;
pub mod tables;
mod terminations;
pub mod texts;
pub mod traffic;
