use metarl_core::{Environment, Error, Mode, Policy, Rng, Seed, Spec, Trajectory, check};
use metarl_nn::Activation;
use metarl_policy_gradient::Gae;
use serde::{Deserialize, Serialize};

use crate::lifetime::{self, Subject};
use crate::recurrent::{Interface, Network, Record, RecurrentPpo, Session};
use crate::{
    Adaptation, AgentSettings, Archive, Control, Iteration, Lifetime, LifetimeSettings, Lived, MetaLearner,
    Metrics, Purpose, RecurrentPpoSettings, Result,
};

const METHOD: &str = "rl2";
/// The last reward, and whether an episode starts.
const SCALARS: usize = 2;

/// Generalised advantage estimation over a whole lifetime, which episode ends do not cut.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rl2Estimator {
    /// γ, for each step.
    pub discount: f32,
    /// λ
    pub trace_decay: f32,
}

/// The settings of [`Rl2`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rl2Settings {
    /// The policy's shape.
    pub agent: AgentSettings,
    /// How advantages are estimated.
    pub estimator: Rl2Estimator,
    /// How the policy is updated.
    pub outer: RecurrentPpoSettings,
}

impl Default for Rl2Settings {
    fn default() -> Self {
        Self {
            agent: AgentSettings {
                memory: 64,
                critic_hidden: vec![64],
                initial_std: 1.0,
                ..Default::default()
            },
            estimator: Rl2Estimator { discount: 0.99, trace_decay: 0.95 },
            outer: RecurrentPpoSettings { target_kl: 0.03, ..Default::default() },
        }
    }
}

impl Rl2Settings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> metarl_core::Result<()> {
        self.agent.check()?;
        check::section("estimator", self.gae().check())?;
        self.outer.check()
    }

    fn gae(&self) -> Gae {
        Gae { discount: self.estimator.discount, trace_decay: self.estimator.trace_decay, bootstrap: false }
    }
}

/// RL² (Duan et al. 2016; Wang et al. 2016): a recurrent policy whose memory lasts the whole lifetime.
///
/// It reads the observation, its last action, that action's reward and whether an episode starts. No
/// weights change inside a lifetime, so only the total length of its batches matters.
pub struct Rl2 {
    gae: Gae,
    lifetime: LifetimeSettings,
    action_size: usize,
    agent: RecurrentPpo,
}

impl Rl2 {
    /// An untrained policy for environments of this `spec`.
    pub fn new(settings: &Rl2Settings, lifetime: LifetimeSettings, spec: &Spec, seed: Seed) -> Result<Self> {
        settings.check()?;
        lifetime.check(spec)?;
        let inputs = spec.observation_size + spec.action_size + SCALARS;
        let interface =
            Interface { inputs, scalars: SCALARS, outputs: spec.action_size, squash: Activation::Identity };
        let agent = RecurrentPpo::new(settings.outer, Network::new(&settings.agent, interface)?, seed);
        Ok(Self { gae: settings.gae(), lifetime, action_size: spec.action_size, agent })
    }

    fn run(
        &self,
        environment: &mut dyn Environment,
        purpose: Purpose,
        seed: Seed,
    ) -> Result<(Lifetime, Record)> {
        purpose.refuse(Control::Shuffled, "signal")?;
        let seed = purpose.exploration(seed);
        let mut policy = RecurrentPolicy {
            session: self.agent.session(purpose, seed)?,
            action: vec![0.0; self.action_size],
            reward: None,
            episode_starts: false,
            row: Vec::new(),
        };
        Ok((
            lifetime::live(&mut policy, environment, &self.lifetime, purpose, seed)?,
            policy.session.finish()?,
        ))
    }
}

impl Adaptation for Rl2 {
    fn live(&self, environment: &mut dyn Environment, purpose: Purpose, seed: Seed) -> Result<Lifetime> {
        Ok(self.run(environment, purpose, seed)?.0)
    }
}

impl MetaLearner for Rl2 {
    fn update(&mut self, iteration: &mut Iteration<'_>) -> Result<Metrics> {
        let lived = iteration.live(|environment, purpose, seed| self.run(environment, purpose, seed))?;
        let samples = iteration.executor().map(lived, |Lived { record, rewards, .. }| {
            let next_values = [&record.values[1..], &[0.0]].concat();
            Ok(record.samples(self.gae.advantages(
                &rewards,
                &record.values,
                &next_values,
                &vec![None; rewards.len()],
            )?)?)
        })?;
        self.agent.improve(samples, iteration)
    }

    fn model(&self) -> Result<Archive> {
        self.agent.model()?.with_fact("method", METHOD)
    }

    fn load_model(&mut self, model: &Archive) -> Result<()> {
        model.expect_fact("method", METHOD)?;
        self.agent.load_model(model)
    }

    fn optimiser(&self) -> Result<Archive> {
        self.agent.optimiser()
    }

    fn load_optimiser(&mut self, optimiser: &Archive) -> Result<()> {
        self.agent.load_optimiser(optimiser)
    }
}

#[derive(Clone)]
struct RecurrentPolicy {
    session: Session,
    action: Vec<f32>,
    /// `None` until the first step.
    reward: Option<f32>,
    episode_starts: bool,
    row: Vec<f32>,
}

impl Policy for RecurrentPolicy {
    fn act(
        &mut self,
        observation: &[f32],
        mode: Mode,
        rng: &mut Rng,
        action: &mut [f32],
    ) -> Result<f32, Error> {
        observation.clone_into(&mut self.row);
        self.row.extend(&self.action);
        self.row.extend([self.reward.unwrap_or(0.0), f32::from(std::mem::take(&mut self.episode_starts))]);
        let log_density = self.session.step(&self.row, mode, rng, action)?;
        self.action.copy_from_slice(action);
        Ok(log_density)
    }

    fn begin_episode(&mut self) {
        self.episode_starts = self.reward.is_some();
    }

    fn observe(&mut self, reward: f32) {
        self.reward = Some(reward);
    }
}

impl Subject for RecurrentPolicy {
    fn policy(&mut self) -> &mut dyn Policy {
        self
    }

    fn double(&self) -> Result<Box<dyn Policy>> {
        Ok(Box::new(self.clone()))
    }

    fn remembers(&self) -> bool {
        true
    }

    fn adapt(&mut self, _: &Trajectory, _: &mut Rng) -> Result<Vec<f32>> {
        Ok(Vec::new())
    }
}
