use std::marker::PhantomData;

use metarl_core::{Feedback, Learner, Policy, PolicyWeights, Result, Rewards, Rng, Spec, Trajectory, check};
use metarl_nn::{Adam, Device, Mlp, Tape, check_hidden};
use serde::{Deserialize, Serialize};

use crate::actor::ActorPlace;
use crate::{Actor, Gae, Heads, MAX_EPOCHS, MAX_MINIBATCH, Objective, Samples, critic};

/// The settings of [`Ppo`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PpoSettings {
    /// The hidden layers of the actor, and of the critic.
    pub hidden: Vec<usize>,
    /// Adam's step size.
    pub learning_rate: f32,
    /// γ
    pub discount: f32,
    /// λ
    pub trace_decay: f32,
    /// See [`Gae::bootstrap`].
    pub bootstrap: bool,
    /// Passes over each batch.
    pub epochs: usize,
    /// The most steps behind one gradient.
    pub minibatch_size: usize,
    /// How far a probability ratio may move from 1 and still be rewarded.
    pub clip: f32,
    /// The weight of the critic's squared error.
    pub value_weight: f32,
    /// The weight of the entropy bonus.
    pub entropy_weight: f32,
    /// The limit on the norm of the gradient of actor and critic together.
    pub max_gradient_norm: f32,
}

impl Default for PpoSettings {
    fn default() -> Self {
        Self {
            hidden: vec![64, 64],
            learning_rate: 3e-4,
            discount: 0.99,
            trace_decay: 0.95,
            bootstrap: true,
            epochs: 10,
            minibatch_size: 125,
            clip: 0.2,
            value_weight: 0.25,
            entropy_weight: 0.0,
            max_gradient_norm: 0.5,
        }
    }
}

impl PpoSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check_hidden("hidden", &self.hidden)?;
        check::positive("learning_rate", self.learning_rate)?;
        self.gae().check()?;
        check::within("epochs", self.epochs, 1..=MAX_EPOCHS)?;
        check::within("minibatch_size", self.minibatch_size, 2..=MAX_MINIBATCH)?;
        check::limit("clip", self.clip)?;
        check::positive("value_weight", self.value_weight)?;
        check::fraction("entropy_weight", self.entropy_weight)?;
        check::limit("max_gradient_norm", self.max_gradient_norm)
    }

    fn gae(&self) -> Gae {
        Gae { discount: self.discount, trace_decay: self.trace_decay, bootstrap: self.bootstrap }
    }

    fn objective(&self) -> Objective {
        Objective { clip: self.clip, value_weight: self.value_weight, entropy_weight: self.entropy_weight }
    }
}

/// Proximal policy optimisation (Schulman et al. 2017), with separate networks for actor and critic.
///
/// Given [`Advantages`](metarl_core::Advantages), it has no critic.
#[derive(Debug, Clone)]
pub struct Ppo<F = Rewards> {
    settings: PpoSettings,
    spec: Spec,
    actor: Actor,
    place: ActorPlace,
    critic: Option<Mlp>,
    weights: Vec<f32>,
    adam: Adam,
    feedback: PhantomData<F>,
}

impl<F: Feedback> Ppo<F> {
    /// A learner with random weights.
    pub fn new(settings: PpoSettings, spec: &Spec, rng: &mut Rng) -> Result<Self> {
        settings.check()?;
        let (mut layout, actor, place) = ActorPlace::lay_out(spec, &settings.hidden)?;
        let critic = critic::network_for::<F>(&mut layout, spec, &settings.hidden)?;
        let adam = Adam::new(layout.size(), settings.learning_rate, settings.max_gradient_norm);
        Ok(Self {
            settings,
            spec: *spec,
            actor,
            place,
            critic,
            weights: layout.initialise(rng),
            adam,
            feedback: PhantomData,
        })
    }

    fn gradient(&self, minibatch: &Samples) -> Result<Vec<f32>> {
        let mut tape = Tape::new(Device::Cpu, &self.weights)?;
        let observations = self.actor.input(&tape, minibatch.inputs())?;
        let heads = Heads {
            policy: self.actor.forward(&mut tape, observations.clone())?,
            value: self.critic.as_ref().map(|critic| critic.forward(&mut tape, observations)).transpose()?,
        };
        Ok(self.settings.objective().gradient(tape, heads, minibatch.iter().enumerate(), minibatch.len())?.1)
    }
}

impl<F: Feedback> Learner<F> for Ppo<F> {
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
        trajectory.check_feedback(&self.spec, feedback.as_ref())?;
        let gae = self.settings.gae();
        let samples =
            critic::estimate(self.critic.as_ref(), &self.weights, gae, trajectory, feedback.as_ref())?;
        for _ in 0..self.settings.epochs {
            for minibatch in samples.minibatches(self.settings.minibatch_size, rng) {
                let gradient = self.gradient(&minibatch.standardised())?;
                self.adam.step(&mut self.weights, &gradient)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::{Advantages, Environment, Seed, Step};

    use super::*;

    #[test]
    fn the_networks_have_the_published_sizes() -> Result<()> {
        let (spec, mut rng) =
            (Spec { observation_size: 39, action_size: 4, episode_steps: 500 }, Seed(0).rng());
        assert_eq!(Ppo::<Rewards>::new(PpoSettings::default(), &spec, &mut rng)?.weights.len(), 13_769);
        assert_eq!(Ppo::<Advantages>::new(PpoSettings::default(), &spec, &mut rng)?.weights.len(), 6984);
        Ok(())
    }

    /// Pays 1 for ever, but has a time limit of 8 steps.
    struct Annuity;

    impl Environment for Annuity {
        fn spec(&self) -> Spec {
            Spec { observation_size: 1, action_size: 1, episode_steps: 8 }
        }

        fn reset(&mut self, _: &mut Rng, observation: &mut [f32]) -> Result<()> {
            observation[0] = 1.0;
            Ok(())
        }

        fn step(&mut self, _: &[f32], observation: &mut [f32]) -> Result<Step> {
            observation[0] = 1.0;
            Ok(Step { reward: 1.0, success: false, end: None })
        }
    }

    fn learned_value(bootstrap: bool) -> Result<f32> {
        let settings = PpoSettings {
            hidden: vec![16],
            learning_rate: 0.02,
            discount: 0.98,
            bootstrap,
            ..Default::default()
        };
        let mut rng = Seed(0).rng();
        let mut ppo = Ppo::new(settings, &Annuity.spec(), &mut rng)?;
        crate::train(&mut ppo, &mut Annuity, 64, &mut rng).take(200).collect::<Result<Vec<_>>>()?;
        Ok(ppo.critic.unwrap().freeze(&ppo.weights)?.forward(&[1.0])?[0])
    }

    #[test]
    fn bootstrapping_sees_past_the_time_limit() -> Result<()> {
        assert!((learned_value(true)? - 50.0).abs() < 1.0);
        assert!(learned_value(false)? < 8.0);
        Ok(())
    }
}
