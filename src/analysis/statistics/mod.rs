//! Request statistics: counts, errors and latencies for each group of requests.

mod count;
mod key;
mod table;
mod tabulation;

pub use key::{Key, Value};
pub use table::{Basis, Change, Errors, Group, Statistics};
pub use tabulation::Tabulation;
