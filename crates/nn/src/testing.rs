//! Helpers for checking gradients and kernels, in this crate's tests and in those of its dependents.

use metarl_core::Seed;
use rand::RngExt;

pub use crate::vector::dot;

/// `count` reproducible values, uniform in [−0.5, 0.5).
pub fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mut rng = Seed(seed).rng();
    (0..count).map(|_| rng.random_range(-0.5..0.5)).collect()
}

/// The slope of `function` at `point` along `direction`, by central differences.
pub fn directional_derivative(point: &[f32], direction: &[f32], function: impl Fn(&[f32]) -> f32) -> f32 {
    const STEP: f32 = 2e-3;
    let at =
        |step: f32| function(&point.iter().zip(direction).map(|(x, d)| x + step * d).collect::<Vec<_>>());
    (at(STEP) - at(-STEP)) / (2.0 * STEP)
}

/// Panics unless every value is within `tolerance` times the largest expected magnitude.
#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    let scale = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance * scale, "value {index} is {found}, not {expected}");
    }
}
