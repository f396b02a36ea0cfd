//! Times one outer update at the published size, on synthetic lifetimes, so that it needs no MuJoCo.
//!
//! Arguments: `rl2` or `intrinsic-reward`, then a device. It prints one JSON object.
//! The device `bytes` counts what a rank would receive under MPI, and times nothing.
#![allow(clippy::print_stdout)]

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use metarl_core::{Environment, Rng, Seed, Spec, Split, Step, Task, TaskDistribution};
use metarl_meta_learners::{
    AgentSettings, Executor, IntrinsicReward, LifetimeSettings, MetaLearner, Ranks, RecurrentPpoSettings,
    Rl2, Rl2Settings, SignalEstimator, SignalSettings, Trainer, TrainerSettings,
};
use metarl_policy_gradient::{LearnerSettings, PpoSettings};
use rand::RngExt;

const SPEC: Spec = Spec { observation_size: 39, action_size: 4, episode_steps: 500 };

/// Observes noise, and notes when the last lifetime ends, which is when the outer update begins.
#[derive(Clone)]
struct Noise {
    rng: Rng,
    last_end: Arc<Mutex<Instant>>,
}

impl Drop for Noise {
    fn drop(&mut self) {
        *self.last_end.lock().unwrap() = Instant::now();
    }
}

impl Environment for Noise {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn reset(&mut self, rng: &mut Rng, observation: &mut [f32]) -> metarl_core::Result<()> {
        self.rng = Seed(rng.random()).rng();
        self.step(&[0.0], observation).map(drop)
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> metarl_core::Result<Step> {
        observation.fill_with(|| self.rng.random_range(-1.0..1.0));
        Ok(Step { reward: action[0].tanh(), success: false, end: None })
    }
}

impl TaskDistribution for Noise {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn tasks(&self, split: Split) -> Vec<Task> {
        (0..50).map(|variation| Task { problem: "noise".into(), split, variation }).collect()
    }

    fn build(&self, _: &Task) -> metarl_core::Result<Box<dyn Environment>> {
        Ok(Box::new(self.clone()))
    }
}

/// A lone rank, which sends all that a job's ranks would send between them.
#[derive(Default)]
struct ByteCounter(AtomicUsize);

impl Ranks for ByteCounter {
    fn rank(&self) -> usize {
        0
    }

    fn count(&self) -> usize {
        1
    }

    fn exchange(&self, message: &[u8]) -> metarl_meta_learners::Result<Vec<Vec<u8>>> {
        self.0.fetch_add(message.len(), Ordering::Relaxed);
        Ok(vec![message.into()])
    }
}

/// The published networks, lifetimes and chunks, with no KL stop. Only the inner learner is cut short.
fn published(method: &str, epochs: Option<usize>) -> Result<Box<dyn MetaLearner>, Box<dyn Error>> {
    let agent = |memory| AgentSettings {
        encoder: vec![128, 32],
        memory,
        mean_hidden: vec![128, 128],
        spread_hidden: vec![128],
        critic_hidden: vec![512],
        initial_std: 1.0,
    };
    let outer = |usual| RecurrentPpoSettings {
        learning_rate: 5e-5,
        epochs: epochs.unwrap_or(usual),
        target_kl: f32::INFINITY,
        chunk_steps: 400,
        ..Default::default()
    };
    let lifetime = |updates, batch_steps, final_episodes| LifetimeSettings {
        updates,
        batch_steps,
        final_episodes,
        ..Default::default()
    };
    Ok(match method {
        "rl2" => {
            let settings = Rl2Settings { agent: agent(256), outer: outer(10), ..Default::default() };
            Box::new(Rl2::new(&settings, lifetime(8, 500, 1), &SPEC, Seed(0))?)
        }
        "intrinsic-reward" => {
            let estimator = SignalEstimator {
                horizons: 6,
                first_horizon: 2200,
                horizon_spacing: 300,
                ..Default::default()
            };
            let settings =
                SignalSettings { density_input: true, agent: agent(128), estimator, outer: outer(12) };
            let learner = LearnerSettings::Ppo(PpoSettings { epochs: 1, ..Default::default() });
            Box::new(IntrinsicReward::new(settings, lifetime(2, 2000, 4), learner, &SPEC, Seed(0))?)
        }
        _ => return Err("the method must be `rl2` or `intrinsic-reward`".into()),
    })
}

/// The seconds from the end of the lifetimes to the end of the update.
fn update(learner: &mut dyn MetaLearner, executor: &Executor) -> Result<f64, Box<dyn Error>> {
    let noise = Noise { rng: Seed(0).rng(), last_end: Arc::new(Mutex::new(Instant::now())) };
    let settings = TrainerSettings { updates: 1, lifetimes: 30, shards: 6, ..Default::default() };
    Trainer::new(learner, &noise, settings, Seed(0))?.train(executor, |_| {})?;
    let seconds = noise.last_end.lock().unwrap().elapsed().as_secs_f64();
    Ok(seconds)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [method, device] = &arguments[..] else {
        return Err("usage: outer_update_speed rl2|intrinsic-reward cpu|ndarray|wgpu|bytes".into());
    };
    let mut learner = published(method, None)?;
    if device == "bytes" {
        let counter = Arc::new(ByteCounter::default());
        update(&mut *learner, &Executor::default().with_ranks(counter.clone()))?;
        println!(r#"{{"bytes": {}}}"#, counter.0.load(Ordering::Relaxed));
        return Ok(());
    }
    let executor = Executor::default().with_device(device.parse()?)?;
    if device == "wgpu" {
        // A GPU compiles its kernels on first use.
        update(&mut *published(method, Some(1))?, &executor)?;
    }
    println!(r#"{{"seconds": {:.3}}}"#, update(&mut *learner, &executor)?);
    Ok(())
}
