use metarl_core::{Environment, Episode, Learner, Mode, Result, Reward, Rewards, Rng, Rollout, check};

/// The most steps between two updates.
const MAX_BATCH_STEPS: usize = 10_000_000;

/// Trains a learner on an environment's own reward, for as long as the iterator is driven.
///
/// Each item takes `batch_steps` steps, updates the learner once, and gives the episodes that ended.
/// On-policy learners want a few thousand steps in a batch; [`Sac`](crate::Sac) is happy with one.
pub fn train<'a>(
    learner: &'a mut dyn Learner,
    environment: &'a mut dyn Environment,
    batch_steps: usize,
    rng: &'a mut Rng,
) -> impl Iterator<Item = Result<Vec<Episode>>> + 'a {
    let mut rollout = Rollout::new(environment, Reward::Shaped);
    std::iter::repeat_with(move || {
        check::within("batch_steps", batch_steps, 1..=MAX_BATCH_STEPS)?;
        let (trajectory, outcome) =
            rollout.steps(batch_steps, &mut *learner.policy()?, Mode::Sampled, rng)?;
        learner.update(&trajectory, &Rewards(outcome.shaped_rewards), rng)?;
        Ok(outcome.episodes)
    })
}
