use std::io::Write;
use std::path::{Path, PathBuf};

use metarl::{Overrides, Weights};
use metarl_core::{Seed, Split, TaskDistribution};
use metarl_envs_metaworld::{Benchmark, Clip, Goal, Problem, Renderer, SPEC, Suite, Variation};
use metarl_meta_learners::{Purpose, write_atomically};

use super::failure::{Failure, Result};
use super::options::SettingsOptions;
use super::rollout::Policy;
use super::threads::Threads;
use super::{output, source};

/// The steps that a clip goes on for after its success: three quarters of a second.
const STEPS_AFTER_SUCCESS: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// A run folder, a model folder, ppo-sparse or ppo-shaped, to be drawn before and after it adapts
    source: Option<PathBuf>,
    /// What chooses the actions, in place of a SOURCE
    #[arg(long, ignore_case = true, conflicts_with_all = ["source", "SettingsOptions"])]
    policy: Option<Policy>,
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
    settings: SettingsOptions,
    #[command(flatten)]
    threads: Threads,
    /// The width of a clip in pixels; its height is three quarters of that
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = clap::value_parser!(u16).range(64..=2048))]
    width: u16,
}

pub fn run(args: &Args) -> Result<()> {
    output::check_destination(&args.out)?;
    args.threads.start()?;
    match (&args.source, &args.policy) {
        (Some(source), _) => draw_learner(args, source),
        (None, Some(policy)) => draw_policy(args, policy),
        (None, None) => Err(Failure::bad_input("name a SOURCE, or a `--policy`")),
    }
}

fn draw_policy(args: &Args, policy: &Policy) -> Result<()> {
    let suite = Suite::new(Benchmark::Mt1(args.problem), args.seed)?;
    let task = &suite.tasks(Split::Train)[0];
    let episode = policy.play(&suite, task, &mut Seed(args.seed).rng())?;
    let actions = &episode.actions[..clip_steps(episode.first_success).min(episode.actions.len())];
    write_gif(
        args,
        suite.variation(task)?,
        &[Clip { caption: args.problem.name(), actions: actions.as_flattened() }],
    )
}

/// A lifetime's first episode, beside its first one after adapting, on a variation that it never met.
fn draw_learner(args: &Args, source: &Path) -> Result<()> {
    let one_problem =
        Overrides::default().assign([format!("benchmark.name={}", Benchmark::Ml1(args.problem))])?;
    let model = source::open(source, Weights::Best, &args.settings, &one_problem)?;
    let benchmark = match model.settings().benchmark.name {
        metarl::Benchmark::MetaWorld(trained) if trained.goal() == Goal::Visible => {
            Benchmark::Mt1(args.problem)
        }
        metarl::Benchmark::MetaWorld(_) => Benchmark::Ml1(args.problem),
        other => {
            return Err(Failure::bad_input(format_args!(
                "only Meta-World can be drawn, and this model is for {other}"
            )));
        }
    };
    let suite = Suite::new(benchmark, args.seed)?;
    let task = &suite.tasks(Split::Validation)[0];
    let lifetime =
        model.method().live(&mut suite.environment(task)?, Purpose::Evaluate(None), Seed(args.seed))?;
    let [before, after] = [&lifetime.adaptation[0], &lifetime.last].map(|batch| {
        let episode = batch
            .trajectory
            .ends()
            .iter()
            .position(Option::is_some)
            .map_or(batch.trajectory.len(), |last| last + 1);
        let first_success = batch.outcome.sparse_rewards[..episode].iter().position(|&reward| reward > 0.0);
        &batch.trajectory.actions()[..clip_steps(first_success).min(episode) * SPEC.action_size]
    });
    write_gif(
        args,
        suite.variation(task)?,
        &[Clip { caption: "before", actions: before }, Clip { caption: "after", actions: after }],
    )
}

fn clip_steps(first_success: Option<usize>) -> usize {
    first_success.map_or(SPEC.episode_steps, |step| step + STEPS_AFTER_SUCCESS)
}

fn write_gif(args: &Args, variation: Variation, clips: &[Clip]) -> Result<()> {
    let mut gif = Vec::new();
    Renderer::new(variation, args.width, args.width / 4 * 3)?.write_gif(clips, &mut gif)?;
    write_atomically(&args.out, |file| file.write_all(&gif))?;
    output::note(format_args!("wrote {}", args.out.display()));
    Ok(())
}
