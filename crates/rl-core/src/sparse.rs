/// How much of the success reward is lost by succeeding at the time limit and not at once.
const DELAY_PENALTY: f32 = 0.7;
const FAILURE_REWARD: f32 = -0.2;

/// The sparse reward of Pappalardo (2024), over one episode. Exactly one step earns anything.
///
/// With k the index of a step and H the time limit, the first successful step earns 1 − 0.7·k/H.
/// An episode with no success earns −0.2 on its last step.
#[derive(Debug, Clone, Copy)]
pub struct SparseReward {
    episode_steps: usize,
    steps: usize,
    succeeded: bool,
}

impl SparseReward {
    /// The start of an episode whose time limit is `episode_steps`.
    pub fn new(episode_steps: usize) -> Self {
        Self { episode_steps, steps: 0, succeeded: false }
    }

    /// The reward for the episode's next step.
    pub fn step(&mut self, success: bool, episode_ended: bool) -> f32 {
        let reward = match (self.succeeded, success, episode_ended) {
            (false, true, _) => 1.0 - DELAY_PENALTY * self.steps as f32 / self.episode_steps as f32,
            (false, false, true) => FAILURE_REWARD,
            _ => 0.0,
        };
        self.steps += 1;
        self.succeeded |= success;
        reward
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewards(successes: [bool; 4]) -> Vec<f32> {
        let mut sparse = SparseReward::new(4);
        successes.iter().enumerate().map(|(step, &success)| sparse.step(success, step == 3)).collect()
    }

    #[test]
    fn only_the_first_success_or_the_final_failure_is_paid() {
        assert_eq!(rewards([false, false, true, true]), [0.0, 0.0, 0.65, 0.0]);
        assert_eq!(rewards([true, false, true, false]), [1.0, 0.0, 0.0, 0.0]);
        assert_eq!(rewards([false, false, false, true]), [0.0, 0.0, 0.0, 1.0 - 0.7 * 3.0 / 4.0]);
        assert_eq!(rewards([false; 4]), [0.0, 0.0, 0.0, -0.2]);
    }
}
