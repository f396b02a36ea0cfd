//! A stack of dense layers: values, gradients and directional derivatives.

use super::elementwise::{activate, add_rows, apply_slope};
use super::product::{Matrix, Packed};
use crate::layer::Layer;

/// Rows that pass through all the layers together: few enough to stay in the second-level cache, and
/// a multiple of the product's tile height.
pub(crate) const BLOCK_ROWS: usize = 132;

/// x ↦ x·W + b, ready to apply.
#[derive(Debug, Clone)]
pub(crate) struct Affine {
    matrix: Packed,
    bias: Vec<f32>,
    inputs: usize,
}

impl Affine {
    pub(crate) fn new(matrix: &[f32], bias: Vec<f32>) -> Self {
        Self { matrix: Packed::new(Matrix::new(matrix, bias.len())), inputs: matrix.len() / bias.len(), bias }
    }

    /// y ↦ y·Wᵀ, which takes a gradient from the `outputs` of x·W back to its inputs.
    pub(crate) fn transposed(matrix: &[f32], outputs: usize) -> Self {
        let bias = vec![0.0; matrix.len() / outputs];
        Self { matrix: Packed::new(Matrix::new(matrix, outputs).transposed()), bias, inputs: outputs }
    }

    /// Appends the image of each row of `inputs` to `outputs`, and returns the new part.
    pub(crate) fn append<'a>(&self, inputs: &[f32], outputs: &'a mut Vec<f32>) -> &'a mut [f32] {
        self.matrix.append_product(Matrix::new(inputs, self.inputs), &self.bias, outputs)
    }
}

/// Adds one block's share of the gradient of x·W + b, given the gradient of its outputs.
pub(crate) fn add_affine_gradient(
    inputs: &[f32],
    output_gradient: &[f32],
    (matrix_gradient, bias_gradient): (&mut [f32], &mut [f32]),
    scratch: &mut Packed,
) {
    let outputs = bias_gradient.len();
    let (inputs, changes) =
        (Matrix::new(inputs, matrix_gradient.len() / outputs), Matrix::new(output_gradient, outputs));
    // One column would fill one lane of each vector. Its transpose is stored alike, and fills them all.
    let (left, right) = if outputs == 1 { (changes, inputs) } else { (inputs, changes) };
    scratch.add_product_of(left.transposed(), right, matrix_gradient);
    add_rows(output_gradient, bias_gradient);
}

/// Dense layers with their weights packed.
#[derive(Debug, Clone)]
pub(crate) struct Stack(Vec<(Layer, Affine)>);

impl Stack {
    pub(crate) fn new(layers: &[Layer], weights: &[f32]) -> Self {
        let pack = |layer: &Layer| Affine::new(&weights[layer.matrix()], weights[layer.bias()].to_vec());
        Self(layers.iter().map(|layer| (*layer, pack(layer))).collect())
    }

    /// Appends each layer's outputs for `inputs` to its entry of `activations`.
    pub(crate) fn forward(&self, inputs: &[f32], activations: &mut [Vec<f32>]) {
        for mut block in inputs.chunks(BLOCK_ROWS * self.0[0].0.inputs) {
            for ((layer, affine), outputs) in self.0.iter().zip(&mut *activations) {
                let outputs = affine.append(block, outputs);
                activate(layer.activation, outputs);
                block = outputs;
            }
        }
    }

    /// How fast the outputs change as the weights move along `direction`, a stack of the same shape.
    pub(crate) fn tangent(&self, direction: &Self, inputs: &[f32]) -> Vec<f32> {
        let mut result = Vec::new();
        let mut activations = vec![Vec::new(); self.0.len()];
        let (mut incoming, mut outgoing) = (Vec::new(), Vec::new());
        for mut block in inputs.chunks(BLOCK_ROWS * self.0[0].0.inputs) {
            activations.iter_mut().for_each(Vec::clear);
            self.forward(block, &mut activations);
            incoming.clear();
            for (((layer, affine), (_, change)), outputs) in self.0.iter().zip(&direction.0).zip(&activations)
            {
                outgoing.clear();
                change.append(block, &mut outgoing);
                if !incoming.is_empty() {
                    affine.matrix.add_product(Matrix::new(&incoming, layer.inputs), &mut outgoing);
                }
                apply_slope(layer.activation, outputs, &mut outgoing);
                std::mem::swap(&mut incoming, &mut outgoing);
                block = outputs;
            }
            result.extend_from_slice(&incoming);
        }
        result
    }
}

/// Backpropagates `output_gradient` into whichever gradients are asked for.
///
/// `activations` holds the stack's inputs, then each layer's outputs.
pub(crate) fn backward(
    layers: &[Layer],
    weights: &[f32],
    activations: &[&[f32]],
    output_gradient: &[f32],
    mut weight_gradient: Option<&mut [f32]>,
    mut input_gradient: Option<&mut Vec<f32>>,
) {
    let transpose = |(index, layer): (usize, &Layer)| {
        let needed = index > 0 || input_gradient.is_some();
        needed.then(|| Affine::transposed(&weights[layer.matrix()], layer.outputs))
    };
    let transposes: Vec<_> = layers.iter().enumerate().map(transpose).collect();
    let (mut above, mut below, mut scratch) = (Vec::new(), Vec::new(), Packed::default());
    let width = layers[layers.len() - 1].outputs;

    for (block, gradient) in output_gradient.chunks(BLOCK_ROWS * width).enumerate() {
        let rows = gradient.len() / width;
        let part =
            |level: usize, width: usize| &activations[level][block * BLOCK_ROWS * width..][..rows * width];
        above.clear();
        above.extend_from_slice(gradient);
        for (level, layer) in layers.iter().enumerate().rev() {
            apply_slope(layer.activation, part(level + 1, layer.outputs), &mut above);
            if let Some(gradient) = &mut weight_gradient {
                let both =
                    gradient[layer.matrix().start..layer.bias().end].split_at_mut(layer.matrix().len());
                add_affine_gradient(part(level, layer.inputs), &above, both, &mut scratch);
            }
            below.clear();
            let destination = if level == 0 { input_gradient.as_deref_mut() } else { Some(&mut below) };
            if let Some((transpose, destination)) = transposes[level].as_ref().zip(destination) {
                transpose.append(&above, destination);
            }
            std::mem::swap(&mut above, &mut below);
        }
    }
}
