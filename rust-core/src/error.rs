//! How a computation ends early.

use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The caller can mend this; the message names the cause.
    #[error("{0}")]
    Input(String),
    #[error("the computation was cancelled")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// `Ok` when `condition` holds, else an input error.
    pub fn require(condition: bool, message: &str) -> Result<()> {
        condition.then_some(()).ok_or_else(|| Self::Input(message.to_owned()))
    }
}

/// A flag that another thread raises to stop a long computation.
#[derive(Debug, Default)]
pub struct Cancel(AtomicBool);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Cheap enough to call on every iteration.
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
