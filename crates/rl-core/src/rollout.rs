use serde::{Deserialize, Serialize};

use crate::{
    End, Environment, Error, Mode, Policy, Result, Rng, SparseReward, Spec, Trajectory, Transition,
    named_enum,
};

named_enum! {
    /// One of the rewards that a step earns.
    pub enum Reward as "reward" {
        /// The [`SparseReward`], derived from success.
        Sparse = "sparse",
        /// The environment's own reward.
        Shaped = "shaped",
        /// Always zero: a control.
        Zero = "zero",
    }
}

/// The totals of one whole episode.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// Whether any of its steps succeeded.
    pub success: bool,
    /// The sum of its shaped rewards.
    pub shaped_return: f64,
    /// Its length.
    pub steps: usize,
}

/// How the steps of a [`Trajectory`] really went. It is for objectives and scores, not for learners.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outcome {
    /// The shaped reward of each step.
    pub shaped_rewards: Vec<f32>,
    /// The sparse reward of each step.
    pub sparse_rewards: Vec<f32>,
    /// The episodes that ended during these steps.
    pub episodes: Vec<Episode>,
}

/// Runs policies in an environment, resetting it as episodes end.
pub struct Rollout<'a> {
    environment: &'a mut dyn Environment,
    spec: Spec,
    visible: Reward,
    success_ends: bool,
    observation: Vec<f32>,
    running: Option<(Episode, SparseReward)>,
}

impl<'a> Rollout<'a> {
    /// A rollout whose trajectories hold the `visible` reward.
    pub fn new(environment: &'a mut dyn Environment, visible: Reward) -> Self {
        let spec = environment.spec();
        let observation = vec![0.0; spec.observation_size];
        Self { environment, spec, visible, success_ends: false, observation, running: None }
    }

    /// Truncates episodes after `episode_steps`, if the environment would let them go on longer.
    #[must_use]
    pub fn with_time_limit(mut self, episode_steps: usize) -> Self {
        self.spec.episode_steps = self.spec.episode_steps.min(episode_steps);
        self
    }

    /// Terminates each episode at its first success.
    #[must_use]
    pub fn until_success(self) -> Self {
        Self { success_ends: true, ..self }
    }

    /// The environment's sizes, with the time limit in force.
    pub fn spec(&self) -> Spec {
        self.spec
    }

    /// Takes exactly `count` steps, going on with the running episode if there is one.
    pub fn steps(
        &mut self,
        count: usize,
        policy: &mut dyn Policy,
        mode: Mode,
        rng: &mut Rng,
    ) -> Result<(Trajectory, Outcome)> {
        self.run(policy, mode, rng, |outcome| outcome.shaped_rewards.len() == count)
    }

    /// Runs `count` whole episodes, abandoning the running one if there is one.
    pub fn episodes(
        &mut self,
        count: usize,
        policy: &mut dyn Policy,
        mode: Mode,
        rng: &mut Rng,
    ) -> Result<(Trajectory, Outcome)> {
        self.running = None;
        self.run(policy, mode, rng, |outcome| outcome.episodes.len() == count)
    }

    fn run(
        &mut self,
        policy: &mut dyn Policy,
        mode: Mode,
        rng: &mut Rng,
        finished: impl Fn(&Outcome) -> bool,
    ) -> Result<(Trajectory, Outcome)> {
        let (mut trajectory, mut outcome) = (Trajectory::new(self.spec), Outcome::default());
        let mut action = vec![0.0; self.spec.action_size];
        let mut next_observation = vec![0.0; self.spec.observation_size];
        while !finished(&outcome) {
            let (mut episode, mut sparse) =
                self.running.take().map_or_else(|| self.reset(policy, rng), Ok)?;
            let log_density = policy.act(&self.observation, mode, rng, &mut action)?;
            let step = self.environment.step(&action, &mut next_observation)?;
            Error::check_finite("reward", &[step.reward])?;

            episode.steps += 1;
            episode.success |= step.success;
            episode.shaped_return += f64::from(step.reward);
            let end = (self.success_ends && step.success)
                .then_some(End::Terminated)
                .or(step.end)
                .or((episode.steps >= self.spec.episode_steps).then_some(End::Truncated));
            let sparse_reward = sparse.step(step.success, end.is_some());
            let reward = match self.visible {
                Reward::Sparse => sparse_reward,
                Reward::Shaped => step.reward,
                Reward::Zero => 0.0,
            };

            policy.observe(reward);
            trajectory.push(Transition {
                observation: &self.observation,
                action: &action,
                log_density,
                reward,
                next_observation: &next_observation,
                end,
            })?;
            outcome.shaped_rewards.push(step.reward);
            outcome.sparse_rewards.push(sparse_reward);
            match end {
                Some(_) => outcome.episodes.push(episode),
                None => self.running = Some((episode, sparse)),
            }
            std::mem::swap(&mut self.observation, &mut next_observation);
        }
        Ok((trajectory, outcome))
    }

    fn reset(&mut self, policy: &mut dyn Policy, rng: &mut Rng) -> Result<(Episode, SparseReward)> {
        policy.begin_episode();
        self.environment.reset(rng, &mut self.observation)?;
        Ok((Episode::default(), SparseReward::new(self.spec.episode_steps)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Seed, Step, UniformPolicy};

    /// Observes its step count, succeeds on its second step only, and terminates on its fifth.
    struct Counter(f32);

    impl Environment for Counter {
        fn spec(&self) -> Spec {
            Spec { observation_size: 1, action_size: 1, episode_steps: 10 }
        }

        fn reset(&mut self, _: &mut Rng, observation: &mut [f32]) -> Result<()> {
            (self.0, observation[0]) = (0.0, 0.0);
            Ok(())
        }

        fn step(&mut self, _: &[f32], observation: &mut [f32]) -> Result<Step> {
            self.0 += 1.0;
            observation[0] = self.0;
            Ok(Step {
                reward: self.0,
                success: self.0 == 2.0,
                end: (self.0 == 5.0).then_some(End::Terminated),
            })
        }
    }

    #[test]
    fn an_episode_goes_on_across_batches_and_its_one_success_counts_once() -> Result<()> {
        let (mut counter, mut rng) = (Counter(0.0), Seed(0).rng());
        let mut rollout = Rollout::new(&mut counter, Reward::Sparse);
        let (first, unfinished) = rollout.steps(3, &mut UniformPolicy, Mode::Sampled, &mut rng)?;
        let (second, outcome) = rollout.steps(3, &mut UniformPolicy, Mode::Sampled, &mut rng)?;
        assert_eq!((first.rewards(), unfinished.episodes.len()), (&[0.0, 0.93, 0.0][..], 0));
        assert_eq!(second.observations(), [3.0, 4.0, 0.0]);
        assert_eq!(second.next_observations(), [4.0, 5.0, 1.0]);
        assert_eq!(second.ends(), [None, Some(End::Terminated), None]);
        assert_eq!(outcome.episodes, [Episode { success: true, shaped_return: 15.0, steps: 5 }]);
        Ok(())
    }

    #[test]
    fn a_time_limit_truncates() -> Result<()> {
        let mut counter = Counter(0.0);
        let mut rollout = Rollout::new(&mut counter, Reward::Shaped).with_time_limit(2);
        let (trajectory, _) = rollout.episodes(2, &mut UniformPolicy, Mode::Mean, &mut Seed(0).rng())?;
        assert_eq!(trajectory.rewards(), [1.0, 2.0, 1.0, 2.0]);
        assert_eq!(trajectory.ends(), [None, Some(End::Truncated), None, Some(End::Truncated)]);
        Ok(())
    }
}
