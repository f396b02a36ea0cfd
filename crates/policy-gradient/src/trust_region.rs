use metarl_core::{Error, Result, check};
use metarl_nn::vector::{add_scaled, dot};

const SOLVER_ITERATIONS: usize = 10;
const SOLVED_RESIDUAL: f32 = 1e-10;
const LINE_SEARCH_TRIALS: usize = 10;
const LINE_SEARCH_SHRINK: f32 = 0.6;

/// What a change of weights would do to a policy.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Trial {
    /// By how much the surrogate loss would fall.
    pub gain: f32,
    /// The mean KL divergence of the new policy from the old, summed over action dimensions.
    pub kl: f32,
}

/// The natural-gradient step of TRPO (Schulman et al. 2015).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TrustRegion {
    /// δ: the KL divergence that a step must stay under.
    pub max_kl: f32,
    /// Added to the diagonal of the Fisher matrix.
    pub damping: f32,
    /// Where the line search starts, as a multiple of the nominal step.
    pub first_trial: f32,
}

impl TrustRegion {
    /// Checks that every setting is positive.
    pub fn check(&self) -> Result<()> {
        check::positive("max_kl", self.max_kl)?;
        check::positive("damping", self.damping)?;
        check::positive("first_trial", self.first_trial)
    }

    /// The change of weights that lowers a loss within the region, or `None` if no trial does.
    ///
    /// Ten conjugate-gradient iterations solve F·x = g. The nominal step −x·√(2δ / xᵀF·x) then shrinks by
    /// 0.6 until it gains something and its KL divergence is under δ.
    pub fn step<E: From<Error>>(
        &self,
        gradient: &[f32],
        fisher_product: impl Fn(&[f32]) -> Result<Vec<f32>, E>,
        try_shift: impl Fn(&[f32]) -> Result<Trial, E>,
    ) -> Result<Option<(Vec<f32>, Trial)>, E> {
        let damped = |direction: &[f32]| {
            let mut product = fisher_product(direction)?;
            add_scaled(&mut product, self.damping, direction);
            Ok::<_, E>(product)
        };
        let direction = conjugate_gradients(damped, gradient)?;
        // Conjugate gradients leave a residual orthogonal to x, so xᵀF·x = xᵀg with no further product.
        let curvature = dot(&direction, gradient);
        if !curvature.is_finite() {
            return Err(Error::Diverged("gradient").into());
        }
        if curvature <= 0.0 {
            return Ok(None);
        }
        let mut length = self.first_trial * (2.0 * self.max_kl / curvature).sqrt();
        for _ in 0..LINE_SEARCH_TRIALS {
            let shift: Vec<_> = direction.iter().map(|x| -length * x).collect();
            let trial = try_shift(&shift)?;
            if trial.gain > 0.0 && trial.kl < self.max_kl {
                return Ok(Some((shift, trial)));
            }
            length *= LINE_SEARCH_SHRINK;
        }
        Ok(None)
    }
}

/// Approximately solves A·x = `target` from x = 0, for a positive-definite A.
fn conjugate_gradients<E>(
    product: impl Fn(&[f32]) -> Result<Vec<f32>, E>,
    target: &[f32],
) -> Result<Vec<f32>, E> {
    let (mut solution, mut residual, mut direction) =
        (vec![0.0; target.len()], target.to_vec(), target.to_vec());
    let mut error = dot(&residual, &residual);
    for _ in 0..SOLVER_ITERATIONS {
        if error < SOLVED_RESIDUAL {
            break;
        }
        let image = product(&direction)?;
        let length = error / dot(&direction, &image);
        add_scaled(&mut solution, length, &direction);
        add_scaled(&mut residual, -length, &image);
        let previous = std::mem::replace(&mut error, dot(&residual, &residual));
        direction.iter_mut().zip(&residual).for_each(|(d, r)| *d = r + error / previous * *d);
    }
    Ok(solution)
}

#[cfg(test)]
mod tests {
    use metarl_nn::testing::assert_close;

    use super::*;

    const REGION: TrustRegion = TrustRegion { max_kl: 0.5, damping: 1.0, first_trial: 3.0 };

    /// A linear loss under the Fisher matrix diag(1, 3).
    fn step(gradient: [f32; 2]) -> Result<Option<(Vec<f32>, Trial)>> {
        let fisher = |v: &[f32]| vec![v[0], 3.0 * v[1]];
        let trial =
            |shift: &[f32]| Ok(Trial { gain: -dot(shift, &gradient), kl: 0.5 * dot(shift, &fisher(shift)) });
        REGION.step(&gradient, |v| Ok(fisher(v)), trial)
    }

    #[test]
    fn the_step_is_the_first_natural_one_inside_the_region() -> Result<()> {
        // x = (1, 1) and xᵀF·x = 6. The KL of c times the nominal step is c²/3, so c = 3·0.6² passes first.
        let (shift, _) = step([2.0, 4.0])?.unwrap();
        assert_close(&shift, &[-1.08 / 6f32.sqrt(); 2], 1e-5);
        Ok(())
    }

    #[test]
    fn no_gradient_is_no_step_and_nan_is_an_error() {
        assert!(matches!(step([0.0, 0.0]), Ok(None)));
        assert!(matches!(step([f32::NAN, 0.0]), Err(Error::Diverged(_))));
    }
}
