use std::ops::Range;
use std::sync::Arc;

use burn::tensor::{DType, Tensor, TensorData, activation::sigmoid};
use metarl_core::{Error, Result, check};

use crate::kernels::dense::Affine;
use crate::kernels::lstm::{Cell, Trace};
use crate::operation::Operands;
use crate::{Layout, MAX_WIDTH, Start, Tape, read};

/// What an [`Lstm`] remembers of some sequences, one row each.
#[derive(Debug, Clone, PartialEq)]
pub struct LstmState {
    pub(crate) output: Vec<f32>,
    pub(crate) memory: Vec<f32>,
}

/// One standard LSTM layer: its shape, and its place in a [`Layout`].
///
/// As in PyTorch, the gates are ordered input, forget, candidate, output, and two biases add.
#[derive(Debug, Clone)]
pub struct Lstm {
    cell: Cell,
    range: Range<usize>,
}

impl Lstm {
    /// Adds a layer to `layout`, as `name.input_weight`, `name.recurrent_weight` and their two biases.
    pub fn new(layout: &mut Layout, name: &str, inputs: usize, units: usize) -> Result<Self> {
        check::within(name, units, 1..=MAX_WIDTH)?;
        check::require(inputs > 0, name, "needs at least one input")?;
        let (cell, start) = (Cell { inputs, units }, layout.size());
        layout.add(format!("{name}.input_weight"), &[inputs, cell.gates()], Start::Orthogonal(1.0));
        layout.add(format!("{name}.recurrent_weight"), &[units, cell.gates()], Start::Orthogonal(1.0));
        layout.add(format!("{name}.input_bias"), &[cell.gates()], Start::Constant(0.0));
        layout.add(format!("{name}.recurrent_bias"), &[cell.gates()], Start::Constant(0.0));
        Ok(Self { cell, range: start..layout.size() })
    }

    /// The zero state of `sequences` sequences.
    pub fn start(&self, sequences: usize) -> LstmState {
        let zeros = vec![0.0; sequences * self.cell.units];
        LstmState { output: zeros.clone(), memory: zeros }
    }

    /// The outputs of a scan over `inputs`, on the tape. On the CPU this is one operation, and on a GPU a few.
    ///
    /// Rows are time-major: every sequence's first step, then every sequence's second. `state` is
    /// advanced to the end of the scan, and no gradient flows into or out of it.
    pub fn forward(
        &self,
        tape: &mut Tape<'_>,
        inputs: Tensor<2>,
        state: &mut LstmState,
    ) -> Result<Tensor<2>> {
        let (cell, [rows, columns]) = (self.cell, inputs.dims());
        let sequences = (state.output.len() / cell.units).max(1);
        Error::check_length("LSTM state", sequences * cell.units, state.output.len())?;
        Error::check_length("LSTM input", rows.next_multiple_of(sequences) * cell.inputs, rows * columns)?;
        let weights = tape.weights(&self.range)?;
        let Some(operands) = Operands::on_cpu(&weights, &inputs) else {
            return self.forward_with_tensors(weights, inputs, state);
        };
        let [weights, inputs] = operands.values();
        let (affine, mut trace) = (cell.pack(weights), Trace::with_capacity(cell, rows));
        let mut outputs = Vec::with_capacity(rows * cell.units);
        for inputs in inputs.chunks_exact(sequences * cell.inputs) {
            cell.step(&affine, inputs, state, &mut trace);
            outputs.extend_from_slice(&state.output);
        }
        Ok(operands.record(outputs, cell.units, move |pass| {
            let gradient =
                cell.backward(pass.weights, trace, sequences, pass.output_gradient, pass.weight_gradient);
            if let Some(input_gradient) = pass.input_gradient {
                *input_gradient = gradient;
            }
        }))
    }

    /// The path for the other back ends, and the CPU kernels' oracle.
    fn forward_with_tensors(
        &self,
        weights: Tensor<1>,
        inputs: Tensor<2>,
        state: &mut LstmState,
    ) -> Result<Tensor<2>> {
        let (cell, device) = (self.cell, inputs.device());
        let (sequences, matrix_size) = (state.output.len() / cell.units, cell.joined() * cell.gates());
        let matrix = weights.clone().slice(..matrix_size).reshape([cell.joined(), cell.gates()]);
        let bias = weights.slice(matrix_size..).reshape([2, cell.gates()]).sum_dim(0);
        let first = [&state.output, &state.memory].map(|values| {
            Tensor::<2>::from_data(
                TensorData::new(values.clone(), [sequences, cell.units]),
                (&device, DType::F32),
            )
        });
        let [outputs, memory] = scan(inputs, matrix, bias, first);
        let last_rows = outputs.dims()[0] - sequences..;
        *state = LstmState { output: read(outputs.clone().inner().slice(last_rows))?, memory: read(memory)? };
        Ok(outputs)
    }

    /// A copy with these weights that steps one sequence from the zero state, with no tensors.
    pub fn freeze(&self, weights: &[f32]) -> Result<FrozenLstm> {
        let affine = Arc::new(self.cell.pack(Layout::part(weights, &self.range)?));
        Ok(FrozenLstm { cell: self.cell, affine, state: self.start(1), scratch: Trace::default() })
    }
}

/// Every step's output, and the last memory.
fn scan(inputs: Tensor<2>, matrix: Tensor<2>, bias: Tensor<2>, state: [Tensor<2>; 2]) -> [Tensor<2>; 2] {
    #[cfg(feature = "wgpu")]
    if let Some(recurrence) = crate::gpu::Recurrence::of(&state[0]) {
        let width = inputs.dims()[1];
        let sums = inputs.matmul(matrix.clone().slice(..width)) + bias;
        return recurrence.scan(sums, matrix.slice(width..), state);
    }
    let [mut output, mut memory] = state;
    let ([sequences, units], mut outputs) = (output.dims(), Vec::new());
    for inputs in inputs.split(sequences, 0) {
        let gates = Tensor::cat(vec![inputs, output], 1).matmul(matrix.clone()) + bias.clone();
        let gate = |index: usize| gates.clone().narrow(1, index * units, units);
        memory = sigmoid(gate(1)) * memory + sigmoid(gate(0)) * gate(2).tanh();
        output = sigmoid(gate(3)) * memory.clone().tanh();
        outputs.push(output.clone());
    }
    [Tensor::cat(outputs, 0), memory]
}

/// An [`Lstm`] with fixed weights, part-way through one sequence. Clones share the weights.
#[derive(Debug, Clone)]
pub struct FrozenLstm {
    cell: Cell,
    affine: Arc<Affine>,
    state: LstmState,
    scratch: Trace,
}

impl FrozenLstm {
    /// Reads one input and returns the new output.
    pub fn step(&mut self, input: &[f32]) -> Result<&[f32]> {
        Error::check_length("LSTM input", self.cell.inputs, input.len())?;
        self.scratch.clear();
        self.cell.step(&self.affine, input, &mut self.state, &mut self.scratch);
        Ok(&self.state.output)
    }

    /// Goes back to the zero state.
    pub fn forget(&mut self) {
        self.state.output.fill(0.0);
        self.state.memory.fill(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;
    use crate::testing::{assert_close, directional_derivative, dot, noise};

    const SEQUENCES: usize = 7;
    const ROWS: usize = 23 * SEQUENCES;
    const INPUTS: usize = 3;
    const UNITS: usize = 11;

    /// Outputs, gradient and last state of a scan whose inputs follow the weights in one vector.
    fn scan(weights: &[f32], kernels: bool) -> Result<(Vec<f32>, Vec<f32>, LstmState)> {
        let lstm = Lstm::new(&mut Layout::default(), "lstm", INPUTS, UNITS)?;
        let mut state =
            LstmState { output: noise(SEQUENCES * UNITS, 1), memory: noise(SEQUENCES * UNITS, 2) };
        let mut tape = Tape::new(Device::Cpu, weights)?;
        let inputs = tape.weights(&(lstm.range.end..weights.len()))?.reshape([ROWS, INPUTS]);
        let outputs = match kernels {
            true => lstm.forward(&mut tape, inputs, &mut state)?,
            false => lstm.forward_with_tensors(tape.weights(&lstm.range)?, inputs, &mut state)?,
        };
        Ok((read(outputs.clone())?, tape.pull_back([(outputs, noise(ROWS * UNITS, 3))])?, state))
    }

    fn weights_and_inputs() -> Vec<f32> {
        noise((INPUTS + UNITS + 2) * 4 * UNITS + ROWS * INPUTS, 0)
    }

    #[test]
    fn kernels_match_the_tensor_path() -> Result<()> {
        let (found, expected) = (scan(&weights_and_inputs(), true)?, scan(&weights_and_inputs(), false)?);
        assert_close(&found.0, &expected.0, 1e-5);
        assert_close(&found.1, &expected.1, 1e-5);
        assert_close(&found.2.memory, &expected.2.memory, 1e-5);
        Ok(())
    }

    #[test]
    fn the_gradient_matches_finite_differences() -> Result<()> {
        let weights = weights_and_inputs();
        let (direction, mix) = (noise(weights.len(), 4), noise(ROWS * UNITS, 3));
        let expected =
            directional_derivative(&weights, &direction, |moved| dot(&scan(moved, true).unwrap().0, &mix));
        assert_close(&[dot(&scan(&weights, true)?.1, &direction)], &[expected], 2e-3);
        Ok(())
    }

    #[test]
    fn stepping_gives_the_same_bits_as_scanning() -> Result<()> {
        let lstm = Lstm::new(&mut Layout::default(), "lstm", INPUTS, UNITS)?;
        let (weights, inputs) = (weights_and_inputs(), noise(5 * INPUTS, 5));
        let mut tape = Tape::new(Device::Cpu, &weights)?;
        let sequence = tape.input(&inputs[..], INPUTS)?;
        let scanned = read(lstm.forward(&mut tape, sequence, &mut lstm.start(1))?)?;
        let mut frozen = lstm.freeze(&weights)?;
        for (input, expected) in inputs.chunks(INPUTS).zip(scanned.chunks(UNITS)) {
            assert_eq!(frozen.step(input)?, expected);
        }
        Ok(())
    }
}
