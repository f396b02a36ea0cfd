use std::collections::BTreeMap;

use metarl_core::{Seed, Task};
use rand::seq::SliceRandom;

/// Which training tasks each update gets, as a pure function of the update's number.
///
/// One problem is sampled without replacement, anew for each update. Several problems take turns, and
/// each walks through a shuffle of its variations, reshuffling when that runs out.
pub(super) struct Schedule {
    problems: Vec<Vec<Task>>,
    seed: Seed,
}

impl Schedule {
    /// `tasks` must not be empty.
    pub(super) fn new(tasks: Vec<Task>, seed: Seed) -> Self {
        let mut problems = BTreeMap::<String, Vec<Task>>::new();
        for task in tasks {
            problems.entry(task.problem.clone()).or_default().push(task);
        }
        Self { problems: problems.into_values().collect(), seed }
    }

    pub(super) fn tasks(&self, update: usize, count: usize) -> Vec<Task> {
        let problems = self.problems.len();
        let (seed, first) =
            if problems == 1 { (self.seed.child(update), 0) } else { (self.seed, update * count) };
        let mut orders = BTreeMap::new();
        let task = |turn: usize| {
            let (problem, position) = (turn % problems, turn / problems);
            let variations = &self.problems[problem];
            let lap = position / variations.len();
            let order = orders.entry((problem, lap)).or_insert_with(|| {
                let mut order: Vec<&Task> = variations.iter().collect();
                order.shuffle(&mut seed.child(problem).child(lap).rng());
                order
            });
            order[position % variations.len()].clone()
        };
        (first..first + count).map(task).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use metarl_core::Split;

    use super::*;

    fn schedule(problems: usize) -> Schedule {
        let task = |index: usize| Task {
            problem: (index / 50).to_string(),
            split: Split::Train,
            variation: index % 50,
        };
        Schedule::new((0..50 * problems).map(task).collect(), Seed(0))
    }

    #[test]
    fn one_problem_is_sampled_anew_without_replacement() {
        let [first, second] = [0, 1].map(|update| HashSet::<Task>::from_iter(schedule(1).tasks(update, 30)));
        assert!(first.len() == 30 && second.len() == 30 && first != second);
    }

    #[test]
    fn ten_problems_get_three_each_and_repeat_no_variation_within_a_lap() {
        let batches: Vec<_> = (0..16).map(|update| schedule(10).tasks(update, 30)).collect();
        assert!(batches.iter().all(|batch| batch.iter().filter(|task| task.problem == "7").count() == 3));
        assert_eq!(batches.iter().flatten().collect::<HashSet<_>>().len(), 16 * 30);
    }
}
