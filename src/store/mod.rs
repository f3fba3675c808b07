//! The compact index over text on disk, and its immutable snapshots.

pub mod event;
pub mod indexer;
pub mod log;
pub mod order;
pub mod role;
pub mod source;
pub mod text;
