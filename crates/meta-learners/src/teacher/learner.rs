use metarl_core::{
    Advantages, Environment, Features, Feedback, Learner, LearnerFactory, PolicyWeights, Rewards, Seed, Spec,
    VisibleReward, check,
};

use super::TeacherSettings;
use super::ppo::Teacher;
use crate::teaching::enrol;
use crate::{
    Adaptation, Archive, Control, Iteration, Lifetime, LifetimeSettings, MetaLearner, Metrics, Purpose,
    Result, teach,
};

/// Meta-learns the reward or the advantage for a fresh learner, by training a teacher.
///
/// The teacher practises the training tasks on their shaped reward. In a lifetime it never acts: it marks
/// each of the learner's actions by how near that came to its own, given where the sparse reward has shown
/// success so far. No learner takes part in training, so one teacher serves them all.
pub struct TeacherLearner<F> {
    teacher: Teacher,
    lifetime: LifetimeSettings,
    learner: Box<dyn LearnerFactory<F>>,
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

/// Meta-learns a start and a signal together.
///
/// The learner starts as the teacher with an empty memory: a policy that searches. The teacher's advantage
/// then moves it towards what the teacher would do, knowing where this task has succeeded.
pub struct InitAndSignal {
    signal: TeacherLearner<Advantages>,
    /// For [`Control::SparseSignal`].
    sparse_learner: Box<dyn LearnerFactory<Rewards>>,
}

impl InitAndSignal {
    /// An untrained teacher of what `learner` builds, whose policy must have the teacher's hidden layers.
    pub fn new(
        settings: TeacherSettings,
        features: Features,
        lifetime: LifetimeSettings,
        learner: impl LearnerFactory<Advantages> + LearnerFactory<Rewards> + Clone + 'static,
        spec: &Spec,
        seed: Seed,
    ) -> Result<Self> {
        let sparse_learner = Box::new(features.before(learner.clone()));
        let signal = TeacherLearner::new(settings, features, lifetime, learner, spec, seed)?;
        // A learner that cannot take the start is refused now, and not after the training.
        let start = signal.teacher.start(Purpose::Evaluate(None), seed);
        check::section("inner", signal.learner.build(spec, &mut seed.rng())?.set_weights(&start))?;
        Ok(Self { signal, sparse_learner })
    }
}

fn started<F: Feedback>(
    factory: &dyn LearnerFactory<F>,
    start: &PolicyWeights,
    environment: &dyn Environment,
    seed: Seed,
) -> Result<Box<dyn Learner<F>>> {
    let mut learner = enrol(factory, environment, seed)?;
    learner.set_weights(start)?;
    Ok(learner)
}

impl Adaptation for InitAndSignal {
    fn live(&self, environment: &mut dyn Environment, purpose: Purpose, seed: Seed) -> Result<Lifetime> {
        let TeacherLearner { teacher, lifetime, learner } = &self.signal;
        let start = teacher.start(purpose, seed);
        if purpose.has(Control::SparseSignal) {
            let mut learner = started(&*self.sparse_learner, &start, environment, seed)?;
            return teach(
                &mut *learner,
                &mut VisibleReward,
                environment,
                lifetime,
                Purpose::Evaluate(None),
                seed,
            );
        }
        teach(
            &mut *started(&**learner, &start, environment, seed)?,
            &mut teacher.signal(purpose, seed)?,
            environment,
            lifetime,
            purpose,
            seed,
        )
    }
}

impl MetaLearner for InitAndSignal {
    fn update(&mut self, iteration: &mut Iteration<'_>) -> Result<Metrics> {
        self.signal.update(iteration)
    }

    fn model(&self) -> Result<Archive> {
        self.signal.model()
    }

    fn load_model(&mut self, model: &Archive) -> Result<()> {
        self.signal.load_model(model)
    }

    fn optimiser(&self) -> Result<Archive> {
        self.signal.optimiser()
    }

    fn load_optimiser(&mut self, optimiser: &Archive) -> Result<()> {
        self.signal.load_optimiser(optimiser)
    }
}
