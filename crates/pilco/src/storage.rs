//! JSON files with a format version.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The first field of all that is saved, so that a format other than `NUMBER` is reported as such.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub struct Version<const NUMBER: u32 = 1>;

impl<const NUMBER: u32> From<Version<NUMBER>> for u32 {
    fn from(_: Version<NUMBER>) -> Self {
        NUMBER
    }
}

impl<const NUMBER: u32> TryFrom<u32> for Version<NUMBER> {
    type Error = String;

    fn try_from(found: u32) -> Result<Self, String> {
        if found == NUMBER {
            return Ok(Self);
        }
        Err(format!("it was saved in format {found}, but this version reads format {NUMBER}"))
    }
}

/// Writes beside the file and then renames, so that an interrupted save leaves the old file whole.
pub fn save(value: &impl Serialize, path: &Path) -> Result<()> {
    let partial = path.with_added_extension("partial");
    let write = || fs::write(&partial, serde_json::to_vec(value)?).and_then(|()| fs::rename(&partial, path));
    write().map_err(|cause| Error::File { path: path.into(), cause })
}

/// Reads what [`save`] wrote.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })?;
    serde_json::from_slice(&bytes).map_err(|cause| Error::Format { path: path.into(), cause })
}
