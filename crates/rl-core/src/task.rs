use crate::{Environment, Result, Spec, named_enum};

named_enum! {
    /// A set of tasks with one purpose.
    pub enum Split as "split" {
        /// The tasks that meta-training sees.
        Train = "train",
        /// Fresh variations of the training problems, for choosing settings and when to stop.
        Validation = "validation",
        /// Held-out tasks, for final scores only.
        Test = "test",
    }
}

/// One variation of one problem.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Task {
    /// The problem's name. Scores and reward statistics are kept for each problem.
    pub problem: String,
    /// The split that the task belongs to.
    pub split: Split,
    /// Which of that problem's variations in that split.
    pub variation: usize,
}

/// A family of related tasks, all with the same [`Spec`].
pub trait TaskDistribution: Send + Sync {
    /// The sizes that all its environments share.
    fn spec(&self) -> Spec;

    /// The tasks of a split, always in the same order. Empty if the family has no such split.
    fn tasks(&self, split: Split) -> Vec<Task>;

    /// An environment that keeps this task through all its resets.
    fn build(&self, task: &Task) -> Result<Box<dyn Environment>>;
}
