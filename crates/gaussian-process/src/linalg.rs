//! Dense algebra on nalgebra's matrices. Products and factorisations run in faer, on the calling thread.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::BlockStructure::{TriangularLower, TriangularUpper};
use faer::linalg::matmul::{matmul, triangular};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::{Accum, MatMut, MatRef, Par};
use nalgebra::{DMatrix, DVector, Dim, Dyn, Matrix, VecStorage};

use crate::{Error, Result};

/// What is added to the diagonal, relative to the signal variance, until a factorisation succeeds.
const JITTERS: [f64; 8] = [0.0, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4];

/// A `DMatrix` or a `DVector`.
type Dense<C> = Matrix<f64, Dyn, C, VecStorage<f64, Dyn, C>>;

fn view(matrix: &DMatrix<f64>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

fn view_mut<C: Dim>(matrix: &mut Dense<C>) -> MatMut<'_, f64>
where
    VecStorage<f64, Dyn, C>: nalgebra::RawStorage<f64, Dyn, C>,
{
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.data.as_mut_slice(), rows, columns)
}

fn multiply(a: MatRef<f64>, b: MatRef<f64>) -> DMatrix<f64> {
    let mut result = DMatrix::zeros(a.nrows(), b.ncols());
    matmul(view_mut(&mut result), Accum::Replace, a, b, 1.0, Par::Seq);
    result
}

/// A B
pub(crate) fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    multiply(view(a), view(b))
}

/// Aᵀ B
pub(crate) fn inner_product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    multiply(view(a).transpose(), view(b))
}

/// A Bᵀ
pub(crate) fn outer_product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    multiply(view(a), view(b).transpose())
}

/// The columns of a matrix that has rows, as slices.
pub(crate) fn columns(matrix: &DMatrix<f64>) -> impl Iterator<Item = &[f64]> {
    matrix.as_slice().chunks_exact(matrix.nrows())
}

/// The columns of a matrix that has rows, as mutable slices.
pub(crate) fn columns_mut(matrix: &mut DMatrix<f64>) -> impl Iterator<Item = &mut [f64]> {
    let rows = matrix.nrows();
    matrix.as_mut_slice().chunks_exact_mut(rows)
}

/// diag(scales) A
pub(crate) fn scale_rows(mut matrix: DMatrix<f64>, scales: &DVector<f64>) -> DMatrix<f64> {
    for column in columns_mut(&mut matrix) {
        column.iter_mut().zip(scales.as_slice()).for_each(|(value, scale)| *value *= scale);
    }
    matrix
}

/// A diag(scales)
pub(crate) fn scale_columns(mut matrix: DMatrix<f64>, scales: &DVector<f64>) -> DMatrix<f64> {
    for (column, scale) in columns_mut(&mut matrix).zip(scales) {
        column.iter_mut().for_each(|value| *value *= scale);
    }
    matrix
}

/// Each row minus `origin`.
pub(crate) fn offsets(mut matrix: DMatrix<f64>, origin: &DVector<f64>) -> DMatrix<f64> {
    for (column, origin) in columns_mut(&mut matrix).zip(origin) {
        column.iter_mut().for_each(|value| *value -= origin);
    }
    matrix
}

/// diag(A Bᵀ)
pub(crate) fn row_dots(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DVector<f64> {
    let mut dots = vec![0.0; a.nrows()];
    for (a, b) in columns(a).zip(columns(b)) {
        dots.iter_mut().zip(a.iter().zip(b)).for_each(|(dot, (a, b))| *dot += a * b);
    }
    dots.into()
}

/// diag(Aᵀ B)
pub(crate) fn column_dots(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DVector<f64> {
    DVector::from_fn(a.ncols(), |column, _| a.column(column).dot(&b.column(column)))
}

/// One step of Gauss–Jordan elimination in place, which gives its pivot if that is positive.
///
/// A step for each index inverts a positive definite matrix, and the pivots multiply to its determinant. For the
/// few dimensions of an input, that is several times faster than a factorisation.
pub(crate) fn eliminate(matrix: &mut DMatrix<f64>, index: usize) -> Option<f64> {
    let size = matrix.nrows();
    let (before, rest) = matrix.as_mut_slice().split_at_mut(index * size);
    let (own, after) = rest.split_at_mut(size);
    let pivot = Some(own[index]).filter(|&pivot| pivot > 0.0)?;
    let inverse = pivot.recip();
    for column in before.chunks_exact_mut(size).chain(after.chunks_exact_mut(size)) {
        let share = column[index] * inverse;
        column.iter_mut().zip(&*own).for_each(|(value, own)| *value -= share * own);
        column[index] = share;
    }
    own.iter_mut().for_each(|value| *value *= -inverse);
    own[index] = inverse;
    Some(pivot)
}

/// The factor L of a matrix L Lᵀ. Only lower triangles are read or written.
pub(crate) struct Cholesky(DMatrix<f64>);

impl Cholesky {
    /// Factorises in place, or gives the storage back if the matrix is not positive definite.
    pub fn new(mut matrix: DMatrix<f64>) -> Result<Self, DMatrix<f64>> {
        let mut scratch =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        match cholesky_in_place(
            view_mut(&mut matrix),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        ) {
            Ok(_) => Ok(Self(matrix)),
            Err(_) => Err(matrix),
        }
    }

    /// Factorises with the least jitter, relative to `variance`, that makes up for rounding.
    pub fn with_jitter(matrix: &DMatrix<f64>, variance: f64) -> Result<Self> {
        let attempt = |jitter: f64| Self::new(add_to_diagonal(matrix.clone(), jitter * variance)).ok();
        JITTERS.into_iter().find_map(attempt).ok_or(Error::NotCovariance("kernel matrix"))
    }

    pub fn factor(&self) -> DMatrix<f64> {
        self.0.lower_triangle()
    }

    /// log |L Lᵀ|
    pub fn log_determinant(&self) -> f64 {
        2.0 * self.0.map_diagonal(f64::ln).sum()
    }

    /// L⁻¹ B
    pub fn whiten<C: Dim>(&self, mut b: Dense<C>) -> Dense<C>
    where
        VecStorage<f64, Dyn, C>: nalgebra::RawStorage<f64, Dyn, C>,
    {
        solve_lower_triangular_in_place(view(&self.0), view_mut(&mut b), Par::Seq);
        b
    }

    /// L⁻ᵀ B
    pub fn whiten_transposed<C: Dim>(&self, mut b: Dense<C>) -> Dense<C>
    where
        VecStorage<f64, Dyn, C>: nalgebra::RawStorage<f64, Dyn, C>,
    {
        solve_upper_triangular_in_place(view(&self.0).transpose(), view_mut(&mut b), Par::Seq);
        b
    }

    /// The lower triangle of (L Lᵀ)⁻¹, in the factor's storage. `scratch` has the same shape.
    pub fn into_lower_inverse(mut self, scratch: &mut DMatrix<f64>) -> DMatrix<f64> {
        invert_lower_triangular(view_mut(scratch), view(&self.0), Par::Seq);
        let (result, root) = (view_mut(&mut self.0), view(scratch));
        let (lower, upper) = (TriangularLower, TriangularUpper);
        triangular::matmul(
            result,
            lower,
            Accum::Replace,
            root.transpose(),
            upper,
            root,
            lower,
            1.0,
            Par::Seq,
        );
        self.0
    }

    /// (L Lᵀ)⁻¹
    pub fn into_inverse(self) -> DMatrix<f64> {
        let mut scratch = self.0.clone();
        let mut inverse = self.into_lower_inverse(&mut scratch);
        inverse.fill_upper_triangle_with_lower_triangle();
        inverse
    }
}

/// A + amount · I
pub(crate) fn add_to_diagonal(mut matrix: DMatrix<f64>, amount: f64) -> DMatrix<f64> {
    matrix.set_diagonal(&matrix.diagonal().add_scalar(amount));
    matrix
}
