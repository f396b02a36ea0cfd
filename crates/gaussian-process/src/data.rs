use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A column that varies less than this counts as constant.
const MIN_SPREAD: f64 = 1e-12;

/// Training data that is known to be finite and not empty, with one row for each point.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Data {
    inputs: DMatrix<f64>,
    targets: DMatrix<f64>,
}

#[derive(Deserialize)]
struct Unchecked {
    inputs: DMatrix<f64>,
    targets: DMatrix<f64>,
}

impl TryFrom<Unchecked> for Data {
    type Error = Error;

    fn try_from(data: Unchecked) -> Result<Self> {
        Self::new(data.inputs, data.targets)
    }
}

impl Data {
    /// Checks n × D `inputs` and n × E `targets`.
    pub fn new(inputs: DMatrix<f64>, targets: DMatrix<f64>) -> Result<Self> {
        if inputs.nrows() != targets.nrows() {
            return Err(Error::RowCounts { inputs: inputs.shape(), targets: targets.shape() });
        }
        Error::check_matrix("inputs", &inputs, inputs.shape())?;
        Error::check_matrix("targets", &targets, targets.shape())?;
        Ok(Self { inputs, targets })
    }

    /// The n × D inputs.
    pub fn inputs(&self) -> &DMatrix<f64> {
        &self.inputs
    }

    /// The n × E targets.
    pub fn targets(&self) -> &DMatrix<f64> {
        &self.targets
    }

    /// The number of points, n.
    pub fn points(&self) -> usize {
        self.inputs.nrows()
    }

    /// The sample standard deviation of each input column, or 1 where it is constant.
    pub fn input_spreads(&self) -> DVector<f64> {
        spreads(&self.inputs)
    }

    /// The sample standard deviation of each target column, or 1 where it is constant.
    pub fn target_spreads(&self) -> DVector<f64> {
        spreads(&self.targets)
    }

    /// `count` of the points, drawn without replacement, or all if there are no more.
    pub(crate) fn subset(&self, count: usize, seed: u64) -> Self {
        if count >= self.points() {
            return self.clone();
        }
        let rows = rand::seq::index::sample(&mut crate::seeded_rng(seed), self.points(), count).into_vec();
        Self { inputs: self.inputs.select_rows(&rows), targets: self.targets.select_rows(&rows) }
    }

    pub(crate) fn target(&self, output: usize) -> DVector<f64> {
        self.targets.column(output).into_owned()
    }

    /// Refuses data whose exact model, at three n × n matrices for each output, would be too large.
    pub(crate) fn check_exact_size(&self) -> Result<()> {
        let remedy = "use the sparse model, `GaussianProcess::fit_sparse`";
        Error::check_memory(3 * self.targets.ncols(), self.points(), self.points(), remedy)
    }
}

fn spreads(matrix: &DMatrix<f64>) -> DVector<f64> {
    let degrees_of_freedom = (matrix.nrows() - 1).max(1) as f64;
    DVector::from_fn(matrix.ncols(), |column, _| {
        let column = matrix.column(column);
        let spread = column.add_scalar(-column.mean()).norm() / degrees_of_freedom.sqrt();
        if spread < MIN_SPREAD { 1.0 } else { spread }
    })
}
