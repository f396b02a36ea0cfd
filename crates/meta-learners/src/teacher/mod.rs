//! A signal that comes from a *teacher*: a policy that has practised the training tasks, and that remembers
//! where the lifetime has succeeded.

mod difficulty;
mod init_and_signal;
mod learner;
mod memory;
mod network;
mod ppo;
mod practice;
mod search;
mod settings;
mod signal;

pub use init_and_signal::InitAndSignal;
pub use learner::TeacherLearner;
pub use search::SearchSettings;
pub use settings::{PracticeSettings, TeacherPpoSettings, TeacherSettings, TeacherShape};
pub(crate) use signal::TeacherSignal;
