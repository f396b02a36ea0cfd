//! The baseline of an agent that has no critic.

use std::collections::BTreeMap;

use metarl_core::{Task, statistics};

/// Subtracts from each return the mean over its peers at the same step.
///
/// A lifetime's peers are its group or, without groups, the lifetimes of its problem. If that would
/// leave one alone, to cancel itself, they are all the lifetimes.
pub(super) fn subtract_peer_means(returns: &mut [Vec<f32>], tasks: &[Task], group_size: usize) {
    let mut peers = BTreeMap::<_, Vec<&mut Vec<f32>>>::new();
    for (index, (task, lifetime)) in tasks.iter().zip(returns).enumerate() {
        peers
            .entry((&task.problem, (group_size > 1).then(|| index / group_size)))
            .or_default()
            .push(lifetime);
    }
    let mut groups: Vec<_> = peers.into_values().collect();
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

    fn centred(problems: [&str; 4], group_size: usize) -> [Vec<f32>; 4] {
        let mut returns = [vec![1.0, 5.0], vec![10.0], vec![3.0, 7.0], vec![30.0]];
        subtract_peer_means(
            &mut returns,
            &problems.map(|name| Task { problem: name.into(), split: Split::Train, variation: 0 }),
            group_size,
        );
        returns
    }

    #[test]
    fn peers_share_a_group_or_a_problem_unless_one_would_be_alone() {
        assert_eq!(centred(["a"; 4], 2), [vec![-4.5, 0.0], vec![4.5], vec![-13.5, 0.0], vec![13.5]]);
        assert_eq!(
            centred(["a", "b", "a", "b"], 1),
            [vec![-1.0, -1.0], vec![-10.0], vec![1.0, 1.0], vec![10.0]]
        );
        assert_eq!(
            centred(["a", "b", "a", "c"], 1),
            [vec![-10.0, -1.0], vec![-1.0], vec![-8.0, 1.0], vec![19.0]]
        );
    }
}
