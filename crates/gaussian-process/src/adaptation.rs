//! Carrying a posterior over to data from a related function: the autoregressive model of Kennedy and O'Hagan (2000),
//! with one kernel for both parts and a gain on each input.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector, dvector};
use rayon::prelude::*;

use crate::expansion::Variance;
use crate::kernel::Kernel;
use crate::linalg::{
    Cholesky, add_to_diagonal, column_dots, inner_product, outer_product, product, scale_columns,
};
use crate::model::Term;
use crate::optimiser::Optimiser;
use crate::{Data, Error, Expansion, FitSettings, GaussianProcess, KernelModel, Result};

/// The median of α's log-normal prior, and the standard deviation of its logarithm. Without a prior, a few points
/// that happen to agree with f would take α to 0.
const USUAL_NOVELTY: f64 = 0.1;
const NOVELTY_SPREAD: f64 = 1.5;
/// The tolerance to which f is compressed, since every step of a fit takes time in the square of its centres.
const COMPRESSION: f64 = 0.1;

/// A model of g(x) = ρ f(γ ∘ x) + d(γ ∘ x), where f is a fitted process and d has α² times f's prior covariance.
///
/// Each output has its own scale ρ, gains γ, novelty α and noise. Its posterior includes the doubt about f.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Adaptation {
    /// The posterior of g.
    pub posterior: KernelModel,
    /// For each output, the log marginal likelihood of g's data given f's, less the penalties on γ and α.
    pub log_evidences: Vec<f64>,
}

impl GaussianProcess {
    /// Fits a related function to `data`, which takes fewer points than fitting it afresh, and time in their cube.
    ///
    /// `gain_spreads` holds the prior standard deviation of each input's log γ, where 0 fixes that gain at 1.
    pub fn adapt(
        &self,
        data: &Data,
        gain_spreads: &DVector<f64>,
        settings: &FitSettings,
    ) -> Result<Adaptation> {
        let (inputs, outputs) = (self.posterior().inputs(), self.posterior().outputs());
        settings.check()?;
        data.check_exact_size()?;
        Error::check_matrix("inputs", data.inputs(), (data.points(), inputs))?;
        Error::check_matrix("targets", data.targets(), (data.points(), outputs))?;
        Error::check_matrix("gain spreads", gain_spreads, (inputs, 1))?;
        let adapt = |Term { output, expansion: known }: &Term| {
            let relation = Relation {
                known,
                variance: known.variance.as_ref().ok_or(Error::NotCovariance("prior"))?,
                inputs: data.inputs(),
                targets: data.target(*output),
                gain_spreads,
                least_noise: settings.max_signal_to_noise.powi(-2),
            };
            let start = dvector![1.0, USUAL_NOVELTY.ln(), self.hyperparameters()[*output].log_noise_std];
            let objective = |point: &DVector<f64>| Some(relation.at(point).ok()?.objective());
            let best = Optimiser::smooth(settings.line_searches)
                .minimise(start.resize_vertically(3 + inputs, 0.0), objective)?;
            Ok((relation.at(&best.point)?.posterior(), -best.value))
        };
        let known = self.posterior().compressed(COMPRESSION)?;
        let (expansions, log_evidences) = known.terms.par_iter().map(adapt).collect::<Result<_>>()?;
        Ok(Adaptation { posterior: KernelModel::new(expansions), log_evidences })
    }
}

/// One output of f, and g's data for it.
struct Relation<'a> {
    known: &'a Expansion,
    variance: &'a Variance,
    inputs: &'a DMatrix<f64>,
    targets: DVector<f64>,
    gain_spreads: &'a DVector<f64>,
    /// The share of g's prior variance that the limit on σf / σn adds to the noise.
    least_noise: f64,
}

/// A [`Relation`] at given hyperparameters.
struct Candidate<'a> {
    relation: &'a Relation<'a>,
    /// ρ
    scale: f64,
    /// α²
    novelty: f64,
    noise: f64,
    /// Each log γ in units of its spread.
    standard_gains: DVector<f64>,
    gains: DVector<f64>,
    /// Rows γ ∘ x
    inputs: DMatrix<f64>,
    /// The kernel between the inputs and f's centres.
    cross: DMatrix<f64>,
    /// `cross` times f's reduction.
    reach: DMatrix<f64>,
    /// f's prior covariance at the inputs.
    prior: DMatrix<f64>,
    /// What f's own data explains of that.
    explained: DMatrix<f64>,
    /// The factor of the targets' covariance.
    cholesky: Cholesky,
    whitened_residuals: DVector<f64>,
}

impl Relation<'_> {
    /// `point` holds ρ, log α, log σn, and then each log γ in units of its spread.
    fn at(&self, point: &DVector<f64>) -> Result<Candidate<'_>> {
        let Expansion { centres, kernel, weights, .. } = self.known;
        let (scale, novelty, noise) = (point[0], (2.0 * point[1]).exp(), (2.0 * point[2]).exp());
        let standard_gains = point.rows_range(3..).into_owned();
        let gains = standard_gains.component_mul(self.gain_spreads).map(f64::exp);
        let inputs = scale_columns(self.inputs.clone(), &gains);
        let cross = kernel.matrix(&inputs, centres);
        let reach = product(&cross, &self.variance.reduction);
        let prior = add_to_diagonal(kernel.matrix(&inputs, &inputs), self.least_noise) * self.variance.prior;
        let explained = outer_product(&reach, &cross);
        let covariance =
            prior.zip_map(&explained, |prior, part| novelty * prior + scale * scale * (prior - part));
        let cholesky = Cholesky::with_jitter(&add_to_diagonal(covariance, noise), self.variance.prior)?;
        let whitened_residuals = cholesky.whiten(&self.targets - &cross * weights * scale);
        Ok(Candidate {
            relation: self,
            scale,
            novelty,
            noise,
            standard_gains,
            gains,
            inputs,
            cross,
            reach,
            prior,
            explained,
            cholesky,
            whitened_residuals,
        })
    }
}

impl Candidate<'_> {
    /// The negative log likelihood plus the penalties, and its gradient for the point.
    fn objective(self) -> (f64, DVector<f64>) {
        let Self { scale, novelty, inputs, cross, prior, cholesky, standard_gains, .. } = self;
        let Expansion { centres, kernel, weights, .. } = self.relation.known;
        let surprise = (0.5 * novelty.ln() - USUAL_NOVELTY.ln()) / NOVELTY_SPREAD;
        let misfit =
            self.whitened_residuals.norm_squared() + standard_gains.norm_squared() + surprise * surprise;
        let value = 0.5 * (misfit + cholesky.log_determinant() + inputs.nrows() as f64 * TAU.ln());

        let pulls = cholesky.whiten_transposed(self.whitened_residuals);
        // Twice the gradient for the targets' covariance.
        let mut sensitivity = cholesky.into_inverse();
        sensitivity.ger(-1.0, &pulls, &pulls, 1.0);
        let by_prior = sensitivity.dot(&prior);
        let by_scale = scale * (by_prior - sensitivity.dot(&self.explained)) - pulls.dot(&(&cross * weights));

        let mut by_cross = product(&sensitivity, &self.reach);
        by_cross.ger(-scale, &pulls, weights, -scale * scale);
        let by_inputs = kernel.backward(&inputs, centres, &by_cross.component_mul(&cross))
            + kernel.backward(&inputs, &inputs, &sensitivity.component_mul(&prior))
                * (scale * scale + novelty);
        let by_gains =
            column_dots(&by_inputs, &inputs).component_mul(self.relation.gain_spreads) + standard_gains;
        let gradient = [
            &[by_scale, novelty * by_prior + surprise / NOVELTY_SPREAD, self.noise * sensitivity.trace()],
            by_gains.as_slice(),
        ];
        (value, gradient.concat().into())
    }

    /// The posterior of g, on f's centres followed by the inputs.
    fn posterior(&self) -> Expansion {
        let Relation { known, variance, .. } = self.relation;
        let (squared_scale, (new, old)) = (self.scale.powi(2), self.cross.shape());
        let (all, prior) = (old + new, (squared_scale + self.novelty) * variance.prior);
        // Before g's data, cov(g(inputs), g(x)) = link k(all centres, x).
        let mut link = (&self.reach * -squared_scale).resize_horizontally(all, 0.0);
        link.columns_mut(old, new).fill_diagonal(prior);
        let link = self.cholesky.whiten(link);

        let weights =
            (&known.weights * self.scale).resize_vertically(all, 0.0) + link.tr_mul(&self.whitened_residuals);
        let reduction =
            (&variance.reduction * squared_scale).resize(all, all, 0.0) + inner_product(&link, &link);
        let mut centres = known.centres.clone().resize_vertically(all, 0.0);
        centres.rows_mut(old, new).copy_from(&self.inputs);
        let centres = scale_columns(centres, &self.gains.map(f64::recip));
        let log_length_scales =
            known.kernel.precisions.zip_map(&self.gains, |precision, gain| -0.5 * precision.ln() - gain.ln());
        Expansion::new(centres, Kernel::new(&log_length_scales), weights).with_variance(prior, reduction)
    }
}
