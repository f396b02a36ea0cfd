//! Dropping the centres that the others predict well enough.

use nalgebra::{DMatrix, DVector};

use crate::linalg::{Cholesky, inner_product, product};
use crate::{Expansion, Result};

/// A variance below this share of the prior's is lost in rounding, so no centre is kept to explain it.
const RESOLUTION: f64 = 1e-9;

impl Expansion {
    /// The same belief about the function's values at some of the centres, with the prior in between.
    ///
    /// Given those values, the prior's variance at any other centre is at most `tolerance` times the
    /// expansion's own variance there. An expansion without variance stays whole.
    pub fn compressed(&self, tolerance: f64) -> Result<Self> {
        let (Some(variance), Some(at_centres)) = (&self.variance, self.variances(&self.centres)) else {
            return Ok(self.clone());
        };
        let allowed = at_centres.map(|own| (tolerance * own / variance.prior).max(RESOLUTION));
        let similarity = self.kernel.matrix(&self.centres, &self.centres);
        let kept = pivots(&similarity, &allowed);
        let cross = similarity.select_rows(&kept);
        let root = Cholesky::with_jitter(&cross.select_columns(&kept), 1.0)?;
        // k(centres, x) ≈ projectionᵀ k(kept, x)
        let projection = root.whiten_transposed(root.whiten(cross));
        let transposed = projection.transpose();
        let reduction = inner_product(&transposed, &product(&variance.reduction, &transposed));
        Ok(Self::new(self.centres.select_rows(&kept), self.kernel.clone(), projection * &self.weights)
            .with_variance(variance.prior, reduction.symmetric_part()))
    }
}

/// The rows, at least one, that a pivoted Cholesky factorisation takes until what remains of the diagonal is
/// within `allowed`. Each pivot is the row that exceeds its allowance most.
fn pivots(matrix: &DMatrix<f64>, allowed: &DVector<f64>) -> Vec<usize> {
    let (mut remaining, mut rows) = (matrix.diagonal(), Vec::new());
    let mut factor: Vec<DVector<f64>> = Vec::new();
    loop {
        let (row, excess) = remaining.component_div(allowed).argmax();
        if !rows.is_empty() && (excess <= 1.0 || rows.len() == matrix.nrows()) {
            return rows;
        }
        let mut column = matrix.column(row).into_owned();
        factor.iter().for_each(|earlier| column.axpy(-earlier[row], earlier, 1.0));
        column /= remaining[row].sqrt();
        remaining -= column.component_mul(&column);
        rows.push(row);
        factor.push(column);
    }
}
