//! Carrying a posterior over to data from a related function: the autoregressive model of Kennedy and O'Hagan (2000),
//! with one kernel for both parts and a gain on each input.

use std::f64::consts::TAU;
use std::sync::Arc;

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
/// The prior standard deviation of b, in units of the spread of f's targets.
const OFFSET_SPREAD: f64 = 0.3;
/// The tolerance to which f is compressed, since every step of a fit takes time in the square of its centres.
const COMPRESSION: f64 = 0.1;

/// A model of g(x) = ρ f(γ ∘ x) + b + d(γ ∘ x), where f is a fitted process and d has α² times f's prior covariance.
///
/// Each output has its own scale ρ, gains γ, offset b, novelty α and noise. Its posterior includes the doubt about f.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Adaptation {
    /// The posterior of g.
    pub posterior: KernelModel,
    /// For each output, the log marginal likelihood of g's data given f's, less the penalties on γ, b and α.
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
        let adapt = |Term { output, expansion: known, .. }: &Term| {
            let relation = Relation {
                known,
                variance: known.variance.as_ref().ok_or(Error::NotCovariance("prior"))?,
                inputs: data.inputs(),
                targets: data.target(*output),
                gain_spreads,
                offset_spread: OFFSET_SPREAD * self.data().target_spreads()[*output],
                least_noise: settings.max_signal_to_noise.powi(-2),
            };
            let start = dvector![1.0, USUAL_NOVELTY.ln(), self.hyperparameters()[*output].log_noise_std];
            let objective = |point: &DVector<f64>| Some(relation.at(point).ok()?.objective());
            let best = Optimiser::smooth(settings.line_searches)
                .minimise(start.resize_vertically(4 + inputs, 0.0), objective)?;
            let fitted = relation.at(&best.point)?;
            let offset = fitted.standard_offset * relation.offset_spread;
            Ok((Term { output: *output, expansion: Arc::new(fitted.posterior()), offset }, -best.value))
        };
        let mut posterior = self.posterior().compressed(COMPRESSION)?;
        let log_evidences;
        (posterior.terms, log_evidences) = posterior.terms.par_iter().map(adapt).collect::<Result<_>>()?;
        Ok(Adaptation { posterior, log_evidences })
    }
}

/// One output of f, and g's data for it.
struct Relation<'a> {
    known: &'a Expansion,
    variance: &'a Variance,
    inputs: &'a DMatrix<f64>,
    targets: DVector<f64>,
    gain_spreads: &'a DVector<f64>,
    offset_spread: f64,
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
    /// b in units of its spread.
    standard_offset: f64,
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
    /// `point` holds ρ, log α, log σn, and then b and each log γ in units of their spreads.
    fn at(&self, point: &DVector<f64>) -> Result<Candidate<'_>> {
        let Expansion { centres, kernel, weights, .. } = self.known;
        let (scale, novelty, noise) = (point[0], (2.0 * point[1]).exp(), (2.0 * point[2]).exp());
        let (standard_offset, standard_gains) = (point[3], point.rows_range(4..).into_owned());
        let gains = standard_gains.component_mul(self.gain_spreads).map(f64::exp);
        let inputs = scale_columns(self.inputs.clone(), &gains);
        let cross = kernel.matrix(&inputs, centres);
        let reach = product(&cross, &self.variance.reduction);
        let prior = add_to_diagonal(kernel.matrix(&inputs, &inputs), self.least_noise) * self.variance.prior;
        let explained = outer_product(&reach, &cross);
        let covariance =
            prior.zip_map(&explained, |prior, part| novelty * prior + scale * scale * (prior - part));
        let cholesky = Cholesky::with_jitter(&add_to_diagonal(covariance, noise), self.variance.prior)?;
        let means = (&cross * weights * scale).add_scalar(standard_offset * self.offset_spread);
        let whitened_residuals = cholesky.whiten(&self.targets - means);
        Ok(Candidate {
            relation: self,
            scale,
            novelty,
            noise,
            standard_offset,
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
        let Self { scale, novelty, inputs, cross, prior, cholesky, standard_offset, standard_gains, .. } =
            self;
        let Expansion { centres, kernel, weights, .. } = self.relation.known;
        let surprise = (0.5 * novelty.ln() - USUAL_NOVELTY.ln()) / NOVELTY_SPREAD;
        let penalty = standard_gains.norm_squared() + standard_offset.powi(2) + surprise.powi(2);
        let misfit = self.whitened_residuals.norm_squared() + penalty;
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
        let by_novelty = novelty * by_prior + surprise / NOVELTY_SPREAD;
        let by_offset = standard_offset - pulls.sum() * self.relation.offset_spread;
        let by_others = [by_scale, by_novelty, self.noise * sensitivity.trace(), by_offset];
        (value, [&by_others, by_gains.as_slice()].concat().into())
    }

    /// The posterior of g − b, on f's centres followed by the inputs.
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

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;
    use crate::Hyperparameters;

    fn wave(rows: usize, columns: usize, phase: f64) -> DMatrix<f64> {
        DMatrix::from_fn(rows, columns, |i, j| (phase * ((1 + i) * (2 + i + j)) as f64).sin())
    }

    #[test]
    fn the_gradient_matches_differences_and_the_posterior_that_of_both_sets_at_once() {
        let old = Data::new(wave(9, 2, 1.0), wave(9, 1, 2.0)).unwrap();
        let hyperparameters = Hyperparameters {
            log_length_scales: dvector![0.2, -0.3],
            log_signal_std: 0.4,
            log_noise_std: -1.5,
        };
        let known = Expansion::posterior(&old, 0, &hyperparameters).unwrap();
        let new = Data::new(wave(6, 2, 3.0), wave(6, 1, 4.0)).unwrap();
        let relation = Relation {
            known: &known,
            variance: known.variance.as_ref().unwrap(),
            inputs: new.inputs(),
            targets: new.target(0),
            gain_spreads: &dvector![0.3, 1.0],
            offset_spread: 0.5,
            least_noise: 1e-3,
        };
        let point = dvector![1.3, -0.8, -1.2, 0.6, 0.7, -0.4];
        let objective = |point: &DVector<f64>| relation.at(point).unwrap().objective();
        let differences = DVector::from_fn(6, |index, _| {
            let step = DVector::from_fn(6, |other, _| 1e-5 * f64::from(other == index));
            (objective(&(&point + &step)).0 - objective(&(&point - &step)).0) / 2e-5
        });
        assert_abs_diff_eq!(objective(&point).1, differences, epsilon = 1e-6);

        // Rows 0 to 8 are f's data, 9 to 14 are g's, and row 15 is where g is predicted.
        let (fitted, query) = (relation.at(&point).unwrap(), wave(1, 2, 5.0));
        let parts = [old.inputs(), &fitted.inputs, &scale_columns(query.clone(), &fitted.gains)];
        let all = DMatrix::from_rows(&Vec::from_iter(parts.iter().flat_map(|part| part.row_iter())));
        let heights = [1.0, fitted.scale, fitted.scale.powi(2) + fitted.novelty]
            .map(|height| height * hyperparameters.signal_variance());
        let prior = known.kernel.matrix(&all, &all);
        let prior = prior.map_with_location(|i, j, k| k * heights[usize::from(i > 8) + usize::from(j > 8)]);
        let noises = [hyperparameters.noise_variance(), fitted.noise + 1e-3 * heights[2]];
        let noise = DMatrix::from_diagonal(&DVector::from_fn(15, |row, _| noises[usize::from(row > 8)]));
        let link = prior.view((0, 15), (15, 1));
        let solved = (prior.view((0, 0), (15, 15)) + noise).try_inverse().unwrap() * link;
        let targets =
            DVector::from_iterator(15, old.targets().iter().chain(&new.targets().add_scalar(-0.3)).copied());
        let posterior = fitted.posterior();
        assert_abs_diff_eq!(posterior.means(&query)[0], solved.dot(&targets), epsilon = 1e-10);
        assert_abs_diff_eq!(
            posterior.variances(&query).unwrap()[0],
            heights[2] - solved.dot(&link),
            epsilon = 1e-10
        );
    }
}
