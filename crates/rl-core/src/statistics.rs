//! Summaries of scores. Each is NaN for an empty sample.

use rand::RngExt;

use crate::Seed;

const BOOTSTRAP_RESAMPLES: usize = 2000;

/// The arithmetic mean, summed in `f64`.
pub fn mean<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), x| (sum + x.into(), count + 1.0));
    sum / count
}

/// The sample standard deviation, which divides by n − 1. It is 0 for a single value.
pub fn standard_deviation<T: Into<f64> + Copy>(values: &[T]) -> f64 {
    let centre = mean(values.iter().copied());
    let count = values.len() as f64;
    (mean(values.iter().map(|&x| (x.into() - centre).powi(2))) * count / (count - 1.0).max(1.0)).sqrt()
}

/// Shifts and scales `values` to mean 0 and standard deviation 1: (x − mean) / (std + 1e-8).
pub fn standardise(values: &mut [f32]) {
    let (centre, spread) = (mean(values.iter().copied()), standard_deviation(values) + 1e-8);
    for value in values {
        *value = ((f64::from(*value) - centre) / spread) as f32;
    }
}

/// The mean of the middle half: ⌊n/4⌋ values are dropped at each end (Agarwal et al. 2021).
pub fn interquartile_mean(values: &[f64]) -> f64 {
    let dropped = values.len() / 4;
    mean(sorted(values)[dropped..values.len() - dropped].iter().copied())
}

/// The quantile at `level` in [0, 1], interpolating linearly between neighbours.
pub fn quantile(values: &[f64], level: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let (values, position) = (sorted(values), level.clamp(0.0, 1.0) * last as f64);
    let (below, above) = (values[position.floor() as usize], values[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

/// A 95% percentile-bootstrap interval for the mean of `values`. Equal samples give equal intervals.
pub fn mean_interval(values: &[f64]) -> [f64; 2] {
    bootstrap_interval(|rng| mean(resample(values, rng).copied()))
}

/// The central 95% of a statistic, where each call of `resampled` computes it on a new resample.
pub fn bootstrap_interval(mut resampled: impl FnMut(&mut crate::Rng) -> f64) -> [f64; 2] {
    let mut rng = Seed(0).named("bootstrap").rng();
    let estimates: Vec<f64> = (0..BOOTSTRAP_RESAMPLES).map(|_| resampled(&mut rng)).collect();
    [quantile(&estimates, 0.025), quantile(&estimates, 0.975)]
}

/// As many draws from `values`, with replacement, as it has values.
pub fn resample<'a, T>(values: &'a [T], rng: &mut crate::Rng) -> impl Iterator<Item = &'a T> {
    (0..values.len()).map(|_| &values[rng.random_range(0..values.len())])
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn summaries_match_hand_calculations() {
        let values = [100.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, -9.0];
        assert_eq!(mean(values), 14.0);
        assert_eq!(interquartile_mean(&values), 3.5);
        assert_eq!(quantile(&values, 0.5), 3.5);
        assert_eq!(standard_deviation(&[1.0, 3.0, 5.0]), 2.0);
        assert_eq!(standard_deviation(&[1.0]), 0.0);
    }

    #[test]
    fn the_interval_of_a_fair_coin_is_the_normal_one() {
        let flips: Vec<f64> = (0..400).map(|flip| f64::from(flip % 2)).collect();
        let [low, high] = mean_interval(&flips);
        assert_abs_diff_eq!(low, 0.5 - 1.96 * 0.025, epsilon = 0.006);
        assert_abs_diff_eq!(high, 0.5 + 1.96 * 0.025, epsilon = 0.006);
    }

    #[test]
    fn empty_samples_give_nan() {
        assert!(interquartile_mean(&[]).is_nan() && quantile(&[], 0.5).is_nan());
        assert!(mean_interval(&[])[0].is_nan());
    }
}
