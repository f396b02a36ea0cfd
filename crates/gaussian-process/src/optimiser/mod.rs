//! A quasi-Newton minimiser that backs away from points where its objective fails.

mod line_search;

use std::collections::VecDeque;

use nalgebra::DVector;

use crate::{Error, Result};
use line_search::LineSearch;

/// Up to this many parameters, as many past steps are remembered: dense BFGS, for any usual budget.
const DENSE_PARAMETERS: usize = 1000;
/// The steps remembered for larger problems.
const LIMITED_MEMORY: usize = 100;
/// The range of distances by which the first trial of a line search may move the parameters.
const FIRST_TRIAL_DISTANCE: (f64, f64) = (1e-7, 1.0);
/// A smooth objective has converged when a line search lowers it by less than this share.
const TOLERANCE: f64 = 1e-10;

/// A point, with the objective's value and gradient there.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    /// The parameters.
    pub point: DVector<f64>,
    /// The objective's value.
    pub value: f64,
    /// The objective's gradient.
    pub gradient: DVector<f64>,
}

/// BFGS with a line search by cubic interpolation.
///
/// ```
/// use metarl_gaussian_process::nalgebra::dvector;
/// use metarl_gaussian_process::optimiser::Optimiser;
///
/// let bowl = Optimiser::smooth(50).minimise(dvector![3.0, -4.0], |x| Some((x.norm_squared(), 2.0 * x)))?;
/// assert!(bowl.value < 1e-12);
/// # Ok::<(), metarl_gaussian_process::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Optimiser {
    line_searches: usize,
    search: LineSearch,
    smooth: bool,
}

impl Optimiser {
    /// For likelihoods: it trusts its curvature estimate, tries full steps first, and stops on convergence.
    pub fn smooth(line_searches: usize) -> Self {
        Self { line_searches, search: LineSearch { slope_ratio: 0.9, evaluations: 10 }, smooth: true }
    }

    /// For plateaus and cliffs, as in policy search: the method of the PILCO toolbox.
    ///
    /// It searches each line more closely, starts at the step length that last worked, and goes on until its
    /// budget is spent or two searches in a row fail.
    pub fn rugged(line_searches: usize) -> Self {
        Self { line_searches, search: LineSearch { slope_ratio: 0.5, evaluations: 30 }, smooth: false }
    }

    /// Descends from `start`, and returns a finite point that is no worse.
    ///
    /// `objective` gives the value and the gradient, or `None` where it fails. Results that are not finite
    /// count as failures. Only a failure at `start` is an error.
    pub fn minimise(
        &self,
        start: DVector<f64>,
        mut objective: impl FnMut(&DVector<f64>) -> Option<(f64, DVector<f64>)>,
    ) -> Result<Sample> {
        let mut evaluate = |point: DVector<f64>| {
            let (value, gradient) = objective(&point)?;
            let usable = value.is_finite() && gradient.len() == point.len() && gradient.norm().is_finite();
            usable.then_some(Sample { point, value, gradient })
        };
        let mut best = evaluate(start).ok_or(Error::BadStart)?;
        let mut curvature = Curvature::default();
        let mut step = 1.0 / (1.0 + best.gradient.norm_squared());
        let mut last_failed = false;
        for _ in 0..self.line_searches {
            let direction = -curvature.solve(best.gradient.clone(), self.smooth);
            if !direction.dot(&best.gradient).min(0.0).is_normal() {
                break;
            }
            let ((shortest, longest), length) = (FIRST_TRIAL_DISTANCE, direction.norm());
            let first_step =
                if self.smooth { 1.0 } else { step }.max(shortest / length).min(longest / length);
            let found = self.search.run(&best, &direction, first_step, &mut evaluate);
            let converged =
                self.smooth && best.value - found.sample.value <= TOLERANCE * best.value.abs().max(1.0);
            if found.accepted {
                curvature.remember(&best, &found.sample);
            }
            (best, step) = (found.sample, found.step);
            if converged || (last_failed && !found.accepted) {
                break;
            }
            last_failed = !found.accepted;
        }
        Ok(best)
    }
}

/// The BFGS estimate of the Hessian, as the steps taken and the changes of the gradient over them.
#[derive(Default)]
struct Curvature(VecDeque<(DVector<f64>, DVector<f64>)>);

impl Curvature {
    fn remember(&mut self, from: &Sample, to: &Sample) {
        let (step, change) = (&to.point - &from.point, &to.gradient - &from.gradient);
        let memory = if step.len() <= DENSE_PARAMETERS { DENSE_PARAMETERS } else { LIMITED_MEMORY };
        if step.dot(&change) > 0.0 {
            self.0.push_front((step, change));
            self.0.truncate(memory);
        }
    }

    /// Applies the inverse by the two-loop recursion. It starts from the identity, or from its multiple that
    /// suits the latest step.
    fn solve(&self, mut vector: DVector<f64>, rescale: bool) -> DVector<f64> {
        let mut shares = Vec::with_capacity(self.0.len());
        for (step, change) in &self.0 {
            let share = step.dot(&vector) / step.dot(change);
            vector.axpy(-share, change, 1.0);
            shares.push(share);
        }
        if rescale && let Some((step, change)) = self.0.front() {
            vector *= step.dot(change) / change.norm_squared();
        }
        for ((step, change), share) in self.0.iter().zip(shares).rev() {
            vector.axpy(share - change.dot(&vector) / step.dot(change), step, 1.0);
        }
        vector
    }
}
