//! Your own inner learner under a learned reward. No gradient passes through it, so it can be anything.
#![allow(clippy::print_stdout)]

use metarl::core::statistics::standardise;
use metarl::core::{
    Learner, LearnerFactory, Mode, Policy, Result, Rewards, Rng, Seed, Spec, TaskDistribution, Trajectory,
    VisibleReward,
};
use metarl::envs_control::PointGoal;
use metarl::meta_learners::{
    self, Adaptation, EvaluationSettings, Executor, FixedSignal, IntrinsicReward, LifetimeSettings,
    SignalSettings, Trainer, TrainerSettings, evaluate,
};
use metarl::nn::Gaussian;

/// Ignores observations, and moves its one favourite action towards those that were well rewarded.
#[derive(Clone, Default)]
struct Habit(Vec<f32>);

impl Policy for Habit {
    fn act(&mut self, _: &[f32], mode: Mode, rng: &mut Rng, action: &mut [f32]) -> Result<f32> {
        Gaussian { mean: &self.0, log_std: &[-0.5] }.draw(mode, rng, action)
    }
}

impl Learner for Habit {
    fn policy(&self) -> Result<Box<dyn Policy>> {
        Ok(Box::new(self.clone()))
    }

    fn update(&mut self, trajectory: &Trajectory, rewards: &Rewards, _: &mut Rng) -> Result<()> {
        let mut weights = rewards.0.clone();
        standardise(&mut weights);
        for (step, weight) in trajectory.steps().zip(weights) {
            for (favourite, action) in self.0.iter_mut().zip(step.action) {
                *favourite += weight * action / trajectory.len() as f32;
            }
        }
        Ok(())
    }
}

impl LearnerFactory for Habit {
    fn build(&self, spec: &Spec, _: &mut Rng) -> Result<Box<dyn Learner>> {
        Ok(Box::new(Self(vec![0.0; spec.action_size])))
    }
}

fn main() -> meta_learners::Result<()> {
    let (family, executor) = (PointGoal::new(0), Executor::default());
    let lifetime = LifetimeSettings { updates: 4, batch_steps: 16, final_episodes: 4, ..Default::default() };
    let mut agent =
        IntrinsicReward::new(SignalSettings::default(), lifetime, Habit::default(), &family.spec(), Seed(0))?;
    let training = TrainerSettings { updates: 40, lifetimes: 64, group_size: 4, ..Default::default() };
    Trainer::new(&mut agent, &family, training, Seed(0))?.train(&executor, |_| {})?;

    let tasks = EvaluationSettings { runs: 5, ..Default::default() };
    let score = |method: &dyn Adaptation| evaluate(method, &family, &tasks, &executor, &|_, _, _| {});
    let learned = score(&agent)?.sampled.success;
    let sparse = score(&FixedSignal::new(VisibleReward, lifetime, Habit::default()))?.sampled.success;
    println!("test success: {learned:.2} on the learned reward, {sparse:.2} on the sparse one");
    assert!(learned > sparse + 0.1);
    Ok(())
}
