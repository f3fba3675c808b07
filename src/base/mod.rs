//! Containers and helpers that know nothing about logs.

pub mod backwards;
pub mod bitmap;
pub mod blocks;
pub mod bytes;
pub mod chunked;
pub mod io_error;
pub mod marks;
pub mod memo;
pub mod names;
pub mod packed;
pub mod parallel;
pub mod phrase;
pub mod printable;
pub mod refill;
pub mod room;
pub mod spool;
pub mod status;
pub mod termination;
pub mod words;
