//! Moving the fingertips to a point. The puck on the table plays no part.

use super::carrying::{PICK_PLACE, PICK_PLACE_WALL};
use super::prelude::*;

pub(super) const REACH: Definition = Definition {
    model: "sawyer_reach_v3.xml",
    pinched_geom: None,
    reward: |now| {
        let outcome = reach(now);
        Outcome { near_object: outcome.distance, grasped: true, grasp: outcome.distance, ..outcome }
    },
    ..PICK_PLACE
};

pub(super) const REACH_WALL: Definition = Definition {
    model: "sawyer_reach_wall_v3.xml",
    objects: REACH.objects,
    pinched_geom: None,
    reward: reach,
    ..PICK_PLACE_WALL
};

fn reach(now: &Moment) -> Outcome {
    let distance = now.grip.distance(now.goal);
    let in_place = near(distance, 0.05, now.start.hand.distance(now.goal));
    Outcome { reward: 10.0 * in_place, success: distance <= 0.05, in_place, distance, ..Outcome::default() }
}
