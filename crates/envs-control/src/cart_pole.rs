use metarl_core::Result;

use crate::system::{GRAVITY, checked};
use crate::{Protocol, System};

const CART_MASS: f64 = 0.5;
const FRICTION: f64 = 0.1;

/// The PILCO toolbox's cart-pole: push a cart of 0.5 kg to swing its pole up and balance it.
///
/// The state is (position, velocity, angular velocity, angle), where angle 0 hangs down. The goal is the
/// pole's tip upright above the origin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CartPole {
    pole_mass: f64,
}

impl CartPole {
    /// The pole's length in metres.
    pub const POLE_LENGTH: f64 = 0.5;

    /// A variant whose pole weighs from 0.01 to 20 kg. The default is 0.5 kg.
    pub fn with_pole_mass(kilograms: f64) -> Result<Self> {
        Ok(Self { pole_mass: checked("pole mass", kilograms, 0.01..=20.0)? })
    }
}

impl Default for CartPole {
    fn default() -> Self {
        Self { pole_mass: 0.5 }
    }
}

impl System for CartPole {
    type State = [f64; 4];
    type Control = [f64; 1];

    fn protocol(&self) -> Protocol<Self::State> {
        Protocol {
            step_seconds: 0.1,
            episode_steps: 40,
            max_control: 10.0,
            start_mean: [0.0; 4],
            start_std: 0.1,
            noise_std: [0.01; 4],
            reward_widths: &[0.25],
        }
    }

    fn derivative(&self, [_, velocity, spin, angle]: Self::State, &[push]: &Self::Control) -> Self::State {
        let (mass, total_mass, length) = (self.pole_mass, self.pole_mass + CART_MASS, Self::POLE_LENGTH);
        let (sin, cos) = angle.sin_cos();
        let force = push - FRICTION * velocity;
        let centrifugal = mass * length * spin.powi(2) * sin;
        let inertia = 4.0 * total_mass - 3.0 * mass * cos.powi(2);
        let acceleration = (2.0 * centrifugal + 3.0 * mass * GRAVITY * sin * cos + 4.0 * force) / inertia;
        let torque = -(3.0 * centrifugal * cos + 6.0 * total_mass * GRAVITY * sin + 6.0 * force * cos);
        [velocity, acceleration, torque / (length * inertia), spin]
    }

    fn squared_distance(&self, [position, _, _, angle]: Self::State) -> f64 {
        (position + Self::POLE_LENGTH * angle.sin()).powi(2)
            + (Self::POLE_LENGTH * (angle.cos() + 1.0)).powi(2)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn energy_is_conserved_when_the_push_cancels_the_friction() {
        let (mass, length) = (2.0, CartPole::POLE_LENGTH);
        let energy = |[_, velocity, spin, angle]: [f64; 4]| {
            0.5 * (CART_MASS + mass) * velocity.powi(2)
                + mass * (length * spin).powi(2) / 6.0
                + 0.5 * mass * length * (velocity * spin - GRAVITY) * angle.cos()
        };
        let (system, start) = (CartPole::with_pole_mass(mass).unwrap(), [0.0, 1.0, -3.0, 2.0]);
        let end = (0..10_000).fold(start, |state, _| system.advance(state, &[FRICTION * state[1]], 1e-4));
        assert!((end[3] - start[3]).abs() > 0.1);
        assert_abs_diff_eq!(energy(end), energy(start), epsilon = 1e-3);
    }
}
