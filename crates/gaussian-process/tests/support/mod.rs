//! Seeded data for the tests.

use metarl_gaussian_process::nalgebra::DMatrix;
use metarl_gaussian_process::{Data, GaussianProcess, Hyperparameters};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

pub const NOISE: f64 = 0.1;

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn normal(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = rng(seed);
    DMatrix::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// Two smooth functions of the first two of three inputs.
pub fn truth(inputs: &DMatrix<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(inputs.nrows(), 2, |row, output| {
        (inputs[(row, 0)] + output as f64).sin() + 0.3 * inputs[(row, 1)]
    })
}

pub fn noisy_data(points: usize) -> Data {
    let inputs = normal(points, 3, 0);
    let targets = truth(&inputs) + normal(points, 2, 1) * NOISE;
    Data::new(inputs, targets).unwrap()
}

/// The posterior at the initial hyperparameters.
pub fn unfitted(data: Data, inducing_inputs: Option<DMatrix<f64>>) -> GaussianProcess {
    let hyperparameters = Hyperparameters::initial(&data);
    GaussianProcess::new(data, hyperparameters, inducing_inputs).unwrap()
}
