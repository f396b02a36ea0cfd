//! Transfer between pendulums. The long run needs `cargo test --release -- --ignored --nocapture`.

use std::f64::consts::PI;

use metarl_envs_control::{Pendulum, Protocol, Simulation, System};
use metarl_transfer::metrics::Comparison;
use metarl_transfer::pilco::nalgebra::{DMatrix, dvector};
use metarl_transfer::pilco::{Cost, Gaussian, Pilco, Problem, Settings};
use metarl_transfer::{Source, Transfer};

use crate::slider::method;

/// The pendulum with its motor's torque and gravity multiplied by factors.
#[derive(Debug, Clone, Copy)]
struct Variant {
    motor: f64,
    gravity: f64,
}

impl System for Variant {
    type State = [f64; 2];
    type Control = [f64; 1];

    fn protocol(&self) -> Protocol<[f64; 2]> {
        Pendulum.protocol()
    }

    fn derivative(&self, state @ [_, angle]: [f64; 2], &[torque]: &[f64; 1]) -> [f64; 2] {
        let [usual, spin] = Pendulum.derivative(state, &[self.motor * torque]);
        let [falling, _] = Pendulum.derivative([0.0, angle], &[0.0]);
        [usual + (self.gravity - 1.0) * falling, spin]
    }

    fn squared_distance(&self, state: [f64; 2]) -> f64 {
        Pendulum.squared_distance(state)
    }
}

pub fn fresh(seed: u64) -> Pilco {
    let (target, weight) =
        (dvector![0.0, PI, 0.0, -1.0], DMatrix::from_diagonal(&dvector![0.0, 0.0, 1.0, 1.0]));
    let problem = Problem {
        start: Gaussian::isotropic(&[0.0; 2], 0.1),
        horizon: 40,
        discount: 1.0,
        angles: vec![1],
        model_inputs: vec![0, 2, 3],
        policy_inputs: vec![0, 2, 3],
        max_action: vec![2.5],
        cost: Cost { target, weight, widths: vec![0.5], exploration: 0.0 },
    };
    let settings = Settings { compression: 0.5, linear_correlations: true, ..Settings::default() };
    Pilco::new(problem, settings, seed).unwrap()
}

/// The returns of a run on `target` after three learning rounds.
#[expect(clippy::print_stdout, reason = "the long run reports what it measured")]
fn curve(source: &Source, target: Variant, name: &str, seed: u64) -> Vec<f64> {
    let mut transfer = Transfer::new(fresh(seed), source.clone(), method(name)).unwrap();
    for _ in 0..=3 {
        transfer.round(&mut Simulation::new(target)).unwrap();
    }
    let (returns, trials) = (transfer.run().returns(), transfer.run().trials());
    let forecasts =
        Vec::from_iter(trials.iter().flat_map(|trial| &trial.forecast).map(|plan| 40.0 - plan.total_cost));
    println!(
        "{name}, seed {seed}: returns {returns:.1?}, of which the last three were forecast as {forecasts:.1?}"
    );
    returns
}

#[test]
#[ignore = "takes about a minute"]
fn auto_shows_no_clear_loss_on_other_pendulums() {
    let mut learned = fresh(100);
    for _ in 0..4 {
        learned.round(&mut Simulation::new(Pendulum)).unwrap();
    }
    println!("source: {:.1?}", learned.returns());
    let source = Source::new(&learned).unwrap();

    let names = ["none", "qtl-bayes", "lazaric+sst", "auto"];
    let ratios = [(0.7, 1.0), (1.2, 1.5), (2.0, 0.6)].map(|(motor, gravity)| {
        let target = Variant { motor, gravity };
        let curves = names.map(|name| Vec::from_iter((0..3).map(|seed| curve(&source, target, name, seed))));
        let Comparison { methods, .. } = Comparison::new(&curves[0], &curves).unwrap();
        for (name, scores) in names.iter().zip(&methods) {
            let (total, ratio) = (scores.total_reward.value, scores.transfer_ratio);
            println!("{target:?}, {name}: total {total:.1}, ratio {ratio:.2?}");
        }
        methods[3].transfer_ratio
    });
    assert!(ratios.iter().all(|ratio| ratio.interval[1] >= 1.0), "{ratios:?}");
}
