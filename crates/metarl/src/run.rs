use std::path::{Path, PathBuf};

use metarl_core::{Seed, TaskDistribution, check};
use metarl_meta_learners::{Executor, MetaLearner, RunFolder, Stop, Trainer, UpdateRecord};

use crate::{Error, Overrides, PilcoRun, Result, Settings, config};

/// A training run that lives in a folder, and can be stopped and resumed at any time.
pub struct Run {
    path: PathBuf,
    settings: Settings,
    learner: Box<dyn MetaLearner>,
    family: Box<dyn TaskDistribution>,
    executor: Executor,
    /// Only the leader among several ranks has it.
    folder: Option<RunFolder>,
    updates: usize,
}

impl Run {
    /// Starts a run in `path`, which must not hold one already.
    pub fn create(path: impl AsRef<Path>, settings: Settings, executor: &Executor) -> Result<Self> {
        let run = Self::prepare(path.as_ref(), settings, executor)?;
        if run.folder.is_some() {
            Self::check_vacant(&run.path)?;
        }
        run.write_settings()?;
        Ok(run)
    }

    /// Opens the run in `path`. `updates` is a new total for it.
    pub fn resume(path: impl AsRef<Path>, updates: Option<usize>, executor: &Executor) -> Result<Self> {
        let total = Overrides::default().assign(updates.map(|updates| format!("outer.updates={updates}")))?;
        let mut run = Self::prepare(path.as_ref(), Self::read_settings(path.as_ref(), &total)?, executor)?;
        run.updates = run.trainer()?.updates();
        if let Some(total) = updates {
            let reason =
                format_args!("is the new total, so it cannot be under the {} already done", run.updates);
            check::require(total >= run.updates, "updates", reason)?;
            run.write_settings()?;
        }
        Ok(run)
    }

    /// Refuses a folder that holds any of a run's files.
    pub(crate) fn check_vacant(path: &Path) -> Result<()> {
        match RunFolder::FILES
            .iter()
            .chain(&[config::FILE, PilcoRun::STATE, PilcoRun::CONTROLLER])
            .find(|name| path.join(name).exists())
        {
            Some(name) => Err(Error::path(
                path,
                format_args!("it already holds a run's {name}: use `metarl resume`, or another folder"),
            )),
            None => Ok(()),
        }
    }

    /// Its folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The updates done so far.
    pub fn updates(&self) -> usize {
        self.updates
    }

    /// Trains to the end, saving every update and then telling `observer` of it.
    pub fn train(&mut self, mut observer: impl FnMut(&UpdateRecord)) -> Result<Stop> {
        let (executor, mut done) = (self.executor.clone(), self.updates);
        let stop = self.trainer()?.train(&executor, |record| {
            done = record.update;
            observer(record);
        });
        self.updates = done;
        let stop = stop?;
        // Other ranks may go on to read the folder, which the leader must have finished writing.
        executor.wait_for_all()?;
        Ok(stop)
    }

    pub(crate) fn read_settings(folder: &Path, overrides: &Overrides) -> Result<Settings> {
        let saved = config::read(folder)?;
        let method = saved
            .get("method")
            .ok()
            .flatten()
            .ok_or_else(|| Error::path(folder, "its settings name no meta-learning method"))?;
        Settings::resolve(method, &saved.then(overrides))
    }

    /// Whatever can be refused is refused before the folder is touched.
    fn prepare(path: &Path, settings: Settings, executor: &Executor) -> Result<Self> {
        let (learner, family) = (settings.meta_learner()?, settings.benchmark.family()?);
        let folder = executor.is_leader().then(|| RunFolder::lock(path)).transpose()?;
        Ok(Self {
            path: path.into(),
            settings,
            learner,
            family,
            executor: executor.clone(),
            folder,
            updates: 0,
        })
    }

    fn trainer(&mut self) -> Result<Trainer<'_>> {
        let mut trainer = Trainer::new(
            &mut *self.learner,
            &*self.family,
            self.settings.training,
            Seed(self.settings.seed),
        )?;
        if let Some(folder) = &self.folder {
            return Ok(trainer.save_in(folder)?);
        }
        if let Some(checkpoint) = RunFolder::checkpoint(&self.path)? {
            trainer.restore(&checkpoint)?;
        }
        Ok(trainer)
    }

    fn write_settings(&self) -> Result<()> {
        self.folder.as_ref().map_or(Ok(()), |folder| config::write(folder, &self.settings.to_table()?))
    }
}
