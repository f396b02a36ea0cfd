//! The point-goal family is solvable with the goal, not without it, and findable by chance.

use std::f32::consts::TAU;

use metarl_core::{Seed, Split, TaskDistribution, statistics::mean};
use metarl_envs_control::PointGoal;
use rand::RngExt;
use rand_distr::StandardNormal;

/// The share of test tasks in which `policy(goal, position)` succeeds at any step.
fn success_rate(seed: u64, mut policy: impl FnMut([f32; 2], [f32; 2]) -> [f32; 2]) -> f64 {
    let family = PointGoal::new(seed);
    mean(family.tasks(Split::Test).iter().map(|task| {
        let goal = family.goal(task).unwrap().map(|x| x as f32);
        let (mut environment, mut position) = (family.build(task).unwrap(), [0.0; 2]);
        environment.reset(&mut Seed(0).rng(), &mut position).unwrap();
        (0..family.spec().episode_steps).fold(false, |succeeded, _| {
            succeeded | environment.step(&policy(goal, position), &mut position).unwrap().success
        })
    }))
}

#[test]
fn a_policy_that_knows_the_goal_always_succeeds() {
    assert!((0..10).all(|seed| success_rate(seed, |goal, _| goal) == 1.0));
}

#[test]
fn no_heading_or_sweep_solves_half_of_the_tasks() {
    let mut best: f64 = 0.0;
    for heading in (0..72).map(|index| TAU * index as f32 / 72.0) {
        for turn_radius in [0.5, 0.7, 0.9, 2.0] {
            let sweep = |_, [x, y]: [f32; 2]| {
                if x.hypot(y) < turn_radius { [heading.cos(), heading.sin()] } else { [-y, x] }
            };
            best = (0..3).map(|seed| success_rate(seed, sweep)).fold(best, f64::max);
        }
    }
    assert!((0.3..0.4).contains(&best), "the best goal-blind policy scores {best}");
}

#[test]
fn random_actions_succeed_now_and_then() {
    let mut rng = Seed(1).rng();
    let rate =
        mean((0..100).map(|seed| success_rate(seed, |_, _| [(); 2].map(|()| rng.sample(StandardNormal)))));
    assert!((0.03..0.05).contains(&rate), "random actions score {rate}");
}

#[test]
fn splits_and_seeds_have_their_own_goals() {
    let first_goal = |seed, split| PointGoal::new(seed).goal(&PointGoal::new(seed).tasks(split)[0]).unwrap();
    assert_eq!(first_goal(0, Split::Train), first_goal(0, Split::Train));
    assert_ne!(first_goal(0, Split::Train), first_goal(0, Split::Test));
    assert_ne!(first_goal(0, Split::Train), first_goal(1, Split::Train));
}
