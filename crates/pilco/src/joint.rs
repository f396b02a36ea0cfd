//! Growing a joint Gaussian by the outputs of functions of its components.

use nalgebra::DMatrix;

use crate::gaussian_process::Moments;
use crate::{Gaussian, Result};

/// The distribution of some components.
pub(crate) fn marginal(joint: &Gaussian, components: &[usize]) -> Gaussian {
    let size = components.len();
    let covariance = DMatrix::from_fn(size, size, |i, j| joint.covariance[(components[i], components[j])]);
    Gaussian { mean: joint.mean.select_rows(components), covariance }
}

/// The distribution of A x.
pub(crate) fn transform(matrix: &DMatrix<f64>, input: &Gaussian) -> Gaussian {
    let covariance = (matrix * &input.covariance * matrix.transpose()).symmetric_part();
    Gaussian { mean: matrix * &input.mean, covariance }
}

/// The record of one [`append`].
pub(crate) struct Link {
    inputs: Vec<usize>,
    /// The covariance of all earlier components with the inputs.
    reach: DMatrix<f64>,
    slope: DMatrix<f64>,
}

/// Appends the `output` of a function of the components `inputs`.
pub(crate) fn append(joint: Gaussian, inputs: &[usize], output: &Moments) -> (Gaussian, Link) {
    let (old, new) = (joint.mean.len(), output.mean.len());
    let reach = joint.covariance.select_columns(inputs);
    let cross = &reach * &output.slope;
    let mut mean = joint.mean.resize_vertically(old + new, 0.0);
    mean.rows_mut(old, new).copy_from(&output.mean);
    let mut covariance = joint.covariance.resize(old + new, old + new, 0.0);
    covariance.view_mut((0, old), (old, new)).copy_from(&cross);
    covariance.view_mut((old, 0), (new, old)).tr_copy_from(&cross);
    covariance.view_mut((old, old), (new, new)).copy_from(&output.covariance);
    (Gaussian { mean, covariance }, Link { inputs: inputs.to_vec(), reach, slope: output.slope.clone() })
}

impl Link {
    /// Turns a gradient for the grown Gaussian into one for the earlier, given the function's own backward.
    pub fn backward(
        &self,
        grown: &Gaussian,
        function: impl FnOnce(&Moments) -> Result<Gaussian>,
    ) -> Result<Gaussian> {
        let (old, new) = (self.reach.nrows(), self.slope.ncols());
        let cross = grown.covariance.view((0, old), (old, new)) * 2.0;
        let through_function = function(&Moments {
            mean: grown.mean.rows(old, new).into_owned(),
            covariance: grown.covariance.view((old, old), (new, new)).into_owned(),
            slope: self.reach.tr_mul(&cross),
        })?;
        let through_reach = cross * self.slope.transpose();

        let mut mean = grown.mean.rows(0, old).into_owned();
        let mut covariance = grown.covariance.view((0, 0), (old, old)).into_owned();
        for (j, &column) in self.inputs.iter().enumerate() {
            mean[column] += through_function.mean[j];
            covariance.column_mut(column).axpy(1.0, &through_reach.column(j), 1.0);
            for (i, &row) in self.inputs.iter().enumerate() {
                covariance[(row, column)] += through_function.covariance[(i, j)];
            }
        }
        Ok(Gaussian { mean, covariance: covariance.symmetric_part() })
    }
}
