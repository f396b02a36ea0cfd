use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use metarl_nn::Device;
use metarl_nn::vector::add_scaled;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Several processes that run the same program and share its work.
pub trait Ranks: Send + Sync {
    /// This process's place among them, from 0.
    fn rank(&self) -> usize;

    /// How many there are.
    fn count(&self) -> usize;

    /// Sends `message` to every rank, and returns every rank's message in rank order.
    fn exchange(&self, message: &[u8]) -> Result<Vec<Vec<u8>>>;
}

/// Where work runs: on the threads of the current rayon pool, on a [`Device`], and perhaps on many [`Ranks`].
///
/// Results come back in order and sums are taken in order, so they never depend on the number of
/// threads or ranks.
#[derive(Clone, Default)]
pub struct Executor {
    device: Device,
    ranks: Option<Arc<dyn Ranks>>,
    interrupted: Arc<AtomicBool>,
}

impl Executor {
    /// Computes the gradients of outer updates on `device`. Lifetimes stay on the CPU.
    pub fn with_device(self, device: Device) -> Result<Self> {
        device.open()?;
        Ok(Self { device, ..self })
    }

    /// Shares the work among `ranks`. Every rank must then make the same calls.
    #[must_use]
    pub fn with_ranks(self, ranks: Arc<dyn Ranks>) -> Self {
        Self { ranks: Some(ranks), ..self }
    }

    /// Makes running and future work, on this executor and its clones, end with [`Error::Interrupted`].
    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    /// The device for batched gradients.
    pub fn device(&self) -> Device {
        self.device
    }

    /// Whether this process is the one that writes files and reports results.
    pub fn is_leader(&self) -> bool {
        self.ranks.as_ref().is_none_or(|ranks| ranks.rank() == 0)
    }

    /// The number of processes that share the work.
    pub fn processes(&self) -> usize {
        self.ranks.as_ref().map_or(1, |ranks| ranks.count())
    }

    /// Returns once every process has called it.
    pub fn wait_for_all(&self) -> Result<()> {
        self.gather(Vec::<()>::new()).map(drop)
    }

    /// This process's share of `count` pieces of work.
    pub fn share(&self, count: usize) -> Range<usize> {
        self.ranks.as_ref().map_or(0..count, |ranks| piece(ranks.rank(), ranks.count(), count))
    }

    /// Applies `work` to this process's `items`, in parallel.
    pub fn map<I, R: Send>(&self, items: I, work: impl Fn(I::Item) -> Result<R> + Sync) -> Result<Vec<R>>
    where
        I: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        let unless_interrupted = |item| match self.interrupted.load(Ordering::Relaxed) {
            true => Err(Error::Interrupted),
            false => work(item),
        };
        items.into_par_iter().with_max_len(1).map(unless_interrupted).collect()
    }

    /// Every process's `items`, in rank order.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, items: Vec<T>) -> Result<Vec<T>> {
        let Some(ranks) = &self.ranks else { return Ok(items) };
        let mut all = Vec::new();
        for message in ranks.exchange(&postcard::to_stdvec(&items).map_err(metarl_core::Error::other)?)? {
            all.extend(postcard::from_bytes::<Vec<T>>(&message).map_err(metarl_core::Error::other)?);
        }
        Ok(all)
    }

    /// The sum of every process's `vectors`, taken in order.
    pub fn sum(&self, vectors: Vec<Vec<f32>>) -> Result<Vec<f32>> {
        let add = |mut total: Vec<f32>, vector: Vec<f32>| {
            add_scaled(&mut total, 1.0, &vector);
            total
        };
        Ok(self.gather(vectors)?.into_iter().reduce(add).unwrap_or_default())
    }
}

/// The `index`-th of `pieces` nearly equal runs that make up 0..`total`.
pub(crate) fn piece(index: usize, pieces: usize, total: usize) -> Range<usize> {
    index * total / pieces..(index + 1) * total / pieces
}
