use std::path::PathBuf;

use metarl::{Domain, Overrides, TransferResults, TransferRun, TransferSettings};
use metarl_transfer::Method;
use serde_json::{Map, Value, json};

use super::failure::Result;
use super::progress::Progress;
use super::{output, pilco};

#[derive(clap::Args)]
pub struct Args {
    /// pendulum, cart-pole, mountain-car or rotorcraft
    #[arg(long, value_name = "D")]
    domain: Domain,
    /// The pole's mass in kg, the engine's power (1 is 100%), helicopter or trainer [default: the usual system]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    target: Option<String>,
    /// hyperparameters, policy, qtl:GAMMA, qtl-bayes, all, simple, lazaric, all+sst, simple+sst, lazaric+sst
    /// or auto. Plain PILCO, called none, always runs beside them [default: auto]
    #[arg(long, value_name = "M", value_delimiter = ',')]
    method: Vec<Method>,
    /// A folder of `metarl pilco`, or several [default: learn the usual system first]
    #[arg(long, value_name = "DIR", num_args = 1..)]
    source: Vec<PathBuf>,
    /// Rounds of learning, after the first episode [default: the domain's own]
    #[arg(long, value_name = "N")]
    rounds: Option<usize>,
    /// Runs of each method [default: 5]
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// The seed of the first run [default: 0]
    #[arg(long, value_name = "FIRST", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    #[command(flatten)]
    options: pilco::RunOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let flags = [
        args.rounds.map(|rounds| format!("rounds={rounds}")),
        args.seeds.map(|seeds| format!("seeds={seeds}")),
        args.seed.map(|seed| format!("seed={seed}")),
    ];
    let overrides = Overrides::default().assign(&args.options.set)?.assign(flags.into_iter().flatten())?;
    let mut settings = TransferSettings::resolve(args.domain, args.target.clone(), &overrides)?;
    if !args.method.is_empty() {
        settings.methods = args.method.iter().map(Method::to_string).collect();
    }
    settings.sources.extend_from_slice(&args.source);
    args.options.threads.start()?;
    // A refused source should leave no folder behind.
    settings.check()?;
    let path = output::run_folder(args.options.out.as_deref(), format_args!("transfer-{}", args.domain))?;
    drive(&TransferRun::create(path, settings)?, args.options.json)
}

/// Learns the source if need be, runs every method to the end, and prints the results.
pub fn drive(run: &TransferRun, json: bool) -> Result<()> {
    if let Some(mut source) = run.pending_source()? {
        pilco::learn(&mut source)?;
        output::note(format_args!("the source's returns are {:.1?}", source.pilco().returns()));
    }
    output::note(format_args!("comparing methods, in {}", run.path().display()));
    let done = run.episodes()?;
    let progress =
        Progress::new("episode", done.iter().sum(), done.len() * (run.settings().target.rounds + 1));
    let results = run.learn(|method, trial| {
        progress.advance(&format!("{method}: return {:.1}", trial.episode.total_reward()))
    })?;
    drop(progress);
    output::note(format_args!("wrote {}", run.path().join(TransferRun::REPORT).display()));
    if json { output::json(&to_json(&results)) } else { print_table(&results) }
}

fn print_table(results: &TransferResults) -> Result<()> {
    output::line(format_args!("Transfer to {}. {}", results.target, results.caption()))?;
    let table = results.table();
    let width = |column: usize| table.iter().map(|row| row[column].len()).max().unwrap_or(0);
    table.iter().try_for_each(|row| {
        let cells = row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}  ", width(column)));
        output::line(String::from_iter(cells).trim_end())
    })
}

fn to_json(results: &TransferResults) -> Value {
    let methods = results.methods.iter().zip(&results.returns).map(|((name, scores), returns)| {
        let entry = json!({
            "total_reward": scores.total_reward.value,
            "interval": scores.total_reward.interval,
            "performance": scores.performance.value,
            "episodes_to_threshold": scores.episodes_to_threshold.value,
            "jump_start": scores.jump_start.value,
            "transfer_ratio": scores.transfer_ratio.value,
            "transfer_ratio_interval": scores.transfer_ratio.interval,
            "convergence_times": scores.convergence_times,
            "returns": returns,
        });
        (name.clone(), entry)
    });
    json!({
        "compliance": results.model_compliance,
        "task_compliance": results.task_compliance,
        "threshold": results.threshold,
        "methods": Map::from_iter(methods),
    })
}
