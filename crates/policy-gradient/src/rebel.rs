use std::marker::PhantomData;

use metarl_core::statistics::mean;
use metarl_core::{Feedback, Learner, Policy, PolicyWeights, Result, Rewards, Rng, Spec, Trajectory, check};
use metarl_nn::vector::{add_scaled, dot};
use metarl_nn::{Adam, Device, Tape, check_hidden};
use serde::{Deserialize, Serialize};

use crate::actor::ActorPlace;
use crate::critic::{Fitting, SeparateCritic};
use crate::{Actor, Gae, MAX_EPOCHS, MAX_MINIBATCH, Samples};

const MAX_GRADIENT_NORM: f32 = 0.5;

/// The settings of [`Rebel`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RebelSettings {
    /// The hidden layers of the actor, and of the critic.
    pub hidden: Vec<usize>,
    /// Above 0, all that is learned is an offset to each of this many of the policy's first inputs, like the
    /// context of Zintgraf et al. (2019). That suits a policy which is already trained.
    pub offset_inputs: usize,
    /// η
    pub advantage_scale: f32,
    /// Adam's step size in an update's first epoch. It falls linearly over the others, so that the fit settles.
    pub learning_rate: f32,
    /// Passes over each batch.
    pub epochs: usize,
    /// The most steps behind one gradient.
    pub minibatch_size: usize,
    /// γ
    pub discount: f32,
    /// λ
    pub trace_decay: f32,
    /// See [`Gae::bootstrap`].
    pub bootstrap: bool,
    /// Adam's step size for the critic.
    pub critic_learning_rate: f32,
    /// The critic's passes over each batch.
    pub critic_epochs: usize,
}

impl Default for RebelSettings {
    fn default() -> Self {
        Self {
            hidden: vec![64, 64],
            offset_inputs: 0,
            advantage_scale: 1.0,
            learning_rate: 1e-3,
            epochs: 10,
            minibatch_size: 125,
            discount: 0.99,
            trace_decay: 0.95,
            bootstrap: true,
            critic_learning_rate: 1e-3,
            critic_epochs: 10,
        }
    }
}

impl RebelSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check_hidden("hidden", &self.hidden)?;
        check::positive("advantage_scale", self.advantage_scale)?;
        check::positive("learning_rate", self.learning_rate)?;
        check::within("epochs", self.epochs, 1..=MAX_EPOCHS)?;
        check::within("minibatch_size", self.minibatch_size, 2..=MAX_MINIBATCH)?;
        self.fitting().check()
    }

    pub(crate) fn check_fit(&self, spec: &Spec) -> Result<()> {
        check::within("offset_inputs", self.offset_inputs, 0..=spec.observation_size)
    }

    fn fitting(&self) -> Fitting {
        let gae = Gae { discount: self.discount, trace_decay: self.trace_decay, bootstrap: self.bootstrap };
        Fitting { gae, learning_rate: self.critic_learning_rate, epochs: self.critic_epochs }
    }
}

/// Mirror descent by least squares, after REBEL (Gao et al. 2024). Each update seeks π ∝ π_old·exp(ηA):
///
/// ```text
/// minimise the variance, over a minibatch, of  ln π(a|s) − ln π_old(a|s) − η·A
/// ```
///
/// The size of the advantages thus says how far to move, and there is no trust region. From rewards they are
/// estimated and standardised. Given [`Advantages`](metarl_core::Advantages), it has no critic and takes them
/// as they are.
#[derive(Debug, Clone)]
pub struct Rebel<F = Rewards> {
    settings: RebelSettings,
    actor: Actor,
    place: ActorPlace,
    weights: Vec<f32>,
    critic: SeparateCritic,
    feedback: PhantomData<F>,
}

impl<F: Feedback> Rebel<F> {
    /// A learner with random weights.
    pub fn new(settings: RebelSettings, spec: &Spec, rng: &mut Rng) -> Result<Self> {
        settings.check().and(settings.check_fit(spec))?;
        let (layout, actor, place) = ActorPlace::lay_out(spec, &settings.hidden)?;
        Ok(Self {
            actor,
            place,
            weights: layout.initialise(rng),
            critic: SeparateCritic::new::<F>(spec, &settings.hidden, settings.fitting(), rng)?,
            settings,
            feedback: PhantomData,
        })
    }

    /// The gradient of half the variance.
    fn gradient(&self, minibatch: &Samples) -> Result<Vec<f32>> {
        let mut tape = Tape::new(Device::Cpu, &self.weights)?;
        let observations = self.actor.input(&tape, minibatch.inputs())?;
        let outputs = self.actor.forward(&mut tape, observations)?;
        let policy = outputs.read()?;
        let misses = minibatch.iter().enumerate().map(|(row, sample)| {
            let log_ratio = policy.log_density(row, sample.action) - sample.log_density;
            log_ratio - self.settings.advantage_scale * sample.advantage
        });
        let misses: Vec<_> = misses.collect();
        let (centre, mut gradient) = (mean(misses.iter().copied()) as f32, policy.zeros());
        for (row, (sample, miss)) in minibatch.iter().zip(&misses).enumerate() {
            policy.add_gradient(
                row,
                sample.action,
                (miss - centre) / misses.len() as f32,
                0.0,
                &mut gradient,
            );
        }
        tape.pull_back(outputs.with_gradient(gradient))
    }

    /// An offset to an input adds a multiple of that input's weights to the first layer's biases. It is kept
    /// there, so the policy stays an ordinary network.
    fn step_offsets(&mut self, adam: &mut Adam, gradient: &[f32]) -> Result<()> {
        let biases = self.place.first_biases();
        let (rows, rest) = self.weights.split_at_mut(biases.start);
        let rows = rows.chunks(biases.len()).take(self.settings.offset_inputs);
        let slopes: Vec<_> = rows.clone().map(|row| dot(row, &gradient[biases.clone()])).collect();
        let mut offsets = vec![0.0; slopes.len()];
        adam.step(&mut offsets, &slopes)?;
        rows.zip(offsets).for_each(|(row, offset)| add_scaled(&mut rest[..biases.len()], offset, row));
        Ok(())
    }
}

impl<F: Feedback> Learner<F> for Rebel<F> {
    fn policy(&self) -> Result<Box<dyn Policy>> {
        self.actor.policy(&self.weights)
    }

    fn weights(&self) -> Option<PolicyWeights> {
        Some(self.place.read(&self.weights))
    }

    fn set_weights(&mut self, weights: &PolicyWeights) -> Result<()> {
        self.place.write(&mut self.weights, weights)
    }

    fn update(&mut self, trajectory: &Trajectory, feedback: &F, rng: &mut Rng) -> Result<()> {
        let RebelSettings { offset_inputs, learning_rate, epochs, minibatch_size, .. } = self.settings;
        let samples = self.critic.estimate_and_fit(trajectory, feedback.as_ref(), rng)?;
        let samples = if F::IS_ADVANTAGE { samples } else { samples.standardised() };
        let size = if offset_inputs == 0 { self.weights.len() } else { offset_inputs };
        let mut adam = Adam::new(size, learning_rate, MAX_GRADIENT_NORM);
        for epoch in 0..epochs {
            adam.learning_rate = learning_rate * (1.0 - epoch as f32 / epochs as f32);
            for minibatch in samples.minibatches(minibatch_size, rng) {
                let gradient = self.gradient(&minibatch)?;
                match offset_inputs {
                    0 => adam.step(&mut self.weights, &gradient)?,
                    _ => self.step_offsets(&mut adam, &gradient)?,
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::{Advantages, Mode, Seed, Transition};
    use metarl_nn::testing::{assert_close, noise};

    use super::*;

    const SPEC: Spec = Spec { observation_size: 3, action_size: 2, episode_steps: 1 };

    #[test]
    fn log_ratios_move_the_offsets_to_their_target_and_nothing_else() -> Result<()> {
        let settings = RebelSettings {
            hidden: vec![8],
            offset_inputs: 2,
            learning_rate: 0.05,
            epochs: 100,
            ..Default::default()
        };
        let (mut rng, offsets) = (Seed(0).rng(), [0.4, -0.3, 0.0]);
        let mut learner = Rebel::<Advantages>::new(settings, &SPEC, &mut rng)?;
        learner.weights = noise(learner.weights.len(), 0);
        let (start, mut old) = (learner.weights.clone(), learner.actor.freeze(&learner.weights)?);
        let offset =
            |input: &[f32]| input.iter().zip(offsets).map(|(x, offset)| x + offset).collect::<Vec<_>>();

        let (mut trajectory, mut log_ratios) = (Trajectory::new(SPEC), Vec::new());
        for observation in noise(3 * 250, 1).chunks(3) {
            let action = &mut [0.0; 2];
            let log_density = old.act(observation, Mode::Sampled, &mut rng, action)?;
            log_ratios.push(old.distribution(&offset(observation))?.log_density(action) - log_density);
            let next_observation = observation;
            trajectory.push(Transition {
                observation,
                action,
                log_density,
                reward: 0.0,
                next_observation,
                end: None,
            })?;
        }
        learner.update(&trajectory, &Advantages(log_ratios), &mut rng)?;

        let mut new = learner.actor.freeze(&learner.weights)?;
        for unseen in noise(3 * 20, 2).chunks(3) {
            assert_close(new.distribution(unseen)?.mean, old.distribution(&offset(unseen))?.mean, 0.01);
        }
        let biases = learner.place.first_biases();
        assert!(
            (0..start.len()).all(|index| biases.contains(&index) || learner.weights[index] == start[index])
        );
        Ok(())
    }

    #[test]
    fn more_offsets_than_inputs_are_refused() {
        let settings = RebelSettings { offset_inputs: 4, ..Default::default() };
        let error = Rebel::<Rewards>::new(settings, &SPEC, &mut Seed(0).rng()).unwrap_err();
        assert!(error.to_string().contains("offset_inputs"));
    }
}
