use metarl_pilco::{Episode, Pilco};

use crate::{Error, Result};

/// Adds the episodes of `source` to `into`, a new run of the target's problem, in the target's variables.
///
/// `observation` and `action` turn one of the source's into one of the target's. They may reorder, rescale,
/// drop and combine values, and give a constant for one that the source lacks. The result is fit for
/// [`Source::new`](crate::Source::new). It has no controller, since a mapping need not have an inverse, but
/// [`Pilco::improve`] plans one from the mapped episodes alone.
pub fn map_run(
    source: &Pilco,
    mut into: Pilco,
    observation: impl Fn(&[f64]) -> Vec<f64>,
    action: impl Fn(&[f64]) -> Vec<f64>,
) -> Result<Pilco> {
    let episodes = source.trials().iter().map(|trial| &trial.episode);
    for episode in episodes.filter(|episode| !episode.actions.is_empty()) {
        let mapped = Episode {
            observations: episode.observations.iter().map(|values| observation(values)).collect(),
            actions: episode.actions.iter().map(|values| action(values)).collect(),
            rewards: Vec::new(),
        };
        into.add_episode(mapped).map_err(Error::Mapping)?;
    }
    Ok(into)
}
