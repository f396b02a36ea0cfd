//! [`Settings`] as TOML.

use toml::{Table, Value};

use crate::{Error, Result, Settings};

/// The version of `config.toml`.
pub(super) const FORMAT: i64 = 1;

impl Settings {
    /// The complete settings, as the text of a `config.toml`.
    pub fn to_toml(&self) -> Result<String> {
        Ok(self.to_table()?.to_string())
    }

    pub(super) fn to_table(&self) -> Result<Table> {
        let mut table = Table::from_iter([("format".into(), FORMAT.into())]);
        table.extend(Table::try_from(self).map_err(Error::other)?);
        if let (Some(Value::Table(mut training)), Some(Value::Table(outer))) =
            (table.remove("training"), table.get_mut("outer"))
        {
            training.extend(std::mem::take(outer));
            *outer = training;
        }
        table.iter_mut().for_each(|(_, value)| shorten_floats(value));
        Ok(table)
    }

    pub(super) fn from_table(mut table: Table) -> Result<Self, toml::de::Error> {
        table.insert("training".into(), table.get("outer").cloned().unwrap_or(Table::new().into()));
        table.try_into()
    }
}

/// Every setting is an `f32`, which TOML widens: this turns 0.0003000000142 back into 0.0003.
fn shorten_floats(value: &mut Value) {
    match value {
        Value::Float(float) => *float = (*float as f32).to_string().parse().unwrap_or(*float),
        Value::Table(table) => table.iter_mut().for_each(|(_, value)| shorten_floats(value)),
        _ => {}
    }
}

/// Every value in a table and its sections, under its dotted key.
pub(super) fn flatten(table: Table) -> Vec<(String, Value)> {
    let entries = table.into_iter().flat_map(|(name, value)| match value {
        Value::Table(section) => {
            flatten(section).into_iter().map(|(key, value)| (format!("{name}.{key}"), value)).collect()
        }
        value => vec![(name, value)],
    });
    entries.collect()
}

/// The value under a dotted key.
pub(super) fn entry<'a>(table: &'a mut Table, key: &str) -> Option<&'a mut Value> {
    match key.split_once('.') {
        Some((section, key)) => entry(table.get_mut(section)?.as_table_mut()?, key),
        None => table.get_mut(key),
    }
}
