//! The best settings known, in which the signal comes from a teacher. No test task had a say in them.

use metarl_meta_learners::{
    LifetimeSettings, PracticeSettings, SearchSettings, TeacherPpoSettings, TeacherSettings, TeacherShape,
    TrainerSettings,
};
use metarl_policy_gradient::{
    Algorithm, LearnerSettings, PpoSettings, RebelSettings, SacSettings, TrpoSettings, VpgSettings,
};

use super::{Parts, quick};
use crate::{Benchmark, Method, MethodSettings, SignalChoice};

/// In decimetres: of the hand, which moves the whole scene; of the fingers; of the object from the hand.
/// Then of the object's quaternion, which would otherwise name the problem.
const META_WORLD_OFFSETS: [f32; 11] = [0.2, 0.2, 0.2, 0.0, 2.0, 2.0, 1.0, 2.0, 2.0, 2.0, 2.0];
/// The same for a lifetime's search, which has only eight tries and so stays close.
const META_WORLD_SEARCH: [f32; 11] = [0.2, 0.2, 0.2, 0.5, 0.35, 0.35, 0.7, 0.4, 0.4, 0.4, 0.4];
/// The hand, the fingers and the object's position.
const META_WORLD_REMEMBERED: usize = 7;

/// Eight episodes of adaptation, with an update after each. The teacher trains for `updates`, if given.
pub(super) fn meta_world(
    method: Method,
    benchmark: Benchmark,
    learner: Algorithm,
    updates: Option<usize>,
) -> Parts {
    let (width, usual_updates, episodes, offset_share) =
        if benchmark.has_one_problem() { (64, 120, 3, 0.5) } else { (128, 800, 2, 1.0) };
    let updates = updates.unwrap_or(usual_updates);
    let teacher = TeacherSettings {
        teacher: TeacherShape { hidden: vec![width; 2], remembered: META_WORLD_REMEMBERED },
        practice: PracticeSettings {
            episodes,
            offsets: META_WORLD_OFFSETS.into(),
            offset_share,
            ..Default::default()
        },
        outer: TeacherPpoSettings { decay_updates: updates, ..Default::default() },
    };
    let settings = match method {
        Method::InitAndSignal => {
            let hidden = teacher.teacher.hidden.clone();
            // PPO gains nothing from a search, and on one problem offsets cannot follow the memory.
            let (inner, offsets) = match learner == Algorithm::Rebel && !benchmark.has_one_problem() {
                true => (searching_learner(hidden), META_WORLD_SEARCH.into()),
                false => (gentle_learner(learner, hidden), Vec::new()),
            };
            MethodSettings::InitAndSignal {
                inner,
                teacher,
                search: SearchSettings { offsets, ..Default::default() },
            }
        }
        _ => MethodSettings::with_learner(method, fast_learner(learner), SignalChoice::Teacher(teacher)),
    };
    (
        LifetimeSettings { updates: 8, batch_steps: 500, final_episodes: 1, ..Default::default() },
        settings,
        training(updates, 40, episodes),
    )
}

/// Eight updates of the tiny learners of `quick`.
pub(super) fn point_goal(method: Method, learner: Algorithm) -> Parts {
    let (updates, episodes) = (60, 8);
    let teacher = TeacherSettings {
        teacher: TeacherShape { hidden: vec![16], ..Default::default() },
        practice: PracticeSettings { episodes, hold_steps: 1, drift_steps: 0, ..Default::default() },
        outer: TeacherPpoSettings {
            learning_rate: 0.003,
            decay_updates: updates,
            minibatches: 2,
            entropy_weight: 0.0,
            // One episode cannot search here, so only chance takes the next one elsewhere.
            min_std: 0.8,
            memory_decay: 0.0,
            ..Default::default()
        },
    };
    // A teacher's mark is for the action just taken.
    let discount = if method == Method::IntrinsicReward { 0.3 } else { quick::INNER_DISCOUNT };
    (
        LifetimeSettings { updates: 8, ..quick::POINT_GOAL_LIFETIME },
        MethodSettings::with_learner(
            method,
            quick::tiny_learner(learner, discount),
            SignalChoice::Teacher(teacher),
        ),
        training(updates, 64, episodes),
    )
}

fn training(updates: usize, lifetimes: usize, episodes: usize) -> TrainerSettings {
    TrainerSettings {
        updates,
        lifetimes,
        reward_scale: 1.0,
        // Growing offsets hold success down, so it cannot tell which model is best.
        score_lifetimes: 0,
        score_episodes: episodes,
        ..Default::default()
    }
}

/// A learner that has everything to learn in eight updates.
fn fast_learner(learner: Algorithm) -> LearnerSettings {
    // A teacher's mark is for the action just taken, so later ones add only noise to its advantage.
    let (discount, trace_decay) = (quick::INNER_DISCOUNT, 0.5);
    match learner {
        Algorithm::Ppo => LearnerSettings::Ppo(PpoSettings {
            learning_rate: 2e-3,
            clip: 0.5,
            epochs: 16,
            discount,
            trace_decay,
            ..Default::default()
        }),
        Algorithm::Trpo => {
            LearnerSettings::Trpo(TrpoSettings { max_kl: 0.3, discount, trace_decay, ..Default::default() })
        }
        Algorithm::Vpg => LearnerSettings::Vpg(VpgSettings {
            learning_rate: 5e-3,
            discount,
            trace_decay,
            ..Default::default()
        }),
        Algorithm::Rebel => LearnerSettings::Rebel(RebelSettings {
            learning_rate: 2e-3,
            discount,
            trace_decay,
            ..Default::default()
        }),
        Algorithm::Sac => LearnerSettings::Sac(SacSettings {
            discount: 0.5,
            learning_rate: 2e-3,
            minibatch_size: 64,
            replay_ratio: 0.25,
            initial_temperature: 0.1,
            ..Default::default()
        }),
    }
}

/// A learner that has a good start to lose.
fn gentle_learner(learner: Algorithm, hidden: Vec<usize>) -> LearnerSettings {
    match learner {
        Algorithm::Ppo => LearnerSettings::Ppo(PpoSettings {
            hidden,
            learning_rate: 5e-4,
            // The signal alone would shrink the noise that the start searches with.
            entropy_weight: 0.3,
            clip: 0.3,
            ..Default::default()
        }),
        Algorithm::Trpo => LearnerSettings::Trpo(TrpoSettings { hidden, max_kl: 0.1, ..Default::default() }),
        Algorithm::Vpg => {
            LearnerSettings::Vpg(VpgSettings { hidden, learning_rate: 1e-3, ..Default::default() })
        }
        Algorithm::Rebel => LearnerSettings::Rebel(RebelSettings { hidden, ..Default::default() }),
        Algorithm::Sac => LearnerSettings::Sac(SacSettings { hidden, ..Default::default() }),
    }
}

/// A learner that adapts only the offsets that are searched.
fn searching_learner(hidden: Vec<usize>) -> LearnerSettings {
    LearnerSettings::Rebel(RebelSettings {
        hidden,
        offset_inputs: META_WORLD_SEARCH.len(),
        learning_rate: 0.03,
        epochs: 30,
        ..Default::default()
    })
}
