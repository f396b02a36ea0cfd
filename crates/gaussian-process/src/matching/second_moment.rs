use nalgebra::{DMatrix, DVector};

use super::{ExpansionGradient, widen};
use crate::linalg::{
    column_dots, inner_product, offsets, outer_product, product, row_dots, scale_columns, scale_rows,
};
use crate::simd::{PairKernel, PairSums, Side, Triangle};
use crate::{Expansion, Gaussian, Result};

/// The expected product of two expansions, and its gradient for the input.
pub(super) struct SecondMoment {
    pub value: f64,
    pub gradient: Gaussian,
}

impl SecondMoment {
    /// Counts a product of two different terms for both of their orders.
    pub fn doubled(self) -> Self {
        let Gaussian { mean, covariance } = self.gradient;
        Self {
            value: 2.0 * self.value,
            gradient: Gaussian { mean: mean * 2.0, covariance: covariance * 2.0 },
        }
    }
}

/// An expansion as seen from the input's mean.
pub(super) struct Centred<'a> {
    expansion: &'a Expansion,
    /// Rows νᵢ
    offsets: DMatrix<f64>,
    /// Rows Λ⁻¹ νᵢ
    pulls: DMatrix<f64>,
    /// log k(centreᵢ, m)
    log_kernel: DVector<f64>,
}

impl<'a> Centred<'a> {
    pub fn new(expansion: &'a Expansion, mean: &DVector<f64>) -> Self {
        let offsets = offsets(expansion.centres.clone(), mean);
        let pulls = scale_columns(offsets.clone(), &expansion.kernel.precisions);
        Self { expansion, log_kernel: row_dots(&offsets, &pulls) * -0.5, offsets, pulls }
    }
}

/// Two expansions a and b at one input.
///
/// With P = Λa⁻¹ + Λb⁻¹, G = (S P + I)⁻¹ S and zᵢⱼ = Λa⁻¹ νᵢ + Λb⁻¹ νⱼ, the expected product of their
/// kernels is Qᵢⱼ = |S P + I|^(−½) k(centreᵢ, m) k(centreⱼ, m) exp(½ zᵢⱼᵀ G zᵢⱼ). Below, Lᵢⱼ is Qᵢⱼ times
/// its weight in the expected product of the expansions.
pub(super) struct Pair<'a> {
    left: &'a Centred<'a>,
    right: &'a Centred<'a>,
    /// (S + P⁻¹)⁻¹
    widened_precision: DMatrix<f64>,
    /// (P S + I)⁻¹
    shrinkage: DMatrix<f64>,
    /// G
    coupling: DMatrix<f64>,
    log_height: f64,
}

impl<'a> Pair<'a> {
    pub fn new(left: &'a Centred, right: &'a Centred, covariance: &DMatrix<f64>) -> Result<Self> {
        let precisions = &left.expansion.kernel.precisions + &right.expansion.kernel.precisions;
        let (widened_precision, log_height) = widen(covariance, &precisions)?;
        let shrinkage = scale_columns(widened_precision.clone(), &precisions.map(f64::recip));
        let coupling = product(covariance, &shrinkage);
        Ok(Self { left, right, widened_precision, shrinkage, coupling, log_height })
    }

    /// E a(x) b(x) for the expansions' means.
    pub fn product(&self) -> SecondMoment {
        self.second_moment(&self.left.expansion.weights, None)
    }

    /// E a(x)² when both sides are the same term, its own variance included.
    pub fn square(&self) -> SecondMoment {
        let Some(variance) = &self.left.expansion.variance else { return self.product() };
        let ones = DVector::repeat(self.left.pulls.nrows(), 1.0);
        let second = self.second_moment(&ones, Some(&variance.second_moment));
        SecondMoment { value: variance.prior + second.value, ..second }
    }

    /// The gradient of `scale` times the [product](Self::product), for the left expansion alone.
    pub fn left_gradient(&self, scale: f64) -> ExpansionGradient {
        let Centred { expansion, offsets, pulls, .. } = self.left;
        let weights = &expansion.weights * scale;
        let sums = self.sums(&weights, None);
        let weight_gradient = &sums.rows * scale;
        let sums = weigh_rows(sums, &weights);

        // Rows G Σⱼ Lᵢⱼ zᵢⱼ and Σⱼ Lᵢⱼ νᵢ
        let coupled = product(&(scale_rows(pulls.clone(), &sums.rows) + &sums.row_moments), &self.coupling);
        let direct = scale_rows(offsets.clone(), &sums.rows);
        let total = sums.rows.sum();
        let through_coupling = row_dots(&product(&self.coupling, &self.scatter(sums)), &self.coupling);
        let through_offsets = column_dots(offsets, &direct) - column_dots(offsets, &coupled) * 2.0;
        let log_length_scales = through_offsets + through_coupling + self.coupling.diagonal() * total;
        ExpansionGradient {
            centres: scale_columns(coupled - direct, &expansion.kernel.precisions),
            weights: weight_gradient,
            log_length_scales: log_length_scales.component_mul(&expansion.kernel.precisions),
        }
    }

    fn second_moment(&self, left_weights: &DVector<f64>, triangle: Option<&Triangle>) -> SecondMoment {
        let sums = weigh_rows(self.sums(left_weights, triangle), left_weights);
        let value = sums.rows.sum();
        let mean =
            &self.shrinkage * (self.left.pulls.tr_mul(&sums.rows) + self.right.pulls.tr_mul(&sums.columns));
        let scatter = outer_product(&product(&self.shrinkage, &self.scatter(sums)), &self.shrinkage);
        let covariance = scatter
            .zip_map(&self.widened_precision, |scatter, precision| 0.5 * (scatter - value * precision));
        SecondMoment { value, gradient: Gaussian { mean, covariance } }
    }

    /// Runs the n² loop, with log Qᵢⱼ split into a part for i, a part for j and a dot product.
    fn sums(&self, left_weights: &DVector<f64>, triangle: Option<&Triangle>) -> PairSums {
        let split = |side: &Centred| {
            let coupled = product(&side.pulls, &self.coupling);
            let mut exponents = row_dots(&coupled, &side.pulls);
            exponents.axpy(1.0, &side.log_kernel, 0.5);
            exponents.add_scalar_mut(0.5 * self.log_height);
            (exponents, coupled)
        };
        let (rows, coupled) = split(self.left);
        let columns = if std::ptr::eq(self.left, self.right) { &rows } else { &split(self.right).0 };
        let left = Side { exponents: &rows, factors: &coupled, weights: left_weights };
        let right =
            Side { exponents: columns, factors: &self.right.pulls, weights: &self.right.expansion.weights };
        PairKernel { left, right, triangle }.sums()
    }

    /// A matrix whose symmetric part is Σ Lᵢⱼ zᵢⱼ zᵢⱼᵀ.
    fn scatter(&self, sums: PairSums) -> DMatrix<f64> {
        let (left, right) = (&self.left.pulls, &self.right.pulls);
        let mut by_row = scale_rows(left.clone(), &sums.rows);
        by_row
            .as_mut_slice()
            .iter_mut()
            .zip(sums.row_moments.as_slice())
            .for_each(|(sum, x)| *sum += 2.0 * x);
        inner_product(left, &by_row) + inner_product(right, &scale_rows(right.clone(), &sums.columns))
    }
}

/// Applies the left weights, which the loop leaves out of its sums along rows.
fn weigh_rows(sums: PairSums, weights: &DVector<f64>) -> PairSums {
    PairSums {
        rows: sums.rows.component_mul(weights),
        row_moments: scale_rows(sums.row_moments, weights),
        ..sums
    }
}
