use nalgebra::{DMatrix, DVector};

use crate::{Gaussian, Moments};

/// The certain, affine part of a model: offsets + slopesᵀ x.
#[derive(Debug, Clone)]
pub(crate) struct Trend {
    /// One for each output.
    pub offsets: DVector<f64>,
    /// A row for each input and a column for each output.
    pub slopes: DMatrix<f64>,
}

impl Trend {
    pub fn zeros(inputs: usize, outputs: usize) -> Self {
        Self { offsets: DVector::zeros(outputs), slopes: DMatrix::zeros(inputs, outputs) }
    }

    /// Its values at the rows of `inputs`.
    pub fn at(&self, inputs: &DMatrix<f64>) -> DMatrix<f64> {
        (inputs * &self.slopes).map_with_location(|_, output, value| value + self.offsets[output])
    }

    /// The moments of its sum with a function that has the moments `rest`.
    pub fn added_to(&self, rest: &Moments, input: &Gaussian) -> Moments {
        // With W for the slopes, the covariance gains Wᵀ S W + Wᵀ S V + Vᵀ S W.
        let gain = (&input.covariance * &self.slopes).tr_mul(&(&rest.slope * 2.0 + &self.slopes));
        Moments {
            mean: &rest.mean + &self.offsets + self.slopes.tr_mul(&input.mean),
            covariance: &rest.covariance + gain.symmetric_part(),
            slope: &rest.slope + &self.slopes,
        }
    }

    /// Turns a cotangent of [the sum](Self::added_to) into one of `rest`, and the trend's part of the input's.
    pub fn backward(&self, rest: &Moments, input: &Gaussian, cotangent: &Moments) -> (Moments, Gaussian) {
        let pulled = &self.slopes * cotangent.covariance.symmetric_part();
        let slope = &cotangent.slope + &input.covariance * &pulled * 2.0;
        let covariance = pulled * (&rest.slope * 2.0 + &self.slopes).transpose();
        (
            Moments { slope, ..cotangent.clone() },
            Gaussian { mean: &self.slopes * &cotangent.mean, covariance },
        )
    }
}
