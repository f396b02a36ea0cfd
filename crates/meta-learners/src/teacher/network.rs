use std::ops::Range;

use metarl_core::{Features, PolicyWeights, Result, Spec, check};
use metarl_nn::{Activation, Layout, Mlp, Output, Tape};
use metarl_policy_gradient::{Actor, FrozenActor, Heads};

use super::TeacherShape;
use super::memory::Memory;
use crate::Archive;

/// What a teacher's file has in place of a method's name, since it serves three.
pub(super) const KIND: &str = "teacher";
/// The length of the random code that tells the critic which problem it is looking at.
pub(super) const PROBLEM_CODE_SIZE: usize = 8;

/// A teacher's policy, and the critic that is needed only to train it.
///
/// The critic reads the policy's input, then the latest shaped reward and the problem's code. The policy
/// never sees those two.
#[derive(Debug, Clone)]
pub(super) struct Network {
    pub(super) layout: Layout,
    pub(super) features: Features,
    pub(super) spec: Spec,
    /// As a lifetime begins.
    pub(super) memory: Memory,
    pub(super) critic: Mlp,
    shape: TeacherShape,
    actor: Actor,
    /// How many of the weights, from the first, are the policy's.
    actor_size: usize,
}

impl Network {
    pub(super) fn new(shape: &TeacherShape, features: Features, spec: &Spec) -> Result<Self> {
        shape.check()?;
        let memory = Memory::new(shape.remembered.min(spec.observation_size));
        let (mut layout, inputs) = (Layout::default(), spec.observation_size + memory.input_size());
        let actor = Actor::new(&mut layout, &Spec { observation_size: inputs, ..*spec }, &shape.hidden)?;
        let (actor_size, hidden) = (layout.size(), (&shape.hidden[..], Activation::Tanh));
        let critic = Mlp::new(&mut layout, "value", inputs + 1 + PROBLEM_CODE_SIZE, hidden, Output::value())?;
        Ok(Self { layout, features, memory, shape: shape.clone(), spec: *spec, critic, actor, actor_size })
    }

    /// The network that a saved model describes.
    pub(super) fn saved_in(model: &Archive) -> crate::Result<Self> {
        Ok(Self::new(&model.fact("teacher")?, model.fact("features")?, &model.fact("spec")?)?)
    }

    /// A model that describes itself.
    pub(super) fn model(&self, weights: &[f32]) -> crate::Result<Archive> {
        Archive::of_weights(&self.layout, weights)?
            .with_fact("method", KIND)?
            .with_fact("teacher", &self.shape)?
            .with_fact("features", &self.features)?
            .with_fact("spec", self.spec)
    }

    /// The weights of a saved model of this same network.
    pub(super) fn weights_in(&self, model: &Archive) -> crate::Result<Vec<f32>> {
        model.expect_fact("method", KIND)?;
        let is_same = model.fact::<Features>("features")? == self.features;
        check::require(is_same, "features", "must stay those that the teacher was trained on")?;
        model.weights(&self.layout)
    }

    /// The values that the policy reads.
    pub(super) fn policy_inputs(&self) -> usize {
        self.spec.observation_size + self.memory.input_size()
    }

    pub(super) fn policy(&self, weights: &[f32]) -> Result<FrozenActor> {
        self.actor.freeze(weights)
    }

    /// The policy with an empty memory, as a learner can take it over: the first layer loses the rows that
    /// only ever meet zeros.
    pub(super) fn start(&self, weights: &[f32]) -> PolicyWeights {
        let Range { start: kept, end: rest } = self.memory_weights();
        PolicyWeights {
            spec: self.spec,
            features: self.features.clone(),
            hidden: self.shape.hidden.clone(),
            values: [&weights[..kept], &weights[rest..self.actor_size]].concat(),
        }
    }

    /// Where the weights are through which the policy reads its memory.
    pub(super) fn memory_weights(&self) -> Range<usize> {
        let width = self.shape.hidden.first().copied().unwrap_or(self.spec.action_size);
        self.spec.observation_size * width..self.policy_inputs() * width
    }

    /// Where the policy's log-stds are.
    pub(super) fn log_stds(&self) -> Range<usize> {
        self.actor_size - self.spec.action_size..self.actor_size
    }

    /// Both networks on the tape, for rows of the critic's inputs.
    pub(super) fn forward(&self, tape: &mut Tape<'_>, inputs: &[f32]) -> Result<Heads> {
        let (columns, seen) = (self.critic.input_size(), self.policy_inputs());
        let visible = inputs.chunks(columns).map(|row| &row[..seen]).collect::<Vec<_>>().concat();
        let (visible, inputs) = (tape.input(visible, seen)?, tape.input(inputs, columns)?);
        Ok(Heads {
            policy: self.actor.forward(tape, visible)?,
            value: Some(self.critic.forward(tape, inputs)?),
        })
    }
}
