use metarl_core::{
    Advantages, Environment, Features, Feedback, Learner, LearnerFactory, PolicyWeights, Rewards, Seed,
    Signal, Spec, VisibleReward, check,
};

use super::search::SearchSignal;
use super::{SearchSettings, TeacherLearner, TeacherSettings};
use crate::teaching::enrol;
use crate::{
    Adaptation, Archive, Control, Iteration, Lifetime, LifetimeSettings, MetaLearner, Metrics, Purpose,
    Result, teach,
};

/// Meta-learns a start and a signal together.
///
/// The learner starts as the teacher with an empty memory: a policy that searches. The teacher's advantage
/// then moves it towards what the teacher would do, knowing where this task has succeeded. For problems that
/// the teacher never practised, add a [search](Self::with_search).
pub struct InitAndSignal {
    signal: TeacherLearner<Advantages>,
    /// For [`Control::SparseSignal`].
    sparse_learner: Box<dyn LearnerFactory<Rewards>>,
    search: SearchSettings,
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
        Ok(Self { signal, sparse_learner, search: SearchSettings::default() })
    }

    /// Makes each lifetime search for offsets to the teacher's inputs. Training is the same either way.
    pub fn with_search(self, search: SearchSettings) -> Result<Self> {
        search.check(self.signal.teacher.spec())?;
        Ok(Self { search, ..self })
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
        let teacher = teacher.signal(purpose, seed)?;
        let mut signal: Box<dyn Signal<Advantages>> = match self.search.offsets.is_empty() {
            true => Box::new(teacher),
            false => Box::new(SearchSignal::new(teacher, &self.search, lifetime.updates)),
        };
        let mut learner = started(&**learner, &start, environment, seed)?;
        teach(&mut *learner, &mut *signal, environment, lifetime, purpose, seed)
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
