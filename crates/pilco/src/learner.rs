use std::path::Path;

use metarl_core::{Environment, Seed};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::episode::transitions;
use crate::gaussian_process::{Data, GaussianProcess, Hyperparameters, KernelModel};
use crate::storage::{self, Version};
use crate::{Controller, Episode, Error, Forecast, Plan, Planner, Problem, Result, Settings, returns};

/// One episode, beside what was expected of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// What happened.
    pub episode: Episode,
    /// The latest plan's forecast, if the controller came from one. Its entry k matches observation k + 1.
    pub forecast: Option<Forecast>,
}

/// A learning run.
///
/// [`round`](Self::round) is [`fit_model`](Self::fit_model), [`improve_on`](Self::improve_on) and
/// [`run_episode`](Self::run_episode) in turn. Call those yourself to bring in other data, hyperparameters,
/// models or controllers.
///
/// All randomness derives from the seed and the episode's number, so a run that is saved and loaded between
/// any two calls goes on bit for bit as it would have.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(into = "State", try_from = "State")]
pub struct Pilco(State);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct State {
    version: Version,
    problem: Problem,
    settings: Settings,
    seed: u64,
    trials: Vec<Trial>,
    model: Option<GaussianProcess>,
    controller: Option<Controller>,
    forecast: Option<Forecast>,
}

impl From<Pilco> for State {
    fn from(Pilco(state): Pilco) -> Self {
        state
    }
}

impl TryFrom<State> for Pilco {
    type Error = Error;

    fn try_from(state: State) -> Result<Self> {
        state.problem.check()?;
        state.settings.check()?;
        state.trials.iter().try_for_each(|trial| trial.episode.check(&state.problem))?;
        state.controller.iter().try_for_each(|controller| controller.check_suits(&state.problem))?;
        Ok(Self(state))
    }
}

impl Pilco {
    /// A run with no episodes yet.
    pub fn new(problem: Problem, settings: Settings, seed: u64) -> Result<Self> {
        let (model, controller, forecast) = (None, None, None);
        State { version: Version, problem, settings, seed, trials: Vec::new(), model, controller, forecast }
            .try_into()
    }

    /// Improves the controller if there is data, and runs one episode. Round 0 thus acts at random.
    pub fn round(&mut self, environment: &mut dyn Environment) -> Result<&Trial> {
        if self.has_data() {
            self.improve()?;
        }
        self.run_episode(environment)
    }

    /// Runs and records one episode with the controller, or with uniform random actions if there is none.
    pub fn run_episode(&mut self, environment: &mut dyn Environment) -> Result<&Trial> {
        let State { problem, seed, trials, controller, .. } = &self.0;
        let seed = Seed(*seed).named("episode").child(trials.len());
        let mut rng = seed.named("actions").rng();
        let episode = Episode::run(environment, problem, &mut seed.rng(), |observation| match controller {
            Some(controller) => controller.act(observation),
            None => Ok(problem.max_action.iter().map(|limit| limit * rng.random_range(-1.0..=1.0)).collect()),
        })?;
        Ok(self.record(episode))
    }

    /// Records an episode that was run elsewhere.
    pub fn add_episode(&mut self, episode: Episode) -> Result<&Trial> {
        episode.check(&self.0.problem)?;
        if episode.actions.is_empty() {
            return Err(Error::Episode("has no steps".into()));
        }
        Ok(self.record(episode))
    }

    /// Fits the model to all recorded transitions, and optimises the controller on it.
    pub fn improve(&mut self) -> Result<Plan> {
        let model = self.fit_model(self.data()?, None)?.posterior().clone();
        self.improve_on(&model, &[])
    }

    /// Fits and keeps a model of `data`, exact or sparse as the settings say.
    ///
    /// The fit begins at `start`, or else at the previous model's hyperparameters, or else at the defaults.
    /// The previous ones give way to [a better start](GaussianProcess::better_start) if there is one.
    pub fn fit_model(&mut self, data: Data, start: Option<&[Hyperparameters]>) -> Result<&GaussianProcess> {
        let (settings, previous) = (self.settings(), self.model().map(GaussianProcess::hyperparameters));
        let inducing = self.model().and_then(GaussianProcess::inducing_inputs);
        let mut model = settings.fit_model(data, start.or(previous), inducing)?;
        if start.is_none()
            && previous.is_some()
            && let Some(better) = model.better_start(&settings.fit)?
        {
            model = settings.fit_model(model.data().clone(), Some(&better), model.inducing_inputs())?;
        }
        Ok(self.0.model.insert(model))
    }

    /// Optimises the controller on any `model` of the [transitions](Self::data).
    ///
    /// The search starts at the current controller, or a random one if there is none, and again at each of
    /// `other_starts`. The plan with the lowest forecast cost is kept. All forecasts are those of the settings'
    /// [planning model](Settings::planning_model).
    pub fn improve_on(&mut self, model: &KernelModel, other_starts: &[Controller]) -> Result<Plan> {
        self.search(model, self.settings().line_searches, other_starts)
    }

    /// Like [`improve_on`](Self::improve_on) from one start, but with `line_searches` in place of the settings'.
    pub fn improve_within(&mut self, model: &KernelModel, line_searches: usize) -> Result<Plan> {
        self.search(model, line_searches, &[])
    }

    /// Replaces the controller, which then runs the next episode and starts the next search.
    pub fn set_controller(&mut self, controller: Controller) -> Result<()> {
        controller.check_suits(&self.0.problem)?;
        (self.0.controller, self.0.forecast) = (Some(controller), None);
        Ok(())
    }

    /// All recorded transitions. A row's input is the problem's model inputs followed by the action, and its
    /// target is the change of the observation.
    pub fn data(&self) -> Result<Data> {
        transitions(&self.0.problem, self.episodes())
    }

    /// Whether any transition has been recorded.
    pub fn has_data(&self) -> bool {
        self.episodes().any(|episode| !episode.actions.is_empty())
    }

    /// The problem.
    pub fn problem(&self) -> &Problem {
        &self.0.problem
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// What all its randomness derives from.
    pub fn seed(&self) -> Seed {
        Seed(self.0.seed)
    }

    /// The episodes so far, each beside its forecast.
    pub fn trials(&self) -> &[Trial] {
        &self.0.trials
    }

    /// The latest fitted model. It has not seen episodes recorded since.
    pub fn model(&self) -> Option<&GaussianProcess> {
        self.0.model.as_ref()
    }

    /// The latest controller.
    pub fn controller(&self) -> Option<&Controller> {
        self.0.controller.as_ref()
    }

    /// The return of each episode, from episode 0.
    pub fn returns(&self) -> Vec<f64> {
        self.episodes().map(Episode::total_reward).collect()
    }

    /// The sum of the returns after episode 0.
    pub fn total_reward(&self) -> f64 {
        returns::total_reward(&self.returns())
    }

    /// The mean of the last three returns, or NaN before any episode.
    pub fn performance(&self) -> f64 {
        returns::performance(&self.returns())
    }

    /// Writes the whole run to a JSON file. An interrupted save leaves the previous file whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        storage::save(&self.0, path.as_ref())
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        storage::load(path.as_ref())
    }

    fn search(
        &mut self,
        model: &KernelModel,
        line_searches: usize,
        other_starts: &[Controller],
    ) -> Result<Plan> {
        let State { problem, settings, seed, trials, controller, .. } = &self.0;
        let settings = &Settings { line_searches, ..settings.clone() };
        let model = settings.planning_model(model)?;
        let planner = Planner::new(problem, &model)?;
        let mut rng = Seed(*seed).named("controller").child(trials.len()).rng();
        let start = match controller {
            Some(controller) => controller,
            None => &Controller::random(problem, settings, &mut rng)?,
        };
        let mut best = planner.optimise(start, settings, &mut rng)?;
        for start in other_starts {
            best = best.or_better(planner.optimise(start, settings, &mut rng)?);
        }
        (self.0.controller, self.0.forecast) = (Some(best.controller.clone()), Some(best.forecast.clone()));
        Ok(best)
    }

    fn episodes(&self) -> impl Iterator<Item = &Episode> {
        self.0.trials.iter().map(|trial| &trial.episode)
    }

    fn record(&mut self, episode: Episode) -> &Trial {
        self.0.trials.push_mut(Trial { episode, forecast: self.0.forecast.clone() })
    }
}
