mod folder;
mod iteration;
mod record;
mod schedule;
mod settings;

use std::time::Instant;

use cpu_time::ProcessTime;
use metarl_core::statistics::mean;
use metarl_core::{Seed, Split, TaskDistribution, check};
use serde::{Deserialize, Serialize};

pub use self::folder::RunFolder;
pub use self::iteration::{Iteration, Lived};
use self::iteration::{RewardSizes, Summary};
pub use self::record::UpdateRecord;
use self::schedule::Schedule;
pub use self::settings::TrainerSettings;
use crate::{Archive, EvaluationSettings, Executor, MetaLearner, Result, evaluate};

/// Breaks ties between equal success rates.
const RETURN_WEIGHT: f64 = 1e-6;

/// Why training ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// All the updates are done.
    Finished,
    /// The best score stood for `patience` updates.
    OutOfPatience,
}

/// The trainer's own part of a checkpoint.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Progress {
    updates: usize,
    steps: usize,
    reward_sizes: RewardSizes,
    /// The scores of the latest training lifetimes.
    recent_scores: Vec<f64>,
    best_score: Option<f64>,
    /// The update that found the best score.
    best_update: usize,
}

/// The outer loop of every [`MetaLearner`]: it picks tasks, keeps the best model, saves and stops.
///
/// An update is a pure function of the checkpoint before it, so a resumed run equals an unbroken one.
pub struct Trainer<'a> {
    learner: &'a mut dyn MetaLearner,
    family: &'a dyn TaskDistribution,
    settings: TrainerSettings,
    seed: Seed,
    schedule: Schedule,
    progress: Progress,
    best: Archive,
    folder: Option<&'a RunFolder>,
}

impl<'a> Trainer<'a> {
    /// A trainer at the start of a run, which saves nothing.
    pub fn new(
        learner: &'a mut dyn MetaLearner,
        family: &'a dyn TaskDistribution,
        settings: TrainerSettings,
        seed: Seed,
    ) -> Result<Self> {
        settings.check()?;
        let tasks = family.tasks(Split::Train);
        check::require(!tasks.is_empty(), "benchmark", "has no training tasks")?;
        let can_validate = settings.validation_interval == 0 || !family.tasks(Split::Validation).is_empty();
        check::require(
            can_validate,
            "outer.validation_interval",
            "must be 0, since there are no validation tasks",
        )?;
        let (schedule, best) = (Schedule::new(tasks, seed.named("tasks")), learner.model()?);
        Ok(Self {
            learner,
            family,
            settings,
            seed,
            schedule,
            progress: Progress::default(),
            best,
            folder: None,
        })
    }

    /// Saves every update in `folder`, going on from the checkpoint there if there is one.
    pub fn save_in(mut self, folder: &'a RunFolder) -> Result<Self> {
        if let Some(checkpoint) = RunFolder::checkpoint(folder.path())? {
            self.restore(&checkpoint)?;
        }
        folder.truncate_metrics(self.progress.updates)?;
        folder.commit(&self.checkpoint()?, true)?;
        Ok(Self { folder: Some(folder), ..self })
    }

    /// The updates done so far.
    pub fn updates(&self) -> usize {
        self.progress.updates
    }

    /// The model with the best score so far, for [`MetaLearner::load_model`].
    pub fn best(&self) -> &Archive {
        &self.best
    }

    /// Everything that the run's future depends on.
    pub fn checkpoint(&self) -> Result<Archive> {
        Archive::default()
            .with_section("model", self.learner.model()?)
            .with_section("optimiser", self.learner.optimiser()?)
            .with_section("best", self.best.clone())
            .with_fact("progress", &self.progress)
    }

    /// Goes back, or forward, to a [`checkpoint`](Self::checkpoint).
    pub fn restore(&mut self, checkpoint: &Archive) -> Result<()> {
        self.learner.load_model(&checkpoint.section("model")?)?;
        self.learner.load_optimiser(&checkpoint.section("optimiser")?)?;
        (self.best, self.progress) = (checkpoint.section("best")?, checkpoint.fact("progress")?);
        Ok(())
    }

    /// Trains until it is time to stop, telling `observer` of each update once it is saved.
    ///
    /// After an error or an interruption, the meta-learner and the folder hold the last whole update.
    pub fn train(&mut self, executor: &Executor, mut observer: impl FnMut(&UpdateRecord)) -> Result<Stop> {
        let mut last_good = self.checkpoint()?;
        while self.progress.updates < self.settings.updates {
            if (1..=self.progress.updates - self.progress.best_update).contains(&self.settings.patience) {
                return Ok(Stop::OutOfPatience);
            }
            let record = match self.update(executor) {
                Ok(record) => record,
                Err(error) => return self.restore(&last_good).and(Err(error)),
            };
            last_good = self.checkpoint()?;
            if let Some(folder) = self.folder {
                folder.append_metrics(&record)?;
                folder.commit(&last_good, self.progress.best_update == record.update)?;
            }
            observer(&record);
        }
        Ok(Stop::Finished)
    }

    fn update(&mut self, executor: &Executor) -> Result<UpdateRecord> {
        let (start, cpu_start, model) = (Instant::now(), ProcessTime::now(), self.learner.model()?);
        let TrainerSettings { lifetimes, group_size, .. } = self.settings;
        let tasks = self.schedule.tasks(self.progress.updates, lifetimes / group_size);
        let mut iteration = Iteration {
            family: self.family,
            settings: &self.settings,
            executor,
            tasks: tasks.into_iter().flat_map(|task| std::iter::repeat_n(task, group_size)).collect(),
            number: self.progress.updates,
            seed: self.seed.named("updates").child(self.progress.updates),
            reward_sizes: self.progress.reward_sizes.clone(),
            summaries: Vec::new(),
        };
        let metrics = self.learner.update(&mut iteration)?;
        let Iteration { reward_sizes, summaries, .. } = iteration;
        self.progress.updates += 1;
        self.progress.steps += summaries.iter().map(|summary| summary.steps).sum::<usize>();
        self.progress.reward_sizes = reward_sizes;

        let scored = match self.settings.validation_interval {
            0 => (self.settings.score_lifetimes > 0).then(|| (self.training_score(&summaries), model)),
            interval if self.progress.updates.is_multiple_of(interval) => {
                Some((self.validation_score(executor)?, self.learner.model()?))
            }
            _ => None,
        };
        let score = scored.as_ref().map(|(score, _)| *score);
        match scored {
            Some((score, model)) if self.progress.best_score.is_none_or(|best| score > best) => {
                (self.best, self.progress.best_score, self.progress.best_update) =
                    (model, Some(score), self.progress.updates);
            }
            // Until something has been scored, the latest model is the best guess.
            None if self.progress.best_score.is_none() => {
                (self.best, self.progress.best_update) = (self.learner.model()?, self.progress.updates);
            }
            _ => {}
        }
        let average = |figure: fn(&Summary) -> f64| mean(summaries.iter().map(figure));
        Ok(UpdateRecord {
            update: self.progress.updates,
            steps: self.progress.steps,
            first_success: average(|summary| summary.first_success),
            success: average(|summary| summary.success),
            shaped_return: average(|summary| summary.shaped_return),
            score,
            best_score: self.progress.best_score,
            metrics,
            seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: cpu_start.elapsed().as_secs_f64(),
        })
    }

    fn training_score(&mut self, summaries: &[Summary]) -> f64 {
        let recent = &mut self.progress.recent_scores;
        recent
            .extend(summaries.iter().map(|summary| summary.success + RETURN_WEIGHT * summary.shaped_return));
        recent.drain(..recent.len().saturating_sub(self.settings.score_lifetimes));
        mean(recent.iter().copied())
    }

    /// Every validation uses the same seeds, so that its scores differ by the weights alone.
    fn validation_score(&self, executor: &Executor) -> Result<f64> {
        let settings = EvaluationSettings {
            split: Split::Validation,
            seed: self.seed.named("selection"),
            ..Default::default()
        };
        Ok(evaluate(self.learner, self.family, &settings, executor, &|_, _, _| {})?.sampled.success)
    }
}
