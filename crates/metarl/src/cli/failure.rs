//! Why a command failed, and the exit code that says so.

use std::fmt::Display;
use std::process::ExitCode;

use super::output;

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    /// The user can fix it by changing the command or a file that it names.
    BadInput(String),
    Other(String),
}

impl Failure {
    pub fn bad_input(message: impl Display) -> Self {
        Self::BadInput(message.to_string())
    }

    pub fn other(message: impl Display) -> Self {
        Self::Other(message.to_string())
    }

    pub fn report(self) -> ExitCode {
        let (message, code) = match self {
            Self::BadInput(message) => (message, 2),
            Self::Other(message) => (message, 1),
        };
        output::note(format_args!("error: {message}"));
        ExitCode::from(code)
    }
}

impl From<metarl_core::Error> for Failure {
    fn from(error: metarl_core::Error) -> Self {
        use metarl_core::Error::{Setting, UnknownName};
        match error {
            Setting { .. } | UnknownName(_) => Self::bad_input(error),
            _ => Self::other(error),
        }
    }
}

impl From<metarl_envs_metaworld::Error> for Failure {
    fn from(error: metarl_envs_metaworld::Error) -> Self {
        metarl_core::Error::from(error).into()
    }
}
