//! This process's place in an MPI job. Without the `mpi` feature it is always alone.

pub use job::{is_follower, join, leave};

#[cfg(feature = "mpi")]
mod job {
    use std::sync::{Arc, OnceLock};

    use metarl_meta_learners::{Executor, Mpi, Ranks, Result};

    static JOB: OnceLock<Arc<Mpi>> = OnceLock::new();

    pub fn join(executor: Executor) -> Result<Executor> {
        let job = Arc::new(Mpi::start()?);
        Ok(executor.with_ranks(JOB.get_or_init(|| job).clone()))
    }

    /// Whether another process speaks for the job.
    pub fn is_follower() -> bool {
        JOB.get().is_some_and(|job| job.rank() > 0)
    }

    pub fn leave() {
        JOB.get().inspect(|job| job.finish());
    }
}

#[cfg(not(feature = "mpi"))]
mod job {
    use metarl_core::{Result, check};
    use metarl_meta_learners::Executor;

    /// Under a launcher, each copy would silently do all the work by itself.
    pub fn join(executor: Executor) -> Result<Executor> {
        let is_alone = std::env::var("OMPI_COMM_WORLD_SIZE").ok().is_none_or(|size| size == "1");
        check::require(is_alone, "mpirun", "needs a metarl that was built with `--features mpi`")
            .map(|()| executor)
    }

    pub fn is_follower() -> bool {
        false
    }

    pub fn leave() {}
}
