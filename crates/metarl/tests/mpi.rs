//! Training and evaluating under Open MPI's `mpirun`.

mod support;

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use metarl::meta_learners::Executor;
use metarl::{Method, Overrides, Run, Settings};
use support::{Folder, result};

const SETTINGS: [&str; 4] =
    ["benchmark.name=point-goal", "preset=quick", "outer.lifetimes=16", "test_runs=0"];

fn mpirun(folder: &Folder, ranks: usize, arguments: &str) -> Command {
    let mut command = Command::new("mpirun");
    // Containers run tests as root, and may have fewer cores than ranks.
    command.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
    command.args([
        "--oversubscribe",
        "--mca",
        "btl",
        "self,vader",
        "-n",
        &ranks.to_string(),
        env!("CARGO_BIN_EXE_metarl"),
    ]);
    command.current_dir(folder.path("")).args(arguments.split_whitespace()).stdin(Stdio::null());
    command
}

fn train(method: Method, updates: usize, name: &str) -> String {
    format!("train {method} --set {} --updates {updates} --threads 1 --out {name}", SETTINGS.join(" --set "))
}

/// The weights that the library gives with no MPI at all.
fn alone(method: Method, updates: usize) -> Vec<u8> {
    let overrides =
        Overrides::default().assign(SETTINGS).unwrap().assign([format!("outer.updates={updates}")]).unwrap();
    let (folder, settings) = (Folder::new(), Settings::resolve(method, &overrides).unwrap());
    Run::create(folder.path("run"), settings, &Executor::default()).unwrap().train(|_| {}).unwrap();
    folder.read("run/model.safetensors")
}

#[test]
fn the_model_and_its_scores_do_not_depend_on_the_ranks() {
    for method in [Method::IntrinsicReward, Method::Fomaml] {
        let (folder, expected) = (Folder::new(), alone(method, 3));
        for ranks in 1..=3 {
            let output = mpirun(&folder, ranks, &train(method, 3, &format!("on{ranks}"))).output().unwrap();
            assert_eq!(
                String::from_utf8_lossy(&output.stdout),
                format!("on{ranks}: 3 updates\n"),
                "{output:?}"
            );
            assert!(folder.read(&format!("on{ranks}/model.safetensors")) == expected, "{method} on {ranks}");
        }
        let scores = |ranks| result(mpirun(&folder, ranks, "eval on1 --runs 1 --json").output().unwrap());
        assert_eq!(scores(1), scores(3));
    }
}

#[test]
fn a_dead_rank_ends_the_job_and_any_number_of_ranks_resumes_it() {
    let folder = Folder::new();
    let updates =
        || fs::read_to_string(folder.path("run/metrics.csv")).map_or(0, |text| text.lines().skip(1).count());
    let mut job =
        mpirun(&folder, 2, &train(Method::Rl2, 1_000_000, "run")).stderr(Stdio::null()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while updates() < 3 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
    // The launcher's newest child is its last rank.
    assert!(
        Command::new("pkill")
            .args(["-KILL", "--newest", "--parent", &job.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert!(!job.wait().unwrap().success());

    let seen = updates();
    let resume = |total: usize| {
        mpirun(&folder, 3, &format!("resume run --updates {total} --threads 1")).output().unwrap()
    };
    assert!(
        String::from_utf8_lossy(&resume(seen - 2).stderr).contains("already done"),
        "more than one update was lost"
    );
    assert!(resume(seen + 2).status.success());
    assert!(folder.read("run/model.safetensors") == alone(Method::Rl2, seen + 2));
}
