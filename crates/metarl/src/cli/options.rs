//! Options that several meta-learning commands share.

use std::path::PathBuf;

use metarl::{Benchmark, Overrides, Preset};
use metarl_core::{Seed, Split};
use metarl_meta_learners::{EvaluationSettings, Executor};
use metarl_nn::Device;

use super::failure::{Failure, INTERRUPTED, Result};
use super::ranks;
use super::threads::Threads;

#[derive(clap::Args)]
pub struct SettingsOptions {
    /// The tasks: point-goal, ML1:door-close-v3, ML10, … (see `metarl list`)
    #[arg(long, value_name = "B")]
    benchmark: Option<Benchmark>,
    /// The settings to start from: quick, thesis or tuned [default: tuned; for rl2 and fomaml, thesis]
    #[arg(long, value_name = "NAME")]
    pub preset: Option<Preset>,
    /// Settings that go over the preset's
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,
    /// A setting that goes over the file's (see `metarl config`)
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl SettingsOptions {
    pub fn overrides(&self) -> Result<Overrides> {
        let mut overrides =
            Overrides::default().assign(self.preset.map(|preset| format!("preset={preset}")))?;
        if let Some(path) = &self.config {
            overrides = overrides.file(path)?;
        }
        Ok(overrides
            .assign(&self.set)?
            .assign(self.benchmark.map(|name| format!("benchmark.name={name}")))?)
    }
}

#[derive(clap::Args)]
pub struct ComputeOptions {
    #[command(flatten)]
    pub threads: Threads,
    /// Where the gradients of outer updates are computed: cpu, ndarray or wgpu
    #[arg(long, value_name = "NAME", default_value = "cpu")]
    device: Device,
}

impl ComputeOptions {
    /// Starts the threads, and makes Ctrl-C stop the work at its next safe point, or at once if pressed twice.
    pub fn executor(&self) -> Result<Executor> {
        self.threads.start()?;
        let executor = ranks::join(Executor::default().with_device(self.device)?)?;
        let mut to_stop = Some(executor.clone());
        let on_ctrl_c = move || match to_stop.take() {
            Some(executor) => executor.interrupt(),
            None => std::process::exit(INTERRUPTED.into()),
        };
        ctrlc::set_handler(on_ctrl_c).map_err(Failure::other)?;
        Ok(executor)
    }
}

#[derive(clap::Args)]
pub struct TaskOptions {
    /// train, validation (fresh variations of the training problems) or test
    #[arg(long, value_name = "NAME", default_value = "test")]
    split: Split,
    /// Seeds the lifetimes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Lifetimes for each task [default: 10 in eval, 1 in report]
    #[arg(long, value_name = "N")]
    runs: Option<usize>,
    /// The most tasks of each problem [default: all]
    #[arg(long, value_name = "N")]
    tasks: Option<usize>,
}

impl TaskOptions {
    pub fn settings(&self, default_runs: usize) -> EvaluationSettings {
        let runs = self.runs.unwrap_or(default_runs);
        EvaluationSettings {
            split: self.split,
            runs,
            tasks: self.tasks,
            seed: Seed(self.seed),
            control: None,
        }
    }
}
