//! The contract of `Environment`, and what sets the systems' variants apart.

use metarl_core::{End, Environment, Seed, Step};
use metarl_envs_control::{CartPole, GymPendulum, MountainCar, Pendulum, Rotorcraft, Simulation};

fn environments() -> [Box<dyn Environment>; 5] {
    [
        Box::new(GymPendulum::new()),
        Box::new(Simulation::new(Pendulum)),
        Box::new(Simulation::new(CartPole::default())),
        Box::new(Simulation::new(MountainCar::default())),
        Box::new(Simulation::new(Rotorcraft::Trainer)),
    ]
}

/// Holds one value on every control until the episode ends.
fn episode(environment: &mut dyn Environment, seed: u64, action: f32) -> Vec<(Step, Vec<f32>)> {
    let spec = environment.spec();
    let (mut observation, action) = (vec![0.0; spec.observation_size], vec![action; spec.action_size]);
    environment.reset(&mut Seed(seed).rng(), &mut observation).unwrap();
    std::iter::from_fn(|| Some((environment.step(&action, &mut observation).ok()?, observation.clone())))
        .collect()
}

#[test]
fn a_reset_after_any_history_equals_a_fresh_environment() {
    for (mut used, mut fresh) in environments().into_iter().zip(environments()) {
        let other = episode(&mut used, 1, -0.7);
        assert_ne!(other, episode(&mut used, 2, -0.7));
        assert_eq!(episode(&mut used, 3, 1.0), episode(&mut fresh, 3, 9.0), "actions are clipped, too");
    }
}

#[test]
fn episodes_are_truncated_at_the_time_limit() {
    for mut environment in environments() {
        let steps = episode(&mut environment, 0, 0.0);
        assert_eq!(steps.len(), environment.spec().episode_steps);
        assert_eq!(steps.iter().filter_map(|(step, _)| step.end).collect::<Vec<_>>(), [End::Truncated]);
    }
}

#[test]
fn a_rotorcraft_that_tips_over_terminates() {
    let steps = episode(&mut Simulation::new(Rotorcraft::Quadcopter), 0, 1.0);
    assert!(steps.len() < 40);
    assert_eq!(steps.last().unwrap().0, Step { reward: 0.0, success: false, end: Some(End::Terminated) });
}

#[test]
fn only_a_strong_car_drives_straight_up() {
    let succeeds = |power| {
        let mut car = Simulation::new(MountainCar::with_power(power).unwrap());
        episode(&mut car, 0, 1.0).iter().any(|(_, observation)| f64::from(observation[0]) > MountainCar::GOAL)
    };
    assert!(succeeds(3.0) && !succeeds(1.0));
}

#[test]
fn misuse_is_an_error_that_names_the_cause() {
    let mut environment = Simulation::new(Pendulum);
    let message = |result: metarl_core::Result<Step>| result.unwrap_err().to_string();
    assert!(message(environment.step(&[0.0], &mut [0.0; 2])).contains("call `reset`"));
    environment.reset(&mut Seed(0).rng(), &mut [0.0; 2]).unwrap();
    assert!(message(environment.step(&[f32::NAN], &mut [0.0; 2])).contains("not finite"));
    assert!(message(environment.step(&[0.0], &mut [0.0; 3])).contains("3 values"));
    assert!(CartPole::with_pole_mass(-1.0).unwrap_err().to_string().contains("pole mass"));
    assert!(MountainCar::with_power(f64::NAN).is_err());
}
