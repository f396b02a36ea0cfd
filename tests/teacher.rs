//! The methods whose signal comes from a teacher.

use metarl::core::{Advantages, Mode, Reward, Rollout, Seed, Signal, Split};
use metarl::meta_learners::{
    AdaptedPolicy, Control, Evaluation, EvaluationSettings, Executor, LearnedSignal, MetaLearner, Purpose,
    Trainer, evaluate,
};
use metarl::{Method, MethodSettings, Model, Overrides, Result, Settings, Weights};

const METHODS: [Method; 3] = [Method::IntrinsicReward, Method::LearnedAdvantage, Method::InitAndSignal];
/// A brief run whose teacher and learner see features, and whose offsets grow at once.
const REACH: [&str; 6] = [
    "benchmark.name=ML1:reach",
    "outer.updates=3",
    "outer.lifetimes=4",
    "practice.target_success=0",
    "lifetime.updates=2",
    "inner.epochs=2",
];

fn train(method: Method, changes: &[&str]) -> Result<(Settings, Box<dyn MetaLearner>)> {
    let overrides = Overrides::default().assign(["benchmark.name=point-goal"])?.assign(changes)?;
    let settings = Settings::resolve(method, &overrides)?;
    let (mut learner, family) = (settings.meta_learner()?, settings.benchmark.family()?);
    Trainer::new(&mut *learner, &*family, settings.training, Seed(settings.seed))?
        .train(&Executor::default(), |_| {})?;
    Ok((settings, learner))
}

fn score(
    (settings, learner): &(Settings, Box<dyn MetaLearner>),
    control: Option<Control>,
) -> Result<Evaluation> {
    let tasks = EvaluationSettings { split: Split::Validation, runs: 4, control, ..Default::default() };
    Ok(evaluate(&**learner, &*settings.benchmark.family()?, &tasks, &Executor::default(), &|_, _, _| {})?)
}

#[test]
fn each_finds_a_hidden_goal_and_fails_to_without_its_parts() -> Result<()> {
    for method in METHODS {
        for seed in ["seed=0", "seed=1", "seed=2"] {
            let trained = train(method, &[seed])?;
            let own = score(&trained, None)?;
            assert!(own.sampled.success > 0.5 && own.before.success < 0.4, "{method}, {seed}: {own:?}");
            let controls = [Control::Untrained, Control::NoMemory, Control::NoSparseInput, Control::Shuffled];
            let sparse = (method == Method::InitAndSignal).then_some(Control::SparseSignal);
            for control in controls.into_iter().chain(sparse) {
                let success = score(&trained, Some(control))?.sampled.success;
                assert!(success < own.sampled.success - 0.1, "{method}, {seed}: {success} under {control}");
            }
        }
    }
    Ok(())
}

fn shipped_ml10(changes: &[&str]) -> Result<Model> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/tuned/init-and-signal/ML10");
    Model::open(folder, Weights::Best, &Overrides::default().assign(changes)?)
}

#[test]
fn the_search_solves_a_problem_that_the_start_never_practised() -> Result<()> {
    let model = shipped_ml10(&["benchmark.name=ML1:plate-slide-back-side"])?;
    let [own, blind] = [None, Some(Control::NoSparseInput)].map(|control| {
        let tasks = EvaluationSettings {
            split: Split::Validation,
            runs: 1,
            tasks: Some(16),
            control,
            ..Default::default()
        };
        model.evaluate(&tasks, &Executor::default(), &|_, _, _| {})
    });
    let (own, blind) = (own?, blind?);
    assert!(own.sampled.success > own.before.success.max(blind.sampled.success) + 0.2, "{own:?} {blind:?}");
    Ok(())
}

#[test]
fn the_search_and_its_learner_are_never_left_without_each_other() -> Result<()> {
    let searches = |settings: &Settings| matches!(&settings.method, MethodSettings::InitAndSignal { search, .. } if !search.offsets.is_empty());
    let model = shipped_ml10(&[])?;
    assert!(searches(model.settings()) && !searches(shipped_ml10(&["inner.learner=ppo"])?.settings()));
    assert!(!searches(&Settings::resolve(
        Method::InitAndSignal,
        &Overrides::default().assign(["benchmark.name=ML1:reach", "inner.learner=rebel"])?
    )?));
    for baseline in model.settings().baselines()? {
        assert!(baseline.method.learner().is_some_and(|learner| !learner.needs_start()));
    }
    Ok(())
}

#[test]
fn all_three_train_the_same_teacher() -> Result<()> {
    let [rewards, advantages, start] =
        METHODS.map(|method| Ok::<_, metarl::Error>(train(method, &REACH)?.1.model()?));
    let rewards = rewards?;
    assert!(rewards == advantages? && rewards == start?);
    Ok(())
}

#[test]
fn growing_offsets_are_part_of_the_checkpoint() -> Result<()> {
    let (settings, whole) = train(Method::InitAndSignal, &REACH)?;
    let (family, mut resumed) = (settings.benchmark.family()?, settings.meta_learner()?);
    let (mut checkpoint, mut difficulty) = (None, 0.0);
    for updates in 1..=settings.training.updates {
        resumed = settings.meta_learner()?;
        let training = metarl::meta_learners::TrainerSettings { updates, ..settings.training };
        let mut trainer = Trainer::new(&mut *resumed, &*family, training, Seed(0))?;
        checkpoint.iter().try_for_each(|checkpoint| trainer.restore(checkpoint))?;
        trainer.train(&Executor::default(), |record| difficulty = record.metrics.last().unwrap().1)?;
        checkpoint = Some(trainer.checkpoint()?);
    }
    assert!(difficulty > 0.0 && resumed.model()? == whole.model()?);
    Ok(())
}

#[test]
fn the_signal_and_the_adapted_policy_load_alone_and_take_official_observations() -> Result<()> {
    let (folder, (settings, learner)) = (tempfile::tempdir().unwrap(), train(Method::InitAndSignal, &REACH)?);
    let (family, path) = (settings.benchmark.family()?, folder.path().join("saved.safetensors"));
    let mut environment = family.build(&family.tasks(Split::Validation)[0])?;
    let lifetime = learner.live(&mut *environment, Purpose::Evaluate(None), Seed(0))?;

    learner.model()?.save(&path)?;
    assert!(AdaptedPolicy::load(&path).is_err_and(|error| error.to_string().contains("teacher")));
    let mut signal = LearnedSignal::<Advantages>::load(&path)?;
    for batch in &lifetime.adaptation {
        assert_eq!(signal.emit(&batch.trajectory, &mut Seed(0).rng())?.0, batch.feedback);
    }
    // The start is what the teacher would do with an empty memory, so the signal has no fault to find.
    let start = Overrides::default().assign(REACH)?.assign(["inner.learning_rate=1e-30"])?;
    let mut unmoved = Settings::resolve(Method::InitAndSignal, &start)?.meta_learner()?;
    unmoved.load_model(&learner.model()?)?;
    let start = unmoved.live(&mut *environment, Purpose::Evaluate(None), Seed(0))?.policy.unwrap();
    let mut rollout = Rollout::new(&mut *environment, Reward::Sparse);
    let (steps, _) = rollout.steps(20, &mut AdaptedPolicy::new(start)?, Mode::Mean, &mut Seed(0).rng())?;
    signal.reset();
    for step in steps.steps() {
        assert!(signal.step(step.observation, step.action, 0.0, false)? > -1e-5);
    }

    AdaptedPolicy::new(lifetime.policy.unwrap())?.save(&path)?;
    let (_, outcome) =
        rollout.episodes(1, &mut AdaptedPolicy::load(&path)?, Mode::Mean, &mut Seed(0).rng())?;
    assert_eq!(outcome.episodes, lifetime.mean_action);
    Ok(())
}
