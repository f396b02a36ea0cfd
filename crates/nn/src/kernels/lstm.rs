//! The LSTM scan and its backward pass. Gates are ordered input, forget, candidate, output.

use super::dense::{Affine, BLOCK_ROWS, add_affine_gradient};
use super::elementwise::{sigmoid, tanh};
use super::product::Packed;
use super::vectorised;
use crate::LstmState;

/// The sizes of a cell, whose weights are one matrix over [input, previous output], then two biases.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell {
    pub(crate) inputs: usize,
    pub(crate) units: usize,
}

/// What the backward pass needs of each step.
#[derive(Debug, Clone, Default)]
pub(crate) struct Trace {
    /// The input beside the previous output.
    joined: Vec<f32>,
    /// The four gates, after their activations.
    gates: Vec<f32>,
    /// The memory before the step.
    memories: Vec<f32>,
}

impl Trace {
    pub(crate) fn with_capacity(cell: Cell, rows: usize) -> Self {
        let [joined, gates, memories] =
            [cell.joined(), cell.gates(), cell.units].map(|width| Vec::with_capacity(rows * width));
        Self { joined, gates, memories }
    }

    pub(crate) fn clear(&mut self) {
        [&mut self.joined, &mut self.gates, &mut self.memories].into_iter().for_each(Vec::clear);
    }
}

impl Cell {
    pub(crate) fn joined(self) -> usize {
        self.inputs + self.units
    }

    pub(crate) fn gates(self) -> usize {
        4 * self.units
    }

    pub(crate) fn pack(self, weights: &[f32]) -> Affine {
        let (matrix, biases) = weights.split_at(self.joined() * self.gates());
        let (first, second) = biases.split_at(self.gates());
        Affine::new(matrix, first.iter().zip(second).map(|(first, second)| first + second).collect())
    }

    /// Advances every sequence of `state` by one row of `inputs`.
    pub(crate) fn step(self, affine: &Affine, inputs: &[f32], state: &mut LstmState, trace: &mut Trace) {
        let (units, start) = (self.units, trace.joined.len());
        for (input, output) in inputs.chunks_exact(self.inputs).zip(state.output.chunks_exact(units)) {
            trace.joined.extend_from_slice(input);
            trace.joined.extend_from_slice(output);
        }
        trace.memories.extend_from_slice(&state.memory);
        let gates = affine.append(&trace.joined[start..], &mut trace.gates).chunks_exact_mut(self.gates());
        let rows = gates.zip(state.memory.chunks_exact_mut(units).zip(state.output.chunks_exact_mut(units)));
        vectorised(
            #[inline(always)]
            || {
                for (gates, (memory, output)) in rows {
                    let [admit, keep, candidate, show] = quarters(gates, units);
                    let (memory, output) = (&mut memory[..units], &mut output[..units]);
                    for unit in 0..units {
                        admit[unit] = sigmoid(admit[unit]);
                        keep[unit] = sigmoid(keep[unit]);
                        candidate[unit] = tanh(candidate[unit]);
                        show[unit] = sigmoid(show[unit]);
                    }
                    for unit in 0..units {
                        memory[unit] = keep[unit] * memory[unit] + admit[unit] * candidate[unit];
                        output[unit] = show[unit] * tanh(memory[unit]);
                    }
                }
            },
        );
    }

    /// Backpropagates through a whole scan of `sequences` rows a step, whose first state is a constant.
    /// Adds to `weight_gradient`, and returns the gradient of the inputs.
    pub(crate) fn backward(
        self,
        weights: &[f32],
        mut trace: Trace,
        sequences: usize,
        output_gradient: &[f32],
        weight_gradient: Option<&mut [f32]>,
    ) -> Vec<f32> {
        let (units, matrix_size) = (self.units, self.joined() * self.gates());
        let transpose = Affine::transposed(&weights[..matrix_size], self.gates());
        let mut input_gradient = vec![0.0; output_gradient.len() / units * self.inputs];
        let mut joined_gradient = vec![0.0; sequences * self.joined()];
        let mut memory_gradient = vec![0.0; sequences * units];

        for step in (0..output_gradient.len() / (sequences * units)).rev() {
            let rows = |width: usize| step * sequences * width..(step + 1) * sequences * width;
            let gates = &mut trace.gates[rows(self.gates())];
            let (memories, from_above) = (&trace.memories[rows(units)], &output_gradient[rows(units)]);
            self.differentiate_gates(gates, memories, from_above, &joined_gradient, &mut memory_gradient);
            joined_gradient.clear();
            transpose.append(gates, &mut joined_gradient);
            let inputs = input_gradient[rows(self.inputs)].chunks_exact_mut(self.inputs);
            for (input, joined) in inputs.zip(joined_gradient.chunks_exact(self.joined())) {
                input.copy_from_slice(&joined[..self.inputs]);
            }
        }

        if let Some(gradient) = weight_gradient {
            let (matrix, biases) = gradient.split_at_mut(matrix_size);
            let (first, second) = biases.split_at_mut(self.gates());
            let mut scratch = Packed::default();
            let joined = trace.joined.chunks(BLOCK_ROWS * self.joined());
            for (joined, gates) in joined.zip(trace.gates.chunks(BLOCK_ROWS * self.gates())) {
                add_affine_gradient(joined, gates, (matrix, first), &mut scratch);
            }
            second.copy_from_slice(first);
        }
        input_gradient
    }

    /// Overwrites one step's `gates` with the gradient before their activations, and carries
    /// `memory_gradient` one step back.
    fn differentiate_gates(
        self,
        gates: &mut [f32],
        memories: &[f32],
        from_above: &[f32],
        from_next_step: &[f32],
        memory_gradient: &mut [f32],
    ) {
        let units = self.units;
        vectorised(
            #[inline(always)]
            || {
                for (row, gates) in gates.chunks_exact_mut(self.gates()).enumerate() {
                    let [admit, keep, candidate, show] = quarters(gates, units);
                    let (before, above) =
                        (&memories[row * units..][..units], &from_above[row * units..][..units]);
                    let next = &from_next_step[row * self.joined() + self.inputs..][..units];
                    let carried = &mut memory_gradient[row * units..][..units];
                    for unit in 0..units {
                        let (i, f, g, o) = (admit[unit], keep[unit], candidate[unit], show[unit]);
                        let squashed = tanh(f * before[unit] + i * g);
                        let d_output = above[unit] + next[unit];
                        let d_memory = carried[unit] + d_output * o * (1.0 - squashed * squashed);
                        admit[unit] = d_memory * g * i * (1.0 - i);
                        keep[unit] = d_memory * before[unit] * f * (1.0 - f);
                        candidate[unit] = d_memory * i * (1.0 - g * g);
                        show[unit] = d_output * squashed * o * (1.0 - o);
                        carried[unit] = d_memory * f;
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn quarters(gates: &mut [f32], units: usize) -> [&mut [f32]; 4] {
    let (first, rest) = gates.split_at_mut(units);
    let (second, rest) = rest.split_at_mut(units);
    let (third, rest) = rest.split_at_mut(units);
    [first, second, third, &mut rest[..units]]
}
