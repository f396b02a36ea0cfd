use std::ops::Range;
use std::path::{Path, PathBuf};

use metarl_core::check;
use metarl_transfer::strategies::NoTransfer;
use metarl_transfer::{Compliance, Method, Source, Sources, Transfer};
use serde::{Deserialize, Serialize};

use crate::config::{self, MAX_SEED};
use crate::pilco_run::{MAX_ROUNDS, read_config};
use crate::{Domain, Error, Overrides, PilcoRun, PilcoSettings, Result};

pub(super) const METHOD: &str = "transfer";
const MAX_SEEDS: u64 = 1000;

/// Everything that decides the result of a [`TransferRun`](super::TransferRun). It is saved as `config.toml`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TransferSettings {
    /// The names of the methods to compare with plain PILCO. The default is `auto`.
    pub methods: Vec<String>,
    /// How many seeds each method runs, counting up from the target's. The default is 5.
    pub seeds: u64,
    /// Folders of PILCO runs. If there are none, the domain's default system is learned first.
    pub sources: Vec<PathBuf>,
    /// The rounds of a source that is learned first. The default is 6.
    pub source_rounds: usize,
    /// Its seed. The default is 1000, so that it shares no noise with the target's runs.
    pub source_seed: u64,
    /// What weighs several sources against each other. The default is `model`.
    pub compliance: Compliance,
    /// The target, and how PILCO learns.
    #[serde(flatten)]
    pub target: PilcoSettings,
}

impl TransferSettings {
    /// The usual settings for one variant of a domain as the target, under `overrides`, checked.
    pub fn resolve(domain: Domain, target: Option<String>, overrides: &Overrides) -> Result<Self> {
        let base = Self {
            methods: vec![Method::default().to_string()],
            seeds: 5,
            sources: Vec::new(),
            source_rounds: 6,
            source_seed: 1000,
            compliance: Compliance::Model,
            target: PilcoSettings::usual(domain, target),
        };
        let settings: Self = overrides.apply(base.to_table()?, toml::Table::try_into)?;
        settings.check_ranges()?;
        Ok(settings)
    }

    /// Checks every setting, and that the sources can be read and suit the target and the methods.
    pub fn check(&self) -> Result<()> {
        self.check_ranges()?;
        if !self.sources.is_empty() {
            let (sources, (run, _)) = (self.read_sources(&self.sources)?, self.target.start()?);
            for method in self.compared()? {
                Transfer::new(run.clone(), sources.clone(), method)?;
            }
        }
        Ok(())
    }

    pub(super) fn check_ranges(&self) -> Result<()> {
        check::within("seeds", self.seeds, 1..=MAX_SEEDS)?;
        check::within("source_rounds", self.source_rounds, 1..=MAX_ROUNDS)?;
        check::within("source_seed", self.source_seed, 0..=MAX_SEED)?;
        check::within("seed", self.target.seed, 0..=MAX_SEED - self.seeds)?;
        self.compared()?;
        self.target.start()?;
        Ok(())
    }

    pub(super) fn read(folder: &Path) -> Result<Self> {
        let saved = read_config(folder)?;
        let domain = saved.get("domain")?.ok_or_else(|| Error::path(folder, "it holds no transfer run"))?;
        Self::resolve(domain, saved.get("variant")?, &saved)
    }

    pub(super) fn to_table(&self) -> Result<toml::Table> {
        config::of_method(self, METHOD)
    }

    /// Plain PILCO, and then each other method once.
    pub(super) fn compared(&self) -> Result<Vec<Method>> {
        let mut methods = vec![Method::None(NoTransfer)];
        for name in &self.methods {
            let method = name.parse()?;
            if !methods.contains(&method) {
                methods.push(method);
            }
        }
        Ok(methods)
    }

    pub(super) fn seed_range(&self) -> Range<u64> {
        self.target.seed..self.target.seed + self.seeds
    }

    /// The settings of a source that is learned first.
    pub(super) fn source(&self) -> PilcoSettings {
        PilcoSettings {
            variant: None,
            rounds: self.source_rounds,
            seed: self.source_seed,
            ..self.target.clone()
        }
    }

    pub(super) fn read_sources(&self, folders: &[PathBuf]) -> Result<Sources> {
        let read = |folder: &PathBuf| {
            let file = folder.join(PilcoRun::STATE);
            if !file.is_file() {
                let reason = "it is no source: name a folder of `metarl pilco`, or a transfer run's `source`";
                return Err(Error::path(folder, reason));
            }
            Ok(Source::load(file)?)
        };
        Ok(Sources::new(folders.iter().map(read).collect::<Result<_>>()?, self.compliance)?)
    }
}
