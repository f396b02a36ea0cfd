//! The coffee machine and its mug.

use super::buttons::press_from_front;
use super::carrying::moved;
use super::prelude::*;
use crate::start::Setup;

/// From a mug under the spout to the machine.
const MUG_TO_MACHINE: DVec3 = dvec3(0.0, 0.22, 0.0);
const AT_MACHINE: Region = Region([-0.05, 0.7, -0.001], [0.05, 0.75, 0.001]);
const AWAY_FROM_MACHINE: Region = Region([-0.1, 0.55, -0.001], [0.1, 0.65, 0.001]);

pub(super) const COFFEE_BUTTON: Definition = Definition {
    model: "sawyer_coffee.xml",
    object_region: Region([-0.1, 0.8, -0.001], [0.1, 0.9, 0.001]),
    fixture: Some(("coffee_machine", |machine, _| machine)),
    hand_start: HAND_BACK,
    objects: &[Object { orientation: Orientation::Constant(NO_TURN), ..Object::at(Site("buttonStart")) }],
    arrange: |setup| {
        setup.origin -= MUG_TO_MACHINE;
        place_mug(setup);
        setup.origin.z += 0.3;
        setup.goal = setup.origin + dvec3(0.0, 0.03, 0.0);
    },
    reward: press_from_front,
    ..Definition::DEFAULT
};

pub(super) const COFFEE_PULL: Definition = Definition {
    object_region: AT_MACHINE,
    goal_region: Some(AWAY_FROM_MACHINE),
    separation: Separation::FromGoal(0.15),
    fixture: Some(("coffee_machine", |mug, _| mug + MUG_TO_MACHINE)),
    // The official grasp test asks about the mug's visual geom, which never touches anything.
    objects: &[Object::at(Body("obj")).scalar_last(Geom("mug"))],
    arrange: place_mug,
    reward: move_mug,
    ..COFFEE_BUTTON
};

pub(super) const COFFEE_PUSH: Definition = Definition {
    object_region: AWAY_FROM_MACHINE,
    goal_region: Some(AT_MACHINE),
    fixture: Some(("coffee_machine", |_, goal| goal + MUG_TO_MACHINE)),
    ..COFFEE_PULL
};

/// The mug's joint comes first in this model, so the velocities that stop are the arm's.
fn place_mug(setup: &mut Setup) {
    setup.set_joints(0, &setup.origin.to_array(), 9..15);
}

fn move_mug(now: &Moment) -> Outcome {
    let to_goal = |mug| weighted_distance(mug, now.goal, [2.0, 2.0, 1.0]);
    let in_place = near(to_goal(now.object), 0.05, to_goal(now.start.origin));
    let cage =
        Cage { pad_range: (0.02, 0.05), alignment: 0.05, effort: 0.7, shaping: Shaping::Reaching(0.04) };
    let grasp = cage.reward(now, now.object);
    let reward =
        full_if(to_goal(now.object) < 0.05, transport(grasp, in_place, now.is_between_fingers(0.04)));
    Outcome { reward, ..moved(now, reward, grasp, in_place) }
}
