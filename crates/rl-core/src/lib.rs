//! The vocabulary that every metarl crate shares: environments, task families, seeds and statistics.

mod environment;
mod error;
pub mod names;
mod seed;
pub mod statistics;
mod task;

pub use environment::{End, Environment, Spec, Step};
pub use error::{Error, Result};
pub use seed::{Rng, Seed};
pub use task::{Split, Task, TaskDistribution};

#[doc(hidden)]
pub use serde as __serde;
