use std::fmt::Display;

use metarl_core::names::UnknownName;
use metarl_pilco::gaussian_process;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an argument is out of range.
    #[error(transparent)]
    Core(#[from] metarl_core::Error),
    /// A method's name matches none.
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    /// A source has other variables than the target.
    #[error(
        "the source has {found}, but the target has {expected}: choose another source, or map its variables"
    )]
    Mismatch {
        /// The target's shape.
        expected: String,
        /// The source's shape.
        found: String,
    },
    /// A mapping gave values that do not suit the target.
    #[error("the mapping does not give the target's variables: {0}")]
    Mapping(metarl_pilco::Error),
    /// A strategy needs a source's controller, and there is none to use.
    #[error("no source has a controller with the target's policy inputs and action limits")]
    NoController,
    /// Learning, saving or loading failed.
    #[error(transparent)]
    Pilco(#[from] metarl_pilco::Error),
}

impl From<gaussian_process::Error> for Error {
    fn from(error: gaussian_process::Error) -> Self {
        Self::Pilco(error.into())
    }
}

/// Fails unless the source's shape is the target's.
pub(crate) fn require_same<T: PartialEq + Display>(source: T, target: T) -> Result<()> {
    if source == target {
        return Ok(());
    }
    Err(Error::Mismatch { expected: target.to_string(), found: source.to_string() })
}
