use std::ops::Range;

use metarl_core::{Error, Features, Mode, Policy, PolicyWeights, Result, Rng, Spec, check};
use metarl_nn::{
    Activation, Device, FrozenMlp, Gaussian, GaussianTensors, Gaussians, Layout, Mlp, Output, Start, Tape,
    Tensor,
};

/// A diagonal Gaussian policy whose mean is a tanh network of the observation.
#[derive(Debug, Clone)]
pub struct Actor {
    mean: Mlp,
    spread: Spread<Range<usize>, Mlp>,
}

#[derive(Debug, Clone)]
enum Spread<Vector, Network> {
    /// A log-std for each dimension, whatever the observation.
    Free(Vector),
    /// One log-std for all dimensions, from the observation.
    Shared(Network),
}

impl Actor {
    /// An actor whose log-stds are a free vector, starting at 0.
    pub fn new(layout: &mut Layout, spec: &Spec, hidden: &[usize]) -> Result<Self> {
        let mean = network(layout, "mean", spec, hidden, Output::small(spec.action_size))?;
        Ok(Self {
            mean,
            spread: Spread::Free(layout.add("log_std", &[spec.action_size], Start::Constant(0.0))),
        })
    }

    /// An actor with a second network, which gives one log-std for all the dimensions.
    pub fn with_spread_network(
        layout: &mut Layout,
        spec: &Spec,
        hidden: &[usize],
        spread_hidden: &[usize],
    ) -> Result<Self> {
        let mean = network(layout, "mean", spec, hidden, Output::small(spec.action_size))?;
        Ok(Self {
            mean,
            spread: Spread::Shared(network(layout, "log_std", spec, spread_hidden, Output::small(1))?),
        })
    }

    /// Observations, one after another, as a constant on the tape.
    pub(crate) fn input(&self, tape: &Tape<'_>, observations: &[f32]) -> Result<Tensor<2>> {
        tape.input(observations, self.mean.input_size())
    }

    /// The distribution of the action for each row of `observations`.
    pub fn forward(&self, tape: &mut Tape<'_>, observations: Tensor<2>) -> Result<GaussianTensors> {
        let log_std = match &self.spread {
            Spread::Free(range) => tape.weights(range)?.unsqueeze(),
            Spread::Shared(network) => network.forward(tape, observations.clone())?,
        };
        Ok(GaussianTensors { mean: self.mean.forward(tape, observations)?, log_std })
    }

    /// The policy with these weights.
    pub fn policy(&self, weights: &[f32]) -> Result<Box<dyn Policy>> {
        Ok(Box::new(self.freeze(weights)?))
    }

    /// As [`forward`](Self::forward), off the tape.
    pub(crate) fn distributions(&self, weights: &[f32], observations: &[f32]) -> Result<Gaussians> {
        let mut frozen = self.freeze(weights)?;
        let Gaussian { mean, log_std } = frozen.outputs(observations)?;
        self.gaussians(mean.to_vec(), log_std.to_vec())
    }

    /// How fast the means and log-stds change as `weights` move along `direction`.
    pub(crate) fn tangent(
        &self,
        device: Device,
        weights: &[f32],
        direction: &[f32],
        observations: &[f32],
    ) -> Result<Gaussians> {
        let log_stds = match &self.spread {
            Spread::Free(range) => Layout::part(direction, range)?.to_vec(),
            Spread::Shared(network) => network.tangent(device, weights, direction, observations)?,
        };
        self.gaussians(self.mean.tangent(device, weights, direction, observations)?, log_stds)
    }

    /// [`policy`](Self::policy) with the concrete type.
    pub fn freeze(&self, weights: &[f32]) -> Result<FrozenActor> {
        let spread = match &self.spread {
            Spread::Free(range) => Spread::Free(Layout::part(weights, range)?.to_vec()),
            Spread::Shared(network) => Spread::Shared(network.freeze(weights)?),
        };
        Ok(FrozenActor { mean: self.mean.freeze(weights)?, spread, observation_size: self.mean.input_size() })
    }

    fn gaussians(&self, means: Vec<f32>, log_stds: Vec<f32>) -> Result<Gaussians> {
        let size = self.mean.output_size();
        Gaussians::new(means, size, log_stds, if matches!(self.spread, Spread::Free(_)) { size } else { 1 })
    }
}

/// Where a learner keeps an [`Actor::new`]: at the front of its weights.
#[derive(Debug, Clone)]
pub(crate) struct ActorPlace {
    spec: Spec,
    hidden: Vec<usize>,
    size: usize,
}

impl ActorPlace {
    /// Starts a layout with an actor.
    pub(crate) fn lay_out(spec: &Spec, hidden: &[usize]) -> Result<(Layout, Actor, Self)> {
        let mut layout = Layout::default();
        let actor = Actor::new(&mut layout, spec, hidden)?;
        let place = Self { spec: *spec, hidden: hidden.to_vec(), size: layout.size() };
        Ok((layout, actor, place))
    }

    /// Where the first layer's biases are. Before them is a row of as many weights for each input.
    pub(crate) fn first_biases(&self) -> Range<usize> {
        let width = self.hidden.first().copied().unwrap_or(self.spec.action_size);
        self.spec.observation_size * width..(self.spec.observation_size + 1) * width
    }

    pub(crate) fn read(&self, weights: &[f32]) -> PolicyWeights {
        let (features, values) = (Features::default(), weights[..self.size].to_vec());
        PolicyWeights { spec: self.spec, features, hidden: self.hidden.clone(), values }
    }

    pub(crate) fn write(&self, weights: &mut [f32], policy: &PolicyWeights) -> Result<()> {
        let reason = format_args!("must be {:?}, as in the policy that it starts from", policy.hidden);
        check::require(policy.hidden == self.hidden, "hidden", reason)?;
        policy.require_features(&Features::default())?;
        Error::check_length("observation", self.spec.observation_size, policy.spec.observation_size)?;
        Error::check_length("policy's weight vector", self.size, policy.values.len())?;
        Error::check_finite("policy's weight vector", &policy.values)?;
        weights[..self.size].copy_from_slice(&policy.values);
        Ok(())
    }
}

/// A tanh network of the observation.
pub(crate) fn network(
    layout: &mut Layout,
    name: &str,
    spec: &Spec,
    hidden: &[usize],
    output: Output,
) -> Result<Mlp> {
    Mlp::new(layout, name, spec.observation_size, (hidden, Activation::Tanh), output)
}

/// An [`Actor`] with fixed weights. Clones share them.
#[derive(Debug, Clone)]
pub struct FrozenActor {
    mean: FrozenMlp,
    spread: Spread<Vec<f32>, FrozenMlp>,
    observation_size: usize,
}

impl FrozenActor {
    /// The distribution of the action at one observation.
    pub fn distribution(&mut self, observation: &[f32]) -> Result<Gaussian<'_>> {
        Error::check_length("observation", self.observation_size, observation.len())?;
        self.outputs(observation)
    }

    fn outputs(&mut self, observations: &[f32]) -> Result<Gaussian<'_>> {
        let log_std = match &mut self.spread {
            Spread::Free(log_std) => log_std,
            Spread::Shared(network) => network.forward(observations)?,
        };
        Ok(Gaussian { mean: self.mean.forward(observations)?, log_std })
    }
}

impl Policy for FrozenActor {
    fn act(&mut self, observation: &[f32], mode: Mode, rng: &mut Rng, action: &mut [f32]) -> Result<f32> {
        self.distribution(observation)?.draw(mode, rng, action)
    }
}
