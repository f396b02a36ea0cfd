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
const TOLERANCE: f64 = 1e-8;
/// The line searches over which progress is judged.
const PATIENCE: usize = 20;

/// Where a minimisation ended.
#[derive(Debug, Clone, PartialEq)]
pub struct Minimum {
    /// The parameters.
    pub point: DVector<f64>,
    /// The objective's value there.
    pub value: f64,
    /// The line searches that it took.
    pub line_searches: usize,
}

/// A point, with the objective's value and gradient there.
#[derive(Clone)]
struct Sample {
    point: DVector<f64>,
    value: f64,
    gradient: DVector<f64>,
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
    least_progress: f64,
}

impl Optimiser {
    /// For likelihoods: it trusts its curvature estimate, tries full steps first, and stops on convergence.
    pub fn smooth(line_searches: usize) -> Self {
        Self {
            line_searches,
            search: LineSearch { slope_ratio: 0.9, evaluations: 10 },
            smooth: true,
            least_progress: 0.0,
        }
    }

    /// For plateaus and cliffs, as in policy search: the method of the PILCO toolbox.
    ///
    /// It searches each line more closely, starts at the step length that last worked, and goes on until its
    /// budget is spent or two searches in a row fail.
    pub fn rugged(line_searches: usize) -> Self {
        Self {
            line_searches,
            search: LineSearch { slope_ratio: 0.5, evaluations: 30 },
            smooth: false,
            least_progress: 0.0,
        }
    }

    /// Also stops once 20 line searches together have lowered the value by less than `least_progress`.
    #[must_use]
    pub fn until_stalled(self, least_progress: f64) -> Self {
        Self { least_progress, ..self }
    }

    /// Descends from `start`, and returns a finite point that is no worse.
    ///
    /// `objective` gives the value and the gradient, or `None` where it fails. Results that are not finite
    /// count as failures. Only a failure at `start` is an error.
    pub fn minimise(
        &self,
        start: DVector<f64>,
        mut objective: impl FnMut(&DVector<f64>) -> Option<(f64, DVector<f64>)>,
    ) -> Result<Minimum> {
        let mut evaluate = |point: DVector<f64>| {
            let (value, gradient) = objective(&point)?;
            let usable = value.is_finite() && gradient.len() == point.len() && gradient.norm().is_finite();
            usable.then_some(Sample { point, value, gradient })
        };
        let mut best = evaluate(start).ok_or(Error::BadStart)?;
        let mut curvature = Curvature::default();
        let mut step = 1.0 / (1.0 + best.gradient.norm_squared());
        let mut last_failed = false;
        let mut history = vec![best.value];
        while history.len() <= self.line_searches {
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
            history.push(best.value);
            let stalled =
                history.iter().nth_back(PATIENCE).is_some_and(|then| then - best.value < self.least_progress);
            if converged || stalled || (last_failed && !found.accepted) {
                break;
            }
            last_failed = !found.accepted;
        }
        Ok(Minimum { point: best.point, value: best.value, line_searches: history.len() - 1 })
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

#[cfg(test)]
mod tests {
    use nalgebra::dvector;

    use super::*;

    fn rosenbrock(point: &DVector<f64>) -> Option<(f64, DVector<f64>)> {
        let (along, across) = (point[0] - 1.0, point[1] - point[0].powi(2));
        let gradient = dvector![2.0 * along - 400.0 * across * point[0], 200.0 * across];
        Some((along.powi(2) + 100.0 * across.powi(2), gradient))
    }

    #[test]
    fn both_methods_follow_a_curved_valley() {
        for optimiser in [Optimiser::smooth(60), Optimiser::rugged(60)] {
            let minimum = optimiser.minimise(dvector![-1.2, 1.0], rosenbrock).unwrap();
            assert!((minimum.point - dvector![1.0, 1.0]).norm() < 1e-4);
        }
    }

    #[test]
    fn slow_progress_stops_only_a_search_that_watches_for_it() {
        let searches = |least_progress| {
            let optimiser = Optimiser::rugged(25).until_stalled(least_progress);
            optimiser.minimise(dvector![-3.0, 9.0], rosenbrock).unwrap().line_searches
        };
        assert_eq!([searches(0.0), searches(100.0)], [25, PATIENCE]);
    }
}
