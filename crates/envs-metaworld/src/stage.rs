//! A problem's loaded model, and what can be read off a simulation of it.

use std::sync::OnceLock;

use glam::{DQuat, DVec3, DVec4};

use crate::definition::{MAX_LANDMARKS, Object, Offset, Orientation};
use crate::physics::{Anchor, Frame, ModelResult, Pruning, Scene, Simulation};
use crate::{Error, Problem, Result, Variation};

/// The distance between the fingers that counts as fully open.
const FULL_OPENING: f64 = 0.1;

/// A scene, with the names in its problem's definition looked up.
pub(crate) struct Stage {
    scene: Scene,
    hand: Anchor,
    claws: [Anchor; 2],
    pads: [Anchor; 2],
    fingertips: [Anchor; 2],
    objects: Vec<Object<Anchor>>,
    landmarks: Vec<Anchor>,
    pad_geoms: [usize; 2],
    pinched_geom: Option<usize>,
}

/// Where things are at one time.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct View {
    pub hand: DVec3,
    /// The point between the fingertips.
    pub grip: DVec3,
    /// From 0 (closed) to 1.
    pub opening: f64,
    /// The left and the right finger pad.
    pub pads: [DVec3; 2],
    pub objects: [DVec3; 2],
    /// The objects' quaternions, each in the order that the observation has it.
    pub orientations: [DVec4; 2],
    pub landmarks: [DVec3; MAX_LANDMARKS],
    /// The position of the model's last joint.
    pub joint: f64,
}

impl Stage {
    /// Loads the problem's model the first time, and shares it from then on.
    pub(crate) fn of(problem: Problem) -> Result<&'static Self> {
        static STAGES: [OnceLock<ModelResult<Stage>>; Problem::ALL.len()] = [const { OnceLock::new() }; _];
        let stage = STAGES[problem as usize].get_or_init(|| Self::load(problem));
        stage.as_ref().map_err(|reason| Error::model(problem, reason))
    }

    fn load(problem: Problem) -> ModelResult<Self> {
        use Frame::{Body, Site};
        let definition = problem.definition();
        let model = Pruning::load(definition.model, definition.fixture.map(|(body, _)| body))?;
        let anchor_object = |object: &Object| -> ModelResult<_> {
            let orientation = match object.orientation {
                Orientation::Constant(values) => Orientation::Constant(values),
                Orientation::ScalarFirst(frame) => Orientation::ScalarFirst(model.anchor(frame)?),
                Orientation::ScalarLast(frame) => Orientation::ScalarLast(model.anchor(frame)?),
            };
            Ok(Object { frame: model.anchor(object.frame)?, offset: object.offset, orientation })
        };
        Ok(Self {
            hand: model.anchor(Body("hand"))?,
            claws: [model.anchor(Body("leftclaw"))?, model.anchor(Body("rightclaw"))?],
            pads: [model.anchor(Body("leftpad"))?, model.anchor(Body("rightpad"))?],
            fingertips: [model.anchor(Site("leftEndEffector"))?, model.anchor(Site("rightEndEffector"))?],
            objects: definition.objects.iter().map(anchor_object).collect::<ModelResult<_>>()?,
            landmarks: definition
                .landmarks
                .iter()
                .map(|&frame| model.anchor(frame))
                .collect::<ModelResult<_>>()?,
            pad_geoms: [model.geom("leftpad_geom")?, model.geom("rightpad_geom")?],
            pinched_geom: definition.pinched_geom.map(|name| model.geom(name)).transpose()?,
            scene: model.into_scene()?,
        })
    }

    /// A new simulation, with the fixture where `variation` has it.
    pub(crate) fn simulate(&'static self, variation: &Variation) -> Simulation {
        Simulation::new(&self.scene, variation.fixture())
    }

    /// Reads the poses as they are, without bringing them up to date.
    pub(crate) fn view(&self, simulation: &Simulation) -> View {
        let position = |anchor| simulation.position(anchor);
        let [left_claw, right_claw] = self.claws.each_ref().map(position);
        let [left_tip, right_tip] = self.fingertips.each_ref().map(position);
        let mut view = View {
            hand: position(&self.hand),
            grip: left_tip.midpoint(right_tip),
            opening: (left_claw.distance(right_claw) / FULL_OPENING).min(1.0),
            pads: self.pads.each_ref().map(position),
            joint: simulation.last_joint(),
            ..View::default()
        };
        for (index, object) in self.objects.iter().enumerate() {
            let offset = match object.offset {
                Offset::Fixed(offset) => offset,
                Offset::Turning(offset) => DQuat::from_rotation_z(view.joint) * offset,
            };
            view.objects[index] = position(&object.frame) + offset;
            view.orientations[index] = observed_quaternion(simulation, &object.orientation);
        }
        for (landmark, anchor) in view.landmarks.iter_mut().zip(&self.landmarks) {
            *landmark = position(anchor);
        }
        view
    }

    /// Whether both finger pads press on the problem's object.
    pub(crate) fn is_pinched(&self, simulation: &mut Simulation) -> bool {
        self.pinched_geom.is_some_and(|object| simulation.pinches(self.pad_geoms, object))
    }
}

fn observed_quaternion(simulation: &Simulation, orientation: &Orientation<Anchor>) -> DVec4 {
    match orientation {
        Orientation::Constant(values) => DVec4::from(*values),
        Orientation::ScalarFirst(anchor) => {
            let [x, y, z, w] = simulation.orientation(anchor).to_array();
            DVec4::new(w, x, y, z)
        }
        Orientation::ScalarLast(anchor) => {
            let values = DVec4::from(simulation.orientation(anchor));
            values * values[values.abs().max_position()].signum()
        }
    }
}
