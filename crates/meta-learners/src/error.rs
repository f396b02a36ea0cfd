use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in training, evaluating, saving and loading.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bad setting, a failing environment, or learning that diverged.
    #[error(transparent)]
    Core(#[from] metarl_core::Error),
    /// A file is missing, damaged, or not what it should be.
    #[error("cannot load {}: {reason}", path.display())]
    Load {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A file could not be written. Whatever was there before is untouched.
    #[error("cannot write {}: {source}", path.display())]
    Save {
        /// The file.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
    /// Another process is training in this folder.
    #[error("{} is in use by another process", .0.display())]
    Busy(PathBuf),
    /// The [`Executor`](crate::Executor) was asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn load(path: &Path, reason: impl Display) -> Self {
        Self::Load { path: path.into(), reason: reason.to_string() }
    }

    pub(crate) fn save(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Save { path: path.into(), source }
    }
}
