use std::ops::RangeInclusive;

use metarl_core::{Error, Result};

/// The acceleration of gravity in m/s², as in the PILCO toolbox.
pub(crate) const GRAVITY: f64 = 9.82;
const SUBSTEPS: usize = 20;

/// How the episodes of a [`System`] are run and scored.
#[derive(Debug, Clone, PartialEq)]
pub struct Protocol<State> {
    /// How long each action is held.
    pub step_seconds: f64,
    /// The time limit.
    pub episode_steps: usize,
    /// The control, in the system's own units, that an action of 1 applies.
    pub max_control: f64,
    /// The mean of the first state.
    pub start_mean: State,
    /// The standard deviation of each component of the first state.
    pub start_std: f64,
    /// The standard deviations of the observation noise, which does not enter the dynamics.
    pub noise_std: State,
    /// The reward is exp(−½ distance² / width²), averaged over these widths.
    pub reward_widths: &'static [f64],
}

/// A physical system in continuous time, with a goal.
pub trait System: Send {
    /// The state, an array of `f64`.
    type State: Copy + Default + AsRef<[f64]> + AsMut<[f64]> + Send;
    /// The control, an array of `f64`.
    type Control: Default + AsMut<[f64]>;

    /// How its episodes are run and scored.
    fn protocol(&self) -> Protocol<Self::State>;

    /// The equations of motion.
    fn derivative(&self, state: Self::State, control: &Self::Control) -> Self::State;

    /// The squared distance to the goal.
    fn squared_distance(&self, state: Self::State) -> f64;

    /// Whether the state is past a limit that ends the episode.
    fn has_failed(&self, _state: Self::State) -> bool {
        false
    }

    /// The state after holding `control` for `seconds`, by classical Runge–Kutta in 20 substeps.
    fn advance(&self, mut state: Self::State, control: &Self::Control, seconds: f64) -> Self::State {
        let substep = seconds / SUBSTEPS as f64;
        let moved = |mut state: Self::State, slope: Self::State, share: f64| {
            state
                .as_mut()
                .iter_mut()
                .zip(slope.as_ref())
                .for_each(|(x, slope)| *x += share * substep * slope);
            state
        };
        for _ in 0..SUBSTEPS {
            let first = self.derivative(state, control);
            let second = self.derivative(moved(state, first, 0.5), control);
            let third = self.derivative(moved(state, second, 0.5), control);
            let fourth = self.derivative(moved(state, third, 1.0), control);
            for (slope, weight) in [(first, 1.0), (second, 2.0), (third, 2.0), (fourth, 1.0)] {
                state = moved(state, slope, weight / 6.0);
            }
        }
        state
    }
}

/// Passes on a physical constant that lies in `range`.
pub(crate) fn checked(name: &str, value: f64, range: RangeInclusive<f64>) -> Result<f64> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::setting(name, format!("must be from {} to {}, but is {value}", range.start(), range.end())))
}
