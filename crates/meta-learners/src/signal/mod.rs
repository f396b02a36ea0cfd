//! A recurrent meta-agent that watches a learner and emits its reward, or its advantage.

mod estimator;
mod learned;
mod learner;

pub use estimator::SignalEstimator;
pub use learned::LearnedSignal;
pub use learner::{IntrinsicReward, LearnedAdvantage, SignalLearner, SignalSettings};
