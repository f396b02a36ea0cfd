//! Models made from a fitted one: its approximations, and its adaptation to other data.

mod support;

use approx::assert_abs_diff_eq;
use metarl_gaussian_process::nalgebra::{DMatrix, DVector, dmatrix, dvector};
use metarl_gaussian_process::{Data, FitSettings, Gaussian, GaussianProcess, KernelModel};
use support::{NOISE, noisy_data, normal, truth, unfitted};

fn fitted() -> GaussianProcess {
    GaussianProcess::fit(noisy_data(200), &FitSettings::default()).unwrap()
}

/// Both outputs of `truth` plus a large effect of the third input, which it ignores.
fn coupled(inputs: &DMatrix<f64>) -> DMatrix<f64> {
    truth(inputs) + inputs.column(2) * dmatrix![3.0, -2.0]
}

fn adapted_to_a_coupling() -> KernelModel {
    let few = normal(8, 3, 2);
    let data = Data::new(few.clone(), coupled(&few) + normal(8, 2, 4) * NOISE).unwrap();
    fitted().adapt(&data, &DVector::repeat(3, 0.3), &FitSettings::default()).unwrap().posterior
}

#[test]
fn compression_drops_most_centres_and_stays_within_the_posteriors_doubt() {
    let (process, inputs) = (fitted(), normal(300, 3, 9));
    let exact = process.predict(&inputs).unwrap();
    let [fine, coarse] = [0.01, 0.5].map(|tolerance| {
        let model = process.posterior().compressed(tolerance).unwrap();
        let found = model.predict(&inputs).unwrap();
        let errors = (found.mean - &exact.mean).zip_map(&exact.variance, |error, own| error * error / own);
        let excess = found.variance.zip_map(&exact.variance, |found, own| (found / own - 1.0).abs());
        assert!(errors.mean().max(excess.mean()) < tolerance, "{} and {}", errors.mean(), excess.mean());
        model.centres()
    });
    assert!(coarse < fine && 4 * fine < process.posterior().centres(), "{coarse} and {fine}");
}

#[test]
fn compression_copes_with_repeated_points_and_leaves_a_certain_function_whole() {
    let (data, rows) = (noisy_data(5), Vec::from_iter((0..20).map(|row| row % 5)));
    let repeated = Data::new(data.inputs().select_rows(&rows), data.targets().select_rows(&rows)).unwrap();
    let model = unfitted(repeated, None).posterior().clone();
    let compressed = model.compressed(0.0).unwrap();
    assert_eq!(compressed.centres(), 2 * 5);
    let inputs = normal(9, 3, 9);
    assert_abs_diff_eq!(compressed.mean(&inputs).unwrap(), model.mean(&inputs).unwrap(), epsilon = 1e-9);
    assert_eq!(model.without_variance().compressed(9.0).unwrap().centres(), model.centres());
    assert!(model.compressed(f64::NAN).unwrap_err().to_string().contains("`tolerance`"));
}

#[test]
fn linear_correlations_change_only_the_covariance_between_outputs_and_little_at_a_narrow_input() {
    let exact = fitted().posterior().clone();
    let [narrow, wide] = [0.05, 1.0].map(|std| {
        let input = Gaussian::isotropic(&[0.2, -0.4, 0.1], std);
        let [exact, linear] = [exact.clone(), exact.clone().with_linear_correlations()]
            .map(|model| model.propagate(&input).unwrap().moments().clone());
        assert_eq!((&exact.mean, &exact.slope), (&linear.mean, &linear.slope));
        assert_eq!(exact.covariance.diagonal(), linear.covariance.diagonal());
        assert!(linear.covariance.symmetric_eigenvalues().min() > 0.0);
        (linear.covariance[(0, 1)] / exact.covariance[(0, 1)] - 1.0).abs()
    });
    assert!(narrow < 0.005 && wide > 0.05, "{narrow} and {wide}");
}

#[test]
fn one_output_can_be_replaced_by_a_surer_one() {
    let (model, inputs) = (unfitted(noisy_data(20), None).posterior().clone(), normal(5, 3, 9));
    let mixed = model.with_output_of(&model.with_variance_times(0.25).unwrap(), 0).unwrap();
    let [before, after] = [&model, &mixed].map(|model| model.predict(&inputs).unwrap());
    assert_eq!(after.mean, before.mean);
    assert_abs_diff_eq!(after.variance, before.variance * dmatrix![0.25, 0.0; 0.0, 1.0], epsilon = 1e-12);
    assert!(model.with_output_of(&model, 2).is_err() && model.with_variance_times(-1.0).is_err());
}

#[test]
fn a_factor_scales_the_mean_with_its_trend_and_the_variance_by_its_square() {
    let model = adapted_to_a_coupling();
    let [before, after] =
        [model.clone(), model.times(-2.0).unwrap()].map(|model| model.predict(&normal(5, 3, 9)).unwrap());
    assert_abs_diff_eq!(after.mean, before.mean * -2.0, epsilon = 1e-9);
    assert_abs_diff_eq!(after.variance, before.variance * 4.0, epsilon = 1e-9);
}

#[test]
fn adaptation_learns_a_scale_and_a_gain_from_few_points() {
    let related =
        |inputs: &DMatrix<f64>| truth(&(inputs * DMatrix::from_diagonal(&dvector![1.6, 1.0, 1.0]))) * 2.0;
    let (few, elsewhere) = (normal(15, 3, 2) * 0.5, normal(300, 3, 3) * 0.8);
    let data = Data::new(few.clone(), related(&few) + normal(15, 2, 4) * NOISE).unwrap();
    let error = |model: &KernelModel| (model.mean(&elsewhere).unwrap() - related(&elsewhere)).norm();

    let (known, settings) = (fitted(), FitSettings::default());
    let [fixed, free] =
        [0.0, 1.0].map(|spread| known.adapt(&data, &DVector::repeat(3, spread), &settings).unwrap());
    let afresh = GaussianProcess::fit(data.clone(), &settings).unwrap();
    let errors = [&free.posterior, &fixed.posterior, afresh.posterior()].map(error);
    assert!(1.5 * errors[0] < errors[1].min(errors[2]), "{errors:?}");
    assert!(free.log_evidences.iter().sum::<f64>() > afresh.log_evidence().unwrap());
    assert!(known.adapt(&data, &dvector![1.0], &settings).unwrap_err().to_string().contains("gain spreads"));
}

#[test]
fn adaptation_learns_the_effect_of_an_input_that_was_ignored() {
    let (model, elsewhere) = (adapted_to_a_coupling(), normal(100, 3, 3));
    let error = (model.mean(&elsewhere).unwrap() - coupled(&elsewhere)).norm();
    assert!(error < 0.1 * coupled(&elsewhere).norm(), "{error}");

    let plain = fitted().posterior().clone();
    let [mixed, adapted, plain] =
        [plain.with_output_of(&model, 1).unwrap(), model, plain].map(|model| model.mean(&elsewhere).unwrap());
    assert_eq!((mixed.column(0), mixed.column(1)), (plain.column(0), adapted.column(1)));
}

#[test]
fn a_warm_start_that_has_lost_an_input_is_offered_a_better_one() {
    let (good, settings) = (fitted(), FitSettings::default());
    assert_eq!(good.better_start(&settings).unwrap(), None);

    let mut blind = good.hyperparameters().to_vec();
    (blind[1].log_length_scales[1], blind[1].log_noise_std) = (50.0, -1.0);
    let stuck = GaussianProcess::new(good.data().clone(), blind, None).unwrap();
    let start = stuck.better_start(&settings).unwrap().unwrap();
    assert_eq!(start[0], good.hyperparameters()[0]);
    assert_abs_diff_eq!(start[1].log_noise_std, NOISE.ln(), epsilon = 0.2);
}
