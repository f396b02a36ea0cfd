//! Drawing the full model, with its meshes and textures, into an offscreen buffer.

use glam::DVec3;
use mujoco_rs::prelude::*;
use mujoco_rs::renderer::MjRenderer;

use super::model::{self, ModelResult};
use crate::{Error, Result};

/// The camera looks at the middle of the table, from the front right.
const LOOK_AT: [f64; 3] = [0.0, 0.66, 0.14];
const DISTANCE: f64 = 1.05;
const AZIMUTH_DEGREES: f64 = 145.0;
const ELEVATION_DEGREES: f64 = -27.0;
/// A point that this camera sees near the top left corner.
const CAPTION_POSITION: [f64; 3] = [-0.16, 0.27, 0.48];
const MARKER_RADIUS: f64 = 0.015;

/// A model with its appearance, and its fixture in place.
pub(crate) struct FullModel(MjData<Box<MjModel>>);

impl FullModel {
    pub(crate) fn load(file: &str, fixture: Option<&str>, position: DVec3) -> ModelResult<Self> {
        let mut spec = model::parse(file, fixture)?;
        if let Some(body) = fixture.and_then(|name| spec.body_mut(name)) {
            body.with_pos(position.into());
        }
        Ok(Self(MjData::new(Box::new(model::compile(&mut spec)?))))
    }
}

pub(crate) struct Camera {
    data: MjData<Box<MjModel>>,
    renderer: MjRenderer,
}

impl Camera {
    pub(crate) fn new(FullModel(mut data): FullModel, width: u16, height: u16) -> Result<Self> {
        let visual = data.model_vis_mut();
        (visual.global.offwidth, visual.global.offheight) = (width.into(), height.into());
        // The models' own 4096 would take a software driver most of a frame's time.
        visual.quality.shadowsize = 1024;

        let camera = MjvCamera {
            lookat: LOOK_AT,
            distance: DISTANCE,
            azimuth: AZIMUTH_DEGREES,
            elevation: ELEVATION_DEGREES,
            ..MjvCamera::default()
        };
        // The models' goal markers are sites, and stand where no task has put them.
        let options = MjvOption { sitegroup: [0; 6], ..MjvOption::default() };
        let builder = MjRenderer::builder().camera(camera).opts(options).num_visual_user_geom(2);
        let renderer =
            builder.font_scale(MjtFontScale::mjFONTSCALE_100).build(data.model()).map_err(|error| {
                Error::NoGraphics(std::error::Error::source(&error).unwrap_or(&error).to_string())
            })?;
        Ok(Self { data, renderer })
    }

    /// The RGB pixels of the model at these joint positions, with a ball at `marker`.
    pub(crate) fn draw(
        &mut self,
        positions: &[f64],
        marker: [f64; 3],
        rgba: [f32; 4],
        caption: &str,
    ) -> Result<&[u8]> {
        metarl_core::Error::check_length("list of joint positions", self.data.qpos().len(), positions.len())?;
        self.data.qpos_mut().copy_from_slice(positions);
        self.data.kinematics();
        self.data.com_pos();
        self.data.camlight();

        let scene = self.renderer.user_scene_mut();
        scene.clear_geom();
        // SAFETY: spheres and labels refer to no asset, so they hold no index that could be invalid.
        let label = unsafe {
            scene.create_geom(
                MjtGeom::mjGEOM_SPHERE,
                Some([MARKER_RADIUS; 3]),
                Some(marker),
                None,
                Some(rgba),
            );
            scene.create_geom(MjtGeom::mjGEOM_LABEL, None, Some(CAPTION_POSITION), None, None)
        };
        label.set_label(caption).map_err(Error::render)?;
        self.renderer
            .sync_data(&mut self.data)
            .and_then(|()| self.renderer.render())
            .map_err(Error::render)?;
        Ok(self.renderer.rgb_flat().unwrap_or_default())
    }
}
