use metarl_core::statistics::mean;
use metarl_core::{End, Environment, Error, Result, Rng, Seed, Spec, Step};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::clock::Clock;
use crate::{Protocol, System};

const SUCCESS_REWARD: f64 = 0.5;

/// A [`System`] as an environment.
///
/// The observation is the state plus noise. The reward lies in [0, 1] and is computed from the true state
/// after the step; above ½ it counts as a success. A step that crosses the system's limit earns nothing
/// and terminates the episode.
pub struct Simulation<S: System> {
    system: S,
    protocol: Protocol<S::State>,
    state: S::State,
    noise: Rng,
    clock: Clock,
}

impl<S: System> Simulation<S> {
    /// A simulation that awaits its first reset.
    pub fn new(system: S) -> Self {
        let (protocol, state) = (system.protocol(), S::State::default());
        let spec = Spec {
            observation_size: state.as_ref().len(),
            action_size: S::Control::default().as_mut().len(),
            episode_steps: protocol.episode_steps,
        };
        Self { system, protocol, state, noise: Seed(0).rng(), clock: Clock::new(spec) }
    }

    /// The true state, without observation noise.
    pub fn state(&self) -> S::State {
        self.state
    }

    fn observe(&mut self, observation: &mut [f32]) -> Result<()> {
        let components = self.state.as_ref().iter().zip(self.protocol.noise_std.as_ref());
        for (observed, (value, std)) in observation.iter_mut().zip(components) {
            *observed = (value + std * self.noise.sample::<f64, _>(StandardNormal)) as f32;
        }
        Error::check_finite("simulated state", observation)
    }
}

impl<S: System> Environment for Simulation<S> {
    fn spec(&self) -> Spec {
        self.clock.spec
    }

    fn reset(&mut self, rng: &mut Rng, observation: &mut [f32]) -> Result<()> {
        self.clock.start(observation)?;
        self.state = self.protocol.start_mean;
        for value in self.state.as_mut() {
            *value += self.protocol.start_std * rng.sample::<f64, _>(StandardNormal);
        }
        self.noise = Seed(rng.random()).rng();
        self.observe(observation)
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Step> {
        let (mut control, end) = self.clock.tick::<S::Control>(action, observation)?;
        control.as_mut().iter_mut().for_each(|value| *value *= self.protocol.max_control);
        self.state = self.system.advance(self.state, &control, self.protocol.step_seconds);
        self.observe(observation)?;
        if self.system.has_failed(self.state) {
            self.clock.stop();
            return Ok(Step { reward: 0.0, success: false, end: Some(End::Terminated) });
        }
        let distance = self.system.squared_distance(self.state);
        let reward =
            mean(self.protocol.reward_widths.iter().map(|width| (-0.5 * distance / width.powi(2)).exp()));
        Ok(Step { reward: reward as f32, success: reward > SUCCESS_REWARD, end })
    }
}
