use std::ops::Range;

use metarl_core::{Seed, check, statistics};
use metarl_nn::{Device, LstmState, Tape};
use metarl_policy_gradient::{LossTerms, MAX_EPOCHS, Objective, Samples};
use serde::{Deserialize, Serialize};

use super::baseline::subtract_peer_means;
use super::{Network, Session, chunks};
use crate::descent::{self, Descent};
use crate::{Archive, Iteration, Metrics, Purpose, Result};

const MAX_CHUNK_STEPS: usize = 100_000;
const VALUE_WEIGHT: f32 = 0.25;

/// The settings of the outer PPO, which backpropagates through chunks of whole lifetimes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecurrentPpoSettings {
    /// Adam's step size.
    pub learning_rate: f32,
    /// The most passes over an update's lifetimes.
    pub epochs: usize,
    /// No further epoch starts after one whose KL estimate exceeds this. Infinity never stops.
    pub target_kl: f32,
    /// About how many steps a gradient flows through. Each chunk gives one Adam step.
    pub chunk_steps: usize,
    /// How far a probability ratio may move from 1 and still be rewarded.
    pub clip: f32,
    /// The weight of the entropy bonus.
    pub entropy_weight: f32,
}

impl Default for RecurrentPpoSettings {
    fn default() -> Self {
        Self {
            learning_rate: 1e-3,
            epochs: 4,
            target_kl: 0.01,
            chunk_steps: 100,
            clip: 0.2,
            entropy_weight: 0.0,
        }
    }
}

impl RecurrentPpoSettings {
    pub(crate) fn check(&self) -> metarl_core::Result<()> {
        check::positive("outer.learning_rate", self.learning_rate)?;
        check::within("outer.epochs", self.epochs, 1..=MAX_EPOCHS)?;
        check::limit("outer.target_kl", self.target_kl)?;
        check::within("outer.chunk_steps", self.chunk_steps, 1..=MAX_CHUNK_STEPS)?;
        check::limit("outer.clip", self.clip)?;
        check::fraction("outer.entropy_weight", self.entropy_weight)
    }
}

/// A recurrent agent in training.
#[derive(Debug, Clone)]
pub(crate) struct RecurrentPpo {
    settings: RecurrentPpoSettings,
    network: Network,
    descent: Descent,
}

/// Lifetimes that go through the network together.
struct Shard<'a> {
    lifetimes: &'a [Samples],
    state: LstmState,
}

impl Shard<'_> {
    /// This shard's part of the mean loss over the `count` samples that all the lifetimes have in `chunk`.
    fn gradient(
        &mut self,
        (network, weights): (&Network, &[f32]),
        &RecurrentPpoSettings { clip, entropy_weight, .. }: &RecurrentPpoSettings,
        chunk: &Range<usize>,
        count: usize,
        device: Device,
    ) -> Result<(LossTerms, Vec<f32>)> {
        let rows =
            || chunk.clone().flat_map(|step| self.lifetimes.iter().map(move |samples| samples.get(step)));
        // A lifetime that has already ended is padded with zeros, which no loss reads.
        let padding = vec![0.0; network.interface.inputs];
        let mut inputs = Vec::with_capacity(chunk.len() * self.lifetimes.len() * padding.len());
        rows().for_each(|sample| inputs.extend_from_slice(sample.map_or(&padding, |sample| sample.input)));

        let mut tape = Tape::new(device, weights)?;
        let heads = network.forward(&mut tape, inputs, &mut self.state)?;
        let samples = rows().enumerate().filter_map(|(row, sample)| Some((row, sample?)));
        Ok(Objective { clip, value_weight: VALUE_WEIGHT, entropy_weight }
            .gradient(tape, heads, samples, count)?)
    }
}

impl RecurrentPpo {
    pub(crate) fn new(settings: RecurrentPpoSettings, network: Network, seed: Seed) -> Self {
        Self { descent: Descent::new(&network.layout, settings.learning_rate, seed), settings, network }
    }

    /// The agent at the start of a lifetime.
    pub(crate) fn session(&self, purpose: Purpose, seed: Seed) -> Result<Session> {
        Ok(Session::new(
            &self.network,
            &purpose.weights(&self.network.layout, &self.descent.weights, seed),
            purpose,
        )?)
    }

    /// One PPO update, from the samples of each of this process's lifetimes.
    pub(crate) fn improve(
        &mut self,
        mut lifetimes: Vec<Samples>,
        iteration: &Iteration<'_>,
    ) -> Result<Metrics> {
        let lengths = self.normalise_advantages(&mut lifetimes, iteration)?;
        let steps = lengths.iter().copied().max().unwrap_or(0);
        let schedule =
            chunks::epochs(steps, self.settings.chunk_steps, &mut iteration.seed().named("chunks").rng());
        let (settings, network, executor) = (self.settings, &self.network, iteration.executor());
        let groups: Vec<_> = match executor.device() {
            // A GPU scans many lifetimes in the time of one.
            Device::Wgpu if !lifetimes.is_empty() => vec![&lifetimes[..]],
            _ => iteration.shards(&lifetimes).collect(),
        };
        descent::epochs(schedule.take(settings.epochs), settings.target_kl, |chunks| {
            let start = |lifetimes| Shard { lifetimes, state: network.lstm.start(<[_]>::len(lifetimes)) };
            let mut shards: Vec<_> = groups.iter().copied().map(start).collect();
            let step = |chunk: Range<usize>| {
                let count =
                    lengths.iter().map(|length| chunk.end.min(*length).saturating_sub(chunk.start)).sum();
                self.descent.step(executor, &mut shards, |weights, shard| {
                    shard.gradient((network, weights), &settings, &chunk, count, executor.device())
                })
            };
            chunks.into_iter().map(step).collect()
        })
    }

    /// Standardises the advantages over every process's lifetimes, and returns all those lifetimes' lengths.
    fn normalise_advantages(
        &self,
        lifetimes: &mut [Samples],
        iteration: &Iteration<'_>,
    ) -> Result<Vec<usize>> {
        let own = lifetimes.iter_mut().map(|samples| samples.advantages_mut().to_vec()).collect();
        let mut all = iteration.executor().gather(own)?;
        if self.network.critic.is_none() {
            self.network.shape.check_lifetimes(all.len())?;
            subtract_peer_means(&mut all, iteration.tasks(), iteration.group_size());
        }
        let (mut flat, lengths) = (all.concat(), all.iter().map(Vec::len).collect::<Vec<_>>());
        statistics::standardise(&mut flat);
        let standardised = &flat[lengths[..iteration.own().start].iter().sum()..];
        lifetimes
            .iter_mut()
            .flat_map(Samples::advantages_mut)
            .zip(standardised)
            .for_each(|(old, new)| *old = *new);
        Ok(lengths)
    }

    pub(crate) fn model(&self) -> Result<Archive> {
        Archive::of_weights(&self.network.layout, &self.descent.weights)?
            .with_fact("agent", &self.network.shape)
    }

    pub(crate) fn load_model(&mut self, model: &Archive) -> Result<()> {
        self.descent.weights = model.weights(&self.network.layout)?;
        Ok(())
    }

    pub(crate) fn optimiser(&self) -> Result<Archive> {
        self.descent.optimiser(&self.network.layout)
    }

    pub(crate) fn load_optimiser(&mut self, optimiser: &Archive) -> Result<()> {
        self.descent.load_optimiser(&self.network.layout, optimiser)
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::Mode;
    use metarl_nn::Activation;
    use metarl_nn::testing::noise;

    use super::*;
    use crate::AgentSettings;
    use crate::recurrent::Interface;

    #[test]
    fn replaying_lifetimes_of_unequal_length_gives_ratios_of_one_across_chunks() -> Result<()> {
        let shape = AgentSettings { critic_hidden: vec![9], ..Default::default() };
        let network = Network::new(
            &shape,
            Interface { inputs: 7, scalars: 2, outputs: 3, squash: Activation::Arctan },
        )?;
        let mut agent = RecurrentPpo::new(RecurrentPpoSettings::default(), network, Seed(0));
        // Large weights, so that the outputs really depend on the past.
        agent.descent.weights = noise(agent.descent.weights.len(), 1);
        let mut lifetimes = Vec::new();
        for steps in [20, 13] {
            let (mut session, mut rng) = (agent.session(Purpose::Train(Seed(0)), Seed(0))?, Seed(2).rng());
            for input in noise(7 * steps, steps as u64).chunks(7) {
                session.step(input, Mode::Sampled, &mut rng, &mut [0.0; 3])?;
            }
            lifetimes.push(session.finish()?.samples(vec![0.0; steps])?);
        }

        let start = || Shard { lifetimes: &lifetimes, state: agent.network.lstm.start(2) };
        let (mut shard, network) = (start(), (&agent.network, &agent.descent.weights[..]));
        for chunk in [0..1, 1..9, 9..20] {
            let (terms, _) = shard.gradient(network, &agent.settings, &chunk, 1, Device::Cpu)?;
            assert_eq!((terms.kl, terms.value), (0.0, 0.0));
        }
        assert!(start().gradient(network, &agent.settings, &(9..20), 1, Device::Cpu)?.0.kl > 1e-3);
        Ok(())
    }
}
