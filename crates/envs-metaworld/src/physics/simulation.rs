//! One running simulation of a scene.

use std::ops::Range;
use std::sync::Arc;

use glam::{DQuat, DVec3};
use mujoco_rs::prelude::*;
use serde::{Deserialize, Serialize};

use super::collision::Collider;
use super::scene::{Anchor, Scene, quaternion};
use crate::{Error, Result};

/// The hand always points down.
const HAND_ORIENTATION: [f64; 4] = [1.0, 0.0, 1.0, 0.0];
/// A joint position or velocity beyond this means that the simulation has blown up.
const MAX_COORDINATE: f64 = 1e5;
/// MuJoCo's own limit, `mjMAXVAL`.
const MAX_ACCELERATION: f64 = 1e10;

/// The physical part of a [`State`](crate::State).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// The joint positions: MuJoCo's `qpos`.
    pub positions: Vec<f64>,
    /// The joint velocities: MuJoCo's `qvel`.
    pub velocities: Vec<f64>,
    /// The last joint accelerations, from which the constraint solver starts: `qacc_warmstart`.
    pub accelerations: Vec<f64>,
    /// The point that the hand is pulled to, which actions move.
    pub hand_target: [f64; 3],
}

pub(crate) struct Simulation {
    scene: &'static Scene,
    data: MjData<Arc<MjModel>>,
    collider: Collider,
    /// Whether poses and contacts agree with the joint positions.
    located: bool,
}

impl Simulation {
    /// The scene as its file has it, but with the fixture, if there is one, at `fixture`.
    pub(crate) fn new(scene: &'static Scene, fixture: DVec3) -> Self {
        let mut data = MjData::new(Arc::clone(&scene.model));
        data.mocap_quat_mut()[scene.hand_target] = HAND_ORIENTATION;
        if let Some(index) = scene.fixture {
            data.mocap_pos_mut()[index] = fixture.into();
        }
        Self { scene, data, collider: Collider::new(&scene.pairs), located: false }
    }

    /// Takes physics steps. As after `mj_step`, the poses are then one step old: see [`Self::locate`].
    pub(crate) fn advance(&mut self, steps: usize) -> Result<()> {
        for _ in 0..steps {
            self.compute_forces();
            self.data.euler();
            self.located = false;
            let data = &self.data;
            let warned = data.warning().iter().any(|warning| warning.number > 0);
            if warned || !is_sane(data.qpos(), data.qvel(), data.qacc_warmstart()) {
                return Err(Error::Unstable);
            }
        }
        Ok(())
    }

    /// Brings poses and contacts up to date. The next physics step reuses them.
    pub(crate) fn locate(&mut self) {
        if !self.located {
            self.data.kinematics();
            self.collider.collide(&self.scene.pairs, &mut self.data);
            self.located = true;
        }
    }

    /// `mj_forward`, with our own search for contacts and without the stages that no model uses.
    fn compute_forces(&mut self) {
        self.locate();
        let data = &mut self.data;
        data.com_pos();
        data.make_m();
        data.factor_m();
        data.make_constraint();
        data.island();
        data.transmission();
        data.fwd_velocity();
        data.fwd_actuation();
        data.fwd_acceleration();
        data.fwd_constraint();
    }

    pub(crate) fn hand_target(&self) -> DVec3 {
        self.data.mocap_pos()[self.scene.hand_target].into()
    }

    /// Sets where the hand is pulled to, and how hard the fingers close (1) or open (−1).
    pub(crate) fn command(&mut self, hand_target: DVec3, effort: f64) {
        self.data.ctrl_mut().copy_from_slice(&[effort, -effort]);
        self.data.mocap_pos_mut()[self.scene.hand_target] = hand_target.into();
        // Nothing hangs from the target, so moving its own pose keeps the kinematics up to date.
        let body = self.scene.hand_target_body;
        self.data.xpos_mut()[body] = hand_target.into();
    }

    pub(crate) fn position(&self, anchor: &Anchor) -> DVec3 {
        DVec3::from(self.data.xpos()[anchor.body])
            + quaternion(self.data.xquat()[anchor.body]) * anchor.position
    }

    pub(crate) fn orientation(&self, anchor: &Anchor) -> DQuat {
        quaternion(self.data.xquat()[anchor.body]) * anchor.orientation
    }

    /// The position of the last joint, which belongs to the door, lever or nail where there is one.
    pub(crate) fn last_joint(&self) -> f64 {
        self.data.qpos().last().copied().unwrap_or_default()
    }

    /// Whether both `fingers` press on the geom `object`.
    pub(crate) fn pinches(&mut self, fingers: [usize; 2], object: usize) -> bool {
        self.locate();
        // Contacts are known already, while forces cost as much as a physics step.
        if fingers.iter().any(|&finger| self.contacts_between(finger, object).next().is_none()) {
            return false;
        }
        self.compute_forces();
        let presses = |contact| self.data.contact_force(contact)[0] > 0.0;
        fingers.iter().all(|&finger| self.contacts_between(finger, object).any(presses))
    }

    fn contacts_between(&self, a: usize, b: usize) -> impl Iterator<Item = usize> {
        let (a, b) = (a as i32, b as i32);
        let contacts = self.data.contact().iter().enumerate();
        contacts
            .filter(move |(_, contact)| contact.geom == [a, b] || contact.geom == [b, a])
            .map(|(index, _)| index)
    }

    /// Overwrites joint positions from the index `first` on, and stops the velocities in `stopped`.
    pub(crate) fn set_joints(&mut self, first: usize, positions: &[f64], stopped: Range<usize>) {
        self.data.qpos_mut()[first..][..positions.len()].copy_from_slice(positions);
        self.data.qvel_mut()[stopped].fill(0.0);
        self.located = false;
    }

    pub(crate) fn motion(&self) -> Motion {
        Motion {
            positions: self.data.qpos().to_vec(),
            velocities: self.data.qvel().to_vec(),
            accelerations: self.data.qacc_warmstart().to_vec(),
            hand_target: self.hand_target().into(),
        }
    }

    /// Continues from `motion`, whatever happened before. Changes nothing if it is invalid.
    pub(crate) fn set_motion(&mut self, motion: &Motion) -> Result<()> {
        let Motion { positions, velocities, accelerations, hand_target } = motion;
        let data = &mut self.data;
        metarl_core::Error::check_length("list of joint positions", data.qpos().len(), positions.len())?;
        metarl_core::Error::check_length("list of joint velocities", data.qvel().len(), velocities.len())?;
        metarl_core::Error::check_length(
            "list of joint accelerations",
            data.qvel().len(),
            accelerations.len(),
        )?;
        if !is_sane(positions, velocities, accelerations) || !within(hand_target, MAX_COORDINATE) {
            return Err(Error::State("holds a value that is not finite, or far too large"));
        }
        data.qpos_mut().copy_from_slice(positions);
        data.qvel_mut().copy_from_slice(velocities);
        data.qacc_warmstart_mut().copy_from_slice(accelerations);
        data.mocap_pos_mut()[self.scene.hand_target] = *hand_target;
        data.warning_mut().iter_mut().for_each(|warning| warning.number = 0);
        self.collider.clear();
        self.located = false;
        Ok(())
    }
}

fn is_sane(positions: &[f64], velocities: &[f64], accelerations: &[f64]) -> bool {
    within(positions, MAX_COORDINATE)
        && within(velocities, MAX_COORDINATE)
        && within(accelerations, MAX_ACCELERATION)
}

fn within(values: &[f64], limit: f64) -> bool {
    values.iter().all(|value| value.abs() <= limit)
}

#[cfg(test)]
mod tests {
    use metarl_core::Seed;
    use rand::RngExt;

    use super::*;
    use crate::physics::model;
    use crate::{Expert, Goal, MetaWorld, Problem, Variation};

    /// The largest difference in a joint position that one step has from plain `mj_step` on the full
    /// model, at each step of a noisy expert.
    fn step_errors(problem: Problem, seed: u64) -> Vec<f64> {
        let (definition, mut rng) = (problem.definition(), Seed(seed).rng());
        let variation = Variation::sample(problem, &mut rng);
        let mut model = model::compile(&mut model::parse(definition.model, None).unwrap()).unwrap();
        if let Some((fixture, _)) = definition.fixture {
            let body = model.name_to_id(MjtObjBase::mjOBJ_BODY, fixture).unwrap();
            model.body_pos_mut()[body] = variation.fixture().into();
        }
        let mut plain = model.make_data();
        plain.mocap_quat_mut()[0] = HAND_ORIENTATION;

        let mut environment = MetaWorld::new(variation, Goal::Visible).unwrap();
        let (mut expert, mut observation) = (Expert::new(problem), [0.0; 39]);
        environment.restart(&mut observation).unwrap();
        let step = |_| {
            let action = expert.act(&observation).unwrap().map(|value| value + rng.random_range(-0.3..0.3));
            let before = environment.save().motion;
            environment.advance(&action, &mut observation).unwrap();
            let after = environment.save().motion;

            plain.qpos_mut().copy_from_slice(&before.positions);
            plain.qvel_mut().copy_from_slice(&before.velocities);
            plain.qacc_warmstart_mut().copy_from_slice(&before.accelerations);
            plain.mocap_pos_mut()[0] = after.hand_target;
            plain.ctrl_mut().copy_from_slice(&[action[3].into(), (-action[3]).into()]);
            (0..5).for_each(|_| plain.step());
            plain
                .qpos()
                .iter()
                .zip(after.positions)
                .map(|(plain, ours)| (plain - ours).abs())
                .fold(0.0, f64::max)
        };
        (0..150).map(step).collect()
    }

    #[test]
    fn pruning_and_skipping_leave_the_physics_of_the_full_model() {
        for &problem in Problem::ALL {
            let mut errors = step_errors(problem, 0);
            errors.sort_by(f64::total_cmp);
            // Where a cylinder's flat end touches a box, rounding alone moves MuJoCo's contact point.
            let (typical, worst) = (errors[errors.len() * 3 / 4], errors[errors.len() - 1]);
            assert!(typical < 1e-9 && worst < 1e-4, "{problem}: {typical:e}, at worst {worst:e}");
            assert!(problem == Problem::PegUnplugSide || worst < 1e-6, "{problem}: {worst:e}");
        }
    }
}
