//! The sections of a report that are about PILCO runs.

use std::path::Path;

use metarl_pilco::Pilco;

use super::chart::{Chart, Line};
use super::page::Section;
use crate::{PilcoRun, Result};

pub(super) struct Entry {
    label: String,
    pilco: Pilco,
}

impl Entry {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let settings = PilcoRun::read_settings(folder)?;
        let variant = settings.variant.map(|variant| format!(" ({variant})")).unwrap_or_default();
        let label = format!("{}{variant}: {}", settings.domain, folder.display());
        Ok(Self { label, pilco: Pilco::load(folder.join(PilcoRun::STATE))? })
    }

    /// For each state variable, the last episode beside what the model expected of it.
    fn forecast(&self) -> Result<Option<Section>> {
        let Some(trial) = self.pilco.trials().last() else { return Ok(None) };
        let Some(forecast) = &trial.forecast else { return Ok(None) };
        let chart = |variable: usize| {
            let band = (1..).map(f64::from).zip(forecast.band(variable));
            let real =
                (0..).map(f64::from).zip(trial.episode.observations.iter().map(|state| state[variable]));
            let expected = Line {
                band: band.clone().map(|(step, [low, _, high])| (step, low, high)).collect(),
                ..Line::new(0, "forecast, with its 95% band", band.map(|(step, [_, mean, _])| (step, mean)))
            };
            let lines = vec![expected, Line::new(1, "real", real)];
            Chart {
                title: format!("State variable {variable}"),
                x_label: "step",
                y_label: "",
                y_range: None,
                lines,
            }
            .figure()
        };
        Ok(Some(Section {
            title: format!("Forecast for {}", self.label),
            explanation: "The last episode, beside the forecast that its controller was planned on.".into(),
            figures: (0..self.pilco.problem().state_size()).map(chart).collect::<Result<_>>()?,
            ..Default::default()
        }))
    }
}

pub(super) fn sections(entries: &[Entry]) -> Result<Vec<Section>> {
    let row = |Entry { label, pilco }: &Entry| {
        let rounds = pilco.trials().len().saturating_sub(1).to_string();
        vec![
            label.clone(),
            rounds,
            format!("{:.1}", pilco.performance()),
            format!("{:.1}", pilco.total_reward()),
        ]
    };
    let header = ["Run", "Rounds", "Performance", "Total reward"].map(String::from).into();
    let lines = entries.iter().enumerate().map(|(index, entry)| {
        Line::new(index, &entry.label, (0..).map(f64::from).zip(entry.pilco.returns()))
    });
    let returns = Chart {
        title: "Returns".into(),
        x_label: "episode",
        y_label: "return",
        y_range: None,
        lines: lines.collect(),
    };
    let mut sections = vec![Section {
        title: "PILCO".into(),
        explanation: "Episode 0 is random. Performance is the mean of the last three returns, and total reward the sum after episode 0.".into(),
        table: [header].into_iter().chain(entries.iter().map(row)).collect(),
        figures: vec![returns.figure()?],
    }];
    for entry in entries {
        sections.extend(entry.forecast()?);
    }
    Ok(sections)
}
