use rand::RngExt;

use crate::{Features, Result, Rng, Spec};

/// How a stochastic policy or signal picks its output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Draw from the distribution.
    Sampled,
    /// Take its mean.
    Mean,
}

/// A way of choosing actions.
pub trait Policy: Send {
    /// Writes an action and returns its log-density. The action may lie outside [−1, 1].
    fn act(&mut self, observation: &[f32], mode: Mode, rng: &mut Rng, action: &mut [f32]) -> Result<f32>;

    /// Tells the policy that its next action starts an episode. Only policies with memory need this.
    fn begin_episode(&mut self) {}

    /// Tells the policy what its last action earned. Only policies with memory need this.
    fn observe(&mut self, _reward: f32) {}
}

/// A diagonal Gaussian policy whose mean is a tanh network, as it passes from one learner to another.
#[derive(Debug, Clone, PartialEq)]
pub struct PolicyWeights {
    /// The environments that it acts in.
    pub spec: Spec,
    /// What the network reads of an observation.
    pub features: Features,
    /// The network's hidden layers.
    pub hidden: Vec<usize>,
    /// Each layer's matrix (inputs × outputs, row-major) and then its biases; last, each action's log-std.
    pub values: Vec<f32>,
}

/// Draws each value of an action uniformly from [−1, 1].
#[derive(Debug, Clone, Copy, Default)]
pub struct UniformPolicy;

impl Policy for UniformPolicy {
    fn act(&mut self, _: &[f32], mode: Mode, rng: &mut Rng, action: &mut [f32]) -> Result<f32> {
        action.fill_with(|| if mode == Mode::Sampled { rng.random_range(-1.0..=1.0) } else { 0.0 });
        Ok(-(action.len() as f32) * std::f32::consts::LN_2)
    }
}
