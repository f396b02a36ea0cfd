use metarl_core::{End, Error, Result, check};

/// Generalised advantage estimation (Schulman et al. 2016).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gae {
    /// γ
    pub discount: f32,
    /// λ
    pub trace_decay: f32,
    /// Whether the value of the last observation stands in for what a time limit cut off.
    pub bootstrap: bool,
}

impl Gae {
    /// Checks that γ and λ lie in [0, 1].
    pub fn check(&self) -> Result<()> {
        check::fraction("discount", self.discount)?;
        check::fraction("trace_decay", self.trace_decay)
    }

    /// The advantages A_t for t = 0…T−1, where every argument has T values:
    ///
    /// ```text
    /// δ_t = r_t + γ·b_t·V′_t − V_t        A_t = δ_t + γλ·c_t·A_{t+1}        A_T = 0
    /// ```
    ///
    /// V′_t is the value of the observation that followed step t. c_t is 0 where an episode ends, and
    /// 1 elsewhere. b_t is c_t, except that it is 1 at a truncation if [`bootstrap`](Self::bootstrap) is on.
    pub fn advantages(
        &self,
        rewards: &[f32],
        values: &[f32],
        next_values: &[f32],
        ends: &[Option<End>],
    ) -> Result<Vec<f32>> {
        for length in [values.len(), next_values.len(), ends.len()] {
            Error::check_length("list of values or episode ends", rewards.len(), length)?;
        }
        let (mut advantages, mut later) = (vec![0.0; rewards.len()], 0.0);
        for t in (0..rewards.len()).rev() {
            let future = match ends[t] {
                None => next_values[t] + self.trace_decay * later,
                Some(End::Truncated) if self.bootstrap => next_values[t],
                Some(_) => 0.0,
            };
            later = rewards[t] + self.discount * future - values[t];
            advantages[t] = later;
        }
        Ok(advantages)
    }

    /// The returns G_t = Σ_{i=t}^{end of episode} γ^{i−t}·r_i: the advantages with λ = 1 and no critic.
    pub fn returns(discount: f32, rewards: &[f32], ends: &[Option<End>]) -> Result<Vec<f32>> {
        let zeros = vec![0.0; rewards.len()];
        Self { discount, trace_decay: 1.0, bootstrap: false }.advantages(rewards, &zeros, &zeros, ends)
    }
}

#[cfg(test)]
mod tests {
    use metarl_nn::testing::assert_close;

    use super::*;

    const ENDS: [Option<End>; 6] = [None, None, Some(End::Truncated), None, None, Some(End::Truncated)];

    #[test]
    fn advantages_match_the_published_code() -> Result<()> {
        let gae = Gae { discount: 0.99, trace_decay: 0.95, bootstrap: false };
        let (values, next_values) = ([0.5, 1.0, 1.5, 1.0, 0.5, 2.0], [1.0, 1.5, 9.0, 0.5, 2.0, 9.0]);
        let advantages = gae.advantages(&[1.0, 0.0, 2.0, 0.0, 1.0, 3.0], &values, &next_values, &ENDS)?;
        assert_close(&advantages, &[2.388_413, 0.95525, 0.5, 2.71198, 3.4205, 1.0], 1e-6);
        Ok(())
    }

    #[test]
    fn returns_match_the_published_code() -> Result<()> {
        let rewards = [0.0, 1.0, 0.0, 0.0, 0.0, -0.2].map(|reward| reward - 0.1);
        assert_close(&Gae::returns(0.5, &rewards, &ENDS)?, &[0.325, 0.85, -0.1, -0.225, -0.25, -0.3], 1e-6);
        Ok(())
    }

    #[test]
    fn only_a_termination_has_no_future() -> Result<()> {
        let gae = Gae { discount: 0.5, trace_decay: 1.0, bootstrap: true };
        let ends = [Some(End::Terminated), Some(End::Truncated), None];
        assert_eq!(gae.advantages(&[1.0; 3], &[0.0; 3], &[8.0; 3], &ends)?, [1.0, 5.0, 5.0]);
        Ok(())
    }
}
