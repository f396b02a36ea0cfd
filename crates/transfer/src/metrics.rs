//! How much transfer helped, from the returns of runs that share their seeds.
//!
//! A *curve* is the return of each episode of one run, from episode 0, as [`Pilco::returns`] gives it.
//!
//! [`Pilco::returns`]: metarl_pilco::Pilco::returns

use metarl_core::check::require;
use metarl_core::statistics::{bootstrap_interval, mean, mean_interval, quantile, resample};
use metarl_pilco::returns::{performance, total_reward};
use serde::Serialize;

use crate::Result;

/// The threshold is this share of the best method's median performance.
const THRESHOLD_SHARE: f64 = 0.9;
/// A run has converged once [`CONVERGED_EPISODES`] in a row reach this share of plain PILCO's.
const CONVERGED_SHARE: f64 = 0.95;
const CONVERGED_EPISODES: usize = 3;

/// A statistic over seeds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    /// Its value on the seeds that were run.
    pub value: f64,
    /// Its 95% percentile-bootstrap interval over seeds, which is too narrow when they are few.
    pub interval: [f64; 2],
}

impl Estimate {
    fn mean(values: impl Iterator<Item = f64>) -> Self {
        let values = Vec::from_iter(values);
        Self { interval: mean_interval(&values), value: mean(values) }
    }

    /// The ratio of two sums. Pairs are resampled whole, so what a seed does to both sides cancels.
    fn ratio(pairs: &[(f64, f64)]) -> Self {
        fn of_sums<'a>(pairs: impl Iterator<Item = &'a (f64, f64)>) -> f64 {
            let (above, below) = pairs.fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
            above / below
        }
        Self {
            value: of_sums(pairs.iter()),
            interval: bootstrap_interval(|rng| of_sums(resample(pairs, rng))),
        }
    }
}

/// How one method did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scores {
    /// The mean sum of the returns after episode 0.
    pub total_reward: Estimate,
    /// The mean of the last three returns.
    pub performance: Estimate,
    /// The mean number of episodes up to the first that reaches the threshold, that one and episode 0
    /// included. A run that never reaches it counts one more than it has.
    pub episodes_to_threshold: Estimate,
    /// The mean return of episode 1, less plain PILCO's on the same seed.
    pub jump_start: Estimate,
    /// The total reward over plain PILCO's. Below 1, transfer hurt. It assumes positive returns.
    pub transfer_ratio: Estimate,
    /// For each seed, the first of three episodes in a row at 95% of plain PILCO's median performance.
    pub convergence_times: Vec<Option<usize>>,
    /// The mean return of each episode.
    pub curve: Vec<Estimate>,
}

/// Several methods on one target.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    /// 90% of the best method's median performance, plain PILCO included.
    pub threshold: f64,
    /// The scores of each method, in the order given.
    pub methods: Vec<Scores>,
}

impl Comparison {
    /// Compares `methods` with `plain` PILCO. Each holds one curve for each seed, in the same order.
    pub fn new(plain: &[Vec<f64>], methods: &[Vec<Vec<f64>>]) -> Result<Self> {
        let episodes = plain.first().map_or(0, Vec::len);
        require(episodes >= 2, "curves", "must have at least one seed and two episodes")?;
        let all = || methods.iter().map(Vec::as_slice).chain([plain]);
        for curves in all() {
            let (seeds, lengths) = (plain.len(), Vec::from_iter(curves.iter().map(Vec::len)));
            let reason = format_args!("must be {seeds} of {episodes} episodes, but have lengths {lengths:?}");
            require(lengths == vec![episodes; seeds], "curves", reason)?;
            require(curves.iter().flatten().all(|value| value.is_finite()), "curves", "must be finite")?;
        }
        let threshold = THRESHOLD_SHARE * all().map(median_performance).fold(f64::MIN, f64::max);
        Ok(Self {
            threshold,
            methods: methods.iter().map(|curves| score(curves, plain, threshold)).collect(),
        })
    }
}

fn score(curves: &[Vec<f64>], plain: &[Vec<f64>], threshold: f64) -> Scores {
    let pairs = || curves.iter().zip(plain);
    let totals = Vec::from_iter(pairs().map(|(own, plain)| (total_reward(own), total_reward(plain))));
    let mean_of = |statistic: &dyn Fn(&[f64]) -> f64| Estimate::mean(curves.iter().map(|own| statistic(own)));
    let converged = CONVERGED_SHARE * median_performance(plain);
    Scores {
        total_reward: mean_of(&total_reward),
        performance: mean_of(&performance),
        episodes_to_threshold: mean_of(&|curve| episodes_to_threshold(curve, threshold) as f64),
        jump_start: Estimate::mean(pairs().map(|(own, plain)| own[1] - plain[1])),
        transfer_ratio: Estimate::ratio(&totals),
        convergence_times: curves.iter().map(|curve| convergence_time(curve, converged)).collect(),
        curve: (0..plain[0].len()).map(|episode| mean_of(&|curve| curve[episode])).collect(),
    }
}

fn median_performance(curves: &[Vec<f64>]) -> f64 {
    quantile(&Vec::from_iter(curves.iter().map(|curve| performance(curve))), 0.5)
}

fn episodes_to_threshold(curve: &[f64], threshold: f64) -> usize {
    curve.iter().take_while(|&&value| value < threshold).count() + 1
}

fn convergence_time(curve: &[f64], level: f64) -> Option<usize> {
    curve.windows(CONVERGED_EPISODES).position(|returns| returns.iter().all(|&value| value >= level))
}
