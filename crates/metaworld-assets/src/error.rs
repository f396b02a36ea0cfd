use std::io;
use std::path::PathBuf;

use crate::FOLDER_VARIABLE;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the assets could not be fetched or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user has no home folder, or [`FOLDER_VARIABLE`] is empty.
    #[error("there is no folder for MuJoCo and the models: set {FOLDER_VARIABLE} to one")]
    NoFolder,
    /// MuJoCo's makers publish no Linux library for this architecture.
    #[error("there is no MuJoCo library for `{0}`: Meta-World needs Linux on x86_64 or aarch64")]
    Architecture(String),
    /// `pip` is missing, or could not download a wheel.
    #[error(
        "`python3 -m pip download {requirement}` failed: {reason}\n\
         It needs python3, pip and PyPI. Without them, set {FOLDER_VARIABLE} to a copy of a folder that \
         `metaworld-setup` has filled on another machine."
    )]
    Download {
        /// The package and its version.
        requirement: &'static str,
        /// What `pip` or the system said.
        reason: String,
    },
    /// A downloaded wheel is not the pinned one.
    #[error(
        "the download of {requirement} is damaged: its SHA-256 is {found}, not {expected}. \
         Try again, and check pip's index and cache"
    )]
    Digest {
        /// The package and its version.
        requirement: &'static str,
        /// The pinned digest.
        expected: &'static str,
        /// The download's digest.
        found: String,
    },
    /// A wheel could not be unpacked.
    #[error("cannot write {}: {source}. Set {FOLDER_VARIABLE} to use another folder", folder.display())]
    Unpack {
        /// Where it should have gone.
        folder: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// The folder of the library or of the models cannot be read.
    #[error("cannot read {}: {source}. Run `metaworld-setup`", folder.display())]
    Missing {
        /// That folder.
        folder: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// A file of the library or of the models was changed, added or removed.
    #[error("the files in {} are damaged: delete that folder and run `metaworld-setup`", folder.display())]
    Damaged {
        /// Their folder.
        folder: PathBuf,
    },
}
