use std::fs::File;
use std::io::Read;
use std::path::Path;

use metarl_core::check;
use metarl_core::names::find;
use metarl_policy_gradient::Algorithm;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::table::{self, FORMAT};
use crate::{Error, Method, Preset, Result, Settings};

const MAX_FILE_BYTES: u64 = 1 << 20;
const LEARNER: &str = "inner.learner";
/// Keys that pick the preset's variant, and so are spent before the rest apply.
const SELECTORS: [&str; 5] = ["format", "method", "preset", "benchmark.name", LEARNER];

/// Changes to a preset, in layers: each goes over the one before.
///
/// A layer that names an `inner.learner` describes that learner. If a later layer names another, the
/// earlier layer's `inner` keys are dropped, and the new learner starts from the preset's settings for it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overrides {
    layers: Vec<Layer>,
}

#[derive(Debug, Clone, PartialEq)]
struct Layer(Vec<(String, Value)>);

impl Layer {
    fn new(entries: impl IntoIterator<Item = (String, Value)>) -> Self {
        Self(entries.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect())
    }

    fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let value = self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value);
        value.map(|value| value.clone().try_into().map_err(|error| unfit(key, value, &error))).transpose()
    }
}

impl Overrides {
    /// Adds a TOML file, which may hold any of the keys of a `config.toml`.
    pub fn file(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut text) = (path.as_ref(), String::new());
        let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
        if read.map_err(|error| Error::path(path, error))? as u64 > MAX_FILE_BYTES {
            return Err(Error::path(path, "a settings file may have at most 1 MiB"));
        }
        let layer =
            Layer::new(table::flatten(text.parse::<Table>().map_err(|error| Error::path(path, error))?));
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

    /// The preset that the layers choose, before they change it.
    fn base(&self, method: Method) -> Result<Settings> {
        for layer in &self.layers {
            let named = layer.get::<Method>("method")?.unwrap_or(method);
            check::require(
                named == method,
                "method",
                format_args!("is `{named}` in these settings, but `{method}` is asked for"),
            )?;
        }
        let preset = self.get::<Preset>("preset")?.unwrap_or_default();
        let benchmark = self.get("benchmark.name")?;
        let benchmark = benchmark.ok_or_else(|| {
            Error::setting("benchmark.name", "is missing: choose a benchmark, as in `--benchmark ML10`")
        })?;
        let learner = self.get::<Algorithm>(LEARNER)?;
        let settings = Settings::preset(preset, method, benchmark, learner.unwrap_or(Algorithm::Ppo));
        let reason =
            format_args!("cannot be set: {method} has its own way of adapting, and takes no other learner");
        check::require(learner.is_none() || settings.method.learner().is_some(), LEARNER, reason)?;
        Ok(settings)
    }
}

impl Settings {
    /// The settings of `method` under `overrides`, checked. They must at least give `benchmark.name`.
    pub fn resolve(method: Method, overrides: &Overrides) -> Result<Self> {
        let mut settings = overrides.base(method)?;
        let mut table = settings.to_table()?;
        let known = table::flatten(table.clone());
        let learner = overrides.get::<Algorithm>(LEARNER)?;
        for layer in &overrides.layers {
            let is_for_another_learner = layer.get(LEARNER)?.is_some_and(|named| Some(named) != learner);
            for (key, value) in &layer.0 {
                if SELECTORS.contains(&key.as_str()) || (is_for_another_learner && key.starts_with("inner."))
                {
                    continue;
                }
                let key = find("setting", key, known.iter().map(|(key, _)| (key, key)))?;
                if let Some(entry) = table::entry(&mut table, key) {
                    *entry = value.clone();
                }
                // Converting after each change lets the message name the key.
                settings = Self::from_table(table.clone()).map_err(|error| unfit(key, value, &error))?;
            }
        }
        settings.check()?;
        Ok(settings)
    }
}

fn unfit(key: &str, value: &Value, error: &toml::de::Error) -> Error {
    let cause = error
        .message()
        .replace("usize", "a whole number, 0 or more")
        .replace("u64", "a whole number, 0 or more");
    Error::setting(
        key,
        format_args!(
            "cannot be {value}: {}",
            cause.replace("f32", "a number").replace("a sequence", "a list such as [64, 64]")
        ),
    )
}
