use metarl_core::{Advantages, Environment, Feedback, LearnerFactory, Rewards, Seed, Signal, Spec, check};
use serde::{Deserialize, Serialize};

use super::agent::{Inputs, method_name};
use super::{RecurrentSignal, SignalEstimator};
use crate::recurrent::{Network, RecurrentPpo};
use crate::teaching::enrol;
use crate::{
    Adaptation, AgentSettings, Archive, Iteration, Lifetime, LifetimeSettings, Lived, MetaLearner, Metrics,
    Purpose, RecurrentPpoSettings, Result, teach,
};

/// The settings of a [`SignalLearner`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SignalSettings {
    /// Whether the agent reads each action's density. That ties it to one kind of learner.
    pub density_input: bool,
    /// The agent's shape.
    pub agent: AgentSettings,
    /// How a signal's return is estimated.
    pub estimator: SignalEstimator,
    /// How the agent is updated.
    pub outer: RecurrentPpoSettings,
}

impl SignalSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> metarl_core::Result<()> {
        self.agent.check()?;
        self.estimator.check()?;
        self.outer.check()?;
        let reason = "must be 0 when `agent.critic_hidden` is empty, since horizons need a critic";
        check::require(self.estimator.horizons == 0 || self.agent.has_critic(), "estimator.horizons", reason)
    }
}

/// Meta-learns the reward that a fresh learner trains on.
pub type IntrinsicReward = SignalLearner<Rewards>;

/// Meta-learns the advantage that a fresh learner trains on.
pub type LearnedAdvantage = SignalLearner<Advantages>;

/// Trains a recurrent agent by PPO, with the signal as its action and the learner's later shaped
/// reward as its reward. No gradient passes through the learner, so any learner will do.
pub struct SignalLearner<F> {
    estimator: SignalEstimator,
    lifetime: LifetimeSettings,
    learner: Box<dyn LearnerFactory<F>>,
    inputs: Inputs,
    agent: RecurrentPpo,
}

impl<F: Feedback> SignalLearner<F> {
    /// An untrained agent that teaches what `learner` builds, in environments of this `spec`.
    pub fn new(
        settings: SignalSettings,
        lifetime: LifetimeSettings,
        learner: impl LearnerFactory<F> + 'static,
        spec: &Spec,
        seed: Seed,
    ) -> Result<Self> {
        settings.check()?;
        lifetime.check(spec)?;
        let inputs = Inputs::new(spec, settings.density_input, lifetime.reward);
        let agent =
            RecurrentPpo::new(settings.outer, Network::new(&settings.agent, inputs.interface())?, seed);
        Ok(Self { estimator: settings.estimator, lifetime, learner: Box::new(learner), inputs, agent })
    }

    fn run(
        &self,
        environment: &mut dyn Environment,
        purpose: Purpose,
        seed: Seed,
    ) -> Result<(Lifetime, RecurrentSignal)> {
        let mut signal = RecurrentSignal::new(self.agent.session(purpose, seed)?, self.inputs, purpose);
        let mut learner = enrol(&*self.learner, environment, seed)?;
        Ok((teach(&mut *learner, &mut signal, environment, &self.lifetime, purpose, seed)?, signal))
    }
}

impl<F: Feedback> Adaptation for SignalLearner<F> {
    fn live(&self, environment: &mut dyn Environment, purpose: Purpose, seed: Seed) -> Result<Lifetime> {
        Ok(self.run(environment, purpose, seed)?.0)
    }
}

impl<F: Feedback> MetaLearner for SignalLearner<F> {
    fn update(&mut self, iteration: &mut Iteration<'_>) -> Result<Metrics> {
        let (estimator, LifetimeSettings { batch_steps, updates, .. }) = (self.estimator, self.lifetime);
        let lived = iteration.live(|environment, purpose, seed| {
            let (lifetime, mut signal) = self.run(environment, purpose, seed)?;
            if estimator.horizons > 0 {
                // No learner hears these, but horizons reach into the final episodes for values.
                Signal::<F>::emit(
                    &mut signal,
                    &lifetime.last.trajectory,
                    &mut purpose.exploration(seed).named("unheard").rng(),
                )?;
            }
            Ok((lifetime, signal.finish()?))
        })?;
        let samples = iteration.executor().map(lived, |Lived { lifetime, record, rewards }| {
            let returns = estimator.returns(
                &rewards,
                &episode_numbers(&lifetime),
                &record.values,
                batch_steps,
                updates,
            );
            Ok(record
                .samples(returns.iter().zip(&record.values).map(|(total, value)| total - value).collect())?)
        })?;
        self.agent.improve(samples, iteration)
    }

    fn model(&self) -> Result<Archive> {
        self.agent.model()?.with_fact("method", method_name::<F>())?.with_fact("inputs", self.inputs)
    }

    fn load_model(&mut self, model: &Archive) -> Result<()> {
        model.expect_fact("method", method_name::<F>())?;
        self.agent.load_model(model)
    }

    fn optimiser(&self) -> Result<Archive> {
        self.agent.optimiser()
    }

    fn load_optimiser(&mut self, optimiser: &Archive) -> Result<()> {
        self.agent.load_optimiser(optimiser)
    }
}

/// The number of each step's episode. The final episodes start afresh, even after an unfinished one.
fn episode_numbers(lifetime: &Lifetime) -> Vec<i32> {
    let adapting = lifetime.adaptation.iter().flat_map(|batch| batch.trajectory.ends());
    let mut ends: Vec<_> = adapting.map(Option::is_some).collect();
    if let Some(last) = ends.last_mut() {
        *last = true;
    }
    ends.extend(lifetime.last.trajectory.ends().iter().map(Option::is_some));
    ends.into_iter()
        .scan(0, |episode, ended| Some(std::mem::replace(episode, *episode + i32::from(ended))))
        .collect()
}
