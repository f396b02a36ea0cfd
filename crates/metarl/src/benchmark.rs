use std::fmt;
use std::str::FromStr;

use metarl_core::names::{UnknownName, find};
use metarl_core::{Spec, TaskDistribution};
use metarl_envs_control::PointGoal;
use metarl_envs_metaworld::{self as metaworld, Suite};
use serde::{Deserialize, Serialize};

use crate::Result;

const POINT_GOAL: &str = "point-goal";

/// A task family, by name: `point-goal`, `ML1:door-close-v3`, `ML10` and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Benchmark {
    /// The small family of [`PointGoal`].
    PointGoal,
    /// One of Meta-World's.
    MetaWorld(metaworld::Benchmark),
}

impl Benchmark {
    /// Every benchmark.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::PointGoal].into_iter().chain(metaworld::Benchmark::all().map(Self::MetaWorld))
    }

    /// The sizes of its environments.
    pub fn spec(self) -> Spec {
        match self {
            Self::PointGoal => PointGoal::new(0).spec(),
            Self::MetaWorld(_) => metaworld::SPEC,
        }
    }

    pub(crate) fn has_one_problem(self) -> bool {
        matches!(
            self,
            Self::PointGoal | Self::MetaWorld(metaworld::Benchmark::Ml1(_) | metaworld::Benchmark::Mt1(_))
        )
    }

    /// Its tasks, whose variations `seed` alone picks.
    pub fn family(self, seed: u64) -> Result<Box<dyn TaskDistribution>> {
        Ok(match self {
            Self::PointGoal => Box::new(PointGoal::new(seed)),
            Self::MetaWorld(benchmark) => {
                Box::new(Suite::new(benchmark, seed).map_err(metarl_core::Error::from)?)
            }
        })
    }
}

impl fmt::Display for Benchmark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PointGoal => formatter.pad(POINT_GOAL),
            Self::MetaWorld(benchmark) => benchmark.fmt(formatter),
        }
    }
}

impl FromStr for Benchmark {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let among_all =
            |_| find("benchmark", name, Self::all().map(|benchmark| (benchmark.to_string(), benchmark)));
        name.parse().map(Self::MetaWorld).or_else(among_all)
    }
}

impl From<Benchmark> for String {
    fn from(benchmark: Benchmark) -> Self {
        benchmark.to_string()
    }
}

impl TryFrom<String> for Benchmark {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        name.parse()
    }
}
