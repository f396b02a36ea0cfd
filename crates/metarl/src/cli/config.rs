use metarl::{Method, Overrides, Settings};

use super::failure::Result;
use super::options::SettingsOptions;
use super::output;

#[derive(clap::Args)]
#[command(after_help = "Without a benchmark, the settings are those for ML1:door-close-v3.")]
pub struct Args {
    /// A method or a baseline (see `metarl list`)
    method: Method,
    #[command(flatten)]
    settings: SettingsOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let overrides =
        Overrides::default().assign(["benchmark.name=ML1:door-close-v3"])?.then(&args.settings.overrides()?);
    output::line(Settings::resolve(args.method, &overrides)?.to_toml()?.trim_end())
}
