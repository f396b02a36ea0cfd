mod replay;
mod settings;
mod squashed;

use metarl_core::{Learner, Mode, Policy, Result, Rewards, Rng, Spec, Trajectory, statistics};
use metarl_nn::vector::add_scaled;
use metarl_nn::{Activation, Adam, Device, Layout, Mlp, Output, Tape, Tensor, read};

use self::replay::{Minibatch, Replay};
pub use self::settings::SacSettings;
use self::squashed::{Draws, SquashedPolicy};
use crate::critic::regression_gradient;

/// Weights with their optimiser.
#[derive(Debug, Clone)]
struct Trained {
    weights: Vec<f32>,
    adam: Adam,
}

impl Trained {
    fn new(weights: Vec<f32>, learning_rate: f32) -> Self {
        Self { adam: Adam::new(weights.len(), learning_rate, f32::INFINITY), weights }
    }

    fn descend(&mut self, gradient: &[f32]) -> Result<()> {
        self.adam.step(&mut self.weights, gradient)
    }
}

/// Soft actor-critic (Haarnoja et al. 2018), with twin critics and a learned temperature.
///
/// Its replay buffer keeps the feedback that each step was given, so it can train on a learned reward.
/// An advantage goes stale as the policy changes, so this does not compile:
///
/// ```compile_fail
/// fn on_advantages(sac: metarl_policy_gradient::Sac) -> impl metarl_core::Learner<metarl_core::Advantages> {
///     sac
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Sac {
    settings: SacSettings,
    spec: Spec,
    actor: Mlp,
    critics: [Mlp; 2],
    actor_weights: Trained,
    critic_weights: Trained,
    target_weights: Vec<f32>,
    log_temperature: Trained,
    replay: Replay,
}

impl Sac {
    /// A learner with random weights and an empty buffer.
    pub fn new(settings: SacSettings, spec: &Spec, rng: &mut Rng) -> Result<Self> {
        settings.check()?;
        let (hidden, rate) = ((&settings.hidden[..], Activation::Relu), settings.learning_rate);
        let (mut actor_layout, mut critic_layout) = (Layout::default(), Layout::default());
        let actor = Mlp::new(
            &mut actor_layout,
            "actor",
            spec.observation_size,
            hidden,
            Output::small(2 * spec.action_size),
        )?;
        let inputs = spec.observation_size + spec.action_size;
        let mut critic = |name| Mlp::new(&mut critic_layout, name, inputs, hidden, Output::value());
        let critics = [critic("first")?, critic("second")?];
        let target_weights = critic_layout.initialise(rng);
        Ok(Self {
            spec: *spec,
            actor,
            critics,
            actor_weights: Trained::new(actor_layout.initialise(rng), rate),
            critic_weights: Trained::new(target_weights.clone(), rate),
            target_weights,
            log_temperature: Trained::new(vec![settings.initial_temperature.ln()], rate),
            replay: Replay::new(*spec, settings.capacity),
            settings,
        })
    }

    fn temperature(&self) -> f32 {
        self.log_temperature.weights[0].exp()
    }

    /// Regresses both critics on r + γ·(min Q′(s′, a′) − α·ln π(a′|s′)), then moves the targets.
    fn improve_critics(&mut self, batch: &Minibatch, rng: &mut Rng) -> Result<()> {
        let mut actor = self.actor.freeze(&self.actor_weights.weights)?;
        let next =
            Draws::new(actor.forward(&batch.next_observations)?, self.spec.action_size, Mode::Sampled, rng)?;
        let next_inputs = self.critic_inputs(&batch.next_observations, &next.actions);
        let [mut first, mut second] =
            [self.critics[0].freeze(&self.target_weights)?, self.critics[1].freeze(&self.target_weights)?];
        let (first, second, temperature) =
            (first.forward(&next_inputs)?, second.forward(&next_inputs)?, self.temperature());
        let target = |row: usize| {
            let soft_value = first[row].min(second[row]) - temperature * next.log_densities[row];
            batch.rewards[row] + self.settings.discount * batch.continuations[row] * soft_value
        };
        let targets: Vec<_> = (0..batch.rewards.len()).map(target).collect();

        let inputs = self.critic_inputs(&batch.observations, &batch.actions);
        let regress = |critic| regression_gradient(critic, &self.critic_weights.weights, &inputs, &targets);
        let mut gradient = regress(&self.critics[0])?;
        add_scaled(&mut gradient, 1.0, &regress(&self.critics[1])?);
        self.critic_weights.descend(&gradient)?;
        for (target, weight) in self.target_weights.iter_mut().zip(&self.critic_weights.weights) {
            *target += self.settings.target_rate * (weight - *target);
        }
        Ok(())
    }

    /// Descends mean[α·ln π(a|s) − min Q(s, a)], and moves α towards the target entropy.
    fn improve_actor(&mut self, batch: &Minibatch, rng: &mut Rng) -> Result<()> {
        let mut tape = Tape::new(Device::Cpu, &self.actor_weights.weights)?;
        let observations = tape.input(&batch.observations[..], self.spec.observation_size)?;
        let outputs = self.actor.forward(&mut tape, observations)?;
        let values = read(outputs.clone())?;
        let draws = Draws::new(&values, self.spec.action_size, Mode::Sampled, rng)?;
        let action_gradient = self.action_gradient(&batch.observations, &draws.actions)?;
        let density_weight = self.temperature() / batch.rewards.len() as f32;
        let gradient =
            tape.pull_back([(outputs, draws.output_gradient(&values, &action_gradient, density_weight))])?;
        self.actor_weights.descend(&gradient)?;

        let entropy = -statistics::mean(draws.log_densities) as f32;
        self.log_temperature.descend(&[entropy + self.spec.action_size as f32])
    }

    /// The gradient of −mean[min Q(s, a)] with respect to the actions.
    fn action_gradient(&self, observations: &[f32], actions: &[f32]) -> Result<Vec<f32>> {
        let (rows, mut tape) = (actions.len() / self.spec.action_size, Tape::new(Device::Cpu, actions)?);
        let actions = tape.weights(&(0..actions.len()))?.reshape([rows, self.spec.action_size]);
        let inputs = Tensor::cat(vec![tape.input(observations, self.spec.observation_size)?, actions], 1);
        let mut critics = tape.constant(&self.critic_weights.weights);
        let first = self.critics[0].forward(&mut critics, inputs.clone())?;
        let second = self.critics[1].forward(&mut critics, inputs)?;
        tape.gradient(-first.min_pair(second).mean())
    }

    fn critic_inputs(&self, observations: &[f32], actions: &[f32]) -> Vec<f32> {
        let rows = observations.chunks(self.spec.observation_size).zip(actions.chunks(self.spec.action_size));
        rows.flat_map(|(observation, action)| observation.iter().chain(action)).copied().collect()
    }

    /// The gradient steps that the transitions so far have earned.
    fn earned_steps(&self) -> usize {
        let counted = self.replay.pushed().saturating_sub(self.settings.warmup_steps);
        (counted as f64 * f64::from(self.settings.replay_ratio)) as usize
    }
}

impl Learner for Sac {
    fn policy(&self) -> Result<Box<dyn Policy>> {
        Ok(Box::new(SquashedPolicy(self.actor.freeze(&self.actor_weights.weights)?)))
    }

    fn update(&mut self, trajectory: &Trajectory, rewards: &Rewards, rng: &mut Rng) -> Result<()> {
        trajectory.check_feedback(&self.spec, &rewards.0)?;
        let taken = self.earned_steps();
        for (step, &reward) in trajectory.steps().zip(&rewards.0) {
            self.replay.push(&step, reward);
        }
        for _ in taken..self.earned_steps() {
            let batch = self.replay.sample(self.settings.minibatch_size, rng);
            self.improve_critics(&batch, rng)?;
            self.improve_actor(&batch, rng)?;
        }
        Ok(())
    }
}
