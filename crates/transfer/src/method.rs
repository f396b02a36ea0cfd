use std::fmt;
use std::str::FromStr;

use metarl_core::names::find;
use metarl_pilco::{Pilco, Plan};
use serde::{Deserialize, Serialize};

use crate::strategies::{Auto, HyperparameterTransfer, NoTransfer, PolicyTransfer, Qtl, TupleTransfer};
use crate::{Error, Filter, Result, Sources, Strategy};

/// Any of the built-in strategies. It parses from its name and displays as it, and the default is `auto`.
///
/// ```
/// let method: metarl_transfer::Method = "Lazaric+SST".parse()?;
/// assert_eq!(method.to_string(), "lazaric+sst");
/// # Ok::<(), metarl_transfer::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// `none`
    None(NoTransfer),
    /// `hyperparameters`
    Hyperparameters(HyperparameterTransfer),
    /// `policy`
    Policy(PolicyTransfer),
    /// `qtl:GAMMA` and `qtl-bayes`
    Qtl(Qtl),
    /// `all`, `simple` and `lazaric`, each alone or with `+sst`
    Tuples(TupleTransfer),
    /// `auto`
    Auto(Auto),
}

impl Method {
    /// Every method, with `qtl:0.9` standing for all forgetting factors.
    pub fn all() -> Vec<Self> {
        let mut all = vec![
            Self::None(NoTransfer),
            Self::Hyperparameters(HyperparameterTransfer),
            Self::Policy(PolicyTransfer),
            Self::Qtl(Qtl::default()),
            Self::Qtl(Qtl::bayesian()),
        ];
        for synthesis in [false, true] {
            let with = |&filter| Self::Tuples(TupleTransfer { filter, synthesis, total: None });
            all.extend(Filter::ALL.iter().map(with));
        }
        all.push(Self::default());
        all
    }

    fn strategy(&mut self) -> &mut dyn Strategy {
        match self {
            Self::None(strategy) => strategy,
            Self::Hyperparameters(strategy) => strategy,
            Self::Policy(strategy) => strategy,
            Self::Qtl(strategy) => strategy,
            Self::Tuples(strategy) => strategy,
            Self::Auto(strategy) => strategy,
        }
    }
}

impl Default for Method {
    fn default() -> Self {
        Self::Auto(Auto::default())
    }
}

impl Strategy for Method {
    fn begin(&mut self, run: &mut Pilco, sources: &Sources) -> Result<()> {
        self.strategy().begin(run, sources)
    }

    fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
        self.strategy().improve(run, sources)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = match self {
            Self::None(_) => "none",
            Self::Hyperparameters(_) => "hyperparameters",
            Self::Policy(_) => "policy",
            Self::Qtl(qtl) => &qtl.factor().map_or("qtl-bayes".into(), |factor| format!("qtl:{factor}")),
            Self::Tuples(TupleTransfer { filter, synthesis: false, .. }) => filter.name(),
            Self::Tuples(TupleTransfer { filter, synthesis: true, .. }) => &format!("{filter}+sst"),
            Self::Auto(_) => "auto",
        };
        formatter.pad(name)
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if let Some(text) = name.trim().to_lowercase().strip_prefix("qtl:") {
            let reason = format!("must be a number, as in `qtl:0.9`, but is `{text}`");
            let factor =
                text.parse().map_err(|_| metarl_core::Error::setting("forgetting factor", reason))?;
            return Ok(Self::Qtl(Qtl::forgetting(factor)?));
        }
        Ok(find("method", name, Self::all().into_iter().map(|method| (method.to_string(), method)))?)
    }
}
