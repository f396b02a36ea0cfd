//! One task as an [`Environment`].

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Vec3, dvec3};
use metarl_core::{End, Environment, Rng, Spec, Step};
use serde::{Deserialize, Serialize};

use crate::physics::{Motion, Simulation};
use crate::reward::{Moment, Outcome};
use crate::stage::{Stage, View};
use crate::start::Start;
use crate::{Error, Result, Variation};

/// The sizes that all problems share.
pub const SPEC: Spec = Spec { observation_size: 2 * FRAME_SIZE + 3, action_size: 4, episode_steps: 500 };

/// The values that describe one time step: the hand, the fingers' opening and two objects.
pub(crate) const FRAME_SIZE: usize = 18;
const PHYSICS_STEPS: usize = 5;
/// How far an action of 1 moves the hand's target.
const STRIDE: f32 = 0.01;
/// The high corner of the box that the hand's target stays in.
const HAND_HIGH: DVec3 = dvec3(0.5, 1.0, 0.5);
/// After a step, the observed hand is clipped to this box, and rewards see it so.
const OBSERVED_HAND: (DVec3, DVec3) = (dvec3(-0.525, 0.348, -0.0525), dvec3(0.525, 1.025, 0.7));

/// Whether the last three values of an observation show the goal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// They do, as in the multi-task benchmarks.
    Visible,
    /// They are zero, as in the meta-learning benchmarks.
    Hidden,
}

/// All that is needed to continue an episode exactly, in any environment of the same variation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The task that the episode belongs to.
    pub variation: Variation,
    /// The joints and the hand's target.
    pub motion: Motion,
    /// The steps taken so far.
    pub steps: usize,
    /// The first 18 values of the latest observation, which the next one repeats.
    pub frame: [f32; FRAME_SIZE],
    /// Where the object was after the first step, which the reward of bin-picking refers to.
    pub first_object: [f64; 3],
}

/// A Sawyer arm with one task.
///
/// An observation holds the hand's position, the fingers' opening, and the position and quaternion
/// of two objects (18 values); the same for the step before; and the goal. An action moves the
/// hand's target by up to 1 cm along x, y and z, and closes (1) or opens (−1) the fingers.
pub struct MetaWorld {
    variation: Variation,
    goal: Goal,
    stage: &'static Stage,
    start: Arc<Start>,
    simulation: Simulation,
    /// Also at the limit before the first reset and after a failure, when no episode is running.
    steps: usize,
    frame: [f32; FRAME_SIZE],
    first_object: DVec3,
}

impl MetaWorld {
    /// Simulates the task's reset, which takes a few milliseconds, so that later resets are copies.
    /// The first environment of a problem also loads its model.
    pub fn new(variation: Variation, goal: Goal) -> Result<Self> {
        Self::from_start(variation, goal, Arc::new(Start::simulate(&variation)?))
    }

    pub(crate) fn from_start(variation: Variation, goal: Goal, start: Arc<Start>) -> Result<Self> {
        let stage = Stage::of(variation.problem())?;
        let mut simulation = stage.simulate(&variation);
        simulation.set_motion(&start.motion)?;
        let (steps, frame, first_object) = (SPEC.episode_steps, frame(&start.view), start.view.objects[0]);
        Ok(Self { variation, goal, stage, start, simulation, steps, frame, first_object })
    }

    /// The task.
    pub fn variation(&self) -> Variation {
        self.variation
    }

    /// Where the goal is, even if observations hide it.
    pub fn goal_position(&self) -> [f64; 3] {
        self.start.layout.goal.into()
    }

    /// Whether an episode has begun, and has steps left.
    pub fn is_running(&self) -> bool {
        self.steps < SPEC.episode_steps
    }

    /// [`Environment::reset`] without the generator: a task always starts in the same state.
    pub fn restart(&mut self, observation: &mut [f32]) -> Result<()> {
        SPEC.check_observation(observation)?;
        self.simulation.set_motion(&self.start.motion)?;
        (self.steps, self.frame, self.first_object) =
            (0, frame(&self.start.view), self.start.view.objects[0]);
        self.observe(self.frame, observation);
        Ok(())
    }

    /// [`Environment::step`] with the official diagnostics. It reports an unstable simulation as an error,
    /// where `step` ends the episode as a failure.
    pub fn advance(&mut self, action: &[f32], observation: &mut [f32]) -> Result<Outcome> {
        self.check_step(action)?;
        SPEC.check_observation(observation)?;
        let definition = self.variation.problem().definition();
        let stride = Vec3::from_slice(action).clamp(Vec3::NEG_ONE, Vec3::ONE) * STRIDE;
        let target =
            (self.simulation.hand_target() + stride.as_dvec3()).clamp(definition.hand_low, HAND_HIGH);
        let effort = f64::from(action[3].clamp(-1.0, 1.0));
        self.simulation.command(target, effort);
        self.simulation.advance(PHYSICS_STEPS).inspect_err(|_| self.steps = SPEC.episode_steps)?;
        self.simulation.locate();

        let mut view = self.stage.view(&self.simulation);
        view.hand = view.hand.clamp(OBSERVED_HAND.0, OBSERVED_HAND.1);
        if self.steps == 0 {
            self.first_object = view.objects[0];
        }
        self.steps += 1;
        self.observe(frame(&view), observation);
        let pinched = self.stage.is_pinched(&mut self.simulation);
        Ok((definition.reward)(&Moment::new(&view, self.start.layout, effort, pinched, self.first_object)))
    }

    /// The present state.
    pub fn save(&self) -> State {
        let Self { variation, steps, frame, .. } = *self;
        State {
            variation,
            motion: self.simulation.motion(),
            steps,
            frame,
            first_object: self.first_object.into(),
        }
    }

    /// Continues from a saved state: the same actions then give the same steps, bit for bit.
    pub fn restore(&mut self, state: &State) -> Result<()> {
        if state.variation != self.variation {
            return Err(Error::State("belongs to another task"));
        }
        if state.steps > SPEC.episode_steps {
            return Err(Error::State("has more steps than an episode"));
        }
        metarl_core::Error::check_finite("state's frame", &state.frame)?;
        metarl_core::Error::check_finite(
            "state's first object",
            &state.first_object.map(|value| value as f32),
        )?;
        self.simulation.set_motion(&state.motion)?;
        (self.steps, self.frame, self.first_object) = (state.steps, state.frame, state.first_object.into());
        Ok(())
    }

    pub(crate) fn check_step(&self, action: &[f32]) -> Result<()> {
        SPEC.check_action(action)?;
        if self.is_running() { Ok(()) } else { Err(metarl_core::Error::NeedsReset.into()) }
    }

    fn observe(&mut self, frame: [f32; FRAME_SIZE], observation: &mut [f32]) {
        let goal = if self.goal == Goal::Visible { self.start.layout.goal } else { DVec3::ZERO };
        observation[..FRAME_SIZE].copy_from_slice(&frame);
        observation[FRAME_SIZE..2 * FRAME_SIZE].copy_from_slice(&self.frame);
        goal.as_vec3().write_to_slice(&mut observation[2 * FRAME_SIZE..]);
        self.frame = frame;
    }
}

fn frame(view: &View) -> [f32; FRAME_SIZE] {
    let mut frame = [0.0; FRAME_SIZE];
    view.hand.extend(view.opening).write_to_slice(&mut frame);
    for (index, values) in frame[4..].chunks_mut(7).enumerate() {
        view.objects[index].write_to_slice(values);
        view.orientations[index].write_to_slice(&mut values[3..]);
    }
    frame.map(|value| value as f32)
}

impl fmt::Debug for MetaWorld {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("MetaWorld")
            .field("variation", &self.variation)
            .field("goal", &self.goal)
            .field("steps", &self.steps)
            .finish_non_exhaustive()
    }
}

impl Environment for MetaWorld {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn reset(&mut self, _: &mut Rng, observation: &mut [f32]) -> metarl_core::Result<()> {
        Ok(self.restart(observation)?)
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> metarl_core::Result<Step> {
        let Outcome { reward, success, .. } = match self.advance(action, observation) {
            // A policy can fling an object into a spin that grows without bound. That loses an episode, not a run.
            Err(Error::Unstable) => {
                self.observe(self.frame, observation);
                return Ok(Step { reward: 0.0, success: false, end: Some(End::Terminated) });
            }
            outcome => outcome?,
        };
        Ok(Step { reward: reward as f32, success, end: (!self.is_running()).then_some(End::Truncated) })
    }
}
