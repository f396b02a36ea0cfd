//! Meta-World (Yu et al. 2019): 50 manipulation problems for one Sawyer arm, on MuJoCo.
//!
//! The problems behave as the `v3` ones of the official Python package, version 3.1.2. A *task* is
//! a [`Problem`] with one [`Variation`], a [`MetaWorld`] is the environment of one task, and a
//! [`Suite`] holds the tasks of a [`Benchmark`].
//!
//! ```
//! use metarl_core::{Seed, Split, TaskDistribution};
//! use metarl_envs_metaworld::Suite;
//!
//! let suite = Suite::new("ML1:door-close".parse()?, 0)?;
//! let mut environment = suite.build(&suite.tasks(Split::Train)[0])?;
//!
//! let mut observation = [0.0; 39];
//! environment.reset(&mut Seed(0).rng(), &mut observation)?;
//! let step = environment.step(&[1.0, 0.0, 0.0, 0.0], &mut observation)?;
//! assert!(step.reward > 0.0 && !step.success);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod benchmark;
mod definition;
mod environment;
mod error;
mod physics;
mod problems;
mod reward;
mod stage;
mod start;
mod suite;
mod variation;

pub use benchmark::Benchmark;
pub use environment::{Goal, MetaWorld, SPEC, State};
pub use error::{Error, Result};
pub use physics::Motion;
pub use problems::Problem;
pub use reward::Outcome;
pub use suite::{Suite, VARIATIONS};
pub use variation::Variation;
