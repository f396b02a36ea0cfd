use metarl::{Benchmark, Domain, Method};
use metarl_envs_metaworld::Problem;
use metarl_meta_learners::Control;
use metarl_policy_gradient::Algorithm;

use super::failure::Result;
use super::output;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let (baselines, methods): (Vec<Method>, Vec<_>) =
        Method::ALL.iter().partition(|method| method.is_baseline());
    let lists = [
        ("methods", names(methods)),
        ("baselines", names(baselines)),
        ("learners", names(Algorithm::ALL)),
        ("controls", names(Control::ALL)),
        ("benchmarks", names(Benchmark::all())),
        ("problems", names(Problem::ALL)),
        ("domains", names(Domain::ALL)),
    ];
    if args.json {
        return output::json(&std::collections::BTreeMap::from(lists));
    }
    lists.iter().try_for_each(|(kind, names)| output::line(format_args!("{kind}:\n  {}", names.join("\n  "))))
}

fn names(values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}
