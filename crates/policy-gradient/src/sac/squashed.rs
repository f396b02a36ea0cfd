//! A Gaussian squashed by tanh into (−1, 1). A row of outputs holds its means, then its log-stds.

use std::ops::RangeInclusive;

use metarl_core::{Error, Mode, Policy, Result, Rng};
use metarl_nn::{FrozenMlp, Gaussian};

const LOG_STD: RangeInclusive<f32> = -10.0..=2.0;
/// Keeps the logarithm of tanh's slope finite where it saturates.
const SLOPE_FLOOR: f32 = 1e-6;

/// One action a = tanh u, with u = μ + σ·ε, for each row of outputs.
pub(super) struct Draws {
    pub(super) actions: Vec<f32>,
    pub(super) log_densities: Vec<f32>,
    /// σ·ε
    offsets: Vec<f32>,
}

impl Draws {
    pub(super) fn new(outputs: &[f32], size: usize, mode: Mode, rng: &mut Rng) -> Result<Self> {
        let zeros = vec![0.0; outputs.len() / 2];
        let (mut actions, mut offsets, mut log_densities) = (zeros.clone(), zeros, Vec::new());
        let mut log_std = vec![0.0; size];
        let results = actions.chunks_exact_mut(size).zip(offsets.chunks_exact_mut(size));
        for (row, (action, offset)) in outputs.chunks_exact(2 * size).zip(results) {
            let (mean, raw) = row.split_at(size);
            log_std
                .iter_mut()
                .zip(raw)
                .for_each(|(kept, raw)| *kept = raw.clamp(*LOG_STD.start(), *LOG_STD.end()));
            let mut log_density = Gaussian { mean, log_std: &log_std }.draw(mode, rng, action)?;
            for ((action, offset), mean) in action.iter_mut().zip(offset).zip(mean) {
                (*offset, *action) = (*action - mean, action.tanh());
                log_density -= (1.0 - *action * *action + SLOPE_FLOOR).ln();
            }
            log_densities.push(log_density);
        }
        Ok(Self { actions, log_densities, offsets })
    }

    /// The gradient of L(actions) + `density_weight`·Σ ln π with respect to the outputs, with ε held
    /// fixed, given that of L with respect to the actions.
    pub(super) fn output_gradient(
        &self,
        outputs: &[f32],
        action_gradient: &[f32],
        density_weight: f32,
    ) -> Vec<f32> {
        let size = self.actions.len() / self.log_densities.len();
        let mut gradient = vec![0.0; outputs.len()];
        for (index, ((action, offset), d_action)) in
            self.actions.iter().zip(&self.offsets).zip(action_gradient).enumerate()
        {
            let slope = 1.0 - action * action;
            let d_unsquashed = slope * (d_action + density_weight * 2.0 * action / (slope + SLOPE_FLOOR));
            let mean = index / size * 2 * size + index % size;
            gradient[mean] = d_unsquashed;
            if LOG_STD.contains(&outputs[mean + size]) {
                gradient[mean + size] = d_unsquashed * offset - density_weight;
            }
        }
        gradient
    }
}

/// The policy of a network with such outputs.
pub(super) struct SquashedPolicy(pub(super) FrozenMlp);

impl Policy for SquashedPolicy {
    fn act(&mut self, observation: &[f32], mode: Mode, rng: &mut Rng, action: &mut [f32]) -> Result<f32> {
        let outputs = self.0.forward_row(observation)?;
        Error::check_length("action", outputs.len() / 2, action.len())?;
        let draws = Draws::new(outputs, action.len(), mode, rng)?;
        action.copy_from_slice(&draws.actions);
        Ok(draws.log_densities[0])
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::{Seed, statistics};
    use metarl_nn::testing::{assert_close, directional_derivative, dot, noise};

    use super::*;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let draw = |outputs: &[f32]| Draws::new(outputs, 3, Mode::Sampled, &mut Seed(0).rng()).unwrap();
        let (outputs, direction, mix) = (noise(24, 1), noise(24, 2), noise(12, 3));
        let expected = directional_derivative(&outputs, &direction, |moved| {
            dot(&draw(moved).actions, &mix) + 0.7 * draw(moved).log_densities.iter().sum::<f32>()
        });
        assert_close(
            &[dot(&draw(&outputs).output_gradient(&outputs, &mix, 0.7), &direction)],
            &[expected],
            5e-3,
        );
    }

    #[test]
    fn the_density_integrates_to_one() -> Result<()> {
        // By importance sampling, E[1{|a| < ½} / π(a)] is the length of that interval.
        let draws = Draws::new(&[0.3, -0.2].repeat(40_000), 1, Mode::Sampled, &mut Seed(0).rng())?;
        let pairs = draws.actions.iter().zip(&draws.log_densities);
        let length = statistics::mean(
            pairs.map(|(a, log_density)| if a.abs() < 0.5 { (-log_density).exp() } else { 0.0 }),
        );
        assert_close(&[length as f32], &[1.0], 0.02);
        Ok(())
    }
}
