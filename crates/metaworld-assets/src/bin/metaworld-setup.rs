//! Fetches MuJoCo and the Meta-World models, and prints the shell lines that point a build to them.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a command")]

use std::env;
use std::path::Path;
use std::process::ExitCode;

use metarl_metaworld_assets::{Assets, FOLDER_VARIABLE, Result};

const USAGE: &str = "\
Fetches MuJoCo 3.17.0 and the Meta-World models, and prints the `export` lines that a build needs.

Usage: eval \"$(metaworld-setup)\"

The files go to the folder that METAWORLD_ASSETS names, by default ~/.cache/metarl.";

fn main() -> ExitCode {
    match env::args_os().nth(1) {
        None => {}
        Some(flag) if flag == "--help" || flag == "-h" => {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        Some(other) => {
            eprintln!("error: unexpected argument `{}`\n\n{USAGE}", other.display());
            return ExitCode::from(2);
        }
    }
    set_up()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn set_up() -> Result<()> {
    let assets = Assets::locate()?;
    assets.fetch()?;
    let library = quoted(&assets.library_folder());
    println!("export {FOLDER_VARIABLE}={}", quoted(assets.folder()));
    println!("export MUJOCO_DYNAMIC_LINK_DIR={library}");
    println!("export LD_LIBRARY_PATH={library}\"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\"");
    Ok(())
}

fn quoted(path: &Path) -> String {
    format!("'{}'", path.display().to_string().replace('\'', r"'\''"))
}
