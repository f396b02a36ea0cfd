//! The batched environment, against the same environments stepped one by one.

use metarl_core::Seed;
use metarl_envs_metaworld::{Batch, Error, Goal, MetaWorld, Outcome, Problem, Transitions, Variation};
use rand::RngExt;
use rayon::{ThreadPool, ThreadPoolBuilder};

const COUNT: usize = 3;

fn environments() -> Vec<MetaWorld> {
    let build =
        |problem| MetaWorld::new(Variation::sample(problem, &mut Seed(0).rng()), Goal::Visible).unwrap();
    [Problem::Reach, Problem::DoorClose, Problem::DialTurn].map(build).into()
}

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Calls `test` with a batch that has been reset, and buffers for it.
fn with_batch(test: impl FnOnce(&mut Batch, &mut Transitions)) {
    let mut batch = Batch::new(environments());
    let mut transitions = Transitions {
        observations: &mut [0.0; COUNT * 39],
        outcomes: &mut [Outcome::default(); COUNT],
        ended: &mut [false; COUNT],
        final_observations: &mut [0.0; COUNT * 39],
    };
    batch.reset(transitions.observations).unwrap();
    test(&mut batch, &mut transitions);
}

#[test]
fn a_batch_equals_its_environments_across_an_automatic_reset() {
    with_batch(|batch, transitions| {
        let (mut singles, mut observation, mut rng, pool) =
            (environments(), [0.0; 39], Seed(0).rng(), pool(7));
        singles.iter_mut().for_each(|single| single.restart(&mut observation).unwrap());
        for step in 1..=505 {
            let actions: [f32; COUNT * 4] = std::array::from_fn(|_| rng.random_range(-1.0..1.0));
            pool.install(|| batch.step(&actions, transitions)).unwrap();
            for (row, single) in singles.iter_mut().enumerate() {
                assert_eq!(
                    transitions.outcomes[row],
                    single.advance(&actions[4 * row..][..4], &mut observation).unwrap()
                );
                assert_eq!(transitions.ended[row], step == 500);
                if step == 500 {
                    assert_eq!(transitions.final_observations[39 * row..][..39], observation);
                    single.restart(&mut observation).unwrap();
                }
                assert_eq!(transitions.observations[39 * row..][..39], observation);
            }
        }
    });
}

#[test]
fn steps_and_automatic_resets_allocate_nothing() {
    // The counter sees one thread, so the pool has only that one.
    pool(1).install(|| {
        with_batch(|batch, transitions| {
            let steps = || {
                (0..505).for_each(|_| {
                    batch.step([[0.1, 0.5, -0.5, 1.0]; COUNT].as_flattened(), transitions).unwrap()
                })
            };
            assert_eq!(allocation_counter::measure(steps).count_total, 0);
        });
    });
}

#[test]
fn bad_input_is_refused_before_any_environment_moves() {
    with_batch(|batch, transitions| {
        let mut actions = [0.0; COUNT * 4];
        assert!(
            batch
                .step(&actions[1..], transitions)
                .unwrap_err()
                .to_string()
                .contains("batch of actions has 11")
        );
        actions[9] = f32::NAN;
        assert!(matches!(batch.step(&actions, transitions), Err(Error::Batch { index: 2, .. })));
        assert!(batch.environments().iter().all(|environment| environment.save().steps == 0));
    });
}

#[test]
fn an_unstable_environment_is_named_and_the_others_still_step() {
    with_batch(|batch, transitions| {
        let mut state = batch.environments()[0].save();
        state.motion.velocities.fill(9e4);
        batch.environments_mut()[0].restore(&state).unwrap();
        let error = batch.step(&[0.0; COUNT * 4], transitions).unwrap_err();
        assert_eq!(error.to_string(), "environment 0 of the batch: the simulation became unstable");
        assert!(batch.environments()[1..].iter().all(|environment| environment.save().steps == 1));
    });
}
