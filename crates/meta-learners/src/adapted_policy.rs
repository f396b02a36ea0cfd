use std::path::Path;

use metarl_core::{Mode, Policy, PolicyWeights, Rng, WithFeatures};
use metarl_nn::Layout;
use metarl_policy_gradient::Actor;

use crate::{Archive, Result};

/// What a policy's file has in place of a method's name.
const KIND: &str = "policy";

/// The policy that a lifetime ended with, on its own: it needs no learner, signal or settings.
///
/// ```no_run
/// # use metarl_core::{Environment, Seed};
/// # use metarl_meta_learners::{Adaptation, AdaptedPolicy, Purpose, Result};
/// # fn example(method: &dyn Adaptation, environment: &mut dyn Environment) -> Result<()> {
/// let lifetime = method.live(environment, Purpose::Evaluate(None), Seed(0))?;
/// if let Some(weights) = lifetime.policy {
///     AdaptedPolicy::new(weights)?.save("policy.safetensors")?;
/// }
/// let policy = AdaptedPolicy::load("policy.safetensors")?;
/// # Ok(())
/// # }
/// ```
pub struct AdaptedPolicy {
    weights: PolicyWeights,
    layout: Layout,
    policy: WithFeatures<Box<dyn Policy>>,
}

impl AdaptedPolicy {
    /// The policy with these weights, such as a [`Lifetime::policy`](crate::Lifetime::policy).
    pub fn new(weights: PolicyWeights) -> Result<Self> {
        let mut layout = Layout::default();
        let actor = Actor::new(&mut layout, &weights.spec, &weights.hidden)?;
        metarl_core::Error::check_length("policy's weight vector", layout.size(), weights.values.len())?;
        Ok(Self { policy: weights.features.before(actor.policy(&weights.values)?), weights, layout })
    }

    /// Its weights, from which a [`Learner`](metarl_core::Learner) can go on.
    pub fn weights(&self) -> &PolicyWeights {
        &self.weights
    }

    /// Writes a safetensors file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let PolicyWeights { spec, features, hidden, values } = &self.weights;
        Archive::of_weights(&self.layout, values)?
            .with_fact("method", KIND)?
            .with_fact("spec", spec)?
            .with_fact("features", features)?
            .with_fact("hidden", hidden)?
            .save(path)
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (archive, mut layout) = (Archive::load(path)?, Layout::default());
        archive.expect_fact("method", KIND)?;
        let (spec, hidden) = (archive.fact("spec")?, archive.fact::<Vec<usize>>("hidden")?);
        Actor::new(&mut layout, &spec, &hidden)?;
        Self::new(PolicyWeights {
            spec,
            features: archive.fact("features")?,
            hidden,
            values: archive.weights(&layout)?,
        })
    }
}

impl Policy for AdaptedPolicy {
    fn act(
        &mut self,
        observation: &[f32],
        mode: Mode,
        rng: &mut Rng,
        action: &mut [f32],
    ) -> metarl_core::Result<f32> {
        self.policy.act(observation, mode, rng, action)
    }
}
