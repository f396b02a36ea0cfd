//! Registers a CPU kernel with Burn's autodiff, as one operation on (weights, inputs).

use std::fmt;

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::NoCheckpointing};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Flex, TensorMetadata};
use burn::tensor::{DType, Tensor, TensorData};

type Tracked = Autodiff<Flex>;

/// What a kernel's backward function is given. It fills the gradients that are `Some`.
pub(crate) struct BackwardPass<'a> {
    pub(crate) weights: &'a [f32],
    pub(crate) inputs: &'a [f32],
    pub(crate) outputs: &'a [f32],
    pub(crate) output_gradient: &'a [f32],
    /// Starts as zeros.
    pub(crate) weight_gradient: Option<&'a mut [f32]>,
    /// Starts empty.
    pub(crate) input_gradient: Option<&'a mut Vec<f32>>,
}

/// The arguments of an operation, on the back end that has kernels.
pub(crate) struct Operands {
    tracked: [FloatTensor<Tracked>; 2],
    values: [FlexTensor; 2],
}

impl Operands {
    /// `None` unless both are `f32` tensors on the flex autodiff device.
    pub(crate) fn on_cpu(weights: &Tensor<1>, inputs: &Tensor<2>) -> Option<Self> {
        let weights = weights.clone().try_into_primitive::<Tracked>().ok()?;
        let tracked = [weights, inputs.clone().try_into_primitive::<Tracked>().ok()?];
        let values = tracked.each_ref().map(|tensor| tensor.primitive().to_contiguous());
        values.iter().all(|tensor| tensor.dtype() == DType::F32).then_some(Self { tracked, values })
    }

    /// The weights and the inputs.
    pub(crate) fn values(&self) -> [&[f32]; 2] {
        self.values.each_ref().map(contents)
    }

    /// Puts a kernel's `outputs` on the tape, with the function that backpropagates through it.
    pub(crate) fn record(
        self,
        outputs: Vec<f32>,
        columns: usize,
        backward: impl FnOnce(BackwardPass<'_>) + Send + 'static,
    ) -> Tensor<2> {
        let shape = [outputs.len() / columns, columns];
        let outputs = FlexTensor::from_data(TensorData::new(outputs, shape));
        let node = Node { arguments: self.values, outputs: outputs.clone(), backward: Box::new(backward) };
        let parents = self.tracked.each_ref().map(|tensor| tensor.node());
        Tensor::from_primitive::<Tracked>(
            node.prepare::<NoCheckpointing>(parents).compute_bound().stateless(outputs),
        )
    }
}

struct Node {
    arguments: [FlexTensor; 2],
    outputs: FlexTensor,
    backward: Box<dyn FnOnce(BackwardPass<'_>) + Send>,
}

impl fmt::Debug for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Kernel")
    }
}

impl Backward<Flex, 2> for Node {
    type State = ();

    fn backward(self, ops: Ops<(), 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let output_gradient = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let [weights, inputs] = self.arguments.each_ref().map(contents);
        let mut weight_gradient = ops.parents[0].as_ref().map(|_| vec![0.0; weights.len()]);
        let mut input_gradient = ops.parents[1].as_ref().map(|_| Vec::with_capacity(inputs.len()));
        (self.backward)(BackwardPass {
            weights,
            inputs,
            outputs: contents(&self.outputs),
            output_gradient: contents(&output_gradient),
            weight_gradient: weight_gradient.as_deref_mut(),
            input_gradient: input_gradient.as_mut(),
        });
        let results = [weight_gradient, input_gradient].into_iter().zip(&self.arguments);
        for (parent, (gradient, argument)) in ops.parents.iter().zip(results) {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                let gradient = FlexTensor::from_data(TensorData::new(gradient, argument.shape()));
                gradients.register::<Flex>(parent.id, gradient);
            }
        }
    }
}

/// A scalar whose backward pass hands each output its given gradient, at the cost of one operation.
/// Gives the arguments back on any other device.
pub(crate) fn seed_gradients<const N: usize>(
    outputs: [(Tensor<2>, Vec<f32>); N],
) -> Result<Tensor<1>, [(Tensor<2>, Vec<f32>); N]> {
    let tracked: Option<Vec<_>> =
        outputs.iter().map(|(output, _)| output.clone().try_into_primitive::<Tracked>().ok()).collect();
    let Some(tracked) = tracked else { return Err(outputs) };
    let seeds = Seeds(
        outputs.map(|(output, gradient)| FlexTensor::from_data(TensorData::new(gradient, output.dims()))),
    );
    let prepared = seeds.prepare::<NoCheckpointing>(std::array::from_fn(|index| tracked[index].node()));
    Ok(Tensor::from_primitive::<Tracked>(
        prepared.compute_bound().stateless(FlexTensor::zeros([1].into(), DType::F32)),
    ))
}

#[derive(Debug)]
struct Seeds<const N: usize>([FlexTensor; N]);

impl<const N: usize> Backward<Flex, N> for Seeds<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        for (parent, gradient) in ops.parents.into_iter().zip(self.0) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(parent.id, gradient);
            }
        }
    }
}

fn contents(tensor: &FlexTensor) -> &[f32] {
    tensor.as_slice().expect("kernels keep only contiguous f32 tensors")
}
