//! Fitting one part to another, and taking them apart.

use glam::Vec3Swizzles;

use super::carrying::moved;
use super::prelude::*;
use super::tools::{HANDLE_CAGE, grasp_handle, raise_towards, wield};

pub(super) const ASSEMBLY: Definition = Definition {
    model: "sawyer_assembly_peg.xml",
    object_region: point([0.0, 0.6, 0.02]),
    goal_region: Some(Region([-0.1, 0.75, 0.1], [0.1, 0.85, 0.1])),
    separation: Separation::FromGoal(0.1),
    fixture: Some(("peg", |_, goal| goal - dvec3(0.0, 0.0, 0.05))),
    objects: &[Object::at(Site("RoundNut-8")).scalar_first(Body("RoundNut"))],
    landmarks: &[Site("RoundNut")],
    reward: |now| {
        let ring = now.landmarks[0];
        let off_axis = ring.xy().distance(now.goal.xy());
        let success = off_axis < 0.02 && ring.z < now.goal.z;
        let funnel = Funnel { radius: if success { 0.02 } else { 0.01 }, slope: 0.02, height: 0.2 };
        let error = weighted_distance(ring, now.goal.with_z(funnel.floor(ring, now.goal)), [1.0, 1.0, 3.0]);
        let in_place = bonus(ring.z > 0.02 || off_axis < funnel.radius, 0.1) + 0.9 * near(error, 0.02, 0.4);
        let grasp = grasp_handle(now, Cage { shaping: Shaping::Reaching(0.01), ..HANDLE_CAGE }, 0.02);
        let outcome = wield(now, QUARTER_TURN, grasp, in_place, success);
        Outcome { reward: full_if(success, outcome.reward), ..outcome }
    },
    ..Definition::DEFAULT
};

pub(super) const DISASSEMBLE: Definition = Definition {
    object_region: Region([0.0, 0.6, 0.025], [0.1, 0.75, 0.02501]),
    goal_region: Some(Region([-0.1, 0.6, 0.1699], [0.1, 0.75, 0.1701])),
    fixture: Some(("peg", |ring, _| ring + dvec3(0.0, 0.0, 0.03))),
    hand_start: HAND_BACK,
    arrange: |setup| {
        setup.place_object();
        setup.goal = setup.origin + dvec3(0.0, 0.0, 0.15);
    },
    reward: |now| {
        let in_place = raise_towards(now.landmarks[0], now.goal + dvec3(0.0, 0.0, 0.1));
        let success = now.object.z > now.goal.z;
        let outcome = wield(now, QUARTER_TURN, grasp_handle(now, HANDLE_CAGE, 0.02), in_place, success);
        Outcome { reward: full_if(success, outcome.reward), ..outcome }
    },
    ..ASSEMBLY
};

pub(super) const PEG_INSERT_SIDE: Definition = Definition {
    model: "sawyer_peg_insertion_side.xml",
    object_region: Region([0.0, 0.5, 0.02], [0.2, 0.7, 0.02]),
    goal_region: Some(Region([-0.35, 0.4, -0.001], [-0.25, 0.7, 0.001])),
    separation: Separation::FromGoal(0.1),
    fixture: Some(("box", |_, goal| goal)),
    objects: &[Object::at(Site("pegGrasp")).scalar_last(Site("pegGrasp"))],
    landmarks: &[
        Site("pegHead"),
        Site("bottom_right_corner_collision_box_1"),
        Site("top_left_corner_collision_box_1"),
        Site("bottom_right_corner_collision_box_2"),
        Site("top_left_corner_collision_box_2"),
    ],
    arrange: |setup| {
        setup.second_origin = setup.view().landmarks[0];
        setup.place_object();
        setup.goal += dvec3(0.03, 0.0, 0.13);
    },
    reward: |now| {
        let [head, worst, best, other_worst, other_best] = now.landmarks;
        let to_hole = |head| weighted_distance(head, now.goal, [1.0, 2.0, 2.0]);
        let (distance, held) = (to_hole(head), now.is_held(0.08));
        let clear = both(outside_box(head, worst, best), outside_box(head, other_worst, other_best));
        let in_place = both(near(distance, 0.07, to_hole(now.start.second_origin)), clear);
        let grasp =
            if held { 1.0 } else { Cage { pad_range: (0.0075, 0.03), ..Cage::PUCK }.reward(now, now.object) };
        let (success, near_object, grasped) = (distance <= 0.07, now.near_object(0.03), now.is_held(0.02));
        let reward = full_if(success, transport(grasp, in_place, held));
        Outcome { reward, success, near_object, grasped, grasp, in_place, distance }
    },
    ..Definition::DEFAULT
};

pub(super) const PEG_UNPLUG_SIDE: Definition = Definition {
    model: "sawyer_peg_unplug_side.xml",
    object_region: Region([-0.25, 0.6, -0.001], [-0.15, 0.8, 0.001]),
    fixture: Some(("box", |object, _| object)),
    objects: &[Object::at(Site("pegEnd")).scalar_first(Body("plug1"))],
    arrange: |setup| {
        let plug = setup.origin + dvec3(0.044, 0.0, 0.131);
        setup.set_joints(9, &[plug.x, plug.y, plug.z, 1.0, 0.0, 0.0, 0.0], 9..12);
        (setup.origin, setup.goal) = (setup.view().objects[0], plug + dvec3(0.15, 0.0, 0.0));
    },
    reward: |now| {
        let grasp = Cage { pad_range: (0.025, 0.05), effort: 0.8, ..Cage::PUCK }.reward(now, now.object);
        let in_place = now.in_place(0.05);
        let grasped = now.opening > 0.5 && now.object.x - now.start.origin.x > 0.015;
        let reward = 2.0 * grasp + bonus(grasped && now.reach() < 0.035, 1.0 + 5.0 * in_place);
        Outcome { grasped, ..moved(now, reward, grasp, in_place) }
    },
    ..Definition::DEFAULT
};

/// 1 outside the box with these two corners. Inside, it falls from 1 at `best` to 0 at `worst`.
fn outside_box(point: DVec3, worst: DVec3, best: DVec3) -> f64 {
    let share = (point - worst) / (best - worst);
    if share.min_element() >= 0.0 && share.max_element() <= 1.0 { share.element_product() } else { 1.0 }
}
