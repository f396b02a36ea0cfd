use metarl_core::named_enum;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require;
use crate::gaussian_process::{Data, FitSettings, GaussianProcess, Hyperparameters, SparseSettings};

const MAX_BASIS_FUNCTIONS: usize = 1000;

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
            fit: FitSettings::default(),
            sparse: SparseSettings::default(),
        }
    }
}

impl Settings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        let valid = (1..=MAX_BASIS_FUNCTIONS).contains(&self.basis_functions);
        require(
            valid,
            "basis_functions",
            format_args!("from 1 to {MAX_BASIS_FUNCTIONS}"),
            self.basis_functions,
        )?;
        require(
            (0.0..=1.0).contains(&self.stall_threshold),
            "stall_threshold",
            "from 0 to 1",
            self.stall_threshold,
        )?;
        self.fit.check()?;
        Ok(self.sparse.check()?)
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
