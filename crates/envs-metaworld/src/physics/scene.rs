//! Pruning a model down to what moves or collides, without changing its dynamics.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use mujoco_rs::prelude::*;
use mujoco_rs::wrappers::mj_editing::MjsBody;

use super::collision::Pairs;
use super::model::{self, Frame, ModelResult};

/// Bytes for one simulation's contacts and constraints. Only the pages in use take memory.
const ARENA_BYTES: i64 = 4 << 20;

/// Where a [`Frame`] is, relative to the body of the pruned model that carries it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Anchor {
    pub(super) body: usize,
    pub(super) position: DVec3,
    pub(super) orientation: DQuat,
}

/// A pruned model, which any number of simulations share.
pub(crate) struct Scene {
    pub(super) model: Arc<MjModel>,
    pub(super) pairs: Pairs,
    /// The mocap index of the hand's target.
    pub(super) hand_target: usize,
    /// The body index of the hand's target.
    pub(super) hand_target_body: usize,
    /// The mocap index of the fixture.
    pub(super) fixture: Option<usize>,
}

/// A model before and after pruning, in which frames are looked up before it becomes a [`Scene`].
pub(crate) struct Pruning {
    full: MjModel,
    pruned: MjModel,
    fixture: Option<&'static str>,
}

impl Pruning {
    pub(crate) fn load(file: &str, fixture: Option<&'static str>) -> ModelResult<Self> {
        let mut spec = model::parse(file, fixture)?;
        name_the_nameless(spec.world_body_mut(), &mut 0)?;
        remove_appearance(&mut spec)?;
        let full = model::compile(&mut spec)?;

        let robot = id(&full, Frame::Body("base"))?;
        for body in (1..full.body_parentid().len()).filter(|&body| must_stay_whole(&full, robot, body)) {
            spec.body_mut(body_name(&full, body)).ok_or("a body is lost")?.set_fuse(false);
        }
        remove_all(&mut spec, |spec| spec.site_iter_mut().next())?;
        spec.discard_visual()?;
        spec.fuse_static()?;
        spec.set_memory(ARENA_BYTES);
        // Without a free object, splitting the solver's problem costs more than solving it whole.
        if !full.jnt_type().contains(&MjtJoint::mjJNT_FREE) {
            spec.option_mut().disableflags |= MjtDisableBit::mjDSBL_ISLAND as i32;
        }
        let mut pruned = model::compile(&mut spec)?;

        // Fusing moves centres of mass, from which the compiler derives how soft constraints are.
        for body in 0..pruned.body_parentid().len() {
            let original = id(&full, Frame::Body(body_name(&pruned, body)))?;
            pruned.body_invweight0_mut()[body] = full.body_invweight0()[original];
        }
        pruned.dof_invweight0_mut().copy_from_slice(full.dof_invweight0());
        Ok(Self { full, pruned, fixture })
    }

    /// Locates a frame of the full model, even one that pruning has removed.
    pub(crate) fn anchor(&self, frame: Frame) -> ModelResult<Anchor> {
        let full = &self.full;
        let index = id(full, frame)?;
        let (body, position, orientation) = match frame {
            Frame::Body(_) => (index as i32, [0.0; 3], [1.0, 0.0, 0.0, 0.0]),
            Frame::Geom(_) => (full.geom_bodyid()[index], full.geom_pos()[index], full.geom_quat()[index]),
            Frame::Site(_) => (full.site_bodyid()[index], full.site_pos()[index], full.site_quat()[index]),
        };
        let (mut body, mut position, mut orientation) =
            (body as usize, position.into(), quaternion(orientation));
        loop {
            if let Ok(body) = id(&self.pruned, Frame::Body(body_name(full, body))) {
                return Ok(Anchor { body, position, orientation });
            }
            let turn = quaternion(full.body_quat()[body]);
            position = DVec3::from(full.body_pos()[body]) + turn * position;
            orientation = turn * orientation;
            body = full.body_parentid()[body] as usize;
        }
    }

    /// The index of a colliding geom.
    pub(crate) fn geom(&self, name: &str) -> ModelResult<usize> {
        id(&self.pruned, Frame::Geom(name))
    }

    /// Drops the full model.
    pub(crate) fn into_scene(self) -> ModelResult<Scene> {
        let Self { pruned, fixture, .. } = self;
        let mocap = |name| id(&pruned, Frame::Body(name)).map(|body| pruned.body_mocapid()[body] as usize);
        let (hand_target, fixture) = (mocap("mocap")?, fixture.map(mocap).transpose()?);
        let hand_target_body = id(&pruned, Frame::Body("mocap"))?;

        Ok(Scene {
            pairs: Pairs::new(&pruned),
            model: Arc::new(pruned),
            hand_target,
            hand_target_body,
            fixture,
        })
    }
}

/// Whether fusing `body` into its parent could change a contact.
fn must_stay_whole(model: &MjModel, robot: usize, body: usize) -> bool {
    if model.body_rootid()[body] == robot as i32 {
        // A contact's softness depends on the masses of the bodies that its geoms belong to.
        model.body_contype()[body] | model.body_conaffinity()[body] != 0
    } else {
        // The table may go. Fusing anything else would renumber geoms, or add up offsets in another
        // order, and for parts that touch exactly, the last bit decides about a contact.
        let is_nested = model.body_parentid()[body] != 0 || model.body_parentid().contains(&(body as i32));
        body > robot || is_nested
    }
}

/// Converts from MuJoCo's order, which starts with w.
pub(super) fn quaternion([w, x, y, z]: [f64; 4]) -> DQuat {
    DQuat::from_xyzw(x, y, z, w)
}

fn id(model: &MjModel, frame: Frame) -> ModelResult<usize> {
    let (kind, name) = match frame {
        Frame::Body(name) => (MjtObjBase::mjOBJ_BODY, name),
        Frame::Geom(name) => (MjtObjBase::mjOBJ_GEOM, name),
        Frame::Site(name) => (MjtObjBase::mjOBJ_SITE, name),
    };
    model.name_to_id(kind, name).ok_or_else(|| format!("it has no {frame:?}").into())
}

fn body_name(model: &MjModel, body: usize) -> &str {
    model.id_to_name(MjtObjBase::mjOBJ_BODY, body).unwrap_or_default()
}

/// A name is what identifies a body across the two models.
fn name_the_nameless(body: &mut MjsBody, count: &mut usize) -> ModelResult<()> {
    if body.name().is_empty() {
        *count += 1;
        body.set_name(&format!("unnamed{count}"))?;
    }
    body.body_iter_mut().try_for_each(|child| name_the_nameless(child, count))
}

/// Removes what only the renderer reads. Decoding textures would be most of the loading time.
fn remove_appearance(spec: &mut MjSpec) -> ModelResult<()> {
    spec.geom_iter_mut().for_each(|geom| geom.set_material(""));
    spec.site_iter_mut().for_each(|site| site.set_material(""));
    remove_all(spec, |spec| spec.material_iter_mut().next())?;
    remove_all(spec, |spec| spec.texture_iter_mut().next())?;
    remove_all(spec, |spec| spec.camera_iter_mut().next())?;
    remove_all(spec, |spec| spec.light_iter_mut().next())
}

fn remove_all<T: SpecObject>(spec: &mut MjSpec, first: fn(&mut MjSpec) -> Option<&mut T>) -> ModelResult<()> {
    while let Some(element) = first(spec) {
        // SAFETY: the handle is fresh from the specification, and is not used after the deletion.
        unsafe { element.delete() }?;
    }
    Ok(())
}
