//! Transfer methods side by side on one target, in a folder.

mod results;
mod settings;

use std::io::Write;
use std::path::{Path, PathBuf};

use metarl_meta_learners::{EvaluationSettings, RunFolder, write_atomically};
use metarl_pilco::{Trial, storage};
use metarl_transfer::{Method, Sources, Transfer};
use rayon::prelude::*;

pub use self::results::TransferResults;
pub use self::settings::TransferSettings;
use crate::{PilcoRun, PilcoSettings, Report, Result, Run, config};

/// The folder of a source that is learned first.
const SOURCE: &str = "source";
/// A copy of the sources, so that the run does not depend on their folders.
const SOURCES: &str = "sources.json";

/// A [`Transfer`] for each method and seed. Each is saved after every round, so it can resume at any time.
pub struct TransferRun {
    settings: TransferSettings,
    folder: RunFolder,
}

impl TransferRun {
    /// The page with the table and the learning curves.
    pub const REPORT: &str = "report.html";

    /// Starts a run in `path`, which must not hold one already.
    pub fn create(path: impl AsRef<Path>, settings: TransferSettings) -> Result<Self> {
        settings.check()?;
        let run = Self { settings, folder: RunFolder::lock(path.as_ref())? };
        Run::check_vacant(run.path())?;
        Run::check_vacant(&run.path().join(SOURCE))?;
        config::write(&run.folder, &run.settings.to_table()?)?;
        Ok(run)
    }

    /// Opens the run in `path`. `rounds` is a new total for it.
    pub fn resume(path: impl AsRef<Path>, rounds: Option<usize>) -> Result<Self> {
        let settings = TransferSettings::read(path.as_ref())?;
        let mut run = Self { settings, folder: RunFolder::lock(path.as_ref())? };
        if let Some(rounds) = rounds {
            run.settings.target.rounds = rounds;
            run.settings.check_ranges()?;
            let longest = run.episodes()?.into_iter().max().unwrap_or(0);
            run.settings.target.check_not_under(longest.saturating_sub(1))?;
            config::write(&run.folder, &run.settings.to_table()?)?;
        }
        Ok(run)
    }

    /// Whether `path` is the folder of a transfer run.
    pub fn is_in(path: &Path) -> Result<bool> {
        config::names_method(path, settings::METHOD)
    }

    /// Its folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Its settings.
    pub fn settings(&self) -> &TransferSettings {
        &self.settings
    }

    /// The episodes done so far on the target, for each method and seed.
    pub fn episodes(&self) -> Result<Vec<usize>> {
        let done = |(method, seed): (Method, u64)| {
            Ok(load(self.path(), &method, seed)?.map_or(0, |transfer| transfer.run().trials().len()))
        };
        self.jobs()?.into_iter().map(done).collect()
    }

    /// The run that learns the source, if that is still to be done. [`learn`](Self::learn) finishes it.
    pub fn pending_source(&self) -> Result<Option<PilcoRun>> {
        if !self.settings.sources.is_empty() || self.path().join(SOURCES).exists() {
            return Ok(None);
        }
        let folder = self.path().join(SOURCE);
        Ok(Some(if folder.join(config::FILE).exists() {
            PilcoRun::resume(folder, None)?
        } else {
            PilcoRun::create(folder, self.settings.source())?
        }))
    }

    /// Runs what remains, methods and seeds in parallel, and tells `observer` of each saved episode.
    pub fn learn(&self, observer: impl Fn(&Method, &Trial) + Sync) -> Result<TransferResults> {
        let sources = self.sources()?;
        self.jobs()?.into_par_iter().with_max_len(1).try_for_each(|(method, seed)| -> Result<()> {
            let (fresh, mut environment) = PilcoSettings { seed, ..self.settings.target.clone() }.start()?;
            let mut transfer = match load(self.path(), &method, seed)? {
                Some(saved) => saved,
                None => Transfer::new(fresh, sources.clone(), method.clone())?,
            };
            while transfer.run().trials().len() <= self.settings.target.rounds {
                let trial = transfer.round(&mut environment)?.clone();
                transfer.save(file(self.path(), &method, seed))?;
                observer(&method, &trial);
            }
            Ok(())
        })?;
        let results = TransferResults::read(self.path())?;
        self.write(&results)?;
        Ok(results)
    }

    fn jobs(&self) -> Result<Vec<(Method, u64)>> {
        let with_seeds = |method: Method| self.settings.seed_range().map(move |seed| (method.clone(), seed));
        Ok(self.settings.compared()?.into_iter().flat_map(with_seeds).collect())
    }

    fn sources(&self) -> Result<Sources> {
        let copy = self.path().join(SOURCES);
        if copy.exists() {
            return Ok(storage::load(&copy)?);
        }
        let mut folders = self.settings.sources.clone();
        if let Some(mut source) = self.pending_source()? {
            source.learn(|_| {})?;
            folders.push(source.path().into());
        }
        let sources = self.settings.read_sources(&folders)?;
        storage::save(&sources, &copy)?;
        Ok(sources)
    }

    fn write(&self, results: &TransferResults) -> Result<()> {
        write_atomically(&self.path().join(RunFolder::METRICS), |file| {
            writeln!(file, "method,seed,episode,return")?;
            for ((method, _), curves) in results.methods.iter().zip(&results.returns) {
                for (seed, curve) in self.settings.seed_range().zip(curves) {
                    for (episode, total) in curve.iter().enumerate() {
                        writeln!(file, "{method},{seed},{episode},{total}")?;
                    }
                }
            }
            Ok(())
        })?;
        let mut report = Report::new(EvaluationSettings::default());
        report.add_transfer(results.clone());
        report.save(self.path().join(Self::REPORT))
    }
}

fn file(folder: &Path, method: &Method, seed: u64) -> PathBuf {
    folder.join(format!("{method}-seed-{seed}.json").replace(':', "-"))
}

/// The run of one method and seed, if it has begun.
fn load(folder: &Path, method: &Method, seed: u64) -> Result<Option<Transfer>> {
    let file = file(folder, method, seed);
    Ok(file.exists().then(|| Transfer::load(file)).transpose()?)
}
