//! What a reward function reads.

use glam::{DVec3, DVec4};

use super::near;
use crate::definition::MAX_LANDMARKS;
use crate::stage::View;
use crate::start::Layout;

/// What a reward may depend on.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub hand: DVec3,
    /// The point between the fingertips.
    pub grip: DVec3,
    /// From 0 (closed) to 1.
    pub opening: f64,
    /// The left and the right finger pad.
    pub pads: [DVec3; 2],
    /// The action's last value: 1 closes the fingers, −1 opens them.
    pub effort: f64,
    /// Whether both pads press on the object.
    pub pinched: bool,
    pub object: DVec3,
    pub orientation: DVec4,
    pub second_object: DVec3,
    /// Where the object was after the episode's first step.
    pub first_object: DVec3,
    pub landmarks: [DVec3; MAX_LANDMARKS],
    /// The position of the model's last joint.
    pub joint: f64,
    pub goal: DVec3,
    pub start: Layout,
}

impl Moment {
    pub fn new(view: &View, start: Layout, effort: f64, pinched: bool, first_object: DVec3) -> Self {
        let View { hand, grip, opening, pads, objects: [object, second_object], landmarks, joint, .. } =
            *view;
        let (orientation, goal) = (view.orientations[0], start.goal);
        Self {
            hand,
            grip,
            opening,
            pads,
            effort,
            pinched,
            object,
            orientation,
            second_object,
            first_object,
            landmarks,
            joint,
            goal,
            start,
        }
    }

    /// The distance from the fingertips to the object.
    pub fn reach(&self) -> f64 {
        self.grip.distance(self.object)
    }

    /// The same at the start.
    pub fn first_reach(&self) -> f64 {
        self.start.grip.distance(self.start.origin)
    }

    /// 1 if the fingertips are within `radius` of the object, else 0.
    pub fn near_object(&self, radius: f64) -> f64 {
        (self.reach() <= radius).into()
    }

    /// The distance from the object to the goal.
    pub fn distance(&self) -> f64 {
        self.object.distance(self.goal)
    }

    /// The same at the start.
    pub fn first_distance(&self) -> f64 {
        self.start.origin.distance(self.goal)
    }

    /// [`near`] for the object and the goal, on the scale of their first distance.
    pub fn in_place(&self, radius: f64) -> f64 {
        near(self.distance(), radius, self.first_distance())
    }

    /// Whether the fingers are apart at all.
    pub fn is_open(&self) -> bool {
        self.opening > 0.0
    }

    /// Whether the object is more than `height` above its start.
    pub fn is_lifted(&self, height: f64) -> bool {
        self.object.z - height > self.start.origin.z
    }

    /// Whether the object is within `radius` of open fingers.
    pub fn is_between_fingers(&self, radius: f64) -> bool {
        self.reach() < radius && self.is_open()
    }

    /// Whether the object is between the fingers and off the table.
    pub fn is_held(&self, radius: f64) -> bool {
        self.is_between_fingers(radius) && self.is_lifted(0.01)
    }

    /// The usual `grasp_success`: pinched, and 2 cm up.
    pub fn is_carried(&self) -> bool {
        self.pinched && self.is_open() && self.is_lifted(0.02)
    }

    /// How hard the action closes the fingers, from 0 to 1.
    pub fn closing(&self) -> f64 {
        self.effort.max(0.0)
    }

    /// 1 while the object has the `ideal` quaternion, falling to 0 at a distance of `margin`.
    pub fn uprightness(&self, ideal: [f64; 4], margin: f64) -> f64 {
        (1.0 - self.orientation.distance(ideal.into()) / margin).max(0.0)
    }
}
