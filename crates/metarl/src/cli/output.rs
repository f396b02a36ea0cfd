//! Results go to stdout, and everything else to stderr.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::failure::{Failure, Result};
use super::ranks;

/// Prints a result. A reader that has stopped listening, as `head` does, is no failure.
pub fn line(text: impl Display) -> Result<()> {
    if ranks::is_follower() {
        return Ok(());
    }
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::other(format_args!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<()> {
    line(serde_json::to_string(value).map_err(Failure::other)?)
}

/// Prints a message, once for the whole job.
pub fn note(text: impl Display) {
    if !ranks::is_follower() {
        alert(text);
    }
}

/// Prints a message from any rank. If stderr is gone there is nobody to tell, and the work goes on.
pub fn alert(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Refuses a file that plainly cannot be written, before the work that would fill it.
pub fn check_destination(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let fault = match (folder.is_dir(), path.is_dir()) {
        (false, _) => format!("there is no folder {}", folder.display()),
        (_, true) => "it is a folder".into(),
        _ => return Ok(()),
    };
    Err(Failure::bad_input(format_args!("cannot write {}: {fault}", path.display())))
}

/// The folder that the user chose, or else a new one under `runs/`, which is claimed by making it.
pub fn run_folder(chosen: Option<&Path>, name: impl Display) -> Result<PathBuf> {
    if let Some(path) = chosen {
        return Ok(path.into());
    }
    let refuse = |error| {
        Failure::other(format_args!("cannot make a folder under runs/: {error}; choose one with `--out`"))
    };
    fs::create_dir_all("runs").map_err(refuse)?;
    let mut number = 0;
    loop {
        number += 1;
        let path = Path::new("runs").join(format!("{name}-{number}").replace(':', "-"));
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| path).map_err(refuse),
        }
    }
}
