use metarl_core::{End, Rng, Spec, Transition};
use rand::RngExt;

/// The latest transitions, each with the reward that it was given when it happened.
#[derive(Debug, Clone)]
pub(super) struct Replay {
    spec: Spec,
    capacity: usize,
    /// Rows of observation, action, next observation, reward and continuation.
    rows: Vec<f32>,
    pushed: usize,
}

/// Transitions drawn from a [`Replay`], by column.
#[derive(Debug, Default)]
pub(super) struct Minibatch {
    pub(super) observations: Vec<f32>,
    pub(super) actions: Vec<f32>,
    pub(super) next_observations: Vec<f32>,
    pub(super) rewards: Vec<f32>,
    /// 0 after a termination, else 1.
    pub(super) continuations: Vec<f32>,
}

impl Replay {
    pub(super) fn new(spec: Spec, capacity: usize) -> Self {
        Self { spec, capacity, rows: Vec::new(), pushed: 0 }
    }

    /// Transitions ever added, including those since overwritten.
    pub(super) fn pushed(&self) -> usize {
        self.pushed
    }

    pub(super) fn push(&mut self, step: &Transition<'_>, reward: f32) {
        let continuation = if step.end == Some(End::Terminated) { 0.0 } else { 1.0 };
        let row = [step.observation, step.action, step.next_observation, &[reward, continuation]].concat();
        if self.pushed < self.capacity {
            self.rows.extend(row);
        } else {
            self.rows[self.pushed % self.capacity * row.len()..][..row.len()].copy_from_slice(&row);
        }
        self.pushed += 1;
    }

    /// `count` uniform draws, with replacement. At least one transition must have been added.
    pub(super) fn sample(&self, count: usize, rng: &mut Rng) -> Minibatch {
        let Spec { observation_size, action_size, .. } = self.spec;
        let (width, mut batch) = (2 * observation_size + action_size + 2, Minibatch::default());
        for _ in 0..count {
            let row = &self.rows[rng.random_range(0..self.rows.len() / width) * width..][..width];
            batch.observations.extend_from_slice(&row[..observation_size]);
            batch.actions.extend_from_slice(&row[observation_size..][..action_size]);
            batch
                .next_observations
                .extend_from_slice(&row[observation_size + action_size..][..observation_size]);
            batch.rewards.push(row[width - 2]);
            batch.continuations.push(row[width - 1]);
        }
        batch
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::Seed;

    use super::*;

    #[test]
    fn it_keeps_the_latest_steps_with_the_signal_in_place_of_their_own_reward() {
        let mut replay = Replay::new(Spec { observation_size: 1, action_size: 1, episode_steps: 9 }, 2);
        for (x, end) in [(1.0, None), (2.0, Some(End::Truncated)), (3.0, Some(End::Terminated))] {
            let (observation, action, next_observation) = (&[x], &[-x], &[x + 0.5]);
            replay.push(
                &Transition { observation, action, log_density: 0.0, reward: 0.0, next_observation, end },
                10.0 * x,
            );
        }
        let batch = replay.sample(30, &mut Seed(0).rng());
        assert!([2.0, 3.0].iter().all(|x| batch.observations.contains(x)));
        for (row, &x) in batch.observations.iter().enumerate() {
            let found = [
                batch.actions[row],
                batch.next_observations[row],
                batch.rewards[row],
                batch.continuations[row],
            ];
            assert_eq!(found, [-x, x + 0.5, 10.0 * x, 3.0 - x]);
        }
    }
}
