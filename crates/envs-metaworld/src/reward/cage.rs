//! The reward for grasping.

use glam::{DVec3, Vec3Swizzles};

use super::{Moment, bonus, both, near, within};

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
        let caging = both(self.pads_beside(now, self.pad_range.1), self.aligned(now, now.object));
        caging.midpoint(bonus(caging > 0.95, self.pads_beside(now, snug)))
    }

    /// Rewards fingertips that are level with `object` in x and z, the plane between the fingers.
    fn aligned(self, now: &Moment, object: DVec3) -> f64 {
        let first = now.start.origin.xz().distance(now.start.grip.xz());
        near(now.grip.xz().distance(object.xz()), self.alignment, first - self.alignment)
    }

    fn pads_beside(self, now: &Moment, limit: f64) -> f64 {
        let (low, high) = self.pad_range;
        let gaps = [now.pads[0].y - now.object.y, now.object.y - now.pads[1].y];
        let [left, right] = gaps.map(|gap| within(gap, low, limit, gap.abs() - high));
        both(left, right)
    }

    fn grip(self, now: &Moment, object: DVec3, pads: f64) -> f64 {
        let caging = both(pads, self.aligned(now, object));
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
