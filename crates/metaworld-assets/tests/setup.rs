//! What `metaworld-setup` says when it cannot do its job. No test uses the network.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Command;

use metarl_metaworld_assets::{Assets, FOLDER_VARIABLE, LIBRARY};
use tempfile::{TempDir, tempdir};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// An empty cache, and an empty folder that is pip's only source.
struct Machine {
    cache: TempDir,
    wheels: TempDir,
}

impl Machine {
    fn new() -> Self {
        Self { cache: tempdir().unwrap(), wheels: tempdir().unwrap() }
    }

    fn setup(&self) -> Command {
        let mut setup = Command::new(env!("CARGO_BIN_EXE_metaworld-setup"));
        setup.env(FOLDER_VARIABLE, self.cache.path());
        setup.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", self.wheels.path());
        setup
    }
}

/// The shell evaluates stdout, so a failure must leave it empty.
fn assert_fails(setup: &mut Command, causes: &[&str]) {
    let output = setup.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(causes.iter().all(|cause| message.contains(cause)), "{message}");
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
}

#[test]
fn without_python_or_an_index_the_offline_route_is_named() {
    let machine = Machine::new();
    let causes = ["pip download mujoco==3.17.0", FOLDER_VARIABLE];
    assert_fails(machine.setup().env("PATH", machine.wheels.path()), &causes);
    assert_fails(&mut machine.setup(), &causes);
}

#[test]
fn a_wheel_that_is_not_the_pinned_one_installs_nothing() {
    let machine = Machine::new();
    let file = machine.wheels.path().join("mujoco-3.17.0-py3-none-any.whl");
    let mut wheel = ZipWriter::new(File::create(file).unwrap());
    for (name, content) in [
        ("mujoco-3.17.0.dist-info/WHEEL", "Wheel-Version: 1.0\n"),
        ("mujoco-3.17.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: mujoco\nVersion: 3.17.0\n"),
        (&format!("mujoco/{LIBRARY}"), "not MuJoCo"),
    ] {
        wheel.start_file(name, SimpleFileOptions::default()).unwrap();
        wheel.write_all(content.as_bytes()).unwrap();
    }
    wheel.finish().unwrap();

    assert_fails(&mut machine.setup(), &["download of mujoco==3.17.0 is damaged"]);
    assert_eq!(fs::read_dir(machine.cache.path()).unwrap().count(), 0);
}

#[test]
fn a_lost_or_altered_library_is_named() {
    let machine = Machine::new();
    let assets = Assets::at(machine.cache.path());
    let folder = assets.library_folder();
    let causes = [folder.to_str().unwrap(), "are damaged"];

    fs::create_dir(&folder).unwrap();
    symlink(LIBRARY, folder.join("libmujoco.so")).unwrap();
    assert_fails(&mut machine.setup(), &causes);
    fs::write(assets.library(), "cut short").unwrap();
    assert_fails(&mut machine.setup(), &causes);
}
