//! The commands that learn, score and report, run as a user runs them.

mod support;

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use metarl::core::Seed;
use rand::RngExt;
use support::{Folder, assert_fails, result};

const SMALL: &str = "--benchmark point-goal --preset quick --set outer.lifetimes=8 --set test_runs=0";

/// Starts a run that would go on for hours, and waits until it has done a few updates.
fn start_training(folder: &Folder, method: &str, name: &str) -> Child {
    let arguments = format!("train {method} {SMALL} --updates 1000000 --out {name}");
    let child = folder.metarl(&arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while updates(folder, name) < 3 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

fn updates(folder: &Folder, name: &str) -> usize {
    fs::read_to_string(folder.path(name).join("metrics.csv")).map_or(0, |text| text.lines().skip(1).count())
}

/// The files of a run, without the times in its metrics.
fn contents(folder: &Folder, name: &str) -> Vec<Vec<u8>> {
    let metrics = fs::read_to_string(folder.path(name).join("metrics.csv")).unwrap();
    let rows = metrics.lines().map(|row| row.rsplitn(3, ',').last().unwrap().into());
    let files = ["model.safetensors", "best.safetensors", "checkpoint.safetensors", "config.toml"];
    files.iter().map(|file| folder.read(&format!("{name}/{file}"))).chain(rows).collect()
}

#[test]
fn every_method_gives_the_same_bytes_on_any_threads_and_after_a_kill() {
    for method in ["intrinsic-reward", "learned-advantage", "init-and-signal", "rl2", "fomaml"] {
        let folder = Folder::new();
        let mut child = start_training(&folder, method, "killed");
        child.kill().unwrap();
        child.wait().unwrap();
        let total = updates(&folder, "killed") + 3;
        folder.text(&format!("resume killed --updates {total}"));
        for threads in [1, 2, 7] {
            folder.text(&format!(
                "train {method} {SMALL} --updates {total} --threads {threads} --out on{threads}"
            ));
            assert!(
                contents(&folder, &format!("on{threads}")) == contents(&folder, "killed"),
                "{method} on {threads}"
            );
        }
        folder.text(&format!("train {method} {SMALL} --updates {total} --seed 1 --out other"));
        assert_ne!(folder.read("other/model.safetensors"), folder.read("killed/model.safetensors"));
    }
}

#[test]
fn fifty_kills_at_random_moments_lose_nothing() {
    let (folder, mut rng) = (Folder::new(), Seed(0).rng());
    let mut child = start_training(&folder, "init-and-signal", "killed");
    for _ in 0..50 {
        std::thread::sleep(Duration::from_micros(rng.random_range(0..60_000)));
        assert!(child.try_wait().unwrap().is_none(), "resuming failed: {:?}", child.wait_with_output());
        child.kill().unwrap();
        child.wait().unwrap();
        child = folder.metarl("resume killed").stderr(Stdio::piped()).spawn().unwrap();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let total = updates(&folder, "killed") + 1;
    folder.text(&format!("resume killed --updates {total}"));
    folder.text(&format!("train init-and-signal {SMALL} --updates {total} --out whole"));
    assert!(contents(&folder, "killed") == contents(&folder, "whole"));
}

#[test]
fn a_write_that_finds_no_room_names_its_file_and_loses_nothing() {
    let folder = Folder::new();
    folder.text(&format!("train rl2 {SMALL} --updates 2 --out run"));
    let saved = folder.read("run/checkpoint.safetensors");
    // Files may then have 8 blocks, which the settings fit in and a checkpoint does not.
    let cramped =
        format!("trap '' XFSZ; ulimit -f 8; exec '{}' resume run --updates 4", env!("CARGO_BIN_EXE_metarl"));
    let output = Command::new("sh").args(["-c", &cramped]).current_dir(folder.path("")).output().unwrap();
    assert_fails(output, 1, "cannot write run/checkpoint.safetensors");
    assert!(folder.read("run/checkpoint.safetensors") == saved);
    folder.text("resume run --updates 4");
    folder.text(&format!("train rl2 {SMALL} --updates 4 --out whole"));
    assert!(contents(&folder, "run") == contents(&folder, "whole"));
}

#[test]
fn a_running_folder_is_locked_and_ctrl_c_leaves_it_ready_to_resume() {
    let folder = Folder::new();
    let child = start_training(&folder, "rl2", "run");
    let second = folder.run("resume run");
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let stopped = child.wait_with_output().unwrap();
    assert_fails(second, 2, "in use by another process");
    let done = updates(&folder, "run");
    assert_fails(stopped, 130, &format!("run holds {done} updates"));
    assert_fails(folder.run("resume run --updates 1"), 2, "already done");
    folder.text(&format!("resume run --updates {}", done + 1));
    assert_eq!(updates(&folder, "run"), done + 1);
}

#[test]
fn nothing_saved_is_overwritten() {
    let folder = Folder::new();
    for _ in 0..2 {
        folder.text(&format!("train rl2 {SMALL} --updates 2"));
    }
    let name = "runs/rl2-point-goal-2";
    let model = folder.read(&format!("{name}/model.safetensors"));
    assert_fails(folder.run(&format!("train fomaml {SMALL} --out {name}")), 2, "already holds a run");
    assert_fails(folder.run(&format!("pilco --domain pendulum --out {name}")), 2, "already holds a run");
    let checkpoint = folder.path(name).join("checkpoint.safetensors");
    fs::write(&checkpoint, &model[..100]).unwrap();
    assert_fails(folder.run(&format!("resume {name} --updates 9")), 2, "cut short");
    fs::remove_file(checkpoint).unwrap();
    assert_fails(folder.run(&format!("resume {name} --updates 9")), 2, "checkpoint.safetensors");
    assert_eq!((folder.read(&format!("{name}/model.safetensors")), updates(&folder, name)), (model, 2));
}

#[test]
fn divergence_stops_with_a_message_and_keeps_a_model_that_works() {
    let folder = Folder::new();
    assert_fails(
        folder.run(&format!("train rl2 {SMALL} --set outer.learning_rate=1e30 --out run")),
        1,
        "diverged",
    );
    assert_eq!(result(folder.run("eval run --weights latest --runs 1 --json"))["lifetimes"], 50);
}

#[test]
fn bad_input_is_refused_by_name_before_any_work() {
    let folder = Folder::new();
    let set = |method: &str, setting: &str| format!("train {method} --benchmark ML10 --set {setting}");
    for (arguments, cause) in [
        ("train intrinsic-rewad --benchmark ML10".into(), "did you mean `intrinsic-reward`"),
        ("train rl2 --benchmark ML1:door-clse".into(), "did you mean `ML1:door-close-v3`"),
        ("train rl2 --benchmark ML10 --preset quik".into(), "did you mean `quick`"),
        ("train rl2".into(), "--benchmark"),
        ("train ppo-sparse --benchmark ML10".into(), "needs no training"),
        ("train rl2 --benchmark ML10 --config none.toml".into(), "none.toml"),
        (set("rl2", "outer.learning_rat=1"), "did you mean `outer.learning_rate`"),
        (set("rl2", "outer.learning_rate"), "KEY=VALUE"),
        (set("rl2", "outer.learning_rate=nan"), "`outer.learning_rate` must be finite and above 0"),
        (set("rl2", "outer.lifetimes=-3"), "`outer.lifetimes` cannot be -3"),
        (set("rl2", "outer.lifetimes=1000000000"), "`outer.lifetimes` must be between 1 and"),
        (set("rl2", "lifetime.episode_steps=501"), "between 1 and 500"),
        (set("rl2", "inner.learner=sac"), "takes no other learner"),
        (set("intrinsic-reward", "inner.hidden=[1000000]"), "`inner.hidden` must be between 1 and"),
        (set("intrinsic-reward", "inner.learner=sak"), "did you mean `sac`"),
        (set("learned-advantage", "inner.learner=sac"), "needs their rewards"),
        (set("init-and-signal", "inner.hidden=[8]"), "`inner.hidden` must be [128, 128]"),
        (set("init-and-signal", "lifetime.reward=shaped"), "reads success from the sparse reward"),
        (set("init-and-signal", "practice.offsets=[nan]"), "`practice.offsets` must be between"),
        (set("init-and-signal", "search.offsets=[-1]"), "`search.offsets` must be between"),
        (set("init-and-signal", "inner.offset_inputs=40"), "`inner.offset_inputs` must be between 0 and 39"),
        ("config init-and-signal --set inner.hidden=[8]".into(), "`inner.hidden` must be [64, 64]"),
        (
            set("rl2", "outer.chunk_steps=4500 --set outer.lifetimes=2000"),
            "`outer.chunk_steps` has the agent keep",
        ),
        (set("init-and-signal", "outer.patience=5"), "needs a score to wait for"),
        (set("init-and-signal", "preset=thesis"), "use `quick` or `tuned`"),
        (set("intrinsic-reward", "signal=recurrent"), "use `quick` or `thesis`"),
        (set("rl2", "features=hand-relative"), "`features` must be `plain`"),
        ("eval ppo-shaped --benchmark point-goal --control sparse-signal".into(), "no meta-learned start"),
        ("eval ppo-shapd --benchmark ML10".into(), "did you mean `ppo-shaped`"),
        ("eval ppo-shaped --benchmark point-goal --control untrained".into(), "no meta-learned weights"),
        ("eval ppo-shaped --benchmark point-goal --runs 0".into(), "`runs` must be"),
        ("eval ppo-shaped --benchmark point-goal --export none/a.npz".into(), "there is no folder none"),
        ("eval ppo-shaped --benchmark MT1:reach".into(), "has no such tasks"),
        ("resume nothing".into(), "no config.toml"),
        ("pilco --domain cart-pole --variant -1".into(), "must be"),
        ("pilco --domain pendulum --set line_serches=3".into(), "did you mean `line_searches`"),
    ] {
        assert_fails(folder.run(&arguments), 2, cause);
    }
    assert_eq!(folder.files(), 0);
}

#[test]
fn printed_settings_read_back_the_same_however_they_were_saved() {
    let folder = Folder::new();
    for method in [
        "intrinsic-reward",
        "learned-advantage",
        "init-and-signal",
        "rl2",
        "fomaml",
        "ppo-sparse",
        "ppo-shaped",
    ] {
        let printed =
            folder.text(&format!("config {method} --benchmark ml10 --preset QUICK --set benchmark.seed=5"));
        fs::write(folder.path("réglages.toml"), format!("\u{feff}{}", printed.replace('\n', "\r\n")))
            .unwrap();
        assert_eq!(folder.text(&format!("config {method} --config réglages.toml")), printed);
    }
    fs::write(folder.path("a.toml"), "[outer]\nlearning_rate = 0.5\nepochs = 3\n").unwrap();
    let layered =
        folder.text("config rl2 --set outer.target_kl=inf --set Outer.Learning-Rate=.25 --config a.toml");
    assert!(
        ["learning_rate = 0.25", "epochs = 3", "target_kl = inf"].iter().all(|line| layered.contains(line))
    );
}

#[test]
fn a_trained_signal_is_scored_with_another_learner_exported_and_reported() {
    let folder = Folder::new();
    folder.text(&format!("train intrinsic-reward {SMALL} --updates 3 --out <b>run"));
    let scores = result(
        folder
            .run("eval <b>run --set inner.learner=sac --tasks 3 --runs 2 --baselines --export a.npz --json"),
    );
    assert_eq!(scores["lifetimes"], 6);
    for score in [
        &scores["before"],
        &scores["sampled"],
        &scores["mean_action"],
        &scores["baselines"]["ppo-shaped"]["sampled"],
    ] {
        assert_eq!(score["success"], score["problems"]["point-goal"]);
        assert!(score["interval"][0].as_f64() <= score["success"].as_f64());
    }

    let mut archive = zip::ZipArchive::new(fs::File::open(folder.path("a.npz")).unwrap()).unwrap();
    let signal = npyz::NpyFile::new(archive.by_name("signal.npy").unwrap()).unwrap();
    assert_eq!(signal.shape()[0], 6);
    let emitted = signal.into_vec::<f32>().unwrap().iter().filter(|value| !value.is_nan()).count();
    assert_eq!(emitted as u64, 6 * scores["adaptation_steps"].as_u64().unwrap());

    folder.text("report <b>run --baselines --out page.html");
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    assert!(page.contains("&lt;b&gt;run") && !page.contains("<b>") && page.contains("ppo-sparse"));
    assert_eq!(page.matches("<svg").count(), 5);
}

#[test]
fn pilco_resumes_exactly_and_is_reported() {
    let folder = Folder::new();
    let pilco =
        "pilco --domain Mountain-Car --variant 3 --set line_searches=3 --set basis_functions=5 --json";
    let whole = result(folder.run(&format!("{pilco} --rounds 2 --out whole")));
    let returns: Vec<_> =
        whole["returns"].as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect();
    assert_eq!((returns.len(), whole["total_reward"].as_f64()), (3, Some(returns[1] + returns[2])));
    folder.text(&format!("{pilco} --rounds 1 --threads 1 --out part"));
    folder.text("resume part --rounds 2");
    for file in ["pilco.json", "controller.json", "metrics.csv", "config.toml"] {
        assert!(folder.read(&format!("part/{file}")) == folder.read(&format!("whole/{file}")), "{file}");
    }
    folder.text("report whole --out page.html");
    assert_eq!(String::from_utf8(folder.read("page.html")).unwrap().matches("<svg").count(), 3);
}
