//! The shapes that the problems' rewards are made of (Yu et al. 2019, appendix E).

mod cage;
mod moment;
mod outcome;

use std::f64::consts::LN_10;

use glam::{DVec3, Vec3Swizzles};

pub(crate) use cage::{Cage, Shaping};
pub(crate) use moment::Moment;
pub use outcome::Outcome;

/// The shaped reward of a solved task.
const FULL_REWARD: f64 = 10.0;

/// The quaternion, with w first, of an object that is not turned.
pub(crate) const NO_TURN: [f64; 4] = [1.0, 0.0, 0.0, 0.0];
/// That of a quarter turn about the vertical, to the digits that the official package gives.
pub(crate) const QUARTER_TURN: [f64; 4] = [0.707, 0.0, 0.0, 0.707];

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

/// The reward for moving an object: grasp and progress together, and much more once it is `held`.
pub(crate) fn transport(grasp: f64, in_place: f64, held: bool) -> f64 {
    both(grasp, in_place) + bonus(held, 1.0 + 5.0 * in_place)
}
