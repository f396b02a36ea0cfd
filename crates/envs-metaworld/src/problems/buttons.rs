//! Pressing a button in, from the front or from above.

use super::prelude::*;

pub(super) const BUTTON_PRESS: Definition = Definition {
    model: "sawyer_button_press.xml",
    object_region: Region([-0.1, 0.85, 0.115], [0.1, 0.9, 0.115]),
    fixture: Some(("box", |object, _| object)),
    hand_start: HAND_BACK,
    objects: &[Object::body("button").plus(0.0, -0.193, 0.0)],
    landmarks: &[Site("buttonStart"), Site("hole")],
    arrange: |setup| {
        setup.set_fixture_joints(&[0.0]);
        [setup.origin, setup.goal, ..] = setup.view().landmarks;
    },
    reward: press_from_front,
    ..Definition::DEFAULT
};

pub(super) const BUTTON_PRESS_WALL: Definition = Definition {
    model: "sawyer_button_press_wall.xml",
    object_region: Region([-0.05, 0.85, 0.1149], [0.05, 0.9, 0.1151]),
    reward: |now| {
        let press = press(now, DVec3::Y, 0.01);
        let reward = if now.reach() > 0.07 {
            2.0 * both((1.0 - now.opening) / 2.0, press.grasp)
        } else {
            4.0 + 2.0 * now.opening + 4.0 * press.in_place.powi(2)
        };
        Outcome { reward, success: press.distance <= 0.03, ..press }
    },
    ..BUTTON_PRESS
};

pub(super) const BUTTON_PRESS_TOPDOWN: Definition = Definition {
    model: "sawyer_button_press_topdown.xml",
    object_region: Region([-0.1, 0.8, 0.115], [0.1, 0.9, 0.115]),
    objects: &[Object::body("button").plus(0.0, 0.0, 0.193)],
    arrange: |setup| {
        setup.refresh();
        [setup.origin, setup.goal, ..] = setup.view().landmarks;
    },
    reward: |now| press_from_above(now, 1.0 - now.opening),
    ..BUTTON_PRESS
};

pub(super) const BUTTON_PRESS_TOPDOWN_WALL: Definition = Definition {
    model: "sawyer_button_press_topdown_wall.xml",
    reward: |now| press_from_above(now, now.opening),
    ..BUTTON_PRESS_TOPDOWN
};

pub(super) fn press_from_front(now: &Moment) -> Outcome {
    let press = press(now, DVec3::Y, 0.05);
    let reward = 2.0 * both(now.opening, press.grasp) + bonus(now.reach() <= 0.05, 8.0 * press.in_place);
    Outcome { reward, success: press.distance <= 0.02, ..press }
}

/// `fingers` is 1 when they are as this problem wants them.
fn press_from_above(now: &Moment, fingers: f64) -> Outcome {
    let press = press(now, DVec3::Z, 0.01);
    let reward = 5.0 * both(fingers, press.grasp) + bonus(now.reach() <= 0.03, 5.0 * press.in_place);
    Outcome { reward, success: press.distance <= 0.024, ..press }
}

/// The diagnostics of a button that moves along `axis`, and is reached within `radius`.
fn press(now: &Moment, axis: DVec3, radius: f64) -> Outcome {
    let to_goal = |button: DVec3| (now.goal - button).dot(axis).abs();
    let distance = to_goal(now.object);
    Outcome {
        near_object: now.near_object(0.05),
        grasped: now.is_open(),
        grasp: near(now.reach(), radius, now.object.distance(now.start.grip)),
        in_place: near(distance, 0.005, to_goal(now.start.origin)),
        distance,
        ..Outcome::default()
    }
}
