use metarl_pilco::gaussian_process::{Data, GaussianProcess, KernelModel};
use metarl_pilco::{Pilco, Plan, Planner};
use serde::{Deserialize, Serialize};

use super::baselines::favourite_controller;
use super::best;
use crate::transitions::{join, select, shift};
use crate::{Filter, Result, Source, Sources, Strategy};

/// The default: builds on a source only for as long as that explains the target better than no source does.
///
/// Each round compares plain PILCO's model with, for each source, that source's mean plus a model of the
/// [difference](Source::difference). The highest marginal likelihood for the target's transitions decides what
/// to plan on. The search starts at whichever of the current controller and the sources' has the best
/// forecast, so it has the same budget as plain PILCO's.
///
/// A source's [prior](Source::prior) multiplies its likelihood, and plain PILCO's prior is 1. The source with
/// the highest prior also lends its controller for the first episode, unless the run has one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Auto {
    trusted: Option<usize>,
}

impl Auto {
    /// The index of the source that the latest round built on, if it built on any.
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
        let (trusted, model) = most_likely_model(run, sources)?;
        choose_start(run, sources, &model)?;
        let plan = run.improve_on(&model, &[])?;
        self.trusted = trusted;
        Ok(plan)
    }
}

/// The model that best explains the target's transitions, and the source that it builds on.
fn most_likely_model(run: &mut Pilco, sources: &Sources) -> Result<(Option<usize>, KernelModel)> {
    let data = run.data()?;
    let plain = run.fit_model(data.clone(), None)?;
    let (plain, mut highest) = (plain.posterior().clone(), plain.log_evidence()?);
    let mut trusted = None;
    for (index, source) in sources.iter().enumerate() {
        let difference = source.difference(&data, run.settings())?;
        let log_posterior = difference.log_evidence()? + source.prior().ln();
        if log_posterior > highest {
            (highest, trusted) = (log_posterior, Some((index, difference)));
        }
    }
    Ok(match trusted {
        Some((index, difference)) => (Some(index), build_on(&sources[index], difference.posterior(), &data)?),
        None => (None, plain),
    })
}

/// The `difference` plus a model of the dynamics that `source` and the `target` share.
///
/// The source's own model would stay wrong, or unsure, wherever only the target has been. So the shared model
/// also sees the target's transitions, less the difference. They replace the source's nearest ones.
fn build_on(source: &Source, difference: &KernelModel, target: &Data) -> Result<KernelModel> {
    let mut data = shift(target, -1.0, difference)?;
    let rows =
        Filter::Simple.select(source, target, source.data().points().saturating_sub(target.points()))?;
    if !rows.is_empty() {
        data = join(&data, &select(source.data(), &rows)?)?;
    }
    let model = source.model();
    let shared =
        GaussianProcess::new(data, model.hyperparameters().into(), model.inducing_inputs().cloned())?;
    Ok(shared.posterior().plus(difference)?)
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
