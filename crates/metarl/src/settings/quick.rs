//! Settings that show learning within minutes on two cores. All were chosen on training tasks.

use metarl_core::Reward;
use metarl_meta_learners::{
    AgentSettings, FomamlInner, FomamlOuter, FomamlSettings, LifetimeSettings, RecurrentPpoSettings,
    Rl2Settings, SignalSettings, TrainerSettings,
};
use metarl_policy_gradient::{
    Algorithm, LearnerSettings, PpoSettings, RebelSettings, SacSettings, TrpoSettings, VpgSettings,
};

use super::{Parts, tuned};
use crate::{Benchmark, Method, MethodSettings, SignalChoice};

/// A short horizon, so that a signal's credit stays close to the step that earned it.
pub(super) const INNER_DISCOUNT: f32 = 0.9;

const TEACHER_UPDATES: usize = 50;

/// Four updates, each after three episodes.
pub(super) const POINT_GOAL_LIFETIME: LifetimeSettings = LifetimeSettings {
    updates: 4,
    batch_steps: 12,
    final_episodes: 6,
    episode_steps: None,
    reward: Reward::Sparse,
};

/// `tuned`, with half the adaptation and, on Meta-World, less training.
pub(super) fn with_teacher(method: Method, benchmark: Benchmark, learner: Algorithm) -> Parts {
    let (lifetime, settings, training) = match benchmark {
        Benchmark::PointGoal => tuned::point_goal(method, learner),
        Benchmark::MetaWorld(_) => tuned::meta_world(method, benchmark, learner, Some(TEACHER_UPDATES)),
    };
    (LifetimeSettings { updates: 4, ..lifetime }, settings, training)
}

/// The learner adapts after each of four episodes. The meta-learners keep their libraries' defaults.
pub(super) fn meta_world(method: Method, learner: Algorithm) -> Parts {
    let lifetime = LifetimeSettings { updates: 4, batch_steps: 500, final_episodes: 1, ..Default::default() };
    let training = TrainerSettings { updates: 40, lifetimes: 16, ..Default::default() };
    let discount = INNER_DISCOUNT;
    let inner = match learner {
        Algorithm::Ppo => LearnerSettings::Ppo(PpoSettings { discount, epochs: 32, ..Default::default() }),
        Algorithm::Trpo => {
            LearnerSettings::Trpo(TrpoSettings { discount, max_kl: 0.1, ..Default::default() })
        }
        Algorithm::Vpg => {
            LearnerSettings::Vpg(VpgSettings { discount, learning_rate: 3e-3, ..Default::default() })
        }
        Algorithm::Rebel => LearnerSettings::Rebel(RebelSettings { discount, ..Default::default() }),
        Algorithm::Sac => LearnerSettings::Sac(SacSettings {
            discount,
            minibatch_size: 64,
            replay_ratio: 0.25,
            initial_temperature: 0.1,
            ..Default::default()
        }),
    };
    match method {
        Method::Rl2 => (lifetime, MethodSettings::Rl2(Rl2Settings::default()), training),
        // Its outer step compares a task's final episodes with each other, so it needs several.
        Method::Fomaml => (
            LifetimeSettings { final_episodes: 6, ..lifetime },
            MethodSettings::Fomaml(FomamlSettings::default()),
            TrainerSettings { updates: 30, lifetimes: 8, score_lifetimes: 32, score_episodes: 6, ..training },
        ),
        _ => (
            lifetime,
            MethodSettings::with_learner(method, inner, SignalChoice::Recurrent(SignalSettings::default())),
            training,
        ),
    }
}

/// Every network is tiny.
pub(super) fn point_goal(method: Method, learner: Algorithm) -> Parts {
    let lifetime = POINT_GOAL_LIFETIME;
    let training = TrainerSettings {
        updates: 400,
        lifetimes: 64,
        score_lifetimes: 1024,
        score_episodes: 6,
        ..Default::default()
    };
    let agent = AgentSettings {
        encoder: vec![16],
        memory: 16,
        mean_hidden: vec![16],
        spread_hidden: Vec::new(),
        ..Default::default()
    };
    let outer = RecurrentPpoSettings {
        learning_rate: 0.004,
        epochs: 3,
        target_kl: 0.03,
        chunk_steps: 24,
        ..Default::default()
    };
    match method {
        Method::Rl2 => {
            let agent = AgentSettings { critic_hidden: vec![32], initial_std: 1.0, ..agent };
            (lifetime, MethodSettings::Rl2(Rl2Settings { agent, outer, ..Default::default() }), training)
        }
        Method::Fomaml => {
            let inner = FomamlInner {
                hidden: vec![16],
                spread_hidden: Vec::new(),
                learning_rate: 0.1,
                ..Default::default()
            };
            let settings =
                FomamlSettings { inner, outer: FomamlOuter { max_kl: 0.002, ..Default::default() } };
            (
                lifetime,
                MethodSettings::Fomaml(settings),
                TrainerSettings { updates: 60, score_lifetimes: 256, ..training },
            )
        }
        _ => {
            let signal = SignalSettings {
                agent: AgentSettings { initial_std: 0.5, ..agent },
                outer: RecurrentPpoSettings { entropy_weight: 0.003, ..outer },
                ..Default::default()
            };
            (
                lifetime,
                MethodSettings::with_learner(
                    method,
                    tiny_learner(learner, INNER_DISCOUNT),
                    SignalChoice::Recurrent(signal),
                ),
                TrainerSettings { group_size: 4, ..training },
            )
        }
    }
}

pub(super) fn tiny_learner(learner: Algorithm, discount: f32) -> LearnerSettings {
    let (hidden, critic_learning_rate, critic_epochs) = (vec![16], 0.02, 4);
    match learner {
        Algorithm::Ppo => LearnerSettings::Ppo(PpoSettings {
            hidden,
            discount,
            learning_rate: 0.02,
            epochs: 5,
            ..Default::default()
        }),
        Algorithm::Trpo => LearnerSettings::Trpo(TrpoSettings {
            hidden,
            discount,
            max_kl: 0.2,
            critic_learning_rate,
            critic_epochs,
            ..Default::default()
        }),
        Algorithm::Vpg => LearnerSettings::Vpg(VpgSettings {
            hidden,
            discount,
            learning_rate: 0.1,
            critic_learning_rate,
            critic_epochs,
            ..Default::default()
        }),
        Algorithm::Rebel => LearnerSettings::Rebel(RebelSettings {
            hidden,
            discount,
            learning_rate: 0.03,
            critic_learning_rate,
            critic_epochs,
            ..Default::default()
        }),
        Algorithm::Sac => LearnerSettings::Sac(SacSettings {
            hidden,
            discount: 0.5,
            learning_rate: 0.04,
            minibatch_size: 16,
            replay_ratio: 0.34,
            warmup_steps: 0,
            initial_temperature: 0.02,
            ..Default::default()
        }),
    }
}
