use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use crate::{Archive, Error, Result, UpdateRecord};

const CHECKPOINT: &str = "checkpoint.safetensors";
const LOCK: &str = ".lock";

/// The folder that a [`Trainer`](crate::Trainer) saves into, locked against other processes.
///
/// The checkpoint holds everything, and replacing it is what commits an update. The other files are
/// brought into line with it when a run resumes.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    _lock: File,
}

impl RunFolder {
    /// The latest weights.
    pub const LATEST: &str = "model.safetensors";
    /// The weights with the best score.
    pub const BEST: &str = "best.safetensors";
    /// A row for each update.
    pub const METRICS: &str = "metrics.csv";

    /// All the files that a trainer writes.
    pub const FILES: [&str; 4] = [CHECKPOINT, Self::LATEST, Self::BEST, Self::METRICS];

    /// Takes the folder, making it if need be. The lock ends with the process, however that ends.
    pub fn lock(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        fs::create_dir_all(&path).map_err(Error::save(&path))?;
        let lock = File::create(path.join(LOCK)).map_err(Error::save(&path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Busy(path)),
            Err(TryLockError::Error(error)) => Err(Error::save(&path)(error)),
        }
    }

    /// The checkpoint in a folder, or `None` if no run has started there.
    pub fn checkpoint(path: &Path) -> Result<Option<Archive>> {
        // Starting afresh beside weights whose checkpoint is gone would overwrite them.
        let started = [CHECKPOINT, Self::LATEST, Self::BEST].iter().any(|name| path.join(name).exists());
        started.then(|| Archive::load(path.join(CHECKPOINT))).transpose()
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn commit(&self, checkpoint: &Archive, with_best: bool) -> Result<()> {
        checkpoint.save(self.path.join(CHECKPOINT))?;
        checkpoint.section("model")?.save(self.path.join(Self::LATEST))?;
        if with_best {
            checkpoint.section("best")?.save(self.path.join(Self::BEST))?;
        }
        Ok(())
    }

    pub(super) fn append_metrics(&self, record: &UpdateRecord) -> Result<()> {
        self.with_metrics(|mut file| {
            let (names, values): (Vec<_>, Vec<_>) = record.columns().into_iter().unzip();
            let header = if file.metadata()?.len() == 0 { names.join(",") + "\n" } else { String::new() };
            file.write_all(format!("{header}{}\n", values.join(",")).as_bytes())?;
            file.sync_data()
        })
    }

    /// Drops the rows of updates that were never committed.
    pub(super) fn truncate_metrics(&self, updates: usize) -> Result<()> {
        self.with_metrics(|file| {
            let (mut reader, mut kept) = (BufReader::new(&file), 0);
            let header = usize::from(updates > 0);
            for _ in 0..header + updates {
                kept += reader.skip_until(b'\n')?;
            }
            file.set_len(kept as u64)
        })
    }

    fn with_metrics(&self, work: impl FnOnce(File) -> io::Result<()>) -> Result<()> {
        let path = self.path.join(Self::METRICS);
        OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .and_then(work)
            .map_err(Error::save(&path))
    }
}
