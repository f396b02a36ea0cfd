use std::f64::consts::FRAC_PI_2;

use nalgebra::DVector;

use crate::error::require_indices;
use crate::gaussian_process::Moments;
use crate::joint::{Link, append};
use crate::{Gaussian, Result};

/// A function whose outputs are sums of sine waves of single inputs, and its exact moments.
#[derive(Debug, Clone)]
pub struct Sines {
    waves: Vec<Wave>,
    inputs: usize,
    outputs: usize,
}

/// Adds amplitude · sin(frequency · input + phase) to an output.
#[derive(Debug, Clone, Copy)]
struct Wave {
    input: usize,
    output: usize,
    amplitude: f64,
    frequency: f64,
    phase: f64,
}

impl Sines {
    /// The sine and the cosine of each of the `angles` among `inputs` values.
    pub fn of_angles(inputs: usize, angles: &[usize]) -> Result<Self> {
        require_indices("angles", angles, inputs)?;
        let phases = angles.iter().flat_map(|&input| [(input, 0.0), (input, FRAC_PI_2)]);
        let wave = |(output, (input, phase))| Wave { input, output, amplitude: 1.0, frequency: 1.0, phase };
        Ok(Self { waves: phases.enumerate().map(wave).collect(), inputs, outputs: 2 * angles.len() })
    }

    /// limit · (9 sin v + sin 3v) / 8 for each input v, which stays within ±limit.
    pub(crate) fn squashing(limits: &[f64]) -> Self {
        let waves = limits.iter().enumerate().flat_map(|(input, limit)| {
            let wave = |share: f64, frequency| Wave {
                input,
                output: input,
                amplitude: share * limit,
                frequency,
                phase: 0.0,
            };
            [wave(9.0 / 8.0, 1.0), wave(1.0 / 8.0, 3.0)]
        });
        Self { waves: waves.collect(), inputs: limits.len(), outputs: limits.len() }
    }

    /// The outputs at a known input.
    pub(crate) fn at(&self, input: &[f64]) -> Vec<f64> {
        let mut output = vec![0.0; self.outputs];
        for wave in &self.waves {
            output[wave.output] += wave.amplitude * wave.angle(input).sin();
        }
        output
    }

    /// A known input followed by its outputs.
    pub(crate) fn augment(&self, input: &[f64]) -> DVector<f64> {
        [input, &self.at(input)].concat().into()
    }

    /// An uncertain input followed by its outputs.
    pub(crate) fn append_to(&self, input: &Gaussian) -> Result<(Gaussian, Link)> {
        let output = self.moments(input)?;
        Ok(append(input.clone(), &Vec::from_iter(0..self.inputs), &output))
    }

    /// The moments of the outputs. For an angle α ~ N(μ, c), E sin α = exp(−c/2) sin μ.
    pub fn moments(&self, input: &Gaussian) -> Result<Moments> {
        input.check(self.inputs)?;
        let mut moments = Moments::zeros(self.inputs, self.outputs);
        for a in &self.waves {
            let (sin, cos) = a.expected_sin_cos(input);
            moments.mean[a.output] += sin;
            moments.slope[(a.input, a.output)] += a.frequency * cos;
            for b in &self.waves {
                moments.covariance[(a.output, b.output)] += WavePair::new(a, b, input).covariance;
            }
        }
        Ok(moments)
    }

    /// Given a scalar's gradient for the [moments](Self::moments), returns its gradient for the input.
    pub fn backward(&self, input: &Gaussian, cotangent: &Moments) -> Result<Gaussian> {
        input.check(self.inputs)?;
        let mut gradient = Gaussian::zeros(self.inputs);
        for a in &self.waves {
            cotangent.check(self.inputs, self.outputs)?;
            let (sin, cos) = a.expected_sin_cos(input);
            let (for_sin, for_cos) =
                (cotangent.mean[a.output], a.frequency * cotangent.slope[(a.input, a.output)]);
            let mut for_angle = for_sin * cos - for_cos * sin;
            let mut for_damping = for_sin * sin + for_cos * cos;
            for b in &self.waves {
                let pair = WavePair::new(a, b, input);
                let weight =
                    cotangent.covariance[(a.output, b.output)] + cotangent.covariance[(b.output, a.output)];
                for_angle += weight * pair.by_first_angle;
                for_damping += weight * pair.covariance;
                gradient.covariance[(a.input, b.input)] +=
                    0.5 * weight * pair.by_coupling * a.frequency * b.frequency;
            }
            gradient.mean[a.input] += a.frequency * for_angle;
            gradient.covariance[(a.input, a.input)] -= 0.5 * a.frequency.powi(2) * for_damping;
        }
        Ok(gradient)
    }
}

impl Wave {
    fn angle(&self, input: &[f64]) -> f64 {
        self.frequency * input[self.input] + self.phase
    }

    /// Minus half the variance of the angle.
    fn log_damping(&self, input: &Gaussian) -> f64 {
        -0.5 * self.frequency.powi(2) * input.covariance[(self.input, self.input)]
    }

    fn expected_sin_cos(&self, input: &Gaussian) -> (f64, f64) {
        let height = self.amplitude * self.log_damping(input).exp();
        let (sin, cos) = self.angle(input.mean.as_slice()).sin_cos();
        (height * sin, height * cos)
    }
}

/// The covariance of two waves, and its derivatives for the first's mean angle and the angles' covariance.
struct WavePair {
    covariance: f64,
    by_first_angle: f64,
    by_coupling: f64,
}

impl WavePair {
    fn new(a: &Wave, b: &Wave, input: &Gaussian) -> Self {
        let coupling = a.frequency * b.frequency * input.covariance[(a.input, b.input)];
        let log_damping = a.log_damping(input) + b.log_damping(input);
        // The damping goes inside each exponential: apart, a large variance would give ∞ · 0.
        let [apart, together, opposed] = [0.0, coupling, -coupling]
            .map(|shift| 0.5 * a.amplitude * b.amplitude * (log_damping + shift).exp());
        let [first, second] = [a, b].map(|wave| wave.angle(input.mean.as_slice()));
        let [(sin_difference, cos_difference), (sin_sum, cos_sum)] =
            [first - second, first + second].map(f64::sin_cos);
        Self {
            covariance: (together - apart) * cos_difference - (opposed - apart) * cos_sum,
            by_first_angle: (opposed - apart) * sin_sum - (together - apart) * sin_difference,
            by_coupling: together * cos_difference + opposed * cos_sum,
        }
    }
}
