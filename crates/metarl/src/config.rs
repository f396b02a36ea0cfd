//! `config.toml`, the file that makes a folder a run.

use std::io::Write;
use std::path::Path;

use metarl_meta_learners::{RunFolder, write_atomically};
use serde::Serialize;
use toml::Table;

use crate::{Error, Overrides, Result};

pub(crate) const FILE: &str = "config.toml";
/// The file's version.
pub(crate) const FORMAT: i64 = 1;
/// The largest integer that TOML can hold.
pub(crate) const MAX_SEED: u64 = i64::MAX as u64;

/// Settings as a table, headed by the version.
pub(crate) fn versioned(settings: &impl Serialize) -> Result<Table> {
    let mut table = Table::from_iter([("format".into(), FORMAT.into())]);
    table.extend(Table::try_from(settings).map_err(Error::other)?);
    Ok(table)
}

/// The same for settings that do not name their own `method`.
pub(crate) fn of_method(settings: &impl Serialize, method: &str) -> Result<Table> {
    let mut table = versioned(settings)?;
    table.insert("method".into(), method.into());
    Ok(table)
}

pub(crate) fn read(folder: &Path) -> Result<Overrides> {
    if !folder.join(FILE).is_file() {
        return Err(Error::path(
            folder,
            format_args!("it is no run or model folder, since it has no {FILE}"),
        ));
    }
    Overrides::default().file(folder.join(FILE))
}

pub(crate) fn names_method(folder: &Path, method: &str) -> Result<bool> {
    Ok(read(folder)?.get::<String>("method")?.is_some_and(|named| named == method))
}

pub(crate) fn write(folder: &RunFolder, table: &Table) -> Result<()> {
    Ok(write_atomically(&folder.path().join(FILE), |file| file.write_all(table.to_string().as_bytes()))?)
}
