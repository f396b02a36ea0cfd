//! JSON files with a format version.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const FORMAT_VERSION: u32 = 1;

/// The first field of all that is saved, so that another format is reported as such.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub(crate) struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        FORMAT_VERSION
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(found: u32) -> Result<Self, String> {
        match found {
            FORMAT_VERSION => Ok(Self),
            _ => {
                Err(format!("it was saved in format {found}, but this version reads format {FORMAT_VERSION}"))
            }
        }
    }
}

/// Writes beside the file and then renames, so that an interrupted save leaves the old file whole.
pub(crate) fn save(value: &impl Serialize, path: &Path) -> Result<()> {
    let partial = path.with_added_extension("partial");
    let write = || fs::write(&partial, serde_json::to_vec(value)?).and_then(|()| fs::rename(&partial, path));
    write().map_err(|cause| Error::File { path: path.into(), cause })
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })?;
    serde_json::from_slice(&bytes).map_err(|cause| Error::Format { path: path.into(), cause })
}
