use crate::system::GRAVITY;
use crate::{Protocol, System};

const MASS: f64 = 1.0;
const FRICTION: f64 = 0.01;

/// The PILCO toolbox's pendulum: a uniform rod of 1 kg, with too little torque to rise in one swing.
///
/// The state is (angular velocity, angle), where angle 0 hangs down. The goal is the tip upright.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pendulum;

impl Pendulum {
    /// The rod's length in metres.
    pub const LENGTH: f64 = 1.0;
}

impl System for Pendulum {
    type State = [f64; 2];
    type Control = [f64; 1];

    fn protocol(&self) -> Protocol<Self::State> {
        Protocol {
            step_seconds: 0.1,
            episode_steps: 40,
            max_control: 2.5,
            start_mean: [0.0; 2],
            start_std: 0.1,
            noise_std: [0.1, 0.01],
            reward_widths: &[0.5],
        }
    }

    fn derivative(&self, [spin, angle]: Self::State, &[torque]: &Self::Control) -> Self::State {
        let weight_torque = 0.5 * MASS * GRAVITY * Self::LENGTH * angle.sin();
        let inertia = MASS * Self::LENGTH.powi(2) / 3.0;
        [(torque - FRICTION * spin - weight_torque) / inertia, spin]
    }

    fn squared_distance(&self, [_, angle]: Self::State) -> f64 {
        Self::LENGTH.powi(2) * (angle.sin().powi(2) + (angle.cos() + 1.0).powi(2))
    }
}
