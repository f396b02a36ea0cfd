//! Reinforcement learning that reuses experience: named benchmarks, presets, run folders and reports.
//!
//! This crate is the library behind the `metarl` command. It joins the others, which it re-exports.
//!
//! ```
//! use metarl::meta_learners::{EvaluationSettings, Executor};
//! use metarl::{Method, Model, Overrides, Run, Settings, Weights};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let folder = scratch.path().join("run");
//! let overrides = Overrides::default().assign(["preset=quick", "benchmark.name=point-goal", "outer.updates=2"])?;
//! let settings = Settings::resolve(Method::IntrinsicReward, &overrides)?;
//! let executor = Executor::default();
//! Run::create(&folder, settings, &executor)?.train(|update| println!("{:.2}", update.success))?;
//!
//! let model = Model::open(&folder, Weights::Best, &Overrides::default())?;
//! let scores = model.evaluate(&EvaluationSettings::default(), &executor, &|_, _, _| {})?;
//! println!("test success {:.2}", scores.sampled.success);
//! # Ok::<(), metarl::Error>(())
//! ```

mod benchmark;
mod config;
mod domain;
mod error;
mod export;
mod model;
mod overrides;
mod pilco_run;
mod report;
mod run;
mod settings;
mod text_file;
mod transfer_run;

pub use benchmark::Benchmark;
pub use domain::Domain;
pub use error::{Error, Result};
pub use export::Export;
pub use metarl_core as core;
pub use metarl_envs_control as envs_control;
pub use metarl_envs_metaworld as envs_metaworld;
pub use metarl_meta_learners as meta_learners;
pub use metarl_nn as nn;
pub use metarl_pilco as pilco;
pub use metarl_policy_gradient as policy_gradient;
pub use metarl_transfer as transfer;
pub use model::{Model, Weights};
pub use overrides::Overrides;
pub use pilco_run::{PilcoRun, PilcoSettings};
pub use report::Report;
pub use run::Run;
pub use settings::{
    BenchmarkSettings, FeatureSet, Method, MethodSettings, Preset, Settings, SignalChoice, TaughtSettings,
};
#[doc(hidden)]
pub use text_file::read_text;
pub use transfer_run::{TransferResults, TransferRun, TransferSettings};
