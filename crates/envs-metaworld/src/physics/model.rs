//! Reading an official model file, with the changes that the official package makes after loading.

use std::env;
use std::path::PathBuf;
use std::sync::{LazyLock, Once};

use metarl_metaworld_assets::{Assets, FOLDER_VARIABLE};
use mujoco_rs::prelude::*;

use crate::Result;

/// Any failure of MuJoCo's while it reads, edits or compiles a model.
pub(crate) type ModelResult<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The weld that pulls the hand to its target: no offset, no turn, and a torque scale of 5.
const WELD: [f64; 11] = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 5.0];

/// The models' folder, checked against its pinned digest once in a process.
static FOLDER: LazyLock<metarl_metaworld_assets::Result<PathBuf>> = LazyLock::new(|| {
    let assets = Assets::at(env::var_os(FOLDER_VARIABLE).unwrap_or(env!("METAWORLD_ASSETS_AT_BUILD").into()));
    assets.verify_models().map(|()| assets.models_folder())
});

/// A named coordinate frame in a model file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Frame<'a> {
    Body(&'a str),
    Geom(&'a str),
    Site(&'a str),
}

/// Parses `file`. Its `fixture` becomes a mocap body, so that the position which a task gives it is
/// part of the simulation's state, and all tasks can share one model.
pub(super) fn parse(file: &str, fixture: Option<&str>) -> ModelResult<MjSpec> {
    static SILENCE: Once = Once::new();
    // SAFETY: this crate reaches MuJoCo only through models parsed here, so none of its threads is
    // using MuJoCo yet. The hook sends messages to the `log` crate, not to the console or a file.
    SILENCE.call_once(|| unsafe { install_logging_hook() });

    let mut spec = MjSpec::from_xml(FOLDER.as_ref()?.join("sawyer_xyz").join(file))?;
    // Off by default in MuJoCo 3.3, on which the benchmark's results are published.
    spec.option_mut().disableflags |= MjtDisableBit::mjDSBL_MULTICCD as i32;
    if let Some(fixture) = fixture {
        spec.body_mut(fixture).ok_or(format!("it has no body `{fixture}`"))?.set_mocap(true);
    }
    Ok(spec)
}

/// Compiles a specification from [`parse`].
pub(super) fn compile(spec: &mut MjSpec) -> ModelResult<MjModel> {
    let mut model = spec.compile()?;
    // SAFETY: every model's only equality is the weld, whose data are plain numbers and no indices.
    let equalities = unsafe { model.eq_data_mut() };
    equalities[0][..WELD.len()].copy_from_slice(&WELD);
    Ok(model)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_of_mujoco_writes_no_log_file() {
        parse("sawyer_dial.xml", None).unwrap();
        log_warning("by default, this goes to the console and to a file");
        assert!(!std::path::Path::new("MUJOCO_LOG.TXT").exists());
    }
}
