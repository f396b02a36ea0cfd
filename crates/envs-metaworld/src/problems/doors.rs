//! The safe's door and its lock.

use std::f64::consts::PI;

use super::prelude::*;

/// A right angle, to the digits that the official package gives.
#[expect(clippy::approx_constant)]
const RIGHT_ANGLE: f64 = 1.5708;
/// The lock's reward weighs distances so.
const LOCK_WEIGHTS: [f64; 3] = [0.25, 1.0, 0.5];

pub(super) const DOOR_OPEN: Definition = Definition {
    model: "sawyer_door_pull.xml",
    object_region: Region([0.0, 0.85, 0.15], [0.1, 0.95, 0.15]),
    fixture: Some(("door", |object, _| object)),
    objects: &[Object::geom("handle")],
    arrange: |setup| {
        setup.set_fixture_joints(&[0.0]);
        setup.goal = setup.origin + dvec3(-0.3, -0.45, 0.0);
    },
    reward: |now| {
        let funnel = Funnel { radius: 0.12, slope: 0.04, height: 0.4 };
        let floor = funnel.floor(now.hand, now.object - dvec3(0.05, 0.0, 0.0));
        let behind_handle = near(now.hand.distance(now.object + dvec3(0.0, 0.03, -0.01)), 0.06, 0.5);
        let ready = both(above(now.hand, floor, floor / 2.0), behind_handle);
        let angle = -now.joint;
        let in_place = bonus(angle > PI / 90.0, 0.2) + 0.8 * near(2.0 * PI / 3.0 - angle, 0.5, PI / 3.0);
        let (grasp, success) = (now.effort.midpoint(1.0), (now.object.x - now.goal.x).abs() <= 0.08);
        Outcome::graded(
            full_if(success, 2.0 * both(ready, grasp) + 8.0 * in_place),
            success,
            ready,
            grasp,
            in_place,
        )
    },
    ..Definition::DEFAULT
};

pub(super) const DOOR_CLOSE: Definition = Definition {
    hand_start: dvec3(-0.5, 0.6, 0.2),
    arrange: |setup| {
        setup.set_fixture_joints(&[-RIGHT_ANGLE]);
        setup.goal = setup.origin + dvec3(0.2, -0.2, 0.0);
    },
    reward: |now| {
        let distance = now.distance();
        let closed = sharply_near(distance, 0.05, now.first_distance());
        let in_place =
            sharply_near(now.grip.distance(now.goal), 0.0125, now.start.hand.distance(now.object) + 0.1);
        let reward = full_if(distance < 0.05, 3.0 * in_place + 6.0 * closed);
        Outcome {
            reward,
            success: distance <= 0.08,
            near_object: 0.0,
            grasped: true,
            grasp: 1.0,
            in_place,
            distance,
        }
    },
    ..DOOR_OPEN
};

pub(super) const DOOR_LOCK: Definition = Definition {
    model: "sawyer_door_lock.xml",
    object_region: Region([-0.1, 0.8, 0.15], [0.1, 0.85, 0.15]),
    hand_low: HAND_BELOW_TABLE,
    objects: &[Object::at(Site("lockStartLock")).scalar_first(Body("door_link"))],
    landmarks: &[Body("lock_link")],
    arrange: |setup| {
        setup.wait(5);
        setup.goal = setup.view().landmarks[0] + dvec3(0.0, -0.04, -0.1);
    },
    reward: |now| {
        // The official margin is meant to be the first distance, but follows the pad as it moves.
        let reach = weighted_distance(now.object, now.pads[0], LOCK_WEIGHTS);
        let grasp = near(reach, 0.01, reach);
        turn_lock(now, both(now.opening, grasp), reach, grasp, now.goal.z - now.object.z)
    },
    ..DOOR_OPEN
};

pub(super) const DOOR_UNLOCK: Definition = Definition {
    objects: &[Object::at(Site("lockStartUnlock")).scalar_first(Body("door_link"))],
    arrange: |setup| {
        setup.set_fixture_joints(&[RIGHT_ANGLE]);
        setup.origin = setup.view().landmarks[0];
        setup.goal = setup.origin + dvec3(0.1, -0.04, 0.0);
    },
    reward: |now| {
        let (reach, grasp) = shoulder_against(now, LOCK_WEIGHTS);
        turn_lock(now, grasp, reach, grasp, now.goal.x - now.object.x)
    },
    ..DOOR_LOCK
};

fn turn_lock(now: &Moment, ready: f64, reach: f64, grasp: f64, error: f64) -> Outcome {
    let distance = error.abs();
    let in_place = near(distance, 0.005, 0.1);
    let (reward, near_object) = (2.0 * ready + 8.0 * in_place, (reach <= 0.05).into());
    Outcome {
        reward,
        success: distance <= 0.02,
        near_object,
        grasped: now.is_open(),
        grasp,
        in_place,
        distance,
    }
}

/// The weighted distance from the top of the gripper to the object, and the reward for closing it.
pub(super) fn shoulder_against(now: &Moment, weights: [f64; 3]) -> (f64, f64) {
    const SHOULDER: DVec3 = dvec3(0.0, 0.055, 0.07);
    let reach = weighted_distance(now.hand + SHOULDER, now.object, weights);
    (reach, near(reach, 0.02, weighted_distance(now.start.grip + SHOULDER, now.start.origin, weights)))
}
