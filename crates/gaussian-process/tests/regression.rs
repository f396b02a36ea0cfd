//! Fitting, predicting, sampling, saving, and refusing bad input.

mod support;

use approx::assert_abs_diff_eq;
use metarl_gaussian_process::nalgebra::{DMatrix, dmatrix, dvector};
use metarl_gaussian_process::{
    Data, FitSettings, Gaussian, GaussianProcess, Hyperparameters, Result, SparseSettings,
    negative_log_likelihood,
};
use support::{NOISE, noisy_data, normal, rng, truth, unfitted};

#[test]
fn one_point_gives_the_textbook_posterior() {
    let hyperparameters =
        Hyperparameters { log_length_scales: dvector![0.0], log_signal_std: 0.0, log_noise_std: 0.0 };
    let process =
        GaussianProcess::new(Data::new(dmatrix![0.0], dmatrix![4.0]).unwrap(), vec![hyperparameters], None)
            .unwrap();
    let (inputs, k) = (dmatrix![0.0; 1.0], (-0.5f64).exp());
    assert_abs_diff_eq!(process.predict(&inputs).unwrap().mean, dmatrix![2.0; 2.0 * k], epsilon = 1e-14);
    let covariance = dmatrix![0.5, 0.5 * k; 0.5 * k, 1.0 - 0.5 * k * k];
    assert_abs_diff_eq!(process.posterior().covariance(&inputs, 0).unwrap(), covariance, epsilon = 1e-14);
    // The density of N(0, 2) at 4.
    let log_density = -4.0 - 0.5 * (4.0 * std::f64::consts::PI).ln();
    assert_abs_diff_eq!(process.log_evidence().unwrap(), log_density, epsilon = 1e-14);
}

#[test]
fn a_fit_finds_the_noise_and_the_irrelevant_input_and_is_calibrated() {
    let process = GaussianProcess::fit(noisy_data(200), &FitSettings::default()).unwrap();
    for fitted in process.hyperparameters() {
        assert_abs_diff_eq!(fitted.log_noise_std, NOISE.ln(), epsilon = 0.2);
        assert!(fitted.log_length_scales[2] > fitted.log_length_scales[0] + 2.0, "{fitted:?}");
    }
    let inputs = normal(600, 3, 9);
    let prediction = process.predict(&inputs).unwrap();
    let scores = (prediction.mean - truth(&inputs))
        .zip_map(&prediction.variance, |error, variance| error * error / variance);
    assert!((0.4..2.0).contains(&scores.mean()), "the mean squared z-score is {}", scores.mean());
}

#[test]
fn restarts_escape_a_start_that_explains_everything_as_noise() {
    let inputs = normal(40, 1, 0);
    let data = Data::new(inputs.clone(), inputs.map(|x| (6.0 * x).sin()) + normal(40, 1, 1) * NOISE).unwrap();
    let start =
        [Hyperparameters { log_length_scales: dvector![0.5], log_signal_std: -1.5, log_noise_std: -0.3 }];
    let [single, several] = [0, 20].map(|restarts| {
        let settings = FitSettings { restarts, ..FitSettings::default() };
        let process = GaussianProcess::fit_from(data.clone(), &start, &settings).unwrap();
        negative_log_likelihood(&data, 0, &process.hyperparameters()[0]).unwrap().0
    });
    assert!(several < single - 10.0, "{several} against {single}");
}

#[test]
fn samples_have_the_predicted_mean_and_covariance() {
    let process = unfitted(noisy_data(10), None);
    // A repeated input makes the covariance singular.
    let inputs = dmatrix![0.0, 0.0, 0.0; 0.5, 0.0, 0.0; 0.5, 0.0, 0.0; 3.0, 1.0, 0.0];
    let (covariance, prediction) =
        (process.posterior().covariance(&inputs, 1).unwrap(), process.predict(&inputs).unwrap());
    assert_abs_diff_eq!(covariance.diagonal(), prediction.variance.column(1).into_owned(), epsilon = 1e-12);
    let draws = process.posterior().sample(&inputs, 1, 50_000, &mut rng(0)).unwrap();
    let offsets = draws.map_with_location(|row, _, draw| draw - prediction.mean[(row, 1)]);
    assert_abs_diff_eq!(&offsets * offsets.transpose() / 5e4, covariance, epsilon = 0.02 * covariance.amax());
}

#[test]
fn a_sparse_model_on_all_its_inputs_is_the_exact_one() {
    let (data, inputs) = (noisy_data(25), normal(10, 3, 9));
    let [exact, sparse] = [None, Some(data.inputs().clone())]
        .map(|inducing| unfitted(data.clone(), inducing).predict(&inputs).unwrap());
    // They differ by the ridge of 1e-6, against a noise variance near 5e-3.
    assert_abs_diff_eq!(exact.mean, sparse.mean, epsilon = 1e-3);
    assert_abs_diff_eq!(exact.variance, sparse.variance, epsilon = 1e-4);
}

#[test]
fn too_many_points_are_refused_and_the_sparse_model_takes_them() {
    let data = noisy_data(20_000);
    assert_fails(GaussianProcess::fit(data.clone(), &FitSettings::default()), "use the sparse model");
    let inputs = normal(300, 3, 9);
    let [fixed, moved] = [0, 8].map(|line_searches| {
        let sparse = SparseSettings { inducing_points: 15, line_searches, hyperparameter_points: 150 };
        let process = GaussianProcess::fit_sparse(data.clone(), &FitSettings::default(), &sparse).unwrap();
        (process.predict(&inputs).unwrap().mean - truth(&inputs)).abs().mean()
    });
    assert!(moved < fixed && moved < NOISE, "mean errors of {fixed} and {moved}");
}

#[test]
fn a_saved_model_predicts_the_same_and_is_checked_on_loading() {
    for inducing in [None, Some(normal(5, 3, 2))] {
        let (process, inputs) = (unfitted(noisy_data(20), inducing), normal(4, 3, 9));
        let text = serde_json::to_string(&process).unwrap();
        let load =
            |text: &str| serde_json::from_str::<GaussianProcess>(text).map_err(|error| error.to_string());
        assert_eq!(load(&text).unwrap().predict(&inputs), process.predict(&inputs));
        assert!(load(&text.replace("\"version\":1", "\"version\":9")).unwrap_err().contains("format 9"));
        assert!(load(&text.replace("],20,2]", "],10,4]")).unwrap_err().contains("the targets 10×4"));
    }
}

#[test]
fn bad_input_is_refused_with_its_row_or_its_shapes() {
    assert_fails(
        Data::new(DMatrix::zeros(0, 3), DMatrix::zeros(0, 1)),
        "inputs must not be empty, but the shape is 0×3",
    );
    assert_fails(Data::new(DMatrix::zeros(5, 3), DMatrix::zeros(4, 1)), "inputs are 5×3 and the targets 4×1");
    assert_fails(Data::new(dmatrix![1.0; 2.0], dmatrix![1.0; f64::INFINITY]), "row 1 of the targets");

    let (data, process) = (noisy_data(10), unfitted(noisy_data(10), None));
    let (model, mut hyperparameters) = (process.posterior(), process.hyperparameters().to_vec());
    assert_fails(process.predict(&DMatrix::zeros(4, 2)), "is 4×2, but must be 4×3");
    assert_fails(model.covariance(data.inputs(), 2), "`output` must be from 0 to 1");
    assert_fails(model.covariance(&DMatrix::zeros(100_000, 3), 0), "use `predict`");
    assert_fails(model.sample(data.inputs(), 0, usize::MAX, &mut rng(0)), "fewer samples");
    assert_fails(model.propagate(&Gaussian::zeros(2)), "mean is 2×1, but must be 3×1");
    let negative = Gaussian { covariance: DMatrix::identity(3, 3) * -50.0, ..Gaussian::zeros(3) };
    assert_fails(model.propagate(&negative), "input covariance is not positive");
    assert_fails(
        GaussianProcess::new(data.clone(), hyperparameters[..1].to_vec(), None),
        "each of 2 outputs",
    );
    assert_fails(
        GaussianProcess::new(data.clone(), hyperparameters.clone(), Some(normal(4, 2, 0))),
        "inducing inputs is 4×2",
    );
    hyperparameters[1].log_noise_std = f64::NAN;
    assert_fails(GaussianProcess::new(data.clone(), hyperparameters, None), "`log_noise_std`");
    let settings = FitSettings { max_signal_to_noise: 0.0, ..FitSettings::default() };
    assert_fails(GaussianProcess::fit(data, &settings), "`max_signal_to_noise`");
}

#[test]
fn a_fit_does_not_depend_on_units() {
    let (data, inputs) = (noisy_data(40), normal(5, 3, 9));
    let [plain, scaled] = [(1.0, 1.0), (1e6, 1e-7)].map(|(input_unit, target_unit)| {
        let data = Data::new(data.inputs() * input_unit, data.targets() * target_unit).unwrap();
        let process = GaussianProcess::fit(data, &FitSettings::default()).unwrap();
        process.predict(&(&inputs * input_unit)).unwrap().mean / target_unit
    });
    assert_abs_diff_eq!(plain, scaled, epsilon = 1e-3);
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "`{message}` does not mention `{cause}`");
}
