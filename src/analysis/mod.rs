//! What happened in a snapshot: its requests, stalls, webhook failures and findings, as data.

pub mod analyst;
pub mod boot_changes;
pub mod clusters;
pub mod contrast;
pub mod cost;
pub mod coverage;
pub mod durations;
pub mod episodes;
pub mod findings;
pub mod floods;
pub mod growth;
pub mod latencies;
pub mod measures;
pub mod request_groups;
pub mod request_records;
pub mod request_text;
pub mod scope;
pub mod seams;
pub mod sender;
pub mod settled;
pub mod stalls;
pub mod statistics;
pub mod templates;
pub mod traffic;
pub mod troubles;
pub mod webhooks;

pub use analyst::Analysis;
pub use scope::Scope;
