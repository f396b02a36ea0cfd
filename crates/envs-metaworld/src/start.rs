//! The first state of a task's episodes. It depends only on the variation, so it is simulated once.

use std::ops::Range;

use glam::DVec3;

use crate::physics::{Motion, Simulation};
use crate::stage::{Stage, View};
use crate::{Result, Variation};

/// The physics steps in which the hand moves to its start, and objects come to rest.
const SETTLING_STEPS: usize = 250;
/// The arm and the fingers take the first joint coordinates, in all models but the coffee machine's.
const OBJECT_JOINT: usize = 9;

/// The result of a reset.
pub(crate) struct Start {
    pub motion: Motion,
    pub view: View,
    pub layout: Layout,
}

/// The fixed points of a task, which rewards measure progress against.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    pub goal: DVec3,
    /// Where the object counts as having started.
    pub origin: DVec3,
    /// The same for a second thing, in the few problems that have one.
    pub second_origin: DVec3,
    /// The hand's first target.
    pub hand: DVec3,
    /// The first point between the fingertips.
    pub grip: DVec3,
}

impl Start {
    pub(crate) fn simulate(variation: &Variation) -> Result<Self> {
        let definition = variation.problem().definition();
        let stage = Stage::of(variation.problem())?;
        let mut simulation = stage.simulate(variation);
        simulation.command(definition.hand_start, -1.0);
        simulation.advance(SETTLING_STEPS)?;
        let grip = stage.view(&simulation).grip;

        let (origin, goal) = (variation.object(), variation.goal());
        let mut setup = Setup { origin, second_origin: origin, goal, stage, simulation, stability: Ok(()) };
        (definition.arrange)(&mut setup);
        let view = setup.view();
        let Setup { origin, second_origin, goal, simulation, stability, .. } = setup;
        let layout = Layout { goal, origin, second_origin, hand: definition.hand_start, grip };
        stability.map(|()| Self { motion: simulation.motion(), view, layout })
    }
}

/// What a problem's `arrange` works on. `origin` and `goal` begin as the variation's two points.
///
/// Poses are one physics step old until something is placed or [`Self::refresh`] is called. Some
/// official problems do neither, and their first observation shows those poses, here too.
pub(crate) struct Setup {
    pub origin: DVec3,
    pub second_origin: DVec3,
    pub goal: DVec3,
    stage: &'static Stage,
    simulation: Simulation,
    stability: Result<()>,
}

impl Setup {
    pub fn view(&self) -> View {
        self.stage.view(&self.simulation)
    }

    pub fn refresh(&mut self) {
        self.simulation.locate();
    }

    /// Lets the time of some physics steps pass.
    pub fn wait(&mut self, steps: usize) {
        self.stability = self.simulation.advance(steps);
    }

    /// Puts the free object at `origin`, at rest.
    pub fn place_object(&mut self) {
        self.set_joints(OBJECT_JOINT, &self.origin.to_array(), OBJECT_JOINT..OBJECT_JOINT + 6);
    }

    /// As [`Self::place_object`], but at the height `z`.
    pub fn place_object_at_height(&mut self, z: f64) {
        self.origin.z = z;
        self.place_object();
    }

    /// As [`Self::place_object`], but at the height where the object has come to rest.
    pub fn place_resting_object(&mut self) {
        self.place_object_at_height(self.view().objects[0].z);
    }

    /// Sets the fixture's hinges or slides, at rest.
    pub fn set_fixture_joints(&mut self, positions: &[f64]) {
        self.set_joints(OBJECT_JOINT, positions, OBJECT_JOINT..OBJECT_JOINT + positions.len());
    }

    /// Sets the fixture's joint, and leaves the poses as they were.
    pub fn set_fixture_joint_unseen(&mut self, position: f64) {
        self.simulation.set_joints(OBJECT_JOINT, &[position], 0..0);
    }

    /// Overwrites joint positions from the index `first` on, and stops the velocities in `stopped`.
    pub fn set_joints(&mut self, first: usize, positions: &[f64], stopped: Range<usize>) {
        self.simulation.set_joints(first, positions, stopped);
        self.refresh();
    }
}
