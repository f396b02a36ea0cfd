use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::linalg::{Cholesky, product};
use crate::trend::Trend;
use crate::{Error, Expansion, Result};

/// Predictions are made for this many inputs at a time, so that memory does not grow with their number.
const BATCH: usize = 256;

/// A random function whose every output is a sum of kernel expansions, and perhaps an affine function.
///
/// Exact and sparse posteriors, radial-basis networks and their sums all have this form, so they share
/// one implementation of prediction and of [moment matching](Self::propagate). Cloning is cheap.
#[derive(Debug, Clone)]
pub struct KernelModel {
    pub(crate) terms: Vec<Term>,
    pub(crate) trend: Option<Trend>,
    inputs: usize,
    outputs: usize,
    pub(crate) linear_correlations: bool,
}

/// An expansion, and the output that it adds to.
#[derive(Debug, Clone)]
pub(crate) struct Term {
    pub output: usize,
    pub expansion: Arc<Expansion>,
}

/// Predictions at separate inputs, with a row for each input and a column for each output.
#[derive(Debug, Clone, PartialEq)]
pub struct Prediction {
    /// The posterior means.
    pub mean: DMatrix<f64>,
    /// The variances of the function itself. An observation has the noise variance in addition.
    pub variance: DMatrix<f64>,
}

impl KernelModel {
    /// A model with one expansion for each of at least one output.
    pub(crate) fn new(expansions: Vec<Expansion>) -> Self {
        let (inputs, outputs) = (expansions[0].centres.ncols(), expansions.len());
        let term = |(output, expansion)| Term { output, expansion: Arc::new(expansion) };
        let terms = expansions.into_iter().enumerate().map(term).collect();
        Self { terms, trend: None, inputs, outputs, linear_correlations: false }
    }

    /// The number of inputs, D.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The number of outputs, E.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The mean function alone, without uncertainty.
    #[must_use]
    pub fn without_variance(&self) -> Self {
        let certain = |term: &Term| Term { expansion: Arc::new(term.expansion.without_variance()), ..*term };
        Self { terms: self.terms.iter().map(certain).collect(), ..self.clone() }
    }

    /// The centres of all its expansions together. [`propagate`](Self::propagate) takes time in their square.
    pub fn centres(&self) -> usize {
        self.terms.iter().map(|term| term.expansion.weights.len()).sum()
    }

    /// Nearly the same posterior on fewer centres, chosen for each expansion by a pivoted Cholesky factorisation.
    ///
    /// It is exact at the centres that it keeps. At each of the others, the variance that the kept ones leave
    /// unexplained is at most `tolerance` times the posterior's own.
    pub fn compressed(&self, tolerance: f64) -> Result<Self> {
        Error::check_range("tolerance", tolerance, 0.0..=f64::MAX)?;
        self.map_expansions(|expansion| expansion.compressed(tolerance))
    }

    /// The same function, whose [`propagate`](Self::propagate) takes time in E and not in E² for E outputs.
    ///
    /// Means, variances and slopes V stay exact. The covariance of two different outputs becomes that of their
    /// linear parts, Vᵀ S V for an input covariance S, which leaves the whole positive semi-definite.
    #[must_use]
    pub fn with_linear_correlations(self) -> Self {
        Self { linear_correlations: true, ..self }
    }

    /// The same mean function, with `factor` times the variance around it.
    pub fn with_variance_times(&self, factor: f64) -> Result<Self> {
        Error::check_range("factor", factor, 0.0..=f64::MAX)?;
        self.map_expansions(|expansion| Ok(expansion.scaled(1.0, factor)))
    }

    /// The function times `factor`.
    pub fn times(&self, factor: f64) -> Result<Self> {
        Error::check_range("factor", factor, f64::MIN..=f64::MAX)?;
        let scale =
            |trend: &Trend| Trend { offsets: &trend.offsets * factor, slopes: &trend.slopes * factor };
        let model = self.map_expansions(|expansion| Ok(expansion.scaled(factor, factor * factor)))?;
        Ok(Self { trend: self.trend.as_ref().map(scale), ..model })
    }

    /// The same model, but with one `output` as `other` has it.
    pub fn with_output_of(&self, other: &Self, output: usize) -> Result<Self> {
        self.check_same_shape(other)?;
        Error::check_range("output", output, 0..=self.outputs - 1)?;
        let kept = self.terms.iter().filter(|term| term.output != output);
        let taken = other.terms.iter().filter(|term| term.output == output);
        let trend = self.merge_trends(other, |own, other| {
            own.offsets[output] = other.offsets[output];
            own.slopes.set_column(output, &other.slopes.column(output));
        });
        Ok(Self { terms: kept.chain(taken).cloned().collect(), trend, ..*self })
    }

    /// The sum with an independent model.
    ///
    /// A process with a prior mean is that mean plus a process fitted to what the mean leaves over.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        self.check_same_shape(other)?;
        let trend = self.merge_trends(other, |own, other| {
            own.offsets += &other.offsets;
            own.slopes += &other.slopes;
        });
        Ok(Self { terms: [&self.terms[..], &other.terms].concat(), trend, ..*self })
    }

    /// The mean of each output at each row of `inputs`.
    pub fn mean(&self, inputs: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let sums = self.sum_terms(inputs, |term, batch| Some(term.expansion.means(batch)))?;
        Ok(self.trend.iter().fold(sums, |sums, trend| sums + trend.at(inputs)))
    }

    /// The mean and the variance of each output at each row of `inputs`.
    pub fn predict(&self, inputs: &DMatrix<f64>) -> Result<Prediction> {
        let variance = self.sum_terms(inputs, |term, batch| term.expansion.variances(batch))?;
        Ok(Prediction { mean: self.mean(inputs)?, variance })
    }

    /// The joint covariance of one `output` at the rows of `inputs`. Outputs are independent of each other.
    pub fn covariance(&self, inputs: &DMatrix<f64>, output: usize) -> Result<DMatrix<f64>> {
        self.check_inputs(inputs)?;
        Error::check_range("output", output, 0..=self.outputs - 1)?;
        let points = inputs.nrows();
        let widest =
            self.expansions(output).map(|expansion| expansion.weights.len()).fold(points, usize::max);
        Error::check_memory(5, points, widest, "use `predict`, which needs no joint covariance")?;
        let parts = self.expansions(output).filter_map(|expansion| expansion.covariance(inputs));
        Ok(parts.fold(DMatrix::zeros(points, points), |sum, part| sum + part))
    }

    /// `count` joint draws of one `output` at the rows of `inputs`, one draw in each column.
    pub fn sample(
        &self,
        inputs: &DMatrix<f64>,
        output: usize,
        count: usize,
        rng: &mut impl Rng,
    ) -> Result<DMatrix<f64>> {
        Error::check_memory(2, inputs.nrows(), count, "draw fewer samples at a time")?;
        let covariance = self.covariance(inputs, output)?;
        let priors = self.expansions(output).filter_map(|expansion| Some(expansion.variance.as_ref()?.prior));
        let root =
            Cholesky::with_jitter(&covariance, priors.sum::<f64>().max(f64::MIN_POSITIVE.sqrt()))?.factor();
        let mut draws =
            product(&root, &DMatrix::from_fn(inputs.nrows(), count, |_, _| rng.sample(StandardNormal)));
        let mean = self.mean(inputs)?;
        draws.column_iter_mut().for_each(|mut draw| draw += mean.column(output));
        Ok(draws)
    }

    fn expansions(&self, output: usize) -> impl Iterator<Item = &Expansion> {
        self.terms.iter().filter(move |term| term.output == output).map(|term| &*term.expansion)
    }

    fn map_expansions(&self, map: impl Fn(&Expansion) -> Result<Expansion> + Sync) -> Result<Self> {
        let map_term = |term: &Term| Ok(Term { expansion: Arc::new(map(&term.expansion)?), ..*term });
        Ok(Self { terms: self.terms.par_iter().map(map_term).collect::<Result<_>>()?, ..self.clone() })
    }

    /// Merges `other`'s trend into a copy of its own. A missing one counts as zero, unless both are.
    fn merge_trends(&self, other: &Self, merge: impl FnOnce(&mut Trend, &Trend)) -> Option<Trend> {
        self.trend.as_ref().or(other.trend.as_ref())?;
        let zeros = Trend::zeros(self.inputs, self.outputs);
        let mut own = self.trend.as_ref().unwrap_or(&zeros).clone();
        merge(&mut own, other.trend.as_ref().unwrap_or(&zeros));
        Some(own)
    }

    fn check_same_shape(&self, other: &Self) -> Result<()> {
        let (expected, found) = ((self.inputs, self.outputs), (other.inputs, other.outputs));
        if expected != found {
            return Err(Error::Shape { what: "other model (inputs × outputs)", expected, found });
        }
        Ok(())
    }

    fn check_inputs(&self, inputs: &DMatrix<f64>) -> Result<()> {
        Error::check_matrix("inputs", inputs, (inputs.nrows(), self.inputs))
    }

    fn sum_terms(
        &self,
        inputs: &DMatrix<f64>,
        values: impl Fn(&Term, &DMatrix<f64>) -> Option<DVector<f64>>,
    ) -> Result<DMatrix<f64>> {
        self.check_inputs(inputs)?;
        let mut sums = DMatrix::zeros(inputs.nrows(), self.outputs);
        for start in (0..inputs.nrows()).step_by(BATCH) {
            let batch = inputs.rows(start, BATCH.min(inputs.nrows() - start)).into_owned();
            for term in &self.terms {
                if let Some(values) = values(term, &batch) {
                    let mut sum = sums.view_mut((start, term.output), values.shape());
                    sum += values;
                }
            }
        }
        Ok(sums)
    }
}
