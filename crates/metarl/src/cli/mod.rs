//! One module for each command, and the few things that they share.

mod config;
mod eval;
mod failure;
mod list;
mod options;
mod output;
mod pilco;
mod progress;
mod ranks;
mod render;
mod replay;
mod report;
mod resume;
mod rollout;
mod scores;
mod source;
mod threads;
mod train;
mod transfer;

use self::failure::Result;

/// Reinforcement learning that reuses experience.
#[derive(clap::Parser)]
#[command(name = "metarl", version)]
pub enum Command {
    /// Meta-train a method on a benchmark
    Train(train::Args),
    /// Go on with a run that was stopped, or extend one
    Resume(resume::Args),
    /// Score a run, a model or a baseline
    Eval(eval::Args),
    /// Write one HTML page that compares runs
    Report(report::Args),
    /// Print a method's complete settings as TOML
    Config(config::Args),
    /// List the methods, benchmarks, problems and domains
    List(list::Args),
    /// Learn to control a system from a few episodes, with PILCO
    Pilco(pilco::Args),
    /// Compare ways of reusing what PILCO learned on a similar system
    Transfer(transfer::Args),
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
            Self::Train(args) => train::run(&args),
            Self::Resume(args) => resume::run(&args),
            Self::Eval(args) => eval::run(&args),
            Self::Report(args) => report::run(&args),
            Self::Config(args) => config::run(&args),
            Self::List(args) => list::run(&args),
            Self::Pilco(args) => pilco::run(&args),
            Self::Transfer(args) => transfer::run(&args),
            Self::Rollout(args) => rollout::run(&args),
            Self::Replay(args) => replay::run(&args),
            Self::Render(args) => render::run(&args),
        }?;
        ranks::leave();
        Ok(())
    }
}
