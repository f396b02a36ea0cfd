//! One dense layer: its place among the weights, and its form in ordinary tensors.

use std::ops::Range;

use burn::tensor::{Tensor, activation::relu};

/// The function that follows a dense layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    /// x
    Identity,
    /// tanh x
    Tanh,
    /// max(x, 0)
    Relu,
    /// arctan x
    Arctan,
}

impl Activation {
    pub(crate) fn of_tensor(self, sums: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Identity => sums,
            Self::Tanh => sums.tanh(),
            Self::Relu => relu(sums),
            Self::Arctan => sums.atan(),
        }
    }

    pub(crate) fn slope_at_output(self, outputs: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Identity => outputs.ones_like(),
            Self::Tanh => -outputs.square() + 1.0,
            Self::Relu => outputs.sign(),
            Self::Arctan => outputs.cos().square(),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Layer {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) activation: Activation,
    /// Where the layer starts among its network's weights.
    pub(crate) offset: usize,
}

impl Layer {
    pub(crate) fn matrix(&self) -> Range<usize> {
        self.offset..self.offset + self.inputs * self.outputs
    }

    pub(crate) fn bias(&self) -> Range<usize> {
        self.matrix().end..self.matrix().end + self.outputs
    }

    pub(crate) fn matrix_of(&self, weights: &Tensor<1>) -> Tensor<2> {
        weights.clone().slice(self.matrix()).reshape([self.inputs, self.outputs])
    }

    pub(crate) fn affine(&self, weights: &Tensor<1>, inputs: Tensor<2>) -> Tensor<2> {
        inputs.matmul(self.matrix_of(weights)) + weights.clone().slice(self.bias()).unsqueeze()
    }
}
