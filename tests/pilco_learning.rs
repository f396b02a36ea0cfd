//! PILCO learns the named domains. The long runs need `cargo test --release -- --ignored --nocapture`.
#![expect(clippy::print_stdout, reason = "the long runs report what they measured")]

use std::time::Instant;

use approx::assert_abs_diff_eq;
use cpu_time::ProcessTime;
use metarl::Domain;
use metarl::core::{Environment, Seed};
use metarl::envs_control::{CartPole, MountainCar, Pendulum, Rotorcraft, Simulation, System};
use metarl::pilco::{Gaussian, Pilco, Settings};

#[test]
fn each_domain_plans_with_the_cost_that_its_environment_pays() {
    fn check<S: System>(domain: Domain, system: S) {
        let (problem, mut environment) = (domain.problem(), Simulation::new(system));
        assert!(Pilco::new(problem.clone(), domain.settings(), 0).is_ok() && domain.rounds() >= 8);
        let mut observation = vec![0.0; problem.state_size()];
        environment.reset(&mut Seed(0).rng(), &mut observation).unwrap();
        for _ in 0..10 {
            let reward =
                environment.step(&vec![0.6; problem.max_action.len()], &mut observation).unwrap().reward;
            let state = Gaussian::isotropic(environment.state().as_ref(), 0.0);
            let (cost, _) = problem.cost.expected(&state, &problem.angles).unwrap();
            assert_abs_diff_eq!(f64::from(reward), 1.0 - cost, epsilon = 1e-15 + 1e-6 * f64::from(reward));
        }
    }
    check(Domain::Pendulum, Pendulum);
    check(Domain::CartPole, CartPole::default());
    check(Domain::MountainCar, MountainCar::default());
    check(Domain::Rotorcraft, Rotorcraft::Trainer);
}

#[test]
fn a_bad_variant_is_refused_by_name() {
    let message = |domain: Domain, variant| domain.environment(Some(variant)).err().unwrap().to_string();
    assert!(message(Domain::Pendulum, "2").contains("must be left out"));
    assert!(message(Domain::CartPole, "heavy").contains("must be a number"));
    assert!(message(Domain::Rotorcraft, "helicoper").contains("did you mean `helicopter`"));
}

#[test]
fn a_strong_car_learns_to_park_but_not_without_policy_search() {
    for seed in 0..3 {
        let last_return = |line_searches| {
            let settings = Settings { line_searches, basis_functions: 10, ..Domain::MountainCar.settings() };
            let mut pilco = Pilco::new(Domain::MountainCar.problem(), settings, seed).unwrap();
            let mut environment = Domain::MountainCar.environment(Some("3")).unwrap();
            (0..4).map(|_| pilco.round(&mut environment).unwrap().episode.total_reward()).last().unwrap()
        };
        let (learned, control) = (last_return(30), last_return(0));
        assert!(learned > 25.0 && control < 10.0, "seed {seed}: {learned} against {control}");
    }
}

/// How many of the seeds reach a return of `threshold` within 8 learning rounds.
fn seeds_that_learn(domain: Domain, variant: Option<&str>, threshold: f64, seeds: u64) -> usize {
    let learns = |&seed: &u64| {
        let (wall, cpu) = (Instant::now(), ProcessTime::now());
        let mut pilco = Pilco::new(domain.problem(), domain.settings(), seed).unwrap();
        let mut environment = domain.environment(variant).unwrap();
        let learned =
            (0..=8).any(|_| pilco.round(&mut environment).unwrap().episode.total_reward() >= threshold);
        let (returns, wall, cpu) = (pilco.returns(), wall.elapsed(), cpu.elapsed());
        println!(
            "{domain} {}, seed {seed}: {returns:.1?} in {wall:.1?}, CPU {cpu:.1?}",
            variant.unwrap_or("default")
        );
        assert!(returns.iter().all(|value| value.is_finite()));
        learned
    };
    (0..seeds).filter(learns).count()
}

#[test]
#[ignore = "takes minutes"]
fn the_cart_pole_swings_up() {
    assert!(seeds_that_learn(Domain::CartPole, None, 25.0, 10) >= 8);
}

#[test]
#[ignore = "takes up to a minute"]
fn the_pendulum_swings_up() {
    assert!(seeds_that_learn(Domain::Pendulum, None, 20.0, 5) >= 4);
}

#[test]
#[ignore = "takes up to a minute"]
fn the_mountain_car_reaches_the_hilltop() {
    assert!(seeds_that_learn(Domain::MountainCar, None, 20.0, 5) >= 4);
}

#[test]
#[ignore = "takes minutes"]
fn both_rotorcraft_hover() {
    for &craft in Rotorcraft::ALL {
        assert_eq!(seeds_that_learn(Domain::Rotorcraft, Some(craft.name()), 30.0, 3), 3);
    }
}
