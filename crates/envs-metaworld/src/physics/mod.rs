//! Everything that touches MuJoCo. Nothing here knows about problems or rewards.

#![expect(unsafe_code, reason = "MuJoCo is a C library")]

#[cfg(feature = "render")]
mod camera;
mod collision;
mod model;
mod scene;
mod simulation;

#[cfg(feature = "render")]
pub(crate) use camera::{Camera, FullModel};
pub(crate) use model::{Frame, ModelResult};
pub(crate) use scene::{Anchor, Pruning, Scene};
pub use simulation::Motion;
pub(crate) use simulation::Simulation;
