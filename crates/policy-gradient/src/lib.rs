//! Learners for continuous control: [`Ppo`], [`Trpo`], [`Vpg`], [`Rebel`] and [`Sac`].
//!
//! Each is a [`Learner`](metarl_core::Learner), so it trains on an environment's own reward, as below,
//! or on any [`Signal`](metarl_core::Signal). The estimators and losses behind them are public, as pure
//! functions.
//!
//! ```
//! use metarl_core::{Environment, Seed};
//! use metarl_envs_control::GymPendulum;
//! use metarl_policy_gradient::{Ppo, PpoSettings, train};
//!
//! let (mut pendulum, mut rng) = (GymPendulum::default(), Seed(0).rng());
//! let mut ppo = Ppo::new(PpoSettings::default(), &pendulum.spec(), &mut rng)?;
//! for episodes in train(&mut ppo, &mut pendulum, 2000, &mut rng).take(3) {
//!     println!("return {}", episodes?[0].shaped_return);
//! }
//! # Ok::<(), metarl_core::Error>(())
//! ```

mod actor;
mod choice;
mod critic;
mod loss;
mod ppo;
mod rebel;
mod returns;
mod sac;
mod samples;
mod surrogate;
mod train;
mod trpo;
mod trust_region;
mod vpg;

pub use actor::{Actor, FrozenActor};
pub use choice::{Algorithm, LearnerSettings};
pub use loss::{Heads, LossTerms, Objective};
pub use ppo::{Ppo, PpoSettings};
pub use rebel::{Rebel, RebelSettings};
pub use returns::Gae;
pub use sac::{Sac, SacSettings};
pub use samples::{Sample, Samples};
pub use surrogate::Surrogate;
pub use train::train;
pub use trpo::{Trpo, TrpoSettings};
pub use trust_region::{Trial, TrustRegion};
pub use vpg::{Vpg, VpgSettings};

/// The most passes over one batch.
pub const MAX_EPOCHS: usize = 1000;
/// The most steps in one minibatch.
const MAX_MINIBATCH: usize = 1_000_000;
