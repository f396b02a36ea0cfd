//! The exponential, on whole vectors.

use std::f64::consts::LOG2_E;

use pulp::{Arch, Simd, WithSimd};

use super::TILE;

/// The polynomial that meets 2ʳ at 11 Chebyshev points of [−½, ½], highest power first.
#[expect(clippy::approx_constant, reason = "a fitted coefficient, which is only near ln 2")]
const COEFFICIENTS: [f64; 11] = [
    7.0725859492692085e-09,
    1.0208690299958278e-07,
    1.321544258792169e-06,
    1.5252657260200837e-05,
    0.0001540353044173605,
    0.0013333558230164974,
    0.009618129107606888,
    0.05550410866444772,
    0.24022650695910097,
    0.69314718055995,
    1.0,
];
/// Adding 1.5 · 2⁵² rounds to an integer, and leaves that integer in the lowest bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// Results stop at 2⁻⁴⁰⁰, so that neither they nor their products become subnormal, which is slow.
const LOWEST_POWER: f64 = -400.0;

/// 2ˣ for x below 1023. Several vectors at once let the processor overlap their polynomials.
#[inline(always)]
pub(super) fn exp2<S: Simd>(simd: S, mut tile: [S::f64s; TILE]) -> [S::f64s; TILE] {
    let rounder = simd.splat_f64s(ROUNDER);
    let mut exponent_bits = [simd.splat_u64s(0); TILE];
    for (x, bits) in tile.iter_mut().zip(&mut exponent_bits) {
        let clamped = simd.max_f64s(simd.splat_f64s(LOWEST_POWER), *x);
        let rounded = simd.add_f64s(clamped, rounder);
        *x = simd.sub_f64s(clamped, simd.sub_f64s(rounded, rounder));
        *bits = simd.mul_u64s(simd.transmute_u64s_f64s(rounded), simd.splat_u64s(1 << 52));
    }
    let mut powers = [simd.splat_f64s(COEFFICIENTS[0]); TILE];
    for &coefficient in &COEFFICIENTS[1..] {
        for (power, &fraction) in powers.iter_mut().zip(&tile) {
            *power = simd.mul_add_e_f64s(*power, fraction, simd.splat_f64s(coefficient));
        }
    }
    for (power, &bits) in powers.iter_mut().zip(&exponent_bits) {
        *power = simd.transmute_f64s_u64s(simd.add_u64s(simd.transmute_u64s_f64s(*power), bits));
    }
    powers
}

/// Replaces each value, which must be below 700, by its exponential.
pub(crate) fn exp_in_place(values: &mut [f64]) {
    Arch::new().dispatch(Exponentiate(values));
}

struct Exponentiate<'a>(&'a mut [f64]);

impl WithSimd for Exponentiate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for chunk in self.0.chunks_mut(TILE * S::F64_LANES) {
            let mut tile = [simd.splat_f64s(0.0); TILE];
            for (power, value) in bytemuck::cast_slice_mut::<_, f64>(&mut tile).iter_mut().zip(&*chunk) {
                *power = value * LOG2_E;
            }
            chunk.copy_from_slice(&bytemuck::cast_slice(&exp2(simd, tile))[..chunk.len()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_standard_library() {
        let arguments: Vec<f64> = (0..10_001).map(|index| 2.0 - f64::from(index).powi(2) * 2.5e-6).collect();
        let mut values = arguments.clone();
        exp_in_place(&mut values);
        for (x, value) in arguments.into_iter().zip(values) {
            // Rounding x·log₂e costs a relative error in proportion to x, as rounding x itself does.
            assert!((value / x.exp() - 1.0).abs() <= (3.0 + x.abs()) * f64::EPSILON, "at {x}");
        }
    }

    #[test]
    fn very_negative_arguments_vanish() {
        let mut values = [-800.0, -1e300, f64::NEG_INFINITY];
        exp_in_place(&mut values);
        assert!(values.iter().all(|value| (0.0..1e-120).contains(value)));
    }
}
