use metarl_core::{Error, Result, Rng, Trajectory, statistics};
use rand::seq::SliceRandom;

/// One decision, with what it turned out to be worth.
#[derive(Debug, Clone, Copy)]
pub struct Sample<'a> {
    /// What the network saw.
    pub input: &'a [f32],
    /// What it chose.
    pub action: &'a [f32],
    /// The log-density of that choice at the time.
    pub log_density: f32,
    /// A
    pub advantage: f32,
    /// G, which a critic is trained to predict.
    pub target: f32,
}

/// The [`Sample`]s that an on-policy update trains on, stored by column.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Samples {
    input_size: usize,
    action_size: usize,
    inputs: Vec<f32>,
    actions: Vec<f32>,
    log_densities: Vec<f32>,
    advantages: Vec<f32>,
    targets: Vec<f32>,
}

impl Samples {
    /// One sample for each of `advantages`. The other columns may be longer: their rest is dropped.
    ///
    /// The value targets are G = A + V. Without a critic, pass no `values`.
    pub fn new(
        (inputs, input_size): (&[f32], usize),
        (actions, action_size): (&[f32], usize),
        log_densities: &[f32],
        advantages: Vec<f32>,
        values: &[f32],
    ) -> Result<Self> {
        let first = |what, column: &[f32], size: usize| {
            let expected = advantages.len() * size;
            column.get(..expected).map(<[f32]>::to_vec).ok_or(Error::Length {
                what,
                expected,
                found: column.len(),
            })
        };
        let values = values.iter().chain(std::iter::repeat(&0.0));
        Ok(Self {
            input_size,
            action_size,
            inputs: first("column of inputs", inputs, input_size)?,
            actions: first("column of actions", actions, action_size)?,
            log_densities: first("column of log-densities", log_densities, 1)?,
            targets: advantages.iter().zip(values).map(|(advantage, value)| advantage + value).collect(),
            advantages,
        })
    }

    /// The steps of a trajectory, as [`new`](Self::new) takes them.
    pub fn of_trajectory(trajectory: &Trajectory, advantages: Vec<f32>, values: &[f32]) -> Result<Self> {
        let inputs = (trajectory.observations(), trajectory.spec().observation_size);
        let actions = (trajectory.actions(), trajectory.spec().action_size);
        Self::new(inputs, actions, trajectory.log_densities(), advantages, values)
    }

    /// The samples of all `parts`, which must have inputs and actions of the same sizes.
    pub fn joined(parts: &[Self]) -> Result<Self> {
        let parts = || parts.iter().filter(|part| !part.is_empty());
        let Some(first) = parts().next() else { return Ok(Self::default()) };
        for part in parts() {
            Error::check_length("input", first.input_size, part.input_size)?;
            Error::check_length("action", first.action_size, part.action_size)?;
        }
        let join = |column: fn(&Self) -> &[f32]| parts().map(column).collect::<Vec<_>>().concat();
        Ok(Self {
            inputs: join(|part| &part.inputs),
            actions: join(|part| &part.actions),
            log_densities: join(|part| &part.log_densities),
            advantages: join(|part| &part.advantages),
            targets: join(|part| &part.targets),
            ..*first
        })
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.advantages.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.advantages.is_empty()
    }

    /// One sample, if there are that many.
    pub fn get(&self, index: usize) -> Option<Sample<'_>> {
        Some(Sample {
            advantage: *self.advantages.get(index)?,
            input: &self.inputs[index * self.input_size..][..self.input_size],
            action: &self.actions[index * self.action_size..][..self.action_size],
            log_density: self.log_densities[index],
            target: self.targets[index],
        })
    }

    /// The samples, in order.
    pub fn iter(&self) -> impl Iterator<Item = Sample<'_>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    /// Every input, one after another.
    pub fn inputs(&self) -> &[f32] {
        &self.inputs
    }

    /// The advantages, to be rescaled. The value targets stay as they are.
    pub fn advantages_mut(&mut self) -> &mut [f32] {
        &mut self.advantages
    }

    /// The same samples, with advantages of mean 0 and standard deviation 1.
    #[must_use]
    pub fn standardised(mut self) -> Self {
        statistics::standardise(&mut self.advantages);
        self
    }

    /// One epoch: a shuffle of the samples, in nearly equal minibatches of at most `size`.
    pub(crate) fn minibatches(&self, size: usize, rng: &mut Rng) -> impl Iterator<Item = Self> + use<'_> {
        self.shuffled_parts(self.len().div_ceil(size), rng)
    }

    /// One epoch: a shuffle of the samples, in `count` nearly equal parts.
    pub fn shuffled_parts(&self, count: usize, rng: &mut Rng) -> impl Iterator<Item = Self> + use<'_> {
        let total = self.len();
        let mut order: Vec<usize> = (0..total).collect();
        order.shuffle(rng);
        (0..count).map(move |index| self.select(&order[index * total / count..(index + 1) * total / count]))
    }

    fn select(&self, rows: &[usize]) -> Self {
        let gather = |column: &[f32], size: usize| {
            let mut chosen = Vec::with_capacity(rows.len() * size);
            rows.iter().for_each(|row| chosen.extend_from_slice(&column[row * size..][..size]));
            chosen
        };
        let pick = |column: &[f32]| rows.iter().map(|&row| column[row]).collect();
        Self {
            inputs: gather(&self.inputs, self.input_size),
            actions: gather(&self.actions, self.action_size),
            log_densities: pick(&self.log_densities),
            advantages: pick(&self.advantages),
            targets: pick(&self.targets),
            ..*self
        }
    }
}

#[cfg(test)]
mod tests {
    use metarl_core::Seed;

    use super::*;

    #[test]
    fn an_epoch_holds_every_sample_once_and_has_no_tiny_minibatch() -> Result<()> {
        let column: Vec<f32> = (0..11u8).map(f32::from).collect();
        let samples = Samples::new((&column, 1), (&column, 1), &column, column.clone(), &column)?;
        let epoch: Vec<_> = samples.minibatches(5, &mut Seed(0).rng()).collect();
        assert_eq!(epoch.iter().map(Samples::len).collect::<Vec<_>>(), [3, 4, 4]);
        let mut seen: Vec<_> = epoch.iter().flat_map(Samples::iter).collect();
        seen.sort_by(|a, b| a.advantage.total_cmp(&b.advantage));
        for (sample, x) in seen.into_iter().zip(column) {
            assert_eq!(
                [sample.input[0], sample.action[0], sample.log_density, sample.target],
                [x, x, x, 2.0 * x]
            );
        }
        Ok(())
    }
}
