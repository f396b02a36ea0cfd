use metarl_core::check::require;
use metarl_pilco::gaussian_process::{Data, Hyperparameters};
use serde::{Deserialize, Serialize};

use crate::blend::blend;
use crate::{Compliance, Error, Result, Source};

/// One or more sources, and the measure that weighs them against each other. It derefs to a slice.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Sources {
    members: Vec<Source>,
    compliance: Compliance,
}

#[derive(Deserialize)]
struct Unchecked {
    members: Vec<Source>,
    compliance: Compliance,
}

impl TryFrom<Unchecked> for Sources {
    type Error = Error;

    fn try_from(Unchecked { members, compliance }: Unchecked) -> Result<Self> {
        Self::new(members, compliance)
    }
}

impl From<Source> for Sources {
    fn from(source: Source) -> Self {
        Self { members: vec![source], compliance: Compliance::Model }
    }
}

impl std::ops::Deref for Sources {
    type Target = [Source];

    fn deref(&self) -> &[Source] {
        &self.members
    }
}

impl Sources {
    /// Several sources, weighted by `compliance`. [`Compliance::Model`] tells them apart best.
    pub fn new(members: Vec<Source>, compliance: Compliance) -> Result<Self> {
        require(!members.is_empty(), "sources", "must hold at least one source")?;
        Ok(Self { members, compliance })
    }

    /// Each source's prior times its compliance with the `target`'s transitions, scaled to a sum of 1.
    pub fn weights(&self, target: &Data) -> Result<Vec<f64>> {
        // With this floor, the priors decide among sources that do not comply at all.
        let floor = f64::MIN_POSITIVE.sqrt();
        let highest_prior = self.iter().map(Source::prior).fold(0.0, f64::max);
        let weigh = |source: &Source| {
            Ok(source.prior() / highest_prior * self.compliance.measure(source, target)?.max(floor))
        };
        let weights: Vec<f64> = self.iter().map(weigh).collect::<Result<_>>()?;
        let total: f64 = weights.iter().sum();
        Ok(weights.iter().map(|weight| weight / total).collect())
    }

    /// The [weighted](Self::weights) mean of the sources' log hyperparameters.
    pub fn hyperparameters(&self, target: &Data) -> Result<Vec<Hyperparameters>> {
        let (mut mean, mut total) = (self[0].model().hyperparameters().to_vec(), 0.0);
        for (source, weight) in self.iter().zip(self.weights(target)?).filter(|(_, weight)| *weight > 0.0) {
            total += weight;
            mean = blend(weight / total, source.model().hyperparameters(), &mean);
        }
        Ok(mean)
    }

    /// The [weighted](Self::weights) mean of the sources' numbers of transitions, rounded.
    pub fn points(&self, target: &Data) -> Result<usize> {
        let weighted = self.iter().zip(self.weights(target)?);
        Ok(weighted.map(|(source, weight)| weight * source.data().points() as f64).sum::<f64>().round()
            as usize)
    }
}
