//! Agreement with the official package, as recorded by `tests/peers/record_metaworld.py`.

use std::collections::BTreeMap;

use metarl_core::{Seed, Split};
use metarl_envs_metaworld::{Benchmark, Goal, MetaWorld, Motion, Outcome, Problem, State, Variation};
use serde::Deserialize;

const OBSERVATION_TOLERANCE: f64 = 1e-5;
const OUTCOME_TOLERANCE: f64 = 1e-4;

#[derive(Deserialize)]
struct Record {
    problem: Problem,
    params: Vec<f64>,
    low: Vec<f64>,
    high: Vec<f64>,
    hand_low: [f64; 3],
    reset: Vec<f64>,
    first_object: [f64; 3],
    transitions: Vec<Transition>,
    /// The variations on either side of the rejection rule.
    accepted: Vec<f64>,
    rejected: Option<Vec<f64>>,
}

#[derive(Deserialize)]
struct Transition {
    qpos: Vec<f64>,
    qvel: Vec<f64>,
    target: [f64; 3],
    action: [f32; 4],
    frame: Vec<f64>,
    outcome: Vec<f64>,
}

fn records() -> Vec<Record> {
    let lines = include_str!("data/problems.jsonl").lines();
    let records: Vec<Record> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(records.iter().map(|record| record.problem).collect::<Vec<_>>(), Problem::ALL[..50]);
    assert!(records.iter().all(|record| record.transitions.len() >= 3));
    records
}

impl Record {
    fn start(&self, observation: &mut [f32]) -> MetaWorld {
        let variation = Variation::new(self.problem, &self.params).unwrap();
        let mut environment = MetaWorld::new(variation, Goal::Visible).unwrap();
        environment.restart(observation).unwrap();
        environment
    }
}

/// Describes the first of `ours` that is not within `tolerance` of the official value.
fn mismatch<T: Copy + Into<f64>>(what: &str, ours: &[T], official: &[f64], tolerance: f64) -> Option<String> {
    assert_eq!(ours.len(), official.len());
    let agrees = |index: usize| (ours[index].into() - official[index]).abs() <= tolerance;
    let index = (0..ours.len()).find(|&index| !agrees(index))?;
    Some(format!("{what}[{index}] is {}, not {}", ours[index].into(), official[index]))
}

#[test]
fn resets_match() {
    let mut observation = [0.0; 39];
    let faults = records().into_iter().filter_map(|record| {
        record.start(&mut observation);
        mismatch(record.problem.name(), &observation, &record.reset, OBSERVATION_TOLERANCE)
    });
    assert_eq!(faults.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn observations_rewards_and_diagnostics_match() {
    let (mut observation, mut faults) = ([0.0; 39], Vec::new());
    for record in records() {
        let mut environment = record.start(&mut observation);
        for (index, transition) in record.transitions.into_iter().enumerate() {
            let Transition { qpos: positions, qvel: velocities, target: hand_target, .. } = transition;
            let motion =
                Motion { accelerations: vec![0.0; velocities.len()], positions, velocities, hand_target };
            let state = State { motion, steps: 1, first_object: record.first_object, ..environment.save() };
            environment.restore(&state).unwrap();

            let Outcome { reward, success, near_object, grasped, grasp, in_place, distance } =
                environment.advance(&transition.action, &mut observation).unwrap();
            let outcome = [reward, success.into(), near_object, grasped.into(), grasp, in_place, distance];
            let fault = mismatch("observation", &observation[..18], &transition.frame, OBSERVATION_TOLERANCE)
                .or_else(|| mismatch("outcome", &outcome, &transition.outcome, OUTCOME_TOLERANCE));
            faults.extend(fault.map(|fault| format!("{} {index}: {fault}", record.problem)));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_hand_target_stops_at_the_official_bounds() {
    let mut observation = [0.0; 39];
    for record in records() {
        let mut environment = record.start(&mut observation);
        let mut state = environment.save();
        state.motion.hand_target = record.hand_low.map(|bound| bound + 0.005);
        environment.restore(&state).unwrap();
        environment.advance(&[-1.0; 4], &mut observation).unwrap();
        assert_eq!(environment.save().motion.hand_target, record.hand_low, "{}", record.problem);
    }
}

#[test]
fn variations_have_the_official_ranges_and_rejection_rules() {
    for Record { problem, low, high, accepted, rejected, .. } in records() {
        assert!(Variation::new(problem, &accepted).is_ok(), "{problem}");
        assert!(rejected.is_none_or(|params| Variation::new(problem, &params).is_err()), "{problem}");
        for index in 0..accepted.len() {
            let is_out_of_range = |value| {
                let mut params = accepted.clone();
                params[index] = value;
                Variation::new(problem, &params)
                    .is_err_and(|error| error.to_string().contains("must be from"))
            };
            let verdicts =
                [low[index] - 1e-5, low[index], high[index], high[index] + 1e-5].map(is_out_of_range);
            assert_eq!(verdicts, [true, false, false, true], "{problem}[{index}]");
        }
    }
}

#[test]
fn sampled_variations_are_valid_and_uniform_where_none_is_rejected() {
    for Record { problem, low, high, rejected, .. } in records() {
        let mut rng = Seed(0).rng();
        let drawn: Vec<_> = (0..4000).map(|_| Variation::sample(problem, &mut rng)).collect();
        assert!(drawn.iter().all(|variation| Variation::new(problem, variation.parameters()).is_ok()));
        for index in (0..low.len()).filter(|&index| rejected.is_none() && low[index] < high[index]) {
            let mut quarters = [0; 4];
            for variation in &drawn {
                quarters[(4.0 * (variation.parameters()[index] - low[index]) / (high[index] - low[index]))
                    as usize] += 1;
            }
            assert!(
                quarters.iter().all(|count| (880..1120).contains(count)),
                "{problem}[{index}]: {quarters:?}"
            );
        }
    }
}

#[test]
fn benchmarks_have_the_official_problems() {
    let official: BTreeMap<String, BTreeMap<Split, Vec<Problem>>> =
        serde_json::from_str(include_str!("data/benchmarks.json")).unwrap();
    assert_eq!(official.len(), 6);
    for (name, splits) in official {
        for (split, problems) in splits {
            assert_eq!(name.parse::<Benchmark>().unwrap().problems(split), problems, "{name} {split}");
        }
    }
}
