//! JSON files with a format version.

use std::fs;
use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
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

/// Replaces the file in one step, so that an interrupted save or a power cut leaves the old file whole.
pub fn save(value: &impl Serialize, path: &Path) -> Result<()> {
    let write = || {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(&serde_json::to_vec(value)?)?;
        file.commit()
    };
    write().map_err(|cause| Error::File { path: path.into(), cause })
}

/// Reads what [`save`] wrote.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })?;
    serde_json::from_slice(&bytes).map_err(|cause| Error::Format { path: path.into(), cause })
}
