//! The baseline of an agent that has no critic.

use std::collections::BTreeMap;

use metarl_core::{Task, statistics};

/// Subtracts from each return the mean, at the same step, over the lifetimes of the same problem.
///
/// If some problem has only one lifetime, which would cancel itself, the mean is over all of them.
pub(super) fn subtract_peer_means(returns: &mut [Vec<f32>], tasks: &[Task]) {
    let mut problems = BTreeMap::<&str, Vec<&mut Vec<f32>>>::new();
    for (task, lifetime) in tasks.iter().zip(returns) {
        problems.entry(&task.problem).or_default().push(lifetime);
    }
    let mut groups: Vec<_> = problems.into_values().collect();
    if groups.iter().any(|group| group.len() == 1) {
        groups = vec![groups.into_iter().flatten().collect()];
    }
    for group in &mut groups {
        for step in 0..group.iter().map(|lifetime| lifetime.len()).max().unwrap_or(0) {
            let mean =
                statistics::mean(group.iter().filter_map(|lifetime| lifetime.get(step).copied())) as f32;
            group.iter_mut().filter_map(|lifetime| lifetime.get_mut(step)).for_each(|value| *value -= mean);
        }
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::Split;

    use super::*;

    fn centred(problems: [&str; 4]) -> [Vec<f32>; 4] {
        let mut returns = [vec![1.0, 5.0], vec![10.0], vec![3.0, 7.0], vec![30.0]];
        subtract_peer_means(
            &mut returns,
            &problems.map(|name| Task { problem: name.into(), split: Split::Train, variation: 0 }),
        );
        returns
    }

    #[test]
    fn peers_share_a_problem_unless_one_would_be_alone() {
        assert_eq!(
            centred(["a", "b", "a", "b"]),
            [vec![-1.0, -1.0], vec![-10.0], vec![1.0, 1.0], vec![10.0]]
        );
        assert_eq!(
            centred(["a", "b", "a", "c"]),
            [vec![-10.0, -1.0], vec![-1.0], vec![-8.0, 1.0], vec![19.0]]
        );
    }
}
