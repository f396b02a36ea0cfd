use std::ops::Range;

use burn::tensor::{DType, Tensor, TensorData};
use metarl_core::{Error, Result};

use crate::operation::seed_gradients;
use crate::vector::add_scaled;
use crate::{Device, Layout};

/// One differentiable pass over a flat vector of weights, recorded by Burn.
///
/// End every tape with [`gradient`](Self::gradient) or [`pull_back`](Self::pull_back): Burn keeps a
/// graph until then. For values alone, freeze the network instead.
pub struct Tape<'a> {
    device: burn::tensor::Device,
    weights: &'a [f32],
    /// `None` on a tape whose weights are constants.
    leaves: Option<Vec<(Range<usize>, Tensor<1>)>>,
}

impl<'a> Tape<'a> {
    /// A tape that differentiates with respect to `weights`.
    pub fn new(device: Device, weights: &'a [f32]) -> Result<Self> {
        Ok(Self { device: device.open()?, weights, leaves: Some(Vec::new()) })
    }

    /// A tape for another network inside this one's loss: gradients pass through it, but not into it.
    pub fn constant<'b>(&self, weights: &'b [f32]) -> Tape<'b> {
        Tape { device: self.device.clone(), weights, leaves: None }
    }

    /// A constant matrix with `columns` values in each row.
    pub fn input(&self, values: impl Into<Vec<f32>>, columns: usize) -> Result<Tensor<2>> {
        let values = values.into();
        let rows = values.len().checked_div(columns).unwrap_or(0).max(1);
        Error::check_length("input matrix", rows * columns.max(1), values.len())?;
        Ok(Tensor::from_data(TensorData::new(values, [rows, columns]), (&self.device, DType::F32)))
    }

    /// Some of the weights, as a tensor.
    pub fn weights(&mut self, range: &Range<usize>) -> Result<Tensor<1>> {
        let data = TensorData::new(Layout::part(self.weights, range)?.to_vec(), [range.len()]);
        let tensor = Tensor::from_data(data, (&self.device, DType::F32));
        let Some(leaves) = &mut self.leaves else { return Ok(tensor) };
        let tensor = tensor.require_grad();
        leaves.push((range.clone(), tensor.clone()));
        Ok(tensor)
    }

    /// The gradient of a scalar `loss`, with one value for each weight.
    pub fn gradient(self, loss: Tensor<1>) -> Result<Vec<f32>> {
        let mut gradients = loss.backward();
        let mut flat = vec![0.0; self.weights.len()];
        for (range, leaf) in self.leaves.into_iter().flatten() {
            if let Some(gradient) = leaf.grad_remove(&mut gradients) {
                add_scaled(&mut flat[range], 1.0, &read(gradient)?);
            }
        }
        Ok(flat)
    }

    /// The gradient of a loss that was differentiated by hand: each output comes with the loss's
    /// gradient with respect to it.
    pub fn pull_back<const N: usize>(self, outputs: [(Tensor<2>, Vec<f32>); N]) -> Result<Vec<f32>> {
        const { assert!(N > 0, "a loss needs at least one output") };
        for (output, gradient) in &outputs {
            Error::check_length("output gradient", output.dims().iter().product(), gradient.len())?;
        }
        let loss = seed_gradients(outputs).or_else(|outputs| {
            let terms = outputs
                .map(|(output, gradient)| Ok((self.input(gradient, output.dims()[1])? * output).sum()));
            Ok::<_, Error>(Tensor::cat(terms.into_iter().collect::<Result<_>>()?, 0).sum())
        })?;
        self.gradient(loss)
    }
}

/// A tensor's values, in row-major order.
pub fn read<const RANK: usize>(tensor: Tensor<RANK>) -> Result<Vec<f32>> {
    tensor.try_into_data().map_err(Error::other)?.try_into_vec().map_err(Error::other)
}
