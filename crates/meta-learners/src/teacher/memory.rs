/// All that a teacher knows of a task, which it learns from the sparse reward alone.
#[derive(Debug, Clone, Default)]
pub(super) struct Memory {
    successes: f32,
    /// The mean of the observations at which episodes first succeeded.
    success: Vec<f32>,
    /// Until there is one, the observation at which the latest episode ended in failure.
    failure: Vec<f32>,
}

impl Memory {
    /// The length of what [`write_input`](Self::write_input) appends.
    pub(super) fn input_size(observation_size: usize) -> usize {
        3 * observation_size + 2
    }

    /// Takes note of the sparse reward that an action at `observation` earned.
    pub(super) fn note(&mut self, observation: &[f32], sparse_reward: f32) {
        if sparse_reward > 0.0 {
            self.successes += 1.0;
            self.failure.clear();
            self.success.resize(observation.len(), 0.0);
            for (place, seen) in self.success.iter_mut().zip(observation) {
                *place += (seen - *place) / self.successes;
            }
        } else if sparse_reward < 0.0 && self.success.is_empty() {
            observation.clone_into(&mut self.failure);
        }
    }

    /// Appends the observation and then, for the success and the failure, the way there and a 1.
    ///
    /// What is not remembered is all zeros, so a teacher with an empty memory is an ordinary policy. The way is
    /// squashed, since far from the place its length would swamp the observation.
    pub(super) fn write_input(&self, observation: &[f32], input: &mut Vec<f32>) {
        input.extend(observation);
        for place in [&self.success, &self.failure] {
            let end = input.len() + observation.len() + 1;
            input.extend(place.iter().zip(observation).map(|(place, seen)| 0.5 * (place - seen).tanh()));
            input.resize(end, f32::from(!place.is_empty()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn successes_are_averaged_and_end_the_interest_in_failures() {
        let (mut memory, way) = (Memory::default(), |length: f32| 0.5 * length.tanh());
        for (observation, reward, expected) in [
            (9.0, 0.0, [1.0, 0.0, 0.0, 0.0, 0.0]),
            (0.0, -0.2, [1.0, 0.0, 0.0, way(-1.0), 1.0]),
            (2.0, 0.5, [1.0, way(1.0), 1.0, 0.0, 0.0]),
            (0.0, -0.2, [1.0, way(1.0), 1.0, 0.0, 0.0]),
            (4.0, 0.9, [1.0, way(2.0), 1.0, 0.0, 0.0]),
        ] {
            let mut input = Vec::new();
            memory.note(&[observation], reward);
            memory.write_input(&[1.0], &mut input);
            assert_eq!(input, expected);
        }
    }
}
