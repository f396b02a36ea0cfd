use std::fmt;
use std::path::Path;

use metarl_core::check::require;
use metarl_pilco::gaussian_process::{Data, GaussianProcess};
use metarl_pilco::storage::Version;
use metarl_pilco::{Controller, Pilco, Problem, Settings};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require_same;
use crate::transitions::shift;

/// What was learned on one system: its transitions, a model of them, and perhaps a controller.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    version: Version<1>,
    variables: Variables,
    model: GaussianProcess,
    controller: Option<Controller>,
    prior: f64,
}

/// What gives the columns of a transition their meaning.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Variables {
    state_size: usize,
    action_size: usize,
    angles: Vec<usize>,
    model_inputs: Vec<usize>,
}

impl Variables {
    fn of(problem: &Problem) -> Self {
        Self {
            state_size: problem.state_size(),
            action_size: problem.max_action.len(),
            angles: problem.angles.clone(),
            model_inputs: problem.model_inputs.clone(),
        }
    }
}

impl fmt::Display for Variables {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { state_size, action_size, angles, model_inputs } = self;
        write!(
            formatter,
            "states of size {state_size} and actions of size {action_size} \
             (angles {angles:?}, model inputs {model_inputs:?})"
        )
    }
}

impl Source {
    /// The knowledge of a run. The model is fitted again, since a run's own has not seen its last episode.
    pub fn new(run: &Pilco) -> Result<Self> {
        Ok(Self {
            version: Version,
            variables: Variables::of(run.problem()),
            model: run.clone().fit_model(run.data()?, None)?.clone(),
            controller: run.controller().cloned(),
            prior: 1.0,
        })
    }

    /// The knowledge of a run that [`Pilco::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&Pilco::load(path)?)
    }

    /// Sets its weight among several sources before any evidence. The default is 1.
    pub fn with_prior(self, prior: f64) -> Result<Self> {
        require(prior.is_normal() && prior > 0.0, "prior", format_args!("must be positive, but is {prior}"))?;
        Ok(Self { prior, ..self })
    }

    /// Its weight among several sources before any evidence.
    pub fn prior(&self) -> f64 {
        self.prior
    }

    /// Its transitions, laid out as in [`Pilco::data`].
    pub fn data(&self) -> &Data {
        self.model.data()
    }

    /// The model of its transitions.
    pub fn model(&self) -> &GaussianProcess {
        &self.model
    }

    /// Its controller, if it has one that can act on `problem`.
    pub fn controller_for(&self, problem: &Problem) -> Option<&Controller> {
        self.controller.as_ref().filter(|controller| *controller.interface() == problem.interface())
    }

    /// A model of how the `target`'s transitions differ from what this source predicts for them.
    pub fn difference(&self, target: &Data, settings: &Settings) -> Result<GaussianProcess> {
        Ok(settings.fit_model(self.residuals(target)?, None, None)?)
    }

    pub(crate) fn residuals(&self, target: &Data) -> Result<Data> {
        self.check_columns(target)?;
        shift(target, -1.0, self.model.posterior())
    }

    pub(crate) fn check_suits(&self, problem: &Problem) -> Result<()> {
        require_same(&self.variables, &Variables::of(problem))
    }

    pub(crate) fn check_columns(&self, target: &Data) -> Result<()> {
        let columns =
            |data: &Data| format!("{} inputs and {} outputs", data.inputs().ncols(), data.targets().ncols());
        require_same(columns(self.data()), columns(target))
    }
}
