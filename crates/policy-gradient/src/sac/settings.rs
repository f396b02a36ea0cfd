use metarl_core::{Result, check};
use metarl_nn::check_hidden;
use serde::{Deserialize, Serialize};

use crate::MAX_MINIBATCH;

const MAX_CAPACITY: usize = 100_000_000;

/// The settings of [`Sac`](crate::Sac).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SacSettings {
    /// The hidden ReLU layers of the actor, and of each critic.
    pub hidden: Vec<usize>,
    /// Adam's step size, for the actor, the critics and the temperature.
    pub learning_rate: f32,
    /// γ
    pub discount: f32,
    /// Transitions behind one gradient.
    pub minibatch_size: usize,
    /// Gradient steps for each step in the environment.
    pub replay_ratio: f32,
    /// The most transitions kept.
    pub capacity: usize,
    /// Steps that are only stored, before learning starts.
    pub warmup_steps: usize,
    /// τ: how far the target critics move towards the critics at each gradient step.
    pub target_rate: f32,
    /// The first weight of the entropy bonus, which is then tuned to give an entropy of −1 a dimension.
    pub initial_temperature: f32,
}

impl Default for SacSettings {
    fn default() -> Self {
        Self {
            hidden: vec![64, 64],
            learning_rate: 1e-3,
            discount: 0.99,
            minibatch_size: 256,
            replay_ratio: 1.0,
            capacity: 1_000_000,
            warmup_steps: 100,
            target_rate: 0.005,
            initial_temperature: 1.0,
        }
    }
}

impl SacSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check_hidden("hidden", &self.hidden)?;
        check::positive("learning_rate", self.learning_rate)?;
        check::fraction("discount", self.discount)?;
        check::within("minibatch_size", self.minibatch_size, 1..=MAX_MINIBATCH)?;
        check::within("replay_ratio", self.replay_ratio, 0.0001..=100.0)?;
        check::within("capacity", self.capacity, 1..=MAX_CAPACITY)?;
        check::within("warmup_steps", self.warmup_steps, 0..=MAX_CAPACITY)?;
        check::within("target_rate", self.target_rate, 0.000_001..=1.0)?;
        check::positive("initial_temperature", self.initial_temperature)
    }
}
