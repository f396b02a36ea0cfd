//! The matrix product C + A·B, for the small sizes of reinforcement learning.
//!
//! General libraries pack B again on every call, which costs as much as the product when A has few
//! rows, as in acting and in a recurrent scan. Here B is packed once and reused. Each entry of C is
//! summed in index order, so it does not depend on the tiling, the batch size or the vector width.

#![allow(unsafe_code, reason = "the innermost loop has no room for bounds checks")]

use bytemuck::{Pod, Zeroable};
use pulp::{Arch, Simd, WithSimd};

/// The values in the widest vector.
const MAX_LANES: usize = 16;
/// The rows of a wider matrix share too few cache sets to be read in place.
const MAX_UNPACKED_COLUMNS: usize = 64;
/// Rows that are packed side by side.
const PACKED_TOGETHER: usize = 4;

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
struct CacheLine([f32; MAX_LANES]);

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
    fn fill(&mut self, matrix: Matrix<'_>) {
        (self.rows, self.columns) = (matrix.rows, matrix.columns);
        self.lines.resize(matrix.rows * matrix.columns.div_ceil(MAX_LANES), CacheLine::zeroed());
        Arch::new().dispatch(Pack { from: matrix, into: &mut self.lines });
    }

    /// Adds `left`·self to the row-major `output`.
    pub(crate) fn add_product(&self, left: Matrix<'_>, output: &mut [f32]) {
        self.factor().add_product(left, output);
    }

    /// Adds `left`·`right` to the row-major `output`, with self as the room to pack `right` in if that pays.
    pub(crate) fn add_product_of(&mut self, left: Matrix<'_>, right: Matrix<'_>, output: &mut [f32]) {
        let Matrix { values, rows, columns, column_stride, .. } = right;
        let is_read_fast = left.rows == 1 || columns <= MAX_UNPACKED_COLUMNS;
        if is_read_fast && column_stride == 1 && columns.is_multiple_of(MAX_LANES) {
            return Factor { values, rows, columns, is_packed: false }.add_product(left, output);
        }
        self.fill(right);
        self.add_product(left, output);
    }

    /// Appends `left`·self to `output`, with `bias` added to each row, and returns the new part.
    ///
    /// Each entry is written once, so the wait for fresh memory hides behind the sums.
    pub(crate) fn append_product<'a>(
        &self,
        left: Matrix<'_>,
        bias: &[f32],
        output: &'a mut Vec<f32>,
    ) -> &'a mut [f32] {
        assert!(left.columns == self.rows && bias.len() == self.columns);
        let (start, count) = (output.len(), left.rows * self.columns);
        output.reserve(count);
        let spare = output.spare_capacity_mut().as_mut_ptr().cast();
        Arch::new().dispatch(Product {
            left,
            right: self.factor(),
            base: bias.as_ptr(),
            base_stride: 0,
            output: spare,
        });
        // SAFETY: the product has written all `count` entries of the reserved room.
        unsafe { output.set_len(start + count) };
        &mut output[start..]
    }

    fn factor(&self) -> Factor<'_> {
        Factor {
            values: bytemuck::cast_slice(&self.lines),
            rows: self.rows,
            columns: self.columns,
            is_packed: true,
        }
    }
}

/// A right-hand factor as a product reads it. Unless it is packed, it is row-major and its rows are whole vectors.
#[derive(Clone, Copy)]
struct Factor<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    is_packed: bool,
}

impl Factor<'_> {
    fn add_product(self, left: Matrix<'_>, output: &mut [f32]) {
        assert!(left.columns == self.rows && output.len() == left.rows * self.columns);
        let output = output.as_mut_ptr();
        Arch::new().dispatch(Product { left, right: self, base: output, base_stride: self.columns, output });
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
        let whole_strips = if column_stride == 1 { columns / lanes } else { 0 };
        let vectors = bytemuck::cast_slice_mut::<_, S::f32s>(self.into);
        // Going down a whole strip would evict each row's cache line before the next strip used it.
        for row in (0..rows).step_by(PACKED_TOGETHER).take_while(|_| whole_strips > 0) {
            let sources: [_; PACKED_TOGETHER] = std::array::from_fn(|i| {
                &S::as_simd_f32s(&values[(row + i).min(rows - 1) * row_stride..]).0[..whole_strips]
            });
            for (strip, vectors) in (0..whole_strips).zip(vectors.chunks_exact_mut(rows)) {
                match vectors[row..].first_chunk_mut() {
                    Some(vectors) => *vectors = sources.map(|source| source[strip]),
                    None => vectors[row..].iter_mut().zip(sources).for_each(|(to, from)| *to = from[strip]),
                }
            }
        }
        // Lanes past the last column keep whatever they held: their sums are never stored.
        for column in whole_strips * lanes..columns {
            let strip = bytemuck::cast_slice_mut::<_, f32>(&mut vectors[column / lanes * rows..][..rows]);
            let sources = values[column * column_stride..].iter().step_by(row_stride);
            strip.chunks_exact_mut(lanes).zip(sources).for_each(|(to, from)| to[column % lanes] = *from);
        }
    }
}

/// `output` = `base` + `left`·`right`. Both pointers reach every entry of the product, and they may be equal.
struct Product<'a> {
    left: Matrix<'a>,
    right: Factor<'a>,
    base: *const f32,
    /// Zero repeats one row.
    base_stride: usize,
    output: *mut f32,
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
        let (strip_stride, row_stride) = if self.right.is_packed { (depth, 1) } else { (1, columns / lanes) };
        let vectors = (STRIPS - 1) * strip_stride + depth.saturating_sub(1) * row_stride + 1;
        let right =
            self.right.values[strip * strip_stride * lanes..][..vectors * lanes].as_ptr().cast::<S::f32s>();
        assert!(row + ROWS <= left.rows && depth == left.columns);

        let mut sums = [[simd.splat_f32s(0.0); STRIPS]; ROWS];
        for k in 0..depth {
            for i in 0..ROWS {
                // SAFETY: the assertion puts (row + i, k) inside the matrix, and so inside its values.
                let a = unsafe {
                    *left.values.get_unchecked((row + i) * left.row_stride + k * left.column_stride)
                };
                for j in 0..STRIPS {
                    // SAFETY: `right` was cut to reach the last of these, where j < STRIPS and k < depth.
                    let b = unsafe { right.add(j * strip_stride + k * row_stride).read_unaligned() };
                    sums[i][j] = simd.mul_add_e_f32s(simd.splat_f32s(a), b, sums[i][j]);
                }
            }
        }

        let first = strip * lanes;
        let mut base = self.base.wrapping_add(row * self.base_stride + first);
        let mut output = self.output.wrapping_add(row * columns + first);
        if first + STRIPS * lanes <= columns {
            for i in 0..ROWS {
                for j in 0..STRIPS {
                    // SAFETY: the row is inside the product, and so by the condition is the whole vector.
                    unsafe {
                        let sum = simd.add_f32s(base.cast::<S::f32s>().add(j).read_unaligned(), sums[i][j]);
                        output.cast::<S::f32s>().add(j).write_unaligned(sum);
                    }
                }
                (base, output) = (base.wrapping_add(self.base_stride), output.wrapping_add(columns));
            }
        } else {
            let spilled = sums;
            for sums in &spilled {
                for (j, sum) in bytemuck::cast_slice::<_, f32>(sums)[..columns - first].iter().enumerate() {
                    // SAFETY: the row is inside the product, and first + j < columns.
                    unsafe { output.add(j).write(base.add(j).read() + sum) };
                }
                (base, output) = (base.wrapping_add(self.base_stride), output.wrapping_add(columns));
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
            for (depth, columns) in
                [(1, 1), (1, 17), (3, 4), (7, 9), (2, 16), (6, 48), (5, 45), (4, 96), (9, 211)]
            {
                for (flip_left, flip_right) in [(false, false), (true, false), (false, true)] {
                    let (a, b) = (integers(rows * depth, 7), integers(depth * columns, 11));
                    let (left, right) =
                        (view(&a, rows, depth, flip_left), view(&b, depth, columns, flip_right));
                    let (mut output, mut appended) = (vec![1.0; rows * columns], vec![9.0]);
                    packed.add_product_of(left, right, &mut output);
                    packed.fill(right);
                    assert_eq!(packed.append_product(left, &vec![1.0; columns], &mut appended), output);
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
