use std::path::PathBuf;

use metarl::{Model, Overrides, PilcoRun, Report, TransferResults, TransferRun, Weights};

use super::failure::Result;
use super::options::{ComputeOptions, TaskOptions};
use super::{output, scores};

#[derive(clap::Args)]
pub struct Args {
    /// Run folders or model folders, whose best weights are evaluated
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The page to write
    #[arg(long, value_name = "FILE.html")]
    out: PathBuf,
    #[command(flatten)]
    tasks: TaskOptions,
    /// Also score both baselines, with each run's own learner and tasks
    #[arg(long)]
    baselines: bool,
    #[command(flatten)]
    compute: ComputeOptions,
}

pub fn run(args: &Args) -> Result<()> {
    output::check_destination(&args.out)?;
    let (executor, tasks) = (args.compute.executor()?, args.tasks.settings(1));
    let (mut report, mut entries) = (Report::new(tasks), Vec::new());
    for folder in &args.folders {
        if PilcoRun::is_in(folder)? {
            report.add_pilco(folder)?;
        } else if TransferRun::is_in(folder)? {
            report.add_transfer(TransferResults::read(folder)?);
        } else {
            entries
                .push((Model::open(folder, Weights::Best, &Overrides::default())?, Some(folder.as_path())));
        }
    }
    let baselines: Vec<_> = entries
        .iter()
        .filter(|_| args.baselines)
        .map(|(model, _)| model.settings().baselines())
        .collect::<std::result::Result<_, _>>()?;
    for baseline in baselines.concat() {
        if entries.iter().all(|(model, _)| *model.settings() != baseline) {
            entries.push((Model::baseline(baseline)?, None));
        }
    }

    for (model, folder) in &entries {
        report.add(model, scores::measure(model, &tasks, &executor, &|_, _, _| {})?, *folder)?;
    }
    if executor.is_leader() {
        report.save(&args.out)?;
    }
    output::note(format_args!("wrote {}", args.out.display()));
    Ok(())
}
