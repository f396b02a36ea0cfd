use std::time::Instant;

use metarl_core::{Rng, Seed, Split, Task, TaskDistribution};
use metarl_envs_metaworld::{Benchmark, Expert, Problem, SPEC, Suite};
use rand::RngExt;
use rayon::prelude::*;

use super::failure::Result;
use super::output;
use super::progress::Progress;
use super::threads::Threads;

#[derive(clap::Args)]
pub struct Args {
    /// The problem, such as door-close-v3
    #[arg(long)]
    problem: Problem,
    /// What chooses the actions
    #[arg(long, ignore_case = true)]
    policy: Policy,
    /// Episodes of 500 steps, which take the problem's 50 variations in turn
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    episodes: u32,
    /// Picks the variations and the random actions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A policy that needs no training.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Policy {
    /// Uniform random actions
    Random,
    /// The problem's scripted expert
    Expert,
}

pub struct Episode {
    pub actions: Vec<[f32; SPEC.action_size]>,
    /// The index of the first step that solved the task.
    pub first_success: Option<usize>,
    pub total_reward: f64,
}

#[derive(serde::Serialize)]
struct Summary {
    success: f64,
    mean_return: f64,
    steps_per_second: f64,
}

pub fn run(args: &Args) -> Result<()> {
    args.threads.start()?;
    let suite = Suite::new(Benchmark::Mt1(args.problem), args.seed)?;
    let (tasks, episodes) = (suite.tasks(Split::Train), args.episodes as usize);

    let (progress, start) = (Progress::new("episodes", 0, episodes), Instant::now());
    let score = |index: usize| {
        let mut rng = Seed(args.seed).child(index).rng();
        let episode = args.policy.play(&suite, &tasks[index % tasks.len()], &mut rng)?;
        progress.advance("");
        Ok((f64::from(episode.first_success.is_some()), episode.total_reward))
    };
    // Summed in order afterwards, so that the result does not depend on the threads.
    let (successes, returns): (Vec<f64>, Vec<f64>) =
        (0..episodes).into_par_iter().map(score).collect::<Result<_>>()?;
    drop(progress);

    let summary = Summary {
        success: successes.iter().sum::<f64>() / episodes as f64,
        mean_return: returns.iter().sum::<f64>() / episodes as f64,
        steps_per_second: (episodes * SPEC.episode_steps) as f64 / start.elapsed().as_secs_f64(),
    };
    if args.json {
        return output::json(&summary);
    }
    let Summary { success, mean_return, steps_per_second } = summary;
    output::line(format_args!(
        "success {success:.2}, mean return {mean_return:.1}, {steps_per_second:.0} steps/s"
    ))
}

impl Policy {
    /// One whole episode of a task, whose goal must be visible.
    pub fn play(self, suite: &Suite, task: &Task, rng: &mut Rng) -> Result<Episode> {
        let mut environment = suite.build(task)?;
        let mut expert = Expert::new(suite.variation(task)?.problem());
        let mut observation = [0.0; SPEC.observation_size];
        environment.reset(rng, &mut observation)?;

        let mut episode = Episode { actions: Vec::new(), first_success: None, total_reward: 0.0 };
        for index in 0..SPEC.episode_steps {
            let action = match self {
                Self::Random => std::array::from_fn(|_| rng.random_range(-1.0..=1.0)),
                Self::Expert => expert.act(&observation)?,
            };
            let step = environment.step(&action, &mut observation)?;
            episode.actions.push(action);
            episode.first_success = episode.first_success.or(step.success.then_some(index));
            episode.total_reward += f64::from(step.reward);
        }
        Ok(episode)
    }
}
