//! PILCO (Deisenroth and Rasmussen 2011): learning to control a system from a few episodes.
//!
//! Each round fits a Gaussian process to all transitions seen so far, improves the controller on that
//! model's forecast, and tries it once. [`Pilco::round`] does this on any environment. On hardware, run the
//! episodes yourself:
//!
//! ```
//! use metarl_pilco::nalgebra::{self, dmatrix, dvector};
//! use metarl_pilco::{ControllerKind, Cost, Episode, Gaussian, Pilco, Problem, Settings};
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
//! let mut pilco = Pilco::new(problem, settings, 0)?;
//!
//! let mut episode = Episode::starting_at(&[1.0]);
//! let mut position = 1.0;
//! for step in 0..20 {
//!     let push = f64::from(step * step).cos();
//!     position += 0.3 * push;
//!     episode.push(&[push], &[position]);
//! }
//! pilco.add_episode(episode)?;
//!
//! let plan = pilco.improve()?;
//! assert!(plan.controller.act(&[1.0])?[0] < -0.5);
//! assert!(plan.forecast.states[9].mean[0].abs() < 0.1);
//! # Ok::<(), metarl_pilco::Error>(())
//! ```

mod controller;
mod cost;
mod episode;
mod error;
mod forecast;
mod joint;
mod learner;
mod parameters;
mod planner;
mod problem;
pub mod returns;
mod settings;
mod sines;
pub mod storage;

pub use controller::{ActionPropagation, Controller, Interface};
pub use cost::{Cost, CostMoments};
pub use episode::Episode;
pub use error::{Error, Result};
pub use forecast::Forecast;
pub use learner::{Pilco, Trial};
pub use metarl_gaussian_process as gaussian_process;
pub use metarl_gaussian_process::Gaussian;
pub use nalgebra;
pub use parameters::Parameters;
pub use planner::{Plan, Planner};
pub use problem::Problem;
pub use settings::{ControllerKind, Settings};
pub use sines::Sines;
