//! The vocabulary that every metarl crate shares: environments, task families, policies, learners,
//! signals, trajectories, seeds and statistics. It needs neither Burn nor MuJoCo.
//!
//! ```
//! use metarl_core::{Environment, Mode, Result, Reward, Rng, Rollout, Seed, Spec, Step, UniformPolicy};
//!
//! /// A point on a line, which succeeds to the right of 1.
//! struct Line(f32);
//!
//! impl Environment for Line {
//!     fn spec(&self) -> Spec {
//!         Spec { observation_size: 1, action_size: 1, episode_steps: 10 }
//!     }
//!
//!     fn reset(&mut self, _: &mut Rng, observation: &mut [f32]) -> Result<()> {
//!         self.0 = 0.0;
//!         observation[0] = self.0;
//!         Ok(())
//!     }
//!
//!     fn step(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Step> {
//!         self.0 += action[0].clamp(-1.0, 1.0);
//!         observation[0] = self.0;
//!         Ok(Step { reward: self.0, success: self.0 > 1.0, end: None })
//!     }
//! }
//!
//! let mut line = Line(0.0);
//! let mut rollout = Rollout::new(&mut line, Reward::Sparse);
//! let (trajectory, outcome) = rollout.episodes(3, &mut UniformPolicy, Mode::Sampled, &mut Seed(0).rng())?;
//! assert_eq!((trajectory.len(), outcome.episodes.len()), (30, 3));
//! # Ok::<(), metarl_core::Error>(())
//! ```

pub mod check;
mod environment;
mod error;
mod features;
mod learner;
mod mixture;
pub mod names;
mod policy;
mod rollout;
mod seed;
mod sparse;
pub mod statistics;
mod task;
mod trajectory;

pub use environment::{End, Environment, Spec, Step};
pub use error::{Error, Result};
pub use features::{Feature, Features, WithFeatures};
pub use learner::{Advantages, Feedback, Learner, LearnerFactory, Rewards, Signal, VisibleReward};
pub use mixture::TaskMixture;
pub use policy::{Mode, Policy, PolicyWeights, UniformPolicy};
pub use rollout::{Episode, Outcome, Reward, Rollout};
pub use seed::{Rng, Seed};
pub use sparse::SparseReward;
pub use task::{Split, Task, TaskDistribution};
pub use trajectory::{Trajectory, Transition};

#[doc(hidden)]
pub use serde as __serde;
