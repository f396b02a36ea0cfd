//! Runs that earlier versions saved still open, whole. Never regenerate the folders in `saved/`: add to them.

mod support;

use std::fs;
use std::path::Path;

use support::{Folder, result};

/// A copy of a saved run, as `run`.
fn restored(name: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("run")).unwrap();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved").join(name)).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), folder.path("run").join(file.file_name())).unwrap();
    }
    folder
}

fn rows(folder: &Folder) -> Vec<String> {
    String::from_utf8(folder.read("run/metrics.csv")).unwrap().lines().map(Into::into).collect()
}

#[test]
fn a_meta_learning_run_is_scored_saved_again_unchanged_and_extended() {
    for method in ["intrinsic-reward", "init-and-signal", "rl2", "fomaml"] {
        let folder = restored(method);
        assert_eq!(result(folder.run("eval run --runs 1 --json"))["lifetimes"], 50);
        let (checkpoint, before) = (folder.read("run/checkpoint.safetensors"), rows(&folder));
        // Opening a run writes its checkpoint again, from what was read.
        folder.text("resume run");
        assert!(folder.read("run/checkpoint.safetensors") == checkpoint, "{method}");
        assert_eq!(result(folder.run("resume run --updates 3 --json"))["updates"], 3);
        assert_eq!(rows(&folder).split_last().unwrap().1, before, "{method}");
    }
}

#[test]
fn a_model_based_run_is_reported_and_extended() {
    for kind in ["pilco", "transfer"] {
        let folder = restored(kind);
        let before = rows(&folder);
        folder.text("report run --out page.html");
        assert!(result(folder.run("resume run --rounds 2 --json")).is_object());
        let after = rows(&folder);
        assert!(after.len() > before.len() && before.iter().all(|row| after.contains(row)), "{kind}");
    }
}

#[test]
fn settings_saved_with_no_signal_stay_recurrent_on_meta_world() {
    let printed = restored("intrinsic-reward")
        .text("config intrinsic-reward --config run/config.toml --benchmark ML10");
    assert!(printed.contains(r#"signal = "recurrent""#) && printed.contains(r#"features = "plain""#));
}
