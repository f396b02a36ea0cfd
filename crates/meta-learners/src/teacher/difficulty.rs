use std::collections::BTreeMap;

use metarl_core::Task;
use metarl_core::statistics::mean;
use serde::{Deserialize, Serialize};

/// How far one update moves a difficulty, for each unit by which success misses its target.
const RATE: f64 = 0.2;

/// For each problem, the share of the largest offsets that its visits get. It starts at 0.
///
/// It rises while the teacher succeeds often enough, and falls while it does not, as in automatic domain
/// randomisation (OpenAI 2019). So a hard problem is learned undisturbed, an easy one is learned robustly,
/// and a feature that a problem does not need ends up too blurred to tell its training tasks apart.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Difficulties(BTreeMap<String, f64>);

impl Difficulties {
    pub(super) fn of(&self, task: &Task) -> f32 {
        self.0.get(&task.problem).map_or(0.0, |&difficulty| difficulty as f32)
    }

    pub(super) fn mean(&self) -> f64 {
        mean(self.0.values().copied())
    }

    /// `success` is NaN after an update in which no visit to the problem had offsets.
    pub(super) fn adjust(&mut self, problem: &str, success: f64, target: f32) {
        let difficulty = self.0.entry(problem.into()).or_default();
        if !success.is_nan() {
            *difficulty = (*difficulty + RATE * (success - f64::from(target))).clamp(0.0, 1.0);
        }
    }
}
