use metarl_core::check;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::error::{require_positive, require_semi_definite};
use crate::{Gaussian, Result, Sines, gaussian_process};

/// A smaller variance is rounding noise, and counts as none.
const MIN_VARIANCE: f64 = 1e-12;

/// The saturating cost 1 − exp(−½ dᵀ weight d / width²), where d = augmented state − target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cost {
    /// The augmented state to reach.
    pub target: DVector<f64>,
    /// The positive semi-definite matrix that measures squared distance.
    pub weight: DMatrix<f64>,
    /// The cost is averaged over these widths. A wide one gives direction, and a narrow one precision.
    pub widths: Vec<f64>,
    /// The weight of the cost's standard deviation, usually 0. Negative values seek uncertainty.
    pub exploration: f64,
}

/// The cost of an uncertain state at one width.
#[derive(Debug, Clone, PartialEq)]
pub struct CostMoments {
    /// The expected cost.
    pub mean: f64,
    /// The variance of the cost.
    pub variance: f64,
    /// The gradient of `mean` for the state.
    pub mean_gradient: Gaussian,
    /// The gradient of `variance` for the state.
    pub variance_gradient: Gaussian,
}

impl Cost {
    /// What planning charges for a state, and its gradient: the mean cost plus `exploration` times its
    /// standard deviation, averaged over the widths. `state` is the plain state, with these `angles`.
    pub fn expected(&self, state: &Gaussian, angles: &[usize]) -> Result<(f64, Gaussian)> {
        require_positive("cost.widths", &self.widths)?;
        let sines = Sines::of_angles(state.mean.len(), angles)?;
        let (augmented, link) = sines.append_to(state)?;
        let (value, gradient) = self.expected_augmented(&augmented)?;
        Ok((value, link.backward(&gradient, |cotangent| sines.backward(state, cotangent))?))
    }

    pub(crate) fn expected_augmented(&self, state: &Gaussian) -> Result<(f64, Gaussian)> {
        let share = 1.0 / self.widths.len() as f64;
        let (mut value, mut gradient) = (0.0, Gaussian::zeros(state.mean.len()));
        for &width in &self.widths {
            let moments = self.moments(state, width)?;
            value += share * (moments.mean + self.exploration * moments.variance.sqrt());
            gradient.add_scaled(share, &moments.mean_gradient);
            if moments.variance > 0.0 {
                let scale = 0.5 * share * self.exploration / moments.variance.sqrt();
                gradient.add_scaled(scale, &moments.variance_gradient);
            }
        }
        Ok((value, gradient))
    }

    /// The mean and the variance of the cost of an augmented state, at one `width`.
    pub fn moments(&self, state: &Gaussian, width: f64) -> Result<CostMoments> {
        let size = state.mean.len();
        state.check(size)?;
        self.check_shapes(size)?;
        let (closeness, gradient) = self.closeness(state, width.powi(-2))?;
        let (squared, mut variance_gradient) = self.closeness(state, 2.0 * width.powi(-2))?;
        variance_gradient.add_scaled(-2.0 * closeness, &gradient);
        let variance = squared - closeness.powi(2);
        Ok(CostMoments {
            mean: 1.0 - closeness,
            variance: if variance < MIN_VARIANCE { 0.0 } else { variance },
            mean_gradient: Gaussian { mean: -gradient.mean, covariance: -gradient.covariance },
            variance_gradient,
        })
    }

    /// E exp(−½ dᵀ T d) for T = scale · weight, and its gradient.
    ///
    /// With H = (I + T S)⁻¹ T and δ = mean − target, it is |I + T S|^(−½) exp(−½ δᵀ H δ).
    fn closeness(&self, state: &Gaussian, scale: f64) -> Result<(f64, Gaussian)> {
        let (weight, offset) = (&self.weight * scale, &state.mean - &self.target);
        let widening = (&weight * &state.covariance + DMatrix::identity(offset.len(), offset.len())).lu();
        let determinant = widening.determinant();
        let widened = widening.solve(&weight).filter(|_| determinant > 0.0);
        let widened =
            widened.ok_or(gaussian_process::Error::NotCovariance("state covariance"))?.symmetric_part();
        let pull = &widened * &offset;
        let value = (-0.5 * pull.dot(&offset)).exp() / determinant.sqrt();
        let covariance = (&pull * pull.transpose() - widened) * (0.5 * value);
        Ok((value, Gaussian { mean: pull * -value, covariance }))
    }

    pub(crate) fn check(&self, size: usize) -> Result<()> {
        self.check_shapes(size)?;
        require_semi_definite("cost.weight", &self.weight)?;
        require_positive("cost.widths", &self.widths)?;
        let reason = format_args!("must be finite, but is {}", self.exploration);
        Ok(check::require(self.exploration.is_finite(), "cost.exploration", reason)?)
    }

    fn check_shapes(&self, size: usize) -> Result<()> {
        gaussian_process::Error::check_matrix("cost's target", &self.target, (size, 1))?;
        Ok(gaussian_process::Error::check_matrix("cost's weight", &self.weight, (size, size))?)
    }
}
