//! Activations and reductions, written so that the compiler vectorises them.

use super::vectorised;
use crate::Activation;

/// A rational approximation with an error under 4e-7, which vectorises where the C library's does not.
/// The coefficients are the minimax fit that Eigen uses.
#[inline(always)]
#[allow(clippy::excessive_precision, reason = "the coefficients stand as published")]
pub(crate) fn tanh(x: f32) -> f32 {
    const SATURATION: f32 = 7.998_811_7;
    const NUMERATOR: [f32; 7] = [
        -2.760_768_477_423_55e-16,
        2.000_187_904_824_77e-13,
        -8.604_671_522_137_35e-11,
        5.122_297_090_371_14e-8,
        1.485_722_357_179_79e-5,
        6.372_619_288_754_36e-4,
        4.893_524_558_917_86e-3,
    ];
    const DENOMINATOR: [f32; 4] =
        [1.198_258_394_667_02e-6, 1.185_347_056_866_54e-4, 2.268_434_632_439e-3, 4.893_525_185_543_85e-3];
    let x = x.clamp(-SATURATION, SATURATION);
    x * polynomial(NUMERATOR, x * x) / polynomial(DENOMINATOR, x * x)
}

#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

#[inline(always)]
pub(crate) fn sigmoid(x: f32) -> f32 {
    tanh(0.5 * x).mul_add(0.5, 0.5)
}

/// Applies an activation in place.
#[allow(clippy::redundant_closure, reason = "only a closure can be forced inline, and so vectorised")]
pub(crate) fn activate(activation: Activation, values: &mut [f32]) {
    #[inline(always)]
    fn apply(values: &mut [f32], function: impl Fn(f32) -> f32) {
        for value in values {
            *value = function(*value);
        }
    }
    vectorised(
        #[inline(always)]
        || match activation {
            Activation::Identity => {}
            Activation::Tanh => apply(
                values,
                #[inline(always)]
                |x| tanh(x),
            ),
            Activation::Relu => apply(values, |x| if x < 0.0 { 0.0 } else { x }),
            Activation::Arctan => apply(values, f32::atan),
        },
    );
}

/// Multiplies `changes` by the activation's slope, which its `outputs` determine.
pub(crate) fn apply_slope(activation: Activation, outputs: &[f32], changes: &mut [f32]) {
    #[inline(always)]
    fn apply(outputs: &[f32], changes: &mut [f32], slope: impl Fn(f32) -> f32) {
        for (change, &output) in changes.iter_mut().zip(outputs) {
            *change *= slope(output);
        }
    }
    vectorised(
        #[inline(always)]
        || match activation {
            Activation::Identity => {}
            Activation::Tanh => apply(outputs, changes, |y| 1.0 - y * y),
            Activation::Relu => apply(outputs, changes, |y| if y > 0.0 { 1.0 } else { 0.0 }),
            Activation::Arctan => apply(outputs, changes, |y| y.cos().powi(2)),
        },
    );
}

/// Adds every row of `rows` to `total`.
pub(crate) fn add_rows(rows: &[f32], total: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks_exact(total.len()) {
                for (sum, value) in total.iter_mut().zip(row) {
                    *sum += value;
                }
            }
        },
    );
}

/// The Euclidean norm. The order of the sum is fixed, whatever the vector width.
pub(crate) fn norm(values: &[f32]) -> f32 {
    let (blocks, rest) = values.as_chunks::<32>();
    let sums = vectorised(
        #[inline(always)]
        || {
            let mut sums = [0.0; 32];
            for block in blocks {
                for (sum, value) in sums.iter_mut().zip(block) {
                    *sum += value * value;
                }
            }
            sums
        },
    );
    sums.into_iter().chain(rest.iter().map(|value| value * value)).sum::<f32>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tanh_is_accurate_bounded_and_keeps_nan() {
        for x in (-120_000..=120_000).map(|step| step as f32 * 1e-4) {
            assert!(
                (f64::from(tanh(x)) - f64::from(x).tanh()).abs() < 4e-7 && tanh(x).abs() <= 1.0,
                "at {x}"
            );
        }
        assert!(tanh(f32::NAN).is_nan());
    }
}
