//! The matrix product C += A·B, for the small sizes of reinforcement learning.
//!
//! General libraries pack B again on every call, which costs as much as the product when A has few
//! rows, as in acting and in a recurrent scan. Here B is packed once and reused. Each entry of C is
//! summed in index order, so it does not depend on the tiling, the batch size or the vector width.

#![allow(unsafe_code, reason = "the innermost loop has no room for bounds checks")]

use bytemuck::{Pod, Zeroable};
use pulp::{Arch, Simd, WithSimd};

/// A borrowed matrix, in row-major order or transposed.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Matrix<'a> {
    /// Every entry lies inside `values`, which the unchecked reads below rely on.
    pub(crate) fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, rows: values.len() / columns, columns, row_stride: columns, column_stride: 1 }
    }

    pub(crate) fn transposed(self) -> Self {
        let Self { values, rows, columns, row_stride, column_stride } = self;
        Self { values, rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride }
    }
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; 16]);

/// A right-hand factor, cut into strips one vector wide that each lie contiguously in memory.
#[derive(Debug, Clone, Default)]
pub(crate) struct Packed {
    lines: Vec<CacheLine>,
    rows: usize,
    columns: usize,
}

impl Packed {
    pub(crate) fn new(matrix: Matrix<'_>) -> Self {
        let mut packed = Self::default();
        packed.fill(matrix);
        packed
    }

    /// Packs another matrix into the same allocation.
    pub(crate) fn fill(&mut self, matrix: Matrix<'_>) {
        (self.rows, self.columns) = (matrix.rows, matrix.columns);
        self.lines.resize(matrix.rows * matrix.columns.div_ceil(16), CacheLine::zeroed());
        Arch::new().dispatch(Pack { from: matrix, into: &mut self.lines });
    }

    /// Adds `left`·self to the row-major `output`.
    pub(crate) fn add_product(&self, left: Matrix<'_>, output: &mut [f32]) {
        assert!(left.columns == self.rows && output.len() == left.rows * self.columns);
        Arch::new().dispatch(Product { left, right: self, output });
    }
}

struct Pack<'a> {
    from: Matrix<'a>,
    into: &'a mut [CacheLine],
}

impl WithSimd for Pack<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let (Matrix { values, rows, columns, row_stride, column_stride }, lanes) = (self.from, S::F32_LANES);
        let strips = bytemuck::cast_slice_mut::<_, f32>(self.into).chunks_exact_mut(rows * lanes);
        for (strip, first) in strips.zip((0..columns).step_by(lanes)) {
            if column_stride == 1 && first + lanes <= columns {
                for (row, vector) in strip.chunks_exact_mut(lanes).enumerate() {
                    vector.copy_from_slice(&values[row * row_stride + first..][..lanes]);
                }
                continue;
            }
            // Lanes past the last column keep whatever they held: their sums are never stored.
            for lane in 0..lanes.min(columns - first) {
                let column = &values[(first + lane) * column_stride..];
                for (row, vector) in strip.chunks_exact_mut(lanes).enumerate() {
                    vector[lane] = column[row * row_stride];
                }
            }
        }
    }
}

struct Product<'a> {
    left: Matrix<'a>,
    right: &'a Packed,
    output: &'a mut [f32],
}

impl WithSimd for Product<'_> {
    type Output = ();

    /// Tiles have up to 12 running sums: enough to hide the latency, and few enough for 16 registers.
    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let mut row = 0;
        while row < self.left.rows {
            row += match self.left.rows - row {
                1 => self.band::<S, 1, 8>(simd, row),
                2 => self.band::<S, 2, 4>(simd, row),
                3 => self.band::<S, 3, 3>(simd, row),
                4 => self.band::<S, 4, 2>(simd, row),
                5 => self.band::<S, 5, 2>(simd, row),
                _ => self.band::<S, 6, 2>(simd, row),
            };
        }
    }
}

impl Product<'_> {
    /// Computes `ROWS` whole rows of the output, and returns their number.
    #[inline(always)]
    fn band<S: Simd, const ROWS: usize, const STRIPS: usize>(&mut self, simd: S, row: usize) -> usize {
        let (strips, mut strip) = (self.right.columns.div_ceil(S::F32_LANES), 0);
        while strip < strips {
            strip += match strips - strip {
                left if left >= STRIPS => self.tile::<S, ROWS, STRIPS>(simd, row, strip),
                left if left >= 4 && STRIPS > 4 => self.tile::<S, ROWS, 4>(simd, row, strip),
                _ => self.tile::<S, ROWS, 1>(simd, row, strip),
            };
        }
        ROWS
    }

    /// Computes a tile of `ROWS` × `STRIPS` vectors in registers, and returns `STRIPS`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "counted loops over constants are the ones that unroll")]
    fn tile<S: Simd, const ROWS: usize, const STRIPS: usize>(
        &mut self,
        simd: S,
        row: usize,
        strip: usize,
    ) -> usize {
        let (left, depth, columns, lanes) = (self.left, self.right.rows, self.right.columns, S::F32_LANES);
        let right = &bytemuck::cast_slice::<_, S::f32s>(&self.right.lines)[strip * depth..][..STRIPS * depth];
        assert!(row + ROWS <= left.rows && depth == left.columns);

        let mut sums = [[simd.splat_f32s(0.0); STRIPS]; ROWS];
        for k in 0..depth {
            for i in 0..ROWS {
                // SAFETY: the assertion puts (row + i, k) inside the matrix, and so inside its values.
                let a = unsafe {
                    *left.values.get_unchecked((row + i) * left.row_stride + k * left.column_stride)
                };
                for j in 0..STRIPS {
                    // SAFETY: `right` holds STRIPS × depth vectors, with j < STRIPS and k < depth.
                    let b = unsafe { *right.get_unchecked(j * depth + k) };
                    sums[i][j] = simd.mul_add_e_f32s(simd.splat_f32s(a), b, sums[i][j]);
                }
            }
        }

        let first = strip * lanes;
        let output = &mut self.output[row * columns + first..];
        if first + STRIPS * lanes <= columns {
            for i in 0..ROWS {
                let (vectors, _) = S::as_mut_simd_f32s(&mut output[i * columns..][..STRIPS * lanes]);
                for j in 0..STRIPS {
                    vectors[j] = simd.add_f32s(vectors[j], sums[i][j]);
                }
            }
        } else {
            let spilled = sums;
            for (i, sums) in spilled.iter().enumerate() {
                let entries = &mut output[i * columns..][..columns - first];
                entries
                    .iter_mut()
                    .zip(bytemuck::cast_slice::<_, f32>(sums))
                    .for_each(|(entry, sum)| *entry += sum);
            }
        }
        STRIPS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(matrix: Matrix<'_>, row: usize, column: usize) -> f32 {
        matrix.values[row * matrix.row_stride + column * matrix.column_stride]
    }

    fn view(values: &[f32], rows: usize, columns: usize, transposed: bool) -> Matrix<'_> {
        if transposed { Matrix::new(values, rows).transposed() } else { Matrix::new(values, columns) }
    }

    #[test]
    fn every_tile_shape_and_layout_gives_the_exact_product_of_small_integers() {
        let integers =
            |count: usize, period: usize| (0..count).map(|i| (i % period) as f32 - 3.0).collect::<Vec<_>>();
        let mut packed = Packed::default();
        for rows in 1..=13 {
            for (depth, columns) in [(1, 1), (1, 17), (3, 4), (7, 9), (2, 16), (5, 45), (9, 211)] {
                for (flip_left, flip_right) in [(false, false), (true, false), (false, true)] {
                    let (a, b) = (integers(rows * depth, 7), integers(depth * columns, 11));
                    let (left, right) =
                        (view(&a, rows, depth, flip_left), view(&b, depth, columns, flip_right));
                    let mut output = vec![1.0; rows * columns];
                    packed.fill(right);
                    packed.add_product(left, &mut output);
                    for (index, found) in output.into_iter().enumerate() {
                        let terms = (0..depth)
                            .map(|k| entry(left, index / columns, k) * entry(right, k, index % columns));
                        assert_eq!(found, 1.0 + terms.sum::<f32>(), "{rows} × {depth} × {columns}");
                    }
                }
            }
        }
    }
}
