//! Naming methods, and saving and resuming their runs.

use metarl_transfer::{Method, Transfer};

use crate::assert_fails;
use crate::slider::*;

#[test]
fn every_method_has_its_name() {
    let names = "none hyperparameters policy qtl:0.9 qtl-bayes all simple lazaric all+sst simple+sst lazaric+sst auto";
    assert_eq!(Vec::from_iter(Method::all().iter().map(Method::to_string)).join(" "), names);
    assert_eq!(Vec::from_iter(names.split(' ').map(method)), Method::all());
    assert_eq!(method(" QTL:.50").to_string(), "qtl:0.5");
    assert_fails("lazarik".parse::<Method>(), "did you mean `lazaric`");
    assert_fails("qtl:much".parse::<Method>(), "must be a number");
    assert_fails("qtl:1.5".parse::<Method>(), "between 0 and 1, but is 1.5");
    assert_fails("qtl:nan".parse::<Method>(), "between 0 and 1");
}

#[test]
fn every_method_resumes_bit_for_bit() {
    let (sources, folder) = (sources(&[USUAL, SMOOTH]), tempfile::tempdir().unwrap());
    let file = folder.path().join("transfer.json");
    for method in Method::all() {
        DRIFTING.transfer(sources.clone(), method.clone(), 0).save(&file).unwrap();
        for _ in 0..3 {
            let mut resumed: Transfer = Transfer::load(&file).unwrap();
            resumed.round(&mut DRIFTING.environment()).unwrap();
            resumed.save(&file).unwrap();
        }
        let unbroken = saved(&DRIFTING.transfer(sources.clone(), method.clone(), 3));
        assert!(std::fs::read_to_string(&file).unwrap() == unbroken, "{method}");
    }
}

#[test]
fn a_file_of_another_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("transfer.json");
    let text = saved(&USUAL.transfer(USUAL.source(), Method::default(), 0));
    std::fs::write(&file, text.replacen("\"version\":1", "\"version\":2", 1)).unwrap();
    assert_fails(Transfer::<Method>::load(&file), "saved in format 2");
}

#[test]
fn no_method_plans_before_the_target_has_given_data() {
    let source = USUAL.source();
    for method in Method::all() {
        assert_fails(USUAL.transfer(source.clone(), method, 0).improve(), "no transition");
    }
}
