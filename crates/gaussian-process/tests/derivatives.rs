//! Every hand-written gradient against central differences, and moment matching against sampling.

mod support;

use approx::assert_abs_diff_eq;
use metarl_gaussian_process::nalgebra::{DMatrix, dmatrix, dvector};
use metarl_gaussian_process::{
    Data, FitSettings, Gaussian, Hyperparameters, KernelModel, Moments, NetworkParameters,
    RadialBasisNetwork, negative_log_likelihood, sparse_negative_log_likelihood,
};
use support::{noisy_data, normal, unfitted};

/// Checks every entry of a gradient. `value` is the function after adding a step to one entry.
#[track_caller]
fn assert_gradient(gradient: &[f64], value: impl Fn(usize, f64) -> f64) {
    const STEP: f64 = 1e-5;
    let differences: Vec<f64> =
        (0..gradient.len()).map(|i| (value(i, STEP) - value(i, -STEP)) / (2.0 * STEP)).collect();
    let scale = differences.iter().fold(0.0, |scale, x| x.abs().max(scale));
    assert!(scale > 1e-3, "the function is flat");
    assert_abs_diff_eq!(gradient, &differences[..], epsilon = 1e-6 * scale);
}

fn moved<T: Clone>(value: &T, change: impl FnOnce(&mut T)) -> T {
    let mut value = value.clone();
    change(&mut value);
    value
}

fn input() -> Gaussian {
    let root = dmatrix![0.5, 0.0, 0.0; 0.2, 0.4, 0.0; -0.3, 0.1, 0.6];
    Gaussian { mean: dvector![0.2, -0.4, 0.1], covariance: &root * root.transpose() }
}

/// The weights of an arbitrary linear function of the moments.
fn cotangent() -> Moments {
    Moments { mean: dvector![0.7, -1.1], covariance: normal(2, 2, 5), slope: normal(3, 2, 6) }
}

fn score(moments: &Moments) -> f64 {
    let weights = cotangent();
    weights.mean.dot(&moments.mean)
        + weights.covariance.dot(&moments.covariance)
        + weights.slope.dot(&moments.slope)
}

fn network_parameters() -> NetworkParameters {
    NetworkParameters {
        centres: normal(6, 3, 2),
        targets: normal(6, 2, 3),
        log_length_scales: normal(2, 3, 4) * 0.3,
    }
}

/// An exact model, adapted so that it has a trend, plus a sparse one plus a network, each with centres of its own.
fn sum_of_models() -> KernelModel {
    let (exact, sparse) = (unfitted(noisy_data(13), None), unfitted(noisy_data(30), Some(normal(9, 3, 7))));
    let network = RadialBasisNetwork::new(&network_parameters(), 1e-4).unwrap();
    let few = noisy_data(12);
    let shifted =
        Data::new(few.inputs().clone(), few.targets().add_scalar(0.5) + few.inputs().columns(1, 2)).unwrap();
    let adapted = exact.adapt(&shifted, &dvector![0.0, 0.5, 0.5], &FitSettings::default()).unwrap();
    adapted.posterior.plus(sparse.posterior()).unwrap().plus(network.model()).unwrap()
}

#[test]
fn the_likelihood_and_the_penalty() {
    let data = noisy_data(37);
    let tight =
        FitSettings { max_length_scale_ratio: 2.0, max_signal_to_noise: 9.0, ..FitSettings::default() };
    let point = Hyperparameters {
        log_length_scales: dvector![0.6, -0.6, 0.7],
        log_signal_std: 0.1,
        log_noise_std: -2.1,
    };
    let check = |function: &dyn Fn(&Hyperparameters) -> (f64, Hyperparameters)| {
        let (_, gradient) = function(&point);
        let gradient = gradient.log_length_scales.push(gradient.log_signal_std).push(gradient.log_noise_std);
        assert_gradient(gradient.as_slice(), |index, step| {
            let shift = |point: &mut Hyperparameters| match index {
                3 => point.log_signal_std += step,
                4 => point.log_noise_std += step,
                _ => point.log_length_scales[index] += step,
            };
            function(&moved(&point, shift)).0
        });
    };
    check(&|point| negative_log_likelihood(&data, 1, point).unwrap());
    check(&|point| tight.penalty(&data, point).unwrap());
}

#[test]
fn the_sparse_likelihood() {
    let (data, inducing) = (noisy_data(37), normal(7, 3, 2));
    let at = |inducing: &DMatrix<f64>| {
        sparse_negative_log_likelihood(&data, &Hyperparameters::initial(&data), inducing).unwrap()
    };
    assert_gradient(at(&inducing).1.as_slice(), |index, step| at(&moved(&inducing, |z| z[index] += step)).0);
}

#[test]
fn moment_matching_for_its_input() {
    assert_input_gradient(&sum_of_models());
    assert_input_gradient(&sum_of_models().with_linear_correlations());
}

fn assert_input_gradient(model: &KernelModel) {
    let gradient = model.propagate(&input()).unwrap().backward(&cotangent()).unwrap();
    let at = |input: Gaussian| {
        score(
            model
                .propagate(&Gaussian { covariance: input.covariance.symmetric_part(), ..input })
                .unwrap()
                .moments(),
        )
    };
    assert_gradient(gradient.mean.as_slice(), |index, step| at(moved(&input(), |x| x.mean[index] += step)));
    assert_gradient(gradient.covariance.as_slice(), |index, step| {
        at(moved(&input(), |x| x.covariance[index] += step))
    });
}

#[test]
fn moment_matching_for_a_networks_parameters() {
    let network = |parameters: &NetworkParameters| RadialBasisNetwork::new(parameters, 1e-4).unwrap();
    let (_, mut gradient) =
        network(&network_parameters()).propagate(&input()).unwrap().backward(&cotangent()).unwrap();
    let fields: [fn(&mut NetworkParameters) -> &mut DMatrix<f64>; 3] =
        [|all| &mut all.centres, |all| &mut all.targets, |all| &mut all.log_length_scales];
    for field in fields {
        assert_gradient(field(&mut gradient).as_slice(), |index, step| {
            let parameters = moved(&network_parameters(), |all| field(all)[index] += step);
            score(network(&parameters).propagate(&input()).unwrap().moments())
        });
    }
}

#[test]
fn the_moments_of_a_sum_of_models_are_those_of_its_samples() {
    const SAMPLES: usize = 200_000;
    let (model, input) = (sum_of_models(), input());
    let offsets = normal(SAMPLES, 3, 8) * input.covariance.clone().cholesky().unwrap().l().transpose();
    let prediction =
        model.predict(&offsets.map_with_location(|_, column, x| input.mean[column] + x)).unwrap();
    let mean = prediction.mean.row_mean_tr();
    let centred = prediction.mean.map_with_location(|_, column, y| y - mean[column]);
    let covariance = centred.tr_mul(&centred) / SAMPLES as f64
        + DMatrix::from_diagonal(&prediction.variance.row_mean_tr());

    let moments = model.propagate(&input).unwrap().moments().clone();
    assert_abs_diff_eq!(moments.mean, mean, epsilon = 0.01);
    assert_abs_diff_eq!(moments.covariance, covariance, epsilon = 0.01);
    assert_abs_diff_eq!(
        input.covariance * moments.slope,
        offsets.tr_mul(&centred) / SAMPLES as f64,
        epsilon = 0.01
    );
}
