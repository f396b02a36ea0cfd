use metarl_core::{End, Error, Result, Spec};

/// The bookkeeping that every environment here shares: buffer checks and the time limit.
#[derive(Debug, Clone)]
pub(crate) struct Clock {
    pub spec: Spec,
    steps_left: usize,
}

impl Clock {
    pub fn new(spec: Spec) -> Self {
        Self { spec, steps_left: 0 }
    }

    /// Begins an episode.
    pub fn start(&mut self, observation: &[f32]) -> Result<()> {
        self.spec.check_observation(observation)?;
        self.steps_left = self.spec.episode_steps;
        Ok(())
    }

    /// Ends the episode early.
    pub fn stop(&mut self) {
        self.steps_left = 0;
    }

    /// Counts one step. Returns the clipped action, and whether time is up.
    pub fn tick<A: Default + AsMut<[f64]>>(
        &mut self,
        action: &[f32],
        observation: &[f32],
    ) -> Result<(A, Option<End>)> {
        self.spec.check_action(action)?;
        self.spec.check_observation(observation)?;
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Error::NeedsReset)?;
        let mut clipped = A::default();
        for (clipped, value) in clipped.as_mut().iter_mut().zip(action) {
            *clipped = value.clamp(-1.0, 1.0).into();
        }
        Ok((clipped, (self.steps_left == 0).then_some(End::Truncated)))
    }
}
