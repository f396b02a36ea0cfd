//! Pictures and GIFs of a task, drawn by MuJoCo with no display.

mod animation;

use std::fmt;
use std::io::Write;

use self::animation::Animation;
use crate::physics::{Camera, FullModel};
use crate::{Error, Goal, MetaWorld, Result, SPEC, State, Variation};

/// The largest width or height, in pixels. Every OpenGL driver can draw this much.
const MAX_SIZE: u16 = 2048;
/// The most clips that a GIF shows side by side.
const MAX_CLIPS: usize = 8;
/// The steps to a GIF's frame. Four steps of 12.5 ms make five hundredths of a second: real time.
const STEPS_PER_FRAME: usize = 4;
const FRAME_CENTISECONDS: u16 = 5;

const UNSOLVED: [f32; 4] = [1.0, 0.6, 0.0, 1.0];
const SOLVED: [f32; 4] = [0.0, 0.9, 0.2, 1.0];

/// An episode to show. A task always starts in the same state, so its actions are all there is to it.
#[derive(Debug, Clone, Copy)]
pub struct Clip<'a> {
    /// A few words of ASCII, drawn in the top left corner of a picture that is 4 to 3.
    pub caption: &'a str,
    /// Four values for each step, from the reset on, for a whole episode or less.
    pub actions: &'a [f32],
}

/// Draws one task from the full model. A ball marks the goal, and turns green on success.
///
/// It needs EGL at run time; Mesa's software driver is enough.
///
/// ```no_run
/// use metarl_core::Seed;
/// use metarl_envs_metaworld::{Clip, Problem, Renderer, Variation};
///
/// let variation = Variation::sample(Problem::Reach, &mut Seed(0).rng());
/// let before = Clip { caption: "before", actions: &[0.0; 4 * 100] };
/// let after = Clip { caption: "after", actions: &[0.3; 4 * 100] };
/// Renderer::new(variation, 320, 240)?.write_gif(&[before, after], std::fs::File::create("reach.gif")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Renderer {
    environment: MetaWorld,
    camera: Camera,
    width: u16,
    height: u16,
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Renderer")
            .field("width", &self.width)
            .field("height", &self.height)
            .finish_non_exhaustive()
    }
}

/// One frame of one clip.
struct Shot {
    state: State,
    solved: bool,
}

impl Renderer {
    /// A renderer of pictures with this size in pixels, from 1 to 2048 each way.
    pub fn new(variation: Variation, width: u16, height: u16) -> Result<Self> {
        for (key, size) in [("width", width), ("height", height)] {
            if !(1..=MAX_SIZE).contains(&size) {
                let reason = format!("must be from 1 to {MAX_SIZE} pixels, but is {size}");
                return Err(metarl_core::Error::setting(key, reason).into());
            }
        }
        let environment = MetaWorld::new(variation, Goal::Hidden)?;
        let definition = variation.problem().definition();
        let model =
            FullModel::load(definition.model, definition.fixture.map(|(body, _)| body), variation.fixture())
                .map_err(|reason| Error::model(variation.problem(), reason))?;
        Ok(Self { environment, camera: Camera::new(model, width, height)?, width, height })
    }

    /// The picture of a state of this task: red, green and blue bytes, in rows from the top.
    pub fn draw(&mut self, state: &State) -> Result<&[u8]> {
        self.environment.restore(state)?;
        self.photograph(state, false, "")
    }

    /// Writes a looping GIF, in real time, of one to eight clips side by side. A clip that ends
    /// before the others stays on its last frame.
    pub fn write_gif(&mut self, clips: &[Clip], out: impl Write) -> Result<()> {
        if !(1..=MAX_CLIPS).contains(&clips.len()) {
            let reason = format!("must number from 1 to {MAX_CLIPS}, but there are {}", clips.len());
            return Err(metarl_core::Error::setting("clips", reason).into());
        }
        let films = clips.iter().map(|clip| self.shoot(clip.actions)).collect::<Result<Vec<_>>>()?;
        let mut animation = Animation::new(out, self.width * clips.len() as u16, self.height)?;
        let row_bytes = 3 * usize::from(self.width);
        let mut canvas = vec![0; row_bytes * clips.len() * usize::from(self.height)];
        for frame in 0..films.iter().map(Vec::len).max().unwrap_or(0) {
            for (panel, (clip, film)) in clips.iter().zip(&films).enumerate() {
                let Some(Shot { state, solved }) = film.get(frame) else { continue };
                let rows = self.photograph(state, *solved, clip.caption)?.chunks(row_bytes);
                let panel_rows = canvas.chunks_mut(row_bytes).skip(panel).step_by(clips.len());
                panel_rows.zip(rows).for_each(|(to, from)| to.copy_from_slice(from));
            }
            animation.push(&canvas, FRAME_CENTISECONDS)?;
        }
        animation.finish()
    }

    /// Simulates the actions, and keeps the state of every frame.
    fn shoot(&mut self, actions: &[f32]) -> Result<Vec<Shot>> {
        if actions.len() > SPEC.episode_steps * SPEC.action_size {
            return Err(Error::render(format_args!("a clip has more than {} steps", SPEC.episode_steps)));
        }
        let mut observation = [0.0; SPEC.observation_size];
        self.environment.restart(&mut observation)?;
        let mut solved = false;
        let mut film = vec![Shot { state: self.environment.save(), solved }];
        for frame in actions.chunks(STEPS_PER_FRAME * SPEC.action_size) {
            for action in frame.chunks(SPEC.action_size) {
                solved |= self.environment.advance(action, &mut observation)?.success;
            }
            film.push(Shot { state: self.environment.save(), solved });
        }
        Ok(film)
    }

    fn photograph(&mut self, state: &State, solved: bool, caption: &str) -> Result<&[u8]> {
        let colour = if solved { SOLVED } else { UNSOLVED };
        self.camera.draw(&state.motion.positions, self.environment.goal_position(), colour, caption)
    }
}
