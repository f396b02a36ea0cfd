use crate::Problem;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in Meta-World.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A wrong length, a value that is not finite, or a step outside an episode.
    #[error(transparent)]
    Core(#[from] metarl_core::Error),
    /// A problem's model is missing or damaged.
    #[error("cannot load {problem}: {reason}")]
    Model {
        /// The problem.
        problem: Problem,
        /// What is wrong with its files.
        reason: String,
    },
    /// A variation is not one that the official package could draw.
    #[error("invalid variation of {problem}: {reason}")]
    Variation {
        /// The problem.
        problem: Problem,
        /// The rule that the variation breaks.
        reason: String,
    },
    /// A task is not part of the suite.
    #[error("{benchmark} has no variation {} of `{}` in its {} split", task.variation, task.problem, task.split)]
    Task {
        /// The suite's benchmark.
        benchmark: crate::Benchmark,
        /// The task asked for.
        task: metarl_core::Task,
    },
    /// A state does not fit the environment that it was given to.
    #[error("the state {0}")]
    State(&'static str),
    /// The physics diverged. The episode is over, and a reset starts afresh.
    #[error("the simulation became unstable")]
    Unstable,
    /// One environment of a batch failed.
    #[error("environment {index} of the batch: {error}")]
    Batch {
        /// Its position in the batch.
        index: usize,
        /// Its failure.
        error: Box<Error>,
    },
    /// There is no OpenGL context to draw in.
    #[error(
        "cannot draw without EGL ({0}). Mesa's software driver is enough: on Debian or Ubuntu, \
         `apt-get install libegl1 libgl1-mesa-dri`"
    )]
    NoGraphics(String),
    /// A picture could not be drawn or written.
    #[error("cannot render: {0}")]
    Render(String),
}

impl From<Error> for metarl_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Core(error) => error,
            other => Self::other(other),
        }
    }
}

impl Error {
    pub(crate) fn model(problem: Problem, reason: impl ToString) -> Self {
        Self::Model { problem, reason: reason.to_string() }
    }

    #[cfg(feature = "render")]
    pub(crate) fn render(reason: impl ToString) -> Self {
        Self::Render(reason.to_string())
    }
}
