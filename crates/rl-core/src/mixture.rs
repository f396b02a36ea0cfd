use rand::seq::IndexedRandom;

use crate::{Environment, Error, Result, Rng, Spec, Split, Step, Task, TaskDistribution};

/// An environment that draws another task at every reset, for multi-task learning.
pub struct TaskMixture<'a> {
    family: &'a dyn TaskDistribution,
    tasks: Vec<Task>,
    current: Option<Box<dyn Environment>>,
}

impl<'a> TaskMixture<'a> {
    /// Mixes the tasks of one split uniformly.
    pub fn new(family: &'a dyn TaskDistribution, split: Split) -> Self {
        Self { family, tasks: family.tasks(split), current: None }
    }
}

impl Environment for TaskMixture<'_> {
    fn spec(&self) -> Spec {
        self.family.spec()
    }

    fn reset(&mut self, rng: &mut Rng, observation: &mut [f32]) -> Result<()> {
        let task = self.tasks.choose(rng).ok_or_else(|| Error::other("the split has no tasks"))?;
        self.current.insert(self.family.build(task)?).reset(rng, observation)
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Step> {
        self.current.as_mut().ok_or(Error::NeedsReset)?.step(action, observation)
    }
}
