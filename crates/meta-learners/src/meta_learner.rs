use metarl_core::{Environment, Seed};

use crate::{Archive, Iteration, Lifetime, Purpose, Result};

/// Named figures about one outer update. A meta-learner gives the same names every time.
pub type Metrics = Vec<(&'static str, f64)>;

/// A way of adapting to a new task, whether meta-learned or fixed.
pub trait Adaptation: Send + Sync {
    /// Runs one lifetime. It must depend only on `self`, the environment's task and `seed`.
    fn live(&self, environment: &mut dyn Environment, purpose: Purpose, seed: Seed) -> Result<Lifetime>;
}

/// An [`Adaptation`] that improves with training. It knows one update; the
/// [`Trainer`](crate::Trainer) owns the loop, the metrics and the checkpoints.
pub trait MetaLearner: Adaptation {
    /// Runs the iteration's lifetimes, through [`Iteration::live`], and learns from them.
    fn update(&mut self, iteration: &mut Iteration<'_>) -> Result<Metrics>;

    /// Everything that [`live`](Adaptation::live) needs and training changes.
    fn model(&self) -> Result<Archive>;

    /// Takes over a saved [`model`](Self::model).
    fn load_model(&mut self, model: &Archive) -> Result<()>;

    /// Everything else that the next update depends on.
    fn optimiser(&self) -> Result<Archive>;

    /// Takes over a saved [`optimiser`](Self::optimiser).
    fn load_optimiser(&mut self, optimiser: &Archive) -> Result<()>;
}
