use metarl_core::{Environment, Features, Feedback, LearnerFactory, Seed, Spec};

use super::TeacherSettings;
use super::ppo::Teacher;
use crate::teaching::enrol;
use crate::{
    Adaptation, Archive, Iteration, Lifetime, LifetimeSettings, MetaLearner, Metrics, Purpose, Result, teach,
};

/// Meta-learns the reward or the advantage for a fresh learner, by training a teacher.
///
/// The teacher practises the training tasks on their shaped reward. In a lifetime it never acts: it marks
/// each of the learner's actions by how near that came to its own, given where the sparse reward has shown
/// success so far. No learner takes part in training, so one teacher serves them all.
pub struct TeacherLearner<F> {
    pub(super) teacher: Teacher,
    pub(super) lifetime: LifetimeSettings,
    pub(super) learner: Box<dyn LearnerFactory<F>>,
}

impl<F: Feedback> TeacherLearner<F> {
    /// An untrained teacher of what `learner` builds, in environments of this `spec`. Both see `features`.
    pub fn new(
        settings: TeacherSettings,
        features: Features,
        lifetime: LifetimeSettings,
        learner: impl LearnerFactory<F> + 'static,
        spec: &Spec,
        seed: Seed,
    ) -> Result<Self> {
        lifetime.check(spec)?;
        settings.check_fit(&lifetime, spec)?;
        let learner = Box::new(features.before(learner));
        Ok(Self { teacher: Teacher::new(settings, features, spec, seed)?, lifetime, learner })
    }
}

impl<F: Feedback> Adaptation for TeacherLearner<F> {
    fn live(&self, environment: &mut dyn Environment, purpose: Purpose, seed: Seed) -> Result<Lifetime> {
        let mut signal = self.teacher.signal(purpose, seed)?;
        let mut learner = enrol(&*self.learner, environment, seed)?;
        teach(&mut *learner, &mut signal, environment, &self.lifetime, purpose, seed)
    }
}

impl<F: Feedback> MetaLearner for TeacherLearner<F> {
    fn update(&mut self, iteration: &mut Iteration<'_>) -> Result<Metrics> {
        self.teacher.update(iteration)
    }

    fn model(&self) -> Result<Archive> {
        self.teacher.model()
    }

    fn load_model(&mut self, model: &Archive) -> Result<()> {
        self.teacher.load_model(model)
    }

    fn optimiser(&self) -> Result<Archive> {
        self.teacher.optimiser()
    }

    fn load_optimiser(&mut self, optimiser: &Archive) -> Result<()> {
        self.teacher.load_optimiser(optimiser)
    }
}
