//! A benchmark's tasks, drawn from a seed.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use metarl_core::{Environment, Seed, Spec, Split, Task, TaskDistribution};
use rayon::prelude::*;

use crate::stage::Stage;
use crate::start::Start;
use crate::{Benchmark, Error, MetaWorld, Problem, Result, SPEC, Variation};

/// The variations of each problem in each split.
pub const VARIATIONS: usize = 50;

/// A benchmark with its variations drawn: the [`TaskDistribution`] of Meta-World.
///
/// A problem's variations depend only on the seed and the split, so they are the same in every
/// benchmark that has the problem.
pub struct Suite {
    benchmark: Benchmark,
    tasks: BTreeMap<(Split, Problem), Vec<Entry>>,
}

struct Entry {
    variation: Variation,
    /// Simulated when the task is first built.
    start: OnceLock<Arc<Start>>,
}

impl Suite {
    /// Draws the variations, and loads the problems' models on all threads.
    pub fn new(benchmark: Benchmark, seed: u64) -> Result<Self> {
        let mut tasks = BTreeMap::new();
        for &split in Split::ALL {
            for problem in benchmark.problems(split) {
                let mut rng = Seed(seed).named(problem.name()).named(split.name()).rng();
                let draw =
                    |_| Entry { variation: Variation::sample(problem, &mut rng), start: OnceLock::new() };
                tasks.insert((split, problem), (0..VARIATIONS).map(draw).collect());
            }
        }
        let problems = [Split::Train, Split::Test].map(|split| benchmark.problems(split)).concat();
        problems.into_par_iter().try_for_each(|problem| Stage::of(problem).map(drop))?;
        Ok(Self { benchmark, tasks })
    }

    /// The positions that a task stands for.
    pub fn variation(&self, task: &Task) -> Result<Variation> {
        Ok(self.entry(task)?.variation)
    }

    /// [`TaskDistribution::build`] with the concrete type. Only a task's first environment has to
    /// simulate the reset.
    pub fn environment(&self, task: &Task) -> Result<MetaWorld> {
        let Entry { variation, start: cached } = self.entry(task)?;
        let start = match cached.get() {
            Some(start) => start,
            None => {
                let start = Arc::new(Start::simulate(variation)?);
                cached.get_or_init(|| start)
            }
        };
        MetaWorld::from_start(*variation, self.benchmark.goal(), Arc::clone(start))
    }

    fn entry(&self, task: &Task) -> Result<&Entry> {
        let problem = task.problem.parse().map_err(metarl_core::Error::from)?;
        let entry = self.tasks.get(&(task.split, problem)).and_then(|entries| entries.get(task.variation));
        entry.ok_or_else(|| Error::Task { benchmark: self.benchmark, task: task.clone() })
    }
}

impl fmt::Debug for Suite {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Suite").field("benchmark", &self.benchmark).finish_non_exhaustive()
    }
}

impl TaskDistribution for Suite {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn tasks(&self, split: Split) -> Vec<Task> {
        let tasks_of = |problem: Problem| {
            (0..VARIATIONS).map(move |variation| Task { problem: problem.to_string(), split, variation })
        };
        self.benchmark.problems(split).into_iter().flat_map(tasks_of).collect()
    }

    fn build(&self, task: &Task) -> metarl_core::Result<Box<dyn Environment>> {
        Ok(Box::new(self.environment(task)?))
    }
}
