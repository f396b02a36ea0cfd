//! Meta-World (Yu et al. 2019): 50 manipulation problems for one Sawyer arm, on MuJoCo.
//!
//! The problems behave as the `v3` ones of the official Python package, version 3.1.2. A *task* is
//! a [`Problem`] with one [`Variation`], a [`MetaWorld`] is the environment of one task, and a
//! [`Suite`] holds the tasks of a [`Benchmark`]. A [`Batch`] steps many environments on all cores,
//! and an [`Expert`] solves a problem. The `render` feature adds `Renderer`, which draws with no
//! display.
//!
//! The crate links MuJoCo. Before building a dependent, install `metarl-metaworld-assets` and run
//! `eval "$(metaworld-setup)"`.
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

mod batch;
mod benchmark;
mod definition;
mod environment;
mod error;
mod expert;
mod features;
mod physics;
mod problems;
#[cfg(feature = "render")]
mod render;
mod reward;
mod stage;
mod start;
mod suite;
mod variation;

pub use batch::{Batch, Transitions};
pub use benchmark::Benchmark;
pub use environment::{Goal, MetaWorld, SPEC, State};
pub use error::{Error, Result};
pub use expert::Expert;
pub use features::hand_relative;
pub use physics::Motion;
pub use problems::Problem;
#[cfg(feature = "render")]
pub use render::{Clip, Renderer};
pub use reward::Outcome;
pub use suite::{Suite, VARIATIONS};
pub use variation::Variation;
