//! Fetches, verifies and locates the MuJoCo library and the Meta-World models.
//!
//! Both come from their makers' wheels on PyPI. They are downloaded once, by `pip`, so the user's
//! own index and proxy settings apply, and are checked against pinned SHA-256 digests. This crate
//! does not link MuJoCo, so its `metaworld-setup` command builds before MuJoCo is there.
//!
//! ```
//! use metarl_metaworld_assets::Assets;
//!
//! let assets = Assets::at("/opt/metaworld");
//! assert!(assets.library().starts_with(assets.library_folder()));
//! assert!(assets.verify_models().unwrap_err().to_string().contains("metaworld-setup"));
//! ```

mod digest;
mod error;
mod wheel;

use std::env;
use std::path::{self, Path, PathBuf};

use etcetera::BaseStrategy;

pub use error::{Error, Result};
use wheel::Wheel;

/// The environment variable that names the assets' folder, in place of the user's cache.
pub const FOLDER_VARIABLE: &str = "METAWORLD_ASSETS";

/// The file name of the MuJoCo library, which is also its `SONAME`.
pub const LIBRARY: &str = "libmujoco.so.3.17.0";

/// A folder that holds, or will hold, MuJoCo and the models.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assets {
    folder: PathBuf,
    architecture: String,
}

impl Assets {
    /// The assets in `folder`, for this machine's architecture.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), architecture: env::consts::ARCH.to_owned() }
    }

    /// The assets in the folder that [`FOLDER_VARIABLE`] names, or else in the user's cache.
    pub fn locate() -> Result<Self> {
        let folder = match env::var_os(FOLDER_VARIABLE) {
            Some(folder) => path::absolute(folder).ok(),
            None => etcetera::choose_base_strategy().ok().map(|user| user.cache_dir().join("metarl")),
        };
        folder.map(Self::at).ok_or(Error::NoFolder)
    }

    /// The same folder, with the library of another architecture: `x86_64` or `aarch64`.
    #[must_use]
    pub fn for_architecture(self, architecture: &str) -> Self {
        Self { architecture: architecture.to_owned(), ..self }
    }

    /// The folder that holds everything.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder to link against: it holds [`LIBRARY`], and `libmujoco.so` as a link to it.
    pub fn library_folder(&self) -> PathBuf {
        self.folder.join(format!("mujoco-3.17.0-{}", self.architecture))
    }

    /// The MuJoCo library.
    pub fn library(&self) -> PathBuf {
        self.library_folder().join(LIBRARY)
    }

    /// The folder of the models, laid out as `metaworld/assets` is in the official package.
    pub fn models_folder(&self) -> PathBuf {
        self.folder.join("metaworld-3.1.2")
    }

    /// Downloads whichever of the two parts is absent, and checks both. Several processes may do so
    /// at once.
    pub fn fetch(&self) -> Result<()> {
        Wheel::mujoco(&self.architecture)?.install(&self.library_folder())?;
        Wheel::METAWORLD.install(&self.models_folder())
    }

    /// Checks that every model file is present and unchanged.
    pub fn verify_models(&self) -> Result<()> {
        Wheel::METAWORLD.verify(&self.models_folder())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn absent_and_altered_models_are_told_apart() {
        let folder = tempfile::tempdir().unwrap();
        let assets = Assets::at(folder.path());
        assert!(matches!(assets.verify_models(), Err(Error::Missing { .. })));

        fs::create_dir(assets.models_folder()).unwrap();
        fs::write(assets.models_folder().join("scene.xml"), "<mujoco/>").unwrap();
        assert!(matches!(assets.verify_models(), Err(Error::Damaged { .. })));
    }

    #[test]
    fn an_architecture_without_a_wheel_is_named() {
        let error = Assets::at("unused").for_architecture("riscv64").fetch().unwrap_err();
        assert!(error.to_string().contains("riscv64"));
    }
}
