//! Scripted policies: one small controller that follows a list of waypoints for each problem.

mod plans;

use glam::{Vec3, vec3};

use crate::environment::FRAME_SIZE;
use crate::{Problem, Result, SPEC};

/// From the observed hand to the point between the fingertips.
const HAND_TO_GRIP: Vec3 = vec3(0.0, 0.0, -0.045);
/// The action for each metre of error. Much more, and the hand overshoots, since it lags its target.
const GAIN: f32 = 15.0;
/// A waypoint counts as reached within this many metres.
const TOLERANCE: f32 = 0.01;
/// The steps after which the expert gives up on a waypoint, unless the waypoint has its own limit.
const PATIENCE: usize = 100;

/// A scripted policy that solves one problem, from observations with a [visible](crate::Goal) goal.
///
/// It remembers its progress, so each episode needs a new one.
///
/// ```
/// use metarl_core::Seed;
/// use metarl_envs_metaworld::{Expert, Goal, MetaWorld, Problem, Variation};
///
/// let variation = Variation::sample(Problem::PickPlace, &mut Seed(0).rng());
/// let mut environment = MetaWorld::new(variation, Goal::Visible)?;
/// let mut expert = Expert::new(Problem::PickPlace);
///
/// let mut observation = [0.0; 39];
/// environment.restart(&mut observation)?;
/// while !environment.advance(&expert.act(&observation)?, &mut observation)?.success {}
/// # Ok::<(), metarl_envs_metaworld::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Expert {
    /// The waypoints still to go. The last is held until the episode ends.
    plan: &'static [Waypoint],
    steps_on_waypoint: usize,
    origin: Option<Vec3>,
}

/// What a waypoint is measured from.
#[derive(Debug, Clone, Copy)]
enum Place {
    /// The object, wherever it is now.
    Object,
    /// Where the object was first seen.
    Origin,
    SecondObject,
    Goal,
}

#[derive(Debug, Clone, Copy)]
struct Waypoint {
    place: Place,
    centimetres: [f32; 3],
    /// Whether the object should come to the waypoint, and not the fingertips.
    for_object: bool,
    /// 1 closes the fingers, and −1 opens them.
    effort: f32,
    /// The largest action along any axis.
    speed: f32,
    /// The steps to spend on this waypoint, in place of moving on once it is reached.
    duration: Option<usize>,
}

impl Expert {
    /// The expert at the start of an episode.
    pub fn new(problem: Problem) -> Self {
        Self { plan: plans::plan(problem), steps_on_waypoint: 0, origin: None }
    }

    /// The next action.
    pub fn act(&mut self, observation: &[f32]) -> Result<[f32; 4]> {
        SPEC.check_observation(observation)?;
        let point = |start| Vec3::from_slice(&observation[start..]);
        let (grip, object) = (point(0) + HAND_TO_GRIP, point(4));
        let origin = *self.origin.get_or_insert(object);

        let waypoint = self.plan[0];
        let place = match waypoint.place {
            Place::Object => object,
            Place::Origin => origin,
            Place::SecondObject => point(11),
            Place::Goal => point(2 * FRAME_SIZE),
        };
        let target = place + Vec3::from(waypoint.centimetres) / 100.0;
        let error = target - if waypoint.for_object { object } else { grip };

        self.steps_on_waypoint += 1;
        let reached = waypoint.duration.is_none() && error.length() < TOLERANCE;
        if self.plan.len() > 1 && (reached || self.steps_on_waypoint >= waypoint.duration.unwrap_or(PATIENCE))
        {
            (self.plan, self.steps_on_waypoint) = (&self.plan[1..], 0);
        }
        // Scaling all axes alike keeps the path straight.
        let velocity = GAIN * error;
        Ok((velocity / (velocity.abs().max_element() / waypoint.speed).max(1.0))
            .extend(waypoint.effort)
            .to_array())
    }
}
