use std::marker::PhantomData;

use metarl_core::{Feedback, Learner, Policy, PolicyWeights, Result, Rewards, Rng, Spec, Trajectory};
use metarl_nn::vector::add_scaled;
use metarl_nn::{Device, check_hidden};
use serde::{Deserialize, Serialize};

use crate::actor::ActorPlace;
use crate::critic::{Fitting, SeparateCritic};
use crate::{Actor, Gae, Surrogate, TrustRegion};

/// The settings of [`Trpo`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrpoSettings {
    /// The hidden layers of the actor, and of the critic.
    pub hidden: Vec<usize>,
    /// See [`TrustRegion::max_kl`].
    pub max_kl: f32,
    /// See [`TrustRegion::damping`].
    pub damping: f32,
    /// γ
    pub discount: f32,
    /// λ
    pub trace_decay: f32,
    /// See [`Gae::bootstrap`].
    pub bootstrap: bool,
    /// Adam's step size for the critic. The actor needs none.
    pub critic_learning_rate: f32,
    /// The critic's passes over each batch.
    pub critic_epochs: usize,
}

impl Default for TrpoSettings {
    fn default() -> Self {
        Self {
            hidden: vec![64, 64],
            max_kl: 0.01,
            damping: 0.1,
            discount: 0.99,
            trace_decay: 0.95,
            bootstrap: true,
            critic_learning_rate: 1e-3,
            critic_epochs: 10,
        }
    }
}

impl TrpoSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check_hidden("hidden", &self.hidden)?;
        self.region().check()?;
        self.fitting().check()
    }

    fn region(&self) -> TrustRegion {
        TrustRegion { max_kl: self.max_kl, damping: self.damping, first_trial: 1.0 }
    }

    fn fitting(&self) -> Fitting {
        let gae = Gae { discount: self.discount, trace_decay: self.trace_decay, bootstrap: self.bootstrap };
        Fitting { gae, learning_rate: self.critic_learning_rate, epochs: self.critic_epochs }
    }
}

/// Trust region policy optimisation (Schulman et al. 2015): one natural-gradient step for each batch.
///
/// Given [`Advantages`](metarl_core::Advantages), it has no critic.
#[derive(Debug, Clone)]
pub struct Trpo<F = Rewards> {
    region: TrustRegion,
    actor: Actor,
    place: ActorPlace,
    weights: Vec<f32>,
    critic: SeparateCritic,
    feedback: PhantomData<F>,
}

impl<F: Feedback> Trpo<F> {
    /// A learner with random weights.
    pub fn new(settings: TrpoSettings, spec: &Spec, rng: &mut Rng) -> Result<Self> {
        settings.check()?;
        let (layout, actor, place) = ActorPlace::lay_out(spec, &settings.hidden)?;
        Ok(Self {
            region: settings.region(),
            actor,
            place,
            weights: layout.initialise(rng),
            critic: SeparateCritic::new::<F>(spec, &settings.hidden, settings.fitting(), rng)?,
            feedback: PhantomData,
        })
    }
}

impl<F: Feedback> Learner<F> for Trpo<F> {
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
        let surrogate = Surrogate::new(&self.actor, &self.weights, &samples, Device::Cpu)?;
        let step = self.region.step(
            &surrogate.gradient()?,
            |direction| surrogate.fisher_product(direction),
            |shift| surrogate.try_shift(shift),
        )?;
        if let Some((shift, _)) = step {
            add_scaled(&mut self.weights, 1.0, &shift);
        }
        Ok(())
    }
}
