//! A lifetime's search for offsets to the teacher's inputs, under which it solves a problem it never practised.

use metarl_core::{Advantages, Result, Rng, Signal, Spec, Trajectory, check};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::TeacherSignal;
use super::settings::check_offsets;

/// The weight, in episodes, of the prior that ranks an often-tried trial above a lucky one.
const PRIOR_EPISODES: f32 = 0.5;

/// How the signal of an [`InitAndSignal`](crate::InitAndSignal) searches, within a lifetime.
///
/// After each batch it keeps the best offsets so far, if they are good enough, or else draws new ones. It marks
/// an action with ln π_teacher − ln π_learner, which takes [`Rebel`](metarl_policy_gradient::Rebel) to the
/// teacher under those offsets in one update.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchSettings {
    /// For each of the first features, the largest offset that is drawn. With none there is no search, and the
    /// signal is the teacher's usual one.
    pub offsets: Vec<f32>,
    /// Offsets are good enough if their episodes' mean sparse reward is above this. A failure counts as 0.
    pub good_reward: f32,
    /// Once some offsets have succeeded, new ones are drawn around the best, with this share of the range.
    pub narrowing: f32,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self { offsets: Vec::new(), good_reward: 0.5, narrowing: 0.5 }
    }
}

impl SearchSettings {
    /// Checks that every setting is in range, for environments of this `spec`.
    pub fn check(&self, spec: &Spec) -> Result<()> {
        check_offsets("search.offsets", &self.offsets, spec)?;
        check::fraction("search.good_reward", self.good_reward)?;
        check::fraction("search.narrowing", self.narrowing)
    }
}

/// One set of offsets, and how its episodes went.
#[derive(Debug, Clone, Default)]
struct Trial {
    offsets: Vec<f32>,
    episodes: f32,
    reward: f32,
}

/// Win-stay, lose-shift. The first trial has no offsets.
#[derive(Debug)]
struct Search<'a> {
    settings: &'a SearchSettings,
    trials: Vec<Trial>,
    current: usize,
    choices_left: usize,
}

impl<'a> Search<'a> {
    fn new(settings: &'a SearchSettings, choices: usize) -> Self {
        let first = Trial { offsets: vec![0.0; settings.offsets.len()], ..Default::default() };
        Self { settings, trials: vec![first], current: 0, choices_left: choices }
    }

    /// Every episode has exactly one sparse reward that is not 0.
    fn note(&mut self, sparse_reward: f32) {
        let trial = &mut self.trials[self.current];
        trial.episodes += f32::from(sparse_reward != 0.0);
        trial.reward += sparse_reward.max(0.0);
    }

    /// The offsets to try next. The last choice is for the final episodes, where any known success beats a guess.
    fn choose(&mut self, rng: &mut Rng) -> &[f32] {
        self.choices_left = self.choices_left.saturating_sub(1);
        let SearchSettings { offsets: ranges, good_reward, narrowing } = self.settings;
        let worth =
            |trial: &Trial| (trial.reward + PRIOR_EPISODES * good_reward) / (trial.episodes + PRIOR_EPISODES);
        let successful = self.trials.iter().enumerate().filter(|(_, trial)| trial.reward > 0.0);
        match successful.max_by(|(_, a), (_, b)| worth(a).total_cmp(&worth(b))) {
            Some((index, best)) if worth(best) > *good_reward || self.choices_left == 0 => {
                self.current = index
            }
            _ if self.trials[self.current].episodes == 0.0 => {}
            best => {
                let (centre, share) = best.map_or((&self.trials[0], 1.0), |(_, best)| (best, *narrowing));
                let draw = |(centre, range)| centre + share * range * rng.random_range(-1.0f32..=1.0);
                let offsets = centre.offsets.iter().zip(ranges).map(draw).collect();
                self.current = self.trials.len();
                self.trials.push(Trial { offsets, ..Default::default() });
            }
        }
        &self.trials[self.current].offsets
    }
}

/// Leads a learner to the teacher under the offsets that are to be tried next.
#[derive(Debug)]
pub(super) struct SearchSignal<'a> {
    teacher: TeacherSignal,
    search: Search<'a>,
}

impl<'a> SearchSignal<'a> {
    /// The signal for a lifetime of this many `batches`.
    pub(super) fn new(teacher: TeacherSignal, settings: &'a SearchSettings, batches: usize) -> Self {
        Self { teacher, search: Search::new(settings, batches) }
    }
}

impl Signal<Advantages> for SearchSignal<'_> {
    fn emit(&mut self, trajectory: &Trajectory, rng: &mut Rng) -> Result<Advantages> {
        let remembers = self.teacher.remembers;
        for step in trajectory.steps().filter(|_| remembers) {
            self.search.note(step.reward);
            // Answering a failure is the search's job, so the teacher hears only of successes.
            self.teacher.note(step.observation, step.reward.max(0.0))?;
        }
        let offsets = self.search.choose(rng);
        let marks = trajectory.steps().map(|step| {
            Ok(self.teacher.choice(step.observation, offsets)?.log_density(step.action) - step.log_density)
        });
        marks.collect::<Result<_>>().map(Advantages)
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::Seed;

    use super::*;

    /// The offset that is chosen after each of these sparse rewards.
    fn choices<const N: usize>(rewards: [f32; N], seed: u64) -> [f32; N] {
        let settings = SearchSettings { offsets: vec![1.0], narrowing: 0.01, ..Default::default() };
        let (mut search, mut rng) = (Search::new(&settings, N), Seed(seed).rng());
        rewards.map(|reward| {
            search.note(reward);
            search.choose(&mut rng)[0]
        })
    }

    #[test]
    fn only_a_failure_moves_the_search_on() {
        assert_eq!(choices([0.0, 0.9, 0.0, 0.8], 0), [0.0; 4]);
        let [first, undecided, second, kept, last] = choices([-0.2, 0.0, -0.2, 0.9, 0.9], 0);
        assert!(first != 0.0 && undecided == first && second != first);
        assert_eq!([kept, last], [second; 2]);
    }

    #[test]
    fn it_looks_around_an_unreliable_success_and_returns_to_it_at_the_end() {
        for seed in 0..20 {
            let [lucky, kept, near, nearby, last] = choices([-0.2, 0.9, -0.2, -0.2, -0.2], seed);
            assert!([near, nearby].iter().all(|&offset| offset != lucky && (offset - lucky).abs() <= 0.01));
            assert_eq!([kept, last], [lucky; 2]);
        }
    }
}
