//! Problems for the tests: the toolbox's own from its bundled cases, and a car, on which a round is quick.

use std::path::Path;

use metarl_envs_control::{MountainCar, Simulation, System};
use metarl_pilco::nalgebra::{dmatrix, dvector};
use metarl_pilco::{Cost, Gaussian, Problem};

use crate::case::{self, Policy};

pub fn policy(name: &str) -> Policy {
    let case = case::read(Path::new(case::BUNDLED).join(format!("policy_{name}.json"))).unwrap();
    Policy::new(&case["input"], None).unwrap()
}

pub fn car(power: f64) -> Simulation<MountainCar> {
    Simulation::new(MountainCar::with_power(power).unwrap())
}

pub fn car_problem() -> Problem {
    let protocol = MountainCar::default().protocol();
    let (target, weight) = (dvector![MountainCar::GOAL, 0.0], dmatrix![1.0, 0.0; 0.0, 0.0]);
    Problem {
        start: Gaussian::isotropic(&protocol.start_mean, protocol.start_std),
        horizon: protocol.episode_steps,
        discount: 1.0,
        angles: vec![],
        model_inputs: vec![0, 1],
        policy_inputs: vec![0, 1],
        max_action: vec![protocol.max_control],
        cost: Cost { target, weight, widths: protocol.reward_widths.into(), exploration: 0.0 },
    }
}
