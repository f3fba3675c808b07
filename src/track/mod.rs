//! What is followed as events commit: boots, joined requests, webhook calls and timeouts.

pub mod boot;
mod boot_builder;
pub mod boot_tracker;
mod call_row;
pub mod calls;
pub mod clock_steps;
pub mod etcd;
pub mod joiner;
pub mod moment;
mod occurrences;
mod phases;
mod recent_ids;
pub mod repeats;
pub mod request;
mod request_row;
pub mod role_signs;
mod tangled;
pub mod timeouts;
pub mod troubles;
