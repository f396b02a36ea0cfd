//! Environment steps for each CPU-second of training on the pendulum: `learner_speed ppo|sac STEPS`.
//!
//! The settings equal those of `tests/peers/learner_speed.py`, which runs this beside Stable-Baselines3.
#![allow(clippy::print_stdout)]

use cpu_time::ProcessTime;
use metarl_core::{Environment, LearnerFactory, Seed};
use metarl_envs_control::GymPendulum;
use metarl_policy_gradient::{LearnerSettings, PpoSettings, SacSettings, train};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (settings, batch_steps, steps): (_, _, usize) = match arguments.as_slice() {
        [name, steps] if name == "ppo" => {
            (LearnerSettings::Ppo(PpoSettings::default()), 2000, steps.parse()?)
        }
        [name, steps] if name == "sac" => (LearnerSettings::Sac(SacSettings::default()), 1, steps.parse()?),
        _ => return Err("usage: learner_speed ppo|sac STEPS".into()),
    };
    let (mut pendulum, mut rng) = (GymPendulum::default(), Seed(0).rng());
    let mut learner = settings.build(&pendulum.spec(), &mut rng)?;
    let (batches, start) = (steps / batch_steps, ProcessTime::now());
    train(&mut *learner, &mut pendulum, batch_steps, &mut rng)
        .take(batches)
        .try_for_each(|batch| batch.map(drop))?;
    println!("{:.0}", (batches * batch_steps) as f64 / start.elapsed().as_secs_f64());
    Ok(())
}
