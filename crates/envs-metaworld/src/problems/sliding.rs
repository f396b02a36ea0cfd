//! The drawer and the window.

use super::prelude::*;

pub(super) const DRAWER_OPEN: Definition = Definition {
    model: "sawyer_drawer.xml",
    object_region: Region([-0.1, 0.9, 0.0], [0.1, 0.9, 0.0]),
    fixture: Some(("drawer", |object, _| object)),
    objects: &[Object::body("drawer_link").plus(0.0, -0.16, 0.0)],
    arrange: |setup| {
        setup.origin += SHUT_HANDLE;
        setup.goal = setup.origin - dvec3(0.0, 0.2, 0.0);
    },
    reward: |now| {
        let apart = |hand, handle| weighted_distance(hand, handle, [3.0, 3.0, 1.0]);
        let grasp = near(apart(now.hand, now.object), 0.01, apart(now.start.grip, now.start.origin));
        let (distance, in_place) = (now.distance(), now.in_place(0.02));
        let (reward, near_object) =
            (5.0 * (grasp + in_place), (now.hand.distance(now.object) <= 0.03).into());
        Outcome {
            reward,
            success: distance <= 0.03,
            near_object,
            grasped: now.is_open(),
            grasp,
            in_place,
            distance,
        }
    },
    ..Definition::DEFAULT
};

pub(super) const DRAWER_CLOSE: Definition = Definition {
    objects: &[Object::at(Body("drawer_link")).plus(0.0, -0.16, 0.05)],
    arrange: |setup| {
        setup.set_fixture_joints(&[-0.15]);
        setup.goal = setup.origin + SHUT_HANDLE;
        setup.origin = setup.view().objects[0];
    },
    reward: |now| {
        let grasp = both(sharply_near(now.reach(), 0.005, now.first_reach() - 0.005), now.closing());
        let outcome = operate(now, grasp, DVec3::ONE, 0.05);
        let success = outcome.distance <= 0.065;
        Outcome {
            reward: full_if(success, outcome.reward),
            success,
            near_object: now.near_object(0.01),
            ..outcome
        }
    },
    ..DRAWER_OPEN
};

pub(super) const WINDOW_OPEN: Definition = Definition {
    model: "sawyer_window_horizontal.xml",
    object_region: Region([-0.1, 0.7, 0.16], [0.1, 0.9, 0.16]),
    fixture: Some(("window", |object, _| object)),
    hand_start: HAND_BACK,
    objects: &[Object::at(Site("handleOpenStart"))],
    arrange: |setup| {
        setup.set_fixture_joint_unseen(0.0);
        setup.goal = setup.origin + WINDOW_TRAVEL;
        setup.second_origin = setup.view().objects[0];
    },
    reward: |now| {
        let first_reach = now.start.grip.distance(now.start.second_origin);
        operate(now, near(now.reach(), 0.02, first_reach - 0.02), DVec3::X, 0.05)
    },
    ..Definition::DEFAULT
};

pub(super) const WINDOW_CLOSE: Definition = Definition {
    object_region: Region([0.0, 0.75, 0.2], [0.0, 0.9, 0.2]),
    objects: &[Object::at(Site("handleCloseStart"))],
    arrange: |setup| {
        setup.set_fixture_joint_unseen(WINDOW_TRAVEL.x);
        setup.goal = setup.origin;
        setup.origin = setup.view().objects[0] + WINDOW_TRAVEL;
    },
    reward: |now| operate(now, sharply_near(now.reach(), 0.02, now.first_reach() - 0.02), DVec3::X, 0.05),
    ..WINDOW_OPEN
};

/// From the cabinet to the handle of its shut drawer.
const SHUT_HANDLE: DVec3 = dvec3(0.0, -0.16, 0.09);
const WINDOW_TRAVEL: DVec3 = dvec3(0.2, 0.0, 0.0);

/// The outcome for a handle that must come within `radius` of the goal, along the given `axes`.
pub(super) fn operate(now: &Moment, grasp: f64, axes: DVec3, radius: f64) -> Outcome {
    let to_goal = |handle| weighted_distance(handle, now.goal, axes.into());
    let distance = to_goal(now.object);
    let in_place = near(distance, radius, to_goal(now.start.origin) - radius);
    let (reward, near_object) = (10.0 * both(grasp, in_place), now.near_object(0.05));
    Outcome { reward, success: distance <= radius, near_object, grasped: true, grasp, in_place, distance }
}
