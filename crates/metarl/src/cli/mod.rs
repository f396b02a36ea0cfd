//! One module for each command, and the few things that they share.

mod failure;
mod list;
mod output;
mod progress;
mod threads;

use self::failure::Result;

/// Reinforcement learning that reuses experience.
#[derive(clap::Parser)]
#[command(name = "metarl", version)]
pub enum Command {
    /// List the methods, benchmarks, problems and domains
    List(list::Args),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::List(args) => list::run(&args),
        }
    }
}
