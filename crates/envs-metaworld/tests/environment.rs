//! What an environment and a suite promise, whatever the problem.

use std::collections::HashSet;

use metarl_core::{End, Environment, Seed, Split, Task, TaskDistribution};
use metarl_envs_metaworld::{
    Benchmark, Error, Expert, Goal, MetaWorld, Motion, Outcome, Problem, State, Suite, Variation,
};
use rand::RngExt;
use rayon::prelude::*;

type Observation = [f32; 39];

fn started(problem: Problem, seed: u64) -> (MetaWorld, Observation) {
    let variation = Variation::sample(problem, &mut Seed(seed).rng());
    let (mut environment, mut observation) = (MetaWorld::new(variation, Goal::Visible).unwrap(), [0.0; 39]);
    environment.restart(&mut observation).unwrap();
    (environment, observation)
}

/// A noisy expert's steps, which are rich in contacts. `before_step` may meddle with the environment.
fn play(
    environment: &mut MetaWorld,
    steps: usize,
    before_step: fn(&mut MetaWorld),
) -> Vec<(Observation, Outcome)> {
    let (mut expert, mut rng, mut observation) =
        (Expert::new(environment.variation().problem()), Seed(1).rng(), [0.0; 39]);
    environment.restart(&mut observation).unwrap();
    let step = |_| {
        before_step(environment);
        let action = expert.act(&observation).unwrap().map(|value| value + rng.random_range(-0.3..0.3));
        let outcome = environment.advance(&action, &mut observation).unwrap();
        (observation, outcome)
    };
    (0..steps).map(step).collect()
}

/// Restoring also forgets which pairs of geoms were being skipped, so this shows that none mattered.
#[test]
fn neither_earlier_episodes_nor_saving_and_restoring_change_a_bit() {
    Problem::ALL.par_iter().for_each(|&problem| {
        let (mut environment, _) = started(problem, 0);
        let fresh = play(&mut environment, 120, |_| ());
        let restored =
            play(&mut environment, 120, |environment| environment.restore(&environment.save()).unwrap());
        assert!(fresh == restored, "{problem}");
    });
}

#[test]
fn a_state_survives_json_and_moves_to_another_environment() {
    let [(mut first, mut observation), (mut second, mut other_observation)] =
        [0, 0].map(|seed| started(Problem::BinPicking, seed));
    play(&mut first, 70, |_| ());
    let json = serde_json::to_string(&first.save()).unwrap();
    second.restore(&serde_json::from_str(&json).unwrap()).unwrap();
    for _ in 70..500 {
        let action = [0.1, 0.0, 0.2, 1.0];
        assert_eq!(
            first.advance(&action, &mut observation).unwrap(),
            second.advance(&action, &mut other_observation).unwrap()
        );
        assert_eq!(observation, other_observation);
    }
    assert!(!second.is_running());
}

#[test]
fn an_episode_is_truncated_after_500_steps_and_then_needs_a_reset() {
    let variation = Variation::sample(Problem::DialTurn, &mut Seed(0).rng());
    let (mut environment, mut observation) = (MetaWorld::new(variation, Goal::Hidden).unwrap(), [0.0; 39]);
    let needs_reset = |environment: &mut MetaWorld| {
        matches!(environment.step(&[0.0; 4], &mut [0.0; 39]), Err(metarl_core::Error::NeedsReset))
    };
    assert!(needs_reset(&mut environment));
    environment.reset(&mut Seed(0).rng(), &mut observation).unwrap();
    for step in 1..=500 {
        let before = observation;
        let end = environment.step(&[0.3; 4], &mut observation).unwrap().end;
        assert_eq!(end, (step == 500).then_some(End::Truncated));
        assert_eq!(observation[18..36], before[..18]);
    }
    assert!(needs_reset(&mut environment));
}

#[test]
fn bad_actions_and_buffers_are_refused_and_change_nothing() {
    let (mut environment, mut observation) = started(Problem::Reach, 0);
    let before = environment.save();
    let mut refusal =
        |action: &[f32], length| environment.advance(action, &mut vec![0.0; length]).unwrap_err().to_string();
    assert_eq!(refusal(&[0.0, f32::NAN, 0.0, 0.0], 39), "the action is not finite: value 1 is NaN");
    assert_eq!(refusal(&[0.0, 0.0, 0.0, f32::INFINITY], 39), "the action is not finite: value 3 is inf");
    assert_eq!(refusal(&[0.0; 3], 39), "the action has 3 values, but 4 are needed");
    assert_eq!(refusal(&[0.0; 4], 38), "the observation has 38 values, but 39 are needed");
    assert!(environment.restart(&mut observation[1..]).is_err());
    assert!(Expert::new(Problem::Reach).act(&observation[1..]).is_err());
    assert_eq!(environment.save(), before);
}

#[test]
fn actions_are_clipped() {
    let after = |action: [f32; 4]| {
        let (mut environment, mut observation) = started(Problem::Push, 0);
        (environment.advance(&action, &mut observation).unwrap(), observation)
    };
    assert_eq!(after([f32::MAX, -7.0, 0.5, 3.0]), after([1.0, -1.0, 0.5, 1.0]));
}

#[test]
fn invalid_variations_name_the_broken_rule() {
    let refusal = |parameters: &[f64]| Variation::new(Problem::Push, parameters).unwrap_err().to_string();
    assert!(refusal(&[0.0, 0.6, 0.02]).contains("3 values, but 6 are needed"));
    assert!(refusal(&[0.0, f64::NAN, 0.02, 0.0, 0.9, 0.02]).contains("value 1 is NaN"));
    assert!(
        refusal(&[0.0, 0.6, 0.02, 0.5, 0.9, 0.02]).contains("value 3 is 0.5, but must be from -0.1 to 0.1")
    );
    // The official package would draw again for ever.
    assert!(refusal(&[0.0, 0.7, 0.02, 0.0, 0.8, 0.02]).contains("at least 0.15 m"));
    assert!(serde_json::from_str::<Variation>(r#"["push", [0, 0, 0]]"#).is_err());
}

#[test]
fn invalid_states_are_refused_and_change_nothing() {
    let (mut environment, _) = started(Problem::Reach, 0);
    let valid = environment.save();
    let faults: [fn(&mut State); 7] = [
        |state| state.variation = Variation::sample(Problem::Reach, &mut Seed(9).rng()),
        |state| state.steps = 501,
        |state| state.frame[0] = f32::NAN,
        |state| state.first_object[0] = f64::INFINITY,
        |state| state.motion.positions.truncate(3),
        |state| state.motion.velocities[0] = 1e300,
        |state| state.motion.hand_target[2] = f64::NAN,
    ];
    for fault in faults {
        let mut state = valid.clone();
        fault(&mut state);
        assert!(environment.restore(&state).is_err());
        assert_eq!(environment.save(), valid);
    }
}

#[test]
fn to_a_learner_an_unstable_simulation_is_a_failed_episode() {
    let (mut environment, before) = started(Problem::PegUnplugSide, 0);
    let (mut state, mut after) = (environment.save(), [f32::NAN; 39]);
    state.motion.velocities.fill(9e4);
    environment.restore(&state).unwrap();
    let step = environment.step(&[0.0; 4], &mut after).unwrap();
    assert_eq!((step.reward, step.success, step.end), (0.0, false, Some(End::Terminated)));
    assert!(after == before && !environment.is_running());
}

#[test]
fn wild_states_at_worst_end_the_episode_and_a_reset_recovers() {
    let (mut rng, mut unstable) = (Seed(0).rng(), 0);
    for problem in [Problem::BoxClose, Problem::StickPull, Problem::DoorOpen] {
        let (mut environment, mut observation) = started(problem, 0);
        let (start, fresh) = (environment.save(), play(&mut environment, 5, |_| ()));
        for scale in [0.1, 1.0, 10.0, 1e3, 9e4].repeat(20) {
            let mut state = start.clone();
            let Motion { positions, velocities, .. } = &mut state.motion;
            positions
                .iter_mut()
                .chain(velocities)
                .for_each(|value| *value += rng.random_range(-scale..scale));
            environment.restore(&state).unwrap();
            if let Err(error) =
                (0..3).try_for_each(|_| environment.advance(&[0.0; 4], &mut observation).map(drop))
            {
                assert!(matches!(error, Error::Unstable) && !environment.is_running());
                unstable += 1;
            }
        }
        assert_eq!(play(&mut environment, 5, |_| ()), fresh);
    }
    assert!(unstable > 0);
}

#[test]
fn a_suite_draws_distinct_variations_from_its_seed_alone() {
    let variations = |benchmark, seed, split| {
        let suite = Suite::new(benchmark, seed).unwrap();
        let tasks = suite.tasks(split).into_iter().filter(|task| task.problem == "reach-v3");
        tasks.map(|task| format!("{:?}", suite.variation(&task).unwrap())).collect::<Vec<_>>()
    };
    let ml1 = Benchmark::Ml1(Problem::Reach);
    let all = [0, 1].map(|seed| Split::ALL.iter().flat_map(move |&split| variations(ml1, seed, split)));
    assert_eq!(all.into_iter().flatten().collect::<HashSet<_>>().len(), 2 * 3 * 50);
    assert_eq!(variations(ml1, 0, Split::Train), variations(Benchmark::Ml10, 0, Split::Train));
}

#[test]
fn only_multi_task_benchmarks_show_the_goal_and_they_have_no_test() {
    for (benchmark, visible) in
        [(Benchmark::Ml1(Problem::Reach), false), (Benchmark::Mt1(Problem::Reach), true)]
    {
        let suite = Suite::new(benchmark, 0).unwrap();
        let task = &suite.tasks(Split::Train)[7];
        let steps = play(&mut suite.environment(task).unwrap(), 3, |_| ());
        let goal = suite.variation(task).unwrap().parameters()[3..]
            .iter()
            .map(|&value| value as f32)
            .collect::<Vec<_>>();
        assert!(
            steps
                .iter()
                .all(|(observation, _)| observation[36..] == if visible { &goal[..] } else { &[0.0; 3] }[..])
        );
        assert_eq!(suite.tasks(Split::Test).is_empty(), visible);
        // The second environment takes its reset from the cache.
        assert_eq!(play(&mut suite.environment(task).unwrap(), 3, |_| ()), steps);
    }
}

#[test]
fn a_task_from_elsewhere_is_refused() {
    let suite = Suite::new(Benchmark::Mt1(Problem::Reach), 0).unwrap();
    for (problem, split, variation) in [
        ("push-v3", Split::Train, 0),
        ("reach-v3", Split::Test, 0),
        ("reach-v3", Split::Train, 50),
        ("?", Split::Train, 0),
    ] {
        assert!(suite.build(&Task { problem: problem.into(), split, variation }).is_err());
    }
}

#[test]
fn names_round_trip_and_slips_get_a_suggestion() {
    assert!(Benchmark::all().all(|benchmark| benchmark.to_string().to_lowercase().parse() == Ok(benchmark)));
    assert!(Problem::ALL.iter().all(|&problem| problem.name().replace("-v3", "").parse() == Ok(problem)));
    let slip = "door-clos".parse::<Problem>().unwrap_err().to_string();
    assert_eq!(slip, "unknown problem `door-clos`: did you mean `door-close-v3`?");
    assert!("ML1:raech-v3".parse::<Benchmark>().unwrap_err().to_string().contains("`ML1:reach-v3`"));
}

/// How many of a problem's first `count` training tasks its expert solves.
fn solved_by_expert(problem: Problem, count: usize) -> usize {
    let suite = Suite::new(Benchmark::Mt1(problem), 0).unwrap();
    let solves = |&variation: &usize| {
        let task = Task { problem: problem.to_string(), split: Split::Train, variation };
        let (mut environment, mut expert, mut observation) =
            (suite.environment(&task).unwrap(), Expert::new(problem), [0.0; 39]);
        environment.restart(&mut observation).unwrap();
        (0..500).any(|_| {
            environment.advance(&expert.act(&observation).unwrap(), &mut observation).unwrap().success
        })
    };
    (0..count).into_par_iter().filter(solves).count()
}

#[test]
fn every_expert_solves_its_problem() {
    for &problem in Problem::ALL {
        assert!(solved_by_expert(problem, 3) >= 2, "{problem}");
    }
}

#[test]
#[ignore = "takes half a minute of CPU time"]
fn experts_solve_nearly_all_of_mt50() {
    let problems = Benchmark::Mt50.problems(Split::Train).into_iter();
    let solved: Vec<_> = problems.map(|problem| (problem, solved_by_expert(problem, 50))).collect();
    let total: usize = solved.iter().map(|(_, count)| count).sum();
    println!(
        "{total} of 2500; short of 50: {:?}",
        solved.iter().filter(|(_, count)| *count < 50).collect::<Vec<_>>()
    );
    assert!(total >= 2425 && solved.iter().all(|(_, count)| *count >= 40));
}
