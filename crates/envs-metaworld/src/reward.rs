//! The shapes that the problems' rewards are made of (Yu et al. 2019, appendix E).

use std::f64::consts::LN_10;

use glam::{DVec3, DVec4, Vec3Swizzles};

use crate::definition::MAX_LANDMARKS;
use crate::stage::View;
use crate::start::Layout;

/// The shaped reward of a solved task.
const FULL_REWARD: f64 = 10.0;

/// The quaternion, with w first, of an object that is not turned.
pub(crate) const NO_TURN: [f64; 4] = [1.0, 0.0, 0.0, 0.0];
/// That of a quarter turn about the vertical, to the digits that the official package gives.
pub(crate) const QUARTER_TURN: [f64; 4] = [0.707, 0.0, 0.0, 0.707];

/// The reward, success and diagnostics of one step: the official package's `info`.
///
/// What the diagnostics measure differs between problems, and some are constant.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Outcome {
    /// The shaped reward, from 0 to 10.
    pub reward: f64,
    /// Whether the task is solved in this state.
    pub success: bool,
    /// Whether the hand is near the object, as 0 or 1. A few problems give a graded value.
    pub near_object: f64,
    /// Whether the object is grasped (`grasp_success`).
    pub grasped: bool,
    /// The part of the reward for reaching and grasping (`grasp_reward`).
    pub grasp: f64,
    /// The part of the reward for the object's progress (`in_place_reward`).
    pub in_place: f64,
    /// The distance from the object to its target (`obj_to_target`).
    pub distance: f64,
}

impl Outcome {
    /// The outcome of the problems that report a graded `near_object` and no distance.
    pub(crate) fn graded(reward: f64, success: bool, near_object: f64, grasp: f64, in_place: f64) -> Self {
        Self { reward, success, near_object, grasped: grasp >= 0.5, grasp, in_place, distance: 0.0 }
    }
}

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

    /// Rewards fingertips that are level with `object` in x and z, the plane between the fingers.
    fn alignment(&self, object: DVec3, radius: f64) -> f64 {
        let first = self.start.origin.xz().distance(self.start.grip.xz());
        near(self.grip.xz().distance(object.xz()), radius, first - radius)
    }
}

/// The full reward if `solved`, else `reward`.
pub(crate) fn full_if(solved: bool, reward: f64) -> f64 {
    if solved { FULL_REWARD } else { reward }
}

/// `reward` if `earned`, else nothing.
pub(crate) fn bonus(earned: bool, reward: f64) -> f64 {
    if earned { reward } else { 0.0 }
}

/// 1 from `low` to `high`. Outside, it falls as 1 / (1 + 9 d²), which is 0.1 at d = 1 `margin`.
/// The margin's sign does not matter.
fn within(value: f64, low: f64, high: f64, margin: f64) -> f64 {
    let excess = (low - value).max(value - high);
    if excess <= 0.0 { 1.0 } else { 1.0 / (1.0 + (3.0 * excess / margin).powi(2)) }
}

/// 1 up to `radius`, then a long tail that is 0.1 a `margin` further out.
pub(crate) fn near(distance: f64, radius: f64, margin: f64) -> f64 {
    within(distance, 0.0, radius, margin)
}

/// As [`near`], with a Gaussian's short tail.
pub(crate) fn sharply_near(distance: f64, radius: f64, margin: f64) -> f64 {
    if distance <= radius { 1.0 } else { (-LN_10 * ((distance - radius) / margin).powi(2)).exp() }
}

/// The Hamacher product: a soft "and" of two values from 0 to 1.
pub(crate) fn both(a: f64, b: f64) -> f64 {
    let denominator = a + b - a * b;
    if denominator > 0.0 { a * b / denominator } else { 0.0 }
}

/// The distance with each axis weighted.
pub(crate) fn weighted_distance(a: DVec3, b: DVec3, weights: [f64; 3]) -> f64 {
    ((a - b) * DVec3::from(weights)).length()
}

/// A surface that the hand should stay above, with a well around a point that it may dive into.
#[derive(Clone, Copy)]
pub(crate) struct Funnel {
    pub radius: f64,
    pub slope: f64,
    pub height: f64,
}

impl Funnel {
    /// The surface's height under `point`, for a well at `centre`.
    pub fn floor(self, point: DVec3, centre: DVec3) -> f64 {
        let outside = point.xy().distance(centre.xy()) - self.radius;
        if outside > 0.0 { self.slope * outside.ln() + self.height } else { 0.0 }
    }
}

/// 1 down to 1 cm below `floor`, then a long tail.
pub(crate) fn above(point: DVec3, floor: f64, margin: f64) -> f64 {
    near((floor - point.z).max(0.0), 0.01, margin)
}

/// The caging reward: first for a pad on each side of the object, then for closing on it.
#[derive(Clone, Copy)]
pub(crate) struct Cage {
    /// Each pad should be between these distances from the object, along y.
    pub pad_range: (f64, f64),
    /// The fingertips should be within this distance of the object in x and z.
    pub alignment: f64,
    /// The closing effort that earns the most.
    pub effort: f64,
    pub shaping: Shaping,
}

/// What a [`Cage`] gives before the object is gripped.
#[derive(Clone, Copy)]
pub(crate) enum Shaping {
    Nothing,
    /// Half of the reward is for caging alone.
    Caging,
    /// Half of the reward is for coming within this distance.
    Reaching(f64),
}

impl Cage {
    /// The cage for the 4 cm puck, which the others are variants of.
    pub const PUCK: Self =
        Self { pad_range: (0.015, 0.05), alignment: 0.005, effort: 1.0, shaping: Shaping::Caging };

    pub fn reward(self, now: &Moment, object: DVec3) -> f64 {
        let (low, high) = self.pad_range;
        let [left, right] = now.pads.map(|pad| {
            within((pad.y - object.y).abs(), low, high, (pad.y - now.start.origin.y).abs() - high)
        });
        self.grip(now, object, both(left, right))
    }

    /// As [`Self::reward`], but each pad must be on its own side of the object.
    pub fn sided_reward(self, now: &Moment) -> f64 {
        self.grip(now, now.object, self.pads_beside(now, self.pad_range.1))
    }

    /// As [`Self::sided_reward`], but gripping means pads within `snug` of the object, not effort.
    pub fn snug_reward(self, now: &Moment, snug: f64) -> f64 {
        let caging = both(self.pads_beside(now, self.pad_range.1), now.alignment(now.object, self.alignment));
        caging.midpoint(bonus(caging > 0.95, self.pads_beside(now, snug)))
    }

    fn pads_beside(self, now: &Moment, limit: f64) -> f64 {
        let (low, high) = self.pad_range;
        let gaps = [now.pads[0].y - now.object.y, now.object.y - now.pads[1].y];
        let [left, right] = gaps.map(|gap| within(gap, low, limit, gap.abs() - high));
        both(left, right)
    }

    fn grip(self, now: &Moment, object: DVec3, pads: f64) -> f64 {
        let caging = both(pads, now.alignment(object, self.alignment));
        let gripping = both(caging, bonus(caging > 0.97, (now.closing() / self.effort).min(1.0)));
        match self.shaping {
            Shaping::Nothing => gripping,
            Shaping::Caging => gripping.midpoint(caging),
            Shaping::Reaching(radius) => {
                gripping.midpoint(near(now.grip.distance(object), radius, now.first_reach() - radius))
            }
        }
    }
}

/// The reward for moving an object: grasp and progress together, and much more once it is `held`.
pub(crate) fn transport(grasp: f64, in_place: f64, held: bool) -> f64 {
    both(grasp, in_place) + bonus(held, 1.0 + 5.0 * in_place)
}
