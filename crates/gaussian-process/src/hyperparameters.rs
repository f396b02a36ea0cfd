use std::f64::consts::LN_10;

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use crate::{Data, Error, Result};

/// No logarithm may be further from 0, so that fourth powers neither overflow nor vanish.
pub(crate) const MAX_LOG: f64 = 100.0;

/// The kernel and the noise of one output, as natural logarithms from −100 to 100.
///
/// A gradient with respect to them has the same type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hyperparameters {
    /// log ℓ for each input.
    pub log_length_scales: DVector<f64>,
    /// log σf, the standard deviation of the function.
    pub log_signal_std: f64,
    /// log σn, the standard deviation of the observation noise.
    pub log_noise_std: f64,
}

impl Hyperparameters {
    /// A start for each output: ℓ and σf are the spreads of the data, and σn is a tenth of σf.
    pub fn initial(data: &Data) -> Vec<Self> {
        let log_length_scales = data.input_spreads().map(f64::ln);
        let for_output = |spread: &f64| Self {
            log_length_scales: log_length_scales.clone(),
            log_signal_std: spread.ln(),
            log_noise_std: spread.ln() - LN_10,
        };
        data.target_spreads().iter().map(for_output).collect()
    }

    /// σf²
    pub fn signal_variance(&self) -> f64 {
        (2.0 * self.log_signal_std).exp()
    }

    /// σn²
    pub fn noise_variance(&self) -> f64 {
        (2.0 * self.log_noise_std).exp()
    }

    /// The log length-scales, then log(σf / σn): all but the overall scale, which has a closed form.
    pub(crate) fn shape(&self) -> DVector<f64> {
        self.log_length_scales.push(self.log_signal_std - self.log_noise_std)
    }

    pub(crate) fn from_shape(shape: &DVector<f64>, log_signal_std: f64) -> Self {
        let last = shape.len() - 1;
        let log_length_scales = shape.rows(0, last).into_owned();
        Self { log_length_scales, log_signal_std, log_noise_std: log_signal_std - shape[last] }
    }

    pub(crate) fn check(&self, inputs: usize) -> Result<()> {
        check_log_length_scales(&self.log_length_scales, inputs)?;
        Error::check_range("log_signal_std", self.log_signal_std, -MAX_LOG..=MAX_LOG)?;
        Error::check_range("log_noise_std", self.log_noise_std, -MAX_LOG..=MAX_LOG)
    }

    /// Checks that there is one valid set for each output of `data`.
    pub(crate) fn check_all(all: &[Self], data: &Data) -> Result<()> {
        let outputs = data.targets().ncols();
        if all.len() != outputs {
            let reason = format!("must have one set for each of {outputs} outputs, but has {}", all.len());
            return Err(Error::Setting { key: "hyperparameters", reason });
        }
        all.iter().try_for_each(|one| one.check(data.inputs().ncols()))
    }
}

pub(crate) fn check_log_length_scales(logs: &DVector<f64>, inputs: usize) -> Result<()> {
    Error::check_matrix("log length-scales", logs, (inputs, 1))?;
    logs.iter().try_for_each(|&log| Error::check_range("log_length_scales", log, -MAX_LOG..=MAX_LOG))
}
