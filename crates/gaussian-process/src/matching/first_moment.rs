use nalgebra::{DMatrix, DVector};

use super::{ExpansionGradient, widen};
use crate::linalg::{inner_product, offsets, product, row_dots, scale_rows};
use crate::simd::exp_in_place;
use crate::{Expansion, Gaussian, Moments, Result};

/// The mean and the expected slope of one expansion.
///
/// With B = (S + Λ)⁻¹ and qᵢ = |S Λ⁻¹ + I|^(−½) exp(−½ νᵢᵀ B νᵢ), the mean is Σ weightᵢ qᵢ and the slope
/// is Σ weightᵢ qᵢ B νᵢ.
pub(super) struct FirstMoment<'a> {
    expansion: &'a Expansion,
    pub mean: f64,
    pub slope: DVector<f64>,
    /// B
    widened_precision: DMatrix<f64>,
    /// Rows B νᵢ
    widened_pulls: DMatrix<f64>,
    /// qᵢ
    expected_kernel: DVector<f64>,
}

/// The gradient of a scalar through one [`FirstMoment`].
pub(super) struct FirstGradient<'a> {
    first: &'a FirstMoment<'a>,
    pub input: Gaussian,
    weights: DVector<f64>,
    /// B times the slope's cotangent
    direction: DVector<f64>,
    /// Rows B νᵢ, each times the cotangent of log qᵢ
    weighted_pulls: DMatrix<f64>,
}

impl<'a> FirstMoment<'a> {
    pub fn new(expansion: &'a Expansion, input: &Gaussian) -> Result<Self> {
        let offsets = offsets(expansion.centres.clone(), &input.mean);
        let (widened_precision, log_height) = widen(&input.covariance, &expansion.kernel.precisions)?;
        let widened_pulls = product(&offsets, &widened_precision);
        let mut expected_kernel =
            row_dots(&offsets, &widened_pulls).map(|distance| log_height - 0.5 * distance);
        exp_in_place(expected_kernel.as_mut_slice());
        let shares = expected_kernel.component_mul(&expansion.weights);
        let (mean, slope) = (shares.sum(), widened_pulls.tr_mul(&shares));
        Ok(Self { expansion, mean, slope, widened_precision, widened_pulls, expected_kernel })
    }

    /// Pulls back the cotangents of the mean and the slope of `output`.
    pub fn backward(&self, cotangent: &Moments, output: usize) -> FirstGradient<'_> {
        let slope = cotangent.slope.column(output);
        let direction = &self.widened_precision * slope;
        let weights = (&self.widened_pulls * slope)
            .add_scalar(cotangent.mean[output])
            .component_mul(&self.expected_kernel);
        let log_cotangents = weights.component_mul(&self.expansion.weights);
        let weighted_pulls = scale_rows(self.widened_pulls.clone(), &log_cotangents);

        let mean = self.widened_pulls.tr_mul(&log_cotangents) - &direction * self.mean;
        let spread = inner_product(&weighted_pulls, &self.widened_pulls)
            - &self.widened_precision * log_cotangents.sum();
        let covariance = spread * 0.5 - &direction * self.slope.transpose();
        FirstGradient {
            first: self,
            input: Gaussian { mean, covariance },
            weights,
            direction,
            weighted_pulls,
        }
    }
}

impl FirstGradient<'_> {
    /// The gradient for the expansion's own parts.
    pub fn expansion(self) -> ExpansionGradient {
        let Expansion { kernel, weights, .. } = self.first.expansion;
        let centres = self.first.expected_kernel.component_mul(weights) * self.direction.transpose()
            - self.weighted_pulls;
        // Λ enters through S + Λ, as S does, and through the height's factor |Λ|^½.
        let through_widening = self.input.covariance.diagonal().component_div(&kernel.precisions) * 2.0;
        let log_length_scales = through_widening.add_scalar(self.weights.dot(weights));
        ExpansionGradient { centres, weights: self.weights, log_length_scales }
    }
}
