//! [`Settings`] from overrides, and as TOML.

use metarl_core::check;
use metarl_policy_gradient::Algorithm;
use toml::{Table, Value};

use super::preset::SignalKind;
use crate::{Error, Method, Overrides, Preset, Result, Settings, config};

const LEARNER: &str = "inner.learner";

impl Settings {
    /// The settings of `method` under `overrides`, checked. They must at least give `benchmark.name`.
    ///
    /// A layer that names an `inner.learner` describes that learner. If a later layer names another, the
    /// earlier layer's `inner` and `search` keys are dropped, and the preset's for the new learner apply.
    pub fn resolve(method: Method, overrides: &Overrides) -> Result<Self> {
        let learner = overrides.get::<Algorithm>(LEARNER)?;
        let benchmark = overrides.get("benchmark.name")?;
        let benchmark = benchmark.ok_or_else(|| {
            Error::setting("benchmark.name", "is missing: choose a benchmark, as in `--benchmark ML10`")
        })?;
        // Settings that were saved with no `signal` are those of a recurrent one, which alone has this key.
        let implied = overrides.get::<bool>("density_input")?.map(|_| SignalKind::Recurrent);
        let base = Self::preset_with_signal(
            overrides.get("preset")?.unwrap_or(Preset::default_for(method)),
            method,
            benchmark,
            learner.unwrap_or(method.usual_learner(benchmark)),
            overrides.get("signal")?.or(implied),
        )?;
        let reason =
            format_args!("cannot be set: {method} has its own way of adapting, and takes no other learner");
        check::require(learner.is_none() || base.method.learner().is_some(), LEARNER, reason)?;

        let mut rest = overrides.clone();
        for layer in &mut rest.layers {
            let named = layer.get::<Method>("method")?.unwrap_or(method);
            check::require(
                named == method,
                "method",
                format_args!("is `{named}` in these settings, but `{method}` is asked for"),
            )?;
            let is_for_another_learner = layer.get(LEARNER)?.is_some_and(|named| Some(named) != learner);
            layer.0.retain(|(key, _)| {
                let suits_one_learner = key.starts_with("inner.") || key.starts_with("search.");
                key != "method" && key != LEARNER && !(is_for_another_learner && suits_one_learner)
            });
        }
        let settings = rest.apply(base.to_table()?, Self::from_table)?;
        settings.check()?;
        Ok(settings)
    }

    /// The complete settings, as the text of a `config.toml`.
    pub fn to_toml(&self) -> Result<String> {
        Ok(self.to_table()?.to_string())
    }

    pub(crate) fn to_table(&self) -> Result<Table> {
        let mut table = config::versioned(self)?;
        if let (Some(Value::Table(mut training)), Some(Value::Table(outer))) =
            (table.remove("training"), table.get_mut("outer"))
        {
            training.extend(std::mem::take(outer));
            *outer = training;
        }
        table.iter_mut().for_each(|(_, value)| shorten_floats(value));
        Ok(table)
    }

    fn from_table(mut table: Table) -> Result<Self, toml::de::Error> {
        table.insert("training".into(), table.get("outer").cloned().unwrap_or(Table::new().into()));
        table.try_into()
    }
}

/// Every setting is an `f32`, which TOML widens: this turns 0.0003000000142 back into 0.0003.
fn shorten_floats(value: &mut Value) {
    match value {
        Value::Float(float) => *float = (*float as f32).to_string().parse().unwrap_or(*float),
        Value::Table(table) => table.iter_mut().for_each(|(_, value)| shorten_floats(value)),
        Value::Array(values) => values.iter_mut().for_each(shorten_floats),
        _ => {}
    }
}
