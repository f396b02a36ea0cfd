use metarl_pilco::gaussian_process::Hyperparameters;

/// `share` · `first` + (1 − `share`) · `second`, for each logarithm of each output.
///
/// A share of 0 or 1 gives one side exactly.
pub(crate) fn blend(
    share: f64,
    first: &[Hyperparameters],
    second: &[Hyperparameters],
) -> Vec<Hyperparameters> {
    let mix = |(first, second): (&f64, &f64)| share * first + (1.0 - share) * second;
    let blend_output = |(first, second): (&Hyperparameters, &Hyperparameters)| {
        let scales = first.log_length_scales.iter().zip(&second.log_length_scales);
        Hyperparameters {
            log_length_scales: Vec::from_iter(scales.map(mix)).into(),
            log_signal_std: mix((&first.log_signal_std, &second.log_signal_std)),
            log_noise_std: mix((&first.log_noise_std, &second.log_noise_std)),
        }
    };
    first.iter().zip(second).map(blend_output).collect()
}
