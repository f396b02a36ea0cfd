use std::f32::consts::SQRT_2;
use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;
use metarl_core::{Error, Result, check};

use crate::kernels::dense::{self, BLOCK_ROWS, Stack};
use crate::layer::Layer;
use crate::operation::Operands;
use crate::{Activation, Device, Layout, Start, Tape, read};

/// The most units in a layer.
pub const MAX_WIDTH: usize = 2048;
/// The most hidden layers in a network.
const MAX_DEPTH: usize = 8;

/// The last layer of an [`Mlp`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Output {
    /// Its number of units.
    pub size: usize,
    /// The gain of its orthogonal initial weights.
    pub gain: f32,
    /// Its initial bias.
    pub bias: f32,
    /// Its activation.
    pub activation: Activation,
}

impl Output {
    /// A linear output that starts close to zero, as a policy's should.
    pub fn small(size: usize) -> Self {
        Self { size, gain: 0.01, bias: 0.0, activation: Activation::Identity }
    }

    /// One linear output, for a critic.
    pub fn value() -> Self {
        Self { gain: 1.0, ..Self::small(1) }
    }

    /// A layer that starts like a hidden one, for an encoder.
    pub fn hidden(size: usize, activation: Activation) -> Self {
        Self { size, gain: SQRT_2, bias: 0.0, activation }
    }
}

/// Checks a setting that lists hidden layers: at most 8, each of 1 to [`MAX_WIDTH`] units.
pub fn check_hidden(key: &str, widths: &[usize]) -> Result<()> {
    check::require(widths.len() <= MAX_DEPTH, key, format_args!("may have at most {MAX_DEPTH} layers"))?;
    widths.iter().try_for_each(|&width| check::within(key, width, 1..=MAX_WIDTH))
}

/// A multilayer perceptron: its shape, and its place in a [`Layout`].
#[derive(Debug, Clone)]
pub struct Mlp {
    layers: Arc<[Layer]>,
    range: Range<usize>,
}

impl Mlp {
    /// Adds a network to `layout`, as arrays `name.0.weight`, `name.0.bias`, `name.1.weight` and so on.
    pub fn new(
        layout: &mut Layout,
        name: &str,
        inputs: usize,
        (hidden, activation): (&[usize], Activation),
        output: Output,
    ) -> Result<Self> {
        check_hidden(name, hidden)?;
        check::require(inputs > 0 && output.size > 0, name, "needs at least one input and one output")?;
        let (start, mut layers) = (layout.size(), Vec::<Layer>::new());
        let plans = hidden.iter().map(|&size| Output::hidden(size, activation)).chain([output]);
        for (index, Output { size, gain, bias, activation }) in plans.enumerate() {
            let inputs = layers.last().map_or(inputs, |below| below.outputs);
            layers.push(Layer { inputs, outputs: size, activation, offset: layout.size() - start });
            layout.add(format!("{name}.{index}.weight"), &[inputs, size], Start::Orthogonal(gain));
            layout.add(format!("{name}.{index}.bias"), &[size], Start::Constant(bias));
        }
        Ok(Self { layers: layers.into(), range: start..layout.size() })
    }

    /// Values in one row of inputs.
    pub fn input_size(&self) -> usize {
        self.layers[0].inputs
    }

    /// Values in one row of outputs.
    pub fn output_size(&self) -> usize {
        self.layers[self.layers.len() - 1].outputs
    }

    /// The outputs for each row of `inputs`, on the tape. On the CPU this is one operation.
    pub fn forward(&self, tape: &mut Tape<'_>, inputs: Tensor<2>) -> Result<Tensor<2>> {
        let [rows, columns] = inputs.dims();
        Error::check_length("network input", self.input_size(), columns)?;
        let weights = tape.weights(&self.range)?;
        let Some(operands) = Operands::on_cpu(&weights, &inputs) else {
            return Ok(self.forward_with_tensors(&weights, inputs));
        };
        let ([weights, inputs], layers) = (operands.values(), Arc::clone(&self.layers));
        let mut hidden: Vec<_> =
            layers.iter().map(|layer| Vec::with_capacity(rows * layer.outputs)).collect();
        Stack::new(&layers, weights).forward(inputs, &mut hidden);
        let outputs = hidden.pop().unwrap_or_default();
        Ok(operands.record(outputs, self.output_size(), move |pass| {
            let levels: Vec<_> = [pass.inputs]
                .into_iter()
                .chain(hidden.iter().map(Vec::as_slice))
                .chain([pass.outputs])
                .collect();
            let (weights, gradient) = (pass.weights, pass.output_gradient);
            dense::backward(&layers, weights, &levels, gradient, pass.weight_gradient, pass.input_gradient);
        }))
    }

    /// The path for back ends without kernels, and the kernels' oracle.
    pub(crate) fn forward_with_tensors(&self, weights: &Tensor<1>, inputs: Tensor<2>) -> Tensor<2> {
        self.layers
            .iter()
            .fold(inputs, |inputs, layer| layer.activation.of_tensor(layer.affine(weights, inputs)))
    }

    /// A copy with these weights that computes outputs quickly, with no tensors and no tape.
    pub fn freeze(&self, weights: &[f32]) -> Result<FrozenMlp> {
        Ok(FrozenMlp {
            stack: Arc::new(Stack::new(&self.layers, Layout::part(weights, &self.range)?)),
            input_size: self.input_size(),
            activations: vec![Vec::new(); self.layers.len()],
        })
    }

    /// J·v: how fast each output changes as `weights` move along `direction`.
    pub fn tangent(
        &self,
        device: Device,
        weights: &[f32],
        direction: &[f32],
        inputs: &[f32],
    ) -> Result<Vec<f32>> {
        if device != Device::Cpu {
            return self.tangent_with_tensors(device, weights, direction, inputs);
        }
        let (network, direction) = (self.freeze(weights)?, self.freeze(direction)?);
        network.check(inputs)?;
        Ok(network.stack.tangent(&direction.stack, inputs))
    }

    fn tangent_with_tensors(
        &self,
        device: Device,
        weights: &[f32],
        direction: &[f32],
        inputs: &[f32],
    ) -> Result<Vec<f32>> {
        let tape = Tape::new(device, weights)?;
        // Off the tape, since no backward pass follows.
        let [weights, direction] = [weights, direction]
            .map(|values| Ok::<_, Error>(tape.constant(values).weights(&self.range)?.inner()));
        let (weights, direction, mut values) =
            (weights?, direction?, tape.input(inputs, self.input_size())?.inner());
        let mut tangent = values.zeros_like();
        for layer in self.layers.iter() {
            let change = layer.affine(&direction, values.clone()) + tangent.matmul(layer.matrix_of(&weights));
            values = layer.activation.of_tensor(layer.affine(&weights, values));
            tangent = change * layer.activation.slope_at_output(values.clone());
        }
        read(tangent)
    }
}

/// An [`Mlp`] with fixed weights. Clones share them.
#[derive(Debug, Clone)]
pub struct FrozenMlp {
    stack: Arc<Stack>,
    input_size: usize,
    activations: Vec<Vec<f32>>,
}

impl FrozenMlp {
    /// The outputs for each row of `inputs`. Repeated calls do not allocate.
    pub fn forward(&mut self, inputs: &[f32]) -> Result<&[f32]> {
        self.check(inputs)?;
        let last = self.activations.len() - 1;
        self.activations[last].clear();
        for block in inputs.chunks(BLOCK_ROWS * self.input_size) {
            self.activations[..last].iter_mut().for_each(Vec::clear);
            self.stack.forward(block, &mut self.activations);
        }
        Ok(&self.activations[last])
    }

    /// As [`forward`](Self::forward), for exactly one row.
    pub fn forward_row(&mut self, input: &[f32]) -> Result<&[f32]> {
        Error::check_length("network input", self.input_size, input.len())?;
        self.forward(input)
    }

    fn check(&self, inputs: &[f32]) -> Result<()> {
        Error::check_length("network input", inputs.len().next_multiple_of(self.input_size), inputs.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, directional_derivative, dot, noise};

    /// Odd sizes, and more rows than one block.
    const ROWS: usize = BLOCK_ROWS + 11;
    const KINDS: [(Activation, Activation); 3] = [
        (Activation::Tanh, Activation::Identity),
        (Activation::Relu, Activation::Tanh),
        (Activation::Tanh, Activation::Arctan),
    ];

    /// A network whose inputs follow its weights in one vector, so that both get gradients.
    fn network((hidden, output): (Activation, Activation)) -> Result<(Mlp, Range<usize>, Vec<f32>)> {
        let mut layout = Layout::default();
        let mlp = Mlp::new(&mut layout, "mlp", 5, (&[19, 7], hidden), Output::hidden(3, output))?;
        let inputs = layout.add("inputs", &[ROWS, 5], Start::Constant(0.0));
        Ok((mlp, inputs, noise(layout.size(), 0)))
    }

    #[test]
    fn kernels_match_the_tensor_path() -> Result<()> {
        for kind in KINDS {
            let (mlp, inputs, weights) = network(kind)?;
            let run = |kernels: bool| -> Result<_> {
                let mut tape = Tape::new(Device::Cpu, &weights)?;
                let inputs = tape.weights(&inputs)?.reshape([ROWS, 5]);
                let outputs = match kernels {
                    true => mlp.forward(&mut tape, inputs)?,
                    false => mlp.forward_with_tensors(&tape.weights(&mlp.range)?, inputs),
                };
                Ok((read(outputs.clone())?, tape.pull_back([(outputs, noise(ROWS * 3, 1))])?))
            };
            let ((outputs, gradient), (expected_outputs, expected_gradient)) = (run(true)?, run(false)?);
            assert_close(&outputs, &expected_outputs, 1e-5);
            assert_close(&gradient, &expected_gradient, 1e-5);

            let (direction, batch) = (noise(weights.len(), 2), &weights[inputs.clone()]);
            let expected_tangent = mlp.tangent_with_tensors(Device::Cpu, &weights, &direction, batch)?;
            assert_close(&mlp.tangent(Device::Cpu, &weights, &direction, batch)?, &expected_tangent, 1e-5);

            let mut frozen = mlp.freeze(&weights)?;
            assert_eq!(frozen.forward(&weights[inputs.clone()])?, outputs);
            assert_eq!(frozen.forward(&weights[inputs][..5])?, &outputs[..3]);
        }
        Ok(())
    }

    #[test]
    fn tangents_and_gradients_match_finite_differences() -> Result<()> {
        let (mlp, inputs, weights) = network(KINDS[2])?;
        let (inputs, direction, mix) = (&weights[inputs], noise(weights.len(), 2), noise(ROWS * 3, 3));
        let expected = directional_derivative(&weights, &direction, |moved| {
            dot(mlp.freeze(moved).unwrap().forward(inputs).unwrap(), &mix)
        });
        let mut tape = Tape::new(Device::Cpu, &weights)?;
        let outputs = tape.input(inputs, 5).and_then(|inputs| mlp.forward(&mut tape, inputs))?;
        let gradient = tape.pull_back([(outputs, mix.clone())])?;
        let tangent = mlp.tangent(Device::Cpu, &weights, &direction, inputs)?;
        assert_close(&[dot(&tangent, &mix), dot(&gradient, &direction)], &[expected; 2], 2e-3);
        Ok(())
    }

    #[test]
    fn wrong_sizes_are_errors() -> Result<()> {
        let (mlp, _, weights) = network(KINDS[0])?;
        assert!(mlp.freeze(&weights[..9]).is_err());
        assert!(mlp.freeze(&weights)?.forward(&[0.0; 4]).is_err());
        assert!(
            Mlp::new(&mut Layout::default(), "mlp", 5, (&[0], Activation::Tanh), Output::value()).is_err()
        );
        Ok(())
    }
}
