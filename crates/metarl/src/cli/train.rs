use std::path::PathBuf;

use metarl::{Method, Model, Overrides, Run, Settings, Weights};
use metarl_core::Split;
use metarl_meta_learners::{EvaluationSettings, Executor, Stop};

use super::failure::{Failure, Result};
use super::options::{ComputeOptions, SettingsOptions};
use super::output;
use super::progress::Progress;
use super::scores::{self, Scores};

#[derive(clap::Args)]
pub struct Args {
    /// intrinsic-reward, learned-advantage, init-and-signal, rl2 or fomaml
    #[arg(value_parser = trainable)]
    method: Method,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Seeds the initial weights and the training lifetimes [default: 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// The number of outer updates
    #[arg(long, value_name = "N")]
    updates: Option<usize>,
    /// The run's folder [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compute: ComputeOptions,
}

#[derive(serde::Serialize)]
struct Summary {
    folder: String,
    updates: usize,
    out_of_patience: bool,
    scores: Option<Scores>,
}

fn trainable(name: &str) -> std::result::Result<Method, String> {
    match name.parse::<Method>().map_err(|error| error.to_string())? {
        method if method.is_baseline() => {
            Err(format!("a baseline needs no training: use `metarl eval {method}`"))
        }
        method => Ok(method),
    }
}

pub fn run(args: &Args) -> Result<()> {
    let flags = [
        args.seed.map(|seed| format!("seed={seed}")),
        args.updates.map(|updates| format!("outer.updates={updates}")),
    ];
    let settings =
        Settings::resolve(args.method, &args.settings.overrides()?.assign(flags.into_iter().flatten())?)?;
    let executor = args.compute.executor()?;
    let name = format!("{}-{}", args.method, settings.benchmark.name);
    let claimed = executor.is_leader().then(|| output::run_folder(args.out.as_deref(), name)).transpose()?;
    let path = executor.gather(Vec::from_iter(claimed))?.remove(0);
    drive(Run::create(path, settings, &executor)?, &executor, args.json)
}

/// Trains to the end, and prints the results.
pub fn drive(mut run: Run, executor: &Executor, json: bool) -> Result<()> {
    let (settings, folder) = (run.settings().clone(), run.path().display().to_string());
    output::note(format_args!(
        "training {} on {}, in {folder}",
        settings.method.name(),
        settings.benchmark.name
    ));
    let progress = Progress::new("update", run.updates(), settings.training.updates);
    let stop = run.train(|update| {
        progress
            .advance(&format!("training success {:.2}, return {:.1}", update.success, update.shaped_return));
    });
    drop(progress);

    let updates = run.updates();
    let stop = stop.map_err(|error| {
        Failure::from(error)
            .and(format_args!("{folder} holds {updates} updates, and `metarl resume` goes on from there"))
    })?;
    let out_of_patience = stop == Stop::OutOfPatience;
    if json {
        let scores = compare(&run, executor)?.map(|(_, _, scores)| scores);
        return output::json(&Summary { folder, updates, out_of_patience, scores });
    }
    let reason = if out_of_patience { ", out of patience" } else { "" };
    output::line(format_args!("{folder}: {updates} updates{reason}"))?;
    compare(&run, executor)?.map_or(Ok(()), |(model, tasks, scores)| scores.print(&model, &tasks))
}

/// The best model beside its baselines, unless the run's settings skip that.
fn compare(run: &Run, executor: &Executor) -> Result<Option<(Model, EvaluationSettings, Scores)>> {
    let runs = run.settings().test_runs;
    if runs == 0 {
        return Ok(None);
    }
    let model = Model::open(run.path(), Weights::Best, &Overrides::default())?;
    // Multi-task benchmarks have no test split.
    let has_test = !model.family().tasks(Split::Test).is_empty();
    let split = if has_test { Split::Test } else { Split::Validation };
    let tasks = EvaluationSettings { split, runs, ..Default::default() };
    let own = scores::measure(&model, &tasks, executor, &|_, _, _| {})?;
    let baselines = scores::measure_baselines(&model, &tasks, executor)?;
    Ok(Some((model, tasks, Scores { own, baselines })))
}
