//! The n² loop of moment matching. One pass gives the value and all that its derivatives need, and the
//! n × n matrix is never stored.

use std::f64::consts::LOG2_E;

use nalgebra::{DMatrix, DVector};
use pulp::{Arch, Simd, WithSimd};

use super::TILE;
use super::exp::exp2;

/// Rows that are processed together. A tile is these rows by as many columns as a vector has lanes.
const ROWS: usize = TILE;

/// One value for each of [`ROWS`] rows, in one cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
struct Block([f64; ROWS]);

impl Block {
    /// `scale` times the values from `start` on, padded with zeros.
    #[inline(always)]
    fn gather(values: &[f64], start: usize, scale: f64) -> Self {
        let mut block = Self::default();
        for (slot, value) in block.0.iter_mut().zip(&values[start..]) {
            *slot = scale * value;
        }
        block
    }

    /// Writes to the values from `start` on, leaving out the padding.
    #[inline(always)]
    fn scatter(&self, values: &mut [f64], start: usize) {
        for (slot, value) in values[start..].iter_mut().zip(self.0) {
            *slot = value;
        }
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self) -> &[S::f64s] {
        S::as_simd_f64s(&self.0).0
    }

    #[inline(always)]
    fn vectors_mut<S: Simd>(&mut self) -> &mut [S::f64s] {
        S::as_mut_simd_f64s(&mut self.0).0
    }
}

/// A symmetric matrix folded onto its lower triangle, stored in the order that the loop reads it.
#[derive(Debug, Clone)]
pub(crate) struct Triangle(Vec<Vec<Block>>);

impl Triangle {
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let folded = |row: usize, column: usize| match row {
            _ if row >= size || row < column => 0.0,
            _ if row == column => entry(row, column),
            _ => 2.0 * entry(row, column),
        };
        let block = |start, column| Block(std::array::from_fn(|offset| folded(start + offset, column)));
        let strip = |start| (0..start + ROWS).map(|column| block(start, column)).collect();
        Self((0..size).step_by(ROWS).map(strip).collect())
    }
}

/// What the rows, or the columns, contribute to each entry.
pub(crate) struct Side<'a> {
    pub exponents: &'a DVector<f64>,
    pub factors: &'a DMatrix<f64>,
    pub weights: &'a DVector<f64>,
}

/// The matrix Lᵢⱼ = wᵢⱼ exp(left exponentᵢ + right exponentⱼ + left factorsᵢ · right factorsⱼ).
///
/// wᵢⱼ is the entry of `triangle` if there is one, and else right weightⱼ.
pub(crate) struct PairKernel<'a> {
    pub left: Side<'a>,
    pub right: Side<'a>,
    pub triangle: Option<&'a Triangle>,
}

/// Sums over the matrix of a [`PairKernel`].
pub(crate) struct PairSums {
    /// Σⱼ Lᵢⱼ
    pub rows: DVector<f64>,
    /// Σⱼ Lᵢⱼ right factorsⱼ
    pub row_moments: DMatrix<f64>,
    /// Σᵢ left weightᵢ Lᵢⱼ
    pub columns: DVector<f64>,
}

impl PairKernel<'_> {
    pub fn sums(&self) -> PairSums {
        Arch::new().dispatch(self)
    }

    /// For each group of `width` columns: their exponents, their weights, then each of their factors.
    #[inline(always)]
    fn pack_columns(&self, width: usize) -> Vec<f64> {
        let (count, dimensions) = self.right.factors.shape();
        let stride = (2 + dimensions) * width;
        let mut packed = vec![0.0; count.div_ceil(width) * stride];
        let fields = [(self.right.exponents.as_slice(), LOG2_E), (self.right.weights.as_slice(), 1.0)];
        let factors = self.right.factors.as_slice().chunks_exact(count).map(|factor| (factor, 1.0));
        for (field, (values, scale)) in fields.into_iter().chain(factors).enumerate() {
            for (group, values) in packed.chunks_exact_mut(stride).zip(values.chunks(width)) {
                for (slot, value) in group[field * width..].iter_mut().zip(values) {
                    *slot = scale * value;
                }
            }
        }
        packed
    }
}

impl WithSimd for &PairKernel<'_> {
    type Output = PairSums;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> PairSums {
        let width = S::F64_LANES;
        let ((height, dimensions), count) = (self.left.factors.shape(), self.right.factors.nrows());
        let packed = self.pack_columns(width);
        let (mut rows, mut row_moments) = (DVector::zeros(height), DMatrix::zeros(height, dimensions));
        let mut column_sums = vec![simd.splat_f64s(0.0); count.next_multiple_of(width)];
        let mut strip = Strip { dimensions: vec![Default::default(); dimensions], ..Strip::default() };
        for start in (0..height).step_by(ROWS) {
            strip.load(&self.left, start);
            let groups =
                packed.chunks_exact((2 + dimensions) * width).zip(column_sums.chunks_exact_mut(width));
            if let Some(Triangle(strips)) = self.triangle {
                for ((group, sums), weights) in groups.zip(strips[start / ROWS].chunks_exact(width)) {
                    strip.add_tile(simd, group, Some(weights), sums);
                }
            } else {
                for (group, sums) in groups {
                    strip.add_tile(simd, group, None, sums);
                }
            }
            strip.sums.scatter(rows.as_mut_slice(), start);
            for ((_, moments), to) in
                strip.dimensions.iter().zip(row_moments.as_mut_slice().chunks_mut(height))
            {
                moments.scatter(to, start);
            }
        }
        let mut columns = DVector::zeros(count);
        for (total, &lanes) in columns.as_mut_slice().iter_mut().zip(&column_sums) {
            *total = simd.reduce_sum_f64s(lanes);
        }
        PairSums { rows, row_moments, columns }
    }
}

/// The inputs and running sums of [`ROWS`] rows. Exponents are to base 2.
#[derive(Default)]
struct Strip {
    exponents: Block,
    weights: Block,
    sums: Block,
    /// The factors and the moments of each dimension.
    dimensions: Vec<(Block, Block)>,
}

impl Strip {
    #[inline(always)]
    fn load(&mut self, side: &Side, start: usize) {
        self.exponents = Block::gather(side.exponents.as_slice(), start, LOG2_E);
        self.weights = Block::gather(side.weights.as_slice(), start, 1.0);
        self.sums = Block::default();
        let factors = side.factors.as_slice().chunks_exact(side.factors.nrows());
        for (dimension, factors) in self.dimensions.iter_mut().zip(factors) {
            *dimension = (Block::gather(factors, start, LOG2_E), Block::default());
        }
    }

    /// Adds one packed group of columns. Every loop over the tile unrolls, so it stays in registers.
    #[inline(always)]
    fn add_tile<S: Simd>(
        &mut self,
        simd: S,
        group: &[f64],
        weights: Option<&[Block]>,
        column_sums: &mut [S::f64s],
    ) {
        let (width, parts) = (S::F64_LANES, ROWS / S::F64_LANES);
        let (header, factors) = group.split_at(2 * width);

        let mut tile = [simd.splat_f64s(0.0); TILE];
        for (index, entry) in tile.iter_mut().enumerate() {
            let (column, part) = (index / parts, index % parts);
            *entry = simd.add_f64s(self.exponents.vectors::<S>()[part], simd.splat_f64s(header[column]));
        }
        for ((left, _), right) in self.dimensions.iter().zip(factors.chunks_exact(width)) {
            for (index, entry) in tile.iter_mut().enumerate() {
                let (column, part) = (index / parts, index % parts);
                *entry =
                    simd.mul_add_e_f64s(left.vectors::<S>()[part], simd.splat_f64s(right[column]), *entry);
            }
        }

        let mut tile = exp2(simd, tile);
        for (index, entry) in tile.iter_mut().enumerate() {
            let (column, part) = (index / parts, index % parts);
            let weight = match weights {
                Some(weights) => weights[column].vectors::<S>()[part],
                None => simd.splat_f64s(header[width + column]),
            };
            *entry = simd.mul_f64s(*entry, weight);
            let row_sum = &mut self.sums.vectors_mut::<S>()[part];
            *row_sum = simd.add_f64s(*row_sum, *entry);
            column_sums[column] =
                simd.mul_add_e_f64s(*entry, self.weights.vectors::<S>()[part], column_sums[column]);
        }

        for ((_, moments), right) in self.dimensions.iter_mut().zip(factors.chunks_exact(width)) {
            let mut sums = *moments;
            for (index, &entry) in tile.iter().enumerate() {
                let (column, part) = (index / parts, index % parts);
                let sum = &mut sums.vectors_mut::<S>()[part];
                *sum = simd.mul_add_e_f64s(entry, simd.splat_f64s(right[column]), *sum);
            }
            *moments = sums;
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn every_vector_width_matches_the_definition_on_odd_sizes() {
        for (height, count, folded) in [(1, 1, true), (7, 18, false), (21, 3, false), (19, 19, true)] {
            let wave = |rows, columns, phase: f64| {
                DMatrix::from_fn(rows, columns, |i, j| (phase * (1 + 3 * i + j) as f64).sin())
            };
            let vector = |rows, phase| wave(rows, 1, phase).column(0).into_owned();
            let [left, right] = [(height, 1.0), (count, 2.0)].map(|(rows, phase)| {
                (vector(rows, phase), wave(rows, 3, phase + 0.3), vector(rows, phase + 0.6))
            });
            let triangle = Triangle::new(height, |i, j| (i + j) as f64);
            let matrix = DMatrix::from_fn(height, count, |i, j| {
                let in_triangle = (i + j) * (usize::from(i >= j) + usize::from(i > j));
                let weight = if folded { in_triangle as f64 } else { right.2[j] };
                weight * (left.0[i] + right.0[j] + left.1.row(i).dot(&right.1.row(j))).exp()
            });
            let [left, right] =
                [&left, &right].map(|(exponents, factors, weights)| Side { exponents, factors, weights });
            let kernel = PairKernel { left, right, triangle: folded.then_some(&triangle) };
            let widths = [
                kernel.with_simd(pulp::Scalar),
                kernel.with_simd(pulp::Scalar128b),
                kernel.with_simd(pulp::Scalar512b),
            ];
            for sums in widths.into_iter().chain([kernel.sums()]) {
                assert_relative_eq!(sums.rows, matrix.column_sum(), epsilon = 1e-10);
                assert_relative_eq!(sums.row_moments, &matrix * kernel.right.factors, epsilon = 1e-10);
                assert_relative_eq!(sums.columns, matrix.tr_mul(kernel.left.weights), epsilon = 1e-10);
            }
        }
    }
}
