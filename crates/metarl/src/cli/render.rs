use std::fs;
use std::path::PathBuf;

use metarl_core::{Seed, Split, TaskDistribution};
use metarl_envs_metaworld::{Benchmark, Clip, Problem, Renderer, SPEC, Suite, Variation};

use super::failure::{Failure, Result};
use super::output;
use super::rollout::Policy;
use super::threads::Threads;

/// The steps that a clip goes on for after its success: three quarters of a second.
const STEPS_AFTER_SUCCESS: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// What chooses the actions
    #[arg(long, ignore_case = true)]
    policy: Policy,
    /// The problem, such as door-close-v3
    #[arg(long)]
    problem: Problem,
    /// The GIF to write
    #[arg(long, value_name = "FILE.gif")]
    out: PathBuf,
    /// Picks the variation
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// The width of a clip in pixels; its height is three quarters of that
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = clap::value_parser!(u16).range(64..=2048))]
    width: u16,
}

pub fn run(args: &Args) -> Result<()> {
    args.threads.start()?;
    let suite = Suite::new(Benchmark::Mt1(args.problem), args.seed)?;
    let task = &suite.tasks(Split::Train)[0];
    let mut episode = args.policy.play(&suite, task, &mut Seed(args.seed).rng())?;
    episode
        .actions
        .truncate(episode.first_success.map_or(SPEC.episode_steps, |step| step + STEPS_AFTER_SUCCESS));
    let clip = Clip { caption: args.problem.name(), actions: episode.actions.as_flattened() };
    write_gif(args, suite.variation(task)?, &[clip])
}

/// Draws in memory first, so that a failure leaves an earlier file as it was.
fn write_gif(args: &Args, variation: Variation, clips: &[Clip]) -> Result<()> {
    let mut gif = Vec::new();
    Renderer::new(variation, args.width, args.width / 4 * 3)?.write_gif(clips, &mut gif)?;
    let path = args.out.display();
    fs::write(&args.out, gif)
        .map_err(|error| Failure::bad_input(format_args!("cannot write {path}: {error}")))?;
    output::note(format_args!("wrote {path}"));
    Ok(())
}
