use std::path::Path;

use metarl::{Method, Model, Overrides, Settings, Weights};

use super::failure::{Failure, Result};
use super::options::SettingsOptions;

/// Opens a SOURCE: a run folder, a model folder, or the name of a baseline.
pub fn open(
    source: &Path,
    weights: Weights,
    options: &SettingsOptions,
    baseline_defaults: &Overrides,
) -> Result<Model> {
    let overrides = options.overrides()?;
    if source.exists() {
        if options.preset.is_some() {
            return Err(Failure::bad_input(
                "a trained model has its own settings: change them with `--set`, not `--preset`",
            ));
        }
        return Ok(Model::open(source, weights, &overrides)?);
    }
    let name = source.to_string_lossy();
    let method: Method = name.parse().map_err(|_| {
        let baselines = Method::ALL.iter().filter(|method| method.is_baseline()).map(|method| method.name());
        let unknown = metarl_core::names::UnknownName::new("baseline", &name, baselines);
        Failure::bad_input(format_args!("there is no folder `{name}`, and it is an {unknown}"))
    })?;
    Ok(Model::baseline(Settings::resolve(method, &baseline_defaults.clone().then(&overrides))?)?)
}
