//! A GIF in which each frame holds only the pixels that changed, since most of a scene stands still.

use std::collections::BTreeSet;
use std::io::Write;

use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, Frame, Repeat};

use crate::{Error, Result};

/// The palette index of "as in the frame before". The others are colours.
const UNCHANGED: u8 = 255;
/// The pixels that the quantiser trains on: enough for it to converge.
const TRAINING_PIXELS: usize = 30_000;

pub(super) struct Animation<W: Write> {
    encoder: Encoder<W>,
    width: u16,
    height: u16,
    /// The RGB pixels of the last frame.
    previous: Vec<u8>,
}

impl<W: Write> Animation<W> {
    pub(super) fn new(out: W, width: u16, height: u16) -> Result<Self> {
        let mut encoder = Encoder::new(out, width, height, &[]).map_err(Error::render)?;
        encoder.set_repeat(Repeat::Infinite).map_err(Error::render)?;
        Ok(Self { encoder, width, height, previous: Vec::new() })
    }

    /// Adds a frame of RGB pixels.
    pub(super) fn push(&mut self, pixels: &[u8], centiseconds: u16) -> Result<()> {
        let previous = self.previous.as_chunks::<3>().0;
        let changes =
            pixels.as_chunks::<3>().0.iter().enumerate().map(|(index, pixel @ &[red, green, blue])| {
                (previous.get(index) != Some(pixel)).then_some([red, green, blue, u8::MAX])
            });
        // Each colour also counts by itself, or small things such as the goal's marker would lose theirs.
        let colours: BTreeSet<[u8; 4]> = changes.clone().flatten().collect();
        let by_colour = colours.iter().copied().cycle().take(TRAINING_PIXELS.max(colours.len()));
        let training: Vec<u8> = changes.clone().flatten().chain(by_colour).flatten().collect();
        let palette = NeuQuant::new(1, UNCHANGED.into(), &training);
        let indices: Vec<u8> =
            changes.map(|change| change.map_or(UNCHANGED, |rgba| palette.index_of(&rgba) as u8)).collect();
        let mut frame = Frame::from_palette_pixels(
            self.width,
            self.height,
            indices,
            palette.color_map_rgb(),
            Some(UNCHANGED),
        );
        (frame.delay, frame.dispose) = (centiseconds, DisposalMethod::Keep);
        pixels.clone_into(&mut self.previous);
        self.encoder.write_frame(&frame).map_err(Error::render)
    }

    pub(super) fn finish(self) -> Result<()> {
        self.encoder.into_inner().map_err(Error::render)?.flush().map_err(Error::render)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_hold_only_what_changed_and_a_rare_colour_survives() {
        let gradient: Vec<u8> = (0..64 * 64).flat_map(|pixel| [(pixel % 256) as u8, 90, 40]).collect();
        let mut marked = gradient.clone();
        marked[..3].copy_from_slice(&[0, 230, 50]);

        let mut bytes = Vec::new();
        let mut animation = Animation::new(&mut bytes, 64, 64).unwrap();
        [&gradient, &gradient, &marked].iter().for_each(|pixels| animation.push(pixels, 5).unwrap());
        animation.finish().unwrap();

        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let frames: Vec<_> = options.read_info(&bytes[..]).unwrap().into_iter().map(Result::unwrap).collect();
        let opaque = |frame: &Frame| frame.buffer.chunks(4).filter(|pixel| pixel[3] > 0).count();
        assert_eq!(frames.iter().map(opaque).collect::<Vec<_>>(), [64 * 64, 0, 1]);
        assert_eq!(frames[2].buffer[..3], marked[..3]);
    }
}
