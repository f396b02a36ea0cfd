//! Small control environments that need no physics engine.

mod clock;
mod gym_pendulum;
mod point_goal;

pub use gym_pendulum::GymPendulum;
pub use point_goal::PointGoal;
