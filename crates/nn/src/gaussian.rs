use std::ops::Range;

use burn::tensor::Tensor;
use metarl_core::{Error, Mode, Result, Rng};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::read;

/// ln √(2π)
const LOG_NORMALISER: f32 = 0.918_938_5;

/// Of one dimension, at `score` standard deviations from its mean.
fn log_density(score: f32, log_std: f32) -> f32 {
    -0.5 * score.powi(2) - log_std - LOG_NORMALISER
}

/// A Gaussian with diagonal covariance.
#[derive(Debug, Clone, Copy)]
pub struct Gaussian<'a> {
    /// The mean of each dimension.
    pub mean: &'a [f32],
    /// ln σ: one for each dimension, or one that all share.
    pub log_std: &'a [f32],
}

impl Gaussian<'_> {
    fn dimensions(&self) -> impl Iterator<Item = (f32, f32)> {
        self.mean.iter().copied().zip(self.log_std.iter().copied().cycle())
    }

    /// Writes a sample or the mean into `value`, and returns its log-density.
    pub fn draw(&self, mode: Mode, rng: &mut Rng, value: &mut [f32]) -> Result<f32> {
        Error::check_length("action", self.mean.len(), value.len())?;
        for (value, (mean, log_std)) in value.iter_mut().zip(self.dimensions()) {
            *value = match mode {
                Mode::Sampled => mean + log_std.exp() * rng.sample::<f32, _>(StandardNormal),
                Mode::Mean => mean,
            };
        }
        let log_density = self.log_density(value);
        if log_density.is_finite() { Ok(log_density) } else { Err(Error::Diverged("network's output")) }
    }

    /// Σ −½((x − μ)/σ)² − ln σ − ln √(2π)
    pub fn log_density(&self, value: &[f32]) -> f32 {
        let term =
            |((mean, log_std), x): ((f32, f32), &f32)| log_density((x - mean) * (-log_std).exp(), log_std);
        self.dimensions().zip(value).map(term).sum()
    }

    /// Σ ½ + ln σ + ln √(2π)
    pub fn entropy(&self) -> f32 {
        self.dimensions().map(|(_, log_std)| 0.5 + log_std + LOG_NORMALISER).sum()
    }

    /// KL(self ‖ other) = Σ ln(σ′/σ) + (σ² + (μ − μ′)²)/(2σ′²) − ½
    pub fn divergence(&self, other: &Self) -> f32 {
        let term = |((mean, log_std), (other_mean, other_log_std)): ((f32, f32), (f32, f32))| {
            let (log_ratio, shift) = (log_std - other_log_std, (mean - other_mean) * (-other_log_std).exp());
            0.5 * ((2.0 * log_ratio).exp_m1() + shift * shift) - log_ratio
        };
        self.dimensions().zip(other.dimensions()).map(term).sum()
    }
}

/// One [`Gaussian`] for each row of a batch, or a gradient or tangent with respect to them.
///
/// The log-stds broadcast: there is one row or one for each, and one column or one for each.
#[derive(Debug, Clone, PartialEq)]
pub struct Gaussians {
    means: Vec<f32>,
    log_stds: Vec<f32>,
    /// 1/σ, found once since rows often share it. It means nothing in a gradient.
    precisions: Vec<f32>,
    size: usize,
    log_std_columns: usize,
}

impl Gaussians {
    /// Gaussians of `size` dimensions, whose log-stds have `log_std_columns` values in a row.
    pub fn new(means: Vec<f32>, size: usize, log_stds: Vec<f32>, log_std_columns: usize) -> Result<Self> {
        let rows = means.len().checked_div(size).unwrap_or(0);
        Error::check_length("matrix of means", rows * size, means.len())?;
        if log_std_columns != 1 {
            Error::check_length("row of log-stds", size.max(1), log_std_columns)?;
        }
        if log_stds.len() != log_std_columns {
            Error::check_length("matrix of log-stds", rows * log_std_columns, log_stds.len())?;
        }
        let precisions = log_stds.iter().map(|log_std| (-log_std).exp()).collect();
        Ok(Self { means, log_stds, precisions, size, log_std_columns })
    }

    /// The number of Gaussians.
    pub fn rows(&self) -> usize {
        self.means.len().checked_div(self.size).unwrap_or(0)
    }

    /// One of them. Panics if there is no such row, as indexing does.
    pub fn row(&self, row: usize) -> Gaussian<'_> {
        let (mean, log_std) = self.ranges(row);
        Gaussian { mean: &self.means[mean], log_std: &self.log_stds[log_std] }
    }

    /// Zeros of the same shape, to gather a gradient in.
    #[must_use]
    pub fn zeros(&self) -> Self {
        let (means, log_stds) = (vec![0.0; self.means.len()], vec![0.0; self.log_stds.len()]);
        Self { means, precisions: vec![1.0; log_stds.len()], log_stds, ..*self }
    }

    /// ln p(`value`) under one row.
    pub fn log_density(&self, row: usize, value: &[f32]) -> f32 {
        self.scores(row, value).map(|(score, spread)| log_density(score, self.log_stds[spread])).sum()
    }

    /// Adds ∇(`density_weight`·ln p(`value`) + `entropy_weight`·entropy) of one row to `gradient`.
    pub fn add_gradient(
        &self,
        row: usize,
        value: &[f32],
        density_weight: f32,
        entropy_weight: f32,
        gradient: &mut Self,
    ) {
        let terms = self.scores(row, value).map(|(score, spread)| {
            (
                density_weight * score * self.precisions[spread],
                density_weight * (score * score - 1.0) + entropy_weight,
            )
        });
        gradient.add_to_row(row, terms);
    }

    /// The mean Fisher information over the rows, times `tangent`: 1/σ² for a mean, 2 for a log-std.
    #[must_use]
    pub fn fisher_product(&self, tangent: &Self) -> Self {
        let (mut product, share) = (self.zeros(), (self.rows() as f32).recip());
        for row in 0..self.rows() {
            let (gaussian, tangent) = (self.row(row), tangent.row(row));
            let terms =
                gaussian.dimensions().zip(tangent.dimensions()).map(|((_, log_std), (d_mean, d_log_std))| {
                    (share * d_mean * (-2.0 * log_std).exp(), share * 2.0 * d_log_std)
                });
            product.add_to_row(row, terms);
        }
        product
    }

    /// (x − μ)/σ for each dimension of a row, with the place of that σ.
    fn scores(&self, row: usize, value: &[f32]) -> impl Iterator<Item = (f32, usize)> {
        let score = |((mean, spread), x): ((usize, usize), &f32)| {
            ((x - self.means[mean]) * self.precisions[spread], spread)
        };
        self.places(row).zip(value).map(score)
    }

    /// The place of the mean and of the log-std, for each dimension of a row.
    fn places(&self, row: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let ((means, log_stds), stride) = (self.ranges(row), usize::from(self.log_std_columns > 1));
        (0..self.size).map(move |dimension| (means.start + dimension, log_stds.start + stride * dimension))
    }

    fn add_to_row(&mut self, row: usize, terms: impl Iterator<Item = (f32, f32)>) {
        for ((mean, log_std), (d_mean, d_log_std)) in self.places(row).zip(terms) {
            self.means[mean] += d_mean;
            self.log_stds[log_std] += d_log_std;
        }
    }

    fn ranges(&self, row: usize) -> (Range<usize>, Range<usize>) {
        let (size, columns) = (self.size, self.log_std_columns);
        let log_std_row = if self.log_stds.len() == columns { 0 } else { row };
        (row * size..(row + 1) * size, log_std_row * columns..(log_std_row + 1) * columns)
    }
}

/// [`Gaussians`] on a tape.
#[derive(Debug, Clone)]
pub struct GaussianTensors {
    /// One row of means for each row of the batch.
    pub mean: Tensor<2>,
    /// The log-stds, which broadcast against the means.
    pub log_std: Tensor<2>,
}

impl GaussianTensors {
    /// Their values.
    pub fn read(&self) -> Result<Gaussians> {
        let (means, log_stds) = (read(self.mean.clone())?, read(self.log_std.clone())?);
        Gaussians::new(means, self.mean.dims()[1], log_stds, self.log_std.dims()[1])
    }

    /// Pairs each tensor with its part of `gradient`, for [`Tape::pull_back`](crate::Tape::pull_back).
    pub fn with_gradient(self, gradient: Gaussians) -> [(Tensor<2>, Vec<f32>); 2] {
        [(self.mean, gradient.means), (self.log_std, gradient.log_stds)]
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::{Seed, statistics};

    use super::*;
    use crate::testing::assert_close;

    const WIDE: Gaussian<'_> = Gaussian { mean: &[1.0, -1.0], log_std: &[std::f32::consts::LN_2] };
    const UNIT: Gaussian<'_> = Gaussian { mean: &[0.0, 0.0], log_std: &[0.0, 0.0] };

    #[test]
    fn closed_forms_match_hand_calculations() {
        let found =
            [WIDE.log_density(&[3.0, -1.0]), WIDE.entropy(), WIDE.divergence(&UNIT), UNIT.divergence(&UNIT)];
        assert_close(&found, &[-3.724_171, 4.224_171, 2.613_706, 0.0], 1e-6);
    }

    #[test]
    fn samples_have_the_stated_entropy() -> Result<()> {
        let mut rng = Seed(0).rng();
        let densities = (0..20_000).map(|_| WIDE.draw(Mode::Sampled, &mut rng, &mut [0.0; 2]));
        assert_close(
            &[-statistics::mean(densities.collect::<Result<Vec<_>>>()?) as f32],
            &[WIDE.entropy()],
            5e-3,
        );
        Ok(())
    }
}
