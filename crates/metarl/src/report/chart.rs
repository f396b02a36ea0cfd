//! Line charts as inline SVG. They hold no user's text: labels go in the page's own legend.

use std::ops::Range;

use plotters::prelude::*;

use super::page::{Figure, Key};
use crate::{Error, Result};

/// The colour-blind-safe palette of Okabe and Ito.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];
const SIZE: (u32, u32) = (540, 320);
/// A longer line is drawn as the means of this many runs of points, which also smooths it.
const MAX_POINTS: usize = 500;

pub(crate) struct Line {
    /// Lines with the same number share a colour and one entry in the legend.
    pub(crate) group: usize,
    pub(crate) label: String,
    pub(crate) points: Vec<(f64, f64)>,
    /// A shaded range around the line, as (x, low, high).
    pub(crate) band: Vec<(f64, f64, f64)>,
}

impl Line {
    pub(crate) fn new(group: usize, label: &str, points: impl Iterator<Item = (f64, f64)>) -> Self {
        Self { group, label: label.into(), points: points.collect(), band: Vec::new() }
    }

    fn outline(&self) -> impl Iterator<Item = (f64, f64)> {
        let lower = self.band.iter().map(|&(x, low, _)| (x, low));
        lower.chain(self.band.iter().rev().map(|&(x, _, high)| (x, high)))
    }
}

pub(crate) struct Chart {
    pub(crate) title: String,
    pub(crate) x_label: &'static str,
    pub(crate) y_label: &'static str,
    /// By default, that of the data.
    pub(crate) y_range: Option<Range<f64>>,
    pub(crate) lines: Vec<Line>,
}

impl Chart {
    pub(crate) fn figure(self) -> Result<Figure> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(Error::other)?;
        let mut lines: Vec<_> = self.lines.into_iter().filter(|line| !line.label.is_empty()).collect();
        lines.sort_by_key(|line| line.group);
        lines.dedup_by_key(|line| line.group);
        let key = |line: Line| {
            let RGBColor(red, green, blue) = colour(line.group);
            Key { colour: format!("#{red:02x}{green:02x}{blue:02x}"), label: line.label }
        };
        Ok(Figure { title: self.title, svg, legend: lines.into_iter().map(key).collect() })
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let points = || self.lines.iter().flat_map(|line| line.points.iter().copied().chain(line.outline()));
        let y_range = self.y_range.clone().unwrap_or_else(|| span(points().map(|point| point.1)));
        let canvas = SVGBackend::with_string(svg, SIZE).into_drawing_area();
        let mut chart = ChartBuilder::on(&canvas)
            .margin(14)
            .x_label_area_size(40)
            .y_label_area_size(58)
            .build_cartesian_2d(span(points().map(|point| point.0)), y_range)?;
        let plain = |value: &f64| ((value * 1e6).round() / 1e6 + 0.0).to_string();
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(("sans-serif", 15))
            .x_labels(7)
            .y_labels(6)
            .x_label_formatter(&plain)
            .y_label_formatter(&plain)
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        let shade =
            |line: &Line| Polygon::new(line.outline().collect::<Vec<_>>(), colour(line.group).mix(0.15));
        chart.draw_series(self.lines.iter().map(shade))?;
        for line in &self.lines {
            let (points, style) = (thin(&line.points), colour(line.group).stroke_width(2));
            let dot = if points.len() == 1 { 3 } else { 0 };
            chart.draw_series(LineSeries::new(points, style).point_size(dot))?;
        }
        Ok(canvas.present()?)
    }
}

fn colour(group: usize) -> RGBColor {
    COLOURS[group % COLOURS.len()]
}

/// The range of the finite values, which is never empty.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let extremes = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (low, high) = extremes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    if low < high { low..high } else { low - 0.5..high + 0.5 }
}

fn thin(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let mean = |run: &[(f64, f64)], axis: fn(&(f64, f64)) -> f64| {
        metarl_core::statistics::mean(run.iter().map(axis))
    };
    let runs = points.chunks(points.len().div_ceil(MAX_POINTS).max(1));
    runs.map(|run| (mean(run, |point| point.0), mean(run, |point| point.1))).collect()
}
