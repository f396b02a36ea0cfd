//! Your own environment and task family: a corridor whose exit is at one end, and RL² to find which.
#![allow(clippy::print_stdout)]

use metarl::core::{End, Environment, Result, Rng, Seed, Spec, Split, Step, Task, TaskDistribution};
use metarl::meta_learners::{
    self, EvaluationSettings, Executor, LifetimeSettings, Rl2, Rl2Settings, Trainer, TrainerSettings,
    evaluate,
};

const SPEC: Spec = Spec { observation_size: 1, action_size: 1, episode_steps: 6 };

/// One task. The walker sees where it is, but not where the exit is.
struct Corridor {
    exit: f32,
    position: f32,
}

impl Environment for Corridor {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn reset(&mut self, _: &mut Rng, observation: &mut [f32]) -> Result<()> {
        self.position = 0.0;
        observation[0] = self.position;
        Ok(())
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Step> {
        let stride = 0.5 * action[0].clamp(-1.0, 1.0);
        self.position += stride;
        observation[0] = self.position;
        // Either end stops the episode early. Only meta-training sees this shaped reward.
        let at_an_end = self.position.abs() >= self.exit.abs();
        let success = at_an_end && self.position * self.exit > 0.0;
        Ok(Step { reward: stride * self.exit.signum(), success, end: at_an_end.then_some(End::Terminated) })
    }
}

/// The family: exits on both sides, at distances that differ between the splits.
struct Corridors;

impl TaskDistribution for Corridors {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn tasks(&self, split: Split) -> Vec<Task> {
        (0..20).map(|variation| Task { problem: "corridor".into(), split, variation }).collect()
    }

    fn build(&self, task: &Task) -> Result<Box<dyn Environment>> {
        let side = if task.variation.is_multiple_of(2) { 1.0 } else { -1.0 };
        let distance = 0.6 + 0.02 * task.variation as f32 + 0.005 * task.split as u8 as f32;
        Ok(Box::new(Corridor { exit: side * distance, position: 0.0 }))
    }
}

fn main() -> meta_learners::Result<()> {
    let lifetime = LifetimeSettings { updates: 1, batch_steps: 12, final_episodes: 2, ..Default::default() };
    let mut rl2 = Rl2::new(&Rl2Settings::default(), lifetime, &SPEC, Seed(0))?;
    let (training, executor) =
        (TrainerSettings { updates: 150, lifetimes: 40, ..Default::default() }, Executor::default());
    Trainer::new(&mut rl2, &Corridors, training, Seed(0))?.train(&executor, |_| {})?;

    let tasks = EvaluationSettings { runs: 10, ..Default::default() };
    let scores = evaluate(&rl2, &Corridors, &tasks, &executor, &|_, _, _| {})?;
    println!(
        "test success: {:.2} at first, {:.2} after adapting",
        scores.before.success, scores.sampled.success
    );
    assert!(scores.sampled.success > 0.8);
    Ok(())
}
