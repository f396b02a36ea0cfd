//! The layout of a report. The template escapes every text in it, except a figure's own SVG.

use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use crate::{Error, Result};

#[derive(Default, Serialize)]
pub(crate) struct Section {
    pub(crate) title: String,
    pub(crate) explanation: String,
    /// The first row is the header.
    pub(crate) table: Vec<Vec<String>>,
    pub(crate) figures: Vec<Figure>,
}

#[derive(Serialize)]
pub(crate) struct Figure {
    pub(super) title: String,
    pub(super) svg: String,
    pub(super) legend: Vec<Key>,
}

#[derive(Serialize)]
pub(super) struct Key {
    pub(super) colour: String,
    pub(super) label: String,
}

/// The HTML of those sections that have something to show.
pub(crate) fn render(mut sections: Vec<Section>) -> Result<String> {
    sections.retain(|section| !(section.table.is_empty() && section.figures.is_empty()));
    let context = context!(sections => Serde(sections));
    Environment::new().render_named_str("page.html", include_str!("page.html"), context).map_err(Error::other)
}
