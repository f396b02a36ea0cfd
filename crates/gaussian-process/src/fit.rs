//! Choosing hyperparameters by marginal likelihood.

use nalgebra::DVector;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::likelihood::{Likelihood, hyperparameter_gradient};
use crate::optimiser::Optimiser;
use crate::{Data, Error, GaussianProcess, Hyperparameters, Result, negative_log_likelihood};

/// A power this high makes a penalty a soft wall: negligible inside its limit, and steep outside.
const PENALTY_POWER: i32 = 30;
/// A second opinion is fitted to this many points at most, and judged on that many, so its cost is bounded.
const RIVAL_POINTS: usize = 150;
const JUDGING_POINTS: usize = 1000;
/// A smaller lead in log likelihood is no reason to fit again.
const RIVAL_MARGIN: f64 = 5.0;
/// It starts at this σf / σn. At the usual 10, a weak input can pass for noise and be lost in the same way.
const RIVAL_SIGNAL_TO_NOISE: f64 = 100.0;

/// How hyperparameters are fitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FitSettings {
    /// The most line searches for each output and start. The default is 300.
    pub line_searches: usize,
    /// Further starts, scattered around the first, of which the best result is kept. The default is 0.
    pub restarts: usize,
    /// The soft limit on the factor between a length-scale and its input's spread. The default is 100.
    pub max_length_scale_ratio: f64,
    /// The soft limit on σf / σn, which keeps the kernel matrix well conditioned. The default is 1000.
    pub max_signal_to_noise: f64,
    /// Seeds the restarts and the subsets of the sparse model.
    pub seed: u64,
}

impl Default for FitSettings {
    fn default() -> Self {
        Self {
            line_searches: 300,
            restarts: 0,
            max_length_scale_ratio: 100.0,
            max_signal_to_noise: 1000.0,
            seed: 0,
        }
    }
}

impl FitSettings {
    /// Plain maximum likelihood: the soft limits are out of reach.
    ///
    /// It can fit nearly noise-free data more closely, but the variances of such a fit lose accuracy.
    pub fn unpenalised() -> Self {
        Self { max_length_scale_ratio: 1e12, max_signal_to_noise: 1e12, ..Self::default() }
    }

    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        Error::check_range("restarts", self.restarts, 0..=10_000)?;
        Error::check_range("max_length_scale_ratio", self.max_length_scale_ratio, 2.0..=1e30)?;
        Error::check_range("max_signal_to_noise", self.max_signal_to_noise, 2.0..=1e30)
    }

    /// What fitting adds to the [negative log likelihood](crate::negative_log_likelihood), and its gradient.
    ///
    /// It is Σ (log(ℓ_d / spread_d) / log max ratio)³⁰ + (log(σf / σn) / log max signal to noise)³⁰.
    pub fn penalty(&self, data: &Data, hyperparameters: &Hyperparameters) -> Result<(f64, Hyperparameters)> {
        self.check()?;
        hyperparameters.check(data.inputs().ncols())?;
        let (value, gradient) = Walls::new(data, self).penalty(&hyperparameters.shape());
        Ok((value, hyperparameter_gradient(&gradient, 0.0)))
    }
}

/// The soft limits on a [shape](Hyperparameters::shape).
struct Walls {
    centre: DVector<f64>,
    reach: DVector<f64>,
}

impl Walls {
    fn new(data: &Data, settings: &FitSettings) -> Self {
        let reach = DVector::repeat(data.inputs().ncols(), settings.max_length_scale_ratio.ln());
        Self {
            centre: data.input_spreads().map(f64::ln).push(0.0),
            reach: reach.push(settings.max_signal_to_noise.ln()),
        }
    }

    fn penalty(&self, shape: &DVector<f64>) -> (f64, DVector<f64>) {
        let excess = (shape - &self.centre).component_div(&self.reach);
        let slopes = excess.map(|x| f64::from(PENALTY_POWER) * x.powi(PENALTY_POWER - 1));
        (excess.map(|x| x.powi(PENALTY_POWER)).sum(), slopes.component_div(&self.reach))
    }

    /// The nearest shape within the limits. From far outside, the walls are too steep to descend.
    fn confine(&self, shape: &DVector<f64>) -> DVector<f64> {
        shape.zip_zip_map(&self.centre, &self.reach, |x, centre, reach| {
            x.clamp(centre - reach, centre + reach)
        })
    }
}

/// Minimises each output's penalised negative log likelihood from `start`, outputs in parallel.
pub fn fit_hyperparameters(
    data: &Data,
    start: &[Hyperparameters],
    settings: &FitSettings,
) -> Result<Vec<Hyperparameters>> {
    settings.check()?;
    data.check_exact_size()?;
    Hyperparameters::check_all(start, data)?;
    start.par_iter().enumerate().map(|(output, start)| fit_output(data, output, start, settings)).collect()
}

impl GaussianProcess {
    /// A start for another fit, if a quick one from scratch explains some output clearly better.
    ///
    /// Warm starts need this check. A length-scale that few points left very long has almost no gradient, so
    /// later fits keep it, and take that input's effect for noise.
    pub fn better_start(&self, settings: &FitSettings) -> Result<Option<Vec<Hyperparameters>>> {
        let [few, many] =
            [RIVAL_POINTS, JUDGING_POINTS].map(|count| self.data().subset(count, settings.seed));
        let mut fresh = Hyperparameters::initial(&few);
        fresh.iter_mut().for_each(|one| one.log_noise_std = one.log_signal_std - RIVAL_SIGNAL_TO_NOISE.ln());
        let rivals = fit_hyperparameters(&few, &fresh, settings)?;
        let mut start = self.hyperparameters().to_vec();
        for (output, (own, rival)) in start.iter_mut().zip(rivals).enumerate() {
            let loss =
                |one| negative_log_likelihood(&many, output, one).map_or(f64::INFINITY, |(value, _)| value);
            if loss(&rival) + RIVAL_MARGIN < loss(own) {
                *own = rival;
            }
        }
        Ok((start != self.hyperparameters()).then_some(start))
    }
}

fn fit_output(
    data: &Data,
    output: usize,
    start: &Hyperparameters,
    settings: &FitSettings,
) -> Result<Hyperparameters> {
    let (walls, mut likelihood) = (Walls::new(data, settings), Likelihood::new(data, output));
    let mut best: Option<(f64, Hyperparameters)> = None;
    let mut objective = |shape: &DVector<f64>| {
        let (at, (penalty, penalty_gradient)) =
            (likelihood.evaluate(shape, None).ok()?, walls.penalty(shape));
        let (value, hyperparameters) =
            (at.value + penalty, Hyperparameters::from_shape(shape, at.log_signal_std));
        hyperparameters.check(data.inputs().ncols()).ok()?;
        if best.as_ref().is_none_or(|(lowest, _)| value < *lowest) {
            best = Some((value, hyperparameters));
        }
        Some((value, at.shape_gradient + penalty_gradient))
    };
    let mut rng = crate::seeded_rng(settings.seed);
    for attempt in 0..=settings.restarts {
        let scatter = if attempt == 0 { 0.0 } else { 1.0 };
        let shape = start.shape().map(|x| x + scatter * rng.sample::<f64, _>(StandardNormal));
        // A start that cannot be evaluated only matters if no other can, and then `best` stays empty.
        let _ = Optimiser::smooth(settings.line_searches).minimise(walls.confine(&shape), &mut objective);
    }
    best.map(|(_, hyperparameters)| hyperparameters).ok_or(Error::BadStart)
}
