mod settings;

use metarl_core::statistics::mean;
use metarl_core::{
    Environment, Learner, Policy, Reward, Rewards, Rng, Seed, Spec, Trajectory, VisibleReward,
};
use metarl_nn::vector::add_scaled;
use metarl_nn::{Device, Layout};
use metarl_policy_gradient::{Actor, Gae, Samples, Surrogate, Trial};

pub use self::settings::{FomamlInner, FomamlOuter, FomamlSettings};
use crate::{
    Adaptation, Archive, Control, Iteration, Lifetime, LifetimeSettings, Lived, MetaLearner, Metrics,
    Purpose, Result, teach,
};

const METHOD: &str = "fomaml";
/// The training lifetimes that the baseline of adaptation averages over.
const BASELINE_LIFETIMES: usize = 60;

/// First-order MAML (Finn et al. 2017) with a TRPO outer step: it learns a policy's initial weights.
///
/// A lifetime adapts by plain gradient steps on the sparse reward. The outer step then finds one shift
/// that improves every adapted policy on the shaped reward of its final episodes, and applies it to the
/// initial weights. Nothing is differentiated through adaptation.
///
/// Give it several [`final_episodes`](LifetimeSettings::final_episodes): with one, the outer step is mostly noise.
pub struct Fomaml {
    settings: FomamlSettings,
    lifetime: LifetimeSettings,
    spec: Spec,
    layout: Layout,
    actor: Actor,
    weights: Vec<f32>,
    /// The mean reward for each step, in each of the latest training lifetimes.
    recent_rewards: Vec<f64>,
}

impl Fomaml {
    /// Random initial weights, for environments of this `spec`.
    pub fn new(
        settings: FomamlSettings,
        lifetime: LifetimeSettings,
        spec: &Spec,
        seed: Seed,
    ) -> Result<Self> {
        settings.check()?;
        lifetime.check(spec)?;
        let mut layout = Layout::default();
        let actor = Actor::with_spread_network(
            &mut layout,
            spec,
            &settings.inner.hidden,
            &settings.inner.spread_hidden,
        )?;
        let weights = layout.initialise(&mut seed.named("agent").rng());
        Ok(Self { settings, lifetime, spec: *spec, layout, actor, weights, recent_rewards: Vec::new() })
    }

    /// A lifetime, and the weights that it ended with.
    fn run(
        &self,
        environment: &mut dyn Environment,
        purpose: Purpose,
        seed: Seed,
    ) -> Result<(Lifetime, Vec<f32>)> {
        purpose.refuse(Control::NoMemory, "recurrent agent")?;
        let seed = purpose.exploration(seed);
        let mut learner =
            Ascent { start: self, weights: purpose.weights(&self.layout, &self.weights, seed).into_owned() };
        Ok((
            teach(&mut learner, &mut VisibleReward, environment, &self.lifetime, purpose, seed)?,
            learner.weights,
        ))
    }

    /// A_t = Σ_{i=t}^{end of episode} γ^{i−t}·(r_i − b), standardised.
    fn samples(
        &self,
        trajectory: &Trajectory,
        rewards: &[f32],
        baseline: f32,
    ) -> metarl_core::Result<Samples> {
        let centred: Vec<_> = rewards.iter().map(|reward| reward - baseline).collect();
        let advantages = Gae::returns(self.settings.inner.discount, &centred, trajectory.ends())?;
        Ok(Samples::of_trajectory(trajectory, advantages, &[])?.standardised())
    }

    /// The trust-region step that helps all the adapted policies at once.
    fn shared_step(
        &self,
        adapted: &[(Vec<f32>, Samples)],
        iteration: &Iteration<'_>,
    ) -> Result<Option<(Vec<f32>, Trial)>> {
        let (executor, share) = (iteration.executor(), (iteration.tasks().len() as f32).recip());
        let surrogates = executor.map(adapted, |(weights, samples)| {
            Ok(Surrogate::new(&self.actor, weights, samples, executor.device())?)
        })?;
        let mean_over_tasks =
            |part: &(dyn Fn(&Surrogate<'_>) -> metarl_core::Result<Vec<f32>> + Sync)| -> Result<Vec<f32>> {
                let total = executor.sum(executor.map(&surrogates, |surrogate| Ok(part(surrogate)?))?)?;
                Ok(total.into_iter().map(|total| share * total).collect())
            };
        self.settings.region().step(
            &mean_over_tasks(&|surrogate| surrogate.gradient())?,
            |direction| mean_over_tasks(&|surrogate| surrogate.fisher_product(direction)),
            |shift| {
                let means = mean_over_tasks(&|surrogate| {
                    surrogate.try_shift(shift).map(|trial| vec![trial.gain, trial.kl])
                })?;
                Ok(Trial { gain: means[0], kl: means[1] })
            },
        )
    }
}

impl Adaptation for Fomaml {
    fn live(&self, environment: &mut dyn Environment, purpose: Purpose, seed: Seed) -> Result<Lifetime> {
        Ok(self.run(environment, purpose, seed)?.0)
    }
}

impl MetaLearner for Fomaml {
    fn update(&mut self, iteration: &mut Iteration<'_>) -> Result<Metrics> {
        let lived = iteration.live(|environment, purpose, seed| self.run(environment, purpose, seed))?;
        let seen = |lived: &Lived<_>| {
            mean(lived.lifetime.batches().flat_map(|batch| batch.trajectory.rewards()).copied())
        };
        let seen_rewards = iteration.executor().gather(lived.iter().map(seen).collect())?;
        let adapted = iteration.executor().map(lived, |Lived { lifetime, record, rewards }| {
            let last = &lifetime.last.trajectory;
            Ok((
                record,
                self.samples(last, &rewards[rewards.len() - last.len()..], iteration.typical_reward())?,
            ))
        })?;
        let (shift, trial) = self.shared_step(&adapted, iteration)?.unwrap_or_default();
        add_scaled(&mut self.weights, 1.0, &shift);

        self.recent_rewards.extend(seen_rewards);
        self.recent_rewards.drain(..self.recent_rewards.len().saturating_sub(BASELINE_LIFETIMES));
        Ok(vec![("kl", trial.kl.into()), ("gain", trial.gain.into())])
    }

    fn model(&self) -> Result<Archive> {
        let model = Archive::of_weights(&self.layout, &self.weights)?.with_fact("method", METHOD)?;
        model.with_fact("recent_rewards", &self.recent_rewards)
    }

    fn load_model(&mut self, model: &Archive) -> Result<()> {
        model.expect_fact("method", METHOD)?;
        (self.weights, self.recent_rewards) = (model.weights(&self.layout)?, model.fact("recent_rewards")?);
        Ok(())
    }

    fn optimiser(&self) -> Result<Archive> {
        Ok(Archive::default())
    }

    fn load_optimiser(&mut self, _: &Archive) -> Result<()> {
        Ok(())
    }
}

/// The inner learner: θ ← θ + α·∇ mean[ln π(a|s)·A], once for each batch.
struct Ascent<'a> {
    start: &'a Fomaml,
    weights: Vec<f32>,
}

impl Learner for Ascent<'_> {
    fn policy(&self) -> metarl_core::Result<Box<dyn Policy>> {
        self.start.actor.policy(&self.weights)
    }

    fn update(&mut self, trajectory: &Trajectory, rewards: &Rewards, _: &mut Rng) -> metarl_core::Result<()> {
        let Fomaml { settings, lifetime, spec, actor, recent_rewards, .. } = self.start;
        trajectory.check_feedback(spec, &rewards.0)?;
        let only_failures =
            lifetime.reward != Reward::Shaped && rewards.0.iter().all(|&reward| reward <= 0.0);
        if settings.inner.skip_failures && only_failures {
            return Ok(());
        }
        let baseline =
            if recent_rewards.is_empty() { 0.0 } else { mean(recent_rewards.iter().copied()) as f32 };
        let samples = self.start.samples(trajectory, &rewards.0, baseline)?;
        let gradient = Surrogate::new(actor, &self.weights, &samples, Device::Cpu)?.gradient()?;
        add_scaled(&mut self.weights, -settings.inner.learning_rate, &gradient);
        Ok(())
    }
}
