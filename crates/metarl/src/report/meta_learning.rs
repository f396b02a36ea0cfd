//! The sections of a report that are about meta-learning runs.

use std::collections::BTreeSet;

use super::chart::{Chart, Line};
use super::group::{Group, TrainingPoint};
use super::page::Section;
use crate::{Report, Result};

impl Report {
    pub(super) fn meta_learning_sections(&self) -> Result<Vec<Section>> {
        Ok(vec![self.comparison(), self.curves()?, self.problems(), self.signals()?])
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
                group.members.iter().filter(|member| !member.training.is_empty()).map(move |member| {
                    Line::new(
                        index,
                        &group.label(),
                        member.training.iter().map(|point| (point.steps / 1e6, figure(point))),
                    )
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
            Line::new(index, &group.label(), points)
        });
        let charts = [
            training("Training: success", "success on training tasks", Some(0.0..1.0), |point| point.success),
            training("Training: shaped return", "return on training tasks", None, |point| {
                point.shaped_return
            }),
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
            explanation: "Training has a line for each run: the last episodes of its lifetimes, or a teacher's practice, which \
                          is made harder as it succeeds. Adaptation is the mean over seeds, on the scored tasks.".into(),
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
                    let lines = vec![Line::new(index, "", points)];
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
