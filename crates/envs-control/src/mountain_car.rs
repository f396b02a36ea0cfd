use std::f64::consts::FRAC_PI_6;

use metarl_core::Result;

use crate::system::checked;
use crate::{Protocol, System};

/// The engine's acceleration at full power, relative to gravity's on the steepest slope.
const ENGINE: f64 = 0.4;

/// The textbook mountain car in continuous time, without walls or a speed limit.
///
/// The state is (position, velocity). The car starts in the valley, and the goal is to stay on the hilltop
/// to its right. Only with more than 2.5 times the default power can it drive straight up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MountainCar {
    power: f64,
}

impl MountainCar {
    /// The position of the hilltop.
    pub const GOAL: f64 = FRAC_PI_6;

    /// A variant with 0.01 to 20 times the default engine power.
    pub fn with_power(power: f64) -> Result<Self> {
        Ok(Self { power: checked("engine power", power, 0.01..=20.0)? })
    }
}

impl Default for MountainCar {
    fn default() -> Self {
        Self { power: 1.0 }
    }
}

impl System for MountainCar {
    type State = [f64; 2];
    type Control = [f64; 1];

    fn protocol(&self) -> Protocol<Self::State> {
        Protocol {
            step_seconds: 0.3,
            episode_steps: 40,
            max_control: 1.0,
            start_mean: [-FRAC_PI_6, 0.0],
            start_std: 0.02,
            noise_std: [0.005; 2],
            reward_widths: &[0.5],
        }
    }

    fn derivative(&self, [position, velocity]: Self::State, &[throttle]: &Self::Control) -> Self::State {
        [velocity, ENGINE * self.power * throttle - (3.0 * position).cos()]
    }

    fn squared_distance(&self, [position, _]: Self::State) -> f64 {
        (position - Self::GOAL).powi(2)
    }
}
