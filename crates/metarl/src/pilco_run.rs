use std::io::Write;
use std::path::Path;

use metarl_core::{Environment, check};
use metarl_envs_control::Rotorcraft;
use metarl_meta_learners::{RunFolder, write_atomically};
use metarl_pilco::{Pilco, Trial};
use serde::{Deserialize, Serialize};

use crate::config::{self, MAX_SEED};
use crate::{Domain, Error, Overrides, Result, Run};

const METHOD: &str = "pilco";
pub(crate) const MAX_ROUNDS: usize = 1000;

/// Everything that decides the result of a [`PilcoRun`]. It is saved as `config.toml`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PilcoSettings {
    /// The family of systems.
    pub domain: Domain,
    /// Which of them, if not the default one.
    pub variant: Option<String>,
    /// Rounds of learning, after the random episode.
    pub rounds: usize,
    /// Seeds the episodes and the searches.
    pub seed: u64,
    /// How PILCO learns.
    #[serde(flatten)]
    pub pilco: metarl_pilco::Settings,
}

impl PilcoSettings {
    /// The domain's own settings under `overrides`, checked.
    pub fn resolve(domain: Domain, variant: Option<String>, overrides: &Overrides) -> Result<Self> {
        let settings: Self =
            overrides.apply(Self::usual(domain, variant).to_table()?, toml::Table::try_into)?;
        settings.start()?;
        Ok(settings)
    }

    pub(crate) fn usual(domain: Domain, variant: Option<String>) -> Self {
        Self { domain, variant, rounds: domain.rounds(), seed: 0, pilco: domain.settings() }
    }

    pub(crate) fn check_not_under(&self, done: usize) -> Result<()> {
        Ok(check::require(
            self.rounds >= done,
            "rounds",
            format_args!("cannot be under the {done} already done"),
        )?)
    }

    fn to_table(&self) -> Result<toml::Table> {
        config::of_method(self, METHOD)
    }

    pub(crate) fn start(&self) -> Result<(Pilco, Box<dyn Environment>)> {
        check::within("rounds", self.rounds, 1..=MAX_ROUNDS)?;
        check::within("seed", self.seed, 0..=MAX_SEED)?;
        let environment = self.domain.environment(self.variant.as_deref())?;
        Ok((Pilco::new(self.domain.problem(), self.pilco.clone(), self.seed)?, environment))
    }
}

/// The saved settings of a PILCO or transfer run, in today's terms.
pub(crate) fn read_config(folder: &Path) -> Result<Overrides> {
    let saved = config::read(folder)?;
    if saved.get::<f64>("compression")?.is_some() {
        return Ok(saved);
    }
    // The versions without that key planned exactly, and their helicopter is now called the trainer.
    let is_helicopter = |name: String| name.parse().ok() == Some(Rotorcraft::Helicopter);
    let renamed = saved.get("variant")?.is_some_and(is_helicopter).then_some("variant=trainer");
    saved.assign(["compression=0", "linear_correlations=false"].into_iter().chain(renamed))
}

/// PILCO on a named domain, in a folder. It is saved after every round, and can be resumed at any time.
pub struct PilcoRun {
    settings: PilcoSettings,
    pilco: Pilco,
    environment: Box<dyn Environment>,
    folder: RunFolder,
}

impl PilcoRun {
    /// The whole state, for [`Pilco::load`].
    pub const STATE: &str = "pilco.json";
    /// The latest controller, for [`Controller::load`](metarl_pilco::Controller::load).
    pub const CONTROLLER: &str = "controller.json";

    /// Starts a run in `path`, which must not hold one already.
    pub fn create(path: impl AsRef<Path>, settings: PilcoSettings) -> Result<Self> {
        let (pilco, environment) = settings.start()?;
        let run = Self { settings, pilco, environment, folder: RunFolder::lock(path.as_ref())? };
        Run::check_vacant(path.as_ref())?;
        config::write(&run.folder, &run.settings.to_table()?)?;
        Ok(run)
    }

    /// Opens the run in `path`. `rounds` is a new total for it.
    pub fn resume(path: impl AsRef<Path>, rounds: Option<usize>) -> Result<Self> {
        let path = path.as_ref();
        let mut settings = Self::read_settings(path)?;
        settings.rounds = rounds.unwrap_or(settings.rounds);
        let ((fresh, environment), folder) = (settings.start()?, RunFolder::lock(path)?);
        let started = [Self::STATE, RunFolder::METRICS].iter().any(|name| path.join(name).exists());
        let pilco = if started { Pilco::load(path.join(Self::STATE))? } else { fresh };
        let done = pilco.trials().len().saturating_sub(1);
        settings.check_not_under(done)?;
        if rounds.is_some() {
            config::write(&folder, &settings.to_table()?)?;
        }
        Ok(Self { settings, pilco, environment, folder })
    }

    /// Whether `path` is the folder of a PILCO run.
    pub fn is_in(path: &Path) -> Result<bool> {
        config::names_method(path, METHOD)
    }

    /// The settings of the run in `path`.
    pub fn read_settings(path: &Path) -> Result<PilcoSettings> {
        let saved = read_config(path)?;
        let domain = saved.get("domain")?.ok_or_else(|| Error::path(path, "it holds no PILCO run"))?;
        PilcoSettings::resolve(domain, saved.get("variant")?, &saved)
    }

    /// Its folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Its settings.
    pub fn settings(&self) -> &PilcoSettings {
        &self.settings
    }

    /// The learner, with its episodes, model and controller so far.
    pub fn pilco(&self) -> &Pilco {
        &self.pilco
    }

    /// Runs the remaining rounds, saving each and then telling `observer` of it.
    pub fn learn(&mut self, mut observer: impl FnMut(&Trial)) -> Result<()> {
        while self.pilco.trials().len() <= self.settings.rounds {
            let trial = self.pilco.round(&mut self.environment)?.clone();
            self.save()?;
            observer(&trial);
        }
        // A run that was killed between two of its last files is mended here.
        self.save()
    }

    fn save(&self) -> Result<()> {
        self.pilco.save(self.path().join(Self::STATE))?;
        if let Some(controller) = self.pilco.controller() {
            controller.save(self.path().join(Self::CONTROLLER))?;
        }
        Ok(write_atomically(&self.path().join(RunFolder::METRICS), |file| {
            writeln!(file, "episode,return")?;
            self.pilco
                .returns()
                .iter()
                .enumerate()
                .try_for_each(|(episode, total)| writeln!(file, "{episode},{total}"))
        })?)
    }
}
