use metarl_core::{Environment, Feedback, Learner, LearnerFactory, Policy, Rng, Seed, Signal, Trajectory};
use rand::seq::SliceRandom;

use crate::lifetime::{self, Subject};
use crate::{Adaptation, Control, Lifetime, LifetimeSettings, Purpose, Result};

/// Runs one lifetime in which any `signal` teaches any `learner` of the same feedback.
pub fn teach<F: Feedback>(
    learner: &mut dyn Learner<F>,
    signal: &mut dyn Signal<F>,
    environment: &mut dyn Environment,
    settings: &LifetimeSettings,
    purpose: Purpose,
    seed: Seed,
) -> Result<Lifetime> {
    let (shuffles, signal_rng) =
        (purpose.has(Control::Shuffled), purpose.exploration(seed).named("signal").rng());
    let mut pupil = Pupil { policy: learner.policy()?, learner, signal, signal_rng, shuffles };
    let lifetime = lifetime::live(&mut pupil, environment, settings, purpose, seed)?;
    Ok(Lifetime { policy: (!purpose.is_training()).then(|| learner.weights()).flatten(), ..lifetime })
}

/// A fresh learner for a lifetime. Methods compared on one seed start from the same one.
pub(crate) fn enrol<F: Feedback>(
    factory: &dyn LearnerFactory<F>,
    environment: &dyn Environment,
    seed: Seed,
) -> Result<Box<dyn Learner<F>>> {
    Ok(factory.build(&environment.spec(), &mut seed.named("learner").rng())?)
}

struct Pupil<'a, F> {
    learner: &'a mut dyn Learner<F>,
    policy: Box<dyn Policy>,
    signal: &'a mut dyn Signal<F>,
    signal_rng: Rng,
    shuffles: bool,
}

impl<F: Feedback> Subject for Pupil<'_, F> {
    fn policy(&mut self) -> &mut dyn Policy {
        &mut *self.policy
    }

    fn double(&self) -> Result<Box<dyn Policy>> {
        Ok(self.learner.policy()?)
    }

    fn adapt(&mut self, trajectory: &Trajectory, rng: &mut Rng) -> Result<Vec<f32>> {
        let mut feedback = self.signal.emit(trajectory, &mut self.signal_rng)?.as_ref().to_vec();
        if self.shuffles {
            feedback.shuffle(&mut self.signal_rng);
        }
        self.learner.update(trajectory, &F::from(feedback.clone()), rng)?;
        self.policy = self.learner.policy()?;
        Ok(feedback)
    }
}

/// A fresh learner under a signal that is not being meta-trained.
///
/// With [`VisibleReward`](metarl_core::VisibleReward), this is the sparse or the shaped baseline.
pub struct FixedSignal<S, F> {
    signal: S,
    lifetime: LifetimeSettings,
    learner: Box<dyn LearnerFactory<F>>,
}

impl<F: Feedback, S: Signal<F> + Clone + Sync> FixedSignal<S, F> {
    /// Each lifetime gets its own copy of `signal`.
    pub fn new(signal: S, lifetime: LifetimeSettings, learner: impl LearnerFactory<F> + 'static) -> Self {
        Self { signal, lifetime, learner: Box::new(learner) }
    }
}

impl<F: Feedback, S: Signal<F> + Clone + Sync> Adaptation for FixedSignal<S, F> {
    fn live(&self, environment: &mut dyn Environment, purpose: Purpose, seed: Seed) -> Result<Lifetime> {
        purpose.refuse(Control::Untrained, "meta-learned weights")?;
        purpose.refuse(Control::NoMemory, "memory")?;
        let mut learner = enrol(&*self.learner, environment, seed)?;
        teach(&mut *learner, &mut self.signal.clone(), environment, &self.lifetime, purpose, seed)
    }
}
