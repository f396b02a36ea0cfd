mod model;
mod search;

use metarl_pilco::gaussian_process::KernelModel;
use metarl_pilco::{Controller, Pilco, Plan};
use serde::{Deserialize, Serialize};

use self::search::Search;
use super::baselines::favourite_controller;
use crate::{Result, Source, Sources, Strategy};

/// The rounds in which a challenger is sought. Each takes about twice as long for it.
const CHALLENGED_ROUNDS: usize = 4;
/// The share of the highest cost that a challenger must promise to save, since its way is the less tried.
const CHALLENGER_MARGIN: f64 = 0.04;
/// After a crash, the inputs may stray this many of the source's spreads. Each whole episode doubles that.
const CAUTIOUS_REACH: f64 = 6.0;
/// Caution ends when the target's transitions would fill this many episodes.
const CAUTIOUS_EPISODES: usize = 4;

/// The default: builds on a source only for as long as that explains the target better than no source does.
///
/// Each round [adapts](metarl_pilco::gaussian_process::GaussianProcess::adapt) every source's model to the
/// target's transitions. Each state variable then takes whichever of those models and plain PILCO's has the
/// highest evidence. An adapted model's variance starts small and grows to the whole over the rounds, since early
/// searches would otherwise give the goal up, and never gather the data to reach it.
///
/// The search starts from the controller of the [trusted](Self::trusted_source) source, with plain PILCO's budget.
/// The first four rounds spend as much again on variants of it. An episode under the horizon counts as a crash: while
/// data is scarce, the next plans then keep near the range of the source's data.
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
        (model, self.trusted) = model::most_likely(run, sources)?;
        if let Some(index) = self.trusted {
            // An adapted model is unbounded, so its forecasts can diverge where those of the plain one cannot.
            if let Ok(plan) = improve_from(&sources[index], run, &model, is_first_round) {
                return Ok(plan);
            }
            self.trusted = None;
            return Ok(run.improve()?);
        }
        Ok(run.improve_on(&model, &[])?)
    }
}

/// Searches on `model` with the help of the trusted `source`.
fn improve_from(source: &Source, run: &mut Pilco, model: &KernelModel, is_first_round: bool) -> Result<Plan> {
    let (problem, settings, round) = (&run.problem().clone(), &run.settings().clone(), run.trials().len());
    let search = Search { problem, settings, source, model: settings.planning_model(model)? };
    let mut rng = run.seed().named("auto").child(round).rng();
    if let Some(reach) = cautious_reach(run)
        && let Some(controller) = search.cautious(reach, run.controller(), &mut rng)?
    {
        return adopt(run, controller, model);
    }

    let (borrowed, spent) = match source.controller_for(problem).cloned() {
        Some(borrowed) if is_first_round => {
            search.carry_over(borrowed).map(|(own, spent)| (Some(own), spent))?
        }
        borrowed => (borrowed, 0),
    };
    if let Some(start) = search.best_of(run.controller().cloned().into_iter().chain(borrowed))? {
        run.set_controller(start)?;
    }
    let plan = run.improve_within(model, settings.line_searches - spent)?;
    if round <= CHALLENGED_ROUNDS
        && let Some(challenger) = search.challenger(&mut rng)?
        && challenger.forecast.total_cost + CHALLENGER_MARGIN * problem.highest_cost()
            < plan.forecast.total_cost
    {
        return adopt(run, challenger.controller, model);
    }
    Ok(plan)
}

/// How far the next episode may stray, if one was cut short and the target's data is still scarce.
fn cautious_reach(run: &Pilco) -> Option<f64> {
    let (horizon, lengths) =
        (run.problem().horizon, run.trials().iter().map(|trial| trial.episode.actions.len()));
    let whole = lengths.clone().filter(|&steps| steps >= horizon).count();
    let is_cautious = whole < run.trials().len() && lengths.sum::<usize>() < CAUTIOUS_EPISODES * horizon;
    is_cautious.then(|| CAUTIOUS_REACH * 2f64.powi(whole as i32))
}

/// Gives `run` a controller as it is, with its forecast on `model`.
fn adopt(run: &mut Pilco, controller: Controller, model: &KernelModel) -> Result<Plan> {
    run.set_controller(controller)?;
    Ok(run.improve_within(model, 0)?)
}
