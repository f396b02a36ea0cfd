//! The fully independent training conditional (FITC), which sees the data through a few inducing inputs.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::kernel::Kernel;
use crate::linalg::{Cholesky, add_to_diagonal, column_dots, outer_product, scale_columns};
use crate::optimiser::Optimiser;
use crate::{Data, Error, Expansion, Hyperparameters, Result};

/// Added to the diagonal of the inducing inputs' kernel matrix.
const RIDGE: f64 = 1e-6;

/// How a sparse model is fitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SparseSettings {
    /// The number of inducing inputs, which all outputs share. The default is 300.
    pub inducing_points: usize,
    /// The most line searches for moving the inducing inputs. The default is 100.
    pub line_searches: usize,
    /// Hyperparameters are fitted exactly, on at most this many points. The default is 2000.
    pub hyperparameter_points: usize,
}

impl Default for SparseSettings {
    fn default() -> Self {
        Self { inducing_points: 300, line_searches: 100, hyperparameter_points: 2000 }
    }
}

impl SparseSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        Error::check_range("inducing_points", self.inducing_points, 1..=10_000)?;
        Error::check_range("hyperparameter_points", self.hyperparameter_points, 1..=10_000)
    }
}

/// FITC's negative log marginal likelihood, summed over outputs, and its gradient for the inducing inputs.
pub fn sparse_negative_log_likelihood(
    data: &Data,
    hyperparameters: &[Hyperparameters],
    inducing_inputs: &DMatrix<f64>,
) -> Result<(f64, DMatrix<f64>)> {
    let outputs = map_outputs(data, hyperparameters, inducing_inputs, Fitc::negative_log_likelihood)?;
    Ok((outputs.iter().map(|(value, _)| value).sum(), outputs.iter().map(|(_, gradient)| gradient).sum()))
}

/// The log marginal likelihood of each output.
pub(crate) fn log_evidences(
    data: &Data,
    hyperparameters: &[Hyperparameters],
    inducing_inputs: &DMatrix<f64>,
) -> Result<Vec<f64>> {
    map_outputs(data, hyperparameters, inducing_inputs, |fitc| -fitc.negative_log_likelihood().0)
}

/// Moves the inducing inputs to where the likelihood is highest, at fixed hyperparameters.
pub(crate) fn fit_inducing_inputs(
    data: &Data,
    hyperparameters: &[Hyperparameters],
    start: &DMatrix<f64>,
    line_searches: usize,
) -> Result<DMatrix<f64>> {
    // Searching in units of the inputs' spreads makes the result independent of the user's units.
    let spreads = data.input_spreads();
    let moved = |by: &DVector<f64>| {
        start
            + scale_columns(DMatrix::from_column_slice(start.nrows(), start.ncols(), by.as_slice()), &spreads)
    };
    let minimum = Optimiser::smooth(line_searches).minimise(DVector::zeros(start.len()), |by| {
        let (value, gradient) = sparse_negative_log_likelihood(data, hyperparameters, &moved(by)).ok()?;
        Some((value, DVector::from_column_slice(scale_columns(gradient, &spreads).as_slice())))
    })?;
    Ok(moved(&minimum.point))
}

/// Refuses inducing inputs that do not suit the data, or make the model too large.
pub(crate) fn check(data: &Data, inducing: &DMatrix<f64>) -> Result<()> {
    Error::check_matrix("inducing inputs", inducing, (inducing.nrows(), data.inputs().ncols()))?;
    let points = data.points().max(inducing.nrows());
    Error::check_memory(6 * data.targets().ncols(), points, inducing.nrows(), "use fewer inducing inputs")
}

/// The posterior of each output.
pub(crate) fn posteriors(
    data: &Data,
    hyperparameters: &[Hyperparameters],
    inducing_inputs: &DMatrix<f64>,
) -> Result<Vec<Expansion>> {
    map_outputs(data, hyperparameters, inducing_inputs, Fitc::posterior)
}

fn map_outputs<'a, T: Send>(
    data: &'a Data,
    hyperparameters: &[Hyperparameters],
    inducing: &'a DMatrix<f64>,
    map: impl Fn(Fitc<'a>) -> T + Sync,
) -> Result<Vec<T>> {
    Hyperparameters::check_all(hyperparameters, data)?;
    check(data, inducing)?;
    let outputs = hyperparameters.par_iter().enumerate();
    outputs
        .map(|(output, hyperparameters)| Fitc::new(data, output, hyperparameters, inducing).map(&map))
        .collect()
}

/// One output's factorisation. With Kzz = L Lᵀ and U = L⁻¹ Kzx, the targets' covariance is Uᵀ U + G.
struct Fitc<'a> {
    inputs: &'a DMatrix<f64>,
    inducing: &'a DMatrix<f64>,
    targets: DVector<f64>,
    kernel: Kernel,
    signal_variance: f64,
    /// Kzz without its ridge
    own: DMatrix<f64>,
    /// Kzx
    cross: DMatrix<f64>,
    /// L
    root: Cholesky,
    /// U
    features: DMatrix<f64>,
    /// The diagonal of G⁻¹
    precisions: DVector<f64>,
    /// The factor of F = I + U G⁻¹ Uᵀ
    inner: Cholesky,
}

impl<'a> Fitc<'a> {
    fn new(
        data: &'a Data,
        output: usize,
        hyperparameters: &Hyperparameters,
        inducing: &'a DMatrix<f64>,
    ) -> Result<Self> {
        let (inputs, targets) = (data.inputs(), data.target(output));
        let kernel = Kernel::new(&hyperparameters.log_length_scales);
        let (signal_variance, noise_variance) =
            (hyperparameters.signal_variance(), hyperparameters.noise_variance());
        let [own, cross] = [inducing, inputs].map(|points| kernel.matrix(inducing, points) * signal_variance);
        let root = Cholesky::with_jitter(&add_to_diagonal(own.clone(), RIDGE), signal_variance)?;
        let features = root.whiten(cross.clone());
        let explained = column_dots(&features, &features);
        let precisions = explained.map(|part| ((signal_variance - part).max(0.0) + noise_variance).recip());
        let inner = outer_product(&scale_columns(features.clone(), &precisions), &features);
        let inner = Cholesky::with_jitter(&add_to_diagonal(inner, 1.0), 1.0)?;
        Ok(Self {
            inputs,
            inducing,
            targets,
            kernel,
            signal_variance,
            own,
            cross,
            root,
            features,
            precisions,
            inner,
        })
    }

    /// F⁻¹ U G⁻¹
    fn projection(&self) -> DMatrix<f64> {
        self.inner
            .whiten_transposed(self.inner.whiten(scale_columns(self.features.clone(), &self.precisions)))
    }

    /// β = L⁻ᵀ F⁻¹ U G⁻¹ y and W = L⁻ᵀ (I − F⁻¹) L⁻¹.
    fn posterior(self) -> Expansion {
        let weights = self.root.whiten_transposed(self.projection() * &self.targets) * self.signal_variance;
        let half = self.root.whiten_transposed(add_to_diagonal(-self.inner.into_inverse(), 1.0));
        let reduction =
            self.root.whiten_transposed(half.transpose()).symmetric_part() * self.signal_variance.powi(2);
        Expansion::new(self.inducing.clone(), self.kernel, weights)
            .with_variance(self.signal_variance, reduction)
    }

    fn negative_log_likelihood(self) -> (f64, DMatrix<f64>) {
        let projection = self.projection();
        let projected = &projection * &self.targets;
        // α = (Uᵀ U + G)⁻¹ y
        let alpha = (&self.targets - self.features.tr_mul(&projected)).component_mul(&self.precisions);
        let log_determinant = self.inner.log_determinant() - self.precisions.map(f64::ln).sum();
        let value = 0.5 * (self.targets.dot(&alpha) + log_determinant + alpha.len() as f64 * TAU.ln());

        // With R = (Uᵀ U + G)⁻¹ − α αᵀ less its diagonal, the cotangent of Kzx is L⁻ᵀ U R.
        let leverage = column_dots(&self.features, &projection);
        let diagonal =
            leverage.zip_zip_map(&self.precisions, &alpha, |h, precision, a| (1.0 - h) * precision - a * a);
        let mut residual = projection - scale_columns(self.features.clone(), &diagonal);
        residual.ger(-1.0, &projected, &alpha, 1.0);
        let cross = self.root.whiten_transposed(residual);
        let own = self.root.whiten_transposed(outer_product(&self.features, &cross)) * -0.5;
        let through_cross =
            self.kernel.backward(self.inducing, self.inputs, &cross.component_mul(&self.cross));
        let (through_own, _) = self.kernel.backward_square(self.inducing, &own.component_mul(&self.own));
        (value, through_cross + through_own)
    }
}
