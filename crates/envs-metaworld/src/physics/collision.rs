//! Finding MuJoCo's contacts without looking at pairs of geoms that cannot touch yet.
//!
//! Each body has an odometer: an upper bound on how far any point of its geoms has travelled. Two
//! geoms found a gap apart cannot touch until their odometers have together advanced by that gap
//! (conservative advancement), so until then the pair is skipped. Pairs that may touch go to MuJoCo's
//! own narrow phase, which makes the contacts those of `mj_collision`.

use std::ops::Range;
use std::sync::Arc;

use glam::{DMat3, DVec3, DVec4};
use mujoco_rs::mujoco_c::{mjCOLLISIONFUNC, mjMAXCONPAIR};
use mujoco_rs::prelude::*;
use mujoco_rs::wrappers::{MjContact, MjPreContact, MjfCollision};

/// Metres taken off every gap, to cover rounding and the narrow phase's own tolerance.
const SLACK: f64 = 1e-5;
/// The least that a moving body's odometer advances, so that rounding cannot swallow a move.
const LEAST_TRAVEL: f64 = 1e-9;

const NO_CONTACT: MjPreContact =
    MjPreContact { dist: 0.0, pos: [0.0; 3], normal: [0.0; 3], tangent: [0.0; 3] };

unsafe extern "C" {
    /// Exported by MuJoCo 3.17.0, but declared only in its `engine_collision_driver.h`. The last
    /// three arguments are an optional cache.
    fn mj_collideOBB(
        bounds1: &[f64; 6],
        bounds2: &[f64; 6],
        position1: &[f64; 3],
        axes1: &[f64; 9],
        position2: &[f64; 3],
        axes2: &[f64; 9],
        margin: f64,
        products: Option<&mut [f64; 36]>,
        offsets: Option<&mut [f64; 12]>,
        initialize: Option<&mut u8>,
    ) -> std::ffi::c_int;
}

/// Two geoms that MuJoCo's filters let collide.
struct Pair {
    geoms: [usize; 2],
    bodies: [usize; 2],
    narrow_phase: MjfCollision,
    /// A contact with this pair's parameters, and no geometry yet.
    blank: Box<MjContact>,
}

/// Every pair of a model.
pub(super) struct Pairs {
    pairs: Vec<Pair>,
    /// The runs of pairs that have the same two bodies.
    groups: Vec<([usize; 2], Range<usize>)>,
    /// For each body, the radius around its origin that holds all its geoms.
    radii: Vec<f64>,
}

impl Pairs {
    pub(super) fn new(model: &MjModel) -> Self {
        let geoms = model.geom_bodyid().len();
        let mut pairs = Vec::new();
        let mut radii = vec![0.0_f64; model.body_parentid().len()];
        for geom in 0..geoms {
            let radius = &mut radii[model.geom_bodyid()[geom] as usize];
            *radius = radius.max(DVec3::from(model.geom_pos()[geom]).length() + model.geom_rbound()[geom]);
            pairs.extend((geom + 1..geoms).filter_map(|other| Pair::new(model, [geom, other])));
        }
        pairs.sort_by_key(|pair| pair.bodies);
        let mut groups: Vec<(_, Range<usize>)> = Vec::new();
        for run in pairs.chunk_by(|a, b| a.bodies == b.bodies) {
            let start = groups.last().map_or(0, |(_, range)| range.end);
            groups.push((run[0].bodies, start..start + run.len()));
        }
        Self { pairs, groups, radii }
    }
}

impl Pair {
    /// Applies the filters under "Collision detection" in MuJoCo's documentation.
    fn new(model: &MjModel, mut geoms: [usize; 2]) -> Option<Self> {
        geoms.sort_by_key(|&geom| model.geom_type()[geom] as usize);
        let mut bodies = geoms.map(|geom| model.geom_bodyid()[geom] as usize);
        bodies.sort_unstable();

        // The nearest ancestor with a joint, or `None` for what is fixed to the world.
        let mover =
            |body: usize| (model.body_treeid()[body] >= 0).then(|| model.body_weldid()[body] as usize);
        let hangs_from = |child, parent| mover(model.body_parentid()[child] as usize) == Some(parent);
        let related = match bodies.map(mover) {
            [Some(a), Some(b)] => a == b || hangs_from(a, b) || hangs_from(b, a),
            [a, b] => a == b,
        };
        let accepts = |a: usize, b: usize| model.geom_contype()[a] & model.geom_conaffinity()[b] != 0;
        let [a, b] = geoms;
        // SAFETY: the table has a row and a column for each geom type, and nothing here writes to it.
        let narrow_phase =
            unsafe { mjCOLLISIONFUNC[model.geom_type()[a] as usize][model.geom_type()[b] as usize] };
        (!related && (accepts(a, b) || accepts(b, a))).then(|| Self {
            geoms,
            bodies,
            narrow_phase,
            blank: Box::new(blank_contact(model, geoms)),
        })
    }

    /// A lower bound on how much closer the geoms can come without a contact.
    fn gap(&self, data: &MjData<Arc<MjModel>>) -> f64 {
        let [a, b] = self.geoms.map(|geom| BoundingBox::of(data, geom));
        // Boxes measure their margin along single axes, which reaches up to √3 times as far.
        a.gap_to(&b).max(b.gap_to(&a)) - 2.0 * self.blank.includemargin - SLACK
    }

    /// MuJoCo's own test of the two bounding boxes. Some parts fit exactly, such as a button in its
    /// shaft, and then this test's rounding decides whether they are in contact.
    fn passes_midphase(&self, data: &MjData<Arc<MjModel>>) -> bool {
        let [a, b] = self.geoms;
        let (bounds, positions, axes) = (data.model().geom_aabb(), data.geom_xpos(), data.geom_xmat());
        let margin = self.blank.includemargin;
        // SAFETY: the function only reads its arguments, whose types fix their lengths.
        0 != unsafe {
            mj_collideOBB(
                &bounds[a],
                &bounds[b],
                &positions[a],
                &axes[a],
                &positions[b],
                &axes[b],
                margin,
                None,
                None,
                None,
            )
        }
    }

    /// Runs MuJoCo's narrow phase and adds what it finds to `data`. Returns whether there was any.
    fn collide(
        &self,
        data: &mut MjData<Arc<MjModel>>,
        found: &mut [MjPreContact; mjMAXCONPAIR as usize],
    ) -> bool {
        let Some(narrow_phase) = self.narrow_phase else { return false };
        let (model, [a, b]) = (std::ptr::from_ref(data.model().ffi()), self.blank.geom);
        // SAFETY: the geoms belong to this model and have the types that the function was chosen
        // for, and no such function writes more than `mjMAXCONPAIR` contacts.
        let count = unsafe {
            narrow_phase(model, data.ffi_mut(), found.as_mut_ptr(), a, b, self.blank.includemargin)
        };
        for geometry in &found[..count as usize] {
            let contact = MjContact {
                dist: geometry.dist,
                pos: geometry.pos,
                frame: contact_frame(geometry),
                exclude: (geometry.dist >= self.blank.includemargin).into(),
                ..*self.blank
            };
            // SAFETY: the contact's indices and dimension come from this model. A full arena raises
            // one of MuJoCo's warnings, which the simulation checks after every step.
            let _ = unsafe { data.add_contact(&contact) };
        }
        count > 0
    }
}

/// What one simulation remembers about the pairs.
pub(super) struct Collider {
    odometers: Vec<Odometer>,
    /// For each pair, the sum of its two odometers up to which it cannot touch.
    clear_until: Vec<f64>,
    /// For each group, the least of those sums.
    group_clear_until: Vec<f64>,
    found: [MjPreContact; mjMAXCONPAIR as usize],
}

#[derive(Clone, Default)]
struct Odometer {
    position: DVec3,
    orientation: DVec4,
    travel: f64,
}

impl Collider {
    pub(super) fn new(pairs: &Pairs) -> Self {
        Self {
            odometers: vec![Odometer::default(); pairs.radii.len()],
            clear_until: vec![f64::NEG_INFINITY; pairs.pairs.len()],
            group_clear_until: vec![f64::NEG_INFINITY; pairs.groups.len()],
            found: [NO_CONTACT; _],
        }
    }

    /// Forgets all gaps, so that the odometers never grow large enough to lose precision.
    pub(super) fn clear(&mut self) {
        self.odometers.fill(Odometer::default());
        self.clear_until.fill(f64::NEG_INFINITY);
        self.group_clear_until.fill(f64::NEG_INFINITY);
    }

    /// Replaces the contacts in `data`, whose kinematics must be up to date.
    pub(super) fn collide(&mut self, pairs: &Pairs, data: &mut MjData<Arc<MjModel>>) {
        // SAFETY: an empty arena is the state in which `mj_collision` starts too.
        let raw = unsafe { data.ffi_mut() };
        (raw.ncon, raw.parena) = (0, 0);

        for (body, odometer) in self.odometers.iter_mut().enumerate() {
            odometer.advance(data.xpos()[body].into(), data.xquat()[body].into(), pairs.radii[body]);
        }
        for (([a, b], range), group_clear_until) in pairs.groups.iter().zip(&mut self.group_clear_until) {
            let travel = self.odometers[*a].travel + self.odometers[*b].travel;
            if travel <= *group_clear_until {
                continue;
            }
            *group_clear_until = f64::INFINITY;
            for (pair, clear_until) in
                pairs.pairs[range.clone()].iter().zip(&mut self.clear_until[range.clone()])
            {
                if travel > *clear_until {
                    let gap = pair.gap(data);
                    if gap > 0.0 || !pair.passes_midphase(data) || !pair.collide(data, &mut self.found) {
                        *clear_until = travel + gap.max(0.0);
                    }
                }
                *group_clear_until = group_clear_until.min(*clear_until);
            }
        }
    }
}

impl Odometer {
    fn advance(&mut self, position: DVec3, orientation: DVec4, radius: f64) {
        if (position, orientation) != (self.position, self.orientation) {
            // A turn moves a point by at most twice its radius times the change in the quaternion.
            let turn = 2.0 * radius * orientation.distance(self.orientation);
            let travel = self.travel + position.distance(self.position) + turn + LEAST_TRAVEL;
            *self = Self { position, orientation, travel };
        }
    }
}

/// A box around a geom, along the geom's own axes.
struct BoundingBox {
    centre: DVec3,
    axes: DMat3,
    half_sizes: DVec3,
}

impl BoundingBox {
    fn of(data: &MjData<Arc<MjModel>>, geom: usize) -> Self {
        let bounds = &data.model().geom_aabb()[geom];
        let axes = DMat3::from_cols_array(&data.geom_xmat()[geom]).transpose();
        let centre = DVec3::from(data.geom_xpos()[geom]) + axes * DVec3::from_slice(bounds);
        Self { centre, axes, half_sizes: DVec3::from_slice(&bounds[3..]) }
    }

    /// A lower bound on the distance: that to the box around `other` which is aligned with `self`.
    fn gap_to(&self, other: &Self) -> f64 {
        let to_local = self.axes.transpose();
        let other_half_sizes = (to_local * other.axes).abs() * other.half_sizes;
        let gaps = (to_local * (other.centre - self.centre)).abs() - self.half_sizes - other_half_sizes;
        gaps.max(DVec3::ZERO).length()
    }
}

/// Mixes two geoms' parameters as under "Contact parameters" in MuJoCo's documentation. All of
/// Meta-World's geoms have the same priority and weight, no gap and no adhesion.
fn blank_contact(model: &MjModel, [a, b]: [usize; 2]) -> MjContact {
    fn mean<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
        std::array::from_fn(|index| 0.5 * a[index] + 0.5 * b[index])
    }
    let friction = DVec3::from(model.geom_friction()[a]).max(model.geom_friction()[b].into());
    let [slide, spin, roll] = friction.to_array();
    MjContact {
        dist: 0.0,
        pos: [0.0; 3],
        frame: [0.0; 9],
        includemargin: model.geom_margin()[a] + model.geom_margin()[b],
        friction: [slide, slide, spin, roll, roll],
        solref: mean(model.geom_solref()[a], model.geom_solref()[b]),
        solreffriction: [0.0; 2],
        solimp: mean(model.geom_solimp()[a], model.geom_solimp()[b]),
        adhesion: 0.0,
        mu: 0.0,
        H: [0.0; 36],
        dim: model.geom_condim()[a].max(model.geom_condim()[b]),
        geom1: a as i32,
        geom2: b as i32,
        geom: [a as i32, b as i32],
        flex: [-1; 2],
        elem: [-1; 2],
        vert: [-1; 2],
        exclude: 0,
        efc_address: -1,
    }
}

/// The normal and two tangents. Friction is the same in all directions, so any tangents will do.
fn contact_frame(geometry: &MjPreContact) -> [f64; 9] {
    let normal = DVec3::from(geometry.normal).normalize_or(DVec3::X);
    let tangent = if normal.y.abs() < 0.5 { DVec3::Y } else { DVec3::Z };
    let tangent = tangent.reject_from_normalized(normal).normalize();
    DMat3::from_cols(normal, tangent, normal.cross(tangent)).to_cols_array()
}
