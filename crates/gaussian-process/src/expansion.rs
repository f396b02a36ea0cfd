use nalgebra::{DMatrix, DVector};

use crate::kernel::Kernel;
use crate::linalg::{Cholesky, add_to_diagonal, inner_product, product, row_dots};
use crate::simd::Triangle;
use crate::{Data, Hyperparameters, Result};

/// The function f(x) = Σᵢ weightᵢ k(centreᵢ, x), perhaps with a Gaussian process's variance around it.
#[derive(Debug, Clone)]
pub(crate) struct Expansion {
    pub centres: DMatrix<f64>,
    pub kernel: Kernel,
    pub weights: DVector<f64>,
    pub variance: Option<Variance>,
}

/// var f(x) = prior − kᵀ reduction k, where kᵢ = k(centreᵢ, x).
#[derive(Debug, Clone)]
pub(crate) struct Variance {
    pub prior: f64,
    pub reduction: DMatrix<f64>,
    /// weights weightsᵀ − reduction, whose quadratic form in k is E f(x)² − prior.
    pub second_moment: Triangle,
}

impl Expansion {
    pub fn new(centres: DMatrix<f64>, kernel: Kernel, weights: DVector<f64>) -> Self {
        Self { centres, kernel, weights, variance: None }
    }

    pub fn with_variance(self, prior: f64, reduction: DMatrix<f64>) -> Self {
        let weights = &self.weights;
        let second_moment = Triangle::new(weights.len(), |i, j| weights[i] * weights[j] - reduction[(i, j)]);
        Self { variance: Some(Variance { prior, reduction, second_moment }), ..self }
    }

    /// The exact posterior of one output.
    pub fn posterior(data: &Data, output: usize, hyperparameters: &Hyperparameters) -> Result<Self> {
        let (kernel, signal) =
            (Kernel::new(&hyperparameters.log_length_scales), hyperparameters.signal_variance());
        let relative_noise = hyperparameters.noise_variance() / signal;
        let cholesky = Cholesky::with_jitter(
            &add_to_diagonal(kernel.matrix(data.inputs(), data.inputs()), relative_noise),
            1.0,
        )?;
        let weights = cholesky.whiten_transposed(cholesky.whiten(data.target(output)));
        Ok(Self::new(data.inputs().clone(), kernel, weights)
            .with_variance(signal, cholesky.into_inverse() * signal))
    }

    pub fn without_variance(&self) -> Self {
        Self::new(self.centres.clone(), self.kernel.clone(), self.weights.clone())
    }

    pub fn scaled(&self, mean_factor: f64, variance_factor: f64) -> Self {
        let mean = Self::new(self.centres.clone(), self.kernel.clone(), &self.weights * mean_factor);
        let Some(Variance { prior, reduction, .. }) = &self.variance else { return mean };
        mean.with_variance(prior * variance_factor, reduction * variance_factor)
    }

    /// The mean at each row of `inputs`.
    pub fn means(&self, inputs: &DMatrix<f64>) -> DVector<f64> {
        self.kernel.matrix(inputs, &self.centres) * &self.weights
    }

    /// The variance at each row of `inputs`, if the expansion has one.
    pub fn variances(&self, inputs: &DMatrix<f64>) -> Option<DVector<f64>> {
        let Variance { prior, reduction, .. } = self.variance.as_ref()?;
        let similarity = self.kernel.matrix(inputs, &self.centres);
        Some(
            row_dots(&product(&similarity, reduction), &similarity)
                .map(|explained| (prior - explained).max(0.0)),
        )
    }

    /// The covariance between the rows of `inputs`, if the expansion has one.
    pub fn covariance(&self, inputs: &DMatrix<f64>) -> Option<DMatrix<f64>> {
        let Variance { prior, reduction, .. } = self.variance.as_ref()?;
        let similarity = self.kernel.matrix(&self.centres, inputs);
        let explained = inner_product(&similarity, &product(reduction, &similarity));
        Some((self.kernel.matrix(inputs, inputs) * *prior - explained).symmetric_part())
    }
}
