use std::path::PathBuf;

use metarl_core::check::require;
use nalgebra::DMatrix;

use crate::gaussian_process;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How far, relative to its size, rounding may take a matrix from being symmetric and semi-definite.
const ROUNDING: f64 = 1e-9;

/// What can go wrong in this crate. Rows count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An episode is malformed.
    #[error("the episode {0}")]
    Episode(String),
    /// An environment, a model or a controller does not suit the problem.
    #[error("the {what} has {found}, but the problem needs {expected}")]
    Mismatch {
        /// What does not suit.
        what: &'static str,
        /// The sizes needed.
        expected: String,
        /// The sizes given.
        found: String,
    },
    /// There is nothing to fit a model to.
    #[error("no transition has been recorded: add or run an episode first")]
    NoData,
    /// A file cannot be read or written.
    #[error("cannot access {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        cause: std::io::Error,
    },
    /// A file does not hold what it should.
    #[error("cannot read {}: {cause}", path.display())]
    Format {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        cause: serde_json::Error,
    },
    /// A setting or a part of the problem is out of range, or the environment failed.
    #[error(transparent)]
    Core(#[from] metarl_core::Error),
    /// A matrix is malformed, or the numerics failed.
    #[error(transparent)]
    Numerics(#[from] gaussian_process::Error),
}

/// Requires distinct indices below `size`.
pub(crate) fn require_indices(key: &'static str, indices: &[usize], size: usize) -> Result<()> {
    let valid = indices
        .iter()
        .enumerate()
        .all(|(position, index)| *index < size && !indices[..position].contains(index));
    Ok(require(valid, key, format_args!("must be distinct indices below {size}, but is {indices:?}"))?)
}

/// Requires at least one value, and all of them positive and finite.
pub(crate) fn require_positive(key: &'static str, values: &[f64]) -> Result<()> {
    let valid = !values.is_empty() && values.iter().all(|value| value.is_finite() && *value > 0.0);
    Ok(require(valid, key, format_args!("must be one or more positive numbers, but is {values:?}"))?)
}

/// Requires a finite square matrix to be symmetric and positive semi-definite.
pub(crate) fn require_semi_definite(key: &'static str, matrix: &DMatrix<f64>) -> Result<()> {
    let slack = ROUNDING * matrix.amax().max(f64::MIN_POSITIVE.sqrt());
    let lifted = matrix + DMatrix::from_diagonal_element(matrix.nrows(), matrix.ncols(), slack);
    let valid = (matrix - matrix.transpose()).amax() <= slack && lifted.cholesky().is_some();
    Ok(require(valid, key, format_args!("must be symmetric and positive semi-definite, but is {matrix:?}"))?)
}
