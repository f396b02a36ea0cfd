use metarl_core::check;
use serde::{Deserialize, Serialize};

use crate::error::{require_indices, require_semi_definite};
use crate::{Cost, Gaussian, Interface, Result};

const MAX_HORIZON: usize = 10_000;

/// What PILCO is told about a task: all but its dynamics.
///
/// The *augmented state* is the state followed by the sine and the cosine of each of `angles` in turn.
/// Giving the model and the policy those, in place of the angle, lets them know that it is periodic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Problem {
    /// The distribution of an episode's first state.
    pub start: Gaussian,
    /// The steps of an episode and of a forecast, from 1 to 10,000.
    pub horizon: usize,
    /// The cost of step t counts discountᵗ times. It lies in (0, 1], and is usually 1.
    pub discount: f64,
    /// The components of the state that are angles. Observations must not wrap them.
    pub angles: Vec<usize>,
    /// The components of the augmented state on which, with the action, the state's change depends.
    pub model_inputs: Vec<usize>,
    /// The components of the augmented state that the controller sees.
    pub policy_inputs: Vec<usize>,
    /// The limit of each action in the problem's own units, which an environment receives as 1.
    pub max_action: Vec<f64>,
    /// The cost of an augmented state.
    pub cost: Cost,
}

impl Problem {
    /// Checks that all parts are in range and agree with each other.
    pub fn check(&self) -> Result<()> {
        self.start.check(self.state_size())?;
        require_semi_definite("start.covariance", &self.start.covariance)?;
        check::within("horizon", self.horizon, 1..=MAX_HORIZON)?;
        let reason = format_args!("must be in (0, 1], but is {}", self.discount);
        check::require(self.discount > 0.0 && self.discount <= 1.0, "discount", reason)?;
        let interface = self.interface();
        interface.check()?;
        require_indices("model_inputs", &self.model_inputs, interface.augmented_size())?;
        self.cost.check(interface.augmented_size())
    }

    /// The number of values in a state.
    pub fn state_size(&self) -> usize {
        self.start.mean.len()
    }

    /// The total cost of an episode that stays far from the target.
    pub fn highest_cost(&self) -> f64 {
        (0..self.horizon).map(|index| self.step_weight(index)).sum()
    }

    pub(crate) fn step_weight(&self, step_index: usize) -> f64 {
        self.discount.powi(step_index as i32 + 1)
    }

    /// What a controller for this problem takes and gives.
    pub fn interface(&self) -> Interface {
        Interface {
            state_size: self.state_size(),
            angles: self.angles.clone(),
            policy_inputs: self.policy_inputs.clone(),
            max_action: self.max_action.clone(),
        }
    }
}
