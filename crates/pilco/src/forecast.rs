use serde::{Deserialize, Serialize};

use crate::Gaussian;

/// The standard deviations on each side of a normal distribution's mean that hold 95% of it.
const BAND_WIDTH: f64 = 1.96;

/// What a model expects of an episode under a controller. Entry k is the state after k + 1 steps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The distribution of the state after each step.
    pub states: Vec<Gaussian>,
    /// The expected cost of each step, not discounted.
    pub step_costs: Vec<f64>,
    /// The discounted sum of the step costs, which planning minimises.
    pub total_cost: f64,
}

impl Forecast {
    /// The lower end, the mean and the upper end of one component's 95% band, after each step.
    ///
    /// It is empty if the state has no such component.
    pub fn band(&self, component: usize) -> Vec<[f64; 3]> {
        let band = |state: &Gaussian| {
            let mean = *state.mean.get(component)?;
            let reach = BAND_WIDTH * state.covariance.get((component, component))?.max(0.0).sqrt();
            Some([mean - reach, mean, mean + reach])
        };
        self.states.iter().filter_map(band).collect()
    }
}
