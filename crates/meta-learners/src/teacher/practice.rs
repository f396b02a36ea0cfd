//! A teacher's visit to a training task, and the samples that come of it.

use metarl_core::{End, Environment, Features, Mode, Policy, Reward, Rng, Rollout, Seed};
use metarl_nn::vector::add_scaled;
use metarl_policy_gradient::{FrozenActor, Gae, Samples};
use rand::RngExt;

use super::PracticeSettings;
use super::memory::Memory;
use super::network::{Network, PROBLEM_CODE_SIZE};
use crate::{Batch, Lifetime, Lived, Result};

/// What is kept of a visit, besides its steps.
#[derive(Debug)]
pub(super) struct Visit {
    pub(super) is_offset: bool,
    episodes: Vec<Decisions>,
}

/// The teacher's choices in one episode. Each holds until the next one.
#[derive(Debug, Default)]
struct Decisions {
    /// The step of the episode at which each was made.
    steps: Vec<usize>,
    /// The teacher's input at each, and then at the episode's end.
    inputs: Vec<f32>,
    actions: Vec<f32>,
    log_densities: Vec<f32>,
}

/// The teacher as a [`Policy`].
struct Performer<'a> {
    settings: &'a PracticeSettings,
    features: &'a Features,
    offsets: Vec<f32>,
    policy: FrozenActor,
    memory: Memory,
    decisions: Decisions,
    seen: Vec<f32>,
    held: Vec<f32>,
    step: usize,
    next_decision: usize,
}

impl Performer<'_> {
    fn see(&mut self, observation: &[f32]) -> metarl_core::Result<()> {
        self.features.apply(observation, &mut self.seen)?;
        add_scaled(&mut self.seen, 1.0, &self.offsets);
        Ok(())
    }
}

impl Policy for Performer<'_> {
    fn act(
        &mut self,
        observation: &[f32],
        mode: Mode,
        rng: &mut Rng,
        action: &mut [f32],
    ) -> metarl_core::Result<f32> {
        self.see(observation)?;
        if self.step == 0 {
            // Half of the episodes do not drift at all.
            self.next_decision =
                usize::from(rng.random::<bool>()) * rng.random_range(0..=self.settings.drift_steps);
            self.held.fill_with(|| rng.random_range(-1.0..=1.0));
        }
        if self.step == self.next_decision {
            let Decisions { steps, inputs, actions, log_densities } = &mut self.decisions;
            let start = inputs.len();
            self.memory.write_input(&self.seen, inputs);
            log_densities.push(self.policy.act(&inputs[start..], mode, rng, &mut self.held)?);
            actions.extend(&self.held);
            steps.push(self.step);
            self.next_decision += self.settings.hold_steps;
        }
        self.step += 1;
        action.copy_from_slice(&self.held);
        // Only the decisions are trained on, and they have their own densities.
        Ok(0.0)
    }

    fn begin_episode(&mut self) {
        self.step = 0;
    }

    fn observe(&mut self, reward: f32) {
        self.memory.note(&self.seen, reward);
    }
}

/// Lets the teacher act for a few episodes. Each is one batch of the lifetime.
///
/// With a `difficulty`, the visit has that share of the largest offsets.
pub(super) fn visit(
    (network, policy): (&Network, FrozenActor),
    (settings, difficulty): (&PracticeSettings, Option<f32>),
    environment: &mut dyn Environment,
    seed: Seed,
) -> Result<(Lifetime, Visit)> {
    let (mut rng, mut decisions) = (seed.rng(), Vec::new());
    let scale = difficulty.unwrap_or(0.0);
    let mut performer = Performer {
        offsets: settings
            .offsets
            .iter()
            .map(|largest| scale * largest * rng.random_range(-1.0..=1.0))
            .collect(),
        settings,
        features: &network.features,
        policy,
        memory: network.memory.clone(),
        decisions: Decisions::default(),
        seen: Vec::new(),
        held: vec![0.0; environment.spec().action_size],
        step: 0,
        next_decision: 0,
    };
    let mut rollout =
        Rollout::new(environment, Reward::Sparse).with_time_limit(settings.episode_steps).until_success();
    let mut episode = || {
        let (trajectory, outcome) = rollout.episodes(1, &mut performer, Mode::Sampled, &mut rng)?;
        if let Some(last) = trajectory.steps().next_back() {
            performer.see(last.next_observation)?;
            performer.memory.write_input(&performer.seen, &mut performer.decisions.inputs);
        }
        decisions.push(std::mem::take(&mut performer.decisions));
        Ok(Batch { trajectory, outcome, feedback: Vec::new() })
    };
    let adaptation = (1..settings.episodes).map(|_| episode()).collect::<Result<_>>()?;
    let last = episode()?;
    Ok((
        Lifetime { adaptation, last, before: Vec::new(), mean_action: Vec::new(), policy: None },
        Visit { is_offset: difficulty.is_some(), episodes: decisions },
    ))
}

/// Turns a visit's decisions into samples.
///
/// A decision earns the rise of the level L = asinh(rescaled shaped reward) while it holds, and the bonus if
/// it succeeds. Discounted rises add up to (1 − γ) times the discounted levels, less a constant, so the
/// objective is the usual one with success as a state that lasts. But credit arrives at once, and asinh
/// keeps the tiny rewards far from the goal from drowning.
pub(super) fn samples(
    lived: &Lived<Visit>,
    problem: &str,
    (network, weights): (&Network, &[f32]),
    (gae, success_bonus): (Gae, f32),
) -> Result<Samples> {
    let (mut critic, mut code_rng) = (network.critic.freeze(weights)?, Seed(0).named(problem).rng());
    let code: [f32; PROBLEM_CODE_SIZE] = std::array::from_fn(|_| code_rng.random_range(-1.0..=1.0));
    let (mut later_rewards, mut episodes) = (&lived.rewards[..], Vec::new());
    for (Batch { trajectory, outcome, .. }, decisions) in lived.lifetime.batches().zip(&lived.record.episodes)
    {
        let rewards;
        (rewards, later_rewards) = later_rewards.split_at(trajectory.len());
        let Some(last) = decisions.steps.len().checked_sub(1) else { continue };
        // Nothing is known before the first step, whose own level stands in.
        let level_before = |step: &usize| rewards[step.saturating_sub(1)].asinh();
        let levels: Vec<_> = decisions.steps.iter().chain([&rewards.len()]).map(level_before).collect();
        let mut rises: Vec<_> = levels.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let mut ends: Vec<Option<End>> = vec![None; rises.len()];
        ends[last] = trajectory.ends()[rewards.len() - 1];
        rises[last] += success_bonus * f32::from(outcome.episodes[0].success);

        let mut inputs = Vec::with_capacity(levels.len() * network.critic.input_size());
        for (input, level) in decisions.inputs.chunks(network.policy_inputs()).zip(levels) {
            inputs.extend(input.iter().chain(&[level]).chain(&code));
        }
        let values = critic.forward(&inputs)?;
        episodes.push(Samples::new(
            (&inputs, network.critic.input_size()),
            (&decisions.actions, network.spec.action_size),
            &decisions.log_densities,
            gae.advantages(&rises, &values[..=last], &values[1..], &ends)?,
            values,
        )?);
    }
    Ok(Samples::joined(&episodes)?)
}
