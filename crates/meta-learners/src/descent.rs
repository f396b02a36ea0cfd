//! What the outer PPOs share: Adam on a gradient that is summed over shards, in epochs that stop early.

use metarl_core::Seed;
use metarl_core::statistics::mean;
use metarl_nn::{Adam, Layout};
use metarl_policy_gradient::LossTerms;
use rayon::prelude::*;

use crate::{Archive, Executor, Metrics, Result};

const MAX_GRADIENT_NORM: f32 = 0.5;

/// Weights, and the optimiser that moves them.
#[derive(Debug, Clone)]
pub(crate) struct Descent {
    pub(crate) weights: Vec<f32>,
    pub(crate) adam: Adam,
}

impl Descent {
    pub(crate) fn new(layout: &Layout, learning_rate: f32, seed: Seed) -> Self {
        let weights = layout.initialise(&mut seed.named("agent").rng());
        Self { adam: Adam::new(weights.len(), learning_rate, MAX_GRADIENT_NORM), weights }
    }

    /// One Adam step on the sum of `gradient` over every process's `shards`.
    pub(crate) fn step<I: IntoParallelIterator<Iter: IndexedParallelIterator>>(
        &mut self,
        executor: &Executor,
        shards: I,
        gradient: impl Fn(&[f32], I::Item) -> Result<(LossTerms, Vec<f32>)> + Sync,
    ) -> Result<LossTerms> {
        let parts = executor.map(shards, |shard| gradient(&self.weights, shard))?;
        let (terms, gradients): (Vec<_>, _) = parts.into_iter().unzip();
        let terms: LossTerms = executor.gather(terms)?.into_iter().sum();
        if !(terms.policy + terms.value + terms.entropy).is_finite() {
            return Err(metarl_core::Error::Diverged("outer loss").into());
        }
        self.adam.step(&mut self.weights, &executor.sum(gradients)?)?;
        Ok(terms)
    }

    pub(crate) fn optimiser(&self, layout: &Layout) -> Result<Archive> {
        Archive::default()
            .with_section("first_moment", Archive::of_weights(layout, &self.adam.first_moment)?)
            .with_section("second_moment", Archive::of_weights(layout, &self.adam.second_moment)?)
            .with_fact("steps", self.adam.steps)
    }

    pub(crate) fn load_optimiser(&mut self, layout: &Layout, optimiser: &Archive) -> Result<()> {
        let moment = |name| optimiser.section(name)?.weights(layout);
        let (first_moment, second_moment) = (moment("first_moment")?, moment("second_moment")?);
        self.adam = Adam { steps: optimiser.fact("steps")?, first_moment, second_moment, ..self.adam };
        Ok(())
    }
}

/// Runs an epoch for each of `plans`, until one's KL estimate exceeds `target_kl`, and reports on the last.
///
/// `epoch` returns the loss of each of its steps.
pub(crate) fn epochs<P>(
    plans: impl IntoIterator<Item = P>,
    target_kl: f32,
    mut epoch: impl FnMut(P) -> Result<Vec<LossTerms>>,
) -> Result<Metrics> {
    let (mut epochs, mut terms) = (0.0, Vec::new());
    for plan in plans {
        (epochs, terms) = (epochs + 1.0, epoch(plan)?);
        if mean(terms.iter().map(|terms| terms.kl)) > target_kl.into() {
            break;
        }
    }
    let mean = |term: fn(&LossTerms) -> f32| mean(terms.iter().map(term));
    Ok(vec![
        ("epochs", epochs),
        ("kl", mean(|terms| terms.kl)),
        ("policy_loss", mean(|terms| terms.policy)),
        ("value_loss", mean(|terms| terms.value)),
        ("entropy", mean(|terms| terms.entropy)),
    ])
}
