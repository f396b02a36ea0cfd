use nalgebra::{DMatrix, DVector};

use crate::linalg::{column_dots, columns, columns_mut, offsets, product, scale_columns, scale_rows};
use crate::simd::{exp_in_place, subtract_half_squares};

/// The squared-exponential kernel of unit height: k(a, b) = exp(−½ Σ (a_d − b_d)² / ℓ_d²).
#[derive(Debug, Clone)]
pub(crate) struct Kernel {
    /// 1 / ℓ
    inverse_scales: DVector<f64>,
    /// 1 / ℓ²
    pub precisions: DVector<f64>,
}

impl Kernel {
    pub fn new(log_length_scales: &DVector<f64>) -> Self {
        let power = |exponent: f64| log_length_scales.map(|log| (exponent * log).exp());
        Self { inverse_scales: power(-1.0), precisions: power(-2.0) }
    }

    /// Points in units of the length-scales.
    pub fn scale(&self, points: &DMatrix<f64>) -> DMatrix<f64> {
        scale_columns(points.clone(), &self.inverse_scales)
    }

    /// k(aᵢ, bⱼ) for the rows of `a` and `b`.
    pub fn matrix(&self, a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(a.nrows(), b.nrows());
        let (a, b) = (self.scale(a), self.scale(b));
        for (index, column) in columns_mut(&mut matrix).enumerate() {
            Self::fill_column(column, &a, &b, index);
        }
        matrix
    }

    /// Fills `column` with the kernel between the last rows of `a` and one row of `b`, both scaled.
    pub fn fill_column(column: &mut [f64], a: &DMatrix<f64>, b: &DMatrix<f64>, row_of_b: usize) {
        let first = a.nrows() - column.len();
        column.fill(0.0);
        for (coordinates, &origin) in columns(a).zip(&b.row(row_of_b)) {
            subtract_half_squares(column, &coordinates[first..], origin);
        }
        exp_in_place(column);
    }

    /// The gradient for `a` alone, given the kernel matrix times its cotangent, entry by entry.
    pub fn backward(&self, a: &DMatrix<f64>, b: &DMatrix<f64>, weighted: &DMatrix<f64>) -> DMatrix<f64> {
        // Distances do not depend on the origin, and a central one keeps the difference below accurate.
        let origin = a.row_mean_tr();
        let (a, b) = (offsets(a.clone(), &origin), offsets(b.clone(), &origin));
        scale_columns(product(weighted, &b) - scale_rows(a, &weighted.column_sum()), &self.precisions)
    }

    /// The gradients for `points` and for the log length-scales, when `points` are both arguments.
    pub fn backward_square(
        &self,
        points: &DMatrix<f64>,
        weighted: &DMatrix<f64>,
    ) -> (DMatrix<f64>, DVector<f64>) {
        let gradient = self.backward(points, points, &(weighted + weighted.transpose()));
        // Stretching a length-scale is the same as shrinking the points along it.
        let log_length_scales = -column_dots(&gradient, &offsets(points.clone(), &points.row_mean_tr()));
        (gradient, log_length_scales)
    }
}
