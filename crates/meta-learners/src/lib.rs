//! Meta-learning for sparse rewards, after Pappalardo (2024).
//!
//! A *lifetime* is one learner on one task. It sees only the sparse reward. A [`MetaLearner`] improves
//! what happens inside lifetimes, using the shaped reward of training tasks:
//!
//! | Meta-learner | What it learns |
//! |---|---|
//! | [`TeacherLearner`] | the reward or advantage for any inner learner, through a teacher: the best signal here |
//! | [`InitAndSignal`] | that signal, and the policy that the learner starts from |
//! | [`IntrinsicReward`] | the reward for any inner learner, as published: by a recurrent agent that watches it |
//! | [`LearnedAdvantage`] | likewise the advantage, for any on-policy inner learner |
//! | [`Rl2`] | a recurrent policy that adapts through its memory |
//! | [`Fomaml`] | the initial weights of a policy that adapts by gradient steps |
//!
//! One [`Trainer`] drives them all, and [`evaluate`] scores any [`Adaptation`], baselines included.
//!
//! ```
//! use metarl_core::{Seed, TaskDistribution};
//! use metarl_envs_control::PointGoal;
//! use metarl_meta_learners::{
//!     EvaluationSettings, Executor, IntrinsicReward, LifetimeSettings, SignalSettings, Trainer, TrainerSettings,
//!     evaluate,
//! };
//! use metarl_policy_gradient::{LearnerSettings, PpoSettings};
//!
//! let (family, executor) = (PointGoal::new(0), Executor::default());
//! let lifetime = LifetimeSettings { updates: 2, batch_steps: 100, ..Default::default() };
//! let ppo = LearnerSettings::Ppo(PpoSettings::default());
//! let mut agent = IntrinsicReward::new(SignalSettings::default(), lifetime, ppo, &family.spec(), Seed(0))?;
//!
//! let training = TrainerSettings { updates: 2, ..Default::default() };
//! Trainer::new(&mut agent, &family, training, Seed(0))?.train(&executor, |_| {})?;
//! let scores = evaluate(&agent, &family, &EvaluationSettings::default(), &executor, &|_, _, _| {})?;
//! println!("test success {:.2}", scores.sampled.success);
//! # Ok::<(), metarl_meta_learners::Error>(())
//! ```

mod adapted_policy;
mod archive;
mod descent;
mod error;
mod evaluation;
mod executor;
mod fomaml;
mod learned_signal;
mod lifetime;
mod meta_learner;
#[cfg(feature = "mpi")]
mod mpi;
mod recurrent;
mod rl2;
mod signal;
mod teacher;
mod teaching;
mod trainer;

pub use adapted_policy::AdaptedPolicy;
pub use archive::{Archive, write_atomically};
pub use error::{Error, Result};
pub use evaluation::{Evaluation, EvaluationSettings, Score, evaluate};
pub use executor::{Executor, Ranks};
pub use fomaml::{Fomaml, FomamlInner, FomamlOuter, FomamlSettings};
pub use learned_signal::LearnedSignal;
pub use lifetime::{Batch, Control, Lifetime, LifetimeSettings, Purpose};
pub use meta_learner::{Adaptation, MetaLearner, Metrics};
#[cfg(feature = "mpi")]
pub use mpi::Mpi;
pub use recurrent::{AgentSettings, RecurrentPpoSettings};
pub use rl2::{Rl2, Rl2Estimator, Rl2Settings};
pub use signal::{IntrinsicReward, LearnedAdvantage, SignalEstimator, SignalLearner, SignalSettings};
pub use teacher::{
    InitAndSignal, PracticeSettings, SearchSettings, TeacherLearner, TeacherPpoSettings, TeacherSettings,
    TeacherShape,
};
pub use teaching::{FixedSignal, teach};
pub use trainer::{Iteration, Lived, RunFolder, Stop, Trainer, TrainerSettings, UpdateRecord};
