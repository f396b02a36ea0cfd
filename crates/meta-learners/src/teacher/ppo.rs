use std::collections::BTreeMap;

use metarl_core::statistics::{mean, standard_deviation};
use metarl_core::{Features, PolicyWeights, Seed, Spec};
use metarl_nn::Tape;
use metarl_policy_gradient::{Gae, LossTerms, Objective, Samples};
use rand::RngExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::difficulty::Difficulties;
use super::network::Network;
use super::practice::Visit;
use super::{TeacherSettings, TeacherSignal, practice};
use crate::descent::{self, Descent};
use crate::lifetime::success;
use crate::{Archive, Iteration, Lived, Metrics, Purpose, Result};

const VALUE_WEIGHT: f32 = 0.25;
/// What is left of the learning rate once it has decayed.
const FINAL_PACE: f32 = 0.1;

/// A teacher in training.
#[derive(Debug, Clone)]
pub(super) struct Teacher {
    settings: TeacherSettings,
    network: Network,
    descent: Descent,
    difficulties: Difficulties,
}

impl Teacher {
    pub(super) fn new(
        settings: TeacherSettings,
        features: Features,
        spec: &Spec,
        seed: Seed,
    ) -> Result<Self> {
        settings.check()?;
        let network = Network::new(&settings.teacher, features, spec)?;
        let mut descent = Descent::new(&network.layout, settings.outer.learning_rate, seed);
        // What is remembered then changes nothing, until training finds a use for it.
        descent.weights[network.memory_weights()].fill(0.0);
        Ok(Self { settings, network, descent, difficulties: Difficulties::default() })
    }

    pub(super) fn spec(&self) -> &Spec {
        &self.network.spec
    }

    /// The signal for a lifetime.
    pub(super) fn signal(&self, purpose: Purpose, seed: Seed) -> Result<TeacherSignal> {
        let weights = purpose.weights(&self.network.layout, &self.descent.weights, seed);
        Ok(TeacherSignal::new(&self.network, &weights, purpose)?)
    }

    /// The teacher's policy with an empty memory.
    pub(super) fn start(&self, purpose: Purpose, seed: Seed) -> PolicyWeights {
        self.network.start(&purpose.weights(&self.network.layout, &self.descent.weights, seed))
    }

    /// Visits the iteration's tasks, and takes one PPO update.
    pub(super) fn update(&mut self, iteration: &mut Iteration<'_>) -> Result<Metrics> {
        let mut visits = self.practise(iteration)?;
        standardise(&mut visits, iteration)?;
        let shards = iteration.shards(&visits).map(Samples::joined).collect::<Result<Vec<_>, _>>()?;
        let outer = self.settings.outer;
        let pace =
            1.0 - (1.0 - FINAL_PACE) * (iteration.number() as f32 / outer.decay_updates as f32).min(1.0);
        self.descent.adam.learning_rate = pace * outer.learning_rate;
        let mut metrics = self.improve(&shards, iteration)?;
        let weights = &mut self.descent.weights;
        weights[self.network.log_stds()]
            .iter_mut()
            .for_each(|log_std| *log_std = log_std.max(outer.min_std.ln()));
        weights[self.network.memory_weights()]
            .iter_mut()
            .for_each(|weight| *weight *= 1.0 - pace * outer.memory_decay);
        metrics.push(("difficulty", self.difficulties.mean()));
        Ok(metrics)
    }

    /// PPO, where each Adam step takes an equal share of every shard's samples.
    fn improve(&mut self, shards: &[Samples], iteration: &Iteration<'_>) -> Result<Metrics> {
        let (outer, executor) = (self.settings.outer, iteration.executor());
        let total: usize = executor.gather(shards.iter().map(Samples::len).collect())?.into_iter().sum();
        let objective =
            Objective { clip: outer.clip, value_weight: VALUE_WEIGHT, entropy_weight: outer.entropy_weight };

        descent::epochs(0..outer.epochs, outer.target_kl, |epoch| {
            let seed = iteration.seed().named("minibatches").child(epoch);
            let shuffle = |(index, shard): (usize, &Samples)| {
                shard.shuffled_parts(outer.minibatches, &mut seed.child(index).rng()).collect::<Vec<_>>()
            };
            let parts: Vec<_> = iteration.own_shards().zip(shards).map(shuffle).collect();
            let step = |index: usize| {
                self.descent.step(executor, &parts, |weights, parts| {
                    let part = &parts[index];
                    if part.is_empty() {
                        return Ok((LossTerms::default(), vec![0.0; weights.len()]));
                    }
                    let mut tape = Tape::new(executor.device(), weights)?;
                    let heads = self.network.forward(&mut tape, part.inputs())?;
                    let count = total.div_ceil(outer.minibatches);
                    Ok(objective.gradient(tape, heads, part.iter().enumerate(), count)?)
                })
            };
            (0..outer.minibatches).map(step).collect()
        })
    }

    /// The samples of each of this process's visits.
    fn practise(&mut self, iteration: &mut Iteration<'_>) -> Result<Vec<Samples>> {
        let (TeacherSettings { practice, outer, .. }, network) = (&self.settings, &self.network);
        let (policy, weights) = (network.policy(&self.descent.weights)?, &self.descent.weights[..]);
        let lived = iteration.live_with_task(|task, environment, purpose, seed| {
            let seed = purpose.exploration(seed);
            let is_offset = seed.named("offset").rng().random_bool(practice.offset_share.into());
            let difficulty = is_offset.then(|| self.difficulties.of(task));
            practice::visit((network, policy.clone()), (practice, difficulty), environment, seed)
        })?;
        let trial = |lived: &Lived<Visit>| {
            lived.record.is_offset.then(|| success(&lived.lifetime.adaptation[0].outcome.episodes))
        };
        for (problem, trials) in by_problem(iteration, lived.iter().map(trial).collect())? {
            self.difficulties.adjust(problem, mean(trials.into_iter().flatten()), practice.target_success);
        }
        // Success after the environment's own time limit would not count.
        let bootstrap = practice.episode_steps < network.spec.episode_steps;
        let gae = Gae { discount: outer.discount, trace_decay: outer.trace_decay, bootstrap };
        iteration.executor().map((&lived, &iteration.tasks()[iteration.own()]), |(lived, task)| {
            practice::samples(lived, &task.problem, (network, weights), (gae, practice.success_bonus))
        })
    }

    pub(super) fn model(&self) -> Result<Archive> {
        self.network.model(&self.descent.weights)
    }

    pub(super) fn load_model(&mut self, model: &Archive) -> Result<()> {
        self.descent.weights = self.network.weights_in(model)?;
        Ok(())
    }

    pub(super) fn optimiser(&self) -> Result<Archive> {
        self.descent.optimiser(&self.network.layout)?.with_fact("difficulties", &self.difficulties)
    }

    pub(super) fn load_optimiser(&mut self, optimiser: &Archive) -> Result<()> {
        self.difficulties = optimiser.fact("difficulties")?;
        self.descent.load_optimiser(&self.network.layout, optimiser)
    }
}

/// Every process's `values`, one for each lifetime, under their problems.
fn by_problem<'a, T: Serialize + DeserializeOwned>(
    iteration: &'a Iteration<'_>,
    values: Vec<T>,
) -> Result<BTreeMap<&'a str, Vec<T>>> {
    let mut problems = BTreeMap::<&str, Vec<T>>::new();
    for (task, value) in iteration.tasks().iter().zip(iteration.executor().gather(values)?) {
        problems.entry(&task.problem).or_default().push(value);
    }
    Ok(problems)
}

/// Standardises the advantages within each problem, so that all pull equally hard.
fn standardise(visits: &mut [Samples], iteration: &Iteration<'_>) -> Result<()> {
    let own = visits.iter_mut().map(|samples| samples.advantages_mut().to_vec()).collect();
    let moments = |all: Vec<f32>| (mean(all.iter().copied()) as f32, standard_deviation(&all) as f32 + 1e-8);
    let moments: BTreeMap<_, _> = by_problem(iteration, own)?
        .into_iter()
        .map(|(problem, all)| (problem, moments(all.concat())))
        .collect();
    for (samples, task) in visits.iter_mut().zip(&iteration.tasks()[iteration.own()]) {
        let (centre, spread) = moments[&*task.problem];
        samples.advantages_mut().iter_mut().for_each(|advantage| *advantage = (*advantage - centre) / spread);
    }
    Ok(())
}
