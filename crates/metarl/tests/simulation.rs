//! The commands `rollout`, `replay` and `render`, run as a user runs them.

mod support;

use std::fs;
use std::process::Output;

use serde_json::{Value, json};
use support::{Folder, assert_fails, result};

impl Folder {
    fn replay(&self, file: impl AsRef<[u8]>) -> Output {
        fs::write(self.path("episode.json"), file).unwrap();
        self.run("replay episode.json --json")
    }
}

fn recording() -> Value {
    let actions = [[1.0, 0.0, 0.0, 1.0]; 3];
    json!({"problem": "door-close-v3", "params": [0.05, 0.9, 0.15], "goal_visible": true, "actions": actions})
}

#[test]
fn the_expert_succeeds_where_random_actions_fail_on_any_number_of_threads() {
    let folder = Folder::new();
    let rollout = |options: &str| {
        let arguments = format!("rollout --problem Hammer --episodes 3 --json {options}");
        let summary = result(folder.metarl(&arguments).output().unwrap());
        assert!(summary["steps_per_second"].as_f64().unwrap() > 0.0);
        [&summary["success"], &summary["mean_return"]].map(|value| value.as_f64().unwrap())
    };
    let (expert, random) = (rollout("--policy expert"), rollout("--policy random --threads 1"));
    assert_eq!((expert[0], random[0]), (1.0, 0.0));
    assert!(expert[1] > random[1]);
    assert_eq!(rollout("--policy random --threads 7"), random);
    assert_ne!(rollout("--policy random --seed 1"), random);
    assert_eq!(folder.files(), 0);
}

#[test]
fn rollout_refuses_bad_options() {
    let folder = Folder::new();
    let rollout = |options| folder.metarl(&format!("rollout --policy random {options}")).output().unwrap();
    assert_fails(rollout("--problem raech --episodes 1"), 2, "did you mean `reach-v3`?");
    assert_fails(rollout("--problem reach --episodes 0"), 2, "--episodes");
}

#[test]
fn replay_reports_the_reset_and_every_step() {
    let output = Folder::new().replay(recording().to_string());
    assert!(output.stderr.is_empty());
    let trace = result(output);
    let keys = ["observations", "qpos", "qvel", "rewards", "successes"];
    assert_eq!(keys.map(|key| trace[key].as_array().unwrap().len()), [4, 4, 4, 3, 3]);
    let observations: Vec<Vec<f32>> = serde_json::from_value(trace["observations"].clone()).unwrap();
    assert_eq!(observations[0][36..], [0.25, 0.7, 0.15]);
    assert!(observations[3][0] > observations[0][0]);
}

#[test]
fn replay_reads_a_file_saved_on_windows() {
    let folder = Folder::new();
    let windows = format!("\u{feff}{:#}\n", recording()).replace('\n', "\r\n");
    assert_eq!(result(folder.replay(windows)), result(folder.replay(recording().to_string())));
}

#[test]
fn replay_names_what_is_wrong_with_a_file() {
    let folder = Folder::new();
    for (key, value, cause) in [
        ("problem", json!("door-clos"), "did you mean `door-close-v3`?"),
        ("params", json!([0.05, 0.9]), "2 values, but 3 are needed"),
        ("params", json!([0.05, 9, 0.15]), "value 1 is 9.0"),
        ("actions", json!([[0, 0, 0, 0], [0, 0, 0]]), "actions[1]: the action has 3 values"),
        ("actions", json!(vec![[0; 4]; 501]), "501 actions"),
        ("goal_visible", json!(null), "expected a boolean"),
    ] {
        let mut recording = recording();
        recording[key] = value;
        assert_fails(folder.replay(recording.to_string()), 2, cause);
    }
    assert_fails(folder.replay("{\"params\": [NaN]}"), 2, "not valid JSON");
    assert_fails(folder.replay(vec![b' '; 5 << 20]), 2, "larger than 4 MiB");
    assert_fails(folder.metarl("replay absent.json").output().unwrap(), 2, "absent.json");
}

#[test]
fn missing_and_damaged_models_give_an_error_with_the_fix() {
    let folder = Folder::new();
    let mut rollout = folder.metarl("rollout --problem reach --policy random --episodes 1");
    rollout.env("METAWORLD_ASSETS", folder.path(""));
    assert_fails(rollout.output().unwrap(), 1, "Run `metaworld-setup`");

    let models = folder.path("metaworld-3.1.2/sawyer_xyz");
    fs::create_dir_all(&models).unwrap();
    fs::write(models.join("sawyer_reach_v3.xml"), "<mujoco><worldbo").unwrap();
    assert_fails(rollout.output().unwrap(), 1, "are damaged");
    assert_eq!(folder.files(), 1);
}

const RENDER: &str = "render --policy expert --problem reach --width 64 --out reach.gif";

#[test]
#[ignore = "needs EGL"]
fn render_writes_a_gif() {
    let folder = Folder::new();
    let output = folder.metarl(RENDER).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "wrote reach.gif\n");
    assert!(fs::read(folder.path("reach.gif")).unwrap().starts_with(b"GIF89a\x40\0\x30\0"));
}

#[test]
fn render_without_a_driver_names_the_packages() {
    let folder = Folder::new();
    let output = folder.metarl(RENDER).env("__EGL_VENDOR_LIBRARY_FILENAMES", "/dev/null").output().unwrap();
    assert_fails(output, 1, "libegl1 libgl1-mesa-dri");
    assert_eq!(folder.files(), 0);
}
