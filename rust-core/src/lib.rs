//! The numerical core of mixlasso: penalised regression paths and mixture EM.

mod error;
mod memory;
pub mod mixture;
pub mod penalty;
pub mod quadratic;
pub mod regression;
pub mod simd;

pub use error::{Cancel, Error, Result};
