//! What a reward function returns.

/// The reward, success and diagnostics of one step: the official package's `info`.
///
/// What the diagnostics measure differs between problems, and some are constant.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Outcome {
    /// The shaped reward, from 0 to 10.
    pub reward: f64,
    /// Whether the task is solved in this state.
    pub success: bool,
    /// Whether the hand is near the object, as 0 or 1. A few problems give a graded value.
    pub near_object: f64,
    /// Whether the object is grasped (`grasp_success`).
    pub grasped: bool,
    /// The part of the reward for reaching and grasping (`grasp_reward`).
    pub grasp: f64,
    /// The part of the reward for the object's progress (`in_place_reward`).
    pub in_place: f64,
    /// The distance from the object to its target (`obj_to_target`).
    pub distance: f64,
}

impl Outcome {
    /// The outcome of the problems that report a graded `near_object` and no distance.
    pub(crate) fn graded(reward: f64, success: bool, near_object: f64, grasp: f64, in_place: f64) -> Self {
        Self { reward, success, near_object, grasped: grasp >= 0.5, grasp, in_place, distance: 0.0 }
    }
}
