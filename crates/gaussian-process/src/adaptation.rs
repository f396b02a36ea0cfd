//! Carrying a posterior over to data from a related function: the autoregressive model of Kennedy and O'Hagan (2000),
//! with one kernel for both parts, a gain on each input, and an affine trend.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::expansion::Variance;
use crate::kernel::Kernel;
use crate::linalg::{
    Cholesky, add_to_diagonal, column_dots, inner_product, offsets, outer_product, product, scale_columns,
};
use crate::model::Term;
use crate::optimiser::Optimiser;
use crate::trend::Trend;
use crate::{Data, Error, Expansion, FitSettings, GaussianProcess, KernelModel, Result};

/// The prior standard deviations of ρ about 1, and of log σn about f's.
const SCALE_SPREAD: f64 = 0.5;
const NOISE_SPREAD: f64 = 1.0;
/// The median of α's log-normal prior, and the standard deviation of its logarithm. Without a prior, a few points
/// that happen to agree with f would take α to 0.
const USUAL_NOVELTY: f64 = 0.1;
const NOVELTY_SPREAD: f64 = 1.5;
/// The prior standard deviation of b, in units of the spread of f's targets.
const OFFSET_SPREAD: f64 = 0.1;
/// A slope's prior standard deviation, in units of f's spreads, has a median of this times α and its input's gain
/// spread. Its logarithm spreads so widely that most slopes stay near 0, while a few can be large.
const USUAL_SLOPE: f64 = 2.0;
const SLOPE_SPREAD: f64 = 1.5;
/// The tolerance to which f is compressed, since every step of a fit takes time in the square of its centres.
const COMPRESSION: f64 = 0.1;

/// A model of g(x) = ρ f(γ ∘ x) + b + wᵀx + d(γ ∘ x), where f is a fitted process and d has α² times its prior
/// covariance.
///
/// Each output has its own scale ρ, gains γ, offset b, slopes w, novelty α and noise. Its posterior includes the
/// doubt about f and d, but takes b and w as certain.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Adaptation {
    /// The posterior of g.
    pub posterior: KernelModel,
    /// For each output, the log marginal likelihood of g's data given f's, less the penalties of the priors.
    pub log_evidences: Vec<f64>,
}

impl GaussianProcess {
    /// Fits a related function to `data`, which takes fewer points than fitting it afresh, and time in their cube.
    ///
    /// `gain_spreads` holds the prior standard deviation of each input's log γ, which also scales that of its slope.
    /// At 0, the gain is 1 and the slope 0.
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
        let origin = self.data().inputs().row_mean_tr();
        let slope_units = gain_spreads.component_div(&self.data().input_spreads()) * USUAL_SLOPE;
        let adapt = |Term { output, expansion: known }: &Term| {
            let unit = self.data().target_spreads()[*output];
            let relation = Relation {
                known,
                variance: known.variance.as_ref().ok_or(Error::NotCovariance("prior"))?,
                inputs: data.inputs(),
                centred: offsets(data.inputs().clone(), &origin),
                targets: data.target(*output),
                gain_spreads,
                slope_units: &slope_units * unit,
                offset_variance: (OFFSET_SPREAD * unit).powi(2),
                usual_log_noise: self.hyperparameters()[*output].log_noise_std,
                least_noise: settings.max_signal_to_noise.powi(-2),
            };
            let objective = |point: &DVector<f64>| Some(relation.at(point).ok()?.objective());
            let best = Optimiser::smooth(settings.line_searches)
                .minimise(DVector::zeros(3 + 2 * inputs), objective)?;
            let fitted = relation.at(&best.point)?;
            let (offset, slopes) = fitted.trend();
            Ok(((fitted.posterior()?, -best.value), (offset - slopes.dot(&origin), slopes)))
        };
        let known = self.posterior().compressed(COMPRESSION)?;
        let ((expansions, log_evidences), (offsets, slopes)): (_, (Vec<_>, Vec<_>)) =
            known.terms.par_iter().map(adapt).collect::<Result<_>>()?;
        let mut posterior = KernelModel::new(expansions);
        posterior.trend = Some(Trend { offsets: offsets.into(), slopes: DMatrix::from_columns(&slopes) });
        Ok(Adaptation { posterior, log_evidences })
    }
}

/// One output of f, and g's data for it.
struct Relation<'a> {
    known: &'a Expansion,
    variance: &'a Variance,
    inputs: &'a DMatrix<f64>,
    /// The inputs less the mean of f's, about which the trend turns.
    centred: DMatrix<f64>,
    targets: DVector<f64>,
    gain_spreads: &'a DVector<f64>,
    /// The median prior standard deviation of each slope, over α.
    slope_units: DVector<f64>,
    offset_variance: f64,
    usual_log_noise: f64,
    /// The share of g's prior variance that the limit on σf / σn adds to the noise.
    least_noise: f64,
}

/// A [`Relation`] at given hyperparameters.
struct Candidate<'a> {
    relation: &'a Relation<'a>,
    point: DVector<f64>,
    /// ρ
    scale: f64,
    /// α²
    novelty: f64,
    noise: f64,
    gains: DVector<f64>,
    slope_variances: DVector<f64>,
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
    /// The factor of the targets' covariance, with b and w integrated out.
    cholesky: Cholesky,
    whitened_residuals: DVector<f64>,
}

impl Relation<'_> {
    /// `point` holds ρ, log α, log σn, each log γ, and the logarithm of each slope's prior standard deviation. All
    /// are standardised by their priors.
    fn at(&self, point: &DVector<f64>) -> Result<Candidate<'_>> {
        let (Expansion { centres, kernel, weights, .. }, size) = (self.known, self.inputs.ncols());
        let scale = 1.0 + SCALE_SPREAD * point[0];
        let novelty = (USUAL_NOVELTY * (NOVELTY_SPREAD * point[1]).exp()).powi(2);
        let noise = (2.0 * (self.usual_log_noise + NOISE_SPREAD * point[2])).exp();
        let gains = point.rows(3, size).component_mul(self.gain_spreads).map(f64::exp);
        let slope_variances = point
            .rows(3 + size, size)
            .zip_map(&self.slope_units, |log, unit| novelty * (unit * (SLOPE_SPREAD * log).exp()).powi(2));

        let inputs = scale_columns(self.inputs.clone(), &gains);
        let cross = kernel.matrix(&inputs, centres);
        let reach = product(&cross, &self.variance.reduction);
        let prior = add_to_diagonal(kernel.matrix(&inputs, &inputs), self.least_noise) * self.variance.prior;
        let explained = outer_product(&reach, &cross);
        let linear = outer_product(&scale_columns(self.centred.clone(), &slope_variances), &self.centred);
        let covariance = prior.zip_zip_map(&explained, &linear, |prior, part, linear| {
            novelty * prior + scale * scale * (prior - part) + linear + self.offset_variance
        });
        let cholesky = Cholesky::with_jitter(&add_to_diagonal(covariance, noise), self.variance.prior)?;
        let whitened_residuals = cholesky.whiten(&self.targets - &cross * weights * scale);
        Ok(Candidate {
            relation: self,
            point: point.clone(),
            scale,
            novelty,
            noise,
            gains,
            slope_variances,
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
        let Self { scale, novelty, inputs, cross, prior, cholesky, point, slope_variances, .. } = self;
        let Expansion { centres, kernel, weights, .. } = self.relation.known;
        let misfit = self.whitened_residuals.norm_squared() + point.norm_squared();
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
        let Relation { centred, gain_spreads, .. } = self.relation;
        let by_gains = column_dots(&by_inputs, &inputs).component_mul(gain_spreads);
        let by_slopes = column_dots(&product(&sensitivity, centred), centred).component_mul(&slope_variances);
        let by_others = [
            by_scale * SCALE_SPREAD,
            (novelty * by_prior + by_slopes.sum()) * NOVELTY_SPREAD,
            self.noise * sensitivity.trace() * NOISE_SPREAD,
        ];
        let gradient = [&by_others, by_gains.as_slice(), (by_slopes * SLOPE_SPREAD).as_slice()].concat();
        (value, DVector::from(gradient) + point)
    }

    /// The posterior means of b and w, for centred inputs.
    fn trend(&self) -> (f64, DVector<f64>) {
        let pulls = self.cholesky.whiten_transposed(self.whitened_residuals.clone());
        let slopes = self.relation.centred.tr_mul(&pulls).component_mul(&self.slope_variances);
        (self.relation.offset_variance * pulls.sum(), slopes)
    }

    /// The posterior of g less its trend, on f's centres followed by the inputs.
    ///
    /// It is given the trend. Otherwise the doubt about which of the two explains the data would count as variance.
    fn posterior(&self) -> Result<Expansion> {
        let Relation { known, variance, centred, targets, .. } = self.relation;
        let (squared_scale, (new, old)) = (self.scale.powi(2), self.cross.shape());
        let (all, prior) = (old + new, (squared_scale + self.novelty) * variance.prior);
        // Before g's data, cov(g(inputs), g(x)) = link k(all centres, x).
        let mut link = (&self.reach * -squared_scale).resize_horizontally(all, 0.0);
        link.columns_mut(old, new).fill_diagonal(prior);
        let covariance = &self.prior * (squared_scale + self.novelty) - &self.explained * squared_scale;
        let cholesky = Cholesky::with_jitter(&add_to_diagonal(covariance, self.noise), variance.prior)?;
        let (link, (offset, slopes)) = (cholesky.whiten(link), self.trend());
        let means = (&self.cross * &known.weights * self.scale + centred * slopes).add_scalar(offset);

        let weights = (&known.weights * self.scale).resize_vertically(all, 0.0)
            + link.tr_mul(&cholesky.whiten(targets - means));
        let reduction =
            (&variance.reduction * squared_scale).resize(all, all, 0.0) + inner_product(&link, &link);
        let mut centres = known.centres.clone().resize_vertically(all, 0.0);
        centres.rows_mut(old, new).copy_from(&self.inputs);
        let centres = scale_columns(centres, &self.gains.map(f64::recip));
        let log_length_scales =
            known.kernel.precisions.zip_map(&self.gains, |precision, gain| -0.5 * precision.ln() - gain.ln());
        Ok(Expansion::new(centres, Kernel::new(&log_length_scales), weights).with_variance(prior, reduction))
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use nalgebra::dvector;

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
            centred: new.inputs().clone(),
            slope_units: dvector![0.7, 1.2],
            offset_variance: 0.25,
            usual_log_noise: -1.0,
            least_noise: 1e-3,
        };
        let point = dvector![0.6, 0.9, -0.2, 0.7, -0.4, 0.5, -0.3];
        let objective = |point: &DVector<f64>| relation.at(point).unwrap().objective();
        let differences = DVector::from_fn(7, |index, _| {
            let step = DVector::from_fn(7, |other, _| 1e-5 * f64::from(other == index));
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
        let trend = DMatrix::from_fn(15, 15, |i, j| match (i.checked_sub(9), j.checked_sub(9)) {
            (Some(i), Some(j)) => {
                0.25 + new.inputs().row(i).component_mul(&new.inputs().row(j)).tr_dot(&fitted.slope_variances)
            }
            _ => 0.0,
        });
        let link = prior.view((0, 15), (15, 1));
        let covariance = prior.view((0, 0), (15, 15)) + noise;
        let inverse = (&covariance + &trend).try_inverse().unwrap();
        let targets = DVector::from_iterator(15, old.targets().iter().chain(new.targets()).copied());
        let (offset, slopes) = fitted.trend();
        assert_abs_diff_eq!(
            (new.inputs() * slopes).add_scalar(offset).as_slice(),
            &(trend * &inverse * &targets).as_slice()[9..],
            epsilon = 1e-10
        );
        let solved = inverse * link;
        let posterior = fitted.posterior().unwrap();
        assert_abs_diff_eq!(posterior.means(&query)[0], solved.dot(&targets), epsilon = 1e-10);
        assert_abs_diff_eq!(
            posterior.variances(&query).unwrap()[0],
            heights[2] - (covariance.try_inverse().unwrap() * link).dot(&link),
            epsilon = 1e-10
        );
    }
}
