use metarl_core::{Error, Result};
use metarl_nn::{GaussianTensors, Gaussians, Tape, Tensor, read};
use serde::{Deserialize, Serialize};

use crate::Sample;

/// What an actor and its critic, if it has one, output for a batch.
#[derive(Debug, Clone)]
pub struct Heads {
    /// The distribution of each row's action.
    pub policy: GaussianTensors,
    /// Each row's value.
    pub value: Option<Tensor<2>>,
}

/// The parts of an [`Objective`], each a mean over samples.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct LossTerms {
    /// max(−Aρ, −A·clip(ρ))
    pub policy: f32,
    /// (V − G)²
    pub value: f32,
    /// The policy's entropy.
    pub entropy: f32,
    /// (ρ − 1) − ln ρ, which estimates the KL divergence from the policy that acted.
    pub kl: f32,
}

impl std::iter::Sum for LossTerms {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |total, part| Self {
            policy: total.policy + part.policy,
            value: total.value + part.value,
            entropy: total.entropy + part.entropy,
            kl: total.kl + part.kl,
        })
    }
}

/// The clipped surrogate loss of PPO (Schulman et al. 2017), with ρ = π(a)/π_old(a):
///
/// ```text
/// mean[ max(−Aρ, −A·clip(ρ, 1 − ε, 1 + ε)) + c_value·(V − G)² − c_entropy·entropy ]
/// ```
///
/// It is differentiated by hand: on small batches, a tensor operation costs more in overhead than in sums.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Objective {
    /// ε
    pub clip: f32,
    /// c_value
    pub value_weight: f32,
    /// c_entropy
    pub entropy_weight: f32,
}

impl Objective {
    /// −mean\[Aρ\], whose gradient at ρ = 1 is the plain policy gradient.
    pub const UNCLIPPED: Self = Self { clip: f32::INFINITY, value_weight: 0.0, entropy_weight: 0.0 };

    /// The loss, and its gradient with respect to the tape's weights.
    ///
    /// Each sample comes with its row of `heads`; other rows are padding. Sums are divided by `count`,
    /// so that the results for the parts of a batch add up to the result for the whole.
    pub fn gradient<'a>(
        &self,
        tape: Tape<'_>,
        heads: Heads,
        samples: impl Iterator<Item = (usize, Sample<'a>)>,
        count: usize,
    ) -> Result<(LossTerms, Vec<f32>)> {
        let (policy, values) = (heads.policy.read()?, heads.value.clone().map(read).transpose()?);
        let (terms, policy_gradient, value_gradient) =
            self.differentiate(&policy, &values.unwrap_or_default(), samples, count)?;
        let [mean, log_std] = heads.policy.with_gradient(policy_gradient);
        let gradient = match heads.value {
            Some(value) => tape.pull_back([mean, log_std, (value, value_gradient)]),
            None => tape.pull_back([mean, log_std]),
        };
        Ok((terms, gradient?))
    }

    /// The loss, and its gradients with respect to `policy` and `values` (empty without a critic).
    pub(crate) fn differentiate<'a>(
        &self,
        policy: &Gaussians,
        values: &[f32],
        samples: impl Iterator<Item = (usize, Sample<'a>)>,
        count: usize,
    ) -> Result<(LossTerms, Gaussians, Vec<f32>)> {
        let (share, rows) = ((count as f32).recip(), policy.rows());
        let (mut terms, mut policy_gradient) = (LossTerms::default(), policy.zeros());
        let mut value_gradient = vec![0.0; values.len()];
        for (row, Sample { action, log_density, advantage, target, .. }) in samples {
            Error::check_length("batch of outputs", rows.max(row + 1), rows)?;
            let log_ratio = policy.log_density(row, action) - log_density;
            let ratio = log_ratio.exp();
            let free = -advantage * ratio;
            let clipped = -advantage * ratio.max(1.0 - self.clip).min(1.0 + self.clip);
            // d(−Aρ)/d ln π = −Aρ, and the clipped branch is flat.
            let (loss, slope) = if free < clipped { (clipped, 0.0) } else { (free, free) };
            policy.add_gradient(
                row,
                action,
                share * slope,
                -share * self.entropy_weight,
                &mut policy_gradient,
            );
            terms.policy += share * loss;
            terms.entropy += share * policy.row(row).entropy();
            terms.kl += share * (ratio - 1.0 - log_ratio);
            if let Some(value) = values.get(row) {
                value_gradient[row] = share * self.value_weight * 2.0 * (value - target);
                terms.value += share * (value - target).powi(2);
            }
        }
        Ok((terms, policy_gradient, value_gradient))
    }
}

#[cfg(test)]
mod tests {
    use metarl_nn::Device;
    use metarl_nn::testing::{assert_close, directional_derivative, dot, noise};

    use super::*;
    use crate::Samples;

    const OBJECTIVE: Objective = Objective { clip: 0.2, value_weight: 0.25, entropy_weight: 0.1 };
    const ROWS: usize = 9;

    /// The loss as a function of the outputs themselves: means, values, then log-stds of the given shape.
    fn loss(outputs: &[f32], log_std_shape: [usize; 2], samples: &Samples) -> Result<(f32, Vec<f32>)> {
        let mut tape = Tape::new(Device::Cpu, outputs)?;
        let policy = GaussianTensors {
            mean: tape.weights(&(0..2 * ROWS))?.reshape([ROWS, 2]),
            log_std: tape.weights(&(3 * ROWS..outputs.len()))?.reshape(log_std_shape),
        };
        let value = Some(tape.weights(&(2 * ROWS..3 * ROWS))?.reshape([ROWS, 1]));
        let (terms, gradient) =
            OBJECTIVE.gradient(tape, Heads { policy, value }, samples.iter().enumerate(), ROWS)?;
        Ok((terms.policy + 0.25 * terms.value - 0.1 * terms.entropy, gradient))
    }

    #[test]
    fn the_gradient_matches_finite_differences_however_the_log_stds_broadcast() -> Result<()> {
        // Ratios spread over both sides of the clipping range.
        let log_densities: Vec<_> = noise(ROWS, 1).iter().map(|x| 2.0 * x - 2.0).collect();
        let samples = Samples::new(
            (&[], 0),
            (&noise(2 * ROWS, 2), 2),
            &log_densities,
            noise(ROWS, 3),
            &noise(ROWS, 4),
        )?;
        for shape in [[1, 2], [ROWS, 1], [ROWS, 2]] {
            let outputs = noise(3 * ROWS + shape[0] * shape[1], 5);
            let direction = noise(outputs.len(), 6);
            let expected =
                directional_derivative(&outputs, &direction, |moved| loss(moved, shape, &samples).unwrap().0);
            assert_close(&[dot(&loss(&outputs, shape, &samples)?.1, &direction)], &[expected], 5e-3);
        }
        Ok(())
    }

    #[test]
    fn clipping_removes_the_reward_for_moving_further_but_not_the_penalty() -> Result<()> {
        let policy = Gaussians::new(vec![0.0], 1, vec![0.0], 1)?;
        let log_density = policy.row(0).log_density(&[2.0]) - 2f32.ln();
        for (advantage, expected, is_flat) in [(1.0, -1.2, true), (-1.0, 2.0, false)] {
            let sample = Sample { input: &[], action: &[2.0], log_density, advantage, target: 0.0 };
            let objective = Objective { entropy_weight: 0.0, ..OBJECTIVE };
            let (terms, gradient, _) = objective.differentiate(&policy, &[], [(0, sample)].into_iter(), 1)?;
            assert_close(&[terms.policy, terms.kl], &[expected, 1.0 - 2f32.ln()], 1e-6);
            assert_eq!(gradient == policy.zeros(), is_flat);
        }
        Ok(())
    }
}
