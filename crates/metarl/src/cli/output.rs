//! Results go to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use super::failure::{Failure, Result};

/// Prints a result. A reader that has stopped listening, as `head` does, is no failure.
pub fn line(text: impl Display) -> Result<()> {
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

/// Prints a message. If stderr is gone there is nobody to tell, and the work goes on.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}
