use metarl_envs_metaworld::{Benchmark, Problem};

use super::failure::Result;
use super::output;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let lists = [("benchmarks", names(Benchmark::all())), ("problems", names(Problem::ALL))];
    if args.json {
        return output::json(&std::collections::BTreeMap::from(lists));
    }
    lists.iter().try_for_each(|(kind, names)| output::line(format_args!("{kind}:\n  {}", names.join("\n  "))))
}

fn names(values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}
