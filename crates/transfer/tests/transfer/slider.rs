//! A system with one state, on which a round takes milliseconds.

use metarl_envs_control::{Protocol, Simulation, System};
use metarl_transfer::pilco::gaussian_process::{Data, FitSettings};
use metarl_transfer::pilco::nalgebra::{dmatrix, dvector};
use metarl_transfer::pilco::{ControllerKind, Cost, Episode, Gaussian, Pilco, Problem, Settings};
use metarl_transfer::{Compliance, Method, Source, Sources, Strategy, Transfer};

pub const HORIZON: usize = 12;
pub const SOURCE_EPISODES: usize = 5;

/// A point to bring from 1 to 0. A step moves it by gain · action + drift + ripple · sin(6 · position).
#[derive(Clone, Copy)]
pub struct Slider {
    pub gain: f64,
    pub drift: f64,
    pub ripple: f64,
}

pub const USUAL: Slider = Slider { gain: 0.3, drift: 0.0, ripple: 0.08 };
pub const DRIFTING: Slider = Slider { drift: 0.1, ..USUAL };
pub const SMOOTH: Slider = Slider { ripple: 0.0, ..USUAL };
pub const REVERSED: Slider = Slider { gain: -0.3, drift: 0.0, ripple: -0.08 };

impl System for Slider {
    type State = [f64; 1];
    type Control = [f64; 1];

    fn protocol(&self) -> Protocol<[f64; 1]> {
        Protocol {
            step_seconds: 1.0,
            episode_steps: HORIZON,
            max_control: 1.0,
            start_mean: [1.0],
            start_std: 0.05,
            noise_std: [0.002],
            reward_widths: &[0.5],
        }
    }

    fn derivative(&self, [position]: [f64; 1], &[action]: &[f64; 1]) -> [f64; 1] {
        [self.gain * action + self.drift + self.ripple * (6.0 * position).sin()]
    }

    fn advance(&self, state: [f64; 1], action: &[f64; 1], _: f64) -> [f64; 1] {
        [state[0] + self.derivative(state, action)[0]]
    }

    fn squared_distance(&self, [position]: [f64; 1]) -> f64 {
        position.powi(2)
    }
}

impl Slider {
    pub fn environment(self) -> Simulation<Self> {
        Simulation::new(self)
    }

    /// A run of plain PILCO.
    pub fn learn(self, seed: u64, episodes: usize) -> Pilco {
        let mut run = fresh(seed);
        for _ in 0..episodes {
            run.round(&mut self.environment()).unwrap();
        }
        run
    }

    /// Random episodes that cover the inputs, and then one with a learned controller.
    pub fn source(self) -> Source {
        let mut run = fresh(100);
        for _ in 1..SOURCE_EPISODES {
            run.run_episode(&mut self.environment()).unwrap();
        }
        run.round(&mut self.environment()).unwrap();
        Source::new(&run).unwrap()
    }

    /// The transitions of one random episode.
    pub fn sample(self) -> Data {
        self.learn(0, 1).data().unwrap()
    }

    /// A run with this system as the target.
    pub fn transfer<S: Strategy>(
        self,
        sources: impl Into<Sources>,
        strategy: S,
        episodes: usize,
    ) -> Transfer<S> {
        let mut transfer = Transfer::new(fresh(0), sources, strategy).unwrap();
        for _ in 0..episodes {
            transfer.round(&mut self.environment()).unwrap();
        }
        transfer
    }
}

pub fn problem() -> Problem {
    Problem {
        start: Gaussian::isotropic(&[1.0], 0.05),
        horizon: HORIZON,
        discount: 1.0,
        angles: vec![],
        model_inputs: vec![0],
        policy_inputs: vec![0],
        max_action: vec![1.0],
        cost: Cost { target: dvector![0.0], weight: dmatrix![1.0], widths: vec![0.5], exploration: 0.0 },
    }
}

pub fn settings() -> Settings {
    Settings { controller: ControllerKind::Linear, line_searches: 15, ..Settings::default() }
}

pub fn fresh(seed: u64) -> Pilco {
    Pilco::new(problem(), settings(), seed).unwrap()
}

/// A run of single steps, each given as (position, action, change).
pub fn recorded(steps: impl Iterator<Item = [f64; 3]>) -> Pilco {
    // From a single start, a fit can take the ripples for noise.
    let fit = FitSettings { restarts: 10, ..FitSettings::default() };
    let mut run = Pilco::new(problem(), Settings { fit, ..settings() }, 0).unwrap();
    for [position, action, change] in steps {
        let mut episode = Episode::starting_at(&[position]);
        episode.push(&[action], &[position + change]);
        run.add_episode(episode).unwrap();
    }
    run
}

pub fn sources(systems: &[Slider]) -> Sources {
    Sources::new(systems.iter().map(|system| system.source()).collect(), Compliance::Model).unwrap()
}

pub fn method(name: &str) -> Method {
    name.parse().unwrap()
}

/// Everything about a value, to the last bit.
pub fn saved(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap()
}
