//! Fixed transforms of observations, and learners that see through one.

use serde::{Deserialize, Serialize};

use crate::{
    Error, Feedback, Learner, LearnerFactory, Mode, Policy, PolicyWeights, Result, Rng, Spec, Trajectory,
    Transition, check,
};

/// What replaces the value sᵢ of an observation: `gain`·(sᵢ − s\[`minus`\] − `offset`), within ±`limit`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    /// The place of a value to subtract.
    pub minus: Option<usize>,
    /// A constant to subtract.
    pub offset: f32,
    /// The factor after both.
    pub gain: f32,
    /// The largest size of the result.
    pub limit: Option<f32>,
    /// The place of a value that is zero where the thing observed is absent. The result then is zero too.
    pub presence: Option<usize>,
}

impl Default for Feature {
    fn default() -> Self {
        Self { minus: None, offset: 0.0, gain: 1.0, limit: None, presence: None }
    }
}

/// A [`Feature`] for each value of an observation. The default has none, and changes nothing.
///
/// Whatever learns through features saves them with its weights, so callers only ever handle the
/// environment's own observations.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Features(pub Vec<Feature>);

impl Features {
    /// Writes the features of `observation` into `features`.
    pub fn apply(&self, observation: &[f32], features: &mut Vec<f32>) -> Result<()> {
        observation.clone_into(features);
        if !self.0.is_empty() {
            Error::check_length("observation", self.0.len(), observation.len())?;
        }
        let read = |place: usize| {
            let reason =
                || format!("read place {place} of an observation that has {} values", observation.len());
            observation.get(place).copied().ok_or_else(|| Error::setting("features", reason()))
        };
        for (value, feature) in features.iter_mut().zip(&self.0) {
            let difference = *value - feature.minus.map_or(Ok(0.0), read)? - feature.offset;
            let limit = feature.limit.unwrap_or(f32::INFINITY);
            let is_absent = feature.presence.map(read).transpose()? == Some(0.0);
            *value = if is_absent { 0.0 } else { (feature.gain * difference).max(-limit).min(limit) };
        }
        Ok(())
    }

    /// Makes a [`Policy`], a [`Learner`] or a [`LearnerFactory`] see these features in place of observations.
    pub fn before<T>(&self, inner: T) -> WithFeatures<T> {
        WithFeatures { features: self.clone(), inner, seen: Vec::new() }
    }
}

/// See [`Features::before`].
#[derive(Debug, Clone)]
pub struct WithFeatures<T> {
    features: Features,
    inner: T,
    seen: Vec<f32>,
}

impl Policy for WithFeatures<Box<dyn Policy>> {
    fn act(&mut self, observation: &[f32], mode: Mode, rng: &mut Rng, action: &mut [f32]) -> Result<f32> {
        self.features.apply(observation, &mut self.seen)?;
        self.inner.act(&self.seen, mode, rng, action)
    }

    fn begin_episode(&mut self) {
        self.inner.begin_episode();
    }

    fn observe(&mut self, reward: f32) {
        self.inner.observe(reward);
    }
}

impl<F: Feedback> Learner<F> for WithFeatures<Box<dyn Learner<F>>> {
    fn policy(&self) -> Result<Box<dyn Policy>> {
        Ok(Box::new(self.features.before(self.inner.policy()?)))
    }

    fn update(&mut self, trajectory: &Trajectory, feedback: &F, rng: &mut Rng) -> Result<()> {
        let (mut seen, mut next) = (Trajectory::new(trajectory.spec()), Vec::new());
        for step in trajectory.steps() {
            self.features.apply(step.observation, &mut self.seen)?;
            self.features.apply(step.next_observation, &mut next)?;
            seen.push(Transition { observation: &self.seen, next_observation: &next, ..step })?;
        }
        self.inner.update(&seen, feedback, rng)
    }

    fn weights(&self) -> Option<PolicyWeights> {
        // One set of weights cannot describe features of features.
        let weights = self.inner.weights().filter(|weights| weights.features.0.is_empty())?;
        Some(PolicyWeights { features: self.features.clone(), ..weights })
    }

    fn set_weights(&mut self, weights: &PolicyWeights) -> Result<()> {
        weights.require_features(&self.features)?;
        self.inner.set_weights(&PolicyWeights { features: Features::default(), ..weights.clone() })
    }
}

impl<F: Feedback, T: LearnerFactory<F>> LearnerFactory<F> for WithFeatures<T> {
    fn build(&self, spec: &Spec, rng: &mut Rng) -> Result<Box<dyn Learner<F>>> {
        let learner = self.inner.build(spec, rng)?;
        Ok(if self.features.0.is_empty() { learner } else { Box::new(self.features.before(learner)) })
    }
}

impl PolicyWeights {
    /// Checks that a learner which sees `features` can take this policy over.
    pub fn require_features(&self, features: &Features) -> Result<()> {
        check::require(
            self.features == *features,
            "features",
            "must be those of the policy that it starts from",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_subtract_scale_limit_and_vanish() -> Result<()> {
        let plain = Feature::default();
        let features = Features(vec![
            Feature { offset: 1.0, gain: 2.0, ..plain },
            Feature { minus: Some(0), limit: Some(1.5), ..plain },
            Feature { minus: Some(0), presence: Some(2), ..plain },
        ]);
        let mut seen = Vec::new();
        for (observation, expected) in
            [([3.0, 4.0, 5.0], [4.0, 1.0, 2.0]), ([3.0, 0.0, 0.0], [4.0, -1.5, 0.0])]
        {
            features.apply(&observation, &mut seen)?;
            assert_eq!(seen, expected);
        }
        assert!(features.apply(&[0.0; 2], &mut seen).is_err());
        assert!(Features(vec![Feature { minus: Some(1), ..plain }]).apply(&[0.0], &mut seen).is_err());
        Ok(())
    }
}
