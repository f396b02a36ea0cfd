//! Sliding a plate into or out of a cabinet.

use super::carrying::moved;
use super::prelude::*;

pub(super) const PLATE_SLIDE: Definition = Definition {
    model: "sawyer_plate_slide.xml",
    object_region: point([0.0, 0.6, 0.0]),
    goal_region: Some(Region([-0.1, 0.85, 0.0], [0.1, 0.9, 0.0])),
    fixture: Some(("puck_goal", |_, goal| goal)),
    objects: &[Object::geom("puck")],
    arrange: |setup| setup.set_fixture_joints(&[0.0, 0.0]),
    reward: |now| {
        let (grasp, in_place) = (near(now.reach(), 0.05, now.first_reach()), now.in_place(0.05));
        moved(now, 8.0 * both(grasp, in_place), grasp, in_place)
    },
    ..Definition::DEFAULT
};

pub(super) const PLATE_SLIDE_SIDE: Definition = Definition {
    model: "sawyer_plate_slide_sideway.xml",
    goal_region: Some(Region([-0.3, 0.54, 0.0], [-0.25, 0.66, 0.0])),
    fixture: None,
    reward: drag,
    ..PLATE_SLIDE
};

pub(super) const PLATE_SLIDE_BACK: Definition = Definition {
    object_region: point([0.0, 0.85, 0.0]),
    goal_region: Some(Region([-0.1, 0.6, 0.015], [0.1, 0.6, 0.015])),
    fixture: None,
    arrange: |setup| setup.set_fixture_joints(&[0.0, 0.15]),
    reward: drag,
    ..PLATE_SLIDE
};

pub(super) const PLATE_SLIDE_BACK_SIDE: Definition = Definition {
    object_region: point([-0.25, 0.6, 0.0]),
    goal_region: Some(Region([-0.05, 0.6, 0.015], [0.15, 0.6, 0.015])),
    fixture: Some(("puck_goal", |object, _| object)),
    arrange: |setup| setup.set_fixture_joints(&[-0.15, 0.0]),
    ..PLATE_SLIDE_SIDE
};

fn drag(now: &Moment) -> Outcome {
    let grasp = near(now.reach(), 0.05, now.first_reach() - 0.05);
    let in_place = near(now.distance(), 0.05, now.first_distance() - 0.05);
    let pressing = now.grip.z <= 0.03 && now.reach() < 0.07;
    moved(now, if pressing { 2.0 + 7.0 * in_place } else { 1.5 * grasp }, grasp, in_place)
}
