use metarl_pilco::gaussian_process::KernelModel;
use metarl_pilco::{Pilco, Plan, Planner};
use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::baselines::favourite_controller;
use super::best;
use crate::{Result, Source, Sources, Strategy};

/// The prior standard deviations of an input's log gain. Similar systems differ most in their actuators' strength.
const STATE_GAIN_SPREAD: f64 = 0.3;
const ACTION_GAIN_SPREAD: f64 = 1.0;

/// The default: builds on a source only for as long as that explains the target better than no source does.
///
/// Each round [adapts](metarl_pilco::gaussian_process::GaussianProcess::adapt) every source's model to the
/// target's transitions. Each state variable then takes whichever of those models and plain PILCO's has the highest
/// marginal likelihood. The search starts at whichever of the current controller and the sources' has the best
/// forecast, so it has the same budget as plain PILCO's.
///
/// An adapted model's variance is multiplied by the target's transitions over the source's, up to 1.
/// With the whole variance, early searches give the goal up, and so never gather the data that would reach it.
///
/// A source's [prior](Source::prior) multiplies its likelihood, and plain PILCO's prior is 1. The source with
/// the highest prior also lends its controller for the first episode, unless the run has one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Auto {
    trusted: Option<usize>,
}

impl Auto {
    /// The index of the source that the latest round used for the most state variables, if it used any.
    pub fn trusted_source(&self) -> Option<usize> {
        self.trusted
    }
}

impl Strategy for Auto {
    fn begin(&mut self, run: &mut Pilco, sources: &Sources) -> Result<()> {
        let priors = sources.iter().map(Source::prior);
        if run.controller().is_none()
            && let Some(controller) = favourite_controller(run.problem(), sources, priors)
        {
            run.set_controller(controller)?;
        }
        Ok(())
    }

    fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
        let (model, lenders) = most_likely_model(run, sources)?;
        choose_start(run, sources, &model)?;
        let plan = run.improve_on(&model, &[])?;
        let uses = |source| lenders.iter().filter(|&&lender| lender == Some(source)).count() as f64;
        self.trusted = best(lenders.iter().flatten().map(|&source| (uses(source), source)));
        Ok(plan)
    }
}

/// What best explains the target's transitions, and for each output the source that it builds on.
fn most_likely_model(run: &mut Pilco, sources: &Sources) -> Result<(KernelModel, Vec<Option<usize>>)> {
    let data = run.data()?;
    let plain = run.fit_model(data.clone(), None)?.clone();
    let (mut model, mut highest) = (plain.posterior().clone(), plain.log_evidences()?);
    let mut lenders = vec![None; model.outputs()];
    // An adaptation is exact, so it costs more than a run that has turned sparse allows.
    if plain.inducing_inputs().is_some() {
        return Ok((model, lenders));
    }
    let mut gain_spreads = DVector::repeat(data.inputs().ncols(), ACTION_GAIN_SPREAD);
    gain_spreads.rows_mut(0, run.problem().model_inputs.len()).fill(STATE_GAIN_SPREAD);
    for (index, source) in sources.iter().enumerate() {
        let adapted = source.model().adapt(&data, &gain_spreads, &run.settings().fit)?;
        let share = (data.points() as f64 / source.data().points() as f64).min(1.0);
        let hopeful = adapted.posterior.with_variance_times(share)?;
        for (output, log_evidence) in adapted.log_evidences.iter().enumerate() {
            let log_posterior = log_evidence + source.prior().ln();
            if log_posterior > highest[output] {
                (highest[output], lenders[output]) = (log_posterior, Some(index));
                model = model.with_output_of(&hopeful, output)?;
            }
        }
    }
    Ok((model, lenders))
}

/// Gives `run` the controller, its own or a source's, whose forecast on `model` is best.
fn choose_start(run: &mut Pilco, sources: &Sources, model: &KernelModel) -> Result<()> {
    let planner = Planner::new(run.problem(), model)?;
    let borrowed = sources.iter().filter_map(|source| source.controller_for(run.problem()));
    // A controller whose forecast fails is no start for a search.
    let scored = run
        .controller()
        .into_iter()
        .chain(borrowed)
        .filter_map(|controller| Some((-planner.forecast(controller).ok()?.total_cost, controller)));
    if let Some(start) = best(scored).cloned() {
        run.set_controller(start)?;
    }
    Ok(())
}
