use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use metarl_core::{Spec, Task, check};
use metarl_meta_learners::{Batch, Lifetime, write_atomically};
use npyz::{AutoSerialize, WriterBuilder};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{Result, Settings};

/// The version of the exported arrays.
const FORMAT: i64 = 1;
/// The most steps in one export, which is gathered in memory: about 4 GB on Meta-World.
const MAX_STEPS: usize = 10_000_000;

/// Gathers the lifetimes of an evaluation, and saves them as NumPy's `.npz`.
///
/// Arrays have a row for each lifetime and a column for each step. Past a lifetime's `lengths`, and
/// where no signal was emitted, they hold NaN.
pub struct Export {
    spec: Spec,
    lifetimes: Mutex<BTreeMap<usize, (Task, Lifetime)>>,
}

type Archive<'a> = ZipWriter<BufWriter<&'a mut File>>;

impl Export {
    /// Room for `lifetimes` lifetimes under `settings`, unless that is more than 10 million steps.
    pub fn new(settings: &Settings, lifetimes: usize) -> Result<Self> {
        let spec = settings.benchmark.name.spec();
        let steps = lifetimes.saturating_mul(settings.lifetime.max_steps(&spec));
        let reason = format_args!(
            "would hold {steps} steps, and the limit is {MAX_STEPS}: lower `--runs` or `--tasks`"
        );
        check::require(steps <= MAX_STEPS, "export", reason)?;
        Ok(Self { spec, lifetimes: Mutex::default() })
    }

    /// Keeps a lifetime. This fits the observer of [`Model::evaluate`](crate::Model::evaluate).
    pub fn add(&self, index: usize, task: &Task, lifetime: Lifetime) {
        self.lifetimes.lock().unwrap_or_else(PoisonError::into_inner).insert(index, (task.clone(), lifetime));
    }

    /// Writes the file.
    pub fn save(self, path: impl AsRef<Path>) -> Result<()> {
        let kept = self.lifetimes.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (tasks, lifetimes): (Vec<_>, Vec<_>) = kept.into_values().unzip();
        Ok(write_atomically(path.as_ref(), |file| {
            let mut archive = ZipWriter::new(BufWriter::new(file));
            write_tasks(&mut archive, &tasks)?;
            write_steps(&mut archive, &lifetimes, self.spec)?;
            archive.finish()?.flush()
        })?)
    }
}

fn write_tasks(archive: &mut Archive<'_>, tasks: &[Task]) -> io::Result<()> {
    write_array(archive, "format", &[], [FORMAT])?;
    write_array(archive, "variations", &[tasks.len()], tasks.iter().map(|task| task.variation as i64))?;
    let longest = tasks.iter().map(|task| task.problem.chars().count()).max().unwrap_or(1);
    let text = npyz::DType::Plain(format!("<U{longest}").parse().map_err(io::Error::other)?);
    archive.start_file("problems.npy", SimpleFileOptions::default())?;
    let mut writer = npyz::WriteOptions::<str>::new()
        .dtype(text)
        .shape(&[tasks.len() as u64])
        .writer(archive)
        .begin_nd()?;
    tasks.iter().try_for_each(|task| writer.push(&task.problem))?;
    writer.finish()
}

fn write_steps(archive: &mut Archive<'_>, lifetimes: &[Lifetime], spec: Spec) -> io::Result<()> {
    let length = |lifetime: &Lifetime| lifetime.batches().map(|batch| batch.trajectory.len()).sum::<usize>();
    let (rows, steps) = (lifetimes.len(), lifetimes.iter().map(length).max().unwrap_or(0));
    write_array(archive, "lengths", &[rows], lifetimes.iter().map(|lifetime| length(lifetime) as i64))?;

    let ends = lifetimes.iter().flat_map(|lifetime| {
        let ends = lifetime.batches().flat_map(|batch| batch.trajectory.ends()).map(Option::is_some);
        ends.chain(std::iter::repeat(false)).take(steps)
    });
    write_array(archive, "episode_ends", &[rows, steps], ends)?;

    let mut write = |name, tail: &[usize], column: fn(&Batch) -> &[f32]| {
        let values = lifetimes.iter().flat_map(|lifetime| {
            let values = lifetime.batches().flat_map(column).copied();
            values.chain(std::iter::repeat(f32::NAN)).take(steps * tail.iter().product::<usize>())
        });
        write_array(archive, name, &[&[rows, steps], tail].concat(), values)
    };
    write("observations", &[spec.observation_size], |batch| batch.trajectory.observations())?;
    write("actions", &[spec.action_size], |batch| batch.trajectory.actions())?;
    write("shaped_rewards", &[], |batch| &batch.outcome.shaped_rewards)?;
    write("sparse_rewards", &[], |batch| &batch.outcome.sparse_rewards)?;
    write("signal", &[], |batch| &batch.feedback)
}

fn write_array<T: AutoSerialize>(
    archive: &mut Archive<'_>,
    name: &str,
    shape: &[usize],
    values: impl IntoIterator<Item = T>,
) -> io::Result<()> {
    archive.start_file(format!("{name}.npy"), SimpleFileOptions::default())?;
    let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
    let mut writer =
        npyz::WriteOptions::new().default_dtype().shape(&shape).writer(BufWriter::new(archive)).begin_nd()?;
    writer.extend(values)?;
    writer.finish()
}
