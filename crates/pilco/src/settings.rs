use metarl_core::{check, named_enum};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::gaussian_process::{
    Data, FitSettings, GaussianProcess, Hyperparameters, KernelModel, SparseSettings,
};

const MAX_BASIS_FUNCTIONS: usize = 1000;
const MAX_COMPRESSION: f64 = 100.0;

named_enum! {
    /// The form of a controller before squashing.
    pub enum ControllerKind as "controller" {
        /// An affine function, which is enough to stabilise a system near one point.
        Linear = "linear",
        /// A radial-basis network, for tasks such as a swing-up.
        RadialBasis = "rbf",
    }
}

/// How PILCO learns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The form of the controller. The default is a radial-basis network.
    pub controller: ControllerKind,
    /// The size of a radial-basis network, from 1 to 1000. The default is 20.
    pub basis_functions: usize,
    /// The line searches for the controller in each round. The default is 75.
    pub line_searches: usize,
    /// A search has stalled when 20 line searches gain less than this share of the highest possible cost.
    /// The round's other line searches then go to random controllers. The default is 0.005, and 0 is never.
    pub stall_threshold: f64,
    /// With more transitions than this the model is sparse. The default is 400.
    pub max_exact_points: usize,
    /// Planning drops centres of the model, as [`KernelModel::compressed`] does with this tolerance, from 0
    /// to 100. The default is 0, which keeps all.
    pub compression: f64,
    /// Whether planning takes [only the linear part](KernelModel::with_linear_correlations) of the covariance
    /// between the changes of two state variables. By default it is exact.
    pub linear_correlations: bool,
    /// How the model's hyperparameters are fitted.
    pub fit: FitSettings,
    /// How a sparse model is fitted.
    pub sparse: SparseSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            controller: ControllerKind::RadialBasis,
            basis_functions: 20,
            line_searches: 75,
            stall_threshold: 0.005,
            max_exact_points: 400,
            compression: 0.0,
            linear_correlations: false,
            fit: FitSettings::default(),
            sparse: SparseSettings::default(),
        }
    }
}

impl Settings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check::within("basis_functions", self.basis_functions, 1..=MAX_BASIS_FUNCTIONS)?;
        check::within("stall_threshold", self.stall_threshold, 0.0..=1.0)?;
        check::within("compression", self.compression, 0.0..=MAX_COMPRESSION)?;
        self.fit.check()?;
        Ok(self.sparse.check()?)
    }

    /// What planning uses in place of `model`: the same, or a faster approximation if these settings say so.
    pub fn planning_model(&self, model: &KernelModel) -> Result<KernelModel> {
        let model = if self.compression > 0.0 { model.compressed(self.compression)? } else { model.clone() };
        Ok(if self.linear_correlations { model.with_linear_correlations() } else { model })
    }

    /// Fits a model of `data`, exact or sparse as these settings say, from the given starts or the defaults.
    pub fn fit_model(
        &self,
        data: Data,
        start: Option<&[Hyperparameters]>,
        inducing_start: Option<&DMatrix<f64>>,
    ) -> Result<GaussianProcess> {
        let defaults = Hyperparameters::initial(&data);
        let start = start.unwrap_or(&defaults);
        Ok(if data.points() <= self.max_exact_points.max(self.sparse.inducing_points) {
            GaussianProcess::fit_from(data, start, &self.fit)?
        } else {
            GaussianProcess::fit_sparse_from(data, start, inducing_start, &self.fit, &self.sparse)?
        })
    }
}
