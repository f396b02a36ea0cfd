use metarl_core::{Feedback, Result, Rng, Spec, Trajectory, check};
use metarl_nn::{Adam, Device, Layout, Mlp, Output, Tape};

use crate::{Gae, MAX_EPOCHS, Samples, actor};

/// The most steps behind one gradient of a [`SeparateCritic`].
const MINIBATCH_SIZE: usize = 128;

/// A value network, unless the feedback already is an advantage and needs none.
pub(crate) fn network_for<F: Feedback>(
    layout: &mut Layout,
    spec: &Spec,
    hidden: &[usize],
) -> Result<Option<Mlp>> {
    (!F::IS_ADVANTAGE).then(|| actor::network(layout, "value", spec, hidden, Output::value())).transpose()
}

/// Turns feedback into advantages: through `gae` if there is a critic, or else as it stands.
pub(crate) fn estimate(
    critic: Option<&Mlp>,
    weights: &[f32],
    gae: Gae,
    trajectory: &Trajectory,
    feedback: &[f32],
) -> Result<Samples> {
    let Some(critic) = critic else { return Samples::of_trajectory(trajectory, feedback.to_vec(), &[]) };
    let mut critic = critic.freeze(weights)?;
    let values = critic.forward(trajectory.observations())?.to_vec();
    let next_values = critic.forward(trajectory.next_observations())?;
    Samples::of_trajectory(
        trajectory,
        gae.advantages(feedback, &values, next_values, trajectory.ends())?,
        &values,
    )
}

/// How a [`SeparateCritic`] is fitted to each batch.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fitting {
    pub(crate) gae: Gae,
    pub(crate) learning_rate: f32,
    pub(crate) epochs: usize,
}

impl Fitting {
    pub(crate) fn check(&self) -> Result<()> {
        self.gae.check()?;
        check::positive("critic_learning_rate", self.learning_rate)?;
        check::within("critic_epochs", self.epochs, 1..=MAX_EPOCHS)
    }
}

/// A critic with its own weights and optimiser, for learners whose actor has its own way to step.
#[derive(Debug, Clone)]
pub(crate) struct SeparateCritic {
    spec: Spec,
    network: Option<Mlp>,
    weights: Vec<f32>,
    adam: Adam,
    fitting: Fitting,
}

impl SeparateCritic {
    pub(crate) fn new<F: Feedback>(
        spec: &Spec,
        hidden: &[usize],
        fitting: Fitting,
        rng: &mut Rng,
    ) -> Result<Self> {
        let mut layout = Layout::default();
        let network = network_for::<F>(&mut layout, spec, hidden)?;
        let adam = Adam::new(layout.size(), fitting.learning_rate, f32::INFINITY);
        Ok(Self { spec: *spec, network, weights: layout.initialise(rng), adam, fitting })
    }

    /// The batch's advantages, after which the critic is regressed on its value targets.
    pub(crate) fn estimate_and_fit(
        &mut self,
        trajectory: &Trajectory,
        feedback: &[f32],
        rng: &mut Rng,
    ) -> Result<Samples> {
        trajectory.check_feedback(&self.spec, feedback)?;
        let samples = estimate(self.network.as_ref(), &self.weights, self.fitting.gae, trajectory, feedback)?;
        if let Some(network) = &self.network {
            for _ in 0..self.fitting.epochs {
                for minibatch in samples.minibatches(MINIBATCH_SIZE, rng) {
                    let targets: Vec<_> = minibatch.iter().map(|sample| sample.target).collect();
                    let gradient = regression_gradient(network, &self.weights, minibatch.inputs(), &targets)?;
                    self.adam.step(&mut self.weights, &gradient)?;
                }
            }
        }
        Ok(samples)
    }
}

/// The gradient of ½·mean[(network(input) − target)²].
pub(crate) fn regression_gradient(
    network: &Mlp,
    weights: &[f32],
    inputs: &[f32],
    targets: &[f32],
) -> Result<Vec<f32>> {
    let mut tape = Tape::new(Device::Cpu, weights)?;
    let inputs = tape.input(inputs, network.input_size())?;
    let values = network.forward(&mut tape, inputs)?;
    let errors =
        metarl_nn::read(values.clone())?.into_iter().zip(targets).map(|(value, target)| value - target);
    tape.pull_back([(values, errors.map(|error| error / targets.len() as f32).collect())])
}
