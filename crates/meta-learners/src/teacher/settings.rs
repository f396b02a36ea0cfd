use metarl_core::{Result, Reward, Spec, check};
use metarl_nn::{MAX_WIDTH, check_hidden};
use metarl_policy_gradient::MAX_EPOCHS;
use serde::{Deserialize, Serialize};

use crate::LifetimeSettings;

const MAX_EPISODES: usize = 100;
const MAX_STEPS: usize = 100_000;
const MAX_AMOUNT: f32 = 1000.0;
const MAX_MINIBATCHES: usize = 1000;

/// The settings of a [`TeacherLearner`](crate::TeacherLearner) or an [`InitAndSignal`](crate::InitAndSignal).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TeacherSettings {
    /// The teacher's shape.
    pub teacher: TeacherShape,
    /// What it does on a training task.
    pub practice: PracticeSettings,
    /// How it is updated.
    pub outer: TeacherPpoSettings,
}

impl TeacherSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check::section("teacher", self.teacher.check())?;
        check::section("practice", self.practice.check())?;
        check::section("outer", self.outer.check())
    }

    /// Checks that such a teacher can serve this `lifetime`, in environments of this `spec`.
    pub fn check_fit(&self, lifetime: &LifetimeSettings, spec: &Spec) -> Result<()> {
        let reason = "cannot be `shaped` under a teacher, which reads success from the sparse reward";
        check::require(lifetime.reward != Reward::Shaped, "lifetime.reward", reason)?;
        check_offsets("practice.offsets", &self.practice.offsets, spec)
    }
}

/// Checks a list of the largest offsets to an observation's first features.
pub(super) fn check_offsets(key: &str, offsets: &[f32], spec: &Spec) -> Result<()> {
    let reason = format_args!("may have at most the {} values of an observation", spec.observation_size);
    check::require(offsets.len() <= spec.observation_size, key, reason)?;
    offsets.iter().try_for_each(|&offset| check::within(key, offset, 0.0..=MAX_AMOUNT))
}

/// The sizes of a teacher.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeacherShape {
    /// The hidden layers of its policy, and of the critic that trains it.
    pub hidden: Vec<usize>,
    /// How many of the first features it remembers of a success or a failure, if there are that many.
    pub remembered: usize,
}

impl Default for TeacherShape {
    fn default() -> Self {
        Self { hidden: vec![64, 64], remembered: 8 }
    }
}

impl TeacherShape {
    pub(super) fn check(&self) -> Result<()> {
        check_hidden("hidden", &self.hidden)?;
        check::within("remembered", self.remembered, 1..=MAX_WIDTH)
    }
}

/// A teacher's visit to one training task. No learner takes part, and an episode ends at its first success.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PracticeSettings {
    /// Episodes in a visit. Those after a success train the use of memory.
    pub episodes: usize,
    /// A time limit, if it is shorter than the environment's own.
    pub episode_steps: usize,
    /// For how many steps each action is held.
    pub hold_steps: usize,
    /// The longest drift in a random direction at an episode's start, which takes the teacher to where
    /// untrained learners go.
    pub drift_steps: usize,
    /// For each of the first features, the largest random offset that it gets throughout a visit. Offsets
    /// keep the teacher from learning the few training tasks by heart, and make it search.
    pub offsets: Vec<f32>,
    /// The share of visits that get them. The others keep a teacher trusting what it sees.
    pub offset_share: f32,
    /// A problem's offsets start at 0, and grow while more than this of their visits' first episodes succeed.
    pub target_success: f32,
    /// What a success is worth, beside the rise of asinh(shaped reward) on the way there.
    pub success_bonus: f32,
}

impl Default for PracticeSettings {
    fn default() -> Self {
        Self {
            episodes: 2,
            episode_steps: 250,
            hold_steps: 2,
            drift_steps: 20,
            offsets: Vec::new(),
            offset_share: 0.5,
            target_success: 0.7,
            success_bonus: 3.0,
        }
    }
}

impl PracticeSettings {
    fn check(&self) -> Result<()> {
        check::within("episodes", self.episodes, 2..=MAX_EPISODES)?;
        check::within("episode_steps", self.episode_steps, 1..=MAX_STEPS)?;
        check::within("hold_steps", self.hold_steps, 1..=MAX_STEPS)?;
        check::within("drift_steps", self.drift_steps, 0..=self.episode_steps - 1)?;
        check::fraction("offset_share", self.offset_share)?;
        check::fraction("target_success", self.target_success)?;
        check::within("success_bonus", self.success_bonus, 0.0..=MAX_AMOUNT)
    }
}

/// The settings of the PPO that trains a teacher.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TeacherPpoSettings {
    /// Adam's step size at the start.
    pub learning_rate: f32,
    /// Over this many updates the step size falls linearly to a tenth, and there it stays.
    pub decay_updates: usize,
    /// The most passes over an update's samples.
    pub epochs: usize,
    /// Adam steps in each pass.
    pub minibatches: usize,
    /// No further epoch starts after one whose KL estimate exceeds this. Infinity never stops.
    pub target_kl: f32,
    /// How far a probability ratio may move from 1 and still be rewarded.
    pub clip: f32,
    /// The weight of the entropy bonus.
    pub entropy_weight: f32,
    /// After each update, the policy's standard deviations are raised to this if they are below it.
    pub min_std: f32,
    /// The share that the weights which read the memory lose at each update, falling as the step size does.
    /// Left alone they gather noise, which spoils a precise skill as soon as anything is remembered.
    pub memory_decay: f32,
    /// γ, from one held action to the next.
    pub discount: f32,
    /// λ, likewise.
    pub trace_decay: f32,
}

impl Default for TeacherPpoSettings {
    fn default() -> Self {
        Self {
            learning_rate: 1e-3,
            decay_updates: 100,
            epochs: 5,
            minibatches: 8,
            target_kl: 0.03,
            clip: 0.2,
            entropy_weight: 0.007,
            min_std: 0.0,
            memory_decay: 0.02,
            discount: 0.985,
            trace_decay: 0.9,
        }
    }
}

impl TeacherPpoSettings {
    fn check(&self) -> Result<()> {
        check::positive("learning_rate", self.learning_rate)?;
        check::within("decay_updates", self.decay_updates, 1..=usize::MAX)?;
        check::within("epochs", self.epochs, 1..=MAX_EPOCHS)?;
        check::within("minibatches", self.minibatches, 1..=MAX_MINIBATCHES)?;
        check::limit("target_kl", self.target_kl)?;
        check::limit("clip", self.clip)?;
        check::fraction("entropy_weight", self.entropy_weight)?;
        check::fraction("min_std", self.min_std)?;
        check::fraction("memory_decay", self.memory_decay)?;
        check::fraction("discount", self.discount)?;
        check::fraction("trace_decay", self.trace_decay)
    }
}
