use std::marker::PhantomData;
use std::path::Path;

use metarl_core::{Feedback, Result, Rewards, Rng, Signal, Trajectory};

use crate::Archive;
use crate::signal::RecurrentSignal;
use crate::teacher::TeacherSignal;

/// A meta-trained reward or advantage, part-way through watching one learner on one task.
///
/// It is a [`Signal`], and it also works a step at a time in any training loop:
///
/// ```no_run
/// use metarl_core::SparseReward;
/// use metarl_meta_learners::LearnedSignal;
///
/// let mut signal: LearnedSignal = LearnedSignal::load("runs/door/best.safetensors")?;
/// let mut sparse = SparseReward::new(500);
/// # let (observation, action, success, episode_ended) = ([0.0; 39], [0.0; 4], false, false);
/// // After each step of the environment:
/// let reward = signal.step(&observation, &action, sparse.step(success, episode_ended), episode_ended)?;
/// # Ok::<(), metarl_meta_learners::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct LearnedSignal<F = Rewards> {
    source: Source,
    feedback: PhantomData<fn() -> F>,
}

#[derive(Debug, Clone)]
enum Source {
    Recurrent(Box<RecurrentSignal>),
    Teacher(Box<TeacherSignal>),
}

impl<F: Feedback> LearnedSignal<F> {
    /// Loads a `best.safetensors` or `model.safetensors`, which is all that it needs.
    ///
    /// A teacher gives either feedback, and a recurrent agent only the one that it was trained for.
    pub fn load(path: impl AsRef<Path>) -> crate::Result<Self> {
        let model = Archive::load(path)?;
        let source = match TeacherSignal::is_in(&model) {
            true => Source::Teacher(Box::new(TeacherSignal::load(&model)?)),
            false => Source::Recurrent(Box::new(RecurrentSignal::load::<F>(&model)?)),
        };
        Ok(Self { source, feedback: PhantomData })
    }

    /// The signal for taking `action` (before clipping) at `observation`, which earned `sparse_reward`.
    ///
    /// Call it for every step in order. It remembers across episodes, until [`reset`](Self::reset).
    pub fn step(
        &mut self,
        observation: &[f32],
        action: &[f32],
        sparse_reward: f32,
        episode_ended: bool,
    ) -> Result<f32> {
        if let Source::Recurrent(agent) = &self.source {
            agent.refuse_density_input()?;
        }
        self.step_with_density(observation, action, 0.0, sparse_reward, episode_ended)
    }

    /// As [`step`](Self::step), for a model that also reads the action's density under the learner's policy.
    pub fn step_with_density(
        &mut self,
        observation: &[f32],
        action: &[f32],
        log_density: f32,
        sparse_reward: f32,
        episode_ended: bool,
    ) -> Result<f32> {
        match &mut self.source {
            Source::Recurrent(agent) => {
                agent.step(observation, action, log_density, sparse_reward, episode_ended)
            }
            Source::Teacher(teacher) => teacher.step(observation, action, sparse_reward),
        }
    }

    /// Forgets everything, for a new learner or a new task.
    pub fn reset(&mut self) {
        match &mut self.source {
            Source::Recurrent(agent) => agent.reset(),
            Source::Teacher(teacher) => teacher.reset(),
        }
    }
}

impl<F: Feedback> Signal<F> for LearnedSignal<F> {
    fn emit(&mut self, trajectory: &Trajectory, rng: &mut Rng) -> Result<F> {
        match &mut self.source {
            Source::Recurrent(agent) => agent.emit(trajectory, rng),
            Source::Teacher(teacher) => teacher.emit(trajectory, rng),
        }
    }
}
