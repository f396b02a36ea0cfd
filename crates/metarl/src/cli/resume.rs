use std::path::PathBuf;

use metarl::{PilcoRun, Run, TransferRun};

use super::failure::Result;
use super::options::ComputeOptions;
use super::{pilco, train, transfer};

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The new total of outer updates, or of PILCO's rounds
    #[arg(long, value_name = "N", visible_alias = "rounds")]
    updates: Option<usize>,
    /// Print one JSON object, as the command that began the run does
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compute: ComputeOptions,
}

pub fn run(args: &Args) -> Result<()> {
    if PilcoRun::is_in(&args.folder)? {
        args.compute.threads.start()?;
        return pilco::drive(PilcoRun::resume(&args.folder, args.updates)?, args.json);
    }
    if TransferRun::is_in(&args.folder)? {
        args.compute.threads.start()?;
        return transfer::drive(&TransferRun::resume(&args.folder, args.updates)?, args.json);
    }
    let executor = args.compute.executor()?;
    train::drive(Run::resume(&args.folder, args.updates, &executor)?, &executor, args.json)
}
