//! Using one object on another: the hammer and the stick.

use super::prelude::*;
use crate::start::Setup;

pub(super) const HAMMER: Definition = Definition {
    model: "sawyer_hammer.xml",
    object_region: Region([-0.1, 0.4, 0.0], [0.1, 0.5, 0.0]),
    hand_start: HAND_BACK,
    objects: &[Object::body("hammer"), Object::body("nail_link")],
    landmarks: &[Site("goal")],
    arrange: |setup| {
        setup.goal = setup.view().landmarks[0];
        setup.place_object();
    },
    reward: |now| {
        let in_place = raise_towards(now.object + dvec3(0.16, 0.06, 0.0), now.goal);
        let outcome = wield(now, NO_TURN, grasp_handle(now, HANDLE_CAGE, 0.14), in_place, now.joint > 0.09);
        Outcome { reward: full_if(outcome.success && outcome.reward > 5.0, outcome.reward), ..outcome }
    },
    ..Definition::DEFAULT
};

const STICK: Object = Object::at(Body("stick")).scalar_last(Body("stick"));

pub(super) const STICK_PUSH: Definition = Definition {
    model: "sawyer_stick_obj.xml",
    object_region: Region([-0.08, 0.58, 0.0], [-0.03, 0.62, 0.001]),
    goal_region: Some(Region([0.399, 0.55, 0.1319], [0.401, 0.6, 0.1321])),
    separation: Separation::FromGoal(0.1),
    objects: &[STICK, Object::at(Site("insertion")).plus(0.0, 0.09, 0.0)],
    landmarks: &[Body("object"), Site("stick_end")],
    pinched_geom: Some("objGeom"),
    arrange: |setup| {
        setup.goal.z = setup.view().objects[1].z;
        place_stick_and_flask(setup, 0.0);
    },
    reward: |now| {
        let now = &Moment { object: now.object + dvec3(0.015, 0.0, 0.0), ..*now };
        let (distance, held) = (now.second_object.distance(now.goal), now.is_held(0.02));
        let in_place = near(now.distance(), 0.12, now.first_distance() - 0.12);
        let flask_in_place = near(distance, 0.12, now.start.second_origin.distance(now.goal) - 0.12);
        let cage = Cage { pad_range: (0.04, 0.05), alignment: 0.01, ..Cage::PUCK };
        let grasp = if held { 1.0 } else { cage.reward(now, now.object) };
        let reward =
            if held { full_if(distance <= 0.12, 2.0 + 5.0 * in_place + 3.0 * flask_in_place) } else { grasp };
        let (near_object, grasped) =
            (now.near_object(0.03), now.pinched && now.is_open() && now.is_lifted(0.01));
        Outcome {
            reward,
            success: grasped && distance <= 0.12,
            near_object,
            grasped,
            grasp,
            in_place,
            distance,
        }
    },
    ..Definition::DEFAULT
};

pub(super) const STICK_PULL: Definition = Definition {
    object_region: Region([-0.1, 0.55, 0.0], [0.0, 0.65, 0.001]),
    goal_region: Some(Region([0.35, 0.45, 0.0199], [0.45, 0.55, 0.0201])),
    hand_low: dvec3(-0.5, 0.35, 0.05),
    objects: &[STICK, Object::at(Site("insertion"))],
    arrange: |setup| {
        setup.goal.z = STICK_HEIGHT;
        place_stick_and_flask(setup, 0.09);
    },
    reward: pull_with_stick,
    ..STICK_PUSH
};

const STICK_HEIGHT: f64 = 0.02;

/// The flask's two slides are the last joints; `forward` is the position of the second.
fn place_stick_and_flask(setup: &mut Setup, forward: f64) {
    setup.place_object_at_height(STICK_HEIGHT);
    setup.set_joints(16, &[0.0, forward], 16..17);
    setup.second_origin = setup.view().landmarks[0];
}

fn pull_with_stick(now: &Moment) -> Outcome {
    const HANDLE_TO_FLASK: DVec3 = dvec3(0.05, 0.0, 0.0);
    let (handle, first_flask) = (now.second_object, now.start.second_origin);
    let to_flask = |stick, flask| weighted_distance(stick, flask + HANDLE_TO_FLASK, [1.0, 1.0, 2.0]);
    let in_place = near(to_flask(now.object, handle), 0.05, to_flask(now.start.origin, first_flask));
    let flask_in_place =
        near((handle + HANDLE_TO_FLASK).distance(now.goal), 0.05, first_flask.distance(now.goal));

    // The official cage and lifting test take the flask's start for the stick's.
    let from_flask = &Moment { start: Layout { origin: first_flask, ..now.start }, ..*now };
    let cage = Cage { pad_range: (0.014, 0.05), alignment: 0.01, ..Cage::PUCK };
    let held = now.is_held(0.02);
    let grasp = if held { 1.0 } else { cage.reward(from_flask, now.object) };

    let tip = now.landmarks[1] - handle;
    let inserted = tip.x >= 0.0 && tip.y.abs() <= 0.04 && tip.z.abs() <= 0.06;
    let distance = handle.distance(now.goal);
    let success = inserted && distance <= 0.12;
    let progress =
        if inserted { 6.0 + 2.0 * now.in_place(0.05) + flask_in_place } else { 1.0 + 5.0 * in_place };
    let reward = full_if(held && success, both(grasp, in_place) + bonus(held, progress));
    let (near_object, grasped) = (now.near_object(0.03), from_flask.is_carried());
    Outcome { reward, success, near_object, grasped, grasp, in_place, distance }
}

/// The cage for the thin handle of the hammer or the wrench.
pub(super) const HANDLE_CAGE: Cage = Cage { pad_range: (0.015, 0.02), alignment: 0.01, ..Cage::PUCK };

/// The caging reward for a handle that lies along x, and may be held anywhere on its `length`.
pub(super) fn grasp_handle(now: &Moment, cage: Cage, length: f64) -> f64 {
    let over_handle = (now.object.x - now.hand.x).abs() < length / 2.0;
    cage.reward(now, if over_handle { now.object.with_x(now.hand.x) } else { now.object })
}

/// A little for having `part` off the table, and the rest for bringing it to `target`.
pub(super) fn raise_towards(part: DVec3, target: DVec3) -> f64 {
    bonus(part.z > 0.02, 0.1) + 0.9 * near(part.distance(target), 0.02, 0.2)
}

/// The outcome for a tool that earns nothing unless it keeps its `ideal` orientation.
pub(super) fn wield(now: &Moment, ideal: [f64; 4], grasp: f64, in_place: f64, success: bool) -> Outcome {
    let upright = now.uprightness(ideal, 0.4);
    Outcome::graded((2.0 * grasp + 6.0 * in_place) * upright, success, upright, grasp, in_place)
}
