//! Scores of a run, from the return of each episode. Episode 0 comes before any learning.

use metarl_core::statistics::mean;

const FINAL_EPISODES: usize = 3;

/// The sum of the returns after episode 0.
pub fn total_reward(returns: &[f64]) -> f64 {
    returns.iter().skip(1).fold(0.0, |sum, value| sum + value)
}

/// The mean of the last three returns, or NaN if there are none.
pub fn performance(returns: &[f64]) -> f64 {
    mean(returns.iter().rev().take(FINAL_EPISODES).copied())
}
