//! Small neural networks for reinforcement learning, on [Burn](https://burn.dev).
//!
//! A model's weights are one flat `[f32]`, described by a [`Layout`]. On a [`Tape`], an [`Mlp`] or an
//! [`Lstm`] is a single Burn operation, backed on the CPU by kernels that use the widest vectors
//! present. For acting, a network is frozen and runs the same kernels with no tensors.
//!
//! ```
//! use metarl_core::Seed;
//! use metarl_nn::{Activation, Adam, Device, Layout, Mlp, Output, Tape};
//!
//! let mut layout = Layout::default();
//! let mlp = Mlp::new(&mut layout, "square", 1, (&[16], Activation::Tanh), Output::value())?;
//! let mut weights = layout.initialise(&mut Seed(0).rng());
//! let mut adam = Adam::new(weights.len(), 0.02, f32::INFINITY);
//! for _ in 0..500 {
//!     let mut tape = Tape::new(Device::Cpu, &weights)?;
//!     let x = tape.input([-1.0, -0.5, 0.0, 0.5, 1.0], 1)?;
//!     let error = mlp.forward(&mut tape, x.clone())? - x.square();
//!     let gradient = tape.gradient(error.square().mean())?;
//!     adam.step(&mut weights, &gradient)?;
//! }
//! assert!((mlp.freeze(&weights)?.forward(&[0.5])?[0] - 0.25).abs() < 0.05);
//! # Ok::<(), metarl_core::Error>(())
//! ```

mod adam;
mod device;
mod gaussian;
#[cfg(feature = "wgpu")]
mod gpu;
mod kernels;
mod layer;
mod layout;
mod lstm;
mod mlp;
mod operation;
mod tape;
#[doc(hidden)]
pub mod testing;
pub mod vector;

pub use adam::Adam;
pub use burn::tensor::Tensor;
pub use device::Device;
pub use gaussian::{Gaussian, GaussianTensors, Gaussians};
pub use layer::Activation;
pub use layout::{Entry, Layout, Start};
pub use lstm::{FrozenLstm, Lstm, LstmState};
pub use mlp::{FrozenMlp, MAX_WIDTH, Mlp, Output, check_hidden};
pub use tape::{Tape, read};
