use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A normal distribution, or a gradient with respect to one.
///
/// The gradient for a covariance S is the symmetric matrix G with df = Σ Gᵢⱼ dSᵢⱼ.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gaussian {
    /// The mean.
    pub mean: DVector<f64>,
    /// The covariance, which may be singular or zero.
    pub covariance: DMatrix<f64>,
}

impl Gaussian {
    /// All zeros, in `size` dimensions.
    pub fn zeros(size: usize) -> Self {
        Self { mean: DVector::zeros(size), covariance: DMatrix::zeros(size, size) }
    }

    /// Independent components that share the standard deviation `std`.
    pub fn isotropic(mean: &[f64], std: f64) -> Self {
        let covariance = DMatrix::from_diagonal_element(mean.len(), mean.len(), std * std);
        Self { mean: DVector::from_column_slice(mean), covariance }
    }

    /// Adds `scale` times another gradient.
    ///
    /// # Panics
    /// If the two differ in size, as nalgebra's own sums do.
    pub fn add_scaled(&mut self, scale: f64, other: &Self) {
        self.mean.axpy(scale, &other.mean, 1.0);
        self.covariance.zip_apply(&other.covariance, |sum, part| *sum += scale * part);
    }

    /// Checks that it has `size` dimensions and only finite values.
    pub fn check(&self, size: usize) -> Result<()> {
        Error::check_matrix("mean", &self.mean, (size, 1))?;
        Error::check_matrix("covariance", &self.covariance, (size, size))
    }
}

/// The moments of f(x) for a Gaussian x, or a gradient with respect to them.
#[derive(Debug, Clone, PartialEq)]
pub struct Moments {
    /// E f(x), with E values.
    pub mean: DVector<f64>,
    /// cov f(x), E × E.
    pub covariance: DMatrix<f64>,
    /// The expected slope V, D × E, for which cov(x, f(x)) = cov(x) V.
    pub slope: DMatrix<f64>,
}

impl Moments {
    /// All zeros, for a function of this many inputs and outputs.
    pub fn zeros(inputs: usize, outputs: usize) -> Self {
        let Gaussian { mean, covariance } = Gaussian::zeros(outputs);
        Self { mean, covariance, slope: DMatrix::zeros(inputs, outputs) }
    }

    /// The normal distribution with this mean and covariance.
    pub fn distribution(&self) -> Gaussian {
        Gaussian { mean: self.mean.clone(), covariance: self.covariance.clone() }
    }

    /// Checks that they belong to a function of this many inputs and outputs, and are finite.
    pub fn check(&self, inputs: usize, outputs: usize) -> Result<()> {
        Error::check_matrix("output mean", &self.mean, (outputs, 1))?;
        Error::check_matrix("output covariance", &self.covariance, (outputs, outputs))?;
        Error::check_matrix("slope", &self.slope, (inputs, outputs))
    }
}
