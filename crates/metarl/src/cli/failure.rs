//! Why a command failed, and the exit code that says so.

use std::fmt::Display;
use std::process::ExitCode;

use super::output;

pub type Result<T> = std::result::Result<T, Failure>;

/// The exit code after Ctrl-C, by the shells' convention.
pub const INTERRUPTED: u8 = 130;

pub enum Failure {
    /// The user can fix it by changing the command or a file that it names.
    BadInput(String),
    Other(String),
    /// The user pressed Ctrl-C.
    Interrupted(String),
}

impl Failure {
    pub fn bad_input(message: impl Display) -> Self {
        Self::BadInput(message.to_string())
    }

    pub fn other(message: impl Display) -> Self {
        Self::Other(message.to_string())
    }

    /// Adds what the user should also know.
    pub fn and(mut self, more: impl Display) -> Self {
        let (Self::BadInput(message) | Self::Other(message) | Self::Interrupted(message)) = &mut self;
        *message += &format!("; {more}");
        self
    }

    pub fn report(self) -> ExitCode {
        let (message, code) = match self {
            Self::BadInput(message) => (format!("error: {message}"), 2),
            Self::Other(message) => (format!("error: {message}"), 1),
            Self::Interrupted(message) => (message, INTERRUPTED),
        };
        output::alert(message);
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

impl From<metarl_meta_learners::Error> for Failure {
    fn from(error: metarl_meta_learners::Error) -> Self {
        use metarl_meta_learners::Error::{Busy, Core, Interrupted, Load};
        match error {
            Core(error) => error.into(),
            Load { .. } | Busy(_) => Self::bad_input(error),
            Interrupted => Self::Interrupted(error.to_string()),
            _ => Self::other(error),
        }
    }
}

impl From<metarl_pilco::Error> for Failure {
    fn from(error: metarl_pilco::Error) -> Self {
        use metarl_pilco::Error::{Core, Format, Mismatch, Numerics};
        use metarl_pilco::gaussian_process::Error::Setting as ModelSetting;
        match error {
            Core(error) => error.into(),
            Numerics(ModelSetting { .. }) | Mismatch { .. } | Format { .. } => Self::bad_input(error),
            _ => Self::other(error),
        }
    }
}

impl From<metarl_transfer::Error> for Failure {
    fn from(error: metarl_transfer::Error) -> Self {
        match error {
            metarl_transfer::Error::Pilco(error) => error.into(),
            _ => Self::bad_input(error),
        }
    }
}

impl From<metarl::Error> for Failure {
    fn from(error: metarl::Error) -> Self {
        match error {
            metarl::Error::Learning(error) => error.into(),
            metarl::Error::Pilco(error) => error.into(),
            metarl::Error::Transfer(error) => error.into(),
            _ => Self::bad_input(error),
        }
    }
}

impl From<metarl_envs_metaworld::Error> for Failure {
    fn from(error: metarl_envs_metaworld::Error) -> Self {
        metarl_core::Error::from(error).into()
    }
}
