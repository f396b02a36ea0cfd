//! Choosing between the sources' adapted models and plain PILCO's.

use metarl_pilco::Pilco;
use metarl_pilco::gaussian_process::KernelModel;
use nalgebra::DVector;

use crate::strategies::best;
use crate::{Result, Sources};

/// The prior standard deviations of an input's log gain. Similar systems differ most in their actuators' strength.
const STATE_GAIN_SPREAD: f64 = 0.3;
const ACTION_GAIN_SPREAD: f64 = 1.0;
/// Adapting takes time in the cube of the target's transitions, and gains little once it has this many and more than
/// the source.
const AMPLE_POINTS: usize = 400;

/// What best explains the target's transitions, and the source that most of its outputs build on.
pub(super) fn most_likely(run: &mut Pilco, sources: &Sources) -> Result<(KernelModel, Option<usize>)> {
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
        if data.points() > AMPLE_POINTS.max(source.data().points()) {
            continue;
        }
        let adapted = source.model().adapt(&data, &gain_spreads, &run.settings().fit)?;
        let share = (steps / source.data().points() as f64).min(1.0);
        let hopeful = adapted.posterior.with_variance_times(share)?;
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
