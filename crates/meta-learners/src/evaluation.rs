use std::collections::BTreeMap;

use metarl_core::statistics::{mean, mean_interval};
use metarl_core::{Seed, Split, Task, TaskDistribution, check};
use serde::{Deserialize, Serialize};

use crate::lifetime::success;
use crate::{Adaptation, Control, Executor, Lifetime, Purpose, Result};

const MAX_RUNS: usize = 10_000;

/// Which lifetimes an evaluation runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EvaluationSettings {
    /// The tasks' split.
    pub split: Split,
    /// Lifetimes for each task.
    pub runs: usize,
    /// The most tasks of each problem.
    pub tasks: Option<usize>,
    /// Seeds the lifetimes.
    pub seed: Seed,
    /// A handicap, if any.
    pub control: Option<Control>,
}

impl Default for EvaluationSettings {
    fn default() -> Self {
        Self { split: Split::Test, runs: 1, tasks: None, seed: Seed(0), control: None }
    }
}

impl EvaluationSettings {
    /// The tasks to be scored, each with its place in the whole split.
    pub fn select(&self, family: &dyn TaskDistribution) -> Result<Vec<(usize, Task)>> {
        check::within("runs", self.runs, 1..=MAX_RUNS)?;
        check::require(self.tasks != Some(0), "tasks", "must be at least 1")?;
        let mut seen = BTreeMap::<String, usize>::new();
        let mut tasks: Vec<_> = family.tasks(self.split).into_iter().enumerate().collect();
        tasks.retain(|(_, task)| {
            let count = seen.entry(task.problem.clone()).or_default();
            *count += 1;
            self.tasks.is_none_or(|most| *count <= most)
        });
        let reason =
            format_args!("cannot be `{}`: this benchmark has no such tasks. Choose another", self.split);
        check::require(!tasks.is_empty(), "split", reason)?;
        Ok(tasks)
    }
}

/// The share of episodes that succeeded, with every task weighing the same.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Score {
    /// The mean over tasks.
    pub success: f64,
    /// A 95% bootstrap interval over tasks.
    pub interval: [f64; 2],
    /// The mean over each problem's tasks.
    pub problems: BTreeMap<String, f64>,
    /// Each task's own score, in the order of the split.
    #[serde(skip)]
    pub tasks: Vec<f64>,
}

/// How well a method adapts.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Evaluation {
    /// Sampled actions, before any adaptation.
    pub before: Score,
    /// Sampled actions, after it.
    pub sampled: Score,
    /// Mean actions, after it.
    pub mean_action: Score,
    /// Success at each episode of adaptation that every lifetime finished, then at each final episode.
    pub curve: Vec<f64>,
    /// Lifetimes run.
    pub lifetimes: usize,
    /// Steps that each had for adapting.
    pub adaptation_steps: usize,
}

/// All that the scores need of a lifetime.
#[derive(Serialize, Deserialize)]
struct Marks {
    before: f64,
    sampled: f64,
    mean_action: f64,
    adapting: Vec<bool>,
    last: Vec<bool>,
    adaptation_steps: usize,
}

impl Marks {
    fn of(lifetime: &Lifetime) -> Self {
        let outcomes = || lifetime.adaptation.iter().map(|batch| &batch.outcome);
        Self {
            before: success(&lifetime.before),
            sampled: success(&lifetime.last.outcome.episodes),
            mean_action: success(&lifetime.mean_action),
            adapting: outcomes()
                .flat_map(|outcome| &outcome.episodes)
                .map(|episode| episode.success)
                .collect(),
            last: lifetime.last.outcome.episodes.iter().map(|episode| episode.success).collect(),
            adaptation_steps: outcomes().map(|outcome| outcome.shaped_rewards.len()).sum(),
        }
    }
}

/// Scores a method on the tasks of a split.
///
/// `observer` is handed each lifetime that this process finishes, with its number and task, from any thread.
pub fn evaluate(
    method: &dyn Adaptation,
    family: &dyn TaskDistribution,
    settings: &EvaluationSettings,
    executor: &Executor,
    observer: &(dyn Fn(usize, &Task, Lifetime) + Sync),
) -> Result<Evaluation> {
    let (tasks, runs) = (settings.select(family)?, settings.runs);
    let marks = executor.map(executor.share(tasks.len() * runs), |index| {
        let (place, task) = &tasks[index / runs];
        let seed = settings.seed.named(settings.split.name()).child(*place).child(index % runs);
        let lifetime = method.live(&mut *family.build(task)?, Purpose::Evaluate(settings.control), seed)?;
        let marks = Marks::of(&lifetime);
        observer(index, task, lifetime);
        Ok(marks)
    })?;
    let marks = executor.gather(marks)?;

    let score = |mark: fn(&Marks) -> f64| {
        let scores: Vec<_> = marks.chunks(runs).map(|runs| mean(runs.iter().map(mark))).collect();
        let mut problems = BTreeMap::<String, Vec<f64>>::new();
        for ((_, task), &score) in tasks.iter().zip(&scores) {
            problems.entry(task.problem.clone()).or_default().push(score);
        }
        let problems = problems.into_iter().map(|(problem, scores)| (problem, mean(scores))).collect();
        Score {
            success: mean(scores.iter().copied()),
            interval: mean_interval(&scores),
            problems,
            tasks: scores,
        }
    };
    let curve = |episodes: fn(&Marks) -> &[bool]| {
        let (marks, shared) = (&marks, marks.iter().map(|marks| episodes(marks).len()).min().unwrap_or(0));
        (0..shared).map(move |episode| mean(marks.iter().map(|marks| episodes(marks)[episode])))
    };
    Ok(Evaluation {
        before: score(|marks| marks.before),
        sampled: score(|marks| marks.sampled),
        mean_action: score(|marks| marks.mean_action),
        curve: curve(|marks| &marks.adapting).chain(curve(|marks| &marks.last)).collect(),
        lifetimes: marks.len(),
        adaptation_steps: marks[0].adaptation_steps,
    })
}
