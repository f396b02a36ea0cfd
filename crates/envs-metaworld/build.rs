//! Fetches MuJoCo and the models, and tells Cargo and dependents where they are.

use std::error::Error;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs};

use metarl_metaworld_assets::{Assets, FOLDER_VARIABLE, LIBRARY};

fn main() {
    if let Err(error) = link_mujoco() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn link_mujoco() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={FOLDER_VARIABLE}");
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    let assets = Assets::locate()?.for_architecture(&env::var("CARGO_CFG_TARGET_ARCH")?);
    println!("cargo::rustc-env=METAWORLD_ASSETS_AT_BUILD={}", assets.folder().display());
    if env::var_os("DOCS_RS").is_some() {
        return Ok(());
    }
    assets.fetch()?;
    println!("cargo::rerun-if-changed={}", assets.library().display());

    // `cargo run` and `cargo test` search for shared libraries only inside the target folder.
    let out = env::var("OUT_DIR")?;
    let link = Path::new(&out).join(LIBRARY);
    if link.is_symlink() {
        fs::remove_file(&link)?;
    }
    symlink(assets.library(), link)?;
    println!("cargo::rustc-link-search=native={out}");
    // Dependents read this as DEP_METAWORLD_LIB_DIR, to give their binaries an rpath.
    println!("cargo::metadata=lib_dir={}", assets.library_folder().display());
    Ok(())
}
