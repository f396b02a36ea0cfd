use nalgebra::DVector;

use super::Sample;

/// The least and the most by which extrapolation stretches the interval between the last two trials.
const GROWTH: (f64, f64) = (1.1, 5.0);
/// The share of a bracket, at each end, that interpolation keeps out of.
const MARGIN: f64 = 0.1;

/// A search along a line for a point that is no higher and clearly flatter than the origin.
#[derive(Debug, Clone, Copy)]
pub(super) struct LineSearch {
    /// How much of the origin's slope may remain.
    pub slope_ratio: f64,
    pub evaluations: usize,
}

/// The accepted point, or else the lowest one seen.
pub(super) struct Found {
    pub sample: Sample,
    pub step: f64,
    pub accepted: bool,
}

/// The objective at one step along the line.
#[derive(Clone, Copy)]
struct Trial {
    step: f64,
    value: f64,
    slope: f64,
}

impl LineSearch {
    pub fn run(
        &self,
        origin: &Sample,
        direction: &DVector<f64>,
        mut step: f64,
        evaluate: &mut impl FnMut(DVector<f64>) -> Option<Sample>,
    ) -> Found {
        let start = Trial { step: 0.0, value: origin.value, slope: origin.gradient.dot(direction) };
        let mut lowest = Found { sample: origin.clone(), step: 0.0, accepted: false };
        // The objective falls at `near`, and a minimum lies between it and `far` once that is known.
        let (mut near, mut far) = (start, None);
        for _ in 0..self.evaluations {
            let Some(sample) = evaluate(&origin.point + step * direction) else {
                step = step.midpoint(near.step);
                continue;
            };
            let trial = Trial { step, value: sample.value, slope: sample.gradient.dot(direction) };
            if trial.value <= start.value && trial.slope.abs() <= -self.slope_ratio * start.slope {
                return Found { sample, step, accepted: true };
            }
            if trial.value < lowest.sample.value {
                lowest = Found { sample, step, accepted: false };
            }
            let behind = near;
            if trial.value > start.value || trial.slope > 0.0 {
                far = Some(trial);
            } else {
                near = trial;
            }
            step = match far {
                Some(far) => cubic_step(near, far, (MARGIN, 1.0 - MARGIN), 0.5),
                None => cubic_step(behind, near, GROWTH, GROWTH.1),
            };
        }
        lowest
    }
}

/// The minimum of the cubic through two trials. `limits`, and `default` for a cubic with no minimum ahead,
/// are positions with `from` at 0 and `to` at 1.
fn cubic_step(from: Trial, to: Trial, limits: (f64, f64), default: f64) -> f64 {
    let width = to.step - from.step;
    let (rise, first_slope, last_slope) = (to.value - from.value, from.slope * width, to.slope * width);
    let cubic = first_slope + last_slope - 2.0 * rise;
    let quadratic = 3.0 * rise - 2.0 * first_slope - last_slope;
    let minimum = -first_slope / (quadratic + (quadratic.powi(2) - 3.0 * cubic * first_slope).sqrt());
    let position =
        if minimum > 0.0 && minimum.is_finite() { minimum.clamp(limits.0, limits.1) } else { default };
    from.step + position * width
}
