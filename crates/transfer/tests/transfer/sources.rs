//! Making, weighing, mapping and refusing sources.

use approx::assert_abs_diff_eq;
use metarl_transfer::pilco::gaussian_process::Data;
use metarl_transfer::pilco::nalgebra::DMatrix;
use metarl_transfer::pilco::{Pilco, Problem};
use metarl_transfer::{Compliance, Filter, Method, Source, Sources, Transfer, map_run};

use crate::slider::*;
use crate::{assert_fails, learning};

#[test]
fn a_saved_run_is_a_source_with_all_its_transitions() {
    let (run, folder) = (USUAL.learn(0, 3), tempfile::tempdir().unwrap());
    let file = folder.path().join("run.json");
    assert_fails(Source::load(&file), "run.json");
    run.save(&file).unwrap();
    let source = Source::load(&file).unwrap();
    assert_eq!(*source.data(), run.data().unwrap());
    assert_eq!(source.controller_for(&problem()), run.controller());
    assert_eq!(source.controller_for(&Problem { max_action: vec![2.0], ..problem() }), None);
}

#[test]
fn compliance_falls_as_the_target_departs_from_the_source() {
    let source = USUAL.source();
    let measure =
        |compliance: Compliance, target: Slider| compliance.measure(&source, &target.sample()).unwrap();
    let [same, weaker, reversed] =
        [USUAL, Slider { gain: 0.2, ..USUAL }, REVERSED].map(|target| measure(Compliance::Model, target));
    assert!(same > 0.99 && same > weaker + 0.1 && weaker > reversed + 0.1, "{same}, {weaker}, {reversed}");
    assert!(measure(Compliance::Task, USUAL) > 2.0 * measure(Compliance::Task, REVERSED));
}

#[test]
fn weights_are_prior_times_compliance() {
    let (members, target) =
        (vec![USUAL.source(), REVERSED.source().with_prior(3.0).unwrap()], USUAL.sample());
    for &compliance in Compliance::ALL {
        let sources = Sources::new(members.clone(), compliance).unwrap();
        let [first, second] = [0, 1].map(|index| compliance.measure(&members[index], &target).unwrap());
        let weights = sources.weights(&target).unwrap();
        assert_abs_diff_eq!(weights[0], first / (first + 3.0 * second), epsilon = 1e-12);

        let [first, second] = [0, 1].map(|index| members[index].model().hyperparameters()[0].log_noise_std);
        let blended = sources.hyperparameters(&target).unwrap()[0].log_noise_std;
        assert_abs_diff_eq!(blended, weights[0] * first + weights[1] * second, epsilon = 1e-12);

        let alien = Data::new(target.inputs().clone(), target.targets().add_scalar(1e3)).unwrap();
        assert_abs_diff_eq!(sources.weights(&alien).unwrap()[..], [0.25, 0.75], epsilon = 1e-12);
    }
}

#[test]
fn a_mapping_makes_a_source_of_a_system_with_other_variables() {
    // Seen in a mirror, a slider that drifts right is one that drifts left.
    let (original, target) = (DRIFTING.learn(1, 4), Slider { drift: -0.1, ..DRIFTING });
    let mirror = |values: &[f64]| vec![-values[0]];
    let mirrored = map_run(&original, fresh(0), mirror, mirror).unwrap();
    assert_eq!(*mirrored.data().unwrap().targets(), -original.data().unwrap().targets());
    let [unmapped, mapped] = [&original, &mirrored]
        .map(|run| Compliance::Model.measure(&Source::new(run).unwrap(), &target.sample()).unwrap());
    assert!(mapped > 2.0 * unmapped, "{mapped} against {unmapped}");

    // A pendulum has one more variable, for which a constant stands in.
    let pendulum = learning::fresh(0);
    let widened = map_run(&original, pendulum.clone(), |state| vec![0.0, state[0]], <[f64]>::to_vec).unwrap();
    assert!(Transfer::new(pendulum.clone(), Source::new(&widened).unwrap(), Method::default()).is_ok());
    assert_fails(map_run(&original, pendulum, mirror, mirror), "the target's variables: the episode needs 2");
}

#[test]
fn a_source_that_does_not_fit_is_refused_with_both_shapes() {
    let source = USUAL.source();
    let refusal = |run| Transfer::new(run, source.clone(), Method::default());
    assert_fails(refusal(learning::fresh(0)), "the source has states of size 1 and actions of size 1");
    assert_fails(refusal(learning::fresh(0)), "the target has states of size 2 and actions of size 1");
    let blind = Pilco::new(Problem { model_inputs: vec![], ..problem() }, settings(), 0).unwrap();
    assert_fails(refusal(blind), "model inputs [0]), but");

    let wide = Data::new(DMatrix::zeros(4, 3), DMatrix::zeros(4, 2)).unwrap();
    let shapes = "the source has 2 inputs and 1 outputs, but the target has 3 inputs and 2 outputs";
    assert_fails(Compliance::Task.measure(&source, &wide), shapes);
    assert_fails(Filter::Simple.select(&source, &wide, 1), shapes);
    assert_fails(source.difference(&wide, &settings()), shapes);
}

#[test]
fn bad_sources_are_refused_by_name() {
    assert_fails(Source::new(&fresh(0)), "no transition");
    assert_fails(Sources::new(vec![], Compliance::Model), "at least one source");
    for prior in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_fails(USUAL.source().with_prior(prior), "`prior` must be positive");
    }
}
