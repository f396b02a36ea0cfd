use super::failure::{Failure, Result};

/// The `--threads` option of every command that computes.
#[derive(clap::Args)]
pub struct Threads {
    /// Worker threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    /// Sizes rayon's global pool, which all the libraries work on.
    pub fn start(&self) -> Result<()> {
        let threads = self.threads.map_or(0, usize::from);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().map_err(Failure::other)
    }
}
