//! Squared distances along one input dimension.

use pulp::Arch;

use super::TILE;

/// `exponents[i] −= ½ (coordinates[i] − origin)²`
pub(crate) fn subtract_half_squares(exponents: &mut [f64], coordinates: &[f64], origin: f64) {
    Arch::new().dispatch(
        #[inline(always)]
        move || {
            for (exponent, x) in exponents.iter_mut().zip(coordinates) {
                *exponent -= 0.5 * (x - origin).powi(2);
            }
        },
    );
}

/// `Σ weights[i] (coordinates[i] − origin)²`, for slices of one length.
pub(crate) fn weighted_squares(weights: &[f64], coordinates: &[f64], origin: f64) -> f64 {
    Arch::new().dispatch(
        #[inline(always)]
        move || {
            let term = |(weight, x): (&f64, &f64)| weight * (x - origin).powi(2);
            let (weights, last_weights) = weights.as_chunks::<TILE>();
            let (coordinates, last_coordinates) = coordinates.as_chunks::<TILE>();
            // Separate sums, because the compiler may not reorder a single one to vectorise it.
            let mut sums = [0.0; TILE];
            for (weights, coordinates) in weights.iter().zip(coordinates) {
                for lane in 0..TILE {
                    sums[lane] += term((&weights[lane], &coordinates[lane]));
                }
            }
            sums.into_iter().chain(last_weights.iter().zip(last_coordinates).map(term)).sum()
        },
    )
}
