use metarl_pilco::{Controller, Pilco, Plan, Problem};
use serde::{Deserialize, Serialize};

use super::{best, improve_on_data};
use crate::{Error, Result, Source, Sources, Strategy};

/// Plain PILCO, which ignores the sources.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct NoTransfer;

impl Strategy for NoTransfer {
    fn improve(&mut self, run: &mut Pilco, _: &Sources) -> Result<Plan> {
        Ok(run.improve()?)
    }
}

/// Plain PILCO whose first fit starts at the sources' hyperparameters.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct HyperparameterTransfer;

impl Strategy for HyperparameterTransfer {
    fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
        improve_on_data(run, sources, run.data()?)
    }
}

/// Plain PILCO that starts with a source's controller, in the first episode too.
///
/// Of several sources, that with the highest prior runs the first episode, and that with the highest weight
/// then starts the first search.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PolicyTransfer;

impl Strategy for PolicyTransfer {
    fn begin(&mut self, run: &mut Pilco, sources: &Sources) -> Result<()> {
        let controller = favourite_controller(run.problem(), sources, sources.iter().map(Source::prior));
        Ok(run.set_controller(controller.ok_or(Error::NoController)?)?)
    }

    fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
        if run.model().is_none() {
            let controller = favourite_controller(run.problem(), sources, sources.weights(&run.data()?)?);
            run.set_controller(controller.ok_or(Error::NoController)?)?;
        }
        Ok(run.improve()?)
    }
}

/// The controller of the source with the highest weight, among those that have one for `problem`.
pub(super) fn favourite_controller(
    problem: &Problem,
    sources: &Sources,
    weights: impl IntoIterator<Item = f64>,
) -> Option<Controller> {
    let weighted = sources.iter().zip(weights);
    best(weighted.filter_map(|(source, weight)| Some((weight, source.controller_for(problem)?)))).cloned()
}
