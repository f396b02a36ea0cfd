use std::path::PathBuf;

use metarl::{Domain, Overrides, PilcoRun, PilcoSettings};

use super::failure::Result;
use super::output;
use super::progress::Progress;
use super::threads::Threads;

#[derive(clap::Args)]
pub struct Args {
    /// pendulum, cart-pole, mountain-car or rotorcraft
    #[arg(long, value_name = "D")]
    domain: Domain,
    /// The pole's mass in kg, the engine's power (1 is 100%), or quadcopter, helicopter or trainer
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    variant: Option<String>,
    /// Rounds of learning, after one random episode [default: the domain's own]
    #[arg(long, value_name = "N")]
    rounds: Option<usize>,
    /// Seeds the episodes and the searches [default: 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    #[command(flatten)]
    options: RunOptions,
}

/// The options that `pilco` and `transfer` share.
#[derive(clap::Args)]
pub struct RunOptions {
    /// A setting, such as basis_functions=50
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The run's folder [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub threads: Threads,
}

pub fn run(args: &Args) -> Result<()> {
    let flags =
        [args.rounds.map(|rounds| format!("rounds={rounds}")), args.seed.map(|seed| format!("seed={seed}"))];
    let overrides = Overrides::default().assign(&args.options.set)?.assign(flags.into_iter().flatten())?;
    let settings = PilcoSettings::resolve(args.domain, args.variant.clone(), &overrides)?;
    args.options.threads.start()?;
    let path = output::run_folder(args.options.out.as_deref(), format_args!("pilco-{}", settings.domain))?;
    drive(PilcoRun::create(path, settings)?, args.options.json)
}

/// Learns to the end, with a progress bar.
pub fn learn(run: &mut PilcoRun) -> Result<()> {
    output::note(format_args!("learning {} with PILCO, in {}", run.settings().domain, run.path().display()));
    let progress = Progress::new("episode", run.pilco().trials().len(), run.settings().rounds + 1);
    Ok(run.learn(|trial| progress.advance(&format!("return {:.1}", trial.episode.total_reward())))?)
}

/// Learns to the end, and prints the results.
pub fn drive(mut run: PilcoRun, json: bool) -> Result<()> {
    learn(&mut run)?;
    let (returns, performance, total) =
        (run.pilco().returns(), run.pilco().performance(), run.pilco().total_reward());
    if json {
        return output::json(
            &serde_json::json!({ "returns": returns, "performance": performance, "total_reward": total }),
        );
    }
    output::line(format_args!("returns {returns:.1?}\nperformance {performance:.1}, total reward {total:.1}"))
}
