use metarl_core::{Result, check};
use serde::{Deserialize, Serialize};

const MAX_HORIZONS: usize = 100;
const MAX_HORIZON_STEPS: usize = 1_000_000;

/// The return of a signal, which skips the rewards that the signal could not influence.
///
/// A signal at step t changes nothing until the learner's next update, at step u. Discounting is by
/// episode: with e(i) the episode of step i and L the lifetime's length,
///
/// ```text
/// exact:           G_t  = Σ_{i=u}^{L−1} Γ^{e(i)−e(u)}·R_i
/// to a horizon m:  G(m) = Σ_{i=u}^{m−1} Γ^{e(i)−e(u)}·R_i + Γ^{e(m)−e(u)}·V_m
/// ```
///
/// With K > 0, the horizons are those of m = t + n₀ + j·Δ, j = 0…K−1, that have u < m < L, or failing
/// that those of m = t + 1 + j·Δ. G_t is then their mean, with weights 1, Λ, Λ², … in order.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SignalEstimator {
    /// Γ
    pub discount: f32,
    /// K. With 0, the return is exact and needs no critic.
    pub horizons: usize,
    /// n₀
    pub first_horizon: usize,
    /// Δ
    pub horizon_spacing: usize,
    /// Λ
    pub horizon_decay: f32,
}

impl Default for SignalEstimator {
    fn default() -> Self {
        Self { discount: 0.9, horizons: 0, first_horizon: 2200, horizon_spacing: 300, horizon_decay: 0.85 }
    }
}

impl SignalEstimator {
    pub(super) fn check(&self) -> Result<()> {
        check::fraction("estimator.discount", self.discount)?;
        check::within("estimator.horizons", self.horizons, 0..=MAX_HORIZONS)?;
        check::within("estimator.first_horizon", self.first_horizon, 1..=MAX_HORIZON_STEPS)?;
        check::within("estimator.horizon_spacing", self.horizon_spacing, 1..=MAX_HORIZON_STEPS)?;
        check::fraction("estimator.horizon_decay", self.horizon_decay)
    }

    /// G_t for each step of `updates` batches. `rewards` and `episodes` cover the whole lifetime, which
    /// is longer, and so does `values` if there are horizons.
    pub(super) fn returns(
        &self,
        rewards: &[f32],
        episodes: &[i32],
        values: &[f32],
        batch_steps: usize,
        updates: usize,
    ) -> Vec<f32> {
        let discount = |from: usize, to: usize| f64::from(self.discount).powi(episodes[to] - episodes[from]);
        let mut exact: Vec<f64> = rewards.iter().map(|&reward| reward.into()).collect();
        for step in (1..exact.len()).rev() {
            exact[step - 1] += discount(step - 1, step) * exact[step];
        }
        let estimate = |step: usize| {
            let update = batch_steps * (step / batch_steps + 1);
            let blend = |first: usize| {
                let candidates = (0..self.horizons).map(|index| step + first + index * self.horizon_spacing);
                let (mut sum, mut total_weight, mut weight) = (0.0, 0.0, 1.0);
                for horizon in candidates.filter(|&horizon| update < horizon && horizon < rewards.len()) {
                    // G(m) is the exact return, with the critic standing in for its tail.
                    sum += weight
                        * (exact[update]
                            + discount(update, horizon) * (f64::from(values[horizon]) - exact[horizon]));
                    total_weight += weight;
                    weight *= f64::from(self.horizon_decay);
                }
                (total_weight > 0.0).then(|| sum / total_weight)
            };
            blend(self.first_horizon).or_else(|| blend(1)).unwrap_or(exact[update]) as f32
        };
        (0..updates * batch_steps).map(estimate).collect()
    }
}

#[cfg(test)]
mod tests {
    use metarl_nn::testing::assert_close;

    use super::*;

    fn small(horizons: usize) -> Vec<f32> {
        let estimator = SignalEstimator {
            discount: 0.5,
            horizons,
            first_horizon: 5,
            horizon_spacing: 2,
            horizon_decay: 0.5,
        };
        let column = |value: fn(i32) -> i32| (0..12).map(|t| value(t) as f32).collect::<Vec<_>>();
        estimator.returns(
            &column(|t| t + 1),
            &(0..12).map(|t| t / 2).collect::<Vec<_>>(),
            &column(|t| 12 - t),
            4,
            2,
        )
    }

    #[test]
    fn a_small_lifetime_matches_the_published_code() {
        let expected = [14.785_714, 16.928_571, 19.392_857, 20.833_333, 16.333_333, 20.0, 25.0, 20.0];
        assert_close(&small(3), &expected, 1e-6);
    }

    #[test]
    fn a_full_lifetime_matches_the_published_code() {
        let rewards: Vec<_> = (0..6000).map(|t| (1 + t % 7) as f32 * 1e-4).collect();
        let values: Vec<_> = (0..6000).map(|t| (t % 11) as f32 * 0.01).collect();
        let episodes: Vec<_> = (0..6000).map(|t| t / 500).collect();
        let returns = SignalEstimator { horizons: 6, ..Default::default() }
            .returns(&rewards, &episodes, &values, 2000, 2);
        let expected = [0.332_99, 0.913_402, 0.353_162, 0.717_153, 0.285_406, 0.354_266];
        assert_close(&[0, 1999, 2000, 3799, 3800, 3999].map(|t| returns[t]), &expected, 1e-5);
    }

    #[test]
    fn with_no_horizon_left_the_return_is_exact() {
        // From step 4: 11 + 15/2 + 19/4 + 23/8. From step 8: 19 + 23/2.
        assert_eq!(small(0), [[26.125; 4], [30.5; 4]].concat());
        assert_eq!(small(1)[7], 30.5);
    }
}
