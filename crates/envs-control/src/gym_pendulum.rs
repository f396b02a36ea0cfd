use std::f64::consts::{PI, TAU};

use metarl_core::{Environment, Result, Rng, Spec, Step};
use rand::RngExt;

use crate::clock::Clock;

const GRAVITY: f64 = 10.0;
const STEP_SECONDS: f64 = 0.05;
const MAX_TORQUE: f64 = 2.0;
const MAX_SPEED: f64 = 8.0;
const UPRIGHT_RADIANS: f64 = 0.2;

/// The task of Gymnasium's `Pendulum-v1`: swing a rod of 1 m and 1 kg upright in 200 steps.
///
/// With θ = 0 upright, the observation is (cos θ, sin θ, θ̇), the torque u is twice the action, and the
/// reward is −(θ² + 0.1 θ̇² + 0.001 u²) in the state before the step. Gymnasium defines no success; here
/// it is being within 0.2 rad of upright.
#[derive(Debug, Clone)]
pub struct GymPendulum {
    angle: f64,
    speed: f64,
    clock: Clock,
}

impl GymPendulum {
    /// A pendulum that awaits its first reset.
    pub fn new() -> Self {
        let spec = Spec { observation_size: 3, action_size: 1, episode_steps: 200 };
        Self { angle: 0.0, speed: 0.0, clock: Clock::new(spec) }
    }

    fn observe(&self, observation: &mut [f32]) {
        observation.copy_from_slice(&[self.angle.cos(), self.angle.sin(), self.speed].map(|x| x as f32));
    }
}

impl Default for GymPendulum {
    fn default() -> Self {
        Self::new()
    }
}

impl Environment for GymPendulum {
    fn spec(&self) -> Spec {
        self.clock.spec
    }

    fn reset(&mut self, rng: &mut Rng, observation: &mut [f32]) -> Result<()> {
        self.clock.start(observation)?;
        self.angle = rng.random_range(-PI..PI);
        self.speed = rng.random_range(-1.0..1.0);
        self.observe(observation);
        Ok(())
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Step> {
        let ([action], end) = self.clock.tick::<[f64; 1]>(action, observation)?;
        let torque = MAX_TORQUE * action;
        let cost = self.angle.powi(2) + 0.1 * self.speed.powi(2) + 0.001 * torque.powi(2);
        let acceleration = 1.5 * GRAVITY * self.angle.sin() + 3.0 * torque;
        self.speed = (self.speed + acceleration * STEP_SECONDS).clamp(-MAX_SPEED, MAX_SPEED);
        self.angle = (self.angle + self.speed * STEP_SECONDS + PI).rem_euclid(TAU) - PI;
        self.observe(observation);
        Ok(Step { reward: -cost as f32, success: self.angle.abs() < UPRIGHT_RADIANS, end })
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use metarl_core::Seed;

    use super::*;

    #[test]
    fn one_step_matches_a_hand_calculation() {
        let (mut pendulum, mut observation) = (GymPendulum::new(), [0.0; 3]);
        pendulum.reset(&mut Seed(0).rng(), &mut observation).unwrap();
        (pendulum.angle, pendulum.speed) = (PI / 2.0, 1.0);
        let step = pendulum.step(&[5.0], &mut observation).unwrap();
        assert_abs_diff_eq!(step.reward, -(2.467_401 + 0.1 + 0.004), epsilon = 1e-5);
        assert_abs_diff_eq!(observation[2], 1.0 + (15.0 + 6.0) * 0.05, epsilon = 1e-6);
        assert_abs_diff_eq!(observation[0], -(2.05f32 * 0.05).sin(), epsilon = 1e-6);
    }
}
