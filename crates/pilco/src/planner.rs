use metarl_core::Rng;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::gaussian_process::optimiser::Optimiser;
use crate::gaussian_process::{KernelModel, Propagation};
use crate::joint::{Link, append, marginal, transform};
use crate::{ActionPropagation, Controller, Error, Forecast, Gaussian, Problem, Result, Settings, Sines};

/// An optimised controller, and what its model expects of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The controller.
    pub controller: Controller,
    /// Its forecast.
    pub forecast: Forecast,
}

impl Plan {
    pub(crate) fn or_better(self, other: Self) -> Self {
        if other.forecast.total_cost < self.forecast.total_cost { other } else { self }
    }
}

/// Forecasts and improves controllers on one model of a problem's dynamics.
///
/// A step grows a joint Gaussian from the state by the angles' sines and cosines, the action, and the
/// state's change, each matched in its moments. Adding the change to the state then gives the next state.
pub struct Planner<'a> {
    problem: &'a Problem,
    model: &'a KernelModel,
    angles: Sines,
    /// Where the model's inputs lie in the joint Gaussian.
    model_inputs: Vec<usize>,
    /// Maps the joint Gaussian to state + change.
    advance: DMatrix<f64>,
}

/// What the reverse sweep needs of one step.
struct Step<'a> {
    action: (Link, ActionPropagation<'a>),
    change: (Link, Propagation<'a>),
    angles: Link,
    cost_gradient: Gaussian,
}

impl<'a> Planner<'a> {
    /// `model` maps the problem's model inputs, followed by the action, to the change of the state.
    pub fn new(problem: &'a Problem, model: &'a KernelModel) -> Result<Self> {
        problem.check()?;
        let (size, augmented) = (problem.state_size(), problem.interface().augmented_size());
        let actions = augmented..augmented + problem.max_action.len();
        let model_inputs: Vec<usize> = problem.model_inputs.iter().copied().chain(actions.clone()).collect();
        let sizes = [(model_inputs.len(), size), (model.inputs(), model.outputs())];
        if sizes[0] != sizes[1] {
            let [expected, found] =
                sizes.map(|(inputs, outputs)| format!("{inputs} inputs and {outputs} outputs"));
            return Err(Error::Mismatch { what: "model", expected, found });
        }
        let advance =
            DMatrix::from_fn(size, actions.end + size, |i, j| f64::from(j == i || j == actions.end + i));
        let angles = Sines::of_angles(size, &problem.angles)?;
        Ok(Self { problem, model, angles, model_inputs, advance })
    }

    /// What the model expects of an episode under `controller`.
    pub fn forecast(&self, controller: &Controller) -> Result<Forecast> {
        Ok(self.roll_out(controller)?.0)
    }

    /// The forecast, and the exact gradient of its total cost in the order of
    /// [`Parameters::flatten`](crate::Parameters::flatten), by one reverse sweep.
    pub fn forecast_with_gradient(&self, controller: &Controller) -> Result<(Forecast, DVector<f64>)> {
        let (forecast, steps) = self.roll_out(controller)?;
        let retreat = self.advance.transpose();
        let mut gradient = DVector::zeros(controller.parameters().flatten().len());
        // The gradient, for the augmented state after a step, of the costs from then on.
        let mut augmented = Gaussian::zeros(self.problem.cost.target.len());
        for (index, (step, state)) in steps.into_iter().zip(&forecast.states).enumerate().rev() {
            let Step { action: (action_link, action), change: (change_link, change), angles, cost_gradient } =
                step;
            augmented.add_scaled(self.problem.step_weight(index), &cost_gradient);
            let next = angles.backward(&augmented, |cotangent| self.angles.backward(state, cotangent))?;
            let joint = change_link
                .backward(&transform(&retreat, &next), |cotangent| Ok(change.backward(cotangent)?))?;
            augmented = action_link.backward(&joint, |cotangent| {
                let (input, parameters) = action.backward(cotangent)?;
                gradient += parameters.flatten();
                Ok(input)
            })?;
        }
        Ok((forecast, gradient))
    }

    /// Lowers the forecast's total cost from `start`, within the budget of line searches in `settings`.
    ///
    /// What a stalled search leaves of that budget goes to searches from random controllers, since a local
    /// minimum can otherwise hold a run for all its rounds. The best result is kept.
    pub fn optimise(&self, start: &Controller, settings: &Settings, rng: &mut Rng) -> Result<Plan> {
        let (mut best, mut spent) = self.descend(start, settings, settings.line_searches)?;
        while settings.stall_threshold > 0.0 && spent < settings.line_searches {
            let fresh = Controller::random(self.problem, settings, rng)?;
            // A restart whose forecast diverges takes nothing from the plan in hand.
            match self.descend(&fresh, settings, settings.line_searches - spent) {
                Ok((plan, searches)) => (best, spent) = (best.or_better(plan), spent + searches.max(1)),
                Err(_) => spent += 1,
            }
        }
        Ok(best)
    }

    /// One search without restarts, of at most `line_searches`, and how many it took.
    pub fn descend(
        &self,
        start: &Controller,
        settings: &Settings,
        line_searches: usize,
    ) -> Result<(Plan, usize)> {
        // The optimiser would hide the cause of a failure at the start.
        self.forecast(start)?;
        let objective = |values: &DVector<f64>| {
            let (forecast, gradient) = self.forecast_with_gradient(&start.with_values(values).ok()?).ok()?;
            Some((forecast.total_cost, gradient))
        };
        let optimiser = Optimiser::rugged(line_searches)
            .until_stalled(settings.stall_threshold * self.problem.highest_cost());
        // Entering the thread pool once spares every step of every forecast a wait for a sleeping thread.
        let minimum = rayon::scope(|_| optimiser.minimise(start.parameters().flatten(), objective))?;
        let controller = start.with_values(&minimum.point)?;
        Ok((Plan { forecast: self.forecast(&controller)?, controller }, minimum.line_searches))
    }

    fn roll_out<'b>(&'b self, controller: &'b Controller) -> Result<(Forecast, Vec<Step<'b>>)> {
        controller.check_suits(self.problem)?;
        let Problem { start, horizon, policy_inputs, cost, .. } = self.problem;
        let mut forecast = Forecast { states: Vec::new(), step_costs: Vec::new(), total_cost: 0.0 };
        let mut steps = Vec::with_capacity(*horizon);
        let (mut augmented, _) = self.angles.append_to(start)?;
        for index in 0..*horizon {
            let action = controller.propagate(&marginal(&augmented, policy_inputs))?;
            let (joint, action_link) = append(augmented, policy_inputs, action.moments());
            let change = self.model.propagate(&marginal(&joint, &self.model_inputs))?;
            let (joint, change_link) = append(joint, &self.model_inputs, change.moments());
            let state = transform(&self.advance, &joint);
            let angles;
            (augmented, angles) = self.angles.append_to(&state)?;
            let (step_cost, cost_gradient) = cost.expected_augmented(&augmented)?;

            forecast.states.push(state);
            forecast.step_costs.push(step_cost);
            forecast.total_cost += self.problem.step_weight(index) * step_cost;
            steps.push(Step {
                action: (action_link, action),
                change: (change_link, change),
                angles,
                cost_gradient,
            });
        }
        Ok((forecast, steps))
    }
}
