use std::fmt::Display;

use crate::names::UnknownName;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong across the traits of this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A slice has the wrong length.
    #[error("the {what} has {found} values, but {expected} are needed")]
    Length {
        /// What the slice holds.
        what: &'static str,
        /// The length needed.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A value is NaN or infinite.
    #[error("the {what} is not finite: value {index} is {value}")]
    NotFinite {
        /// What the value belongs to.
        what: &'static str,
        /// Its position.
        index: usize,
        /// The value.
        value: f32,
    },
    /// Learning produced NaN or infinity in this quantity.
    #[error("the {0} is not finite, so learning has diverged: try a lower learning rate")]
    Diverged(&'static str),
    /// `step` was called before the first `reset`, or after an episode's end.
    #[error("no episode is running: call `reset` before `step`")]
    NeedsReset,
    /// A setting is out of range.
    #[error("`{key}` {reason}")]
    Setting {
        /// The setting's name.
        key: String,
        /// What it must be, and what it is.
        reason: String,
    },
    /// A name matches nothing.
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    /// A failure of an implementor's own, such as a lost link to a robot.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps an implementor's own error or message.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }

    /// A [`Setting`](Self::Setting) error, which reads as "`key` reason".
    pub fn setting(key: impl Into<String>, reason: impl Display) -> Self {
        Self::Setting { key: key.into(), reason: reason.to_string() }
    }

    /// Fails with [`Length`](Self::Length) unless the two lengths agree.
    pub fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Length { what, expected, found }) }
    }

    /// Fails with [`NotFinite`](Self::NotFinite) at the first NaN or infinity.
    pub fn check_finite(what: &'static str, values: &[f32]) -> Result<()> {
        match values.iter().position(|value| !value.is_finite()) {
            Some(index) => Err(Self::NotFinite { what, index, value: values[index] }),
            None => Ok(()),
        }
    }
}
