//! The LSTM's recurrence in CubeCL. One cube runs a whole sequence, so a scan is a single launch.
//!
//! Rows are time-major, and gates are ordered input, forget, candidate, output. `outputs` and `memories`
//! begin with the first state, so a step reads row `row` and writes row `row + sequences`.

use burn_cubecl::cubecl::{self, prelude::*};

/// Values of shared memory that the larger kernel needs for each unit.
pub(super) const SHARED_PER_UNIT: usize = 8;
/// Loads that a thread has in flight at once, which hides the cache's latency.
const UNROLLED: usize = 16;

/// Fills `gates`, and the rest of `outputs` and `memories`. `sums` is what the inputs and biases add to the gates.
#[cube(launch)]
pub(super) fn forward(
    sums: &Tensor<f32>,
    matrix: &Tensor<f32>,
    gates: &mut Tensor<f32>,
    outputs: &mut Tensor<f32>,
    memories: &mut Tensor<f32>,
    #[comptime] units: usize,
) {
    let (sequence, sequences) = (CUBE_POS_X as usize, CUBE_COUNT_X as usize);
    let (thread, threads) = (UNIT_POS_X as usize, CUBE_DIM_X as usize);
    let mut output = Shared::<[f32]>::new_slice(units);
    let mut totals = Shared::<[f32]>::new_slice(4 * units);
    for unit in range_stepped(thread, units, threads) {
        output[unit] = outputs[sequence * units + unit];
    }
    for step in 0..sums.shape(0) / sequences {
        let row = step * sequences + sequence;
        sync_cube();
        for gate in range_stepped(thread, 4 * units, threads) {
            totals[gate] = sums[row * 4 * units + gate] + dot(&output, 0, matrix, gate, 4 * units, units);
        }
        sync_cube();
        for unit in range_stepped(thread, units, threads) {
            let (admit, keep) = (sigmoid(totals[unit]), sigmoid(totals[units + unit]));
            let (candidate, show) = (totals[2 * units + unit].tanh(), sigmoid(totals[3 * units + unit]));
            let memory = keep * memories[row * units + unit] + admit * candidate;
            let (gate, next) = (row * 4 * units + unit, (row + sequences) * units + unit);
            gates[gate] = admit;
            gates[gate + units] = keep;
            gates[gate + 2 * units] = candidate;
            gates[gate + 3 * units] = show;
            memories[next] = memory;
            output[unit] = show * memory.tanh();
            outputs[next] = output[unit];
        }
    }
}

/// Overwrites `gates` with the gradient of the sums. `carried` starts as zeros, a row for each sequence.
#[cube(launch)]
pub(super) fn backward(
    output_gradient: &Tensor<f32>,
    transpose: &Tensor<f32>,
    memories: &Tensor<f32>,
    gates: &mut Tensor<f32>,
    carried: &mut Tensor<f32>,
    #[comptime] units: usize,
) {
    let (sequence, sequences) = (CUBE_POS_X as usize, CUBE_COUNT_X as usize);
    let (thread, threads) = (UNIT_POS_X as usize, CUBE_DIM_X as usize);
    let mut slopes = Shared::<[f32]>::new_slice(4 * units);
    // What each of the next step's gates hands back to this step's output.
    let mut returned = Shared::<[f32]>::new_slice(4 * units);
    for gate in range_stepped(thread, 4 * units, threads) {
        returned[gate] = 0.0;
    }
    let steps = gates.shape(0) / sequences;
    for done in 0..steps {
        let row = (steps - 1 - done) * sequences + sequence;
        sync_cube();
        for unit in range_stepped(thread, units, threads) {
            let gate = row * 4 * units + unit;
            let (admit, keep) = (gates[gate], gates[gate + units]);
            let (candidate, show) = (gates[gate + 2 * units], gates[gate + 3 * units]);
            let squashed = memories[(row + sequences) * units + unit].tanh();
            let mut d_output = output_gradient[row * units + unit];
            #[unroll]
            for quarter in 0..4usize {
                d_output += returned[quarter * units + unit];
            }
            let d_memory = carried[sequence * units + unit] + d_output * show * (1.0 - squashed * squashed);
            carried[sequence * units + unit] = d_memory * keep;
            slopes[unit] = d_memory * candidate * admit * (1.0 - admit);
            slopes[units + unit] = d_memory * memories[row * units + unit] * keep * (1.0 - keep);
            slopes[2 * units + unit] = d_memory * admit * (1.0 - candidate * candidate);
            slopes[3 * units + unit] = d_output * squashed * show * (1.0 - show);
            #[unroll]
            for quarter in 0..4usize {
                gates[gate + quarter * units] = slopes[quarter * units + unit];
            }
        }
        sync_cube();
        for gate in range_stepped(thread, 4 * units, threads) {
            let (first, unit) = (gate - gate % units, gate % units);
            returned[gate] = dot(&slopes, first, transpose, first * units + unit, units, units);
        }
    }
}

/// The product of `count` values of `vector` from `first`, with as many of `matrix` from `top`, `stride` apart.
#[cube]
fn dot(
    vector: &Shared<[f32]>,
    first: usize,
    matrix: &Tensor<f32>,
    top: usize,
    #[comptime] stride: usize,
    #[comptime] count: usize,
) -> f32 {
    let mut total = 0.0f32;
    for block in 0..count / UNROLLED {
        #[unroll]
        for offset in 0..UNROLLED {
            let index = block * UNROLLED + offset;
            total += vector[first + index] * matrix[top + index * stride];
        }
    }
    #[unroll]
    for index in count - count % UNROLLED..count {
        total += vector[first + index] * matrix[top + index * stride];
    }
    total
}

#[cube]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}
