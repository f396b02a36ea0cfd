use crate::Metrics;

/// What one outer update did. Its lifetimes ran with the weights from before it.
#[derive(Debug, Clone, PartialEq)]
pub struct UpdateRecord {
    /// Its number, from 1.
    pub update: usize,
    /// Environment steps in training so far.
    pub steps: usize,
    /// Success in the first episode of its lifetimes.
    pub first_success: f64,
    /// Success in their last `score_episodes` episodes.
    pub success: f64,
    /// The mean shaped return of those episodes.
    pub shaped_return: f64,
    /// What the best model is chosen by, if it was measured.
    pub score: Option<f64>,
    /// The best score so far.
    pub best_score: Option<f64>,
    /// The meta-learner's own figures.
    pub metrics: Metrics,
    /// The time that it took.
    pub seconds: f64,
    /// The CPU time that this process spent on it.
    pub cpu_seconds: f64,
}

impl UpdateRecord {
    /// The names and values of a row of `metrics.csv`.
    pub(super) fn columns(&self) -> Vec<(&'static str, String)> {
        let figures = [
            ("first_success", Some(self.first_success)),
            ("success", Some(self.success)),
            ("shaped_return", Some(self.shaped_return)),
            ("score", self.score),
            ("best_score", self.best_score),
        ];
        let figures =
            figures.into_iter().chain(self.metrics.iter().map(|&(name, value)| (name, Some(value))));
        let mut columns = vec![("update", self.update.to_string()), ("steps", self.steps.to_string())];
        columns.extend(
            figures.map(|(name, value)| {
                (name, value.map_or_else(String::new, |value| (value as f32).to_string()))
            }),
        );
        columns.extend(
            [("seconds", self.seconds), ("cpu_seconds", self.cpu_seconds)]
                .map(|(name, time)| (name, format!("{time:.3}"))),
        );
        columns
    }
}
