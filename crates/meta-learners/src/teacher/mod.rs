//! A signal that comes from a *teacher*: a policy that has practised the training tasks, and that remembers
//! where the lifetime has succeeded.

mod difficulty;
mod learner;
mod memory;
mod network;
mod ppo;
mod practice;
mod settings;
mod signal;

pub use learner::{InitAndSignal, TeacherLearner};
pub use settings::{PracticeSettings, TeacherPpoSettings, TeacherSettings, TeacherShape};
pub(crate) use signal::TeacherSignal;
