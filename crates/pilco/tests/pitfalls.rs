//! Faults that users have reported in other PILCO and Gaussian-process libraries, each as a test.

#[expect(dead_code, reason = "the oracle test reads other kinds of case too")]
#[path = "support/case.rs"]
mod case;
#[path = "support/problems.rs"]
mod problems;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use case::Policy;
use metarl_core::Seed;
use metarl_envs_control::{CartPole, Simulation};
use metarl_pilco::gaussian_process::optimiser::Optimiser;
use metarl_pilco::gaussian_process::{
    Data, FitSettings, GaussianProcess, Hyperparameters, Moments, NetworkParameters,
};
use metarl_pilco::nalgebra::{DMatrix, DVector, dmatrix, dvector};
use metarl_pilco::{Controller, Gaussian, Interface, Parameters, Pilco, Planner, Settings, Sines};
use problems::{car, car_problem, policy};
use rand::RngExt;
use rand_distr::StandardNormal;

fn value_and_gradient(policy: &Policy, controller: &Controller) -> (f64, DVector<f64>) {
    let planner = Planner::new(&policy.problem, policy.model.posterior()).unwrap();
    let (forecast, gradient) = planner.forecast_with_gradient(controller).unwrap();
    (forecast.total_cost, gradient)
}

fn normal(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = Seed(seed).rng();
    DMatrix::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// Noise-free samples of two smooth functions of two inputs.
fn smooth_data(points: usize) -> Data {
    let inputs = normal(points, 2, 0);
    let targets =
        DMatrix::from_fn(points, 2, |row, output| (inputs[(row, output)] + 0.5 * inputs[(row, 1)]).sin());
    Data::new(inputs, targets).unwrap()
}

fn unfitted(data: Data, inducing_inputs: Option<DMatrix<f64>>) -> GaussianProcess {
    let hyperparameters = Hyperparameters::initial(&data);
    GaussianProcess::new(data, hyperparameters, inducing_inputs).unwrap()
}

fn linear_controller(weights: DMatrix<f64>, max_action: f64) -> Controller {
    let (actions, inputs) = weights.shape();
    let (policy_inputs, max_action) = ((0..inputs).collect(), vec![max_action; actions]);
    let interface = Interface { state_size: inputs, angles: vec![], policy_inputs, max_action };
    Controller::new(interface, Parameters::Linear { weights, bias: DVector::repeat(actions, 0.2) }).unwrap()
}

#[test]
fn p01_a_degenerate_network_has_a_finite_value_and_gradient() {
    let policy = policy("pendulum_rbf_initial");
    let Parameters::RadialBasis(network) = policy.controller.parameters() else { panic!("not a network") };
    let equal_centres = NetworkParameters { centres: network.centres.map(|_| 0.3), ..network.clone() };
    let flat = NetworkParameters {
        log_length_scales: network.log_length_scales.map(|_| 1e3f64.ln()),
        ..network.clone()
    };
    for network in [equal_centres, flat] {
        let controller =
            Controller::new(policy.problem.interface(), Parameters::RadialBasis(network)).unwrap();
        let (value, gradient) = value_and_gradient(&policy, &controller);
        assert!(value.is_finite() && gradient.norm().is_finite());
    }
}

#[test]
fn p02_the_optimiser_backs_away_from_failures() {
    let failures = [None, Some((f64::NAN, dvector![0.0, 0.0])), Some((-1e9, dvector![f64::INFINITY, 0.0]))];
    for optimiser in [Optimiser::rugged(20), Optimiser::smooth(20)] {
        for failure in &failures {
            // The bowl's bottom, at (3, 0), lies outside the unit ball in which it can be evaluated.
            let objective = |x: &DVector<f64>| {
                let offset = x - dvector![3.0, 0.0];
                if x.norm() < 1.0 { Some((offset.norm_squared(), 2.0 * offset)) } else { failure.clone() }
            };
            let minimum = optimiser.minimise(dvector![0.0, 0.0], objective).unwrap();
            assert!(minimum.point.norm() < 1.0 && (4.0..4.1).contains(&minimum.value), "{minimum:?}");
        }
    }
}

#[test]
fn p03_noise_free_duplicates_keep_some_noise() {
    let (data, rows) = (smooth_data(30), Vec::from_iter((0..60).map(|row| row % 30)));
    let twice = Data::new(data.inputs().select_rows(&rows), data.targets().select_rows(&rows)).unwrap();
    let process = GaussianProcess::fit(twice, &FitSettings::default()).unwrap();
    for fitted in process.hyperparameters() {
        assert!((1e2..1e4).contains(&(fitted.log_signal_std - fitted.log_noise_std).exp()), "{fitted:?}");
    }
    assert_abs_diff_eq!(process.predict(data.inputs()).unwrap().mean, data.targets(), epsilon = 1e-2);
}

#[test]
fn p04_constant_columns_fit_and_nan_is_an_error() {
    let data = smooth_data(30);
    let mut inputs = data.inputs().clone().insert_column(1, 7.0);
    let targets = data.targets().clone().insert_column(2, -3.0).insert_column(3, 0.0);
    let process =
        GaussianProcess::fit(Data::new(inputs.clone(), targets.clone()).unwrap(), &FitSettings::default());
    let prediction = process.unwrap().predict(&inputs).unwrap();
    assert_abs_diff_eq!(prediction.mean, targets, epsilon = 1e-2);
    assert!(prediction.variance.iter().all(|variance| (0.0..1e-2).contains(variance)));

    inputs[(17, 2)] = f64::NAN;
    let message = Data::new(inputs, targets).unwrap_err().to_string();
    assert_eq!(message, "row 17 of the inputs is not finite: column 2 is NaN");
}

#[test]
fn p05_covariance_times_slope_is_the_cross_covariance() {
    const SAMPLES: usize = 50_000;
    let (process, sines) = (unfitted(smooth_data(15), None), Sines::of_angles(2, &[1]).unwrap());
    let controller = linear_controller(dmatrix![0.5, -0.9], 2.0);
    for root in [dmatrix![0.6, 0.0; 0.3, 0.5], dmatrix![0.6, 0.0; -0.4, 0.0], DMatrix::zeros(2, 2)] {
        let input = Gaussian { mean: dvector![0.3, -0.5], covariance: &root * root.transpose() };
        let offsets = normal(SAMPLES, 2, 1) * root.transpose();
        let x = offsets.map_with_location(|_, column, offset| input.mean[column] + offset);
        let check = |moments: &Moments, outputs: DMatrix<f64>| {
            let sampled = offsets.tr_mul(&outputs) / SAMPLES as f64;
            assert_abs_diff_eq!(&input.covariance * &moments.slope, sampled, epsilon = 0.015);
            assert_abs_diff_eq!(moments.mean, outputs.row_mean_tr(), epsilon = 0.015);
        };
        check(
            process.posterior().propagate(&input).unwrap().moments(),
            process.posterior().mean(&x).unwrap(),
        );
        let waves = DMatrix::from_fn(SAMPLES, 2, |row, wave| [f64::sin, f64::cos][wave](x[(row, 1)]));
        check(&sines.moments(&input).unwrap(), waves);
        let actions =
            DMatrix::from_fn(SAMPLES, 1, |row, _| controller.act(&[x[(row, 0)], x[(row, 1)]]).unwrap()[0]);
        check(controller.propagate(&input).unwrap().moments(), actions);
    }
}

#[test]
fn p06_a_certain_input_gives_the_point_prediction_without_noise() {
    for inducing_inputs in [None, Some(normal(7, 2, 1))] {
        let process = unfitted(smooth_data(20), inducing_inputs);
        let prediction = process.predict(&dmatrix![0.4, -0.2]).unwrap();
        let propagation = process.posterior().propagate(&Gaussian::isotropic(&[0.4, -0.2], 0.0)).unwrap();
        let Moments { mean, covariance, .. } = propagation.moments();
        assert_abs_diff_eq!(mean, &prediction.mean.row_sum_tr(), epsilon = 1e-11);
        assert_abs_diff_eq!(
            covariance,
            &DMatrix::from_diagonal(&prediction.variance.row_sum_tr()),
            epsilon = 1e-11
        );
    }
}

#[test]
fn p07_memory_is_flat_and_a_sparse_model_costs_the_same_at_any_size() {
    let mut policy = policy("pendulum_rbf_initial");
    policy.problem.horizon = 3;
    let usage = |policy: &Policy, evaluations| {
        allocation_counter::measure(|| {
            (0..evaluations).for_each(|_| drop(value_and_gradient(policy, &policy.controller)))
        })
    };
    usage(&policy, 1);
    let (once, often) = (usage(&policy, 1), usage(&policy, 1000));
    assert!(once.bytes_max > 0);
    assert_eq!((often.bytes_current, often.bytes_max), (0, once.bytes_max));

    // Every pass over the centres allocates its result, so equal allocations mean equal work.
    let [small, large] = [50, 5000].map(|points| {
        policy.model =
            unfitted(Data::new(normal(points, 4, 0), normal(points, 2, 1)).unwrap(), Some(normal(20, 4, 2)));
        usage(&policy, 1);
        usage(&policy, 1).bytes_total
    });
    assert_eq!(small, large);
}

#[test]
fn p08_a_very_uncertain_angle_is_uniform_on_the_circle() {
    let (sines, input) = (Sines::of_angles(1, &[0]).unwrap(), Gaussian::isotropic(&[0.7], 100.0));
    let moments = sines.moments(&input).unwrap();
    assert_abs_diff_eq!(moments.mean, dvector![0.0, 0.0]);
    assert_abs_diff_eq!(moments.covariance, dmatrix![0.5, 0.0; 0.0, 0.5]);
    assert_abs_diff_eq!(sines.backward(&input, &moments).unwrap().covariance[0], 0.0);
}

#[test]
fn p09_a_seed_reproduces_bit_for_bit_across_threads_and_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.json");
    let run = |seed, threads, resume: bool| {
        // Round 2 is large enough to use several threads, and rounds 3 and 4 are sparse.
        let mut settings =
            Settings { line_searches: 2, max_exact_points: 80, compression: 0.01, ..Settings::default() };
        (settings.sparse.inducing_points, settings.sparse.line_searches) = (50, 3);
        let mut pilco = Pilco::new(policy("cartpole_linear").problem, settings, seed).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for _ in 0..5 {
            pool.install(|| pilco.round(&mut Simulation::new(CartPole::default())).map(drop)).unwrap();
            pilco.save(&file).unwrap();
            if resume {
                pilco = Pilco::load(&file).unwrap();
            }
        }
        assert!(pilco.model().unwrap().inducing_inputs().is_some());
        (pilco.returns(), std::fs::read(&file).unwrap())
    };
    let reference = run(0, 1, false);
    assert!(reference == run(0, 2, true) && reference == run(0, 7, false));
    assert_ne!(reference.0, run(1, 1, false).0);
}

#[test]
fn p10_a_flat_cost_ends_the_search_cleanly() {
    let mut policy = policy("pendulum_rbf_initial");
    policy.problem.cost.weight = DMatrix::identity(4, 4);
    policy.problem.cost.target[0] = 1e4;
    assert_eq!(value_and_gradient(&policy, &policy.controller).1.norm(), 0.0);
    let plan = Planner::new(&policy.problem, policy.model.posterior())
        .unwrap()
        .optimise(&policy.controller, &Settings::default(), &mut Seed(0).rng())
        .unwrap();
    assert_eq!(
        (plan.controller, plan.forecast.total_cost),
        (policy.controller, policy.problem.horizon as f64)
    );
}

#[test]
fn p11_gradients_match_differences_and_a_failed_search_keeps_its_best_point() {
    for name in ["pendulum_linear", "pendulum_rbf_initial", "cartpole_linear", "cartpole_rbf_initial"] {
        let policy = policy(name);
        let (values, (_, gradient)) =
            (policy.controller.parameters().flatten(), value_and_gradient(&policy, &policy.controller));
        for seed in 0..3 {
            let step = normal(values.len(), 1, seed).column(0).normalize() * 1e-4;
            let at = |values| value_and_gradient(&policy, &policy.controller.with_values(&values).unwrap()).0;
            let difference = (at(&values + &step) - at(&values - &step)) / 2.0;
            assert_abs_diff_eq!(
                difference,
                gradient.dot(&step),
                epsilon = 1e-4 * gradient.norm() * step.norm()
            );
        }
    }

    // The slope of |x − π| never flattens, so every line search fails.
    let (mut lowest, mut evaluations) = (f64::INFINITY, 0);
    let minimum = Optimiser::rugged(100).minimise(dvector![0.0], |x| {
        let offset = x[0] - std::f64::consts::PI;
        (lowest, evaluations) = (lowest.min(offset.abs()), evaluations + 1);
        Some((offset.abs(), dvector![offset.signum()]))
    });
    assert!(
        minimum.unwrap().value == lowest && lowest < 1e-3 && evaluations <= 61,
        "{lowest} in {evaluations}"
    );
}

#[test]
fn p12_new_targets_at_the_same_inputs_change_the_prediction() {
    let mut pilco = Pilco::new(car_problem(), Settings::default(), 0).unwrap();
    pilco.run_episode(&mut car(1.0)).unwrap();
    let data = pilco.data().unwrap();
    let [before, after] = [1.0, -1.0].map(|sign| {
        let data = Data::new(data.inputs().clone(), data.targets() * sign).unwrap();
        pilco.fit_model(data.clone(), None).unwrap().posterior().mean(data.inputs()).unwrap()
    });
    assert!(before.amax() > 0.02);
    assert_abs_diff_eq!(before, -after, epsilon = 1e-4);
}

#[test]
fn p13_covariances_stay_valid_and_far_inputs_give_the_prior() {
    let kinds = ["linear", "rbf_initial", "rbf_trained", "fitc"];
    let names = ["pendulum", "cartpole"].map(|system| kinds.map(|kind| format!("{system}_{kind}"))).concat();
    for name in names.into_iter().chain(["cartpole_bench_rbf10".into(), "cartpole_bench_rbf50".into()]) {
        let Policy { problem, model, controller } = policy(&name);
        for state in Planner::new(&problem, model.posterior()).unwrap().forecast(&controller).unwrap().states
        {
            assert_eq!(state.covariance, state.covariance.transpose());
            assert!(state.covariance.symmetric_eigenvalues().min() >= -1e-9, "{name}");
        }

        let longest =
            model.hyperparameters().iter().map(|one| one.log_length_scales.max().exp()).fold(0.0, f64::max);
        let far = Gaussian::isotropic(&vec![1e3 * longest; model.posterior().inputs()], 0.1);
        let moments = model.posterior().propagate(&far).unwrap().moments().clone();
        let prior: Vec<f64> = model.hyperparameters().iter().map(Hyperparameters::signal_variance).collect();
        assert_relative_eq!(moments.covariance, DMatrix::from_diagonal(&prior.into()));
        assert_abs_diff_eq!(moments.mean.amax().max(moments.slope.amax()), 0.0);
    }
}

#[test]
fn p14_squashing_a_huge_variance_does_not_overflow() {
    let controller = linear_controller(dmatrix![1.0], 3.0);
    let action = controller.propagate(&Gaussian::isotropic(&[0.4], 100.0)).unwrap();
    assert_abs_diff_eq!(action.moments().mean[0], 0.0);
    assert_relative_eq!(action.moments().covariance[0], 41.0 / 64.0 * 9.0);
    assert_abs_diff_eq!(action.backward(action.moments()).unwrap().1.flatten().norm(), 0.0);
}
