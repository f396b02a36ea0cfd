//! Observations in a form that suits small networks.

use metarl_core::{Feature, Features};

use crate::SPEC;
use crate::environment::FRAME_SIZE;

/// Where most problems start the hand.
const HOME: [f32; 3] = [0.0, 0.6, 0.2];
/// Decimetres bring lengths to about 1.
const LENGTH_GAIN: f32 = 10.0;
const OPENING: usize = 3;
/// Where the positions of the two objects and of the goal begin.
const POSITIONS: [usize; 3] = [4, 11, 2 * FRAME_SIZE];
/// The hand moves by up to 0.01 in a step.
const CHANGE_GAIN: f32 = 50.0;

/// Features of an observation that small networks learn from much faster. They add no information.
///
/// The hand is measured from (0, 0.6, 0.2), and the objects and the goal from the hand, all in decimetres. An
/// absent object or a hidden goal stays zero. The fingers' opening spans [−1, 1]. The step before gives way
/// to 50 times each value's change since then, cut off at ±1, which impacts and quaternions that change
/// sign would pass.
pub fn hand_relative() -> Features {
    let plain = Feature::default();
    let mut features = vec![plain; SPEC.observation_size];
    features[OPENING] = Feature { offset: 0.5, gain: 2.0, ..plain };
    for (axis, offset) in HOME.into_iter().enumerate() {
        features[axis] = Feature { offset, gain: LENGTH_GAIN, ..plain };
        for start in POSITIONS {
            // Nothing stands at y = 0, where the robot's base is.
            let presence = Some(start + 1);
            features[start + axis] = Feature { minus: Some(axis), gain: LENGTH_GAIN, presence, ..plain };
        }
    }
    for now in 0..FRAME_SIZE {
        features[FRAME_SIZE + now] =
            Feature { minus: Some(now), gain: -CHANGE_GAIN, limit: Some(1.0), ..plain };
    }
    Features(features)
}
