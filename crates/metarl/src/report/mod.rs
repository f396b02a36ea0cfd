//! One self-contained HTML page about one or many runs.

mod chart;
mod group;
mod meta_learning;
mod page;
mod pilco;
mod transfer;

use std::io::Write;
use std::path::Path;

use metarl_meta_learners::{Evaluation, EvaluationSettings, Purpose, write_atomically};

use self::group::{Group, Member};
use crate::{MethodSettings, Model, Result, TransferResults};

/// Training curves, adaptation curves, scores and signals, side by side.
///
/// Runs whose settings differ only in their seeds, or in how long they ran, count as one method.
pub struct Report {
    tasks: EvaluationSettings,
    groups: Vec<Group>,
    pilco_runs: Vec<pilco::Entry>,
    transfers: Vec<TransferResults>,
}

impl Report {
    /// An empty report, for evaluations that were all run with `tasks`.
    pub fn new(tasks: EvaluationSettings) -> Self {
        Self { tasks, groups: Vec::new(), pilco_runs: Vec::new(), transfers: Vec::new() }
    }

    /// Adds a model with its evaluation, and the `folder` that it came from unless it is a baseline.
    pub fn add(&mut self, model: &Model, evaluation: Evaluation, folder: Option<&Path>) -> Result<()> {
        let training = folder.map(group::read_training).transpose()?.unwrap_or_default();
        let member = Member {
            folder: folder.map(|folder| folder.display().to_string()).unwrap_or_default(),
            training,
            evaluation,
        };
        let mut settings = model.settings().clone();
        (settings.seed, settings.benchmark.seed, settings.test_runs, settings.training.updates) =
            Default::default();
        match self.groups.iter_mut().find(|group| group.settings == settings) {
            Some(group) => group.members.push(member),
            None => self.groups.push(Group {
                settings,
                members: vec![member],
                episode: self.taught_episode(model)?,
            }),
        }
        Ok(())
    }

    /// Adds the PILCO run in `folder`: its returns, and its last forecast beside what happened.
    pub fn add_pilco(&mut self, folder: &Path) -> Result<()> {
        self.pilco_runs.push(pilco::Entry::read(folder)?);
        Ok(())
    }

    /// Adds a comparison of transfer methods: its table, and its learning curves with their intervals.
    pub fn add_transfer(&mut self, results: TransferResults) {
        self.transfers.push(results);
    }

    /// Writes the page.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut sections = Vec::new();
        if !self.groups.is_empty() {
            sections.extend(self.meta_learning_sections()?);
        }
        if !self.pilco_runs.is_empty() {
            sections.extend(pilco::sections(&self.pilco_runs)?);
        }
        for results in &self.transfers {
            sections.push(transfer::section(results)?);
        }
        let html = page::render(sections)?;
        Ok(write_atomically(path.as_ref(), |file| file.write_all(html.as_bytes()))?)
    }

    fn taught_episode(&self, model: &Model) -> Result<Vec<[f32; 2]>> {
        if !matches!(
            model.settings().method,
            MethodSettings::IntrinsicReward(_)
                | MethodSettings::LearnedAdvantage(_)
                | MethodSettings::InitAndSignal { .. }
        ) {
            return Ok(Vec::new());
        }
        let family = model.family();
        let mut environment = family.build(&self.tasks.select(family)?[0].1)?;
        Ok(group::last_taught_episode(&model.method().live(
            &mut *environment,
            Purpose::Evaluate(None),
            self.tasks.seed,
        )?))
    }
}
