use std::path::Path;

use metarl_core::Environment;
use metarl_pilco::storage::{self, Version};
use metarl_pilco::{Episode, Pilco, Plan, Trial};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Method, Result, Sources, Strategy};

/// A learning run on the target that draws on sources. It steps, saves and resumes as [`Pilco`] does.
///
/// Runs with the same seed meet the same start states and noise, so strategies can be compared in pairs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Transfer<S = Method> {
    version: Version<1>,
    strategy: S,
    sources: Sources,
    run: Pilco,
}

impl<S: Strategy> Transfer<S> {
    /// Takes over `run`, which is usually new. Every source must have the variables of its problem.
    pub fn new(mut run: Pilco, sources: impl Into<Sources>, mut strategy: S) -> Result<Self> {
        let sources = sources.into();
        sources.iter().try_for_each(|source| source.check_suits(run.problem()))?;
        strategy.begin(&mut run, &sources)?;
        Ok(Self { version: Version, strategy, sources, run })
    }

    /// Improves the controller if the target has given data, and runs one episode.
    pub fn round(&mut self, environment: &mut dyn Environment) -> Result<&Trial> {
        if self.run.has_data() {
            self.improve()?;
        }
        self.run_episode(environment)
    }

    /// Optimises the controller, from the target's transitions and the sources.
    pub fn improve(&mut self) -> Result<Plan> {
        self.strategy.improve(&mut self.run, &self.sources)
    }

    /// Runs and records one episode with the controller, or with random actions if there is none.
    pub fn run_episode(&mut self, environment: &mut dyn Environment) -> Result<&Trial> {
        Ok(self.run.run_episode(environment)?)
    }

    /// Records an episode that was run elsewhere.
    pub fn add_episode(&mut self, episode: Episode) -> Result<&Trial> {
        Ok(self.run.add_episode(episode)?)
    }

    /// The run on the target, with its trials, returns and controller. It can be a source in turn.
    pub fn run(&self) -> &Pilco {
        &self.run
    }

    /// The sources.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The strategy, as the rounds so far have left it.
    pub fn strategy(&self) -> &S {
        &self.strategy
    }
}

impl<S: Serialize + DeserializeOwned> Transfer<S> {
    /// Writes the whole run, sources included, to a JSON file. An interrupted save leaves the old file whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(storage::save(self, path.as_ref())?)
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(storage::load(path.as_ref())?)
    }
}
