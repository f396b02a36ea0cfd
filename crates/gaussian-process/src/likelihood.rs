//! The marginal likelihood of one output's exact model.

use std::f64::consts::TAU;
use std::mem::take;

use nalgebra::{DMatrix, DVector};

use crate::hyperparameters::MAX_LOG;
use crate::kernel::Kernel;
use crate::linalg::{Cholesky, add_to_diagonal, columns, columns_mut};
use crate::simd::weighted_squares;
use crate::{Data, Error, Hyperparameters, Result};

/// The negative log marginal likelihood of one `output` of the data, and its gradient.
///
/// With C = K + σn² I it is ½ yᵀ C⁻¹ y + ½ log |C| + (n/2) log 2π.
pub fn negative_log_likelihood(
    data: &Data,
    output: usize,
    hyperparameters: &Hyperparameters,
) -> Result<(f64, Hyperparameters)> {
    Error::check_range("output", output, 0..=data.targets().ncols() - 1)?;
    hyperparameters.check(data.inputs().ncols())?;
    data.check_exact_size()?;
    let at = Likelihood::new(data, output)
        .evaluate(&hyperparameters.shape(), Some(hyperparameters.log_signal_std))?;
    Ok((at.value, hyperparameter_gradient(&at.shape_gradient, at.scale_gradient)))
}

/// Turns derivatives for the shape, and for σf at a fixed shape, into those for the hyperparameters.
pub(crate) fn hyperparameter_gradient(shape: &DVector<f64>, scale: f64) -> Hyperparameters {
    let last = shape.len() - 1;
    let log_length_scales = shape.rows(0, last).into_owned();
    Hyperparameters { log_length_scales, log_signal_std: scale + shape[last], log_noise_std: -shape[last] }
}

/// The likelihood as a function of the hyperparameters. It keeps its two n × n matrices between calls.
pub(crate) struct Likelihood<'a> {
    inputs: &'a DMatrix<f64>,
    targets: DVector<f64>,
    matrix: DMatrix<f64>,
    scratch: DMatrix<f64>,
}

pub(crate) struct Evaluation {
    pub value: f64,
    pub log_signal_std: f64,
    /// The gradient for [`Hyperparameters::shape`].
    pub shape_gradient: DVector<f64>,
    /// The derivative for log σf at a fixed shape.
    pub scale_gradient: f64,
}

impl<'a> Likelihood<'a> {
    pub fn new(data: &'a Data, output: usize) -> Self {
        let square = || DMatrix::zeros(data.points(), data.points());
        Self { inputs: data.inputs(), targets: data.target(output), matrix: square(), scratch: square() }
    }

    /// Evaluates at a shape and a signal level, by default the best one for that shape.
    pub fn evaluate(&mut self, shape: &DVector<f64>, log_signal_std: Option<f64>) -> Result<Evaluation> {
        let unit = Hyperparameters::from_shape(shape, 0.0);
        let scaled = Kernel::new(&unit.log_length_scales).scale(self.inputs);
        let cholesky = self.factorise(&scaled, unit.noise_variance())?;
        let whitened = cholesky.whiten(self.targets.clone());

        let (points, misfit) = (self.targets.len() as f64, whitened.norm_squared());
        // The floor is for targets that are all zero, whose best σf is zero.
        let log_signal_std = log_signal_std.unwrap_or((0.5 * (misfit / points).ln()).max(-0.5 * MAX_LOG));
        let misfit = misfit * (-2.0 * log_signal_std).exp();
        let value = 0.5 * (misfit + cholesky.log_determinant() + points * TAU.ln()) + points * log_signal_std;

        let weights = cholesky.whiten_transposed(whitened) * (-log_signal_std).exp();
        self.matrix = cholesky.into_lower_inverse(&mut self.scratch);
        let ratio_gradient = unit.noise_variance() * (weights.norm_squared() - self.matrix.trace());
        let shape_gradient = self.length_scale_gradient(&scaled, weights.as_slice()).push(ratio_gradient);
        Ok(Evaluation { value, log_signal_std, shape_gradient, scale_gradient: points - misfit })
    }

    /// The factor of C / σf².
    fn factorise(&mut self, scaled: &DMatrix<f64>, relative_noise: f64) -> Result<Cholesky> {
        for (index, column) in columns_mut(&mut self.matrix).enumerate() {
            Kernel::fill_column(&mut column[index..], scaled, scaled, index);
        }
        Cholesky::new(add_to_diagonal(take(&mut self.matrix), relative_noise)).map_err(|matrix| {
            self.matrix = matrix;
            Error::NotCovariance("kernel matrix")
        })
    }

    /// Σ over i > j of (C⁻¹ − β βᵀ)ᵢⱼ Kᵢⱼ (xᵢ − xⱼ)² / ℓ². Recomputing K is cheaper than keeping it.
    fn length_scale_gradient(&self, scaled: &DMatrix<f64>, weights: &[f64]) -> DVector<f64> {
        let (mut gradient, mut buffer) = (DVector::zeros(scaled.ncols()), vec![0.0; weights.len()]);
        for (index, inverse) in columns(&self.matrix).enumerate() {
            let (column, own_weight) = (&mut buffer[index..], weights[index]);
            Kernel::fill_column(column, scaled, scaled, index);
            for (entry, (inverse, weight)) in
                column.iter_mut().zip(inverse[index..].iter().zip(&weights[index..]))
            {
                *entry *= inverse - weight * own_weight;
            }
            for (sum, coordinates) in gradient.iter_mut().zip(columns(scaled)) {
                *sum += weighted_squares(column, &coordinates[index..], coordinates[index]);
            }
        }
        gradient
    }
}
