use serde::{Deserialize, Serialize};

use crate::{Error, Result, Rng};

/// The sizes of an environment's observations, actions and episodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    /// Values in one observation.
    pub observation_size: usize,
    /// Values in one action. Each ranges over [−1, 1].
    pub action_size: usize,
    /// The time limit: no episode has more steps than this.
    pub episode_steps: usize,
}

impl Spec {
    /// Checks that a buffer holds exactly one observation.
    pub fn check_observation(&self, observation: &[f32]) -> Result<()> {
        Error::check_length("observation", self.observation_size, observation.len())
    }

    /// Checks that an action has the right length and only finite values.
    pub fn check_action(&self, action: &[f32]) -> Result<()> {
        Error::check_length("action", self.action_size, action.len())?;
        Error::check_finite("action", action)
    }
}

/// Why an episode ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// The task itself ended: no reward could follow.
    Terminated,
    /// The time limit cut the episode short: more reward would have followed.
    Truncated,
}

/// What one action led to, besides the next observation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// The environment's own (shaped) reward.
    pub reward: f32,
    /// Whether the task is solved in the state just reached. Sparse rewards derive from this.
    pub success: bool,
    /// Set on the last step of an episode.
    pub end: Option<End>,
}

/// One task that an agent acts in, with vector observations and continuous actions.
///
/// Observations go into the caller's buffer, so stepping never has to allocate.
pub trait Environment: Send {
    /// The sizes, which never change.
    fn spec(&self) -> Spec;

    /// Starts an episode and writes its first observation. All randomness comes from `rng`.
    fn reset(&mut self, rng: &mut Rng, observation: &mut [f32]) -> Result<()>;

    /// Applies an action, clipped to [−1, 1], and writes the next observation.
    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Step>;
}

impl<E: Environment + ?Sized> Environment for Box<E> {
    fn spec(&self) -> Spec {
        (**self).spec()
    }

    fn reset(&mut self, rng: &mut Rng, observation: &mut [f32]) -> Result<()> {
        (**self).reset(rng, observation)
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Step> {
        (**self).step(action, observation)
    }
}
