//! Evaluating with a progress bar, and printing scores side by side.

use std::collections::BTreeMap;

use metarl::{Method, Model};
use metarl_core::Task;
use metarl_meta_learners::{Evaluation, EvaluationSettings, Executor, Lifetime, Score};

use super::failure::Result;
use super::output;
use super::progress::Progress;

pub fn lifetime_count(model: &Model, tasks: &EvaluationSettings) -> Result<usize> {
    Ok(tasks.select(model.family())?.len() * tasks.runs)
}

pub fn measure(
    model: &Model,
    tasks: &EvaluationSettings,
    executor: &Executor,
    observer: &(dyn Fn(usize, &Task, Lifetime) + Sync),
) -> Result<Evaluation> {
    let count = executor.share(lifetime_count(model, tasks)?).len();
    let progress = Progress::new(format!("evaluating {}", model.settings().method.name()), 0, count);
    Ok(model.evaluate(tasks, executor, &|index, task, lifetime| {
        observer(index, task, lifetime);
        progress.advance("");
    })?)
}

/// Both baselines, on the same lifetimes as `model` but under no control.
pub fn measure_baselines(
    model: &Model,
    tasks: &EvaluationSettings,
    executor: &Executor,
) -> Result<BTreeMap<Method, Evaluation>> {
    let tasks = EvaluationSettings { control: None, ..*tasks };
    let baselines = model.settings().baselines()?.into_iter();
    baselines
        .map(|settings| {
            Ok((
                settings.method.name(),
                measure(&Model::baseline(settings)?, &tasks, executor, &|_, _, _| {})?,
            ))
        })
        .collect()
}

#[derive(serde::Serialize)]
pub struct Scores {
    #[serde(flatten)]
    pub own: Evaluation,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub baselines: BTreeMap<Method, Evaluation>,
}

impl Scores {
    pub fn print(&self, model: &Model, tasks: &EvaluationSettings) -> Result<()> {
        let (Self { own, baselines }, settings) = (self, model.settings());
        let learner = settings
            .method
            .learner()
            .map(|learner| format!(", learner {}", learner.algorithm()))
            .unwrap_or_default();
        let control = tasks.control.map(|control| format!(", control {control}")).unwrap_or_default();
        output::line(format_args!(
            "{} success on {}: {} lifetimes, {} steps of adaptation{learner}{control}; 95% intervals",
            tasks.split, settings.benchmark.name, own.lifetimes, own.adaptation_steps
        ))?;
        let row = |name: &str, [before, sampled, mean]: [String; 3]| {
            output::line(format_args!("{name:<28}{before:<20}{sampled:<20}{mean}"))
        };
        let cell = |Score { success, interval: [low, high], .. }: &Score| {
            format!("{success:.2} [{low:.2}, {high:.2}]")
        };
        row("", ["before", "after, sampled", "after, mean action"].map(Into::into))?;
        for (method, scores) in [(settings.method.name(), own)]
            .into_iter()
            .chain(baselines.iter().map(|(method, scores)| (*method, scores)))
        {
            let columns = [&scores.before, &scores.sampled, &scores.mean_action];
            row(method.name(), columns.map(cell))?;
            for problem in scores.sampled.problems.keys().filter(|_| scores.sampled.problems.len() > 1) {
                row(&format!("  {problem}"), columns.map(|score| format!("{:.2}", score.problems[problem])))?;
            }
        }
        Ok(())
    }
}
