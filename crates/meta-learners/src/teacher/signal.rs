use metarl_core::{Error, Features, Feedback, Result, Rng, Signal, Spec, Trajectory};
use metarl_nn::Gaussian;
use metarl_nn::vector::add_scaled;
use metarl_policy_gradient::FrozenActor;

use super::memory::Memory;
use super::network::{KIND, Network};
use crate::{Archive, Control, Purpose};

/// A target past the action's limit of 1 keeps a noisy learner at that limit. One much further out would
/// only drown the other dimensions.
const MAX_TARGET: f32 = 2.0;

/// Marks each of a learner's actions with minus its distance from the teacher's.
///
/// Unlike its square, the distance lets no state at which the learner is far off outweigh the others.
#[derive(Debug, Clone)]
pub(crate) struct TeacherSignal {
    spec: Spec,
    features: Features,
    policy: FrozenActor,
    memory: Memory,
    pub(super) remembers: bool,
    seen: Vec<f32>,
    input: Vec<f32>,
}

impl TeacherSignal {
    pub(super) fn new(network: &Network, weights: &[f32], purpose: Purpose) -> Result<Self> {
        Ok(Self {
            spec: network.spec,
            features: network.features.clone(),
            policy: network.policy(weights)?,
            memory: network.memory.clone(),
            remembers: !purpose.has(Control::NoMemory),
            seen: Vec::new(),
            input: Vec::new(),
        })
    }

    /// Whether a saved model is a teacher.
    pub(crate) fn is_in(model: &Archive) -> bool {
        model.expect_fact("method", KIND).is_ok()
    }

    pub(crate) fn load(model: &Archive) -> crate::Result<Self> {
        let network = Network::saved_in(model)?;
        Ok(Self::new(&network, &network.weights_in(model)?, Purpose::Evaluate(None))?)
    }

    /// The mark for one step, by what is known up to and including it.
    pub(crate) fn step(&mut self, observation: &[f32], action: &[f32], sparse_reward: f32) -> Result<f32> {
        self.note(observation, sparse_reward)?;
        self.mark(observation, action)
    }

    pub(crate) fn reset(&mut self) {
        self.memory.forget();
    }

    pub(super) fn note(&mut self, observation: &[f32], sparse_reward: f32) -> Result<()> {
        self.spec.check_observation(observation)?;
        Error::check_finite("observation", observation)?;
        Error::check_finite("reward", &[sparse_reward])?;
        if self.remembers && sparse_reward != 0.0 {
            self.features.apply(observation, &mut self.seen)?;
            self.memory.note(&self.seen, sparse_reward);
        }
        Ok(())
    }

    /// What the teacher would do, with `offsets` added to its first features.
    pub(super) fn choice(&mut self, observation: &[f32], offsets: &[f32]) -> Result<Gaussian<'_>> {
        self.features.apply(observation, &mut self.seen)?;
        self.input.clear();
        self.memory.write_input(&self.seen, &mut self.input);
        add_scaled(&mut self.input, 1.0, offsets);
        self.policy.distribution(&self.input)
    }

    fn mark(&mut self, observation: &[f32], action: &[f32]) -> Result<f32> {
        self.spec.check_action(action)?;
        let targets = self.choice(observation, &[])?.mean.iter();
        let misses =
            targets.zip(action).map(|(target, action)| target.clamp(-MAX_TARGET, MAX_TARGET) - action);
        Ok(-misses.map(|miss| miss * miss).sum::<f32>().sqrt())
    }
}

impl<F: Feedback> Signal<F> for TeacherSignal {
    fn emit(&mut self, trajectory: &Trajectory, _: &mut Rng) -> Result<F> {
        // The learner hears nothing before the batch ends, so its first steps can be marked by how it ended.
        trajectory.steps().try_for_each(|step| self.note(step.observation, step.reward))?;
        let marks = trajectory.steps().map(|step| self.mark(step.observation, step.action));
        marks.collect::<Result<Vec<_>>>().map(F::from)
    }
}
