use std::path::PathBuf;

use metarl::{Method, Model, Overrides, Run, Settings, Weights};
use metarl_core::Split;
use metarl_meta_learners::{EvaluationSettings, Executor, Stop};

use super::failure::{Failure, Result};
use super::options::{ComputeOptions, SettingsOptions};
use super::progress::Progress;
use super::{output, scores};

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
    #[command(flatten)]
    compute: ComputeOptions,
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
    // Whatever the method itself refuses is refused before a folder is claimed.
    settings.meta_learner()?;
    let executor = args.compute.executor()?;
    let name = format!("{}-{}", args.method, settings.benchmark.name);
    let claimed = executor.is_leader().then(|| output::run_folder(args.out.as_deref(), name)).transpose()?;
    let path = executor.gather(Vec::from_iter(claimed))?.remove(0);
    drive(Run::create(path, settings, &executor)?, &executor)
}

/// Trains to the end, and prints the results.
pub fn drive(mut run: Run, executor: &Executor) -> Result<()> {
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
    let reason = if stop == Stop::OutOfPatience { ", out of patience" } else { "" };
    output::line(format_args!("{folder}: {updates} updates{reason}"))?;
    if settings.test_runs == 0 {
        return Ok(());
    }
    let model = Model::open(run.path(), Weights::Best, &Overrides::default())?;
    // Multi-task benchmarks have no test split.
    let has_test = !model.family().tasks(Split::Test).is_empty();
    let split = if has_test { Split::Test } else { Split::Validation };
    let tasks = EvaluationSettings { split, runs: settings.test_runs, ..Default::default() };
    let own = scores::measure(&model, &tasks, executor, &|_, _, _| {})?;
    scores::print(&model, &tasks, &own, &scores::measure_baselines(&model, &tasks, executor)?)
}
