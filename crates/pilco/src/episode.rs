use metarl_core::{End, Environment, Rng};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::gaussian_process::Data;
use crate::{Error, Problem, Result, Sines};

/// What was observed and done in one episode of T steps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Episode {
    /// T + 1 observations of the state.
    pub observations: Vec<Vec<f64>>,
    /// T actions, in the problem's units.
    pub actions: Vec<Vec<f64>>,
    /// T rewards, or none. They are only for reporting: learning uses the problem's cost.
    #[serde(default)]
    pub rewards: Vec<f64>,
}

impl Episode {
    /// An episode with no steps yet.
    pub fn starting_at(observation: &[f64]) -> Self {
        Self { observations: vec![observation.to_vec()], actions: Vec::new(), rewards: Vec::new() }
    }

    /// Records an action and the observation that followed it.
    pub fn push(&mut self, action: &[f64], observation: &[f64]) {
        self.actions.push(action.to_vec());
        self.observations.push(observation.to_vec());
    }

    /// The sum of the rewards.
    pub fn total_reward(&self) -> f64 {
        self.rewards.iter().fold(0.0, |sum, reward| sum + reward)
    }

    /// Runs `policy` for at most the problem's horizon.
    ///
    /// A step that terminates the episode is left out, since it ends outside the system's working range.
    pub fn run(
        environment: &mut dyn Environment,
        problem: &Problem,
        rng: &mut Rng,
        mut policy: impl FnMut(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<Self> {
        let spec = environment.spec();
        let sizes =
            [(problem.state_size(), problem.max_action.len()), (spec.observation_size, spec.action_size)];
        if sizes[0] != sizes[1] {
            let [expected, found] =
                sizes.map(|(state, action)| format!("{state} observed values and {action} actions"));
            return Err(Error::Mismatch { what: "environment", expected, found });
        }
        let widen = |values: &[f32]| values.iter().copied().map(f64::from).collect::<Vec<_>>();
        let mut observation = vec![0.0; spec.observation_size];
        environment.reset(rng, &mut observation)?;
        let mut episode = Self::starting_at(&widen(&observation));
        for _ in 0..problem.horizon {
            let action = policy(&widen(&observation))?;
            let scaled: Vec<f32> =
                action.iter().zip(&problem.max_action).map(|(u, limit)| (u / limit) as f32).collect();
            let step = environment.step(&scaled, &mut observation)?;
            if step.end != Some(End::Terminated) {
                episode.push(&action, &widen(&observation));
                episode.rewards.push(step.reward.into());
            }
            if step.end.is_some() {
                break;
            }
        }
        episode.check(problem)?;
        Ok(episode)
    }

    pub(crate) fn check(&self, problem: &Problem) -> Result<()> {
        let (observations, steps, rewards) =
            (self.observations.len(), self.actions.len(), self.rewards.len());
        if observations != steps + 1 || ![0, steps].contains(&rewards) {
            return Err(Error::Episode(format!(
                "has {observations} observations and {rewards} rewards, but its {steps} actions need {} observations, \
                 and {steps} rewards or none",
                steps + 1
            )));
        }
        check_rows("observations", self.observations.iter().map(Vec::as_slice), problem.state_size())?;
        check_rows("actions", self.actions.iter().map(Vec::as_slice), problem.max_action.len())?;
        check_rows("rewards", self.rewards.chunks(1), 1)
    }
}

fn check_rows<'a>(what: &str, rows: impl Iterator<Item = &'a [f64]>, size: usize) -> Result<()> {
    match rows.enumerate().find(|(_, row)| row.len() != size || row.iter().any(|value| !value.is_finite())) {
        Some((index, row)) => Err(Error::Episode(format!(
            "needs {size} finite values in row {index} of its {what}, but has {row:?}"
        ))),
        None => Ok(()),
    }
}

/// One row for each step of some checked episodes: (model inputs, action) → change of the observation.
pub(crate) fn transitions<'a>(
    problem: &Problem,
    episodes: impl Iterator<Item = &'a Episode>,
) -> Result<Data> {
    let angles = Sines::of_angles(problem.state_size(), &problem.angles)?;
    let (mut inputs, mut targets) = (Vec::new(), Vec::new());
    for episode in episodes {
        for ([before, after], action) in episode.observations.array_windows().zip(&episode.actions) {
            inputs.extend(angles.augment(before).select_rows(&problem.model_inputs).iter().chain(action));
            targets.extend(after.iter().zip(before).map(|(after, before)| after - before));
        }
    }
    let rows = targets.len() / problem.state_size();
    if rows == 0 {
        return Err(Error::NoData);
    }
    let [inputs, targets] =
        [inputs, targets].map(|values| DMatrix::from_row_slice(rows, values.len() / rows, &values));
    Ok(Data::new(inputs, targets)?)
}
