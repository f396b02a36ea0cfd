use std::array::from_fn;

use metarl_core::named_enum;

use crate::system::GRAVITY;
use crate::{Protocol, System};

/// A roll or pitch beyond this many radians ends the episode.
const MAX_TILT: f64 = 1.2;
/// Where the helicopter's rotors are, in metres from its centre of mass.
const HUB_HEIGHT: f64 = 0.2;
const TAIL_LENGTH: f64 = 0.6;
/// The main rotor's reaction torque for each newton of thrust.
const ROTOR_DRAG: f64 = 0.03;

named_enum! {
    /// A rigid rotorcraft that must fly to the origin and hover there, facing along x.
    ///
    /// The state is position, velocity, (roll, pitch, yaw) and body rates, three values each. World z is up,
    /// and the body has x forward, y left and z up. The controls are collective, roll, pitch and yaw. The
    /// episode ends when roll or pitch exceeds 1.2 rad.
    pub enum Rotorcraft as "rotorcraft" {
        /// 1 kg, with independent controls.
        Quadcopter = "quadcopter",
        /// 1.5 kg. Its collective disturbs the yaw, and its tail rotor pushes it sideways.
        Helicopter = "helicopter",
    }
}

struct Body {
    mass: f64,
    inertia: [f64; 3],
    drag: f64,
    /// Stands for a gyroscope's or a flybar's damping.
    spin_damping: f64,
}

impl Rotorcraft {
    fn body(self) -> Body {
        match self {
            Self::Quadcopter => {
                Body { mass: 1.0, inertia: [0.01, 0.01, 0.02], drag: 0.3, spin_damping: 0.05 }
            }
            Self::Helicopter => {
                Body { mass: 1.5, inertia: [0.02, 0.04, 0.03], drag: 0.4, spin_damping: 0.12 }
            }
        }
    }

    /// The rotors' force and torque, in the body's frame.
    fn wrench(self, &[collective, roll, pitch, yaw]: &[f64; 4]) -> ([f64; 3], [f64; 3]) {
        let weight = self.body().mass * GRAVITY;
        match self {
            Self::Quadcopter => {
                ([0.0, 0.0, weight * (1.0 + 0.4 * collective)], [roll, pitch, yaw].map(|u| 0.04 * u))
            }
            Self::Helicopter => {
                let thrust = weight * (1.0 + 0.3 * collective);
                let [rightward, forward] = [roll, pitch].map(|cyclic| thrust * 0.03 * cyclic);
                let tail = weight * ROTOR_DRAG / TAIL_LENGTH - 0.2 * yaw;
                let torque =
                    [HUB_HEIGHT * rightward, HUB_HEIGHT * forward, ROTOR_DRAG * thrust - TAIL_LENGTH * tail];
                ([forward, tail - rightward, thrust], torque)
            }
        }
    }
}

impl System for Rotorcraft {
    type State = [f64; 12];
    type Control = [f64; 4];

    fn protocol(&self) -> Protocol<Self::State> {
        Protocol {
            step_seconds: 0.1,
            episode_steps: 40,
            max_control: 1.0,
            start_mean: from_fn(|index| if index < 3 { -1.0 } else { 0.0 }),
            start_std: 0.05,
            noise_std: [0.005; 12],
            reward_widths: &[0.5, 2.0],
        }
    }

    fn derivative(&self, state: Self::State, control: &Self::Control) -> Self::State {
        let [_, velocity, attitude, spin] = triples(state);
        let (Body { mass, inertia, drag, spin_damping }, (force, torque)) =
            (self.body(), self.wrench(control));

        let force = (0..3).fold(force, |force, axis| rotate(force, axis, attitude[axis]));
        let acceleration =
            from_fn(|axis| (force[axis] - drag * velocity[axis]) / mass - [0.0, 0.0, GRAVITY][axis]);

        let [roll, pitch, _] = attitude;
        let [_, pitch_rate, turn] = rotate(spin, 0, roll);
        let attitude_rates = [spin[0] + turn * pitch.tan(), pitch_rate, turn / pitch.cos()];

        let spin_rates = from_fn(|axis| {
            let (next, last) = other_axes(axis);
            let gyroscopic = (inertia[last] - inertia[next]) * spin[next] * spin[last];
            (torque[axis] - gyroscopic - spin_damping * spin[axis]) / inertia[axis]
        });
        let rates = [velocity, acceleration, attitude_rates, spin_rates];
        from_fn(|index| rates.as_flattened()[index])
    }

    fn squared_distance(&self, state: Self::State) -> f64 {
        let [[x, y, z], _, [_, _, yaw], _] = triples(state);
        x * x + y * y + z * z + yaw * yaw
    }

    fn has_failed(&self, state: Self::State) -> bool {
        let [_, _, [roll, pitch, _], _] = triples(state);
        roll.abs().max(pitch.abs()) > MAX_TILT
    }
}

fn triples(state: [f64; 12]) -> [[f64; 3]; 4] {
    from_fn(|triple| from_fn(|axis| state[3 * triple + axis]))
}

fn other_axes(axis: usize) -> (usize, usize) {
    ((axis + 1) % 3, (axis + 2) % 3)
}

/// A right-handed rotation about one axis.
fn rotate(mut vector: [f64; 3], axis: usize, angle: f64) -> [f64; 3] {
    let ((next, last), (sin, cos)) = (other_axes(axis), angle.sin_cos());
    (vector[next], vector[last]) =
        (cos * vector[next] - sin * vector[last], sin * vector[next] + cos * vector[last]);
    vector
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn at_neutral_controls_only_the_tail_rotor_is_unbalanced() {
        assert_eq!(Rotorcraft::Quadcopter.derivative([0.0; 12], &[0.0; 4]), [0.0; 12]);
        let drift: [f64; 12] = from_fn(|index| if index == 4 { 0.05 * GRAVITY } else { 0.0 });
        assert_abs_diff_eq!(
            Rotorcraft::Helicopter.derivative([0.0; 12], &[0.0; 4])[..],
            drift[..],
            epsilon = 1e-12
        );
    }

    #[test]
    fn a_tilted_spinning_quadcopter_matches_a_hand_calculation() {
        let (sin, cos) = 0.3f64.sin_cos();
        let state = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.3, FRAC_PI_2, 0.0, 1.0, 2.0];
        let [_, acceleration, attitude_rates, spin_rates] =
            triples(Rotorcraft::Quadcopter.derivative(state, &[0.0; 4]));
        assert_abs_diff_eq!(
            acceleration[..],
            [0.0, GRAVITY * sin, GRAVITY * (cos - 1.0)][..],
            epsilon = 1e-12
        );
        assert_abs_diff_eq!(attitude_rates[..], [2.0 * sin / cos, 1.0, 2.0 / cos][..], epsilon = 1e-12);
        assert_abs_diff_eq!(spin_rates[..], [-2.0, -5.0, -5.0][..], epsilon = 1e-12);
    }
}
