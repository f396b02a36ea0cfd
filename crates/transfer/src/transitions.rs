//! Making new sets of transitions from old ones. All sets must have the same columns.

use metarl_pilco::gaussian_process::{Data, KernelModel};
use nalgebra::DMatrix;

use crate::Result;

/// Some of the `rows` of `data`, at least one.
pub(crate) fn select(data: &Data, rows: &[usize]) -> Result<Data> {
    Ok(Data::new(data.inputs().select_rows(rows), data.targets().select_rows(rows))?)
}

/// The rows of `first`, and then those of `second`.
pub(crate) fn join(first: &Data, second: &Data) -> Result<Data> {
    let stack = |above: &DMatrix<f64>, below: &DMatrix<f64>| {
        DMatrix::from_rows(&Vec::from_iter(above.row_iter().chain(below.row_iter())))
    };
    Ok(Data::new(stack(first.inputs(), second.inputs()), stack(first.targets(), second.targets()))?)
}

/// Each (x, y) as (x, y + `scale` · f(x)), where f is the mean of `model`.
pub(crate) fn shift(data: &Data, scale: f64, model: &KernelModel) -> Result<Data> {
    Ok(Data::new(data.inputs().clone(), data.targets() + model.mean(data.inputs())? * scale)?)
}
