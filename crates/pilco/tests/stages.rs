//! Using the stages of a round one by one, saving their results, and getting them wrong.

#[expect(dead_code, reason = "the oracle test reads other kinds of case too")]
#[path = "support/case.rs"]
mod case;
#[path = "support/problems.rs"]
mod problems;

use approx::assert_abs_diff_eq;
use metarl_core::Seed;
use metarl_envs_control::{CartPole, Simulation};
use metarl_pilco::gaussian_process::{Data, FitSettings, GaussianProcess};
use metarl_pilco::{
    Controller, ControllerKind, Episode, Gaussian, Parameters, Pilco, Planner, Problem, Result, Settings,
};
use problems::{car, car_problem, policy};

/// A mountain-car run after its random episode.
fn started(line_searches: usize) -> Pilco {
    let settings = Settings { line_searches, basis_functions: 5, ..Settings::default() };
    let mut pilco = Pilco::new(car_problem(), settings, 0).unwrap();
    pilco.round(&mut car(1.0)).unwrap();
    pilco
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "`{message}` does not mention `{cause}`");
}

#[test]
fn recorded_episodes_teach_as_much_as_an_environment() {
    let mut simulated = started(5);
    let mut by_hand = Pilco::new(simulated.problem().clone(), simulated.settings().clone(), 0).unwrap();
    let Episode { observations, actions, .. } = simulated.trials()[0].episode.clone();
    by_hand.add_episode(Episode { observations, actions, rewards: vec![] }).unwrap();
    assert_eq!(by_hand.improve().unwrap(), simulated.improve().unwrap());
}

#[test]
fn a_trial_lies_beside_its_forecast() {
    let (mut pilco, mut car) = (started(5), car(1.0));
    let plan = pilco.improve().unwrap();
    assert_eq!(pilco.run_episode(&mut car).unwrap().forecast, Some(plan.forecast));

    let returns = pilco.returns();
    assert!(pilco.trials()[0].forecast.is_none());
    assert_eq!((pilco.total_reward(), pilco.performance()), (returns[1], returns[0].midpoint(returns[1])));
}

#[test]
fn the_band_of_a_well_informed_model_holds_the_real_trajectories() {
    let (mut pilco, mut car) = (started(0), car(1.0));
    for _ in 0..4 {
        pilco.run_episode(&mut car).unwrap();
    }
    let band = pilco.improve().unwrap().forecast.band(0);
    let mut inside = 0;
    for _ in 0..100 {
        let after_each_step = &pilco.run_episode(&mut car).unwrap().episode.observations[1..];
        inside += band
            .iter()
            .zip(after_each_step)
            .filter(|([low, _, high], seen)| (*low..*high).contains(&seen[0]))
            .count();
    }
    // About 95% of 4000: a little less for the observation noise, or more for the model's own doubt.
    assert!((3400..3990).contains(&inside), "{inside} of 4000 observations lie in the band");
}

#[test]
fn the_best_of_several_starts_is_kept() {
    let (mut idle, mut trained) = (started(0), started(20));
    let (untrained, good) = (idle.improve().unwrap(), trained.improve().unwrap());
    assert!(good.forecast.total_cost < untrained.forecast.total_cost - 1.0);
    let starts = [good.controller.clone(), untrained.controller];
    assert_eq!(idle.improve_on(trained.model().unwrap().posterior(), &starts).unwrap(), good);
}

#[test]
fn a_stalled_search_gives_way_to_random_controllers() {
    let mut pilco = started(0);
    let controller = pilco.improve().unwrap().controller;
    // With no weight on any basis function, and all of them far away, no parameter has any effect.
    let Parameters::RadialBasis(mut network) = controller.parameters().clone() else {
        panic!("not a network")
    };
    network.centres.add_scalar_mut(1e3);
    network.targets.fill(0.0);
    let stuck = Controller::new(controller.interface().clone(), Parameters::RadialBasis(network)).unwrap();
    let planner = Planner::new(pilco.problem(), pilco.model().unwrap().posterior()).unwrap();
    let [never, usual] = [0.0, Settings::default().stall_threshold].map(|stall_threshold| {
        let settings = Settings { stall_threshold, line_searches: 20, ..pilco.settings().clone() };
        planner.optimise(&stuck, &settings, &mut Seed(0).rng()).unwrap().forecast.total_cost
    });
    assert!(usual < never - 1.0, "{usual} against {never}");
}

#[test]
fn a_given_budget_takes_the_place_of_the_settings() {
    let mut trained = started(20);
    let good = trained.improve().unwrap();
    assert_eq!(started(0).improve_within(trained.model().unwrap().posterior(), 20).unwrap(), good);
}

#[test]
fn the_approximate_planning_model_forecasts_a_swing_up_as_the_exact_one_does() {
    let case::Policy { problem, model, controller } = policy("cartpole_bench_rbf10");
    let fast = Settings { compression: 0.5, linear_correlations: true, ..Settings::default() };
    let [exact, approximate] = [Settings::default(), fast].map(|settings| {
        let model = settings.planning_model(model.posterior()).unwrap();
        (model.centres(), Planner::new(&problem, &model).unwrap().forecast(&controller).unwrap().total_cost)
    });
    assert_eq!(exact.0, model.posterior().centres());
    assert!(
        2 * approximate.0 < exact.0 && (approximate.1 - exact.1).abs() < 1.0,
        "{approximate:?} for {exact:?}"
    );
}

#[test]
fn the_gradient_through_a_model_with_a_prior_mean_matches_differences() {
    let mut source = started(0);
    let controller = source.improve().unwrap().controller;
    let prior = source.model().unwrap().posterior().without_variance();

    let mut target = Pilco::new(source.problem().clone(), Settings::default(), 1).unwrap();
    target.run_episode(&mut car(1.5)).unwrap();
    let data = target.data().unwrap();
    let residuals =
        Data::new(data.inputs().clone(), data.targets() - prior.mean(data.inputs()).unwrap()).unwrap();
    let model =
        prior.plus(GaussianProcess::fit(residuals, &FitSettings::default()).unwrap().posterior()).unwrap();

    let planner = Planner::new(target.problem(), &model).unwrap();
    let (values, (_, gradient)) =
        (controller.parameters().flatten(), planner.forecast_with_gradient(&controller).unwrap());
    let at = |step: f64| {
        planner.forecast(&controller.with_values(&(&values + gradient.normalize() * step)).unwrap()).unwrap()
    };
    assert_abs_diff_eq!(
        (at(1e-4).total_cost - at(-1e-4).total_cost) / 2e-4 / gradient.norm(),
        1.0,
        epsilon = 1e-3
    );
}

#[test]
fn a_controller_saves_alone_and_acts_as_it_was_planned_to() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("controller.json");
    let two_actions = Problem { max_action: vec![1.0, 2.0], ..car_problem() };
    let cases = [
        (policy("cartpole_linear").problem, ControllerKind::RadialBasis),
        (two_actions, ControllerKind::Linear),
    ];
    for (problem, controller) in cases {
        let settings = Settings { controller, ..Settings::default() };
        let controller = Controller::random(&problem, &settings, &mut Seed(0).rng()).unwrap();
        controller.save(&file).unwrap();
        let observation = Vec::from_iter((0..problem.state_size()).map(|index| 0.1 * index as f64 - 0.3));
        let action = Controller::load(&file).unwrap().act(&observation).unwrap();
        assert_eq!(action, controller.act(&observation).unwrap());

        let sines =
            problem.angles.iter().flat_map(|&angle| [observation[angle].sin(), observation[angle].cos()]);
        let augmented = Vec::from_iter(observation.iter().copied().chain(sines));
        let input = Gaussian::isotropic(
            &Vec::from_iter(problem.policy_inputs.iter().map(|&index| augmented[index])),
            0.0,
        );
        assert_abs_diff_eq!(
            controller.propagate(&input).unwrap().moments().mean,
            action.into(),
            epsilon = 2e-5
        );
    }

    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, text.replace("\"version\":1", "\"version\":2")).unwrap();
    assert_fails(Controller::load(&file), "saved in format 2");
    std::fs::write(&file, text.replace("\"state_size\":2", "\"state_size\":1")).unwrap();
    assert_fails(Controller::load(&file), "`policy_inputs` must be distinct indices below 1");
    assert_fails(Pilco::load(&file), "controller.json");
    assert_fails(Pilco::load(folder.path().join("absent.json")), "cannot access");
}

#[test]
fn a_bad_problem_or_setting_is_refused_by_name() {
    let refused = |spoil: fn(&mut Problem, &mut Settings), cause| {
        let (mut problem, mut settings) = (policy("cartpole_linear").problem, Settings::default());
        spoil(&mut problem, &mut settings);
        assert_fails(Pilco::new(problem, settings, 0), cause);
    };
    refused(|problem, _| problem.horizon = usize::MAX, "`horizon` must be between 1 and 10000");
    refused(|problem, _| problem.discount = f64::NAN, "`discount`");
    refused(|problem, _| problem.angles = vec![4], "`angles`");
    refused(|problem, _| problem.angles.clear(), "`policy_inputs`");
    refused(|problem, _| problem.model_inputs.push(0), "`model_inputs`");
    refused(|problem, _| problem.max_action[0] = 0.0, "`max_action`");
    refused(|problem, _| problem.start.covariance[0] = -1.0, "`start.covariance`");
    refused(|problem, _| problem.cost.weight[(0, 1)] = 9.0, "`cost.weight`");
    refused(|problem, _| problem.cost.widths.clear(), "`cost.widths`");
    refused(|problem, _| problem.cost.target = vec![0.0; 4].into(), "target is 4×1, but must be 6×1");
    refused(|_, settings| settings.basis_functions = 1 << 40, "`basis_functions`");
    refused(|_, settings| settings.compression = f64::NAN, "`compression`");
    refused(|_, settings| settings.sparse.inducing_points = 0, "`inducing_points`");
    assert!(serde_json::from_str::<Settings>(r#"{"fit": {"restart": 1}}"#).is_err());
}

#[test]
fn bad_data_is_refused_with_its_row_or_its_shapes() {
    let mut pilco = Pilco::new(policy("pendulum_linear").problem, Settings::default(), 0).unwrap();
    assert_fails(pilco.improve(), "no transition");
    let mut episode = Episode::starting_at(&[0.0, 0.0]);
    assert_fails(pilco.add_episode(episode.clone()), "no steps");
    episode.push(&[0.0, 1.0], &[0.0, 0.0]);
    assert_fails(pilco.add_episode(episode.clone()), "needs 1 finite values in row 0 of its actions");
    episode.push(&[0.0], &[0.0, f64::NAN]);
    assert_fails(pilco.add_episode(episode.clone()), "row 2 of its observations");
    episode.observations.pop();
    assert_fails(pilco.add_episode(episode), "2 actions need 3 observations");
    let mut cart_pole = Simulation::new(CartPole::default());
    assert_fails(pilco.round(&mut cart_pole), "has 4 observed values and 1 actions, but the problem needs 2");

    let mut car = started(0);
    let controller = car.improve().unwrap().controller;
    assert_fails(controller.act(&[0.0]), "observation is 1×1, but must be 2×1");
    assert_fails(pilco.set_controller(controller), "the controller has");
    assert_fails(pilco.improve_on(car.model().unwrap().posterior(), &[]), "3 inputs and 2 outputs");
    assert!(pilco.trials().is_empty());
}

#[test]
fn fits_from_round_to_round_end_no_worse_than_a_fresh_one() {
    // With warm starts alone, this run's first fit drops the position's effect on its own change for good.
    let settings = Settings { line_searches: 0, ..Settings::default() };
    let mut pilco = Pilco::new(car_problem(), settings, 1).unwrap();
    let mut learn = |environment: &mut Simulation<_>| {
        pilco.run_episode(environment).unwrap();
        pilco.fit_model(pilco.data().unwrap(), None).unwrap().clone()
    };
    let warm = (0..6).map(|_| learn(&mut car(1.5))).last().unwrap();
    let fresh = GaussianProcess::fit(warm.data().clone(), &FitSettings::default()).unwrap();
    let noises = [&warm, &fresh].map(|model| model.hyperparameters()[0].noise_variance().sqrt());
    assert!(noises[0] < 0.01 && noises[0] < 1.1 * noises[1], "{noises:?}");
}

#[test]
fn a_network_has_variants_that_differ_and_a_linear_controller_has_none() {
    let (problem, mut rng) = (car_problem(), Seed(0).rng());
    let [network, linear] = [ControllerKind::RadialBasis, ControllerKind::Linear].map(|controller| {
        Controller::random(&problem, &Settings { controller, ..Settings::default() }, &mut rng).unwrap()
    });
    let mut vary = |controller: &Controller| controller.varied(&problem, &mut rng).unwrap();
    assert_ne!(vary(&network).unwrap(), vary(&network).unwrap());
    assert_eq!(vary(&linear), None);
}
