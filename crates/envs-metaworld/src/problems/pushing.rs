//! Moving an object across the table.

use super::carrying::{PICK_PLACE, PICK_PLACE_WALL, around_wall, moved};
use super::prelude::*;
use crate::start::Setup;

pub(super) const PUSH: Definition = Definition {
    model: "sawyer_push_v3.xml",
    goal_region: Some(Region([-0.1, 0.8, 0.01], [0.1, 0.9, 0.02])),
    arrange: level_with_goal,
    reward: |now| {
        let (grasp, in_place) = (Cage::PUCK.reward(now, now.object), now.in_place(0.05));
        let reward = 2.0 * grasp + bonus(now.is_between_fingers(0.02), 1.0 + 2.0 * grasp + 5.0 * in_place);
        Outcome { success: now.distance() <= 0.05, ..moved(now, reward, grasp, in_place) }
    },
    ..PICK_PLACE
};

pub(super) const PUSH_WALL: Definition = Definition {
    model: "sawyer_push_wall_v3.xml",
    goal_region: Some(Region([-0.05, 0.85, 0.01], [0.05, 0.9, 0.02])),
    arrange: level_with_goal,
    reward: |now| {
        let grasp = Cage::PUCK.reward(now, now.object);
        let (_, past_wall) = around_wall(now, dvec3(-0.05, 0.77, now.object.z), [3.0, 1.0, 1.0]);
        moved(now, 2.0 * grasp + bonus(now.is_between_fingers(0.02), past_wall), grasp, now.in_place(0.05))
    },
    ..PICK_PLACE_WALL
};

pub(super) const PUSH_BACK: Definition = Definition {
    model: "sawyer_push_back_v3.xml",
    object_region: Region([-0.1, 0.8, 0.02], [0.1, 0.85, 0.02]),
    goal_region: Some(Region([-0.1, 0.6, 0.0199], [0.1, 0.7, 0.0201])),
    objects: &[Object::geom("objGeom")],
    reward: |now| {
        let grasp = Cage { pad_range: (0.007, 0.05), alignment: 0.01, ..Cage::PUCK }.snug_reward(now, 0.01);
        let in_place = now.in_place(0.05);
        let pulling = now.is_between_fingers(0.01)
            && now.opening < 0.55
            && now.first_distance() - now.distance() > 0.01;
        moved(now, transport(grasp, in_place, pulling), grasp, in_place)
    },
    ..PUSH
};

pub(super) const SOCCER: Definition = Definition {
    model: "sawyer_soccer.xml",
    object_region: Region([-0.1, 0.6, 0.03], [0.1, 0.7, 0.03]),
    goal_region: Some(Region([-0.1, 0.8, 0.0], [0.1, 0.9, 0.0])),
    fixture: Some(("goal_whole", |_, goal| goal)),
    objects: &[Object::at(Body("soccer_ball")).scalar_last(Body("soccer_ball"))],
    reward: |now| {
        let from_ball = |point| weighted_distance(now.object, point, [3.0, 1.0, 1.0]);
        let goal_line = now.goal.y - 0.1;
        let wide = now.object.y > goal_line && (now.object.x - now.goal.x).abs() > 0.1;
        let penalty = bonus(wide, 2.0 * (now.object.y - goal_line) / (1.0 - goal_line));
        let in_place = (near(from_ball(now.goal), 0.07, from_ball(now.start.origin)) - penalty).max(0.0);
        let grasp = Cage { pad_range: (0.013, 0.05), ..Cage::PUCK }.snug_reward(now, 0.023);
        let reward = full_if(from_ball(now.goal) < 0.07, 3.0 * grasp + 6.5 * in_place);
        Outcome { reward, ..moved(now, reward, grasp, in_place) }
    },
    ..PICK_PLACE
};

pub(super) const SWEEP: Definition = Definition {
    model: "sawyer_sweep_v3.xml",
    goal_region: None,
    separation: Separation::Any,
    objects: &[Object::body("obj")],
    arrange: |setup| {
        setup.place_object();
        setup.goal = dvec3(0.5, setup.origin.y, 0.01);
    },
    reward: |now| sweep(now, 0.005, 0.03),
    ..PICK_PLACE
};

const HOLE: DVec3 = dvec3(0.0, 0.84, 0.02);

pub(super) const SWEEP_INTO: Definition = Definition {
    model: "sawyer_table_with_hole.xml",
    goal_region: Some(Region([-0.001, 0.8399, 0.0199], [0.001, 0.8401, 0.0201])),
    separation: Separation::From(HOLE, 0.15),
    arrange: |setup| {
        setup.place_resting_object();
        setup.goal = HOLE;
    },
    reward: |now| sweep(&Moment { goal: now.goal.with_z(now.object.z), ..*now }, 0.01, 0.025),
    ..PICK_PLACE
};

/// Puts both the object and the goal at the height where the object rests.
fn level_with_goal(setup: &mut Setup) {
    setup.place_resting_object();
    setup.goal.z = setup.origin.z;
}

fn sweep(now: &Moment, alignment: f64, snug: f64) -> Outcome {
    let grasp = Cage { pad_range: (0.02, 0.05), alignment, ..Cage::PUCK }.snug_reward(now, snug);
    let in_place = now.in_place(0.05);
    let outcome = moved(now, 2.0 * grasp + 6.0 * both(grasp, in_place), grasp, in_place);
    Outcome { success: outcome.distance <= 0.05, grasped: now.pinched && now.is_open(), ..outcome }
}
