//! Measures how soon ML45 is ready, what 1,000 environments weigh, and how a batch scales.
//!
//! `cargo run --release -p metarl-envs-metaworld --example batch_speed`

#![expect(clippy::print_stdout, reason = "this is a command")]

use std::error::Error;
use std::time::Instant;

use metarl_core::{Seed, Split, Task, TaskDistribution};
use metarl_envs_metaworld::{Batch, Benchmark, Outcome, SPEC, Suite, Transitions, VARIATIONS};
use rand::RngExt;
use rayon::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let suite = Suite::new(Benchmark::Ml45, 0)?;
    let tasks = suite.tasks(Split::Train);
    let mut batch = batch_of(&suite, tasks.iter().step_by(VARIATIONS).collect())?;
    println!("ML45, with an environment of each problem, is ready in {:.2?}", start.elapsed());

    let mut one_thread = None;
    for threads in 1..=rayon::current_num_threads() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let rate = pool.install(|| steps_per_second(&mut batch, 2 * SPEC.episode_steps))?;
        println!(
            "{threads} threads: {rate:.0} steps/s, {:.2} times one",
            rate / *one_thread.get_or_insert(rate)
        );
    }

    let mut batch = batch_of(&suite, (0..1000).map(|index| &tasks[index * tasks.len() / 1000]).collect())?;
    steps_per_second(&mut batch, 50)?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    println!("peak memory with 1,000 live environments: {}", peak.trim());
    Ok(())
}

fn batch_of(suite: &Suite, tasks: Vec<&Task>) -> metarl_envs_metaworld::Result<Batch> {
    Ok(Batch::new(tasks.into_par_iter().map(|task| suite.environment(task)).collect::<Result<_, _>>()?))
}

fn steps_per_second(batch: &mut Batch, steps: usize) -> metarl_envs_metaworld::Result<f64> {
    let count = batch.environments().len();
    let mut transitions = Transitions {
        observations: &mut vec![0.0; count * SPEC.observation_size],
        outcomes: &mut vec![Outcome::default(); count],
        ended: &mut vec![false; count],
        final_observations: &mut vec![0.0; count * SPEC.observation_size],
    };
    let (mut actions, mut rng) = (vec![0.0; count * SPEC.action_size], Seed(0).rng());
    batch.reset(transitions.observations)?;

    let start = Instant::now();
    for _ in 0..steps {
        actions.fill_with(|| rng.random_range(-1.0..=1.0));
        batch.step(&actions, &mut transitions)?;
    }
    Ok((count * steps) as f64 / start.elapsed().as_secs_f64())
}
