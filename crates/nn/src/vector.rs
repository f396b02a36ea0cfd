//! Arithmetic on flat vectors of weights. Values past the shorter argument's end are ignored.

/// The inner product, summed in `f64`.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() as f32
}

/// `total` += `scale`·`term`
pub fn add_scaled(total: &mut [f32], scale: f32, term: &[f32]) {
    total.iter_mut().zip(term).for_each(|(total, term)| *total += scale * term);
}
