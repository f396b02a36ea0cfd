//! Transfer for PILCO: learning to control a *target* system from what was learned on similar *sources*.
//!
//! Any finished [`Pilco`](pilco::Pilco) run is a [`Source`]. A [`Transfer`] is a run on the target whose
//! [`Strategy`] draws on its sources: one of the built-in [`Method`]s, or your own.
//!
//! ```
//! use metarl_transfer::pilco::nalgebra::{self, dmatrix, dvector};
//! use metarl_transfer::pilco::{ControllerKind, Cost, Episode, Gaussian, Pilco, Problem, Settings};
//! use metarl_transfer::{Method, Source, Transfer};
//!
//! // Bring a point from 1 to 0.
//! let problem = Problem {
//!     start: Gaussian::isotropic(&[1.0], 0.05),
//!     horizon: 10,
//!     discount: 1.0,
//!     angles: vec![],
//!     model_inputs: vec![0],
//!     policy_inputs: vec![0],
//!     max_action: vec![1.0],
//!     cost: Cost { target: dvector![0.0], weight: dmatrix![1.0], widths: vec![0.5], exploration: 0.0 },
//! };
//! let settings = Settings { controller: ControllerKind::Linear, line_searches: 20, ..Settings::default() };
//! let fresh = Pilco::new(problem, settings, 0)?;
//! let record = |steps: i32, drift: f64| {
//!     let (mut episode, mut position) = (Episode::starting_at(&[1.0]), 1.0);
//!     for push in (0..steps).map(|step| f64::from(step * step).cos()) {
//!         position += 0.3 * push - 0.1 * position + drift;
//!         episode.push(&[push], &[position]);
//!     }
//!     episode
//! };
//!
//! let mut learned = fresh.clone();
//! learned.add_episode(record(40, 0.0))?;
//!
//! // The target drifts, and five steps on it are enough to plan against that.
//! let mut transfer = Transfer::new(fresh, Source::new(&learned)?, Method::default())?;
//! transfer.add_episode(record(5, 0.1))?;
//! let push = transfer.improve()?.controller.act(&[0.0])?[0];
//! assert!((0.3 * push + 0.1).abs() < 0.03);
//! # Ok::<(), metarl_transfer::Error>(())
//! ```

mod blend;
mod compliance;
mod error;
mod filter;
mod mapping;
mod method;
pub mod metrics;
mod neighbours;
mod source;
mod sources;
pub mod strategies;
mod transfer;
mod transitions;

pub use compliance::Compliance;
pub use error::{Error, Result};
pub use filter::Filter;
pub use mapping::map_run;
pub use metarl_pilco as pilco;
pub use method::Method;
pub use source::Source;
pub use sources::Sources;
pub use strategies::Strategy;
pub use transfer::Transfer;
