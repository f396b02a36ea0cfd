//! A trained reward in a training loop of your own: load one file, and call `step`.
#![allow(clippy::print_stdout)]

use std::error::Error;

use metarl::core::statistics::mean;
use metarl::core::{Environment, Mode, Seed, SparseReward, Split, TaskDistribution};
use metarl::envs_control::PointGoal;
use metarl::meta_learners::{Executor, LearnedSignal};
use metarl::nn::Gaussian;
use metarl::{Method, Overrides, Run, Settings};

/// Thirty episodes of REINFORCE on a constant action. Tells whether the last one succeeded.
fn adapt(
    environment: &mut dyn Environment,
    signal: &mut LearnedSignal,
    seed: Seed,
) -> Result<bool, Box<dyn Error>> {
    let (limit, mut rng) = (environment.spec().episode_steps, seed.rng());
    let (mut favourite, mut baseline, mut succeeded) = ([0.0; 2], None, false);
    for _ in 0..30 {
        let (mut observation, mut next, mut action) = ([0.0; 2], [0.0; 2], [0.0; 2]);
        let mut sparse = SparseReward::new(limit);
        environment.reset(&mut rng, &mut observation)?;
        succeeded = false;
        for index in 1..=limit {
            Gaussian { mean: &favourite, log_std: &[0.0] }.draw(Mode::Sampled, &mut rng, &mut action)?;
            let step = environment.step(&action, &mut next)?;
            let ended = index == limit;
            let reward = signal.step(&observation, &action, sparse.step(step.success, ended), ended)?;

            let average = baseline.get_or_insert(reward);
            (0..2).for_each(|axis| {
                favourite[axis] += 0.1 * (reward - *average) * (action[axis] - favourite[axis])
            });
            *average += 0.2 * (reward - *average);
            (observation, succeeded) = (next, succeeded || step.success);
        }
    }
    Ok(succeeded)
}

fn main() -> Result<(), Box<dyn Error>> {
    // The same as `metarl train intrinsic-reward --benchmark point-goal --preset quick --updates 40`.
    let folder = tempfile::tempdir()?;
    let overrides =
        Overrides::default().assign(["benchmark.name=point-goal", "preset=quick", "outer.updates=40"])?;
    Run::create(&folder, Settings::resolve(Method::IntrinsicReward, &overrides)?, &Executor::default())?
        .train(|_| {})?;

    let mut signal = LearnedSignal::load(folder.path().join("best.safetensors"))?;
    let (family, mut successes) = (PointGoal::new(0), Vec::new());
    for (index, task) in family.tasks(Split::Test).iter().cycle().take(500).enumerate() {
        signal.reset();
        successes.push(adapt(&mut *family.build(task)?, &mut signal, Seed(0).child(index))?);
    }
    let success = mean(successes);
    println!("test success after 30 episodes: {success:.2}, where random actions score 0.04");
    assert!(success > 0.15);
    Ok(())
}
