use metarl_core::{
    Advantages, Error, Feedback, Learner, LearnerFactory, Result, Rewards, Rng, Spec, named_enum,
};
use serde::{Deserialize, Serialize};

use crate::{Ppo, PpoSettings, Rebel, RebelSettings, Sac, SacSettings, Trpo, TrpoSettings, Vpg, VpgSettings};

named_enum! {
    /// The learners of this crate, by name.
    pub enum Algorithm as "learner" {
        /// [`Ppo`]
        Ppo = "ppo",
        /// [`Trpo`]
        Trpo = "trpo",
        /// [`Vpg`]
        Vpg = "vpg",
        /// [`Rebel`]
        Rebel = "rebel",
        /// [`Sac`]
        Sac = "sac",
    }
}

/// A learner chosen at run time, with its settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "learner", rename_all = "lowercase")]
pub enum LearnerSettings {
    /// [`Ppo`]
    Ppo(PpoSettings),
    /// [`Trpo`]
    Trpo(TrpoSettings),
    /// [`Vpg`]
    Vpg(VpgSettings),
    /// [`Rebel`]
    Rebel(RebelSettings),
    /// [`Sac`], which learns from rewards only.
    Sac(SacSettings),
}

impl LearnerSettings {
    /// Which learner this is.
    pub fn algorithm(&self) -> Algorithm {
        match self {
            Self::Ppo(_) => Algorithm::Ppo,
            Self::Trpo(_) => Algorithm::Trpo,
            Self::Vpg(_) => Algorithm::Vpg,
            Self::Rebel(_) => Algorithm::Rebel,
            Self::Sac(_) => Algorithm::Sac,
        }
    }

    /// The hidden layers of its policy.
    pub fn hidden(&self) -> &[usize] {
        match self {
            Self::Ppo(PpoSettings { hidden, .. })
            | Self::Trpo(TrpoSettings { hidden, .. })
            | Self::Vpg(VpgSettings { hidden, .. })
            | Self::Rebel(RebelSettings { hidden, .. })
            | Self::Sac(SacSettings { hidden, .. }) => hidden,
        }
    }

    /// Whether it adapts too little of its policy to learn anything from random weights.
    pub fn needs_start(&self) -> bool {
        matches!(self, Self::Rebel(settings) if settings.offset_inputs > 0)
    }

    /// Checks that every setting is in range, and that the learner understands feedback `F`.
    pub fn check<F: Feedback>(&self) -> Result<()> {
        match self {
            Self::Ppo(settings) => settings.check(),
            Self::Trpo(settings) => settings.check(),
            Self::Vpg(settings) => settings.check(),
            Self::Rebel(settings) => settings.check(),
            Self::Sac(_) if F::IS_ADVANTAGE => Err(advantages_into_sac()),
            Self::Sac(settings) => settings.check(),
        }
    }

    /// Checks that the settings suit environments of this `spec`.
    pub fn check_fit(&self, spec: &Spec) -> Result<()> {
        if let Self::Rebel(settings) = self { settings.check_fit(spec) } else { Ok(()) }
    }

    fn build_on_policy<F: Feedback>(&self, spec: &Spec, rng: &mut Rng) -> Result<Box<dyn Learner<F>>> {
        Ok(match self.clone() {
            Self::Ppo(settings) => Box::new(Ppo::new(settings, spec, rng)?),
            Self::Trpo(settings) => Box::new(Trpo::new(settings, spec, rng)?),
            Self::Vpg(settings) => Box::new(Vpg::new(settings, spec, rng)?),
            Self::Rebel(settings) => Box::new(Rebel::new(settings, spec, rng)?),
            Self::Sac(_) => return Err(advantages_into_sac()),
        })
    }
}

fn advantages_into_sac() -> Error {
    let reason = "cannot be `sac` here: SAC replays old steps and needs their rewards, but an advantage holds \
                  only for the policy that acted. Use another learner, or a signal that gives rewards";
    Error::setting("learner", reason)
}

impl LearnerFactory<Rewards> for LearnerSettings {
    fn build(&self, spec: &Spec, rng: &mut Rng) -> Result<Box<dyn Learner>> {
        match self {
            Self::Sac(settings) => Ok(Box::new(Sac::new(settings.clone(), spec, rng)?)),
            _ => self.build_on_policy(spec, rng),
        }
    }
}

impl LearnerFactory<Advantages> for LearnerSettings {
    fn build(&self, spec: &Spec, rng: &mut Rng) -> Result<Box<dyn Learner<Advantages>>> {
        self.build_on_policy(spec, rng)
    }
}
