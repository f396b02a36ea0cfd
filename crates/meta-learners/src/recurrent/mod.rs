//! The recurrent network and the recurrent PPO that the learned signals and RL² share.

mod baseline;
mod chunks;
mod network;
mod ppo;
mod session;

pub use network::AgentSettings;
pub(crate) use network::{Interface, Network};
pub(crate) use ppo::RecurrentPpo;
pub use ppo::RecurrentPpoSettings;
pub(crate) use session::{Record, Session};
