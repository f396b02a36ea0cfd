use crate::{End, Error, Result, Spec};

/// One step of a [`Trajectory`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Transition<'a> {
    /// What the policy saw.
    pub observation: &'a [f32],
    /// What it chose, before clipping.
    pub action: &'a [f32],
    /// The log-density of that action under the policy that chose it.
    pub log_density: f32,
    /// The reward that the lifetime may see.
    pub reward: f32,
    /// What followed. At an episode's end this is its last observation, not the next one's first.
    pub next_observation: &'a [f32],
    /// Set on the last step of an episode.
    pub end: Option<End>,
}

/// Consecutive steps, stored by column. It may start and stop in the middle of an episode.
#[derive(Debug, Clone, PartialEq)]
pub struct Trajectory {
    spec: Spec,
    observations: Vec<f32>,
    actions: Vec<f32>,
    log_densities: Vec<f32>,
    rewards: Vec<f32>,
    next_observations: Vec<f32>,
    ends: Vec<Option<End>>,
}

impl Trajectory {
    /// An empty trajectory.
    pub fn new(spec: Spec) -> Self {
        Self {
            spec,
            observations: Vec::new(),
            actions: Vec::new(),
            log_densities: Vec::new(),
            rewards: Vec::new(),
            next_observations: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Appends a step, unless a length is wrong or a value is not finite.
    pub fn push(&mut self, step: Transition<'_>) -> Result<()> {
        self.spec.check_action(step.action)?;
        for observation in [step.observation, step.next_observation] {
            self.spec.check_observation(observation)?;
            Error::check_finite("observation", observation)?;
        }
        Error::check_finite("reward", &[step.reward])?;
        self.observations.extend_from_slice(step.observation);
        self.actions.extend_from_slice(step.action);
        self.log_densities.push(step.log_density);
        self.rewards.push(step.reward);
        self.next_observations.extend_from_slice(step.next_observation);
        self.ends.push(step.end);
        Ok(())
    }

    /// Checks that a learner built for `spec` can train on this trajectory with this feedback.
    pub fn check_feedback(&self, spec: &Spec, feedback: &[f32]) -> Result<()> {
        Error::check_length("observation", spec.observation_size, self.spec.observation_size)?;
        Error::check_length("action", spec.action_size, self.spec.action_size)?;
        Error::check_length("feedback", self.len(), feedback.len())?;
        Error::check_finite("feedback", feedback)
    }

    /// The steps, in order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = Transition<'_>> + DoubleEndedIterator {
        let Spec { observation_size, action_size, .. } = self.spec;
        (0..self.len()).map(move |step| Transition {
            observation: &self.observations[step * observation_size..][..observation_size],
            action: &self.actions[step * action_size..][..action_size],
            log_density: self.log_densities[step],
            reward: self.rewards[step],
            next_observation: &self.next_observations[step * observation_size..][..observation_size],
            end: self.ends[step],
        })
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The sizes of the environment that the steps come from.
    pub fn spec(&self) -> Spec {
        self.spec
    }

    /// Every [`Transition::observation`], one after another.
    pub fn observations(&self) -> &[f32] {
        &self.observations
    }

    /// Every [`Transition::action`], one after another.
    pub fn actions(&self) -> &[f32] {
        &self.actions
    }

    /// Every [`Transition::log_density`].
    pub fn log_densities(&self) -> &[f32] {
        &self.log_densities
    }

    /// Every [`Transition::reward`].
    pub fn rewards(&self) -> &[f32] {
        &self.rewards
    }

    /// Every [`Transition::next_observation`], one after another.
    pub fn next_observations(&self) -> &[f32] {
        &self.next_observations
    }

    /// Every [`Transition::end`].
    pub fn ends(&self) -> &[Option<End>] {
        &self.ends
    }
}
