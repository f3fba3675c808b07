//! The account of every warning and error: causes, their symptoms, noise and the unexplained.

mod account;
mod causes;
mod context;
mod cover;
mod gather;
mod piece;
mod summary;
mod trouble;

pub use account::Troubles;
pub use causes::Suspects;
pub use context::{Quiet, TroubleContext, is_warming_up};
pub use cover::Cover;
pub use piece::Piece;
pub use trouble::{Trouble, TroubleId, kinds};
