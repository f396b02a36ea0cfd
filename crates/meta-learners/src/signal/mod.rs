//! A recurrent meta-agent that watches a learner and emits its reward, or its advantage.

mod agent;
mod estimator;
mod learner;

pub(crate) use agent::RecurrentSignal;
pub use estimator::SignalEstimator;
pub use learner::{IntrinsicReward, LearnedAdvantage, SignalLearner, SignalSettings};
