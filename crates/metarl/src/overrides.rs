use std::path::Path;

use metarl_core::names::find;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::config::FORMAT;
use crate::{Error, Result, read_text};

const MAX_FILE_MIB: u64 = 1;

/// Changes to some settings, in layers: each goes over the one before.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overrides {
    pub(crate) layers: Vec<Layer>,
}

/// Values under their dotted keys.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Layer(pub(crate) Vec<(String, Value)>);

impl Layer {
    fn new(entries: impl IntoIterator<Item = (String, Value)>) -> Self {
        Self(entries.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect())
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let value = self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value);
        value.map(|value| value.clone().try_into().map_err(|error| unfit(key, value, &error))).transpose()
    }
}

impl Overrides {
    /// Adds a TOML file, which may hold any of the keys of a `config.toml`.
    pub fn file(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = read_text(path, MAX_FILE_MIB)?;
        let layer = Layer::new(flatten(text.parse::<Table>().map_err(|error| Error::path(path, error))?));
        if let Some(format) = layer.get::<i64>("format")?.filter(|&format| format != FORMAT) {
            return Err(Error::path(
                path,
                format_args!("it has format {format}, but this metarl reads {FORMAT}: upgrade metarl"),
            ));
        }
        self.layers.push(layer);
        Ok(self)
    }

    /// Adds one layer of `KEY=VALUE` texts, such as `inner.hidden=[32,32]`. Names need no quotes.
    pub fn assign<S: AsRef<str>>(mut self, assignments: impl IntoIterator<Item = S>) -> Result<Self> {
        let parse = |assignment: S| {
            let (key, text) = assignment
                .as_ref()
                .split_once('=')
                .ok_or_else(|| Error::setting(assignment.as_ref(), "needs a value, as in KEY=VALUE"))?;
            let text = text.trim().to_lowercase();
            // TOML has no `.5`, and no bare words.
            let value = text.parse::<Value>().or_else(|_| text.parse().map(Value::Float));
            Ok((key.to_owned(), value.unwrap_or(Value::String(text))))
        };
        self.layers.push(Layer::new(assignments.into_iter().map(parse).collect::<Result<Vec<_>>>()?));
        Ok(self)
    }

    /// Adds all the layers of `later`.
    #[must_use]
    pub fn then(mut self, later: &Self) -> Self {
        self.layers.extend_from_slice(&later.layers);
        self
    }

    /// The value of the last layer that has `key`.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.layers.iter().rev().find_map(|layer| layer.get(key).transpose()).transpose()
    }

    /// Writes every value into `table`, which must have its key, and converts the result.
    pub(crate) fn apply<T>(
        &self,
        mut table: Table,
        convert: impl Fn(Table) -> Result<T, toml::de::Error>,
    ) -> Result<T> {
        let known = flatten(table.clone());
        for (key, value) in self.layers.iter().flat_map(|layer| &layer.0) {
            let key = find("setting", key, known.iter().map(|(key, _)| (key, key)))?;
            if let Some(entry) = entry(&mut table, key) {
                *entry = value.clone();
            }
            // Converting after each change lets the message name the key.
            convert(table.clone()).map_err(|error| unfit(key, value, &error))?;
        }
        convert(table).map_err(Error::other)
    }
}

/// Every value in a table and its sections, under its dotted key.
fn flatten(table: Table) -> Vec<(String, Value)> {
    let entries = table.into_iter().flat_map(|(name, value)| match value {
        Value::Table(section) => {
            flatten(section).into_iter().map(|(key, value)| (format!("{name}.{key}"), value)).collect()
        }
        value => vec![(name, value)],
    });
    entries.collect()
}

/// The value under a dotted key.
fn entry<'a>(table: &'a mut Table, key: &str) -> Option<&'a mut Value> {
    match key.split_once('.') {
        Some((section, key)) => entry(table.get_mut(section)?.as_table_mut()?, key),
        None => table.get_mut(key),
    }
}

/// Says why a value does not fit, in the user's terms and not in Rust's.
fn unfit(key: &str, value: &Value, error: &toml::de::Error) -> Error {
    const WORDING: [(&str, &str); 5] = [
        ("expected usize", "expected a whole number, 0 or more"),
        ("expected u64", "expected a whole number, 0 or more"),
        ("expected f32", "expected a number"),
        ("expected f64", "expected a number"),
        ("expected a sequence", "expected a list such as [64, 64]"),
    ];
    let cause =
        WORDING.iter().fold(error.message().to_owned(), |cause, (rust, plain)| cause.replace(rust, plain));
    Error::setting(key, format_args!("cannot be {value}: {cause}"))
}
