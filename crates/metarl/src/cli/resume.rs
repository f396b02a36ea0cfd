use std::path::PathBuf;

use metarl::Run;

use super::failure::Result;
use super::options::ComputeOptions;
use super::train;

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The new total of outer updates
    #[arg(long, value_name = "N")]
    updates: Option<usize>,
    #[command(flatten)]
    compute: ComputeOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let executor = args.compute.executor()?;
    train::drive(Run::resume(&args.folder, args.updates, &executor)?, &executor)
}
