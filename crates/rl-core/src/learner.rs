use crate::{Error, Policy, PolicyWeights, Result, Rng, Spec, Trajectory};

/// One number for each step of a trajectory, which a learner trains on.
///
/// The two kinds are separate types, so a signal composes only with learners that understand it.
pub trait Feedback: From<Vec<f32>> + AsRef<[f32]> + Send + 'static {
    /// Whether the numbers already are advantages, so that a learner needs no critic.
    const IS_ADVANTAGE: bool;
}

macro_rules! feedback {
    ($(#[$doc:meta])* $name:ident, is_advantage: $is_advantage:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub struct $name(pub Vec<f32>);

        impl Feedback for $name {
            const IS_ADVANTAGE: bool = $is_advantage;
        }

        impl From<Vec<f32>> for $name {
            fn from(values: Vec<f32>) -> Self {
                Self(values)
            }
        }

        impl AsRef<[f32]> for $name {
            fn as_ref(&self) -> &[f32] {
                &self.0
            }
        }
    };
}

feedback! {
    /// What each step earned. A learner maximises their discounted sum.
    Rewards, is_advantage: false
}

feedback! {
    /// How much better each action was than the acting policy's average. Valid for that policy only.
    Advantages, is_advantage: true
}

/// An algorithm that improves a policy from experience and feedback `F`.
pub trait Learner<F: Feedback = Rewards>: Send {
    /// The policy as it is now. Later updates do not change the returned copy.
    fn policy(&self) -> Result<Box<dyn Policy>>;

    /// Learns from steps that the current policy took, with one value of `feedback` for each.
    fn update(&mut self, trajectory: &Trajectory, feedback: &F, rng: &mut Rng) -> Result<()>;

    /// The policy's weights, if it is of the kind that [`PolicyWeights`] describes.
    fn weights(&self) -> Option<PolicyWeights> {
        None
    }

    /// Takes over a policy, such as a meta-learned start.
    fn set_weights(&mut self, _weights: &PolicyWeights) -> Result<()> {
        Err(Error::setting(
            "learner",
            "cannot start from a given policy: use `ppo`, `trpo`, `vpg` or `rebel`",
        ))
    }
}

/// Makes a fresh learner for each lifetime.
pub trait LearnerFactory<F: Feedback = Rewards>: Send + Sync {
    /// A learner that knows nothing yet. All randomness comes from `rng`.
    fn build(&self, spec: &Spec, rng: &mut Rng) -> Result<Box<dyn Learner<F>>>;
}

/// The source of a learner's feedback during one lifetime. It may remember earlier batches.
///
/// A signal sees a [`Trajectory`] and never an [`Outcome`](crate::Outcome), so it cannot read a shaped
/// reward that the lifetime is not meant to see.
pub trait Signal<F: Feedback = Rewards>: Send {
    /// The feedback for the lifetime's next batch of steps.
    fn emit(&mut self, trajectory: &Trajectory, rng: &mut Rng) -> Result<F>;
}

/// The signal that passes on the trajectory's own reward, sparse or shaped.
#[derive(Debug, Clone, Copy, Default)]
pub struct VisibleReward;

impl Signal for VisibleReward {
    fn emit(&mut self, trajectory: &Trajectory, _: &mut Rng) -> Result<Rewards> {
        Ok(Rewards(trajectory.rewards().to_vec()))
    }
}
