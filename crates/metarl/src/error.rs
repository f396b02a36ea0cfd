use std::fmt::Display;
use std::path::{Path, PathBuf};

use metarl_core::names::UnknownName;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bad setting or name, or a failure in training, evaluating, saving or loading.
    #[error(transparent)]
    Learning(#[from] metarl_meta_learners::Error),
    /// A bad setting or a failure in PILCO.
    #[error(transparent)]
    Pilco(#[from] metarl_pilco::Error),
    /// A bad method or source, or a failure in transfer.
    #[error(transparent)]
    Transfer(#[from] metarl_transfer::Error),
    /// A file or folder that the user named is not what it should be.
    #[error("{}: {reason}", path.display())]
    Path {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
}

impl Error {
    pub(crate) fn path(path: &Path, reason: impl Display) -> Self {
        Self::Path { path: path.into(), reason: reason.to_string() }
    }

    pub(crate) fn setting(key: &str, reason: impl Display) -> Self {
        metarl_core::Error::setting(key, reason).into()
    }

    pub(crate) fn other(error: impl Display) -> Self {
        metarl_core::Error::other(error.to_string()).into()
    }
}

impl From<metarl_core::Error> for Error {
    fn from(error: metarl_core::Error) -> Self {
        Self::Learning(error.into())
    }
}

impl From<UnknownName> for Error {
    fn from(error: UnknownName) -> Self {
        metarl_core::Error::from(error).into()
    }
}
