//! The form that each problem fills in.

use glam::{DVec3, dvec3};

use crate::physics::Frame;
use crate::reward::{Moment, Outcome};
use crate::start::Setup;

/// All that sets one problem apart from the others. Lengths are in metres: x is to the robot's
/// right, y is forward, and z is up from the table.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    /// The model's file in `sawyer_xyz`.
    pub model: &'static str,
    /// Where a variation's first three values are drawn.
    pub object_region: Region,
    /// Where its other three are drawn, if it has them.
    pub goal_region: Option<Region>,
    pub separation: Separation,
    /// The fixed body that a variation moves, and its position given the drawn object and goal.
    pub fixture: Option<(&'static str, Placement)>,
    pub hand_start: DVec3,
    /// The low corner of the box that the hand's target stays in.
    pub hand_low: DVec3,
    /// What the observation shows: one or two objects.
    pub objects: &'static [Object],
    /// Up to [`MAX_LANDMARKS`] more positions that `arrange` or `reward` reads.
    pub landmarks: &'static [Frame<'static>],
    /// The geom that [`Moment::pinched`] is about.
    pub pinched_geom: Option<&'static str>,
    /// Finishes a reset, once the hand has moved to its start.
    pub arrange: fn(&mut Setup),
    pub reward: fn(&Moment) -> Outcome,
}

pub(crate) const MAX_LANDMARKS: usize = 5;

type Placement = fn(DVec3, DVec3) -> DVec3;

impl Definition {
    /// The values that most problems share. The others are placeholders.
    pub const DEFAULT: Self = Self {
        model: "",
        object_region: point([0.0; 3]),
        goal_region: None,
        separation: Separation::Any,
        fixture: None,
        hand_start: dvec3(0.0, 0.6, 0.2),
        hand_low: dvec3(-0.5, 0.4, 0.05),
        objects: &[],
        landmarks: &[],
        pinched_geom: None,
        arrange: |setup| setup.place_object(),
        reward: |_| Outcome::default(),
    };

    pub fn regions(&self) -> impl Iterator<Item = Region> {
        [Some(self.object_region), self.goal_region].into_iter().flatten()
    }
}

/// A start for the hand that is clear of tall fixtures.
pub(crate) const HAND_BACK: DVec3 = dvec3(0.0, 0.4, 0.2);
/// A low corner that lets the hand press down on the table, or reach into it.
pub(crate) const HAND_BELOW_TABLE: DVec3 = dvec3(-0.5, 0.4, -0.15);

/// A box, by its low and its high corner.
#[derive(Clone, Copy)]
pub(crate) struct Region(pub [f64; 3], pub [f64; 3]);

impl Region {
    pub fn ranges(self) -> [(f64, f64); 3] {
        std::array::from_fn(|axis| (self.0[axis], self.1[axis]))
    }
}

pub(crate) const fn point(position: [f64; 3]) -> Region {
    Region(position, position)
}

/// How far across the table the drawn object must be from the goal.
#[derive(Clone, Copy)]
pub(crate) enum Separation {
    Any,
    FromGoal(f64),
    /// From a goal that is always at this point, whatever was drawn.
    From(DVec3, f64),
}

/// Seven values of an observation: a position and a quaternion.
#[derive(Clone, Copy)]
pub(crate) struct Object<F = Frame<'static>> {
    pub frame: F,
    pub offset: Offset,
    pub orientation: Orientation<F>,
}

/// What is added to the position of an object's frame.
#[derive(Clone, Copy)]
pub(crate) enum Offset {
    Fixed(DVec3),
    /// Turned about the vertical by the last joint's angle.
    Turning(DVec3),
}

/// The official observations use all of these conventions.
#[derive(Clone, Copy)]
pub(crate) enum Orientation<F = Frame<'static>> {
    /// Always the same four values.
    Constant([f64; 4]),
    /// w, x, y, z, as MuJoCo keeps it.
    ScalarFirst(F),
    /// x, y, z, w, with the sign that makes the largest positive, as SciPy makes it from a matrix.
    ScalarLast(F),
}

impl Object {
    /// An object with zeros for a quaternion.
    pub const fn at(frame: Frame<'static>) -> Self {
        Self { frame, offset: Offset::Fixed(DVec3::ZERO), orientation: Orientation::Constant([0.0; 4]) }
    }

    /// A body's own position and quaternion.
    pub const fn body(name: &'static str) -> Self {
        Self::at(Frame::Body(name)).scalar_first(Frame::Body(name))
    }

    /// A geom's own position and quaternion.
    pub const fn geom(name: &'static str) -> Self {
        Self::at(Frame::Geom(name)).scalar_last(Frame::Geom(name))
    }

    pub const fn plus(self, x: f64, y: f64, z: f64) -> Self {
        Self { offset: Offset::Fixed(dvec3(x, y, z)), ..self }
    }

    pub const fn scalar_first(self, frame: Frame<'static>) -> Self {
        Self { orientation: Orientation::ScalarFirst(frame), ..self }
    }

    pub const fn scalar_last(self, frame: Frame<'static>) -> Self {
        Self { orientation: Orientation::ScalarLast(frame), ..self }
    }
}
