//! A handle that slides up and down, facing the robot or its side.

use super::prelude::*;
use super::sliding::operate;

pub(super) const HANDLE_PRESS: Definition = Definition {
    model: "sawyer_handle_press.xml",
    object_region: Region([-0.1, 0.8, -0.001], [0.1, 0.9, 0.001]),
    fixture: Some(("box", |object, _| object)),
    objects: &[Object::at(Site("handleStart"))],
    landmarks: &[Site("goalPress")],
    arrange: |setup| {
        setup.set_fixture_joints(&[-0.001]);
        (setup.origin, setup.goal) = (setup.view().objects[0], setup.view().landmarks[0]);
    },
    reward: |now| {
        let outcome = operate(now, near(now.reach(), 0.02, now.first_reach() - 0.02), DVec3::Z, 0.02);
        Outcome { reward: full_if(outcome.success, outcome.reward), ..outcome }
    },
    ..Definition::DEFAULT
};

pub(super) const HANDLE_PRESS_SIDE: Definition = Definition {
    model: "sawyer_handle_press_sideways.xml",
    object_region: Region([-0.35, 0.65, -0.001], [-0.25, 0.75, 0.001]),
    ..HANDLE_PRESS
};

pub(super) const HANDLE_PULL: Definition = Definition {
    objects: &[Object::at(Site("handleRight"))],
    landmarks: &[Site("goalPull")],
    arrange: |setup| {
        setup.set_fixture_joints(&[-0.1]);
        setup.goal = setup.view().landmarks[0];
    },
    // The official test of lifting compares the handle's y with a height, and so always passes.
    reward: |now| pull(now, (0.022, 0.05), [0.0, 0.0, 1.0], now.is_between_fingers(0.035), 0.05),
    ..HANDLE_PRESS
};

pub(super) const HANDLE_PULL_SIDE: Definition = Definition {
    object_region: Region([-0.35, 0.65, 0.0], [-0.25, 0.75, 0.0]),
    objects: &[Object::at(Site("handleCenter"))],
    landmarks: &[Site("goalPull")],
    arrange: |setup| {
        (HANDLE_PULL.arrange)(setup);
        setup.origin = setup.view().objects[0];
    },
    reward: |now| pull(now, (0.032, 0.06), [1.0; 3], now.is_held(0.035), 0.08),
    ..HANDLE_PRESS_SIDE
};

fn pull(now: &Moment, pad_range: (f64, f64), axes: [f64; 3], held: bool, success_radius: f64) -> Outcome {
    let to_goal = |handle| weighted_distance(handle, now.goal, axes);
    let distance = to_goal(now.object);
    let in_place = near(distance, 0.05, to_goal(now.start.origin));
    let grasp = Cage { pad_range, alignment: 0.01, ..Cage::PUCK }.reward(now, now.object);
    let reward = full_if(distance < 0.05, transport(grasp, in_place, held));
    let (near_object, grasped) = (now.near_object(0.05), now.is_open() && now.is_lifted(0.03));
    Outcome { reward, success: distance <= success_radius, near_object, grasped, grasp, in_place, distance }
}
