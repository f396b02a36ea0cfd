//! What holds for every meta-learner: it learns, it cannot see the shaped reward, and it survives failures.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, Mutex};

use metarl::core::{self, End, Environment, Rng, Seed, Spec, Split, Step, Task, TaskDistribution};
use metarl::meta_learners::{
    self, Adaptation, Archive, Control, Evaluation, EvaluationSettings, Executor, LearnedSignal, MetaLearner,
    Purpose, Ranks, Stop, Trainer, evaluate,
};
use metarl::{Method, Model, Overrides, Result, Settings};

const METHODS: [Method; 4] = [Method::IntrinsicReward, Method::LearnedAdvantage, Method::Rl2, Method::Fomaml];
/// The same as point-goal's, so that its presets fit.
const SPEC: Spec = Spec { observation_size: 2, action_size: 2, episode_steps: 4 };

/// Push a lever to a hidden side. A firm push ends the episode, so episodes differ in length.
#[derive(Clone, Default)]
struct Lever {
    side: f32,
    /// Replaces the shaped reward by something unrelated.
    scrambled: bool,
    broken: Arc<AtomicBool>,
}

impl Environment for Lever {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn reset(&mut self, _: &mut Rng, observation: &mut [f32]) -> core::Result<()> {
        observation.fill(0.5);
        Ok(())
    }

    fn step(&mut self, action: &[f32], observation: &mut [f32]) -> core::Result<Step> {
        observation.fill(if self.broken.load(Ordering::Relaxed) { f32::NAN } else { 0.5 });
        let push = self.side * action[0].clamp(-1.0, 1.0);
        let reward = if self.scrambled { (1e3 * action[1]).sin() } else { push };
        Ok(Step { reward, success: push > 0.2, end: (push.abs() > 0.2).then_some(End::Terminated) })
    }
}

impl TaskDistribution for Lever {
    fn spec(&self) -> Spec {
        SPEC
    }

    fn tasks(&self, split: Split) -> Vec<Task> {
        (0..16).map(|variation| Task { problem: "lever".into(), split, variation }).collect()
    }

    fn build(&self, task: &Task) -> core::Result<Box<dyn Environment>> {
        Ok(Box::new(Self { side: [1.0, -1.0][task.variation % 2], ..self.clone() }))
    }
}

fn settings(method: Method, changes: &[&str]) -> Result<Settings> {
    let short =
        ["benchmark.name=point-goal", "preset=quick", "lifetime.updates=2", "lifetime.batch_steps=10"];
    Settings::resolve(method, &Overrides::default().assign(short)?.assign(changes)?)
}

fn train(settings: &Settings, family: &Lever, executor: &Executor) -> Result<Box<dyn MetaLearner>> {
    let mut learner = settings.meta_learner()?;
    Trainer::new(&mut *learner, family, settings.training, Seed(settings.seed))?.train(executor, |_| {})?;
    Ok(learner)
}

fn score(method: &dyn Adaptation, family: &Lever, control: Option<Control>) -> Result<Evaluation> {
    let tasks = EvaluationSettings { runs: 10, control, ..Default::default() };
    Ok(evaluate(method, family, &tasks, &Executor::default(), &|_, _, _| {})?)
}

#[test]
fn every_method_learns_to_use_the_sparse_reward_and_fails_without_it() -> Result<()> {
    let lever = Lever::default();
    for method in METHODS {
        for seed in ["seed=0", "seed=1", "seed=2"] {
            let learner = train(
                &settings(method, &["outer.updates=50", "outer.lifetimes=32", seed])?,
                &lever,
                &Executor::default(),
            )?;
            let (trained, blind) =
                (score(&*learner, &lever, None)?, score(&*learner, &lever, Some(Control::NoSparseInput))?);
            let figures = [trained.before.success, trained.sampled.success, blind.sampled.success];
            assert!(
                figures[0] < 0.62 && figures[1] > 0.8 && figures[2] < 0.62,
                "{method}, {seed}: {figures:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn each_control_removes_what_it_names() -> Result<()> {
    let (lever, brief) = (Lever::default(), ["outer.updates=50", "outer.lifetimes=32"]);
    for (method, control) in [
        (Method::IntrinsicReward, Control::Shuffled),
        (Method::LearnedAdvantage, Control::Untrained),
        (Method::Rl2, Control::Untrained),
        (Method::Fomaml, Control::Shuffled),
    ] {
        let learner = train(&settings(method, &brief)?, &lever, &Executor::default())?;
        let success = score(&*learner, &lever, Some(control))?.sampled.success;
        assert!(success < 0.65, "{method} scores {success} under {control}");
    }
    Ok(())
}

#[test]
fn scrambling_the_shaped_reward_changes_no_score_unless_it_is_asked_for() -> Result<()> {
    let scrambled = Lever { scrambled: true, ..Default::default() };
    let notices = |method: &dyn Adaptation| {
        Ok::<_, metarl::Error>(score(method, &Lever::default(), None)? != score(method, &scrambled, None)?)
    };
    for method in METHODS {
        let brief = settings(method, &["outer.updates=3"])?;
        assert!(!notices(&*train(&brief, &Lever::default(), &Executor::default())?)?, "{method}");
        let opted_in = settings(method, &["outer.updates=3", "lifetime.reward=shaped"])?;
        assert!(notices(&*train(&opted_in, &Lever::default(), &Executor::default())?)?, "{method}");
    }
    for method in [Method::IntrinsicReward, Method::LearnedAdvantage, Method::InitAndSignal] {
        let brief = settings(method, &["preset=tuned", "outer.updates=3"])?;
        assert!(!notices(&*train(&brief, &Lever::default(), &Executor::default())?)?, "{method}");
    }
    assert!(!notices(Model::baseline(settings(Method::PpoSparse, &[])?)?.method())?);
    assert!(notices(Model::baseline(settings(Method::PpoShaped, &[])?)?.method())?);
    Ok(())
}

#[test]
fn a_sparse_outer_objective_trains_without_the_shaped_reward() -> Result<()> {
    for method in METHODS.into_iter().chain([Method::InitAndSignal]) {
        for (objective, is_blind) in [("outer.reward=sparse", true), ("outer.reward=shaped", false)] {
            let brief = settings(method, &["outer.updates=2", objective])?;
            let model = |scrambled| {
                train(&brief, &Lever { scrambled, ..Default::default() }, &Executor::default())
                    .map(|learner| learner.model().unwrap())
            };
            assert_eq!(model(false)? == model(true)?, is_blind, "{method} with {objective}");
        }
    }
    Ok(())
}

#[test]
fn lifetime_batch_and_episode_lengths_are_free() -> Result<()> {
    for method in METHODS {
        for lengths in [
            ["lifetime.updates=7", "lifetime.batch_steps=1", "lifetime.episode_steps=4"],
            ["lifetime.updates=1", "lifetime.batch_steps=9", "lifetime.episode_steps=2"],
        ] {
            // The published settings, whose critic and horizons make the most demands on lengths.
            let settings = settings(
                method,
                &[&["preset=thesis", "outer.updates=1", "outer.lifetimes=3"], &lengths[..]].concat(),
            )?;
            let learner = train(&settings, &Lever::default(), &Executor::default())?;
            let tasks = EvaluationSettings { tasks: Some(2), ..Default::default() };
            let scores = evaluate(&*learner, &Lever::default(), &tasks, &Executor::default(), &|_, _, _| {})?;
            assert_eq!(scores.adaptation_steps, settings.lifetime.adaptation_steps());
            assert!(
                scores.before.success.is_finite() && scores.curve.len() > settings.lifetime.final_episodes
            );
        }
    }
    Ok(())
}

#[test]
fn a_failing_simulation_leaves_the_last_good_update() -> Result<()> {
    let (lever, settings) = (Lever::default(), settings(Method::Rl2, &["outer.updates=4"])?);
    let mut learner = settings.meta_learner()?;
    let mut trainer = Trainer::new(&mut *learner, &lever, settings.training, Seed(0))?;
    let failure = trainer
        .train(&Executor::default(), |record| lever.broken.store(record.update == 2, Ordering::Relaxed));
    assert!(failure.unwrap_err().to_string().contains("observation is not finite") && trainer.updates() == 2);

    lever.broken.store(false, Ordering::Relaxed);
    trainer.train(&Executor::default(), |_| {})?;
    assert!(learner.model()? == train(&settings, &lever, &Executor::default())?.model()?);
    Ok(())
}

#[test]
fn patience_ends_a_run_whose_validation_score_stands_still() -> Result<()> {
    let stuck = ["outer.learning_rate=1e-30", "outer.validation_interval=2", "outer.patience=4"];
    let (lever, settings) = (Lever::default(), settings(Method::Rl2, &stuck)?);
    let (mut learner, mut scored) = (settings.meta_learner()?, Vec::new());
    let mut trainer = Trainer::new(&mut *learner, &lever, settings.training, Seed(0))?;
    assert_eq!(
        trainer.train(&Executor::default(), |record| scored.push(record.score.is_some()))?,
        Stop::OutOfPatience
    );
    assert_eq!(scored, [false, true, false, true, false, true]);
    Ok(())
}

#[test]
fn a_loaded_signal_repeats_what_it_emitted_in_evaluation() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("signal.safetensors");
    let agent = train(
        &settings(Method::IntrinsicReward, &["outer.updates=2"])?,
        &Lever::default(),
        &Executor::default(),
    )?;
    agent.model()?.save(&path)?;
    assert!(
        LearnedSignal::<core::Advantages>::load(&path).unwrap_err().to_string().contains("intrinsic-reward")
    );

    let mut signal: LearnedSignal = LearnedSignal::load(&path)?;
    for control in [None, Some(Control::NoMemory)] {
        let lifetime = agent.live(
            &mut Lever { side: 1.0, ..Default::default() },
            Purpose::Evaluate(control),
            Seed(0),
        )?;
        signal.reset();
        let steps =
            lifetime.adaptation.iter().flat_map(|batch| batch.trajectory.steps().zip(&batch.feedback));
        let mut starts_episode = false;
        for (step, &emitted) in steps {
            // Without memory, a signal is what a fresh one says. A fresh one has seen no episode start.
            let comparable = control.is_none() || !starts_episode;
            if control.is_some() {
                signal.reset();
            }
            starts_episode = step.end.is_some();
            let found = signal.step(step.observation, step.action, step.reward, starts_episode)?;
            assert!(found == emitted || !comparable);
        }
    }
    assert!(signal.step(&[0.0; 3], &[0.0; 1], 0.0, false).is_err());
    Ok(())
}

/// Ranks that are threads of this process.
struct Peer {
    rank: usize,
    board: Arc<(Mutex<Vec<Vec<u8>>>, Barrier)>,
}

impl Ranks for Peer {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.board.0.lock().unwrap().len()
    }

    fn exchange(&self, message: &[u8]) -> meta_learners::Result<Vec<Vec<u8>>> {
        let (messages, barrier) = &*self.board;
        messages.lock().unwrap()[self.rank] = message.into();
        barrier.wait();
        let all = messages.lock().unwrap().clone();
        barrier.wait();
        Ok(all)
    }
}

#[test]
fn the_model_is_the_same_on_any_number_of_ranks() -> Result<()> {
    for method in METHODS.into_iter().chain([Method::InitAndSignal]) {
        let settings = settings(method, &["outer.updates=2", "outer.lifetimes=8", "outer.shards=3"])?;
        let model = |executor: Executor| -> Archive {
            train(&settings, &Lever::default(), &executor).unwrap().model().unwrap()
        };
        let alone = model(Executor::default());
        for count in [2, 4] {
            let board = Arc::new((Mutex::new(vec![Vec::new(); count]), Barrier::new(count)));
            std::thread::scope(|scope| {
                for rank in 0..count {
                    let (peer, model, alone) = (Peer { rank, board: board.clone() }, &model, &alone);
                    scope.spawn(move || {
                        assert!(model(Executor::default().with_ranks(Arc::new(peer))) == *alone, "{method}")
                    });
                }
            });
        }
    }
    Ok(())
}
