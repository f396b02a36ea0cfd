//! Small control environments that need no physics engine.
//!
//! [`Pendulum`], [`CartPole`], [`MountainCar`] and [`Rotorcraft`] are [`System`]s: equations of motion with
//! a goal. A [`Simulation`] makes any system an environment, yours included. [`GymPendulum`] and the
//! [`PointGoal`] family are for model-free learners.
//!
//! ```
//! use metarl_core::{Environment, Seed};
//! use metarl_envs_control::{CartPole, Simulation};
//!
//! let mut environment = Simulation::new(CartPole::with_pole_mass(2.0)?);
//! let mut observation = [0.0; 4];
//! environment.reset(&mut Seed(0).rng(), &mut observation)?;
//! let step = environment.step(&[1.0], &mut observation)?;
//! assert!(observation[1] > 0.0 && step.end.is_none());
//! # Ok::<(), metarl_core::Error>(())
//! ```

mod cart_pole;
mod clock;
mod gym_pendulum;
mod mountain_car;
mod pendulum;
mod point_goal;
mod rotorcraft;
mod simulation;
mod system;

pub use cart_pole::CartPole;
pub use gym_pendulum::GymPendulum;
pub use mountain_car::MountainCar;
pub use pendulum::Pendulum;
pub use point_goal::PointGoal;
pub use rotorcraft::Rotorcraft;
pub use simulation::Simulation;
pub use system::{Protocol, System};
