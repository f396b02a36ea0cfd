use std::sync::{Mutex, MutexGuard, PoisonError};

use metarl_core::Error;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::traits::{Communicator, CommunicatorCollectives};
use mpi::{Count, Threading};

use crate::{Ranks, Result};

/// The processes of an MPI job, for [`Executor::with_ranks`](crate::Executor::with_ranks).
///
/// Call [`finish`](Self::finish) after success only. A rank that exits without it makes the launcher end
/// the whole job, where finishing would wait for ever on ranks that are still waiting for this one.
pub struct Mpi {
    /// The lock keeps calls one at a time, which is what MPI is promised.
    universe: Mutex<Option<Universe>>,
    rank: usize,
    count: usize,
}

impl Mpi {
    /// Joins the job. A process that no launcher started is a job of one.
    pub fn start() -> Result<Self> {
        let started = mpi::initialize_with_threading(Threading::Serialized);
        let (universe, threading) = started.ok_or_else(|| Error::other("MPI was already started"))?;
        let world = universe.world();
        let job = Self {
            rank: world.rank() as usize,
            count: world.size() as usize,
            universe: Mutex::new(Some(universe)),
        };
        if threading < Threading::Serialized {
            return Err(Error::other("this MPI library cannot be used by a program with threads").into());
        }
        Ok(job)
    }

    /// Leaves the job, once every rank has got this far.
    pub fn finish(&self) {
        drop(self.universe().take());
    }

    fn universe(&self) -> MutexGuard<'_, Option<Universe>> {
        self.universe.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        std::mem::forget(self.universe().take());
    }
}

impl Ranks for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn exchange(&self, message: &[u8]) -> Result<Vec<Vec<u8>>> {
        let universe = self.universe();
        let world = universe.as_ref().ok_or_else(|| Error::other("the MPI job has finished"))?.world();
        let mut lengths = vec![0; self.count];
        world.all_gather_into(&message.len(), &mut lengths[..]);
        let total = lengths.iter().sum();
        Count::try_from(total)
            .map_err(|_| Error::other("the ranks would exchange over 2 GiB at once: lower `outer.shards`"))?;

        let counts: Vec<_> = lengths.iter().map(|&length| length as Count).collect();
        let starts: Vec<_> =
            counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
        let mut all = vec![0; total];
        world.all_gather_varcount_into(message, &mut PartitionMut::new(&mut all[..], counts, &starts[..]));
        Ok(starts
            .iter()
            .zip(lengths)
            .map(|(&start, length)| all[start as usize..][..length].to_vec())
            .collect())
    }
}
