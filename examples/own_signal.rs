//! Your own signal, scored beside the sparse reward with the same learner, tasks and budget.
#![allow(clippy::print_stdout)]

use metarl::core::{self, Rewards, Rng, Signal, Trajectory, VisibleReward};
use metarl::envs_control::PointGoal;
use metarl::meta_learners::{
    Adaptation, EvaluationSettings, Executor, FixedSignal, LifetimeSettings, Result, evaluate,
};
use metarl::policy_gradient::{LearnerSettings, PpoSettings};

/// Rewards moving up, where the goals are, and after a first success moving towards where that happened.
#[derive(Clone, Default)]
struct Beacon(Option<Vec<f32>>);

impl Signal for Beacon {
    fn emit(&mut self, trajectory: &Trajectory, _: &mut Rng) -> core::Result<Rewards> {
        let success = trajectory.steps().find(|step| step.reward > 0.0);
        self.0 = self.0.take().or(success.map(|step| step.next_observation.to_vec()));
        let heading = self.0.as_deref().unwrap_or(&[0.0, 1.0]);
        let merit = |position: &[f32]| position.iter().zip(heading).map(|(x, y)| x * y).sum::<f32>();
        Ok(Rewards(
            trajectory.steps().map(|step| merit(step.next_observation) - merit(step.observation)).collect(),
        ))
    }
}

fn main() -> Result<()> {
    let lifetime = LifetimeSettings { updates: 4, batch_steps: 12, final_episodes: 4, ..Default::default() };
    let ppo = LearnerSettings::Ppo(PpoSettings {
        hidden: vec![16],
        learning_rate: 0.02,
        epochs: 5,
        ..Default::default()
    });
    let tasks = EvaluationSettings { runs: 10, ..Default::default() };
    let score = |method: &dyn Adaptation| {
        evaluate(method, &PointGoal::new(0), &tasks, &Executor::default(), &|_, _, _| {})
    };

    let beacon = score(&FixedSignal::new(Beacon::default(), lifetime, ppo.clone()))?.sampled.success;
    let sparse = score(&FixedSignal::new(VisibleReward, lifetime, ppo))?.sampled.success;
    println!("test success: {beacon:.2} with the beacon, {sparse:.2} on the sparse reward");
    assert!(beacon > sparse);
    Ok(())
}
