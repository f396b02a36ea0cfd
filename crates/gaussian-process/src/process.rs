use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Data, Error, Expansion, FitSettings, Hyperparameters, KernelModel, Prediction, Result, SparseSettings,
    fit_hyperparameters, negative_log_likelihood, sparse,
};

const FORMAT_VERSION: u32 = 1;

/// Regression with an independent zero-mean Gaussian process for each output, exact or sparse.
///
/// It cannot change once built, so its factorisations are never stale. Serde saves the data and the
/// hyperparameters, and loading factorises again.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "Definition", try_from = "Definition")]
pub struct GaussianProcess {
    definition: Definition,
    posterior: KernelModel,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Definition {
    version: u32,
    data: Data,
    hyperparameters: Vec<Hyperparameters>,
    inducing_inputs: Option<DMatrix<f64>>,
}

impl From<GaussianProcess> for Definition {
    fn from(process: GaussianProcess) -> Self {
        process.definition
    }
}

impl TryFrom<Definition> for GaussianProcess {
    type Error = Error;

    fn try_from(definition: Definition) -> Result<Self> {
        let Definition { version, data, hyperparameters, inducing_inputs } = &definition;
        if *version != FORMAT_VERSION {
            return Err(Error::Version { expected: FORMAT_VERSION, found: *version });
        }
        let expansions = if let Some(inducing_inputs) = inducing_inputs {
            sparse::posteriors(data, hyperparameters, inducing_inputs)?
        } else {
            data.check_exact_size()?;
            Hyperparameters::check_all(hyperparameters, data)?;
            let outputs = hyperparameters.par_iter().enumerate();
            outputs.map(|(output, one)| Expansion::posterior(data, output, one)).collect::<Result<_>>()?
        };
        Ok(Self { definition, posterior: KernelModel::new(expansions) })
    }
}

impl GaussianProcess {
    /// The posterior at given hyperparameters, one set for each output. Inducing inputs make it sparse.
    pub fn new(
        data: Data,
        hyperparameters: Vec<Hyperparameters>,
        inducing_inputs: Option<DMatrix<f64>>,
    ) -> Result<Self> {
        Definition { version: FORMAT_VERSION, data, hyperparameters, inducing_inputs }.try_into()
    }

    /// Fits the exact model, which takes time in n³ and memory in n².
    pub fn fit(data: Data, settings: &FitSettings) -> Result<Self> {
        let start = Hyperparameters::initial(&data);
        Self::fit_from(data, &start, settings)
    }

    /// Fits the exact model from a given start, such as the result of an earlier fit.
    pub fn fit_from(data: Data, start: &[Hyperparameters], settings: &FitSettings) -> Result<Self> {
        let hyperparameters = fit_hyperparameters(&data, start, settings)?;
        Self::new(data, hyperparameters, None)
    }

    /// Fits the sparse model (FITC), which takes time in n m² and memory in n m for m inducing inputs.
    pub fn fit_sparse(data: Data, settings: &FitSettings, sparse: &SparseSettings) -> Result<Self> {
        let start = Hyperparameters::initial(&data);
        Self::fit_sparse_from(data, &start, None, settings, sparse)
    }

    /// Fits the sparse model from a given start. The inducing inputs start by default at random points.
    pub fn fit_sparse_from(
        data: Data,
        start: &[Hyperparameters],
        inducing_start: Option<&DMatrix<f64>>,
        settings: &FitSettings,
        sparse: &SparseSettings,
    ) -> Result<Self> {
        sparse.check()?;
        let random = data.subset(sparse.inducing_points, settings.seed);
        let inducing = inducing_start.unwrap_or(random.inputs());
        sparse::check(&data, inducing)?;
        let subset = data.subset(sparse.hyperparameter_points, settings.seed);
        let hyperparameters = fit_hyperparameters(&subset, start, settings)?;
        let inducing = sparse::fit_inducing_inputs(&data, &hyperparameters, inducing, sparse.line_searches)?;
        Self::new(data, hyperparameters, Some(inducing))
    }

    /// The mean and the variance of each output at each row of `inputs`.
    pub fn predict(&self, inputs: &DMatrix<f64>) -> Result<Prediction> {
        self.posterior.predict(inputs)
    }

    /// The log marginal likelihood of the training data, summed over outputs. Higher is better.
    pub fn log_evidence(&self) -> Result<f64> {
        Ok(self.log_evidences()?.iter().sum())
    }

    /// The log marginal likelihood of each output's training data.
    pub fn log_evidences(&self) -> Result<Vec<f64>> {
        let Definition { data, hyperparameters, inducing_inputs, .. } = &self.definition;
        if let Some(inducing_inputs) = inducing_inputs {
            return sparse::log_evidences(data, hyperparameters, inducing_inputs);
        }
        let outputs = hyperparameters.iter().enumerate();
        outputs.map(|(output, one)| Ok(-negative_log_likelihood(data, output, one)?.0)).collect()
    }

    /// The posterior, for joint covariances, samples, sums and uncertain inputs.
    pub fn posterior(&self) -> &KernelModel {
        &self.posterior
    }

    /// The training data.
    pub fn data(&self) -> &Data {
        &self.definition.data
    }

    /// The hyperparameters of each output.
    pub fn hyperparameters(&self) -> &[Hyperparameters] {
        &self.definition.hyperparameters
    }

    /// The inducing inputs of a sparse model.
    pub fn inducing_inputs(&self) -> Option<&DMatrix<f64>> {
        self.definition.inducing_inputs.as_ref()
    }
}
