//! One self-contained HTML page about one or many runs.

mod chart;
mod group;
mod page;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use metarl_meta_learners::{Evaluation, EvaluationSettings, Purpose, write_atomically};

use self::chart::{Chart, Line};
use self::group::{Group, Member, TrainingPoint};
use self::page::Section;
use crate::{MethodSettings, Model, Result};

/// Training curves, adaptation curves, scores and signals, side by side.
///
/// Runs whose settings differ only in their seeds, or in how long they ran, count as one method.
pub struct Report {
    tasks: EvaluationSettings,
    groups: Vec<Group>,
}

impl Report {
    /// An empty report, for evaluations that were all run with `tasks`.
    pub fn new(tasks: EvaluationSettings) -> Self {
        Self { tasks, groups: Vec::new() }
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

    /// Writes the page.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let html = page::render(vec![self.comparison(), self.curves()?, self.problems(), self.signals()?])?;
        Ok(write_atomically(path.as_ref(), |file| file.write_all(html.as_bytes()))?)
    }

    fn taught_episode(&self, model: &Model) -> Result<Vec<[f32; 2]>> {
        if !matches!(
            model.settings().method,
            MethodSettings::IntrinsicReward(_) | MethodSettings::LearnedAdvantage(_)
        ) {
            return Ok(Vec::new());
        }
        let family = model.settings().benchmark.family()?;
        let mut environment = family.build(&self.tasks.select(&*family)?[0].1)?;
        Ok(group::last_taught_episode(&model.method().live(
            &mut *environment,
            Purpose::Evaluate(None),
            self.tasks.seed,
        )?))
    }

    fn comparison(&self) -> Section {
        let header = [
            "Method",
            "Seeds",
            "Before",
            "Sampled: mean",
            "Sampled: IQM",
            "Mean action: mean",
            "Mean action: IQM",
        ];
        let row = |group: &Group| {
            let mut row = vec![
                group.label(),
                group.members.len().to_string(),
                format!("{:.2}", group.mean(|scores| scores.before.success)),
            ];
            let summaries =
                [group.summaries(|scores| &scores.sampled), group.summaries(|scores| &scores.mean_action)];
            row.extend(
                summaries
                    .concat()
                    .iter()
                    .map(|(value, [low, high])| format!("{value:.2} [{low:.2}, {high:.2}]")),
            );
            row
        };
        Section {
            title: "Comparison".into(),
            explanation: format!(
                "Success on the {} split, before and after adaptation. Lifetimes for each task: {}. IQM is the mean of \
                 the middle half of the tasks' scores. Brackets are 95% bootstrap intervals over seeds and tasks.",
                self.tasks.split, self.tasks.runs
            ),
            table: [header.map(String::from).into()].into_iter().chain(self.groups.iter().map(row)).collect(),
            ..Default::default()
        }
    }

    fn curves(&self) -> Result<Section> {
        let training = |title: &str, y_label, y_range, figure: fn(&TrainingPoint) -> f64| {
            let lines = self.groups.iter().enumerate().flat_map(|(index, group)| {
                group.members.iter().filter(|member| !member.training.is_empty()).map(move |member| Line {
                    group: index,
                    label: group.label(),
                    points: member.training.iter().map(|point| (point.steps / 1e6, figure(point))).collect(),
                })
            });
            Chart {
                title: title.into(),
                x_label: "million steps of meta-training",
                y_label,
                y_range,
                lines: lines.collect(),
            }
        };
        let adaptation = self.groups.iter().enumerate().map(|(index, group)| {
            let episodes =
                group.members.iter().map(|member| member.evaluation.curve.len()).min().unwrap_or(0);
            let points = (0..episodes)
                .map(|episode| (episode as f64 + 1.0, group.mean(|scores| scores.curve[episode])));
            Line { group: index, label: group.label(), points: points.collect() }
        });
        let charts = [
            training("Training: success", "success after adapting", Some(0.0..1.0), |point| point.success),
            training("Training: shaped return", "return after adapting", None, |point| point.shaped_return),
            Chart {
                title: "Adaptation".into(),
                x_label: "episode of the lifetime",
                y_label: "success",
                y_range: Some(0.0..1.0),
                lines: adaptation.collect(),
            },
        ];
        Ok(Section {
            title: "Curves".into(),
            explanation: "Training has a line for each run, on training tasks. Adaptation is the mean over seeds, on the scored tasks.".into(),
            figures: charts.into_iter().map(Chart::figure).collect::<Result<_>>()?,
            ..Default::default()
        })
    }

    fn problems(&self) -> Section {
        let members = self.groups.iter().flat_map(|group| &group.members);
        let problems: BTreeSet<_> =
            members.flat_map(|member| member.evaluation.sampled.problems.keys()).collect();
        let row = |group: &Group| {
            let cells = problems.iter().map(|&problem| {
                match group.mean(|scores| scores.sampled.problems.get(problem).copied().unwrap_or(f64::NAN)) {
                    success if success.is_nan() => "–".into(),
                    success => format!("{success:.2}"),
                }
            });
            [group.label()].into_iter().chain(cells).collect()
        };
        let header = ["Method".into()].into_iter().chain(problems.iter().map(ToString::to_string)).collect();
        Section {
            title: "Success for each problem".into(),
            explanation: "Sampled actions, after adaptation.".into(),
            table: [header].into_iter().chain(self.groups.iter().map(row)).collect(),
            ..Default::default()
        }
    }

    fn signals(&self) -> Result<Section> {
        let taught = self.groups.iter().enumerate().filter(|(_, group)| !group.episode.is_empty());
        let charts = taught.flat_map(|(index, group)| {
            [(group.label(), "learned signal", 0), ("The same episode".into(), "shaped reward (not seen)", 1)]
                .map(|(title, y_label, column)| {
                    let points = group
                        .episode
                        .iter()
                        .enumerate()
                        .map(|(step, values)| (step as f64, values[column].into()));
                    let lines = vec![Line { group: index, label: String::new(), points: points.collect() }];
                    Chart { title, x_label: "step", y_label, y_range: None, lines }
                })
        });
        Ok(Section {
            title: "The signal along an episode".into(),
            explanation: "The last whole episode of adaptation, on the first scored task.".into(),
            figures: charts.map(Chart::figure).collect::<Result<_>>()?,
            ..Default::default()
        })
    }
}
