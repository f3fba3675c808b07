//! Containers and helpers that know nothing about logs.

pub mod bitmap;
pub mod bytes;
pub mod chunked;
pub mod names;
pub mod parallel;
pub mod printable;
pub mod wording;
pub mod words;
