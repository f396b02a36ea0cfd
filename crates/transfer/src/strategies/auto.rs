use metarl_pilco::gaussian_process::KernelModel;
use metarl_pilco::{Controller, Pilco, Plan, Planner};
use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::baselines::favourite_controller;
use super::best;
use crate::{Result, Source, Sources, Strategy};

/// The prior standard deviations of an input's log gain. Similar systems differ most in their actuators' strength.
const STATE_GAIN_SPREAD: f64 = 0.3;
const ACTION_GAIN_SPREAD: f64 = 1.0;
/// The target's shares in the models that carry a controller over from its source.
const STEPPING_STONES: [f64; 2] = [1.0 / 3.0, 2.0 / 3.0];
/// Each of those gets one in this many of the round's line searches.
const STONE_BUDGET_DIVISOR: usize = 5;

/// The default: builds on a source only for as long as that explains the target better than no source does.
///
/// Each round [adapts](metarl_pilco::gaussian_process::GaussianProcess::adapt) every source's model to the
/// target's transitions. Each state variable then takes whichever of those models and plain PILCO's has the
/// highest evidence. An adapted model's variance starts small and grows to the whole over the rounds, since early
/// searches would otherwise give the goal up, and never gather the data to reach it.
///
/// The search has plain PILCO's budget. It draws on the controller of the [trusted](Self::trusted_source) source,
/// except after an episode of under half the horizon: that counts as a crash, and the search starts afresh.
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
        let is_first_round = run.model().is_none();
        let model;
        (model, self.trusted) = most_likely_model(run, sources)?;
        let (mut line_searches, mut restarts) = (run.settings().line_searches, Vec::new());
        if has_crashed(run) {
            // From gains that are too high, searches stay among controllers that crash before they gather data.
            run.clear_controller();
        } else if let Some(source) = self.trusted.map(|index| &sources[index])
            && let Some(mut borrowed) = source.controller_for(run.problem()).cloned()
        {
            if is_first_round {
                line_searches -= carry_over(&mut borrowed, source, &model, run)?;
            }
            start_at_the_better(run, &borrowed, &model)?;
            // An early search may have left the source's solution for a worse one. Random restarts get every
            // other round, since the target may have a better one still.
            if run.trials().len().is_multiple_of(2) && run.controller() != Some(&borrowed) {
                restarts.push(borrowed);
            }
        }
        Ok(run.improve_within(&model, line_searches, &restarts)?)
    }
}

/// What best explains the target's transitions, and the source that most of its outputs build on.
fn most_likely_model(run: &mut Pilco, sources: &Sources) -> Result<(KernelModel, Option<usize>)> {
    let data = run.data()?;
    let plain = run.fit_model(data.clone(), None)?;
    let mut model = plain.posterior().clone();
    // An adaptation is exact, so it costs more than a run that has turned sparse allows.
    if plain.inducing_inputs().is_some() {
        return Ok((model, None));
    }
    // As in Akaike's criterion, the plain model pays for the length-scales that it fits without a prior.
    let mut highest = Vec::from_iter(plain.log_evidences()?.iter().map(|own| own - model.inputs() as f64));
    let mut lenders = vec![None; model.outputs()];

    let mut gain_spreads = DVector::repeat(model.inputs(), ACTION_GAIN_SPREAD);
    gain_spreads.rows_mut(0, run.problem().model_inputs.len()).fill(STATE_GAIN_SPREAD);
    // Episodes that were cut short count in full, so that crashes do not prolong the optimism.
    let steps = (run.trials().len() * run.problem().horizon) as f64;
    for (index, source) in sources.iter().enumerate() {
        let adapted = source.model().adapt(&data, &gain_spreads, &run.settings().fit)?;
        let hopeful =
            adapted.posterior.with_variance_times((steps / source.data().points() as f64).min(1.0))?;
        for (output, log_evidence) in adapted.log_evidences.iter().enumerate() {
            let log_posterior = log_evidence + source.prior().ln();
            if log_posterior > highest[output] {
                (highest[output], lenders[output]) = (log_posterior, Some(index));
                model = model.with_output_of(&hopeful, output)?;
            }
        }
    }
    let uses = |source| lenders.iter().filter(|&&lender| lender == Some(source)).count() as f64;
    Ok((model, best(lenders.iter().flatten().map(|&source| (uses(source), source)))))
}

fn has_crashed(run: &Pilco) -> bool {
    run.trials().last().is_some_and(|trial| 2 * trial.episode.actions.len() < run.problem().horizon)
}

/// Improves a source's `controller` on models that lead from that source's towards the `target` model, so that it
/// never fails outright and loses its way. Returns the line searches that it took.
fn carry_over(
    controller: &mut Controller,
    source: &Source,
    target: &KernelModel,
    run: &Pilco,
) -> Result<usize> {
    let settings = run.settings();
    let from = settings.planning_model(source.model().posterior())?.without_variance();
    let (to, mut spent) = (settings.planning_model(target)?, 0);
    for share in STEPPING_STONES {
        let stone = to.times(share)?.plus(&from.times(1.0 - share)?)?;
        let budget = settings.line_searches / STONE_BUDGET_DIVISOR;
        // A forecast that fails here only means that the controller stays as it is.
        if let Ok((plan, searches)) =
            Planner::new(run.problem(), &stone)?.descend(controller, settings, budget)
        {
            (*controller, spent) = (plan.controller, spent + searches);
        }
    }
    Ok(spent)
}

/// Gives `run` the `offered` controller if its forecast on `model` is better than that of its own.
fn start_at_the_better(run: &mut Pilco, offered: &Controller, model: &KernelModel) -> Result<()> {
    let model = run.settings().planning_model(model)?;
    let planner = Planner::new(run.problem(), &model)?;
    // A controller whose forecast fails is no start for a search.
    let score = |controller| Some((-planner.forecast(controller).ok()?.total_cost, controller));
    if let Some(start) = best(run.controller().into_iter().chain([offered]).filter_map(score)).cloned() {
        run.set_controller(start)?;
    }
    Ok(())
}
