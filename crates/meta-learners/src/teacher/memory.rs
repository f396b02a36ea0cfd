/// All that a teacher knows of a task, which it learns from the sparse reward alone.
#[derive(Debug, Clone)]
pub(super) struct Memory {
    /// How many of an observation's first values are kept.
    size: usize,
    successes: f32,
    /// The mean of the observations at which episodes first succeeded.
    success: Vec<f32>,
    /// Until there is one, the observation at which the latest episode ended in failure.
    failure: Vec<f32>,
}

impl Memory {
    /// An empty memory for the first `size` values of observations, which must have that many.
    pub(super) fn new(size: usize) -> Self {
        Self { size, successes: 0.0, success: Vec::new(), failure: Vec::new() }
    }

    /// How many values [`write_input`](Self::write_input) appends after the observation.
    pub(super) fn input_size(&self) -> usize {
        2 * (self.size + 1)
    }

    pub(super) fn forget(&mut self) {
        *self = Self::new(self.size);
    }

    /// Takes note of the sparse reward that an action at `observation` earned.
    pub(super) fn note(&mut self, observation: &[f32], sparse_reward: f32) {
        if sparse_reward > 0.0 {
            self.successes += 1.0;
            self.failure.clear();
            self.success.resize(self.size, 0.0);
            for (place, seen) in self.success.iter_mut().zip(observation) {
                *place += (seen - *place) / self.successes;
            }
        } else if sparse_reward < 0.0 && self.success.is_empty() {
            observation[..self.size].clone_into(&mut self.failure);
        }
    }

    /// Appends the observation and then, for the success and the failure, the way there and a 1.
    ///
    /// What is not remembered is all zeros, so a teacher with an empty memory is an ordinary policy. The way is
    /// squashed, since far from the place its length would swamp the observation.
    pub(super) fn write_input(&self, observation: &[f32], input: &mut Vec<f32>) {
        input.extend(observation);
        for place in [&self.success, &self.failure] {
            let end = input.len() + self.size + 1;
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
        let (mut memory, way) = (Memory::new(1), |length: f32| 0.5 * length.tanh());
        for (observation, reward, expected) in [
            (9.0, 0.0, [1.0, 0.0, 0.0, 0.0, 0.0]),
            (0.0, -0.2, [1.0, 0.0, 0.0, way(-1.0), 1.0]),
            (2.0, 0.5, [1.0, way(1.0), 1.0, 0.0, 0.0]),
            (0.0, -0.2, [1.0, way(1.0), 1.0, 0.0, 0.0]),
            (4.0, 0.9, [1.0, way(2.0), 1.0, 0.0, 0.0]),
        ] {
            let mut input = Vec::new();
            memory.note(&[observation, 7.0], reward);
            memory.write_input(&[1.0], &mut input);
            assert_eq!(input, expected);
        }
    }
}
