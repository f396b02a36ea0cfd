//! Which settings a run starts from.

use metarl_core::{Reward, named_enum};
use metarl_meta_learners::TrainerSettings;
use metarl_policy_gradient::Algorithm;

use super::{quick, thesis, tuned};
use crate::{Benchmark, BenchmarkSettings, Error, FeatureSet, Method, Result, Settings};

named_enum! {
    /// A complete set of settings.
    pub enum Preset as "preset" {
        /// A minute or two on a laptop. Every method has it.
        Quick = "quick",
        /// Exactly the protocol of Pappalardo (2024), which has no `init-and-signal`.
        Thesis = "thesis",
        /// The best settings known. `rl2` and `fomaml` have none.
        Tuned = "tuned",
    }
}

impl Preset {
    /// `tuned` where a method has it, and else `thesis`.
    pub fn default_for(method: Method) -> Self {
        if matches!(method, Method::Rl2 | Method::Fomaml) { Self::Thesis } else { Self::Tuned }
    }
}

named_enum! {
    /// The names of the kinds of [`SignalChoice`](crate::SignalChoice).
    pub enum SignalKind as "signal" {
        /// A recurrent agent.
        Recurrent = "recurrent",
        /// A teacher.
        Teacher = "teacher",
    }
}

fn usual_signal(preset: Preset, benchmark: Benchmark) -> SignalKind {
    match (preset, benchmark) {
        // Four updates of twelve steps are too few for a fresh learner to follow a teacher.
        (Preset::Thesis, _) | (Preset::Quick, Benchmark::PointGoal) => SignalKind::Recurrent,
        _ => SignalKind::Teacher,
    }
}

impl Settings {
    /// A preset as it stands, if `method` has it. Methods that take an inner learner get `learner`.
    pub fn preset(preset: Preset, method: Method, benchmark: Benchmark, learner: Algorithm) -> Result<Self> {
        Self::preset_with_signal(preset, method, benchmark, learner, None)
    }

    /// Only `quick` leaves a choice of `signal`.
    pub(super) fn preset_with_signal(
        preset: Preset,
        method: Method,
        benchmark: Benchmark,
        learner: Algorithm,
        signal: Option<SignalKind>,
    ) -> Result<Self> {
        let has_teacher = match method {
            Method::InitAndSignal => true,
            Method::Rl2 | Method::Fomaml => false,
            _ => signal.unwrap_or(usual_signal(preset, benchmark)) == SignalKind::Teacher,
        };
        let (mut lifetime, settings, training) = match (preset, has_teacher, benchmark) {
            (Preset::Thesis, false, _) => thesis::settings(method, benchmark, learner),
            (Preset::Quick, false, Benchmark::PointGoal) => quick::point_goal(method, learner),
            (Preset::Quick, false, _) => quick::meta_world(method, learner),
            (Preset::Quick, true, _) => quick::with_teacher(method, benchmark, learner),
            (Preset::Tuned, true, Benchmark::PointGoal) => tuned::point_goal(method, learner),
            (Preset::Tuned, true, _) => tuned::meta_world(method, benchmark, learner, None),
            (Preset::Thesis, true, _) | (Preset::Tuned, false, _) => {
                let other = if has_teacher { Preset::Tuned } else { Preset::Thesis };
                let signal = signal.map(|signal| format!(" with a {signal} signal")).unwrap_or_default();
                let reason = format!("cannot be `{preset}` for {method}{signal}: use `quick` or `{other}`");
                return Err(Error::setting("preset", reason));
            }
        };
        lifetime.episode_steps = Some(benchmark.spec().episode_steps);
        lifetime.reward = method.own_reward().unwrap_or(Reward::Sparse);
        let is_relative = has_teacher && benchmark != Benchmark::PointGoal;
        Ok(Self {
            preset,
            seed: 0,
            test_runs: usize::from(preset == Preset::Quick),
            features: if is_relative { FeatureSet::HandRelative } else { FeatureSet::Plain },
            benchmark: BenchmarkSettings { name: benchmark, seed: 0 },
            lifetime,
            method: settings,
            training: if method.is_baseline() { TrainerSettings::default() } else { training },
        })
    }
}
