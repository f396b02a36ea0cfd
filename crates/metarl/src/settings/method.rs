use metarl_core::{Advantages, Result, Reward, Rewards, Spec, check, named_enum};
use metarl_meta_learners::{
    AgentSettings, FomamlSettings, LifetimeSettings, RecurrentPpoSettings, Rl2Settings, SearchSettings,
    SignalSettings, TeacherSettings, TrainerSettings,
};
use metarl_policy_gradient::{Algorithm, LearnerSettings};
use serde::{Deserialize, Serialize};

use crate::Benchmark;

named_enum! {
    /// The meta-learning methods and their baselines, by name.
    pub enum Method as "method" {
        /// [`IntrinsicReward`](metarl_meta_learners::IntrinsicReward)
        IntrinsicReward = "intrinsic-reward",
        /// [`LearnedAdvantage`](metarl_meta_learners::LearnedAdvantage)
        LearnedAdvantage = "learned-advantage",
        /// [`Rl2`](metarl_meta_learners::Rl2)
        Rl2 = "rl2",
        /// [`Fomaml`](metarl_meta_learners::Fomaml)
        Fomaml = "fomaml",
        /// [`InitAndSignal`](metarl_meta_learners::InitAndSignal)
        InitAndSignal = "init-and-signal",
        /// A fresh learner on the sparse reward.
        PpoSparse = "ppo-sparse",
        /// A fresh learner on the shaped reward, which no other method sees inside a lifetime.
        PpoShaped = "ppo-shaped",
    }
}

impl Method {
    /// Whether it is a baseline, which needs no training.
    pub fn is_baseline(self) -> bool {
        self.own_reward().is_some()
    }

    /// The inner learner that it takes on `benchmark`, unless another is named.
    pub fn usual_learner(self, benchmark: Benchmark) -> Algorithm {
        // A test on unseen problems calls for a search, which PPO does not follow.
        let searches = self == Self::InitAndSignal && !benchmark.has_one_problem();
        if searches { Algorithm::Rebel } else { Algorithm::Ppo }
    }

    /// The reward that a baseline is named for.
    pub(super) fn own_reward(self) -> Option<Reward> {
        match self {
            Self::PpoSparse => Some(Reward::Sparse),
            Self::PpoShaped => Some(Reward::Shaped),
            _ => None,
        }
    }
}

/// The settings of a learned signal, and of the learner that it teaches.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaughtSettings {
    /// The learner.
    pub inner: LearnerSettings,
    /// The signal.
    #[serde(flatten)]
    pub signal: SignalChoice,
}

/// Where a learned signal comes from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "signal", rename_all = "kebab-case")]
pub enum SignalChoice {
    /// [`SignalLearner`](metarl_meta_learners::SignalLearner)
    Recurrent(SignalSettings),
    /// [`TeacherLearner`](metarl_meta_learners::TeacherLearner)
    Teacher(TeacherSettings),
}

/// A [`Method`], with the settings that are its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "kebab-case")]
pub enum MethodSettings {
    /// [`Method::IntrinsicReward`]
    IntrinsicReward(TaughtSettings),
    /// [`Method::LearnedAdvantage`]
    LearnedAdvantage(TaughtSettings),
    /// [`Method::Rl2`]
    Rl2(Rl2Settings),
    /// [`Method::Fomaml`]
    Fomaml(FomamlSettings),
    /// [`Method::InitAndSignal`]
    InitAndSignal {
        /// The learner.
        inner: LearnerSettings,
        /// The start and the signal.
        #[serde(flatten)]
        teacher: TeacherSettings,
        /// How the signal searches.
        search: SearchSettings,
    },
    /// [`Method::PpoSparse`]
    PpoSparse {
        /// The learner.
        inner: LearnerSettings,
    },
    /// [`Method::PpoShaped`]
    PpoShaped {
        /// The learner.
        inner: LearnerSettings,
    },
}

impl MethodSettings {
    /// Which method this is.
    pub fn name(&self) -> Method {
        match self {
            Self::IntrinsicReward(_) => Method::IntrinsicReward,
            Self::LearnedAdvantage(_) => Method::LearnedAdvantage,
            Self::Rl2(_) => Method::Rl2,
            Self::Fomaml(_) => Method::Fomaml,
            Self::InitAndSignal { .. } => Method::InitAndSignal,
            Self::PpoSparse { .. } => Method::PpoSparse,
            Self::PpoShaped { .. } => Method::PpoShaped,
        }
    }

    /// The inner learner, if the method takes an ordinary one.
    pub fn learner(&self) -> Option<&LearnerSettings> {
        match self {
            Self::IntrinsicReward(taught) | Self::LearnedAdvantage(taught) => Some(&taught.inner),
            Self::InitAndSignal { inner, .. } | Self::PpoSparse { inner } | Self::PpoShaped { inner } => {
                Some(inner)
            }
            Self::Rl2(_) | Self::Fomaml(_) => None,
        }
    }

    /// The teacher's settings, if the method has one.
    pub fn teacher(&self) -> Option<&TeacherSettings> {
        match self {
            Self::InitAndSignal { teacher, .. }
            | Self::IntrinsicReward(TaughtSettings { signal: SignalChoice::Teacher(teacher), .. })
            | Self::LearnedAdvantage(TaughtSettings { signal: SignalChoice::Teacher(teacher), .. }) => {
                Some(teacher)
            }
            _ => None,
        }
    }

    /// The settings of a method that takes an inner learner, whose signal, if it has one, is `signal`.
    pub(super) fn with_learner(method: Method, inner: LearnerSettings, signal: SignalChoice) -> Self {
        match (method, signal) {
            (Method::PpoSparse, _) => Self::PpoSparse { inner },
            (Method::PpoShaped, _) => Self::PpoShaped { inner },
            (Method::InitAndSignal, SignalChoice::Teacher(teacher)) => {
                Self::InitAndSignal { inner, teacher, search: SearchSettings::default() }
            }
            (Method::LearnedAdvantage, signal) => Self::LearnedAdvantage(TaughtSettings { inner, signal }),
            (_, signal) => Self::IntrinsicReward(TaughtSettings { inner, signal }),
        }
    }

    pub(super) fn check(
        &self,
        training: &TrainerSettings,
        lifetime: &LifetimeSettings,
        spec: &Spec,
    ) -> Result<()> {
        if let Some(learner) = self.learner() {
            let gives_advantages = matches!(self.name(), Method::LearnedAdvantage | Method::InitAndSignal);
            check::section(
                "inner",
                if gives_advantages { learner.check::<Advantages>() } else { learner.check::<Rewards>() },
            )?;
            check::section("inner", learner.check_fit(spec))?;
        }
        let check_recurrent = |agent: &AgentSettings, outer: &RecurrentPpoSettings| {
            agent.check_lifetimes(training.lifetimes)?;
            agent.check_chunk(training.lifetimes * outer.chunk_steps.min(lifetime.max_steps(spec)))
        };
        let check_teacher =
            |teacher: &TeacherSettings| teacher.check().and(teacher.check_fit(lifetime, spec));
        match self {
            Self::IntrinsicReward(TaughtSettings { signal, .. })
            | Self::LearnedAdvantage(TaughtSettings { signal, .. }) => match signal {
                SignalChoice::Recurrent(signal) => {
                    signal.check().and_then(|()| check_recurrent(&signal.agent, &signal.outer))
                }
                SignalChoice::Teacher(teacher) => check_teacher(teacher),
            },
            Self::InitAndSignal { inner, teacher, search } => {
                check_teacher(teacher).and(search.check(spec))?;
                let hidden = &teacher.teacher.hidden;
                let reason = format_args!(
                    "must be {hidden:?}, as `teacher.hidden` is, since the learner starts as the teacher"
                );
                check::require(inner.hidden() == hidden, "inner.hidden", reason)
            }
            Self::Rl2(settings) => {
                settings.check().and_then(|()| check_recurrent(&settings.agent, &settings.outer))
            }
            Self::Fomaml(settings) => settings.check(),
            Self::PpoSparse { .. } | Self::PpoShaped { .. } => Ok(()),
        }
    }
}
