//! The section of a report that compares transfer methods on one target.

use metarl_transfer::metrics::Scores;

use super::chart::{Chart, Line};
use super::page::Section;
use crate::{Result, TransferResults};

pub(super) fn section(results: &TransferResults) -> Result<Section> {
    let line = |group, (name, scores): &(String, Scores)| {
        let curve = (0..).map(f64::from).zip(&scores.curve);
        Line {
            band: curve
                .clone()
                .map(|(episode, mean)| (episode, mean.interval[0], mean.interval[1]))
                .collect(),
            ..Line::new(group, name, curve.map(|(episode, mean)| (episode, mean.value)))
        }
    };
    // Plain PILCO comes first. More than two bands in one chart would hide each other.
    let chart = |method: &(String, Scores)| {
        let mut lines = vec![line(0, &results.methods[0]), line(1, method)];
        lines.dedup_by(|a, b| a.label == b.label);
        Chart { title: method.0.clone(), x_label: "episode", y_label: "return", y_range: None, lines }
            .figure()
    };
    let charted = results.methods.iter().skip(usize::from(results.methods.len() > 1));
    Ok(Section {
        title: format!("Transfer to {}", results.target),
        explanation: results.caption(),
        table: results.table(),
        figures: charted.map(chart).collect::<Result<_>>()?,
    })
}
