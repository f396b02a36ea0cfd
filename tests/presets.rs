//! The presets are what they claim. The long runs need `cargo test --release -- --ignored --nocapture`.
#![expect(clippy::print_stdout, reason = "the long runs report what they measured")]

use std::fs;
use std::path::{Path, PathBuf};

use metarl::core::statistics::mean;
use metarl::core::{Environment, Learner, Mode, Reward, Rollout, Seed, Split, TaskMixture};
use metarl::meta_learners::{Evaluation, EvaluationSettings, Executor};
use metarl::policy_gradient::{Algorithm, Ppo, PpoSettings, train};
use metarl::{Benchmark, Method, Model, Overrides, Preset, Result, Run, Settings, Weights};

#[test]
fn the_thesis_networks_and_lifetimes_have_the_published_sizes() -> Result<()> {
    let benchmark: Benchmark = "ML1:reach".parse()?;
    for (method, weights, steps) in [
        (Method::IntrinsicReward, 208_863, 6000),
        (Method::LearnedAdvantage, 208_863, 6000),
        (Method::Rl2, 522_059, 4500),
        (Method::Fomaml, 27_397, 8000),
    ] {
        let settings = Settings::preset(Preset::Thesis, method, benchmark, Algorithm::Ppo)?;
        assert_eq!(settings.meta_learner()?.model()?.size(), weights);
        assert_eq!(
            (settings.lifetime.max_steps(&benchmark.spec()), settings.lifetime.adaptation_steps()),
            (steps, 4000)
        );
        assert!(settings.baselines()?.iter().all(|baseline| baseline.lifetime.adaptation_steps() == 4000));
    }
    Ok(())
}

#[test]
fn every_preset_is_valid_for_every_method_learner_and_benchmark() {
    for benchmark in Benchmark::all() {
        for (&preset, &method) in
            Preset::ALL.iter().flat_map(|preset| Method::ALL.iter().map(move |method| (preset, method)))
        {
            for &learner in Algorithm::ALL {
                let is_possible = !matches!(
                    (preset, method, learner),
                    (_, Method::LearnedAdvantage | Method::InitAndSignal, Algorithm::Sac)
                        | (Preset::Thesis, Method::InitAndSignal, _)
                        | (Preset::Tuned, Method::Rl2 | Method::Fomaml, _)
                );
                let settings = Settings::preset(preset, method, benchmark, learner);
                assert_eq!(settings.and_then(|settings| settings.check()).is_ok(), is_possible);
            }
        }
    }
}

/// Trains with `quick`, and scores the method, `ppo-sparse` and `ppo-shaped` on the test split.
fn quick(method: Method, benchmark: &str, changes: &[&str], runs: usize) -> Result<[Evaluation; 3]> {
    let overrides = Overrides::default()
        .assign(["preset=quick", &format!("benchmark.name={benchmark}")])?
        .assign(changes)?;
    let (settings, folder, executor) =
        (Settings::resolve(method, &overrides)?, tempfile::tempdir().unwrap(), Executor::default());
    let [sparse, shaped] = settings.baselines()?.map(Model::baseline);
    Run::create(&folder, settings, &executor)?.train(|_| {})?;
    let score = |model: Model| {
        model.evaluate(&EvaluationSettings { runs, ..Default::default() }, &executor, &|_, _, _| {})
    };
    let scores = [
        score(Model::open(&folder, Weights::Best, &Overrides::default())?)?,
        score(sparse?)?,
        score(shaped?)?,
    ];
    let cells = scores
        .each_ref()
        .map(|scores| format!("{:.2} {:.2?}", scores.sampled.success, scores.sampled.interval));
    println!(
        "{method} {changes:?}: before {:.2}; itself, sparse, shaped {cells:?}",
        scores[0].before.success
    );
    Ok(scores)
}

#[test]
#[ignore = "a long learning run"]
fn on_point_goal_every_method_clearly_beats_the_sparse_reward() -> Result<()> {
    for method in [Method::IntrinsicReward, Method::LearnedAdvantage, Method::Rl2, Method::Fomaml] {
        let [own, sparse, _] = quick(method, "point-goal", &[], 10)?;
        assert!(
            own.sampled.interval[0] > sparse.sampled.interval[1] && own.sampled.success > own.before.success
        );
    }
    Ok(())
}

#[test]
#[ignore = "a long learning run"]
fn on_point_goal_the_intrinsic_reward_helps_the_other_learners_too() -> Result<()> {
    for learner in ["inner.learner=trpo", "inner.learner=vpg", "inner.learner=sac"] {
        let [own, sparse, _] = quick(Method::IntrinsicReward, "point-goal", &[learner], 10)?;
        assert!(own.sampled.success > sparse.sampled.interval[1]);
    }
    Ok(())
}

#[test]
#[ignore = "a long learning run"]
fn on_door_close_the_intrinsic_reward_doubles_the_shaped_one() -> Result<()> {
    for seed in ["seed=0", "seed=1", "seed=2"] {
        let [own, _, shaped] = quick(Method::IntrinsicReward, "ML1:door-close", &[seed], 1)?;
        assert!(own.sampled.success >= (2.0 * shaped.sampled.success).max(0.7));
    }
    Ok(())
}

#[test]
fn every_shipped_model_opens_with_its_preset_unchanged() -> Result<()> {
    let children = |folder: PathBuf| {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    };
    let models: Vec<_> = children(Path::new(env!("CARGO_MANIFEST_DIR")).join("../models"))
        .flat_map(children)
        .flat_map(children)
        .collect();
    assert!(!models.is_empty());
    for folder in models {
        let model = Model::open(&folder, Weights::Best, &Overrides::default())?;
        let Settings { preset, method, benchmark, .. } = model.settings();
        let learner = method.name().usual_learner(benchmark.name);
        let unchanged = Settings::preset(*preset, method.name(), benchmark.name, learner)?;
        assert_eq!(*model.settings(), unchanged, "{}", folder.display());
    }
    Ok(())
}

#[test]
#[ignore = "a long learning run"]
fn ppo_alone_learns_to_reach_a_visible_goal() -> Result<()> {
    const BATCH_STEPS: usize = 5000;
    let (family, mut rng) = ("MT1:reach".parse::<Benchmark>()?.family(0)?, Seed(0).rng());
    let mut tasks = TaskMixture::new(&*family, Split::Train);
    let settings =
        PpoSettings { discount: 0.9, learning_rate: 1e-3, minibatch_size: 250, ..Default::default() };
    let mut ppo = Ppo::new(settings, &tasks.spec(), &mut rng)?;
    let mut successes = Vec::new();
    for (batch, episodes) in
        train(&mut ppo, &mut tasks, BATCH_STEPS, &mut rng).take(5_000_000 / BATCH_STEPS).enumerate()
    {
        successes.extend(episodes?.iter().map(|episode| episode.success));
        if successes.iter().rev().take(50).filter(|&&success| success).count() >= 49 {
            println!("training stopped after {} steps", (batch + 1) * BATCH_STEPS);
            break;
        }
    }
    let (_, outcome) = Rollout::new(&mut tasks, Reward::Shaped).episodes(
        100,
        &mut *ppo.policy()?,
        Mode::Sampled,
        &mut rng,
    )?;
    let success = mean(outcome.episodes.iter().map(|episode| episode.success));
    println!("success over 100 new episodes: {success:.2}");
    assert!(success >= 0.9);
    Ok(())
}
