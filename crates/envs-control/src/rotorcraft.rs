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
        /// The trainer without its flybar, and with more authority. Its rotor answers the cyclic late, which
        /// mixes roll with pitch, and flaps away from the airflow, which makes hovering unstable.
        Helicopter = "helicopter",
        /// A docile helicopter of 1.5 kg. Its collective disturbs the yaw, and its tail rotor pushes it sideways.
        Trainer = "trainer",
    }
}

/// A force and a torque.
type Wrench = ([f64; 3], [f64; 3]);

struct Body {
    mass: f64,
    inertia: [f64; 3],
    drag: f64,
    /// Stands for a gyroscope's or a flybar's damping.
    spin_damping: f64,
}

/// How a helicopter's rotors answer its controls and its motion.
struct Rotors {
    /// The share of the weight that full collective adds to the thrust.
    collective: f64,
    /// The disc's tilt at full cyclic, in radians.
    cyclic: f64,
    /// The angle about the mast by which that tilt lags the cyclic.
    phase_lag: f64,
    /// The disc's tilt away from the airflow, in radians for each m/s.
    flapback: f64,
    /// The tail rotor's force at full pedal, in newtons.
    pedal: f64,
}

impl Rotors {
    /// Their force and torque, in the body's frame like the `airspeed`.
    fn wrench(&self, weight: f64, airspeed: [f64; 3], &[collective, roll, pitch, yaw]: &[f64; 4]) -> Wrench {
        let thrust = weight * (1.0 + self.collective * collective);
        let [roll, pitch, _] = rotate([roll, pitch, 0.0], 2, self.phase_lag);
        let rightward = thrust * self.cyclic * roll + thrust * self.flapback * airspeed[1];
        let forward = thrust * self.cyclic * pitch - thrust * self.flapback * airspeed[0];
        let tail = weight * ROTOR_DRAG / TAIL_LENGTH - self.pedal * yaw;
        let torque = [HUB_HEIGHT * rightward, HUB_HEIGHT * forward, ROTOR_DRAG * thrust - TAIL_LENGTH * tail];
        ([forward, tail - rightward, thrust], torque)
    }
}

impl Rotorcraft {
    fn body(self) -> Body {
        match self {
            Self::Quadcopter => {
                Body { mass: 1.0, inertia: [0.01, 0.01, 0.02], drag: 0.3, spin_damping: 0.05 }
            }
            Self::Helicopter => Body { spin_damping: 0.02, ..Self::Trainer.body() },
            Self::Trainer => Body { mass: 1.5, inertia: [0.02, 0.04, 0.03], drag: 0.4, spin_damping: 0.12 },
        }
    }

    /// The rotors' force and torque, in the body's frame like the `airspeed`.
    fn wrench(self, airspeed: [f64; 3], control: &[f64; 4]) -> Wrench {
        let weight = self.body().mass * GRAVITY;
        let rotors = match self {
            Self::Quadcopter => {
                let &[collective, roll, pitch, yaw] = control;
                return ([0.0, 0.0, weight * (1.0 + 0.4 * collective)], [roll, pitch, yaw].map(|u| 0.04 * u));
            }
            Self::Helicopter => {
                Rotors { collective: 0.6, cyclic: 0.15, phase_lag: 0.7, flapback: 0.03, pedal: 1.0 }
            }
            Self::Trainer => {
                Rotors { collective: 0.3, cyclic: 0.03, phase_lag: 0.0, flapback: 0.0, pedal: 0.2 }
            }
        };
        rotors.wrench(weight, airspeed, control)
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
        let Body { mass, inertia, drag, spin_damping } = self.body();
        let airspeed = (0..3).rfold(velocity, |velocity, axis| rotate(velocity, axis, -attitude[axis]));
        let (force, torque) = self.wrench(airspeed, control);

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
            Rotorcraft::Trainer.derivative([0.0; 12], &[0.0; 4])[..],
            drift[..],
            epsilon = 1e-12
        );
    }

    #[test]
    fn the_helicopters_disc_lags_the_cyclic_and_flaps_away_from_the_airflow() {
        let spin_rates = |state, control| triples(Rotorcraft::Helicopter.derivative(state, &control))[3];
        let moment = HUB_HEIGHT * 1.5 * GRAVITY;
        let (sin, cos) = 0.7f64.sin_cos();
        let rolled = [moment * 0.15 * cos / 0.02, moment * 0.15 * sin / 0.04, 0.0];
        assert_abs_diff_eq!(spin_rates([0.0; 12], [0.0, 1.0, 0.0, 0.0])[..], rolled[..], epsilon = 1e-12);

        // Facing along y and flying that way at 2 m/s, it lifts its nose.
        let flying = [0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, FRAC_PI_2, 0.0, 0.0, 0.0];
        let lifted = [0.0, -moment * 0.03 * 2.0 / 0.04, 0.0];
        assert_abs_diff_eq!(spin_rates(flying, [0.0; 4])[..], lifted[..], epsilon = 1e-12);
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
