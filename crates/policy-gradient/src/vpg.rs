use std::marker::PhantomData;

use metarl_core::{Feedback, Learner, Policy, PolicyWeights, Result, Rewards, Rng, Spec, Trajectory, check};
use metarl_nn::{Adam, Device, check_hidden};
use serde::{Deserialize, Serialize};

use crate::actor::ActorPlace;
use crate::critic::{Fitting, SeparateCritic};
use crate::{Actor, Gae, Surrogate};

/// The settings of [`Vpg`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VpgSettings {
    /// The hidden layers of the actor, and of the critic.
    pub hidden: Vec<usize>,
    /// Adam's step size for the actor.
    pub learning_rate: f32,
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

impl Default for VpgSettings {
    fn default() -> Self {
        Self {
            hidden: vec![64, 64],
            learning_rate: 1e-2,
            discount: 0.99,
            trace_decay: 0.95,
            bootstrap: true,
            critic_learning_rate: 1e-3,
            critic_epochs: 10,
        }
    }
}

impl VpgSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check_hidden("hidden", &self.hidden)?;
        check::positive("learning_rate", self.learning_rate)?;
        self.fitting().check()
    }

    fn fitting(&self) -> Fitting {
        let gae = Gae { discount: self.discount, trace_decay: self.trace_decay, bootstrap: self.bootstrap };
        Fitting { gae, learning_rate: self.critic_learning_rate, epochs: self.critic_epochs }
    }
}

/// The vanilla policy gradient (Williams 1992) with a learned baseline: one Adam step for each batch.
///
/// Given [`Advantages`](metarl_core::Advantages), it has no critic.
#[derive(Debug, Clone)]
pub struct Vpg<F = Rewards> {
    actor: Actor,
    place: ActorPlace,
    weights: Vec<f32>,
    adam: Adam,
    critic: SeparateCritic,
    feedback: PhantomData<F>,
}

impl<F: Feedback> Vpg<F> {
    /// A learner with random weights.
    pub fn new(settings: VpgSettings, spec: &Spec, rng: &mut Rng) -> Result<Self> {
        settings.check()?;
        let (layout, actor, place) = ActorPlace::lay_out(spec, &settings.hidden)?;
        Ok(Self {
            actor,
            place,
            weights: layout.initialise(rng),
            adam: Adam::new(layout.size(), settings.learning_rate, f32::INFINITY),
            critic: SeparateCritic::new::<F>(spec, &settings.hidden, settings.fitting(), rng)?,
            feedback: PhantomData,
        })
    }
}

impl<F: Feedback> Learner<F> for Vpg<F> {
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
        let samples = self.critic.estimate_and_fit(trajectory, feedback.as_ref(), rng)?.standardised();
        let gradient = Surrogate::new(&self.actor, &self.weights, &samples, Device::Cpu)?.gradient()?;
        self.adam.step(&mut self.weights, &gradient)
    }
}
