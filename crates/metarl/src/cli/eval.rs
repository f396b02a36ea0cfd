use std::path::PathBuf;

use metarl::{Export, Overrides, Weights};
use metarl_meta_learners::{Control, EvaluationSettings};

use super::failure::{Failure, Result};
use super::options::{ComputeOptions, SettingsOptions, TaskOptions};
use super::scores::{self, Scores};
use super::{output, source};

/// The published protocol's lifetimes for each task.
const DEFAULT_RUNS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A run folder, a model folder, ppo-sparse or ppo-shaped
    source: PathBuf,
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    tasks: TaskOptions,
    /// best or latest
    #[arg(long, value_name = "NAME", default_value = "best")]
    weights: Weights,
    /// Also score both baselines, with the same learner on the same tasks
    #[arg(long)]
    baselines: bool,
    /// A handicap: untrained, no-memory, no-sparse-input, shuffled or sparse-signal
    #[arg(long, value_name = "NAME")]
    control: Option<Control>,
    /// Save every step of the lifetimes, for NumPy
    #[arg(long, value_name = "FILE.npz")]
    export: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compute: ComputeOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let executor = args.compute.executor()?;
    let model = source::open(&args.source, args.weights, &args.settings, &Overrides::default())?;
    let tasks = EvaluationSettings { control: args.control, ..args.tasks.settings(DEFAULT_RUNS) };
    let own = match &args.export {
        None => scores::measure(&model, &tasks, &executor, &|_, _, _| {})?,
        Some(path) => {
            if executor.processes() > 1 {
                return Err(Failure::bad_input(
                    "`--export` needs all the lifetimes in one process: run it without mpirun",
                ));
            }
            output::check_destination(path)?;
            let export = Export::new(model.settings(), scores::lifetime_count(&model, &tasks)?)?;
            let own = scores::measure(&model, &tasks, &executor, &|index, task, lifetime| {
                export.add(index, task, lifetime)
            })?;
            export.save(path)?;
            own
        }
    };
    let baselines = if args.baselines {
        scores::measure_baselines(&model, &tasks, &executor)?
    } else {
        Default::default()
    };
    let scores = Scores { own, baselines };
    if args.json { output::json(&scores) } else { scores.print(&model, &tasks) }
}
