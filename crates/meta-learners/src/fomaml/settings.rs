use metarl_core::{Result, check};
use metarl_nn::check_hidden;
use metarl_policy_gradient::TrustRegion;
use serde::{Deserialize, Serialize};

/// The policy of [`Fomaml`](crate::Fomaml), and how it adapts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FomamlInner {
    /// The hidden layers of the network that gives the mean.
    pub hidden: Vec<usize>,
    /// The hidden layers of the network that gives one log-std for all action dimensions.
    pub spread_hidden: Vec<usize>,
    /// α: the size of the plain gradient step after each batch.
    pub learning_rate: f32,
    /// γ, for adaptation and for the outer step.
    pub discount: f32,
    /// Whether to skip the step after a batch with no positive reward, which says nothing of the task.
    pub skip_failures: bool,
}

impl Default for FomamlInner {
    fn default() -> Self {
        Self {
            hidden: vec![64, 64],
            spread_hidden: vec![64],
            learning_rate: 0.05,
            discount: 0.99,
            skip_failures: true,
        }
    }
}

/// The outer step of [`Fomaml`](crate::Fomaml). It has no learning rate: the trust region sizes it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FomamlOuter {
    /// See [`TrustRegion::max_kl`].
    pub max_kl: f32,
    /// See [`TrustRegion::damping`].
    pub damping: f32,
    /// See [`TrustRegion::first_trial`].
    pub first_trial: f32,
}

impl Default for FomamlOuter {
    fn default() -> Self {
        Self { max_kl: 0.004, damping: 0.04, first_trial: 1.0 }
    }
}

/// The settings of [`Fomaml`](crate::Fomaml).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FomamlSettings {
    /// The policy, and how it adapts.
    pub inner: FomamlInner,
    /// How its initial weights are updated.
    pub outer: FomamlOuter,
}

impl FomamlSettings {
    /// Checks that every setting is in range.
    pub fn check(&self) -> Result<()> {
        check_hidden("inner.hidden", &self.inner.hidden)?;
        check_hidden("inner.spread_hidden", &self.inner.spread_hidden)?;
        check::positive("inner.learning_rate", self.inner.learning_rate)?;
        check::fraction("inner.discount", self.inner.discount)?;
        check::section("outer", self.region().check())
    }

    pub(super) fn region(&self) -> TrustRegion {
        let FomamlOuter { max_kl, damping, first_trial } = self.outer;
        TrustRegion { max_kl, damping, first_trial }
    }
}
