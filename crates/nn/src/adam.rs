use metarl_core::{Error, Result};

use crate::kernels::{elementwise::norm, vectorised};

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-5;

/// Adam (Kingma and Ba 2015) over a flat vector, after clipping the gradient's global norm.
///
/// β = (0.9, 0.999) and ε = 1e-5. The fields are its whole state, so a copy resumes exactly.
#[derive(Debug, Clone, PartialEq)]
pub struct Adam {
    /// The step size.
    pub learning_rate: f32,
    /// Longer gradients are scaled down to this norm. Infinity turns clipping off.
    pub max_gradient_norm: f32,
    /// Steps taken so far.
    pub steps: u64,
    /// The running mean of the gradient.
    pub first_moment: Vec<f32>,
    /// The running mean of its square.
    pub second_moment: Vec<f32>,
}

impl Adam {
    /// A fresh optimiser for `size` weights.
    pub fn new(size: usize, learning_rate: f32, max_gradient_norm: f32) -> Self {
        let zeros = vec![0.0; size];
        Self { learning_rate, max_gradient_norm, steps: 0, first_moment: zeros.clone(), second_moment: zeros }
    }

    /// Takes one step against `gradient`. A gradient that is not finite is an error and changes nothing.
    pub fn step(&mut self, weights: &mut [f32], gradient: &[f32]) -> Result<()> {
        Error::check_length("weight vector", self.first_moment.len(), weights.len())?;
        Error::check_length("gradient", self.second_moment.len(), gradient.len())?;
        let norm = norm(gradient);
        if !norm.is_finite() {
            return Err(Error::Diverged("gradient"));
        }
        self.steps += 1;
        let clip = (self.max_gradient_norm / (norm + 1e-6)).min(1.0);
        let [first_share, second_share] =
            [FIRST_DECAY, SECOND_DECAY].map(|decay| (1.0 - f64::from(decay).powf(self.steps as f64)) as f32);
        let (step_size, second_scale) = (self.learning_rate / first_share, second_share.sqrt().recip());
        let moments = self.first_moment.iter_mut().zip(&mut self.second_moment);
        vectorised(
            #[inline(always)]
            move || {
                for ((weight, gradient), (first, second)) in weights.iter_mut().zip(gradient).zip(moments) {
                    let gradient = clip * gradient;
                    *first = FIRST_DECAY * *first + (1.0 - FIRST_DECAY) * gradient;
                    *second = SECOND_DECAY * *second + (1.0 - SECOND_DECAY) * gradient * gradient;
                    *weight -= step_size * *first / (second.sqrt() * second_scale + EPSILON);
                }
            },
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn two_steps_match_a_hand_calculation() -> Result<()> {
        let (mut adam, mut weights) = (Adam::new(2, 0.1, 0.5), [0.0; 2]);
        // Clipped to (0.3, −0.4). A first step is the rate times the sign.
        adam.step(&mut weights, &[3.0, -4.0])?;
        assert_close(&weights, &[-0.1, 0.1], 1e-4);
        // Not clipped. m̂ = (0.037, −0.036)/0.19 and v̂ = (0.00009991, 0.00015984)/0.001999.
        adam.step(&mut weights, &[0.1, 0.0])?;
        assert_close(&weights, &[-0.187_106, 0.167_006], 1e-4);
        Ok(())
    }

    #[test]
    fn a_nan_gradient_changes_nothing() {
        let (mut adam, mut weights) = (Adam::new(2, 0.1, 0.5), [1.0; 2]);
        assert!(adam.step(&mut weights, &[f32::NAN, 0.0]).is_err());
        assert_eq!((adam, weights), (Adam::new(2, 0.1, 0.5), [1.0; 2]));
    }
}
