use metarl_core::check;
use metarl_pilco::gaussian_process::{GaussianProcess, Hyperparameters};
use metarl_pilco::{Pilco, Plan};
use serde::{Deserialize, Serialize};

use crate::blend::blend;
use crate::{Result, Sources, Strategy};

const USUAL_FACTOR: f64 = 0.9;

/// QTL (García, Morales and Muñoz de Cote): hyperparameters that move from the source's to the target's.
///
/// Round i fits pᵢ as plain PILCO does, and plans with θᵢ = γᵢ θᵢ₋₁ + (1 − γᵢ) pᵢ in log space, where θ₀ is
/// the source's. The default has a forgetting factor of 0.9.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Qtl {
    factor: Option<f64>,
    belief: Option<Belief>,
}

/// θᵢ, and the number of transitions τᵢ that it rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Belief {
    hyperparameters: Vec<Hyperparameters>,
    points: usize,
}

impl Belief {
    fn updated(&self, fitted: &[Hyperparameters], points: usize, factor: Option<f64>) -> Self {
        let points = self.points.saturating_add(points);
        let kept = factor.unwrap_or(self.points as f64 / points as f64);
        Self { hyperparameters: blend(kept, &self.hyperparameters, fitted), points }
    }
}

impl Qtl {
    /// With a constant γ from 0, which is plain PILCO, to 1, which keeps the source's hyperparameters.
    pub fn forgetting(factor: f64) -> Result<Self> {
        check::within("forgetting factor", factor, 0.0..=1.0)?;
        Ok(Self { factor: Some(factor), belief: None })
    }

    /// With γᵢ = τᵢ₋₁ / τᵢ, where τ₀ counts the source's transitions and each round adds all the target's.
    pub fn bayesian() -> Self {
        Self { factor: None, belief: None }
    }

    /// The constant γ, unless the update is Bayesian.
    pub fn factor(&self) -> Option<f64> {
        self.factor
    }

    /// The hyperparameters that the latest round planned with.
    pub fn hyperparameters(&self) -> Option<&[Hyperparameters]> {
        self.belief.as_ref().map(|belief| belief.hyperparameters.as_slice())
    }
}

impl Default for Qtl {
    fn default() -> Self {
        Self { factor: Some(USUAL_FACTOR), belief: None }
    }
}

impl Strategy for Qtl {
    fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
        let data = run.data()?;
        let previous = match &self.belief {
            Some(belief) => belief,
            None => {
                &Belief { hyperparameters: sources.hyperparameters(&data)?, points: sources.points(&data)? }
            }
        };
        let fitted = run.fit_model(data.clone(), None)?;
        let belief = previous.updated(fitted.hyperparameters(), data.points(), self.factor);
        let model =
            GaussianProcess::new(data, belief.hyperparameters.clone(), fitted.inducing_inputs().cloned())?;
        let plan = run.improve_on(model.posterior(), &[])?;
        self.belief = Some(belief);
        Ok(plan)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use nalgebra::dvector;

    use super::*;

    #[test]
    fn both_updates_match_a_hand_calculation() {
        let uniform = |log| {
            vec![Hyperparameters {
                log_length_scales: dvector![log],
                log_signal_std: log,
                log_noise_std: log,
            }]
        };
        for (factor, expected) in [(None, [5.0 / 6.0, 0.75]), (Some(0.9), [0.9, 0.86])] {
            let mut belief = Belief { hyperparameters: uniform(1.0), points: 200 };
            for ((fitted, points), expected) in [(0.0, 40), (0.5, 80)].into_iter().zip(expected) {
                belief = belief.updated(&uniform(fitted), points, factor);
                let Hyperparameters { log_length_scales, log_signal_std, log_noise_std } =
                    &belief.hyperparameters[0];
                for log in [log_length_scales[0], *log_signal_std, *log_noise_std] {
                    assert_abs_diff_eq!(log, expected, epsilon = 1e-15);
                }
            }
        }
    }
}
