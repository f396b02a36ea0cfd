//! The policy searches that draw on a source. A start whose forecast fails drops out, so each may find nothing.

use metarl_core::Rng;
use metarl_pilco::gaussian_process::KernelModel;
use metarl_pilco::{Controller, Cost, Plan, Planner, Problem, Settings};

use crate::strategies::best;
use crate::{Result, Source};

/// A short search gets one in this many of the round's line searches.
const SHORT_SEARCH_DIVISOR: usize = 5;
/// The target's shares in the models that carry a controller over from its source.
const STEPPING_STONES: [f64; 2] = [1.0 / 3.0, 2.0 / 3.0];
/// How many variants of the source's controller are forecast, and how many of the best get a short search.
const VARIANTS: usize = 60;
const FINALISTS: usize = 4;
/// The sprint's cost has each width and this multiple of it, and its model has this share of the variance.
const SPRINT_WIDENING: f64 = 3.0;
const SPRINT_VARIANCE: f64 = 0.1;

/// One round's searches on the target.
pub(super) struct Search<'a> {
    pub problem: &'a Problem,
    pub settings: &'a Settings,
    pub source: &'a Source,
    /// The target's planning model.
    pub model: KernelModel,
}

impl Search<'_> {
    /// Whichever of the `controllers` has the best forecast.
    pub fn best_of(&self, controllers: impl IntoIterator<Item = Controller>) -> Result<Option<Controller>> {
        Ok(self.race(self.problem, &self.model, controllers, 1, 0)?.map(|plan| plan.controller))
    }

    /// Improves the source's controller on models that lead from the source's towards the target's, so that it
    /// never fails outright and loses its way. Also returns the line searches that it took.
    pub fn carry_over(&self, mut controller: Controller) -> Result<(Controller, usize)> {
        let from = self.settings.planning_model(self.source.model().posterior())?.without_variance();
        let mut spent = 0;
        for share in STEPPING_STONES {
            let stone = self.model.times(share)?.plus(&from.times(1.0 - share)?)?;
            let planner = Planner::new(self.problem, &stone)?;
            if let Ok((plan, searches)) = planner.descend(&controller, self.settings, self.short_budget()) {
                (controller, spent) = (plan.controller, spent + searches);
            }
        }
        Ok((controller, spent))
    }

    /// Looks among variants of the source's controller for a faster way to the goal than its own, which the target
    /// may allow or need. They race over half the horizon, where the slow ways earn nothing.
    pub fn challenger(&self, rng: &mut Rng) -> Result<Option<Plan>> {
        let Some(borrowed) = self.source.controller_for(self.problem) else { return Ok(None) };
        let variants = (0..VARIANTS).filter_map(|_| borrowed.varied(self.problem, rng).transpose());
        let variants: Vec<_> = variants.collect::<Result<_, _>>()?;
        let mut sprint = Problem { horizon: self.problem.horizon.div_ceil(2), ..self.problem.clone() };
        sprint.cost.widths.extend(self.problem.cost.widths.iter().map(|width| width * SPRINT_WIDENING));
        let sure = self.model.with_variance_times(SPRINT_VARIANCE)?;

        let winner = |plan: Option<Plan>| plan.map(|plan| plan.controller);
        let heats = self.race(&sprint, &sure, variants, FINALISTS, self.short_budget())?;
        let last = self.race(&sprint, &sure, winner(heats), 1, self.short_budget())?;
        self.race(self.problem, &self.model, winner(last), 1, self.settings.line_searches / 2)
    }

    /// Plans to keep each model input near the goal, within about `reach` times its spread in the source's data.
    /// Further out, neither system's data supports the model.
    pub fn cautious(
        &self,
        reach: f64,
        current: Option<&Controller>,
        rng: &mut Rng,
    ) -> Result<Option<Controller>> {
        let width = self.problem.cost.widths.iter().copied().fold(0.0, f64::max);
        let mut cost = Cost { widths: vec![width], ..self.problem.cost.clone() };
        for (&input, spread) in self.problem.model_inputs.iter().zip(&self.source.data().input_spreads()) {
            cost.weight[(input, input)] += (width / (reach * spread)).powi(2);
        }
        // The source's gains may be far too high here, and searches do not come down from those.
        let starts =
            current.cloned().into_iter().chain([Controller::random(self.problem, self.settings, rng)?]);
        let problem = Problem { cost, ..self.problem.clone() };
        let plan = self.race(&problem, &self.model, starts, 1, self.settings.line_searches)?;
        Ok(plan.map(|plan| plan.controller))
    }

    /// The best result of searches from those `finalists` among the `starts` that have the best forecasts.
    fn race(
        &self,
        problem: &Problem,
        model: &KernelModel,
        starts: impl IntoIterator<Item = Controller>,
        finalists: usize,
        line_searches: usize,
    ) -> Result<Option<Plan>> {
        let planner = Planner::new(problem, model)?;
        let score = |start| Some((planner.forecast(&start).ok()?.total_cost, start));
        let mut starts = Vec::from_iter(starts.into_iter().filter_map(score));
        starts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let descend = |(_, start): &_| Some(planner.descend(start, self.settings, line_searches).ok()?.0);
        let plans = starts.iter().take(finalists).filter_map(descend);
        Ok(best(plans.map(|plan| (-plan.forecast.total_cost, plan))))
    }

    fn short_budget(&self) -> usize {
        self.settings.line_searches / SHORT_SEARCH_DIVISOR
    }
}
