//! Picking an object up and taking it somewhere.

use super::prelude::*;

pub(super) const PICK_PLACE: Definition = Definition {
    model: "sawyer_pick_place_v3.xml",
    object_region: Region([-0.1, 0.6, 0.02], [0.1, 0.7, 0.02]),
    goal_region: Some(Region([-0.1, 0.8, 0.05], [0.1, 0.9, 0.3])),
    separation: Separation::FromGoal(0.15),
    objects: &[Object::at(Body("obj")).scalar_last(Geom("objGeom"))],
    pinched_geom: Some("objGeom"),
    reward: |now| {
        let (grasp, in_place) = (Cage::PUCK.sided_reward(now), now.in_place(0.05));
        moved(now, transport(grasp, in_place, now.is_held(0.02)), grasp, in_place)
    },
    ..Definition::DEFAULT
};

pub(super) const PICK_PLACE_WALL: Definition = Definition {
    model: "sawyer_pick_place_wall_v3.xml",
    object_region: Region([-0.05, 0.6, 0.015], [0.05, 0.65, 0.015]),
    goal_region: Some(Region([-0.05, 0.85, 0.05], [0.05, 0.9, 0.3])),
    objects: &[Object::geom("objGeom")],
    reward: |now| {
        let grasp = Cage { shaping: Shaping::Nothing, ..Cage::PUCK }.reward(now, now.object);
        let (at_wall, past_wall) = around_wall(now, dvec3(now.goal.x, 0.77, 0.25), [1.0, 1.0, 3.0]);
        let held = now.is_between_fingers(0.02) && now.is_lifted(0.015);
        moved(now, both(grasp, at_wall) + bonus(held, past_wall), grasp, now.in_place(0.05))
    },
    ..PICK_PLACE
};

pub(super) const PICK_OUT_OF_HOLE: Definition = Definition {
    model: "sawyer_pick_out_of_hole.xml",
    object_region: point([0.0, 0.75, 0.02]),
    goal_region: Some(Region([-0.1, 0.5, 0.15], [0.1, 0.6, 0.3])),
    separation: Separation::FromGoal(0.15),
    hand_low: dvec3(-0.5, 0.4, -0.05),
    objects: &[Object::body("obj")],
    reward: |now| {
        let floor = Funnel { radius: 0.03, slope: 0.015, height: 0.15 }.floor(now.grip, now.start.origin);
        let cage = Cage { pad_range: (0.015, 0.02), alignment: 0.03, effort: 0.1, ..Cage::PUCK };
        let (grasp, in_place) = (cage.reward(now, now.object), now.in_place(0.02));
        let grasped = now.reach() < 0.04 && now.is_lifted(0.02) && now.opening >= 0.33;
        let lifting = bonus(grasped, 1.0 + 5.0 * both(in_place, above(now.grip, floor, 0.02)));
        Outcome { grasped, ..moved(now, both(grasp, in_place) + lifting, grasp, in_place) }
    },
    ..Definition::DEFAULT
};

pub(super) const BIN_PICKING: Definition = Definition {
    model: "sawyer_bin_picking.xml",
    object_region: Region([-0.21, 0.65, 0.02], [-0.03, 0.75, 0.02]),
    goal_region: Some(Region([0.1199, 0.699, -0.001], [0.1201, 0.701, 0.001])),
    hand_low: dvec3(-0.5, 0.4, 0.07),
    objects: &[Object::body("obj")],
    landmarks: &[Body("bin_goal")],
    arrange: |setup| {
        setup.place_resting_object();
        setup.goal = setup.view().landmarks[0];
    },
    reward: |now| {
        let funnel = Funnel { radius: 0.03, slope: 0.02, height: 0.2 };
        let floor = funnel.floor(now.hand, now.start.origin).min(funnel.floor(now.hand, now.goal));
        let grasp = Cage { alignment: 0.01, effort: 0.7, ..Cage::PUCK }.reward(now, now.object);
        let in_place = near(now.distance(), 0.05, now.first_object.distance(now.goal));
        let at_hand = now.hand.distance(now.object) < 0.04;
        let grasped = at_hand && now.is_lifted(0.02) && now.opening >= 0.43;
        let lifting = bonus(grasped, 1.0 + 5.0 * both(in_place, above(now.hand, floor, 0.05)));
        let outcome = moved(now, both(grasp, in_place) + lifting, grasp, in_place);
        Outcome { success: outcome.distance <= 0.05, near_object: at_hand.into(), grasped, ..outcome }
    },
    ..Definition::DEFAULT
};

pub(super) const HAND_INSERT: Definition = Definition {
    model: "sawyer_table_with_hole.xml",
    object_region: Region([-0.1, 0.6, 0.05], [0.1, 0.7, 0.05]),
    goal_region: Some(Region([-0.04, 0.8, -0.0201], [0.04, 0.88, -0.0199])),
    hand_low: HAND_BELOW_TABLE,
    objects: &[Object::body("obj")],
    reward: |now| {
        let (grasp, in_place) = (Cage::PUCK.reward(now, now.object), now.in_place(0.05));
        let reward = both(grasp, in_place) + bonus(now.is_between_fingers(0.02), 1.0 + 7.0 * in_place);
        Outcome { success: now.distance() <= 0.05, ..moved(now, reward, grasp, in_place) }
    },
    ..PICK_PLACE
};

pub(super) const SHELF_PLACE: Definition = Definition {
    model: "sawyer_shelf_placing.xml",
    object_region: Region([-0.1, 0.5, 0.019], [0.1, 0.6, 0.021]),
    goal_region: Some(Region([-0.1, 0.8, 0.299], [0.1, 0.9, 0.301])),
    separation: Separation::FromGoal(0.1),
    fixture: Some(("shelf", |_, goal| goal - dvec3(0.0, 0.0, 0.3))),
    landmarks: &[Site("goal")],
    arrange: |setup| {
        setup.place_resting_object();
        setup.goal = setup.view().landmarks[0];
    },
    reward: |now| {
        let cage = Cage { pad_range: (0.02, 0.05), alignment: 0.01, shaping: Shaping::Nothing, ..Cage::PUCK };
        let (grasp, unhindered) = (cage.reward(now, now.object), now.in_place(0.05));
        let in_place = (unhindered - under_shelf(now.object, now.goal)).max(0.0);
        moved(now, both(grasp, unhindered) + bonus(now.is_held(0.025), 1.0 + 5.0 * in_place), grasp, in_place)
    },
    ..PICK_PLACE
};

pub(super) const BASKETBALL: Definition = Definition {
    model: "sawyer_basketball.xml",
    object_region: Region([-0.1, 0.6, 0.0299], [0.1, 0.7, 0.0301]),
    goal_region: Some(Region([-0.1, 0.85, 0.0], [0.1, 0.9000001, 0.0])),
    separation: Separation::FromGoal(0.15),
    fixture: Some(("basket_goal", |_, goal| goal)),
    objects: &[Object::body("bsktball")],
    landmarks: &[Site("goal")],
    arrange: |setup| {
        setup.place_object_at_height(0.03);
        setup.goal = setup.view().landmarks[0];
    },
    reward: |now| {
        let to_hoop = |ball| weighted_distance(ball, now.goal.with_z(0.3), [1.0, 1.0, 2.0]);
        let (distance, held) = (to_hoop(now.object), now.is_held(0.035));
        let in_place = near(distance, 0.08, to_hoop(now.start.origin));
        let grasp =
            if held { 1.0 } else { Cage { pad_range: (0.025, 0.06), ..Cage::PUCK }.reward(now, now.object) };
        let reward = full_if(distance < 0.08, transport(grasp, in_place, held));
        let (near_object, grasped) = (now.near_object(0.05), now.is_open() && now.is_lifted(0.03));
        Outcome { reward, success: distance <= 0.08, near_object, grasped, grasp, in_place, distance }
    },
    ..Definition::DEFAULT
};

pub(super) const BOX_CLOSE: Definition = Definition {
    model: "sawyer_box.xml",
    object_region: Region([-0.05, 0.5, 0.02], [0.05, 0.55, 0.02]),
    goal_region: Some(Region([-0.1, 0.7, 0.133], [0.1, 0.8, 0.133])),
    separation: Separation::FromGoal(0.25),
    fixture: Some(("boxbody", |_, goal| goal.with_z(0.0))),
    objects: &[Object::body("top_link")],
    arrange: |setup| {
        setup.wait(5);
        setup.place_object();
    },
    reward: |now| {
        let handle = now.object + dvec3(0.0, 0.0, 0.02);
        let floor = Funnel { radius: 0.02, slope: 0.04, height: 0.4 }.floor(now.hand, handle);
        let ready = both(above(now.hand, floor, floor / 2.0), near(now.hand.distance(handle), 0.02, 0.5));
        let to_box = weighted_distance(handle, now.goal, [1.0, 1.0, 3.0]);
        let in_place = bonus(handle.z > 0.04, 0.2) + 0.8 * near(to_box, 0.05, 0.25);
        let (grasp, success) = (now.effort.midpoint(1.0), now.distance() < 0.08);
        let reward = full_if(success, 2.0 * both(grasp, ready) + 8.0 * in_place);
        Outcome::graded(reward * now.uprightness(QUARTER_TURN, 0.2), success, ready, grasp, in_place)
    },
    ..Definition::DEFAULT
};

/// The usual outcome for a free object: the full reward within 5 cm, and success within 7.
pub(super) fn moved(now: &Moment, reward: f64, grasp: f64, in_place: f64) -> Outcome {
    let (distance, near_object, grasped) = (now.distance(), now.near_object(0.03), now.is_carried());
    let reward = full_if(distance < 0.05, reward);
    Outcome { reward, success: distance <= 0.07, near_object, grasped, grasp, in_place, distance }
}

/// The progress towards a waypoint at the wall, and the bonus for a held object on either side.
pub(super) fn around_wall(now: &Moment, waypoint: DVec3, weights: [f64; 3]) -> (f64, f64) {
    let to_waypoint = |object| weighted_distance(object, waypoint, weights);
    let progress = near(to_waypoint(now.object), 0.05, to_waypoint(now.start.origin));
    (progress, if now.object.y > 0.75 { 5.0 + 3.0 * now.in_place(0.05) } else { 1.0 + 4.0 * progress })
}

/// The penalty, from 0 to 1, for bringing the block in too low to clear the shelf.
fn under_shelf(block: DVec3, goal: DVec3) -> f64 {
    const HEIGHT: f64 = 0.24;
    const REACH: f64 = 0.15;
    let depth = (block.y - goal.y) / REACH + 1.0;
    let beneath = 0.0 < block.z && block.z < HEIGHT && (block.x - goal.x).abs() < REACH && depth > 0.0;
    bonus(beneath, if depth < 1.0 { both(depth, 1.0 - block.z / HEIGHT) } else { 1.0 })
}
