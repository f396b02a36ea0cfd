//! The command `transfer`, run as a user runs it.

mod support;

use std::fs;

use serde_json::Value;
use support::{Folder, assert_fails, result};

const SMALL: &str =
    "--domain mountain-car --set line_searches=2 --set basis_functions=3 --set fit.line_searches=10";

#[test]
fn methods_are_compared_with_plain_pilco_on_the_same_seeds() {
    let folder = Folder::new();
    let arguments = "--target 1.5 --method qtl:0,Simple+SST,auto --rounds 1 --seeds 2 --seed 3";
    let json =
        result(folder.run(&format!("transfer {SMALL} {arguments} --set source_rounds=1 --out run --json")));
    let methods = json["methods"].as_object().unwrap();
    assert_eq!(methods.len(), 4);
    assert!((0.5..1.0).contains(&json["compliance"].as_f64().unwrap()));
    for key in ["total_reward", "performance", "episodes_to_threshold", "jump_start", "transfer_ratio"] {
        assert!(methods.values().all(|scores| scores[key].is_number()), "{key}");
    }
    let alone = result(folder.run(&format!("pilco {SMALL} --variant 1.5 --rounds 1 --seed 4 --json")));
    assert_eq!(methods["none"]["returns"][1], alone["returns"]);
    assert_eq!(methods["qtl:0"], methods["none"]);
    assert_ne!(methods["simple+sst"]["interval"], methods["none"]["interval"]);

    let reused = folder.run(&format!("transfer {SMALL} {arguments} --source run/source --threads 1 --json"));
    assert_eq!(result(reused), json);
    folder.text("report run --out page.html");
    assert_eq!(folder.read("page.html"), folder.read("run/report.html"));
    assert_eq!(String::from_utf8(folder.read("page.html")).unwrap().matches("<svg").count(), 3);
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_and_needs_no_source_folder() {
    let folder = Folder::new();
    for seed in [8, 9] {
        folder.text(&format!("pilco {SMALL} --rounds 1 --seed {seed} --out source-{seed}"));
    }
    let start = format!("transfer {SMALL} --target 2 --source source-8 --source source-9 --seeds 2");
    let unbroken = folder.text(&format!("{start} --rounds 2 --out unbroken"));
    folder.text(&format!("{start} --rounds 1 --out broken"));
    assert_fails(folder.run(&format!("{start} --out broken")), 2, "already holds");

    fs::remove_dir_all(folder.path("source-8")).unwrap();
    fs::remove_file(folder.path("broken/auto-seed-1.json")).unwrap();
    assert_fails(folder.run("report broken --out page.html"), 2, "has not finished");
    assert_eq!(folder.text("resume broken --rounds 2"), unbroken);
    assert_eq!(folder.read("broken/metrics.csv"), folder.read("unbroken/metrics.csv"));
    assert_fails(folder.run("resume broken --rounds 1"), 2, "under the 2 already done");
    let saved: Value = serde_json::from_slice(&folder.read("broken/auto-seed-0.json")).unwrap();
    assert_eq!(saved["sources"]["members"].as_array().unwrap().len(), 2);
}

#[test]
fn bad_input_is_refused_before_any_folder_is_made() {
    let folder = Folder::new();
    folder.text(&format!("pilco {SMALL} --rounds 1 --out car"));
    for (arguments, cause) in [
        ("--source car", "the source has states of size 2 and actions of size 1"),
        ("--source car", "the target has states of size 4 and actions of size 1"),
        ("--source absent", "absent: it is no source"),
        ("--method lazarik", "did you mean `lazaric`"),
        ("--method qtl:2", "between 0 and 1"),
        ("--seeds 0", "`seeds`"),
        ("--set source_rounds=0", "`source_rounds`"),
        ("--set complience=task", "did you mean `compliance`"),
    ] {
        assert_fails(folder.run(&format!("transfer --domain cart-pole --target 2 {arguments}")), 2, cause);
    }
    assert_eq!(folder.files(), 1);
}

#[test]
fn a_run_from_before_approximate_planning_resumes_exactly_and_on_its_own_helicopter() {
    let folder = Folder::new();
    let small = "--domain rotorcraft --set line_searches=2 --set fit.line_searches=3";
    let then = format!("{small} --set compression=0 --set linear_correlations=false");
    for (command, variant) in
        [("pilco", "--variant"), ("transfer", "--seeds 1 --source pilco-whole --target")]
    {
        let start = format!("{command} {then} {variant} trainer");
        folder.text(&format!("{start} --rounds 2 --out {command}-whole"));
        folder.text(&format!("{start} --rounds 1 --out {command}"));
        for file in fs::read_dir(folder.path(command)).unwrap().map(|entry| entry.unwrap().path()) {
            let newer = ["compression = 0.0\n", "linear_correlations = false\n"]
                .into_iter()
                .chain([r#""compression":0.0,"linear_correlations":false,"#]);
            let text = newer.fold(fs::read_to_string(&file).unwrap(), |text, key| text.replace(key, ""));
            assert!(!text.contains("compression"), "{}", file.display());
            fs::write(file, text.replace("trainer", "helicopter")).unwrap();
        }
        folder.text(&format!("resume {command} --rounds 2"));
        for file in ["metrics.csv", "config.toml"] {
            assert_eq!(
                folder.read(&format!("{command}/{file}")),
                folder.read(&format!("{command}-whole/{file}"))
            );
        }
    }
}
