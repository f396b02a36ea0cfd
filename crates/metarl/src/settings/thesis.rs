//! The protocol of Pappalardo (2024). Lengths are in episodes, which have 500 steps in Meta-World.

use metarl_envs_metaworld::{Benchmark as MetaWorld, Problem};
use metarl_meta_learners::{
    AgentSettings, FomamlInner, FomamlOuter, FomamlSettings, LifetimeSettings, RecurrentPpoSettings,
    Rl2Estimator, Rl2Settings, SignalEstimator, SignalSettings, TrainerSettings,
};
use metarl_policy_gradient::{
    Algorithm, LearnerSettings, PpoSettings, RebelSettings, SacSettings, TrpoSettings, VpgSettings,
};

use super::Parts;
use crate::{Benchmark, Method, MethodSettings, SignalChoice};

pub(super) fn settings(method: Method, benchmark: Benchmark, learner: Algorithm) -> Parts {
    let episode = benchmark.spec().episode_steps;
    let one_problem = benchmark.has_one_problem();
    let lifetime =
        LifetimeSettings { updates: 2, batch_steps: 4 * episode, final_episodes: 4, ..Default::default() };
    let training = TrainerSettings {
        updates: if one_problem { 500 } else { 1500 },
        lifetimes: 30,
        shards: 6,
        reward_scale: 1e-4,
        score_lifetimes: 60,
        score_episodes: 4,
        ..Default::default()
    };
    match method {
        Method::Rl2 => (
            LifetimeSettings { updates: 8, batch_steps: episode, final_episodes: 1, ..lifetime },
            MethodSettings::Rl2(rl2(episode, one_problem)),
            TrainerSettings {
                updates: 5000,
                reward_scale: 0.1,
                score_lifetimes: 90,
                score_episodes: 2,
                ..training
            },
        ),
        Method::Fomaml => (
            LifetimeSettings { final_episodes: 8, ..lifetime },
            MethodSettings::Fomaml(fomaml(benchmark)),
            TrainerSettings { updates: 4000, reward_scale: 0.1, score_lifetimes: 120, ..training },
        ),
        _ => (
            lifetime,
            MethodSettings::with_learner(
                method,
                inner(learner),
                SignalChoice::Recurrent(signal(method, episode, one_problem)),
            ),
            training,
        ),
    }
}

/// Only PPO is published. The others get untuned settings that suit two large updates.
fn inner(learner: Algorithm) -> LearnerSettings {
    match learner {
        Algorithm::Ppo => {
            LearnerSettings::Ppo(PpoSettings { epochs: 64, bootstrap: false, ..Default::default() })
        }
        Algorithm::Trpo => LearnerSettings::Trpo(TrpoSettings { max_kl: 0.1, ..Default::default() }),
        Algorithm::Vpg => LearnerSettings::Vpg(VpgSettings { learning_rate: 3e-3, ..Default::default() }),
        Algorithm::Rebel => LearnerSettings::Rebel(RebelSettings::default()),
        Algorithm::Sac => LearnerSettings::Sac(SacSettings {
            replay_ratio: 0.25,
            initial_temperature: 0.1,
            ..Default::default()
        }),
    }
}

fn agent(memory: usize, initial_std: f32) -> AgentSettings {
    AgentSettings {
        encoder: vec![128, 32],
        memory,
        mean_hidden: vec![128, 128],
        spread_hidden: vec![128],
        critic_hidden: vec![512],
        initial_std,
    }
}

fn signal(method: Method, episode: usize, one_problem: bool) -> SignalSettings {
    let gives_rewards = method == Method::IntrinsicReward;
    SignalSettings {
        density_input: true,
        agent: agent(128, if gives_rewards { 0.2 } else { 1.0 }),
        estimator: SignalEstimator {
            discount: 0.9,
            horizons: 6,
            first_horizon: episode * 22 / 5,
            horizon_spacing: episode * 3 / 5,
            horizon_decay: 0.85,
        },
        outer: RecurrentPpoSettings {
            learning_rate: 5e-5,
            epochs: 12,
            target_kl: 0.01,
            chunk_steps: episode * 4 / 5,
            clip: 0.2,
            entropy_weight: if gives_rewards && one_problem { 0.003 } else { 0.0005 },
        },
    }
}

fn rl2(episode: usize, one_problem: bool) -> Rl2Settings {
    Rl2Settings {
        agent: agent(256, 1.0),
        estimator: Rl2Estimator { discount: 0.995, trace_decay: 0.95 },
        outer: RecurrentPpoSettings {
            learning_rate: 5e-4,
            epochs: 10,
            target_kl: 0.1,
            chunk_steps: episode * 4 / 5,
            clip: 0.2,
            entropy_weight: if one_problem { 0.005 } else { 0.0 },
        },
    }
}

fn fomaml(benchmark: Benchmark) -> FomamlSettings {
    let is_reach = benchmark == Benchmark::MetaWorld(MetaWorld::Ml1(Problem::Reach));
    FomamlSettings {
        inner: FomamlInner {
            hidden: vec![128, 128],
            spread_hidden: vec![128],
            learning_rate: if is_reach { 0.07 } else { 0.001 },
            discount: 0.995,
            skip_failures: false,
        },
        // The source averages the KL over the four action dimensions, with 0.001 and 0.01. Ours sums it.
        outer: FomamlOuter { max_kl: 0.004, damping: 0.04, first_trial: 3.0 },
    }
}
