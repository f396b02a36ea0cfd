use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::hyperparameters::check_log_length_scales;
use crate::kernel::Kernel;
use crate::linalg::{Cholesky, add_to_diagonal, scale_columns, scale_rows};
use crate::{Data, Error, Expansion, Gaussian, KernelModel, Moments, Propagation, Result};

/// A radial-basis network: for each output, the mean of a Gaussian process through targets at centres.
///
/// The signal variance is 1 and the noise is fixed. The targets, and not the weights that follow from them,
/// are its parameters, which keeps each parameter's effect local.
#[derive(Debug, Clone)]
pub struct RadialBasisNetwork {
    model: KernelModel,
    /// For each output, the centres' kernel matrix, and its inverse once the noise is added.
    systems: Vec<(DMatrix<f64>, DMatrix<f64>)>,
}

/// The parameters of a [`RadialBasisNetwork`], or a gradient with respect to them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NetworkParameters {
    /// One row for each basis function, shared by the outputs.
    pub centres: DMatrix<f64>,
    /// One row for each basis function and one column for each output.
    pub targets: DMatrix<f64>,
    /// One row for each output and one column for each input.
    pub log_length_scales: DMatrix<f64>,
}

/// A network's output at a Gaussian input, with what its derivatives need.
pub struct NetworkPropagation<'a> {
    network: &'a RadialBasisNetwork,
    propagation: Propagation<'a>,
}

impl RadialBasisNetwork {
    /// Solves for the weights. `noise_variance` keeps that possible when centres coincide.
    pub fn new(parameters: &NetworkParameters, noise_variance: f64) -> Result<Self> {
        let NetworkParameters { centres, targets, log_length_scales } = parameters;
        let data = Data::new(centres.clone(), targets.clone())?;
        data.check_exact_size()?;
        Error::check_matrix("log length-scales", log_length_scales, (targets.ncols(), centres.ncols()))?;
        Error::check_range("noise_variance", noise_variance, 0.0..=f64::MAX)?;
        let (mut expansions, mut systems) = (Vec::new(), Vec::new());
        for (output, logs) in log_length_scales.row_iter().map(|row| row.transpose()).enumerate() {
            check_log_length_scales(&logs, centres.ncols())?;
            let kernel = Kernel::new(&logs);
            let matrix = kernel.matrix(centres, centres);
            let cholesky = Cholesky::with_jitter(&add_to_diagonal(matrix.clone(), noise_variance), 1.0)?;
            let weights = cholesky.whiten_transposed(cholesky.whiten(data.target(output)));
            expansions.push(Expansion::new(centres.clone(), kernel, weights));
            systems.push((matrix, cholesky.into_inverse()));
        }
        Ok(Self { model: KernelModel::new(expansions), systems })
    }

    /// The network as a function.
    pub fn model(&self) -> &KernelModel {
        &self.model
    }

    /// The exact moments of the output when the input is Gaussian.
    pub fn propagate(&self, input: &Gaussian) -> Result<NetworkPropagation<'_>> {
        Ok(NetworkPropagation { network: self, propagation: self.model.propagate(input)? })
    }
}

impl NetworkPropagation<'_> {
    /// The moments of the output.
    pub fn moments(&self) -> &Moments {
        self.propagation.moments()
    }

    /// Given a scalar's gradient for the moments, returns its gradients for the input and the parameters.
    pub fn backward(&self, cotangent: &Moments) -> Result<(Gaussian, NetworkParameters)> {
        let RadialBasisNetwork { model, systems } = self.network;
        let bases = model.terms[0].expansion.weights.len();
        let mut total = NetworkParameters {
            centres: DMatrix::zeros(bases, model.inputs()),
            targets: DMatrix::zeros(bases, model.outputs()),
            log_length_scales: DMatrix::zeros(model.outputs(), model.inputs()),
        };
        let gradients = self.propagation.expansion_gradients(cotangent)?;
        for ((term, (matrix, inverse)), gradient) in model.terms.iter().zip(systems).zip(gradients) {
            let Expansion { centres, kernel, weights, .. } = &*term.expansion;
            let targets = inverse * &gradient.weights;
            let weighted = scale_columns(scale_rows(matrix.clone(), &-&targets), weights);
            let (centres, log_length_scales) = kernel.backward_square(centres, &weighted);
            total.centres += centres + &gradient.centres;
            total.targets.set_column(term.output, &targets);
            total
                .log_length_scales
                .set_row(term.output, &(log_length_scales + &gradient.log_length_scales).transpose());
        }
        Ok((self.propagation.backward(cotangent)?, total))
    }
}
