use std::collections::BTreeMap;
use std::ops::Range;

use metarl_core::statistics::mean;
use metarl_core::{Environment, Reward, Seed, Task, TaskDistribution};
use serde::{Deserialize, Serialize};

use crate::executor::piece;
use crate::lifetime::success;
use crate::{Executor, Lifetime, Purpose, Result, TrainerSettings};

/// For each problem, the size of its shaped reward over all of training so far.
///
/// Dividing by it gives the problems similar weights. It averages magnitudes, so that a negative
/// reward cannot flip the objective.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RewardSizes(BTreeMap<String, (f64, u64)>);

impl RewardSizes {
    fn add(&mut self, problem: &str, size: f64) {
        let (sum, count) = self.0.entry(problem.into()).or_default();
        (*sum, *count) = (*sum + size, *count + 1);
    }

    fn mean(&self, problem: &str) -> f64 {
        self.0.get(problem).map_or(0.0, |&(sum, count)| sum / count as f64)
    }
}

/// What the trainer keeps of a training lifetime.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Summary {
    /// Success in its last `score_episodes` episodes.
    pub(super) success: f64,
    /// Their mean shaped return.
    pub(super) shaped_return: f64,
    pub(super) first_success: f64,
    pub(super) steps: usize,
    reward_size: f64,
}

impl Summary {
    fn of(lifetime: &Lifetime, score_episodes: usize) -> Self {
        let episodes: Vec<_> =
            lifetime.batches().flat_map(|batch| &batch.outcome.episodes).copied().collect();
        let scored = &episodes[episodes.len().saturating_sub(score_episodes)..];
        let rewards = || lifetime.batches().flat_map(|batch| &batch.outcome.shaped_rewards);
        Self {
            success: success(scored),
            shaped_return: mean(scored.iter().map(|episode| episode.shaped_return)),
            first_success: success(&episodes[..episodes.len().min(1)]),
            steps: rewards().count(),
            reward_size: mean(rewards().map(|reward| reward.abs())),
        }
    }
}

/// A training lifetime, ready to be learned from.
#[derive(Debug)]
pub struct Lived<R> {
    /// What happened.
    pub lifetime: Lifetime,
    /// Whatever else the meta-learner kept.
    pub record: R,
    /// The outer objective's reward for each of its steps.
    pub rewards: Vec<f32>,
}

/// One outer update's tasks and seeds, and the means to run them.
pub struct Iteration<'a> {
    pub(super) family: &'a dyn TaskDistribution,
    pub(super) settings: &'a TrainerSettings,
    pub(super) executor: &'a Executor,
    pub(super) tasks: Vec<Task>,
    pub(super) number: usize,
    pub(super) seed: Seed,
    pub(super) reward_sizes: RewardSizes,
    pub(super) summaries: Vec<Summary>,
}

impl Iteration<'_> {
    /// Runs a lifetime for each of this process's [`own`](Self::own) tasks, in parallel.
    pub fn live<R: Send>(
        &mut self,
        live: impl Fn(&mut dyn Environment, Purpose, Seed) -> Result<(Lifetime, R)> + Sync,
    ) -> Result<Vec<Lived<R>>> {
        self.live_with_task(|_, environment, purpose, seed| live(environment, purpose, seed))
    }

    /// As [`live`](Self::live), for training that depends on which task an environment holds.
    pub fn live_with_task<R: Send>(
        &mut self,
        live: impl Fn(&Task, &mut dyn Environment, Purpose, Seed) -> Result<(Lifetime, R)> + Sync,
    ) -> Result<Vec<Lived<R>>> {
        let lived = self.executor.map(self.own(), |index| {
            let (purpose, seed) =
                (Purpose::Train(self.seed.child(index)), self.seed.child(index / self.group_size()));
            let task = &self.tasks[index];
            live(task, &mut *self.family.build(task)?, purpose, seed)
        })?;
        let summaries = lived.iter().map(|(lifetime, _)| Summary::of(lifetime, self.settings.score_episodes));
        let summaries = self.executor.gather(summaries.collect())?;
        for (task, summary) in self.tasks.iter().zip(&summaries) {
            self.reward_sizes.add(&task.problem, summary.reward_size);
        }
        self.summaries.extend(summaries);
        let finish = |((lifetime, record), task)| Lived {
            rewards: self.outer_rewards(&lifetime, task),
            lifetime,
            record,
        };
        Ok(lived.into_iter().zip(&self.tasks[self.own()]).map(finish).collect())
    }

    /// The task of each of this update's lifetimes, over all processes.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// How many consecutive lifetimes share a task and a seed.
    pub fn group_size(&self) -> usize {
        self.settings.group_size
    }

    /// Which of those tasks this process runs: always whole shards.
    pub fn own(&self) -> Range<usize> {
        let shards = self.own_shards();
        self.shard(shards.start).start..self.shard(shards.end).start
    }

    /// The numbers of this process's shards.
    pub fn own_shards(&self) -> Range<usize> {
        self.executor.share(self.shard_count())
    }

    /// Splits something that has an item for each of this process's tasks into its shards.
    pub fn shards<'b, T>(&self, items: &'b [T]) -> impl Iterator<Item = &'b [T]> {
        let first = self.own().start;
        let shards = self.own_shards().map(|index| self.shard(index));
        shards.filter_map(move |shard| items.get(shard.start - first..shard.end - first))
    }

    /// About what a step earns in [`Lived::rewards`], as a constant baseline.
    pub fn typical_reward(&self) -> f32 {
        if self.settings.reward == Reward::Shaped { self.settings.reward_scale } else { 0.0 }
    }

    /// How many updates came before this one.
    pub fn number(&self) -> usize {
        self.number
    }

    /// This update's seed. Its numbered children belong to the lifetimes, so use named ones.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// Where the work runs.
    pub fn executor(&self) -> &Executor {
        self.executor
    }

    fn shard_count(&self) -> usize {
        self.settings.shards.min(self.tasks.len())
    }

    fn shard(&self, index: usize) -> Range<usize> {
        piece(index, self.shard_count(), self.tasks.len())
    }

    fn outer_rewards(&self, lifetime: &Lifetime, task: &Task) -> Vec<f32> {
        let outcomes = lifetime.batches().map(|batch| &batch.outcome);
        if self.settings.reward == Reward::Sparse {
            return outcomes.flat_map(|outcome| &outcome.sparse_rewards).copied().collect();
        }
        let scale = self.settings.reward_scale / (self.reward_sizes.mean(&task.problem) + 1e-7) as f32;
        outcomes.flat_map(|outcome| &outcome.shaped_rewards).map(|reward| scale * reward).collect()
    }
}
