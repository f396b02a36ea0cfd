use std::path::Path;

use metarl_core::{Rng, check};
use nalgebra::{DMatrix, DVector, DVectorView};
use serde::{Deserialize, Serialize};

use crate::error::{require_indices, require_positive};
use crate::gaussian_process::{self, Moments, NetworkPropagation, RadialBasisNetwork};
use crate::joint::transform;
use crate::storage::{self, Version};
use crate::{Error, Gaussian, Parameters, Problem, Result, Settings, Sines};

/// The noise variance of a network's interpolation, which keeps it solvable when centres coincide.
const NETWORK_NOISE: f64 = 1e-4;
/// Added to the variance of a network's outputs, so that rounding cannot make it negative.
const NETWORK_VARIANCE_FLOOR: f64 = 1e-6;

/// What a controller takes and gives. The fields are those of a [`Problem`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interface {
    /// The number of values in an observation.
    pub state_size: usize,
    /// The components of the observation that are angles.
    pub angles: Vec<usize>,
    /// The components of the augmented observation that the controller sees.
    pub policy_inputs: Vec<usize>,
    /// The limit of each action.
    pub max_action: Vec<f64>,
}

impl Interface {
    pub(crate) fn augmented_size(&self) -> usize {
        self.state_size.saturating_add(2 * self.angles.len())
    }

    pub(crate) fn check(&self) -> Result<()> {
        require_indices("angles", &self.angles, self.state_size)?;
        check::require(!self.policy_inputs.is_empty(), "policy_inputs", "must hold one or more indices")?;
        require_indices("policy_inputs", &self.policy_inputs, self.augmented_size())?;
        require_positive("max_action", &self.max_action)
    }
}

/// A deterministic policy with bounded actions. It needs nothing else to act, and saves and loads alone.
///
/// The action is max_action · (9 sin v + sin 3v) / 8, where v is the function of its [`Parameters`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "Definition", try_from = "Definition")]
pub struct Controller {
    definition: Definition,
    function: Function,
    angles: Sines,
    squashing: Sines,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Definition {
    version: Version,
    interface: Interface,
    parameters: Parameters,
}

#[derive(Debug, Clone)]
enum Function {
    Linear { weights: DMatrix<f64>, bias: DVector<f64> },
    Network(RadialBasisNetwork),
}

impl From<Controller> for Definition {
    fn from(controller: Controller) -> Self {
        controller.definition
    }
}

impl TryFrom<Definition> for Controller {
    type Error = Error;

    fn try_from(definition: Definition) -> Result<Self> {
        let Definition { interface, parameters, .. } = &definition;
        interface.check()?;
        let shape = (interface.max_action.len(), interface.policy_inputs.len());
        let function = match parameters {
            Parameters::Linear { weights, bias } => {
                gaussian_process::Error::check_matrix("controller's weights", weights, shape)?;
                gaussian_process::Error::check_matrix("controller's bias", bias, (shape.0, 1))?;
                Function::Linear { weights: weights.clone(), bias: bias.clone() }
            }
            Parameters::RadialBasis(network) => {
                gaussian_process::Error::check_matrix(
                    "controller's length-scales",
                    &network.log_length_scales,
                    shape,
                )?;
                Function::Network(RadialBasisNetwork::new(network, NETWORK_NOISE)?)
            }
        };
        let angles = Sines::of_angles(interface.state_size, &interface.angles)?;
        Ok(Self { function, angles, squashing: Sines::squashing(&interface.max_action), definition })
    }
}

impl PartialEq for Controller {
    fn eq(&self, other: &Self) -> bool {
        self.definition == other.definition
    }
}

impl Controller {
    /// A controller with given parameters.
    pub fn new(interface: Interface, parameters: Parameters) -> Result<Self> {
        Definition { version: Version, interface, parameters }.try_into()
    }

    /// An untrained controller, whose actions are near zero.
    pub fn random(problem: &Problem, settings: &Settings, rng: &mut Rng) -> Result<Self> {
        problem.check()?;
        settings.check()?;
        Self::new(problem.interface(), Parameters::random(problem, settings, rng)?)
    }

    /// A random relative of a network, from which a search may reach another local minimum. A linear one has none.
    ///
    /// Each input is stretched about the `problem`'s target, and the function is scaled and shifted.
    pub fn varied(&self, problem: &Problem, rng: &mut Rng) -> Result<Option<Self>> {
        problem.check()?;
        self.check_suits(problem)?;
        let goal = problem.cost.target.select_rows(&problem.policy_inputs);
        self.parameters().varied(&goal, rng).map(|varied| Self::new(problem.interface(), varied)).transpose()
    }

    /// The same controller with other values, in the order of [`Parameters::flatten`].
    pub fn with_values(&self, values: &DVector<f64>) -> Result<Self> {
        gaussian_process::Error::check_matrix(
            "parameter vector",
            values,
            self.parameters().flatten().shape(),
        )?;
        Self::new(self.interface().clone(), self.parameters().refill(values))
    }

    /// What it takes and gives.
    pub fn interface(&self) -> &Interface {
        &self.definition.interface
    }

    /// Its parameters.
    pub fn parameters(&self) -> &Parameters {
        &self.definition.parameters
    }

    /// The action for an observation of the plain state.
    pub fn act(&self, observation: &[f64]) -> Result<Vec<f64>> {
        let Interface { state_size, policy_inputs, .. } = self.interface();
        gaussian_process::Error::check_matrix(
            "observation",
            &DVectorView::<f64>::from(observation),
            (*state_size, 1),
        )?;
        let input = self.angles.augment(observation).select_rows(policy_inputs);
        Ok(match &self.function {
            Function::Linear { weights, bias } => self.squashing.at((weights * input + bias).as_slice()),
            Function::Network(network) => {
                let row = DMatrix::from_row_slice(1, input.len(), input.as_slice());
                self.squashing.at(network.model().mean(&row)?.as_slice())
            }
        })
    }

    /// The moments of the action when the policy inputs are Gaussian.
    pub fn propagate(&self, input: &Gaussian) -> Result<ActionPropagation<'_>> {
        input.check(self.interface().policy_inputs.len())?;
        let (pass, unsquashed) = match &self.function {
            Function::Linear { weights, bias } => {
                let Gaussian { mean, covariance } = transform(weights, input);
                let moments = Moments { mean: mean + bias, covariance, slope: weights.transpose() };
                (Pass::Linear { weights, input: input.clone() }, moments)
            }
            Function::Network(network) => {
                let propagation = network.propagate(input)?;
                let mut moments = propagation.moments().clone();
                moments
                    .covariance
                    .set_diagonal(&moments.covariance.diagonal().add_scalar(NETWORK_VARIANCE_FLOOR));
                (Pass::Network(Box::new(propagation)), moments)
            }
        };
        let squashed = self.squashing.moments(&unsquashed.distribution())?;
        let moments = Moments { slope: &unsquashed.slope * &squashed.slope, ..squashed };
        Ok(ActionPropagation {
            squashing: &self.squashing,
            pass,
            unsquashed,
            squashing_slope: squashed.slope,
            moments,
        })
    }

    /// Writes it to a JSON file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        storage::save(self, path.as_ref())
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        storage::load(path.as_ref())
    }

    pub(crate) fn check_suits(&self, problem: &Problem) -> Result<()> {
        let (expected, found) = (problem.interface(), self.interface());
        if expected == *found {
            return Ok(());
        }
        Err(Error::Mismatch {
            what: "controller",
            expected: format!("{expected:?}"),
            found: format!("{found:?}"),
        })
    }
}

/// A controller's action at a Gaussian input, with what its derivatives need.
pub struct ActionPropagation<'a> {
    squashing: &'a Sines,
    pass: Pass<'a>,
    unsquashed: Moments,
    squashing_slope: DMatrix<f64>,
    moments: Moments,
}

enum Pass<'a> {
    Linear { weights: &'a DMatrix<f64>, input: Gaussian },
    Network(Box<NetworkPropagation<'a>>),
}

impl ActionPropagation<'_> {
    /// The moments of the action. Squashing treats its own input as Gaussian.
    pub fn moments(&self) -> &Moments {
        &self.moments
    }

    /// The moments before squashing.
    pub fn unsquashed(&self) -> &Moments {
        &self.unsquashed
    }

    /// Given a scalar's gradient for the moments, returns its gradients for the input and the parameters.
    pub fn backward(&self, cotangent: &Moments) -> Result<(Gaussian, Parameters)> {
        cotangent.check(self.moments.slope.nrows(), self.moments.slope.ncols())?;
        let outer = Moments { slope: self.unsquashed.slope.tr_mul(&cotangent.slope), ..cotangent.clone() };
        let inner = self.squashing.backward(&self.unsquashed.distribution(), &outer)?;
        let slope = &cotangent.slope * self.squashing_slope.transpose();
        match &self.pass {
            Pass::Linear { weights, input } => {
                let through_covariance = 2.0 * &inner.covariance * *weights * &input.covariance;
                let gradient = &inner.mean * input.mean.transpose() + through_covariance + slope.transpose();
                Ok((
                    transform(&weights.transpose(), &inner),
                    Parameters::Linear { weights: gradient, bias: inner.mean },
                ))
            }
            Pass::Network(propagation) => {
                let (input, network) = propagation.backward(&Moments {
                    mean: inner.mean,
                    covariance: inner.covariance,
                    slope,
                })?;
                Ok((input, Parameters::RadialBasis(network)))
            }
        }
    }
}
