use metarl_core::{Error, Feedback, Mode, Result, Reward, Rng, Seed, Signal, Spec, Trajectory, check};
use metarl_nn::Activation;
use serde::{Deserialize, Serialize};

use crate::recurrent::{Interface, Network, Record, Session};
use crate::{AgentSettings, Archive, Control, Purpose};

/// These bring the rare non-zero inputs up to where the encoder notices them.
const SPARSE_REWARD_GAIN: f32 = 3.0;
const EPISODE_START_GAIN: f32 = 2.0;

/// The method's name in a saved model.
pub(super) fn method_name<F: Feedback>() -> &'static str {
    if F::IS_ADVANTAGE { "learned-advantage" } else { "intrinsic-reward" }
}

/// What the agent reads at each step: observation, action, the action's density if `density` is on,
/// reward, whether an episode starts, and its own last output.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs {
    observation_size: usize,
    action_size: usize,
    density: bool,
    reward_gain: f32,
}

impl Inputs {
    pub(super) fn new(spec: &Spec, density: bool, reward: Reward) -> Self {
        let reward_gain = if reward == Reward::Shaped { 1.0 } else { SPARSE_REWARD_GAIN };
        Self { observation_size: spec.observation_size, action_size: spec.action_size, density, reward_gain }
    }

    pub(super) fn interface(&self) -> Interface {
        let scalars = 3 + usize::from(self.density);
        let inputs = self.observation_size + self.action_size + scalars;
        Interface { inputs, scalars, outputs: 1, squash: Activation::Arctan }
    }
}

/// A recurrent agent, part-way through watching one learner on one task.
#[derive(Debug, Clone)]
pub(crate) struct RecurrentSignal {
    session: Session,
    inputs: Inputs,
    purpose: Purpose,
    previous: f32,
    episode_starts: bool,
    row: Vec<f32>,
}

impl RecurrentSignal {
    pub(super) fn new(session: Session, inputs: Inputs, purpose: Purpose) -> Self {
        Self { session, inputs, purpose, previous: 0.0, episode_starts: false, row: Vec::new() }
    }

    /// The agent in a saved model, which must have been trained to give `F`.
    pub(crate) fn load<F: Feedback>(model: &Archive) -> crate::Result<Self> {
        model.expect_fact("method", method_name::<F>())?;
        let (inputs, purpose) = (model.fact::<Inputs>("inputs")?, Purpose::Evaluate(None));
        let network = Network::new(&model.fact::<AgentSettings>("agent")?, inputs.interface())?;
        Ok(Self::new(Session::new(&network, &model.weights(&network.layout)?, purpose)?, inputs, purpose))
    }

    pub(crate) fn refuse_density_input(&self) -> Result<()> {
        let reason = "is on in this model, so it needs each action's log-density: call `step_with_density`";
        check::require(!self.inputs.density, "density_input", reason)
    }

    /// One step of a loaded agent, which gives its mean and so draws nothing.
    pub(crate) fn step(
        &mut self,
        observation: &[f32],
        action: &[f32],
        log_density: f32,
        sparse_reward: f32,
        episode_ended: bool,
    ) -> Result<f32> {
        self.read(observation, action, log_density, sparse_reward)?;
        self.answer(episode_ended, &mut Seed(0).rng())
    }

    pub(crate) fn reset(&mut self) {
        self.session.forget();
        (self.previous, self.episode_starts) = (0.0, false);
    }

    pub(super) fn finish(self) -> Result<Record> {
        self.session.finish()
    }

    fn read(&mut self, observation: &[f32], action: &[f32], log_density: f32, reward: f32) -> Result<()> {
        Error::check_length("observation", self.inputs.observation_size, observation.len())?;
        Error::check_length("action", self.inputs.action_size, action.len())?;
        let episode_start = if self.episode_starts { EPISODE_START_GAIN } else { 0.0 };
        let previous = if self.purpose.has(Control::NoMemory) { 0.0 } else { self.previous };
        observation.clone_into(&mut self.row);
        self.row.extend(action);
        self.row.extend(self.inputs.density.then(|| log_density.exp()));
        self.row.extend([self.inputs.reward_gain * reward, episode_start, previous]);
        Error::check_finite("signal's input", &self.row)
    }

    fn answer(&mut self, episode_ended: bool, rng: &mut Rng) -> Result<f32> {
        let mode = if self.purpose.is_training() { Mode::Sampled } else { Mode::Mean };
        self.session.step(&self.row, mode, rng, std::slice::from_mut(&mut self.previous))?;
        self.episode_starts = episode_ended;
        Ok(self.previous)
    }
}

impl<F: Feedback> Signal<F> for RecurrentSignal {
    fn emit(&mut self, trajectory: &Trajectory, rng: &mut Rng) -> Result<F> {
        let values = trajectory.steps().map(|step| {
            self.read(step.observation, step.action, step.log_density, step.reward)?;
            self.answer(step.end.is_some(), rng)
        });
        values.collect::<Result<Vec<_>>>().map(F::from)
    }
}
