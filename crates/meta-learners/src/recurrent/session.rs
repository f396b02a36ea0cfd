use metarl_core::{Error, Mode, Result, Rng};
use metarl_nn::{FrozenLstm, FrozenMlp, Gaussian};
use metarl_policy_gradient::Samples;

use super::{Interface, Network};
use crate::{Control, Purpose};

/// What an agent saw and did in a training lifetime.
#[derive(Debug, Clone)]
pub(crate) struct Record {
    interface: Interface,
    inputs: Vec<f32>,
    outputs: Vec<f32>,
    log_densities: Vec<f32>,
    /// The critic's value at each step, or zeros without a critic.
    pub(crate) values: Vec<f32>,
}

impl Record {
    /// The first steps, as many as have advantages.
    pub(crate) fn samples(&self, advantages: Vec<f32>) -> Result<Samples> {
        let (inputs, outputs) =
            ((&self.inputs[..], self.interface.inputs), (&self.outputs[..], self.interface.outputs));
        Samples::new(inputs, outputs, &self.log_densities, advantages, &self.values)
    }
}

/// An agent with fixed weights, part-way through one lifetime.
#[derive(Debug, Clone)]
pub(crate) struct Session {
    encoder: Vec<FrozenMlp>,
    lstm: FrozenLstm,
    mean: FrozenMlp,
    spread: FrozenMlp,
    critic: Option<FrozenMlp>,
    purpose: Purpose,
    encoded: Vec<f32>,
    /// The LSTM's outputs, which the critic reads in one batch at the end.
    memories: Vec<f32>,
    record: Record,
}

impl Session {
    pub(crate) fn new(network: &Network, weights: &[f32], purpose: Purpose) -> Result<Self> {
        let [inputs, outputs, log_densities, values] = Default::default();
        Ok(Self {
            encoder: network.encoder.iter().map(|layer| layer.freeze(weights)).collect::<Result<_>>()?,
            lstm: network.lstm.freeze(weights)?,
            mean: network.mean.freeze(weights)?,
            spread: network.spread.freeze(weights)?,
            critic: network.critic.as_ref().map(|critic| critic.freeze(weights)).transpose()?,
            purpose,
            encoded: Vec::new(),
            memories: Vec::new(),
            record: Record { interface: network.interface, inputs, outputs, log_densities, values },
        })
    }

    /// Reads one input, writes the agent's output, and returns the output's log-density.
    pub(crate) fn step(
        &mut self,
        input: &[f32],
        mode: Mode,
        rng: &mut Rng,
        output: &mut [f32],
    ) -> Result<f32> {
        let Interface { inputs, scalars, .. } = self.record.interface;
        Error::check_length("agent's input", inputs, input.len())?;
        input.clone_into(&mut self.encoded);
        for layer in &mut self.encoder {
            layer.forward(&self.encoded)?.clone_into(&mut self.encoded);
            self.encoded.extend(&input[inputs - scalars..]);
        }
        if self.purpose.has(Control::NoMemory) {
            self.lstm.forget();
        }
        let memory = self.lstm.step(&self.encoded)?;
        let gaussian = Gaussian { mean: self.mean.forward(memory)?, log_std: self.spread.forward(memory)? };
        let log_density = gaussian.draw(mode, rng, output)?;
        if self.purpose.is_training() {
            self.record.inputs.extend(input);
            self.record.outputs.extend(&*output);
            self.record.log_densities.push(log_density);
            if self.critic.is_some() {
                self.memories.extend(memory);
            }
        }
        Ok(log_density)
    }

    /// Goes back to the start of a lifetime.
    pub(crate) fn forget(&mut self) {
        self.lstm.forget();
    }

    /// The record of a training lifetime. That of any other is empty.
    pub(crate) fn finish(self) -> Result<Record> {
        let values = match self.critic {
            Some(mut critic) => critic.forward(&self.memories)?.to_vec(),
            None => vec![0.0; self.record.log_densities.len()],
        };
        Ok(Record { values, ..self.record })
    }
}
