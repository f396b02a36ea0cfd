use metarl_core::Rng;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::gaussian_process::NetworkParameters;
use crate::joint::marginal;
use crate::{ControllerKind, Problem, Result, Settings, Sines};

const INITIAL_WEIGHT_STD: f64 = 0.01;
const INITIAL_TARGET_STD: f64 = 0.1;
/// The initial length-scale for a sine or a cosine. For other inputs it is 1.
const INITIAL_SINE_SCALE: f64 = 0.7;
const VARIED_LOG_FACTOR_STD: f64 = 0.3;
const VARIED_SHIFT_STD: f64 = 0.5;

/// The function inside a controller, from P inputs to U actions before squashing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Parameters {
    /// weights · x + bias
    Linear {
        /// U × P
        weights: DMatrix<f64>,
        /// U values
        bias: DVector<f64>,
    },
    /// A radial-basis network.
    RadialBasis(NetworkParameters),
}

impl Parameters {
    /// A function near zero. A network's centres are drawn from the problem's start.
    pub(crate) fn random(problem: &Problem, settings: &Settings, rng: &mut Rng) -> Result<Self> {
        let (inputs, actions, bases) =
            (&problem.policy_inputs, problem.max_action.len(), settings.basis_functions);
        let mut normal =
            |rows, columns| DMatrix::from_fn(rows, columns, |_, _| rng.sample::<f64, _>(StandardNormal));
        if settings.controller == ControllerKind::Linear {
            let weights = normal(actions, inputs.len()) * INITIAL_WEIGHT_STD;
            return Ok(Self::Linear { weights, bias: DVector::zeros(actions) });
        }
        let size = problem.state_size();
        let (augmented, _) = Sines::of_angles(size, &problem.angles)?.append_to(&problem.start)?;
        let start = marginal(&augmented, inputs);
        let axes = start.covariance.symmetric_eigen();
        let root = axes.eigenvectors
            * DMatrix::from_diagonal(&axes.eigenvalues.map(|variance| variance.max(0.0).sqrt()));
        let mut centres = normal(bases, inputs.len()) * root.transpose();
        centres.row_iter_mut().for_each(|mut centre| centre += start.mean.transpose());
        let log_scale = |_, input: usize| if inputs[input] < size { 0.0 } else { INITIAL_SINE_SCALE.ln() };
        Ok(Self::RadialBasis(NetworkParameters {
            centres,
            targets: normal(bases, actions) * INITIAL_TARGET_STD,
            log_length_scales: DMatrix::from_fn(actions, inputs.len(), log_scale),
        }))
    }

    /// About scale · f(goal + (x − goal) / stretches) + shift, for random values of the three, if f is a network.
    pub(crate) fn varied(&self, goal: &DVector<f64>, rng: &mut Rng) -> Option<Self> {
        let Self::RadialBasis(network) = self else { return None };
        let mut network = network.clone();
        let mut normal = |std: f64| std * rng.sample::<f64, _>(StandardNormal);
        let (scale, shift) = (normal(VARIED_LOG_FACTOR_STD).exp(), normal(VARIED_SHIFT_STD));
        network.targets.apply(|target| *target = scale * *target + shift);
        for (input, goal) in goal.iter().enumerate() {
            let log_stretch = normal(VARIED_LOG_FACTOR_STD);
            network.centres.column_mut(input).apply(|x| *x = goal + (*x - goal) * log_stretch.exp());
            network.log_length_scales.column_mut(input).add_scalar_mut(log_stretch);
        }
        Some(Self::RadialBasis(network))
    }

    /// All values in one vector: the fields in order, each row by row.
    pub fn flatten(&self) -> DVector<f64> {
        let by_rows = |matrix: &DMatrix<f64>| Vec::from(matrix.transpose().data);
        match self {
            Self::Linear { weights, bias } => [&by_rows(weights), bias.as_slice()].concat().into(),
            Self::RadialBasis(NetworkParameters { centres, targets, log_length_scales }) => {
                [centres, targets, log_length_scales].map(by_rows).concat().into()
            }
        }
    }

    /// The same shapes, filled from a vector as long as [`flatten`](Self::flatten) gives.
    pub(crate) fn refill(&self, values: &DVector<f64>) -> Self {
        let mut values = values.iter().copied();
        let mut like =
            |(rows, columns)| DMatrix::from_row_iterator(rows, columns, values.by_ref().take(rows * columns));
        match self {
            Self::Linear { weights, bias } => Self::Linear {
                weights: like(weights.shape()),
                bias: like(bias.shape()).column(0).into_owned(),
            },
            Self::RadialBasis(network) => Self::RadialBasis(NetworkParameters {
                centres: like(network.centres.shape()),
                targets: like(network.targets.shape()),
                log_length_scales: like(network.log_length_scales.shape()),
            }),
        }
    }
}
