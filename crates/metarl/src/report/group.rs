//! What a report keeps of each run, and of runs that differ only by their seeds.

use std::path::Path;

use metarl_core::statistics::{bootstrap_interval, interquartile_mean, mean, resample};
use metarl_meta_learners::{Evaluation, Lifetime, RunFolder, Score};
use serde::Deserialize;

use crate::{Error, Result, Settings};

/// The columns of `metrics.csv` that a report draws.
#[derive(Deserialize)]
pub(super) struct TrainingPoint {
    pub(super) steps: f64,
    pub(super) success: f64,
    pub(super) shaped_return: f64,
}

pub(super) fn read_training(folder: &Path) -> Result<Vec<TrainingPoint>> {
    let path = folder.join(RunFolder::METRICS);
    let rows = csv::Reader::from_path(&path).and_then(|mut reader| reader.deserialize().collect());
    rows.map_err(|error| Error::path(&path, error))
}

/// The signal and the shaped reward along the last whole episode of a lifetime's adaptation.
pub(super) fn last_taught_episode(lifetime: &Lifetime) -> Vec<[f32; 2]> {
    let steps = lifetime.adaptation.iter().flat_map(|batch| {
        batch.feedback.iter().zip(&batch.outcome.shaped_rewards).zip(batch.trajectory.ends())
    });
    let steps: Vec<_> = steps.map(|((&signal, &shaped), end)| ([signal, shaped], end.is_some())).collect();
    let whole =
        steps.split_inclusive(|(_, ended)| *ended).rfind(|episode| episode.iter().any(|(_, ended)| *ended));
    whole.unwrap_or(&steps).iter().map(|(values, _)| *values).collect()
}

pub(super) struct Member {
    /// Empty for a baseline.
    pub(super) folder: String,
    pub(super) training: Vec<TrainingPoint>,
    pub(super) evaluation: Evaluation,
}

/// Runs with the same settings, but for their seeds.
pub(super) struct Group {
    pub(super) settings: Settings,
    pub(super) members: Vec<Member>,
    /// From the first member, if the method learns a signal.
    pub(super) episode: Vec<[f32; 2]>,
}

impl Group {
    pub(super) fn label(&self) -> String {
        let learner = self.settings.method.learner().map(|learner| format!(" ({})", learner.algorithm()));
        let folders = match self.members.as_slice() {
            [first, ..] if first.folder.is_empty() => String::new(),
            [only] => format!(": {}", only.folder),
            [first, rest @ ..] => format!(": {} and {} more", first.folder, rest.len()),
            [] => String::new(),
        };
        format!(
            "{}{} on {}{folders}",
            self.settings.method.name(),
            learner.unwrap_or_default(),
            self.settings.benchmark.name
        )
    }

    pub(super) fn mean(&self, figure: impl Fn(&Evaluation) -> f64) -> f64 {
        mean(self.members.iter().map(|member| figure(&member.evaluation)))
    }

    /// The mean and the interquartile mean of the tasks' scores, each with a 95% interval from
    /// resampling the runs and then each run's tasks.
    pub(super) fn summaries(&self, score: fn(&Evaluation) -> &Score) -> [(f64, [f64; 2]); 2] {
        let runs: Vec<&[f64]> =
            self.members.iter().map(|member| &score(&member.evaluation).tasks[..]).collect();
        let statistics: [fn(&[f64]) -> f64; 2] = [|scores| mean(scores.iter().copied()), interquartile_mean];
        statistics.map(|statistic| {
            let interval = bootstrap_interval(|rng| {
                let mut scores = Vec::new();
                for run in resample(&runs, rng).copied().collect::<Vec<_>>() {
                    scores.extend(resample(run, rng));
                }
                statistic(&scores)
            });
            (statistic(&runs.concat()), interval)
        })
    }
}
