//! How one transition relates to a set of others, after Lazaric, Restelli and Bonarini (2008).

use metarl_core::statistics::mean;
use metarl_pilco::gaussian_process::Data;
use nalgebra::{DMatrix, DVector};

/// δx: the squared distance between inputs at which a neighbour's weight falls by a factor of e.
const INPUT_WIDTH: f64 = 0.5;
/// δy: the same for the distance between changes of state.
const CHANGE_WIDTH: f64 = 0.5;
/// μ: the share of the weight that a transition's nearest neighbours hold.
const NEAREST_WEIGHT: f64 = 0.8;
const MIN_DISTANCE: f64 = 1e-12;

/// Transitions in units of a source's spreads, with one in each column.
pub(crate) struct Scaled {
    inputs: DMatrix<f64>,
    pub changes: DMatrix<f64>,
}

impl Scaled {
    /// `data` must have the columns of `source`.
    pub fn new(data: &Data, source: &Data) -> Self {
        let scale = |values: &DMatrix<f64>, spreads: DVector<f64>| {
            DMatrix::from_fn(values.ncols(), values.nrows(), |i, point| values[(point, i)] / spreads[i])
        };
        Self {
            inputs: scale(data.inputs(), source.input_spreads()),
            changes: scale(data.targets(), source.target_spreads()),
        }
    }

    /// For each of these transitions, its neighbours among `others`.
    pub fn among(&self, others: &Self) -> impl Iterator<Item = Neighbours> {
        self.inputs.column_iter().zip(self.changes.column_iter()).map(|(input, change)| {
            let pairs = others.inputs.column_iter().zip(others.changes.column_iter());
            Neighbours::new(
                pairs.map(|(x, y)| (x.metric_distance(&input), y.metric_distance(&change))).collect(),
            )
        })
    }
}

/// exp(−e² / δy), for two changes of state a distance e apart.
pub(crate) fn similarity(change_distance: f64) -> f64 {
    (-change_distance.powi(2) / CHANGE_WIDTH).exp()
}

/// All transitions of one set as seen from one of another, nearest input first.
pub(crate) struct Neighbours(Vec<Neighbour>);

struct Neighbour {
    input_distance: f64,
    change_distance: f64,
    /// exp(−d² / δx) for the input distance d, scaled to a sum of 1 over the set.
    weight: f64,
}

impl Neighbours {
    /// From the distances between the inputs and between the changes, for at least one neighbour.
    fn new(mut distances: Vec<(f64, f64)>) -> Self {
        distances.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Relative to the nearest, so that the weights cannot all underflow.
        let closeness = |distance: f64| ((distances[0].0.powi(2) - distance.powi(2)) / INPUT_WIDTH).exp();
        let total: f64 = distances.iter().map(|&(distance, _)| closeness(distance)).sum();
        let neighbour = |&(input_distance, change_distance)| Neighbour {
            input_distance,
            change_distance,
            weight: closeness(input_distance) / total,
        };
        Self(distances.iter().map(neighbour).collect())
    }

    /// The distance to the nearest input.
    pub fn gap(&self) -> f64 {
        self.0[0].input_distance
    }

    /// λ: the weighted mean [`similarity`] of the neighbours' changes, from 0 to 1.
    pub fn agreement(&self) -> f64 {
        self.0.iter().map(|neighbour| neighbour.weight * similarity(neighbour.change_distance)).sum()
    }

    /// (1 − λ) / d̄, where d̄ is the mean distance to the nearest inputs that together hold the weight μ.
    ///
    /// Lazaric's relevance is exp(−conflict²), which would round distinct conflicts to ties.
    pub fn conflict(&self) -> f64 {
        let mut held = 0.0;
        let nearest = self.0.iter().take_while(|neighbour| {
            let needed = held < NEAREST_WEIGHT;
            held += neighbour.weight;
            needed
        });
        (1.0 - self.agreement()) / mean(nearest.map(|neighbour| neighbour.input_distance)).max(MIN_DISTANCE)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn scores_match_a_hand_calculation() {
        // The weights are as 1 : e^−0.88 : e^−16, so the first holds 0.70682 and two are needed for 0.8.
        let neighbours = Neighbours::new(vec![(3.0, 0.0), (1.2, 1.0), (1.0, 0.0)]);
        let agreement = 0.70682 + 0.29318 * 0.13534;
        assert_eq!(neighbours.gap(), 1.0);
        assert_abs_diff_eq!(neighbours.agreement(), agreement, epsilon = 1e-5);
        assert_abs_diff_eq!(neighbours.conflict(), (1.0 - agreement) / 1.1, epsilon = 1e-5);
    }

    #[test]
    fn distant_and_coincident_neighbours_give_finite_scores() {
        assert_eq!(Neighbours::new(vec![(1e3, 0.0), (2e3, 9.0)]).agreement(), 1.0);
        assert_eq!(Neighbours::new(vec![(0.0, 0.0)]).conflict(), 0.0);
    }
}
