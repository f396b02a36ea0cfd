//! The positions that turn a problem into a task.

use glam::{DVec3, Vec3Swizzles};
use metarl_core::Rng;
use rand::RngExt;

use crate::definition::{Region, Separation};
use crate::{Error, Problem, Result};

/// How far outside its range a value may be, in metres, as after rounding to `f32`.
const RANGE_TOLERANCE: f64 = 1e-6;

/// One task: a problem, with valid positions for its object and its goal.
///
/// ```
/// use metarl_envs_metaworld::{Problem, Variation};
///
/// let door = Variation::new(Problem::DoorClose, &[0.05, 0.9, 0.15])?;
/// assert_eq!(door.parameters(), [0.05, 0.9, 0.15]);
/// assert!(Variation::new(Problem::DoorClose, &[5.0, 0.9, 0.15]).is_err());
/// # Ok::<(), metarl_envs_metaworld::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "(Problem, Vec<f64>)", into = "(Problem, Vec<f64>)")]
pub struct Variation {
    problem: Problem,
    /// The object's position, then the goal's, which is zero if the problem draws none.
    points: [[f64; 3]; 2],
}

impl Variation {
    /// Checks the official package's vector (`rand_vec`): three values for the object, and three
    /// more if the problem draws its goal separately.
    pub fn new(problem: Problem, parameters: &[f64]) -> Result<Self> {
        let invalid = |reason| Err(Error::Variation { problem, reason });
        let ranges: Vec<_> = problem.definition().regions().flat_map(Region::ranges).collect();
        if parameters.len() != ranges.len() {
            return invalid(format!("it has {} values, but {} are needed", parameters.len(), ranges.len()));
        }
        for (index, (value, (low, high))) in parameters.iter().zip(ranges).enumerate() {
            if !(low - RANGE_TOLERANCE..=high + RANGE_TOLERANCE).contains(value) {
                return invalid(format!("value {index} is {value:?}, but must be from {low} to {high}"));
            }
        }
        let mut variation = Self { problem, points: [[0.0; 3]; 2] };
        variation.points.as_flattened_mut()[..parameters.len()].copy_from_slice(parameters);
        match variation.broken_separation() {
            Some(least) => invalid(format!("the object must start at least {least} m from the goal")),
            None => Ok(variation),
        }
    }

    /// Draws uniformly from the official ranges, again and again until object and goal are far
    /// enough apart.
    pub fn sample(problem: Problem, rng: &mut Rng) -> Self {
        loop {
            let mut variation = Self { problem, points: [[0.0; 3]; 2] };
            for (point, region) in variation.points.iter_mut().zip(problem.definition().regions()) {
                *point = region.ranges().map(|(low, high)| low + (high - low) * rng.random::<f64>());
            }
            if variation.broken_separation().is_none() {
                return variation;
            }
        }
    }

    /// The problem that this is a variation of.
    pub fn problem(&self) -> Problem {
        self.problem
    }

    /// The official package's vector, as [`new`](Self::new) takes it.
    pub fn parameters(&self) -> &[f64] {
        self.points[..self.problem.definition().regions().count()].as_flattened()
    }

    pub(crate) fn object(&self) -> DVec3 {
        self.points[0].into()
    }

    pub(crate) fn goal(&self) -> DVec3 {
        self.points[1].into()
    }

    /// Where the problem's fixture stands, or zero if it has none.
    pub(crate) fn fixture(&self) -> DVec3 {
        self.problem.definition().fixture.map_or(DVec3::ZERO, |(_, place)| place(self.object(), self.goal()))
    }

    /// The distance across the table that the object must keep from the goal, if it does not.
    fn broken_separation(&self) -> Option<f64> {
        let (goal, least) = match self.problem.definition().separation {
            Separation::Any => return None,
            Separation::FromGoal(least) => (self.goal(), least),
            Separation::From(point, least) => (point, least),
        };
        (self.object().xy().distance(goal.xy()) < least).then_some(least)
    }
}

impl TryFrom<(Problem, Vec<f64>)> for Variation {
    type Error = Error;

    fn try_from((problem, parameters): (Problem, Vec<f64>)) -> Result<Self> {
        Self::new(problem, &parameters)
    }
}

impl From<Variation> for (Problem, Vec<f64>) {
    fn from(variation: Variation) -> Self {
        (variation.problem, variation.parameters().to_vec())
    }
}
