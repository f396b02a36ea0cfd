//! PILCO on a system of your own, driven step by step as hardware would be.
//!
//! The rig is a ball on a beam whose tilt we command. The ball must roll from −0.5 m to rest at 0.3 m.
//!
//! `cargo run --release -p metarl-pilco --example own_system -- [controller.json]`
#![expect(clippy::print_stdout, reason = "an example reports its results")]

use metarl_core::{Rng, Seed};
use metarl_pilco::nalgebra::{dmatrix, dvector};
use metarl_pilco::{ControllerKind, Cost, Episode, Gaussian, Pilco, Problem, Result, Settings};
use rand::RngExt;

const STEPS: usize = 30;
const MAX_TILT: f64 = 0.2;
const START: f64 = -0.5;
const GOAL: f64 = 0.3;

/// Stands in for the hardware. PILCO sees only the episode that it returns.
fn run_rig(rng: &mut Rng, mut policy: impl FnMut(&[f64]) -> Result<Vec<f64>>) -> Result<Episode> {
    let (mut position, mut speed) = (START + rng.random_range(-0.03..0.03), 0.0);
    let mut measure = |state: [f64; 2]| state.map(|value| value + rng.random_range(-0.003..0.003));
    let mut observation = measure([position, speed]);
    let mut episode = Episode::starting_at(&observation);
    for _ in 0..STEPS {
        let tilt = policy(&observation)?;
        speed += 0.1 * (7.0 * tilt[0].sin() - 0.4 * speed * f64::abs(speed));
        position += 0.1 * speed;
        observation = measure([position, speed]);
        episode.push(&tilt, &observation);
    }
    Ok(episode)
}

fn main() -> Result<()> {
    let problem = Problem {
        start: Gaussian::isotropic(&[START, 0.0], 0.02),
        horizon: STEPS,
        discount: 1.0,
        angles: vec![],
        // The beam is the same everywhere, so the model needs only the speed.
        model_inputs: vec![1],
        policy_inputs: vec![0, 1],
        max_action: vec![MAX_TILT],
        cost: Cost {
            target: dvector![GOAL, 0.0],
            weight: dmatrix![1.0, 0.0; 0.0, 0.0],
            widths: vec![0.1, 0.5],
            exploration: 0.0,
        },
    };
    let mut pilco =
        Pilco::new(problem, Settings { controller: ControllerKind::Linear, ..Settings::default() }, 0)?;

    let (mut rig_noise, mut dice) = (Seed(0).rng(), Seed(1).rng());
    pilco.add_episode(run_rig(&mut rig_noise, |_| Ok(vec![dice.random_range(-MAX_TILT..MAX_TILT)]))?)?;

    let path = std::env::args().nth(1).unwrap_or("controller.json".into());
    for round in 1..=3 {
        let plan = pilco.improve()?;
        plan.controller.save(&path)?;
        let episode = run_rig(&mut rig_noise, |observation| plan.controller.act(observation))?;
        let ([low, _, high], end) = (plan.forecast.band(0)[STEPS - 1], episode.observations[STEPS][0]);
        println!("round {round}: forecast to end in {low:.3} to {high:.3} m, and ended at {end:.3} m");
        pilco.add_episode(episode)?;
    }
    println!("The goal is {GOAL} m. `Controller::load` reads the controller from {path}.");
    Ok(())
}
