//! Gaussian-process regression in `f64`: exact and sparse models, and exact moments at uncertain inputs.
//!
//! Each output is an independent zero-mean process with a squared-exponential kernel that has one
//! length-scale for each input. Matrices have one row for each point.
//!
//! ```
//! use metarl_gaussian_process::nalgebra::{self, DMatrix, dmatrix};
//! use metarl_gaussian_process::{Data, FitSettings, Gaussian, GaussianProcess};
//!
//! let inputs = DMatrix::from_fn(30, 1, |row, _| row as f64 / 5.0);
//! let data = Data::new(inputs.clone(), inputs.map(f64::sin))?;
//! let process = GaussianProcess::fit(data, &FitSettings::default())?;
//! assert!((process.predict(&dmatrix![2.5])?.mean[0] - 2.5f64.sin()).abs() < 1e-3);
//!
//! // At an uncertain input x ~ N(2.5, 0.5²), E sin x = exp(−0.5² / 2) sin 2.5.
//! let output = process.posterior().propagate(&Gaussian::isotropic(&[2.5], 0.5))?;
//! assert!((output.moments().mean[0] - (-0.125f64).exp() * 2.5f64.sin()).abs() < 1e-3);
//! # Ok::<(), metarl_gaussian_process::Error>(())
//! ```
//!
//! Outputs, and pairs of outputs, run on rayon's current thread pool. Results do not depend on its size.

mod adaptation;
mod compression;
mod data;
mod error;
mod expansion;
mod fit;
mod gaussian;
mod hyperparameters;
mod kernel;
mod likelihood;
mod linalg;
mod matching;
mod model;
mod network;
pub mod optimiser;
mod process;
mod simd;
mod sparse;
mod trend;

pub use adaptation::Adaptation;
pub use data::Data;
pub use error::{Error, MEMORY_LIMIT, Result};
pub use fit::{FitSettings, fit_hyperparameters};
pub use gaussian::{Gaussian, Moments};
pub use hyperparameters::Hyperparameters;
pub use likelihood::negative_log_likelihood;
pub use matching::Propagation;
pub use model::{KernelModel, Prediction};
pub use nalgebra;
pub use network::{NetworkParameters, NetworkPropagation, RadialBasisNetwork};
pub use process::GaussianProcess;
pub use sparse::{SparseSettings, sparse_negative_log_likelihood};

use expansion::Expansion;

/// A generator whose stream is the same on every platform.
fn seeded_rng(seed: u64) -> rand_xoshiro::Xoshiro256PlusPlus {
    rand::SeedableRng::seed_from_u64(seed)
}
