//! Stepping many environments at once.

use rayon::prelude::*;

use crate::{Error, MetaWorld, Outcome, Result, SPEC};

/// Environments that step together, in parallel, and start their next episodes by themselves.
///
/// They may have any mix of problems. Buffers hold one row after another, in the environments'
/// order. The work runs on the current rayon pool, and the results do not depend on its size.
///
/// ```
/// use metarl_core::{Split, TaskDistribution};
/// use metarl_envs_metaworld::{Batch, Benchmark, Outcome, Problem, Suite, Transitions};
///
/// let suite = Suite::new(Benchmark::Mt1(Problem::Reach), 0)?;
/// let tasks = &suite.tasks(Split::Train)[..8];
/// let mut batch = Batch::new(tasks.iter().map(|task| suite.environment(task)).collect::<Result<_, _>>()?);
///
/// let mut transitions = Transitions {
///     observations: &mut [0.0; 8 * 39],
///     outcomes: &mut [Outcome::default(); 8],
///     ended: &mut [false; 8],
///     final_observations: &mut [0.0; 8 * 39],
/// };
/// batch.reset(transitions.observations)?;
/// batch.step(&[0.5; 8 * 4], &mut transitions)?;
/// assert!(transitions.outcomes.iter().all(|outcome| outcome.reward > 0.0));
/// # Ok::<(), metarl_envs_metaworld::Error>(())
/// ```
#[derive(Debug)]
pub struct Batch {
    environments: Vec<MetaWorld>,
}

/// The caller's buffers for the results of [`Batch::step`], with a row for each environment.
#[derive(Debug)]
pub struct Transitions<'a> {
    /// What to act on next. Where an episode ended, it is the first observation of the next one.
    pub observations: &'a mut [f32],
    /// The step's reward, success and diagnostics.
    pub outcomes: &'a mut [Outcome],
    /// Whether the step was its episode's last. Episodes only ever end at the time limit.
    pub ended: &'a mut [bool],
    /// Where an episode ended, its last observation. Other rows are left as they were.
    pub final_observations: &'a mut [f32],
}

impl Batch {
    /// Takes the environments as they are, so some may be in the middle of an episode.
    pub fn new(environments: Vec<MetaWorld>) -> Self {
        Self { environments }
    }

    /// The environments.
    pub fn environments(&self) -> &[MetaWorld] {
        &self.environments
    }

    /// The environments, for restoring a state or swapping in another task.
    pub fn environments_mut(&mut self) -> &mut [MetaWorld] {
        &mut self.environments
    }

    /// Starts an episode in every environment.
    pub fn reset(&mut self, observations: &mut [f32]) -> Result<()> {
        self.check_rows("batch of observations", SPEC.observation_size, observations)?;
        let rows = observations.chunks_mut(SPEC.observation_size);
        self.environments.iter_mut().zip(rows).try_for_each(|(environment, row)| environment.restart(row))
    }

    /// Takes one step in every environment, without allocating.
    ///
    /// Bad input is refused before any environment moves. If a simulation becomes unstable, all the
    /// others still take their step, and the one that [`Error::Batch`] names needs a restart.
    pub fn step(&mut self, actions: &[f32], transitions: &mut Transitions) -> Result<()> {
        self.check_step(actions, transitions)?;
        let rows = (
            &mut self.environments,
            actions.par_chunks(SPEC.action_size),
            transitions.observations.par_chunks_mut(SPEC.observation_size),
            &mut *transitions.outcomes,
            &mut *transitions.ended,
            transitions.final_observations.par_chunks_mut(SPEC.observation_size),
        );
        // One row to a job, since a step with contacts takes several times as long as one without.
        let rows = rows.into_par_iter().with_max_len(1);
        let results = rows.map(|(environment, action, observation, outcome, ended, final_observation)| {
            *outcome = environment.advance(action, observation)?;
            *ended = !environment.is_running();
            if *ended {
                final_observation.copy_from_slice(observation);
                environment.restart(observation)?;
            }
            Ok(())
        });
        results.enumerate().map(|(index, result)| result.map_err(at(index))).reduce(|| Ok(()), Result::and)
    }

    fn check_step(&self, actions: &[f32], transitions: &Transitions) -> Result<()> {
        self.check_rows("batch of actions", SPEC.action_size, actions)?;
        self.check_rows("batch of observations", SPEC.observation_size, transitions.observations)?;
        self.check_rows("batch of outcomes", 1, transitions.outcomes)?;
        self.check_rows("batch of end flags", 1, transitions.ended)?;
        self.check_rows(
            "batch of final observations",
            SPEC.observation_size,
            transitions.final_observations,
        )?;
        let mut rows = self.environments.iter().zip(actions.chunks(SPEC.action_size)).enumerate();
        rows.try_for_each(|(index, (environment, action))| environment.check_step(action).map_err(at(index)))
    }

    fn check_rows<T>(&self, what: &'static str, row_length: usize, buffer: &[T]) -> Result<()> {
        Ok(metarl_core::Error::check_length(what, self.environments.len() * row_length, buffer.len())?)
    }
}

fn at(index: usize) -> impl Fn(Error) -> Error {
    move |error| Error::Batch { index, error: Box::new(error) }
}
