//! One module for each command, and the few things that they share.

mod failure;
mod list;
mod output;
mod progress;
mod render;
mod replay;
mod rollout;
mod threads;

use self::failure::Result;

/// Reinforcement learning that reuses experience.
#[derive(clap::Parser)]
#[command(name = "metarl", version)]
pub enum Command {
    /// List the methods, benchmarks, problems and domains
    List(list::Args),
    /// Run a random or an expert policy on a Meta-World problem
    Rollout(rollout::Args),
    /// Simulate recorded actions on a Meta-World task
    Replay(replay::Args),
    /// Draw an episode as a GIF
    Render(render::Args),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::List(args) => list::run(&args),
            Self::Rollout(args) => rollout::run(&args),
            Self::Replay(args) => replay::run(&args),
            Self::Render(args) => render::run(&args),
        }
    }
}
