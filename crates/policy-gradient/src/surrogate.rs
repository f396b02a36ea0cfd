use metarl_core::{Error, Result, statistics};
use metarl_nn::{Device, Gaussians, Tape};

use crate::{Actor, Heads, Objective, Samples, Trial};

/// The loss −mean\[Aρ\] of an actor on a batch that it collected, near the weights that it had then.
#[derive(Debug, Clone)]
pub struct Surrogate<'a> {
    actor: &'a Actor,
    weights: &'a [f32],
    samples: &'a Samples,
    device: Device,
    acting: Gaussians,
}

impl<'a> Surrogate<'a> {
    /// The surrogate around `weights`, with gradients computed on `device`.
    pub fn new(actor: &'a Actor, weights: &'a [f32], samples: &'a Samples, device: Device) -> Result<Self> {
        Ok(Self { actor, weights, samples, device, acting: actor.distributions(weights, samples.inputs())? })
    }

    /// The gradient of the loss: minus the policy gradient.
    pub fn gradient(&self) -> Result<Vec<f32>> {
        let (tape, heads) = self.record()?;
        Ok(Objective::UNCLIPPED.gradient(tape, heads, self.samples.iter().enumerate(), self.samples.len())?.1)
    }

    /// The Hessian of the mean KL divergence, times `direction`.
    ///
    /// That Hessian is the Fisher matrix JᵀMJ, with J the Jacobian of the means and log-stds and M their
    /// own Fisher information. So one forward derivative and one backward pass give the product exactly.
    pub fn fisher_product(&self, direction: &[f32]) -> Result<Vec<f32>> {
        let tangent = self.actor.tangent(self.device, self.weights, direction, self.samples.inputs())?;
        let (tape, heads) = self.record()?;
        tape.pull_back(heads.policy.with_gradient(self.acting.fisher_product(&tangent)))
    }

    /// What adding `shift` to the weights would do.
    pub fn try_shift(&self, shift: &[f32]) -> Result<Trial> {
        Error::check_length("shift", self.weights.len(), shift.len())?;
        let moved: Vec<_> = self.weights.iter().zip(shift).map(|(weight, shift)| weight + shift).collect();
        let policy = self.actor.distributions(&moved, self.samples.inputs())?;
        let gains = self.samples.iter().enumerate().map(|(row, sample)| {
            sample.advantage * (policy.log_density(row, sample.action) - sample.log_density).exp_m1()
        });
        let divergences = (0..policy.rows()).map(|row| policy.row(row).divergence(&self.acting.row(row)));
        Ok(Trial { gain: statistics::mean(gains) as f32, kl: statistics::mean(divergences) as f32 })
    }

    fn record(&self) -> Result<(Tape<'a>, Heads)> {
        let mut tape = Tape::new(self.device, self.weights)?;
        let observations = self.actor.input(&tape, self.samples.inputs())?;
        let policy = self.actor.forward(&mut tape, observations)?;
        Ok((tape, Heads { policy, value: None }))
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::Spec;
    use metarl_nn::Layout;
    use metarl_nn::testing::{assert_close, directional_derivative, dot, noise};

    use super::*;

    #[test]
    fn the_gradient_and_the_fisher_product_match_finite_differences() -> Result<()> {
        let spec = Spec { observation_size: 3, action_size: 2, episode_steps: 1 };
        let mut layout = Layout::default();
        let actors = [
            Actor::new(&mut layout, &spec, &[7])?,
            Actor::with_spread_network(&mut layout, &spec, &[7], &[5])?,
        ];
        let (weights, direction, origin) =
            (noise(layout.size(), 0), noise(layout.size(), 1), vec![0.0; layout.size()]);
        let samples = Samples::new((&noise(60, 2), 3), (&noise(40, 3), 2), &[-2.0; 20], noise(20, 4), &[])?;
        for actor in &actors {
            let surrogate = Surrogate::new(actor, &weights, &samples, Device::Cpu)?;
            let slope =
                directional_derivative(&origin, &direction, |shift| surrogate.try_shift(shift).unwrap().gain);
            assert_close(&[-dot(&surrogate.gradient()?, &direction)], &[slope], 5e-3);

            let kl = |step: f32| {
                surrogate.try_shift(&direction.iter().map(|d| step * d).collect::<Vec<_>>()).unwrap().kl
            };
            let curvature = (kl(0.02) + kl(-0.02)) / (0.02 * 0.02);
            assert_close(&[dot(&surrogate.fisher_product(&direction)?, &direction)], &[curvature], 5e-3);
        }
        Ok(())
    }
}
