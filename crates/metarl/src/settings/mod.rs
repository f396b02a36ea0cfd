//! The complete settings of a run: a preset, with a user's overrides on top.

mod method;
mod preset;
mod quick;
mod table;
mod thesis;
mod tuned;

use metarl_core::{Features, TaskDistribution, check, named_enum};
use metarl_envs_metaworld::hand_relative;
use metarl_meta_learners::{LifetimeSettings, TrainerSettings};
use metarl_policy_gradient::Algorithm;
use serde::{Deserialize, Serialize};

pub use self::method::{Method, MethodSettings, SignalChoice, TaughtSettings};
pub use self::preset::Preset;
use crate::config::MAX_SEED;
use crate::{Benchmark, Result};

/// The most steps in one outer update, all of which are in memory at once: about 1 kB each.
const MAX_UPDATE_STEPS: usize = 10_000_000;
const MAX_TEST_RUNS: usize = 100;

/// What a preset decides.
type Parts = (LifetimeSettings, MethodSettings, TrainerSettings);

named_enum! {
    /// What a teacher and an inner learner read of an observation.
    pub enum FeatureSet as "set of features" {
        /// The observation as it is.
        Plain = "plain",
        /// Meta-World's [`hand_relative`].
        HandRelative = "hand-relative",
    }
}

impl FeatureSet {
    /// The features themselves.
    pub fn features(self) -> Features {
        match self {
            Self::Plain => Features::default(),
            Self::HandRelative => hand_relative(),
        }
    }
}

/// Which tasks a run uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct BenchmarkSettings {
    /// The family.
    pub name: Benchmark,
    /// Picks the variations, and nothing else does.
    pub seed: u64,
}

impl BenchmarkSettings {
    /// The tasks themselves.
    pub fn family(&self) -> Result<Box<dyn TaskDistribution>> {
        self.name.family(self.seed)
    }
}

/// Everything that decides the result of a run. It is saved as `config.toml`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The preset that these started from, which also supplies any other inner learner's settings.
    pub preset: Preset,
    /// Seeds the initial weights and the training lifetimes.
    pub seed: u64,
    /// Lifetimes for each test task in the comparison that the command prints after training. 0 skips it.
    pub test_runs: usize,
    /// What a teacher and an inner learner read.
    pub features: FeatureSet,
    /// The tasks.
    pub benchmark: BenchmarkSettings,
    /// The length of a lifetime.
    pub lifetime: LifetimeSettings,
    /// The method, and its own settings.
    #[serde(flatten)]
    pub method: MethodSettings,
    /// The outer loop. In TOML these keys are in `[outer]` too. Baselines have none.
    pub training: TrainerSettings,
}

impl Settings {
    /// Checks that every setting is in range, and that they fit together.
    pub fn check(&self) -> Result<()> {
        let (spec, method) = (self.benchmark.name.spec(), self.method.name());
        check::within("seed", self.seed, 0..=MAX_SEED)?;
        check::within("benchmark.seed", self.benchmark.seed, 0..=MAX_SEED)?;
        check::within("test_runs", self.test_runs, 0..=MAX_TEST_RUNS)?;
        let can_be_relative = self.benchmark.name != Benchmark::PointGoal && self.method.learner().is_some();
        let reason = "must be `plain`, except on Meta-World under a method that takes an inner learner";
        check::require(self.features == FeatureSet::Plain || can_be_relative, "features", reason)?;
        self.lifetime.check(&spec)?;
        self.training.check()?;
        self.method.check(&self.training, &self.lifetime, &spec)?;
        if let Some(reward) = method.own_reward() {
            let reason = format_args!("must be `{reward}` for {method}");
            return Ok(check::require(self.lifetime.reward == reward, "lifetime.reward", reason)?);
        }
        let lifetime_steps = self.method.teacher().map_or(self.lifetime.max_steps(&spec), |teacher| {
            teacher.practice.episodes * teacher.practice.episode_steps.min(spec.episode_steps)
        });
        let steps = self.training.lifetimes * lifetime_steps;
        let reason = format_args!("gives {steps} steps in one update, and the limit is {MAX_UPDATE_STEPS}");
        Ok(check::require(steps <= MAX_UPDATE_STEPS, "outer.lifetimes", reason)?)
    }

    /// `ppo-sparse` and `ppo-shaped` on the same tasks, with the same learner and the same number of steps.
    ///
    /// A method with no inner learner, or one that needs a start, is set beside the preset's PPO, at that
    /// learner's own batch length if the steps divide into it.
    pub fn baselines(&self) -> Result<[Self; 2]> {
        let [sparse, shaped] = [Method::PpoSparse, Method::PpoShaped].map(|method| -> Result<Self> {
            let mut baseline = Self::preset(self.preset, method, self.benchmark.name, Algorithm::Ppo)?;
            let LifetimeSettings { reward, batch_steps, .. } = baseline.lifetime;
            (baseline.benchmark, baseline.lifetime) =
                (self.benchmark, LifetimeSettings { reward, ..self.lifetime });
            let steps = self.lifetime.adaptation_steps();
            match (self.method.learner().filter(|learner| !learner.needs_start()), &mut baseline.method) {
                (
                    Some(learner),
                    MethodSettings::PpoSparse { inner } | MethodSettings::PpoShaped { inner },
                ) => {
                    (*inner, baseline.features) = (learner.clone(), self.features);
                }
                _ if steps.is_multiple_of(batch_steps) => {
                    (baseline.lifetime.updates, baseline.lifetime.batch_steps) =
                        (steps / batch_steps, batch_steps);
                }
                _ => {}
            }
            Ok(baseline)
        });
        Ok([sparse?, shaped?])
    }
}
