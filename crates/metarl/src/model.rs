use std::path::Path;

use metarl_core::{
    Advantages, Feedback, LearnerFactory, Rewards, Seed, Task, TaskDistribution, VisibleReward, named_enum,
};
use metarl_meta_learners::{
    Adaptation, Archive, Evaluation, EvaluationSettings, Executor, FixedSignal, Fomaml, InitAndSignal,
    Lifetime, MetaLearner, Rl2, RunFolder, SignalLearner, TeacherLearner, evaluate,
};
use metarl_policy_gradient::LearnerSettings;

use crate::{Error, MethodSettings, Overrides, Result, Run, Settings, SignalChoice, TaughtSettings};

named_enum! {
    /// Which of a run's two saved models to take.
    pub enum Weights as "choice of weights" {
        /// The one with the best score in training.
        Best = "best",
        /// The one after the last update.
        Latest = "latest",
    }
}

impl Settings {
    /// The untrained meta-learner of these settings. A baseline has none.
    pub fn meta_learner(&self) -> Result<Box<dyn MetaLearner>> {
        self.check()?;
        let (lifetime, spec, seed) = (self.lifetime, &self.benchmark.name.spec(), Seed(self.seed));
        Ok(match self.method.clone() {
            MethodSettings::IntrinsicReward(taught) => self.signal_learner::<Rewards>(taught)?,
            MethodSettings::LearnedAdvantage(taught) => self.signal_learner::<Advantages>(taught)?,
            MethodSettings::InitAndSignal { inner, teacher, search } => {
                let method =
                    InitAndSignal::new(teacher, self.features.features(), lifetime, inner, spec, seed)?;
                Box::new(method.with_search(search)?)
            }
            MethodSettings::Rl2(settings) => Box::new(Rl2::new(&settings, lifetime, spec, seed)?),
            MethodSettings::Fomaml(settings) => Box::new(Fomaml::new(settings, lifetime, spec, seed)?),
            baseline => {
                let name = baseline.name();
                return Err(Error::setting(
                    "method",
                    format_args!("is `{name}`, which has nothing to train"),
                ));
            }
        })
    }

    fn signal_learner<F: Feedback>(
        &self,
        TaughtSettings { inner, signal }: TaughtSettings,
    ) -> Result<Box<dyn MetaLearner>>
    where
        LearnerSettings: LearnerFactory<F>,
    {
        let (lifetime, spec, seed) = (self.lifetime, &self.benchmark.name.spec(), Seed(self.seed));
        let features = self.features.features();
        Ok(match signal {
            SignalChoice::Recurrent(signal) => {
                Box::new(SignalLearner::<F>::new(signal, lifetime, features.before(inner), spec, seed)?)
            }
            SignalChoice::Teacher(teacher) => {
                Box::new(TeacherLearner::<F>::new(teacher, features, lifetime, inner, spec, seed)?)
            }
        })
    }
}

/// A trained method or a baseline, ready to adapt to tasks.
pub struct Model {
    settings: Settings,
    method: Box<dyn Adaptation>,
    family: Box<dyn TaskDistribution>,
}

impl Model {
    /// Loads a run folder or a model folder. `overrides` may change its learner, lifetime or benchmark.
    pub fn open(folder: impl AsRef<Path>, weights: Weights, overrides: &Overrides) -> Result<Self> {
        let folder = folder.as_ref();
        let settings = Run::read_settings(folder, overrides)?;
        let mut learner = settings.meta_learner()?;
        let file = if weights == Weights::Best { RunFolder::BEST } else { RunFolder::LATEST };
        learner.load_model(&Archive::load(folder.join(file))?)?;
        Ok(Self { family: settings.benchmark.family()?, settings, method: learner })
    }

    /// A baseline, such as one of [`Settings::baselines`].
    pub fn baseline(settings: Settings) -> Result<Self> {
        settings.check()?;
        let (MethodSettings::PpoSparse { inner } | MethodSettings::PpoShaped { inner }) = &settings.method
        else {
            let reason = format!(
                "is `{}`, which must be trained first: name the folder of its run",
                settings.method.name()
            );
            return Err(Error::setting("method", reason));
        };
        let learner = settings.features.features().before(inner.clone());
        Ok(Self {
            method: Box::new(FixedSignal::new(VisibleReward, settings.lifetime, learner)),
            family: settings.benchmark.family()?,
            settings,
        })
    }

    /// Its settings, overrides included.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The method itself, for lifetimes on any environment of the same sizes.
    pub fn method(&self) -> &dyn Adaptation {
        &*self.method
    }

    /// Its benchmark's tasks.
    pub fn family(&self) -> &dyn TaskDistribution {
        &*self.family
    }

    /// Scores it on its benchmark. See [`evaluate`].
    pub fn evaluate(
        &self,
        settings: &EvaluationSettings,
        executor: &Executor,
        observer: &(dyn Fn(usize, &Task, Lifetime) + Sync),
    ) -> Result<Evaluation> {
        Ok(evaluate(self.method(), self.family(), settings, executor, observer)?)
    }
}
