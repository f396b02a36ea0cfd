use nalgebra::{Dim, Matrix, RawStorage};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The most memory, in bytes, that the matrices of one model or one prediction may take: 8 GiB.
pub const MEMORY_LIMIT: u64 = 8 << 30;

const GIBIBYTE: f64 = (1u64 << 30) as f64;

/// What can go wrong in this crate. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A matrix has no rows or no columns.
    #[error("the {what} must not be empty, but the shape is {}×{}", shape.0, shape.1)]
    Empty {
        /// What the matrix holds.
        what: &'static str,
        /// Its rows and columns.
        shape: (usize, usize),
    },
    /// A matrix has the wrong shape.
    #[error("the shape of the {what} is {}×{}, but must be {}×{}", found.0, found.1, expected.0, expected.1)]
    Shape {
        /// What the matrix holds.
        what: &'static str,
        /// The rows and columns needed.
        expected: (usize, usize),
        /// The rows and columns given.
        found: (usize, usize),
    },
    /// Inputs and targets differ in their number of rows.
    #[error("the inputs are {}×{} and the targets {}×{}: both need one row for each point",
        inputs.0, inputs.1, targets.0, targets.1)]
    RowCounts {
        /// The shape of the inputs.
        inputs: (usize, usize),
        /// The shape of the targets.
        targets: (usize, usize),
    },
    /// A value is NaN or infinite.
    #[error("row {row} of the {what} is not finite: column {column} is {value}")]
    NotFinite {
        /// What the matrix holds.
        what: &'static str,
        /// The value's row.
        row: usize,
        /// The value's column.
        column: usize,
        /// The value.
        value: f64,
    },
    /// The work would need more memory than [`MEMORY_LIMIT`].
    #[error("{points} points would need {gibibytes:.1} GiB, above the limit of {} GiB: {remedy}", MEMORY_LIMIT >> 30)]
    TooLarge {
        /// The number of points.
        points: usize,
        /// The memory that they would need.
        gibibytes: f64,
        /// What to do instead.
        remedy: &'static str,
    },
    /// A setting or a hyperparameter is out of range.
    #[error("`{key}` {reason}")]
    Setting {
        /// Its name.
        key: &'static str,
        /// What it must be, and what it is.
        reason: String,
    },
    /// A matrix that must be a covariance is none.
    #[error("the {0} is not positive semi-definite")]
    NotCovariance(&'static str),
    /// An objective has no finite value where its minimisation should start.
    #[error("the objective is not finite at the starting point")]
    BadStart,
    /// A saved model has another format version.
    #[error("the model was saved in format {found}, but this version reads format {expected}")]
    Version {
        /// The version that this crate reads.
        expected: u32,
        /// The version found.
        found: u32,
    },
}

impl Error {
    /// Fails unless `matrix` has the `expected` rows and columns, and only finite values.
    pub fn check_matrix<R: Dim, C: Dim>(
        what: &'static str,
        matrix: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        expected: (usize, usize),
    ) -> Result<()> {
        let found = matrix.shape();
        if found != expected {
            return Err(Self::Shape { what, expected, found });
        }
        if matrix.is_empty() {
            return Err(Self::Empty { what, shape: found });
        }
        match matrix.iter().enumerate().find(|(_, value)| !value.is_finite()) {
            Some((index, &value)) => {
                Err(Self::NotFinite { what, row: index % found.0, column: index / found.0, value })
            }
            None => Ok(()),
        }
    }

    /// Fails unless `matrices` of `points` × `columns` values fit in [`MEMORY_LIMIT`].
    pub(crate) fn check_memory(
        matrices: usize,
        points: usize,
        columns: usize,
        remedy: &'static str,
    ) -> Result<()> {
        let bytes: f64 =
            [size_of::<f64>(), matrices, points, columns].map(|factor| factor as f64).iter().product();
        if bytes <= MEMORY_LIMIT as f64 {
            return Ok(());
        }
        Err(Self::TooLarge { points, gibibytes: bytes / GIBIBYTE, remedy })
    }

    /// Fails unless a setting lies in `range`.
    pub(crate) fn check_range<T>(
        key: &'static str,
        value: T,
        range: std::ops::RangeInclusive<T>,
    ) -> Result<()>
    where
        T: PartialOrd + std::fmt::Debug,
    {
        if range.contains(&value) {
            return Ok(());
        }
        let reason = format!("must be from {:?} to {:?}, but is {value:?}", range.start(), range.end());
        Err(Self::Setting { key, reason })
    }
}
