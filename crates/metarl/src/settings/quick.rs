//! Settings that show learning within minutes, chosen on training tasks.

use metarl_meta_learners::{
    AgentSettings, FomamlInner, FomamlSettings, LifetimeSettings, RecurrentPpoSettings, Rl2Settings,
    SignalSettings, TrainerSettings,
};
use metarl_policy_gradient::{
    Algorithm, LearnerSettings, PpoSettings, SacSettings, TrpoSettings, VpgSettings,
};

use crate::{Benchmark, Method, MethodSettings};

pub(super) fn settings(
    method: Method,
    benchmark: Benchmark,
    learner: Algorithm,
) -> (LifetimeSettings, MethodSettings, TrainerSettings) {
    let (small, episode) = (benchmark == Benchmark::PointGoal, benchmark.spec().episode_steps);
    let episodes = if small { 5 } else { 1 };
    let lifetime = LifetimeSettings {
        updates: 4,
        batch_steps: episodes * episode,
        final_episodes: episodes,
        ..Default::default()
    };
    let training = TrainerSettings {
        updates: if small { 150 } else { 50 },
        lifetimes: if small { 64 } else { 16 },
        score_lifetimes: if small { 256 } else { 64 },
        score_episodes: episodes,
        ..Default::default()
    };
    match method {
        Method::PpoSparse | Method::PpoShaped => {
            (lifetime, MethodSettings::baseline(method, inner(learner, small)), Default::default())
        }
        Method::IntrinsicReward | Method::LearnedAdvantage => {
            (lifetime, MethodSettings::taught(method, inner(learner, small), signal(method)), training)
        }
        Method::Rl2 => (lifetime, MethodSettings::Rl2(Rl2Settings::default()), training),
        Method::Fomaml => (
            lifetime,
            MethodSettings::Fomaml(FomamlSettings { inner: FomamlInner::default(), ..Default::default() }),
            training,
        ),
    }
}

fn inner(learner: Algorithm, small: bool) -> LearnerSettings {
    let (hidden, discount) = (if small { vec![16] } else { vec![64, 64] }, 0.9);
    match learner {
        Algorithm::Ppo if small => LearnerSettings::Ppo(PpoSettings {
            hidden,
            discount,
            learning_rate: 0.01,
            epochs: 8,
            ..Default::default()
        }),
        Algorithm::Ppo => {
            LearnerSettings::Ppo(PpoSettings { hidden, discount, epochs: 32, ..Default::default() })
        }
        Algorithm::Trpo => {
            LearnerSettings::Trpo(TrpoSettings { hidden, discount, max_kl: 0.1, ..Default::default() })
        }
        Algorithm::Vpg => LearnerSettings::Vpg(VpgSettings {
            hidden,
            discount,
            learning_rate: if small { 0.1 } else { 3e-3 },
            ..Default::default()
        }),
        Algorithm::Sac => LearnerSettings::Sac(SacSettings {
            hidden,
            discount,
            learning_rate: if small { 0.02 } else { 1e-3 },
            minibatch_size: 64,
            replay_ratio: if small { 0.1 } else { 0.25 },
            warmup_steps: 0,
            initial_temperature: 0.1,
            ..Default::default()
        }),
    }
}

fn signal(method: Method) -> SignalSettings {
    let initial_std = if method == Method::IntrinsicReward { 0.2 } else { 0.2 };
    SignalSettings {
        agent: AgentSettings { initial_std, ..Default::default() },
        outer: RecurrentPpoSettings::default(),
        ..Default::default()
    }
}
