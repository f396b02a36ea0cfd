use metarl_core::{Result, check};
use metarl_nn::{
    Activation, GaussianTensors, Layout, Lstm, LstmState, MAX_WIDTH, Mlp, Output, Tape, Tensor, check_hidden,
};
use metarl_policy_gradient::Heads;
use serde::{Deserialize, Serialize};

/// No encoder layer can be narrower than this: it must have room beside the scalar inputs.
const MIN_ENCODER_WIDTH: usize = 5;
/// What a backward pass needs of each LSTM unit at each step: gates, memory, output and their gradient.
const KEPT_PER_UNIT: usize = 8;
/// Four gigabytes, which is 28 times what the published RL² needs.
const MAX_KEPT_VALUES: usize = 1_000_000_000;

/// The shape of a recurrent agent: a ReLU encoder, an LSTM, and tanh heads on its output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// The encoder's layers. Each width includes the scalar inputs, which are joined on again.
    pub encoder: Vec<usize>,
    /// The LSTM's units.
    pub memory: usize,
    /// The hidden layers of the head that gives the mean.
    pub mean_hidden: Vec<usize>,
    /// The hidden layers of the head that gives the log-std.
    pub spread_hidden: Vec<usize>,
    /// The hidden layers of the critic. With none there is no critic, and a step's baseline is the mean
    /// over the other lifetimes at that step.
    pub critic_hidden: Vec<usize>,
    /// The standard deviation of the untrained agent's output.
    pub initial_std: f32,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            encoder: vec![64, 32],
            memory: 32,
            mean_hidden: vec![32],
            spread_hidden: vec![32],
            critic_hidden: Vec::new(),
            initial_std: 0.2,
        }
    }
}

impl AgentSettings {
    pub(crate) fn check(&self) -> Result<()> {
        check_hidden("agent.encoder", &self.encoder)?;
        for &width in &self.encoder {
            check::within("agent.encoder", width, MIN_ENCODER_WIDTH..=MAX_WIDTH)?;
        }
        check::within("agent.memory", self.memory, 1..=MAX_WIDTH)?;
        check_hidden("agent.mean_hidden", &self.mean_hidden)?;
        check_hidden("agent.spread_hidden", &self.spread_hidden)?;
        check_hidden("agent.critic_hidden", &self.critic_hidden)?;
        check::positive("agent.initial_std", self.initial_std)
    }

    /// Checks that this many lifetimes in an update give the agent a baseline.
    pub fn check_lifetimes(&self, lifetimes: usize) -> Result<()> {
        let reason = "must be at least 2 when `agent.critic_hidden` is empty, since lifetimes are compared";
        check::require(lifetimes > 1 || self.has_critic(), "outer.lifetimes", reason)
    }

    /// Checks that backpropagating through this many steps at once, over all lifetimes, fits in memory.
    pub fn check_chunk(&self, steps: usize) -> Result<()> {
        let layers = [&self.encoder, &self.mean_hidden, &self.spread_hidden, &self.critic_hidden];
        let values =
            steps.saturating_mul(layers.into_iter().flatten().sum::<usize>() + KEPT_PER_UNIT * self.memory);
        let reason = format_args!(
            "has the agent keep {values} values at once, and the limit is {MAX_KEPT_VALUES}: lower it, \
             `outer.lifetimes` or the agent's widths"
        );
        check::require(values <= MAX_KEPT_VALUES, "outer.chunk_steps", reason)
    }

    pub(crate) fn has_critic(&self) -> bool {
        !self.critic_hidden.is_empty()
    }
}

/// What a method feeds its agent and takes from it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Interface {
    pub(crate) inputs: usize,
    /// How many inputs, at the end, are lone scalars. Rejoining them keeps the encoder from drowning them.
    pub(crate) scalars: usize,
    pub(crate) outputs: usize,
    /// What bounds the mean.
    pub(crate) squash: Activation,
}

#[derive(Debug, Clone)]
pub(crate) struct Network {
    pub(crate) layout: Layout,
    pub(crate) shape: AgentSettings,
    pub(super) interface: Interface,
    pub(super) encoder: Vec<Mlp>,
    pub(super) lstm: Lstm,
    pub(super) mean: Mlp,
    pub(super) spread: Mlp,
    pub(super) critic: Option<Mlp>,
}

impl Network {
    pub(crate) fn new(settings: &AgentSettings, interface: Interface) -> Result<Self> {
        settings.check()?;
        let (mut layout, mut encoder, mut inputs) = (Layout::default(), Vec::new(), interface.inputs);
        for (index, &width) in settings.encoder.iter().enumerate() {
            let output = Output::hidden(width - interface.scalars, Activation::Relu);
            encoder.push(Mlp::new(
                &mut layout,
                &format!("encoder{index}"),
                inputs,
                (&[], Activation::Relu),
                output,
            )?);
            inputs = width;
        }
        let lstm = Lstm::new(&mut layout, "lstm", inputs, settings.memory)?;
        let mut head = |name, hidden, output| {
            Mlp::new(&mut layout, name, settings.memory, (hidden, Activation::Tanh), output)
        };
        let small = Output::small(interface.outputs);
        let mean = head("mean", &settings.mean_hidden, Output { activation: interface.squash, ..small })?;
        let spread =
            head("log_std", &settings.spread_hidden, Output { bias: settings.initial_std.ln(), ..small })?;
        let critic = settings
            .has_critic()
            .then(|| head("value", &settings.critic_hidden, Output::value()))
            .transpose()?;
        Ok(Self { layout, shape: settings.clone(), interface, encoder, lstm, mean, spread, critic })
    }

    /// The heads for time-major rows of `inputs`, going on from `state` and advancing it.
    pub(super) fn forward(
        &self,
        tape: &mut Tape<'_>,
        inputs: Vec<f32>,
        state: &mut LstmState,
    ) -> Result<Heads> {
        let Interface { inputs: width, scalars, .. } = self.interface;
        let scalar_rows: Vec<_> =
            inputs.chunks(width).flat_map(|row| &row[width - scalars..]).copied().collect();
        let (mut encoded, scalars) = (tape.input(inputs, width)?, tape.input(scalar_rows, scalars)?);
        for layer in &self.encoder {
            encoded = Tensor::cat(vec![layer.forward(tape, encoded)?, scalars.clone()], 1);
        }
        let memory = self.lstm.forward(tape, encoded, state)?;
        let mut head = |head: &Mlp| head.forward(tape, memory.clone());
        Ok(Heads {
            policy: GaussianTensors { mean: head(&self.mean)?, log_std: head(&self.spread)? },
            value: self.critic.as_ref().map(head).transpose()?,
        })
    }
}
