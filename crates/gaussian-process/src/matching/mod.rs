//! Moment matching: the exact mean and covariance of a [`KernelModel`] at a Gaussian input, by the
//! equations of the PILCO toolbox, with derivatives in reverse mode.
//!
//! The input is N(m, S). For an expansion, Λ = diag ℓ² and νᵢ = centreᵢ − m.

mod first_moment;
mod second_moment;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::linalg::eliminate;
use crate::model::Term;
use crate::{Error, Gaussian, KernelModel, Moments, Result};
use first_moment::FirstMoment;
use second_moment::{Centred, Pair, SecondMoment};

/// With fewer centres than this in all, handing work to other threads costs more than it saves.
const MIN_PARALLEL_CENTRES: usize = 200;

/// A model's output at a Gaussian input, with what its derivatives need.
pub struct Propagation<'a> {
    model: &'a KernelModel,
    input: Gaussian,
    firsts: Vec<FirstMoment<'a>>,
    /// For each unordered pair of terms, their outputs and their expected product.
    seconds: Vec<((usize, usize), SecondMoment)>,
    /// The moments of the terms alone.
    moments: Moments,
    with_trend: Option<Moments>,
}

/// A gradient with respect to the parts of one expansion.
pub(crate) struct ExpansionGradient {
    pub centres: DMatrix<f64>,
    pub weights: DVector<f64>,
    pub log_length_scales: DVector<f64>,
}

impl KernelModel {
    /// The exact moments of the output when the input is Gaussian. They exclude observation noise.
    ///
    /// Terms and pairs of terms run in parallel, and the result does not depend on the number of threads.
    pub fn propagate(&self, input: &Gaussian) -> Result<Propagation<'_>> {
        input.check(self.inputs())?;
        let per_thread = if self.centres() < MIN_PARALLEL_CENTRES { usize::MAX } else { 1 };

        let terms = self.terms.par_iter().with_min_len(per_thread);
        let firsts: Vec<_> =
            terms.map(|term| FirstMoment::new(&term.expansion, input)).collect::<Result<_>>()?;
        let centred = self.centred(&input.mean);
        let is_exact = |&(a, b): &(usize, usize)| {
            !self.linear_correlations || self.terms[a].output == self.terms[b].output
        };
        let pairs: Vec<_> =
            (0..firsts.len()).flat_map(|a| (0..=a).map(move |b| (a, b))).filter(is_exact).collect();
        let second = |(a, b): (usize, usize)| {
            let pair = Pair::new(&centred[a], &centred[b], &input.covariance)?;
            let second = if a == b { pair.square() } else { pair.product().doubled() };
            Ok(((self.terms[a].output, self.terms[b].output), second))
        };
        let pairs = pairs.into_par_iter().with_min_len(per_thread).with_max_len(1);
        let seconds: Vec<_> = pairs.map(second).collect::<Result<_>>()?;

        let mut moments = Moments::zeros(self.inputs(), self.outputs());
        for (term, first) in self.terms.iter().zip(&firsts) {
            moments.mean[term.output] += first.mean;
            moments.slope.column_mut(term.output).axpy(1.0, &first.slope, 1.0);
        }
        for (outputs, second) in &seconds {
            moments.covariance[*outputs] += second.value;
        }
        moments.covariance = moments.covariance.symmetric_part() - &moments.mean * moments.mean.transpose();
        if self.linear_correlations {
            let variances = moments.covariance.diagonal();
            moments.covariance = moments.slope.tr_mul(&(&input.covariance * &moments.slope)).symmetric_part();
            moments.covariance.set_diagonal(&variances);
        }
        let with_trend = self.trend.as_ref().map(|trend| trend.added_to(&moments, input));
        Ok(Propagation { model: self, input: input.clone(), firsts, seconds, moments, with_trend })
    }

    fn centred(&self, mean: &DVector<f64>) -> Vec<Centred<'_>> {
        self.terms.iter().map(|term| Centred::new(&term.expansion, mean)).collect()
    }
}

impl Propagation<'_> {
    /// The moments of the output.
    pub fn moments(&self) -> &Moments {
        self.with_trend.as_ref().unwrap_or(&self.moments)
    }

    /// Given a scalar's gradient for the [moments](Self::moments), returns its gradient for the input.
    ///
    /// This takes time in n, because the forward pass has already summed over pairs of centres.
    pub fn backward(&self, cotangent: &Moments) -> Result<Gaussian> {
        cotangent.check(self.model.inputs(), self.model.outputs())?;
        let (cotangent, mut gradient) = match &self.model.trend {
            Some(trend) => trend.backward(&self.moments, &self.input, cotangent),
            None => (cotangent.clone(), Gaussian::zeros(self.model.inputs())),
        };
        let mut raw = self.uncentre(&cotangent)?;
        if self.model.linear_correlations {
            let mut between_outputs = cotangent.covariance.symmetric_part();
            between_outputs.fill_diagonal(0.0);
            let pulled = &self.moments.slope * between_outputs;
            raw.slope.gemm(2.0, &self.input.covariance, &pulled, 1.0);
            gradient.covariance += pulled * self.moments.slope.transpose();
        }
        for (term, first) in self.model.terms.iter().zip(&self.firsts) {
            gradient.add_scaled(1.0, &first.backward(&raw, term.output).input);
        }
        for (outputs, second) in &self.seconds {
            gradient.add_scaled(raw.covariance[*outputs], &second.gradient);
        }
        Ok(Gaussian { covariance: gradient.covariance.symmetric_part(), ..gradient })
    }

    /// The same scalar's gradient for each term of a model without variance or trend.
    pub(crate) fn expansion_gradients(&self, cotangent: &Moments) -> Result<Vec<ExpansionGradient>> {
        let raw = self.uncentre(cotangent)?;
        let (terms, centred) = (&self.model.terms, self.model.centred(&self.input.mean));
        let gradient = |(index, term): (usize, &Term)| {
            let mut gradient = self.firsts[index].backward(&raw, term.output).expansion();
            for (other, right) in terms.iter().zip(&centred) {
                let pair = Pair::new(&centred[index], right, &self.input.covariance)?;
                let part = pair.left_gradient(2.0 * raw.covariance[(term.output, other.output)]);
                gradient.centres += part.centres;
                gradient.weights += part.weights;
                gradient.log_length_scales += part.log_length_scales;
            }
            Ok(gradient)
        };
        terms.iter().enumerate().map(gradient).collect()
    }

    /// Turns a cotangent of (mean, covariance, slope) into one of (mean, E f fᵀ, slope).
    fn uncentre(&self, cotangent: &Moments) -> Result<Moments> {
        cotangent.check(self.model.inputs(), self.model.outputs())?;
        let covariance = if self.model.linear_correlations {
            DMatrix::from_diagonal(&cotangent.covariance.diagonal())
        } else {
            cotangent.covariance.symmetric_part()
        };
        let mean = &cotangent.mean - 2.0 * &covariance * &self.moments.mean;
        Ok(Moments { mean, covariance, slope: cotangent.slope.clone() })
    }
}

/// (S + Λ)⁻¹ and log |S Λ⁻¹ + I|^(−½), given the diagonal of Λ⁻¹. S itself is never inverted.
fn widen(covariance: &DMatrix<f64>, precisions: &DVector<f64>) -> Result<(DMatrix<f64>, f64)> {
    let (mut widened, size) = (covariance.clone(), precisions.len());
    for (variance, precision) in widened.as_mut_slice().iter_mut().step_by(size + 1).zip(precisions) {
        *variance += precision.recip();
    }
    let mut growth = 1.0;
    for (index, precision) in precisions.iter().enumerate() {
        let pivot = eliminate(&mut widened, index).ok_or(Error::NotCovariance("input covariance"))?;
        growth *= (pivot * precision).sqrt();
    }
    Ok((widened, -growth.ln()))
}
