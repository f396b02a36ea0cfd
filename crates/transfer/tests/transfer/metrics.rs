//! The metrics, on curves whose scores are known.

use approx::assert_abs_diff_eq;
use metarl_transfer::metrics::Comparison;

use crate::assert_fails;

#[test]
fn scores_match_a_hand_calculation() {
    let plain = vec![vec![1.0, 2.0, 10.0, 10.0, 10.0], vec![1.0, 4.0, 4.0, 10.0, 10.0]];
    let better = vec![vec![19.0, 10.0, 20.0, 20.0, 20.0], vec![1.0, 20.0, 20.0, 20.0, 20.0]];
    let Comparison { threshold, methods } = Comparison::new(&plain, &[plain.clone(), better]).unwrap();
    let [plain, better] = &methods[..] else { panic!("two methods were compared") };
    assert_eq!(threshold, 18.0);
    assert_eq!((plain.total_reward.value, better.total_reward.value), (30.0, 75.0));
    assert_eq!((plain.performance.value, better.performance.value), (9.0, 20.0));
    assert_eq!((plain.episodes_to_threshold.value, better.episodes_to_threshold.value), (6.0, 1.5));
    assert_eq!((better.jump_start.value, better.jump_start.interval), (12.0, [8.0, 16.0]));
    assert_eq!((plain.transfer_ratio.value, better.transfer_ratio.value), (1.0, 2.5));
    assert_eq!(plain.convergence_times, [Some(2), None]);
    assert_eq!((better.curve[0].value, better.curve[0].interval), (10.0, [1.0, 19.0]));
}

#[test]
fn pairing_shows_a_small_gain_among_very_different_seeds() {
    let curves = |gain: f64| Vec::from_iter([1.0, 5.0, 20.0, 40.0, 9.0].map(|value| vec![0.0, gain * value]));
    let scores = &Comparison::new(&curves(1.0), &[curves(1.1)]).unwrap().methods[0];
    assert_abs_diff_eq!(scores.transfer_ratio.interval[..], [1.1, 1.1], epsilon = 1e-12);
    assert!(scores.jump_start.interval[0] > 0.0 && scores.total_reward.interval[0] < 15.0);
}

#[test]
fn unequal_budgets_are_refused() {
    let plain = [vec![1.0, 2.0], vec![1.0, 3.0]];
    assert_fails(
        Comparison::new(&plain, &[vec![vec![1.0, 2.0]]]),
        "must be 2 of 2 episodes, but have lengths [2]",
    );
    assert_fails(Comparison::new(&plain, &[vec![vec![1.0; 2], vec![1.0; 3]]]), "lengths [2, 3]");
    assert_fails(Comparison::new(&[vec![1.0, f64::NAN]], &[]), "finite");
    assert_fails(Comparison::new(&[], &[]), "at least one seed");
}
