//! Each strategy does what sets it apart from the others.

use approx::assert_abs_diff_eq;
use metarl_core::statistics::mean;
use metarl_envs_control::System;
use metarl_transfer::pilco::gaussian_process::{Data, FitSettings, GaussianProcess, SparseSettings};
use metarl_transfer::pilco::nalgebra::{dmatrix, dvector};
use metarl_transfer::pilco::{
    ControllerKind, Cost, Episode, Gaussian, Pilco, Plan, Planner, Problem, Settings,
};
use metarl_transfer::strategies::{Auto, Qtl, TupleTransfer};
use metarl_transfer::{Filter, Result, Source, Sources, Strategy, Transfer};

use crate::assert_fails;
use crate::slider::*;

#[test]
fn qtl_that_forgets_at_once_is_plain_pilco_bit_for_bit() {
    // The last of the three fits is sparse.
    let sparse = SparseSettings { inducing_points: 10, line_searches: 5, ..SparseSettings::default() };
    let settings = Settings { max_exact_points: 2 * HORIZON, sparse, ..settings() };
    let mut plain = Pilco::new(problem(), settings, 0).unwrap();
    let mut transfers = ["none", "qtl:0", "qtl:0.01"]
        .map(|name| Transfer::new(plain.clone(), USUAL.source(), method(name)).unwrap());
    for _ in 0..4 {
        plain.round(&mut DRIFTING.environment()).unwrap();
        for transfer in &mut transfers {
            transfer.round(&mut DRIFTING.environment()).unwrap();
        }
    }
    assert!(plain.model().unwrap().inducing_inputs().is_some());
    assert_eq!(transfers.map(|transfer| saved(transfer.run()) == saved(&plain)), [true, true, false]);
}

#[test]
fn qtl_that_never_forgets_plans_with_the_hyperparameters_of_the_source() {
    let source = USUAL.source();
    let mut transfer = DRIFTING.transfer(source.clone(), Qtl::forgetting(1.0).unwrap(), 2);
    let (plan, run) = (transfer.improve().unwrap(), transfer.run());
    let frozen =
        GaussianProcess::new(run.data().unwrap(), source.model().hyperparameters().into(), None).unwrap();
    let planner = Planner::new(run.problem(), frozen.posterior()).unwrap();
    assert_eq!(planner.forecast(&plan.controller).unwrap(), plan.forecast);
}

#[test]
fn bayesian_qtl_weighs_each_fit_by_its_transitions() {
    let source = USUAL.source();
    let signal = |model: &GaussianProcess| model.hyperparameters()[0].log_signal_std;
    let mut transfer = DRIFTING.transfer(source.clone(), Qtl::bayesian(), 2);
    let first = signal(transfer.run().model().unwrap());
    transfer.improve().unwrap();
    let second = signal(transfer.run().model().unwrap());
    let expected = (5.0 * signal(source.model()) + first + 2.0 * second) / 8.0;
    assert_abs_diff_eq!(
        transfer.strategy().hyperparameters().unwrap()[0].log_signal_std,
        expected,
        epsilon = 1e-12
    );
}

#[test]
fn hyperparameter_transfer_starts_the_first_fit_at_the_source() {
    let source = USUAL.source();
    let transfer = DRIFTING.transfer(source.clone(), method("hyperparameters"), 2);
    let start = source.model().hyperparameters();
    let expected = GaussianProcess::fit_from(DRIFTING.sample(), start, &FitSettings::default()).unwrap();
    assert_eq!(transfer.run().model().unwrap().hyperparameters(), expected.hyperparameters());
    assert_ne!(DRIFTING.learn(0, 2).model().unwrap().hyperparameters(), expected.hyperparameters());
}

#[test]
fn a_borrowed_controller_acts_well_in_the_first_episode() {
    let first_return = |name| USUAL.transfer(USUAL.source(), method(name), 1).run().returns()[0];
    assert!(first_return("policy") > 10.0 && first_return("auto") > 10.0 && first_return("none") < 6.0);

    let without_controller = Source::new(&USUAL.learn(0, 1)).unwrap();
    assert_fails(Transfer::new(fresh(0), without_controller, method("policy")), "no source has a controller");
}

#[test]
fn policy_transfer_goes_on_with_the_source_that_complies() {
    let (sources, problem) = (sources(&[REVERSED, USUAL]), problem());
    let idle = Pilco::new(problem.clone(), Settings { line_searches: 0, ..settings() }, 0).unwrap();
    let mut transfer = Transfer::new(idle, sources.clone(), method("policy")).unwrap();
    for source in sources.iter() {
        transfer.round(&mut USUAL.environment()).unwrap();
        assert_eq!(transfer.run().controller(), source.controller_for(&problem));
    }
}

/// The mean distance from the true dynamics of `target`, over the rows after the first episode's.
fn borrowed_error(data: &Data, target: Slider) -> f64 {
    mean((HORIZON..data.points()).map(|row| {
        let [change] = target.derivative([data.inputs()[(row, 0)]], &[data.inputs()[(row, 1)]]);
        (data.targets()[row] - change).abs()
    }))
}

#[test]
fn synthesis_recovers_a_known_shift_in_the_dynamics() {
    let (run, sources) = (DRIFTING.learn(0, 1), sources(&[USUAL]));
    for &filter in Filter::ALL {
        let [raw, synthetic] = [false, true].map(|synthesis| {
            let data = TupleTransfer { filter, synthesis, total: None }.data(&run, &sources).unwrap();
            borrowed_error(&data, DRIFTING)
        });
        assert_abs_diff_eq!(raw, DRIFTING.drift, epsilon = 0.002);
        assert!(synthetic < 0.1 * DRIFTING.drift, "{filter}: {synthetic}");
    }
}

#[test]
fn borrowed_tuples_give_way_to_real_ones_at_a_fixed_total() {
    let total = SOURCE_EPISODES * HORIZON;
    for name in ["simple", "lazaric", "simple+sst", "lazaric+sst", "all", "all+sst"] {
        let mut transfer = DRIFTING.transfer(USUAL.source(), method(name), 1);
        for _ in 0..=SOURCE_EPISODES {
            let real = transfer.run().data().unwrap();
            transfer.round(&mut DRIFTING.environment()).unwrap();
            let used = transfer.run().model().unwrap().data();
            let expected =
                if name.starts_with("all") { total + real.points() } else { total.max(real.points()) };
            assert_eq!(used.points(), expected, "{name}");
            assert_eq!(used.inputs().rows(0, real.points()), *real.inputs());
            assert_eq!(used.targets().rows(0, real.points()), *real.targets());
        }
    }
}

#[test]
fn with_no_room_to_borrow_a_round_is_plain_pilco() {
    let strategy = TupleTransfer { filter: Filter::Lazaric, synthesis: true, total: Some(HORIZON) };
    assert_eq!(saved(DRIFTING.transfer(USUAL.source(), strategy, 3).run()), saved(&DRIFTING.learn(0, 3)));
}

#[test]
fn each_filter_ranks_by_its_own_rule() {
    let run_of =
        |steps: &[[f64; 2]]| recorded(steps.iter().map(|&[position, change]| [position, 0.0, change]));
    // Near and in conflict, near and in agreement, far and in conflict, and the same again.
    let source = Source::new(&run_of(&[[0.2, 1.0], [0.1, 0.0], [5.0, 1.0], [5.0, 1.0]])).unwrap();
    let target = run_of(&[[0.0, 0.0]]).data().unwrap();
    let select = |filter: Filter| filter.select(&source, &target, 3).unwrap();
    assert_eq!(select(Filter::Simple), [2, 3, 0]);
    assert_eq!(select(Filter::Lazaric), [1, 2, 3]);
    assert_eq!(select(Filter::All), [0, 1, 2, 3]);
}

#[test]
fn sources_share_the_budget_by_their_weights() {
    let (run, sources) = (USUAL.learn(0, 1), sources(&[REVERSED, USUAL]));
    let data =
        TupleTransfer { filter: Filter::Simple, synthesis: false, total: None }.data(&run, &sources).unwrap();
    let budget = (SOURCE_EPISODES - 1) * HORIZON;
    for (source, weight) in sources.iter().zip(sources.weights(&run.data().unwrap()).unwrap()) {
        let lent =
            source.data().targets().iter().filter(|&&own| data.targets().iter().any(|&used| used == own));
        assert_abs_diff_eq!(lent.count() as f64, weight * budget as f64, epsilon = 0.5);
    }
    assert_eq!(data.points(), HORIZON + budget);
}

#[test]
fn auto_knows_the_target_where_only_the_source_has_been() {
    // The random episode stays away from the goal, so only the source has seen the ripples on the way there.
    let survey = (0..60).map(f64::from).map(|index| {
        let (position, action) = (index / 24.0 - 0.5, (index * index).cos());
        [position, action, USUAL.derivative([position], &[action])[0]]
    });
    let source = Source::new(&recorded(survey)).unwrap();
    let [auto, plain] = ["auto", "none"].map(|name| {
        let transfer = Slider { drift: 0.02, ..USUAL }.transfer(source.clone(), method(name), 2);
        let trial = &transfer.run().trials()[1];
        let seen = trial.episode.observations[1..].iter().map(|observation| observation[0]);
        Vec::from_iter(trial.forecast.as_ref().unwrap().band(0).into_iter().zip(seen))
    });
    // The band is that of the true state, and so leaves out the observation noise.
    let noise = 2.0 * DRIFTING.protocol().noise_std[0];
    assert!(auto.iter().all(|([low, _, high], seen)| (low - noise..high + noise).contains(seen)), "{auto:?}");
    let [auto, plain] =
        [auto, plain].map(|steps| mean(steps.iter().map(|([_, expected, _], seen)| (expected - seen).abs())));
    assert!(plain > 3.0 * auto, "forecast errors of {auto} and {plain}");
}

#[test]
fn auto_is_sure_where_the_source_has_been_and_elsewhere_keeps_a_share_of_its_doubt() {
    let survey = |from: f64, drift: f64| {
        recorded((0..30).map(f64::from).map(move |index| {
            let (position, action) = (from + index / 30.0, (index * index).cos());
            [position, action, USUAL.derivative([position], &[action])[0] + drift]
        }))
    };
    let source = Source::new(&survey(0.0, 0.0)).unwrap();
    let first_step_variance = |start: f64| {
        let problem = Problem { start: Gaussian::isotropic(&[start], 0.0), ..problem() };
        let mut run = Pilco::new(problem, Settings { line_searches: 0, ..settings() }, 0).unwrap();
        let (mut episode, mut position) = (Episode::starting_at(&[0.5]), 0.5);
        for action in (0..HORIZON).map(|step| (2.0 * step as f64).cos() - 0.3) {
            position += DRIFTING.derivative([position], &[action])[0];
            episode.push(&[action], &[position]);
        }
        run.add_episode(episode).unwrap();
        let mut transfer = Transfer::new(run, source.clone(), Auto::default()).unwrap();
        let variance = transfer.improve().unwrap().forecast.states[0].covariance[0];
        assert_eq!(transfer.strategy().trusted_source(), Some(0));
        variance
    };
    let doubt = source.model().predict(&dmatrix![3.0, 0.0]).unwrap().variance[0];
    assert!(first_step_variance(0.5) < 0.01 * doubt);
    // The target has had 12 steps, and the source 30.
    assert_abs_diff_eq!(first_step_variance(3.0) / doubt, 0.4, epsilon = 0.05);
}

#[test]
fn auto_drops_a_source_that_the_target_contradicts() {
    // No scale or gain puts ripples into a smooth source.
    let mut transfer = USUAL.transfer(SMOOTH.source(), Auto::default(), 4);
    let (plan, run) = (transfer.improve().unwrap(), transfer.run());
    assert_eq!(transfer.strategy().trusted_source(), None);
    let plain = Planner::new(run.problem(), run.model().unwrap().posterior()).unwrap();
    assert_eq!(plain.forecast(&plan.controller).unwrap(), plan.forecast);
    assert!(transfer.run_episode(&mut USUAL.environment()).unwrap().episode.total_reward() > 10.0);
}

#[test]
fn auto_recovers_from_a_source_that_pushes_the_wrong_way() {
    let returns = SMOOTH.transfer(REVERSED.source(), Auto::default(), 3).run().returns();
    assert!(returns[0] < 1.0 && returns[2] > 10.0, "{returns:?}");
}

#[test]
fn auto_keeps_near_the_sources_data_after_an_episode_that_was_cut_short() {
    // The second variable follows the action. It has stayed small on the source, and the cost ignores it.
    let problem = Problem {
        start: Gaussian::isotropic(&[1.0, 0.0], 0.01),
        model_inputs: vec![0, 1],
        cost: Cost { target: dvector![0.0, 0.0], weight: dmatrix![0.05, 0.0; 0.0, 0.0], ..problem().cost },
        ..problem()
    };
    let record = |steps: usize, gain: f64| {
        let (mut episode, mut position) = (Episode::starting_at(&[1.0, 0.0]), 1.0);
        for action in (0..steps).map(|step| 0.03 * ((step * step) as f64).cos()) {
            position += 3.0 * action;
            episode.push(&[action], &[position, gain * action]);
        }
        let mut run = Pilco::new(problem.clone(), settings(), 0).unwrap();
        run.add_episode(episode).unwrap();
        run
    };
    let mut learned = record(60, 1.0);
    learned.improve().unwrap();
    let source = Source::new(&learned).unwrap();
    let [after_a_crash, otherwise] = [HORIZON - 1, HORIZON].map(|steps| {
        let mut transfer = Transfer::new(record(steps, 10.0), source.clone(), Auto::default()).unwrap();
        transfer.improve().unwrap().controller.act(&[1.0, 0.0]).unwrap()[0]
    });
    assert!(otherwise < 1.5 * after_a_crash && after_a_crash < 0.0, "{after_a_crash} and {otherwise}");
}

#[test]
fn auto_tries_variants_of_a_network_in_the_first_four_rounds() {
    // Without line searches, only a variant can beat the source's untrained controller.
    let idle = Settings { controller: ControllerKind::RadialBasis, line_searches: 0, ..settings() };
    let with_random_episodes = |episodes: usize| {
        let mut run = Pilco::new(problem(), idle.clone(), 0).unwrap();
        for _ in 0..episodes {
            run.run_episode(&mut SMOOTH.environment()).unwrap();
        }
        run
    };
    let mut learned = with_random_episodes(8);
    let borrowed = learned.improve().unwrap().controller;
    let source = Source::new(&learned).unwrap();
    let keeps_the_borrowed = [4, 5].map(|episodes| {
        let mut transfer =
            Transfer::new(with_random_episodes(episodes), source.clone(), Auto::default()).unwrap();
        transfer.improve().unwrap().controller == borrowed
    });
    assert_eq!(keeps_the_borrowed, [false, true]);
}

#[test]
fn a_misleading_source_beside_a_good_one_costs_auto_nothing() {
    let alone = DRIFTING.transfer(USUAL.source(), Auto::default(), 4).run().total_reward();
    for (systems, good) in [([USUAL, REVERSED], 0), ([REVERSED, USUAL], 1)] {
        let transfer = DRIFTING.transfer(sources(&systems), Auto::default(), 4);
        assert_eq!(transfer.strategy().trusted_source(), Some(good));
        assert_abs_diff_eq!(transfer.run().total_reward(), alone, epsilon = 0.02 * alone);
    }
}

#[test]
fn a_strategy_of_ones_own_runs_through_dyn() {
    struct Faithful;
    impl Strategy for Faithful {
        fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
            Ok(run.improve_on(sources[0].model().posterior(), &[])?)
        }
    }
    let [right, wrong] = [USUAL, REVERSED].map(|system| {
        USUAL.transfer(system.source(), Box::new(Faithful) as Box<dyn Strategy>, 2).run().total_reward()
    });
    assert!(right > 10.0 && wrong < 1.0, "{right} and {wrong}");
}
