//! Registers the GPU's LSTM kernels with Burn's autodiff, as one operation on (sums, recurrent matrix).

mod kernels;

use std::any::Any;

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::NoCheckpointing};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Wgpu};
use burn::tensor::{DType, Tensor};
use burn_cubecl::cubecl::{CubeCount, CubeDim, client::Client, prelude::TensorArg};
use burn_cubecl::{kernel::into_contiguous, tensor::CubeTensor};

type Tracked = Autodiff<Wgpu>;

/// The recurrence of an LSTM, on a GPU that can run it in one launch.
#[derive(Clone)]
pub(crate) struct Recurrence {
    client: Client,
    sequences: usize,
    units: usize,
}

impl Recurrence {
    /// `None` unless `state`, with a row for each sequence, is on a GPU and within its limits.
    pub(crate) fn of(state: &Tensor<2>) -> Option<Self> {
        let (client, [sequences, units]) = (buffer(&state.clone().inner())?.client, state.dims());
        let hardware = &client.properties().hardware;
        let fits = kernels::SHARED_PER_UNIT * units * size_of::<f32>() <= hardware.max_shared_memory_size
            && sequences <= hardware.max_cube_count.0 as usize;
        fits.then_some(Self { client, sequences, units })
    }

    /// Every step's output, on the tape, and the last memory. `sums` is what inputs and biases add to the gates.
    pub(crate) fn scan(self, sums: Tensor<2>, matrix: Tensor<2>, state: [Tensor<2>; 2]) -> [Tensor<2>; 2] {
        let parents = [&sums, &matrix]
            .map(|tensor| tensor.clone().try_into_primitive::<Tracked>().expect("operands are on the tape"));
        let (sums, matrix) = (sums.inner(), matrix.inner());
        let rows = sums.dims()[0];
        let blank = |columns| Tensor::empty([rows, columns], (&sums.device(), DType::F32));
        let [outputs, memories] = state.map(|first| Tensor::cat(vec![first.inner(), blank(self.units)], 0));
        let gates = blank(4 * self.units);
        let [a, b, c, d, e] = [&sums, &matrix, &gates, &outputs, &memories].map(argument);
        kernels::forward::launch(&self.client, self.cubes(), self.threads(), a, b, c, d, e, self.units);

        let (new_outputs, last_memory) =
            (outputs.clone().slice(self.sequences..), memories.clone().slice(rows..));
        let node = Node { recurrence: self, matrix, gates, earlier_outputs: outputs.slice(..rows), memories };
        let prepared = node.prepare::<NoCheckpointing>(parents.each_ref().map(|parent| parent.node()));
        [
            Tensor::from_primitive::<Tracked>(prepared.compute_bound().stateless(primitive(new_outputs))),
            last_memory,
        ]
    }

    fn cubes(&self) -> CubeCount {
        CubeCount::new_1d(self.sequences as u32)
    }

    /// One for each gate, as far as the GPU allows.
    fn threads(&self) -> CubeDim {
        let hardware = &self.client.properties().hardware;
        CubeDim::new_1d((4 * self.units as u32).min(hardware.max_units_per_cube).min(hardware.max_cube_dim.0))
    }
}

struct Node {
    recurrence: Recurrence,
    matrix: Tensor<2>,
    gates: Tensor<2>,
    earlier_outputs: Tensor<2>,
    memories: Tensor<2>,
}

impl std::fmt::Debug for Node {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Recurrence")
    }
}

impl Backward<Wgpu, 2> for Node {
    type State = ();

    fn backward(self, ops: Ops<(), 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let Self { recurrence, matrix, gates, earlier_outputs, memories } = self;
        let Recurrence { ref client, sequences, units } = recurrence;
        let output_gradient = Tensor::from_primitive::<Wgpu>(gradients.consume::<Wgpu>(&ops.node));
        let carried = Tensor::zeros([sequences, units], (&gates.device(), DType::F32));
        let [a, b, c, d, e] =
            [&output_gradient, &matrix.transpose(), &memories, &gates, &carried].map(argument);
        kernels::backward::launch(client, recurrence.cubes(), recurrence.threads(), a, b, c, d, e, units);

        let results = [gates.clone(), earlier_outputs.transpose().matmul(gates)];
        for (parent, gradient) in ops.parents.into_iter().zip(results) {
            if let Some(parent) = parent {
                gradients.register::<Wgpu>(parent.id, primitive(gradient));
            }
        }
    }
}

/// `None` on another back end, and when some other crate turns on Burn's `fusion`, which hides the buffers.
fn buffer(tensor: &Tensor<2>) -> Option<CubeTensor> {
    let primitive = tensor.clone().try_into_primitive::<Wgpu>().ok()?;
    (&primitive as &dyn Any).downcast_ref().cloned()
}

/// A kernel writes in place only to new tensors, which are contiguous already and so are not copied.
fn argument(tensor: &Tensor<2>) -> TensorArg {
    into_contiguous(buffer(tensor).expect("operands are on the state's GPU")).into_tensor_arg()
}

fn primitive(tensor: Tensor<2>) -> FloatTensor<Wgpu> {
    tensor.try_into_primitive::<Wgpu>().expect("operands are on the state's GPU")
}
