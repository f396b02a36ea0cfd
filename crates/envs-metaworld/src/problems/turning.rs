//! The dial, the faucet and the lever.

use std::f64::consts::PI;

use super::doors::shoulder_against;
use super::prelude::*;
use super::sliding::operate;

/// From the dial's pointer to where the fingertips should be.
const DIAL_PUSH: DVec3 = dvec3(0.05, 0.02, 0.09);

pub(super) const DIAL_TURN: Definition = Definition {
    model: "sawyer_dial.xml",
    object_region: Region([-0.1, 0.7, 0.0], [0.1, 0.8, 0.0]),
    fixture: Some(("dial", |object, _| object)),
    objects: &[Object { offset: Offset::Turning(dvec3(0.0, -0.05, 0.0)), ..Object::body("dial") }],
    arrange: |setup| {
        setup.goal = setup.origin + dvec3(0.0, 0.03, 0.03);
        setup.origin = setup.view().objects[0] + DIAL_PUSH;
    },
    reward: |now| {
        let reach = now.grip.distance(now.object + DIAL_PUSH);
        let grasp = both(sharply_near(reach, 0.005, now.first_reach() - 0.005), now.closing());
        Outcome { near_object: (reach <= 0.01).into(), ..operate(now, grasp, DVec3::ONE, 0.07) }
    },
    ..Definition::DEFAULT
};

pub(super) const FAUCET_OPEN: Definition = Definition {
    model: "sawyer_faucet.xml",
    object_region: Region([-0.05, 0.8, 0.0], [0.05, 0.85, 0.0]),
    fixture: Some(("faucetBase", |object, _| object)),
    hand_start: HAND_BACK,
    hand_low: HAND_BELOW_TABLE,
    objects: &[Object::at(Site("handleStartOpen")).plus(0.0, 0.0, -0.01).scalar_first(Body("faucetBase"))],
    arrange: |setup| setup.goal = setup.origin + dvec3(0.175, 0.0, 0.125),
    reward: |now| turn_faucet(&Moment { object: now.object + dvec3(-0.04, 0.0, 0.03), ..*now }),
    ..Definition::DEFAULT
};

pub(super) const FAUCET_CLOSE: Definition = Definition {
    object_region: Region([-0.1, 0.8, 0.0], [0.1, 0.85, 0.0]),
    objects: &[Object::at(Site("handleStartClose")).plus(0.0, 0.0, -0.01).scalar_first(Body("faucetBase"))],
    arrange: |setup| {
        setup.refresh();
        setup.goal = setup.origin + dvec3(-0.175, 0.0, 0.125);
    },
    reward: turn_faucet,
    ..FAUCET_OPEN
};

pub(super) const LEVER_PULL: Definition = Definition {
    model: "sawyer_lever_pull.xml",
    object_region: Region([-0.1, 0.7, 0.0], [0.1, 0.8, 0.0]),
    fixture: Some(("lever", |object, _| object)),
    objects: &[Object::at(Site("leverStart")).scalar_last(Geom("objGeom"))],
    arrange: |setup| {
        let pivot = setup.origin + dvec3(0.12, 0.0, 0.25);
        (setup.origin, setup.goal) = (pivot - 0.2 * DVec3::Y, pivot + 0.2 * DVec3::Z);
    },
    reward: |now| {
        let (reach, grasp) = shoulder_against(now, [4.0, 1.0, 4.0]);
        let angle_left = (now.joint + PI / 2.0).abs();
        Outcome {
            reward: 10.0 * both(grasp, now.in_place(0.04)),
            success: angle_left <= PI / 24.0,
            near_object: (reach < 0.03).into(),
            grasped: grasp > 0.9,
            grasp,
            in_place: near(angle_left, PI / 48.0, 5.0 * PI / 12.0),
            distance: reach,
        }
    },
    ..FAUCET_OPEN
};

fn turn_faucet(now: &Moment) -> Outcome {
    let outcome = operate(now, sharply_near(now.reach(), 0.01, now.first_reach() - 0.01), DVec3::ONE, 0.07);
    let reward = full_if(outcome.success, 4.0 * outcome.grasp + 6.0 * outcome.in_place);
    Outcome { reward, near_object: now.near_object(0.01), ..outcome }
}
