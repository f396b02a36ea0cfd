use metarl_pilco::gaussian_process::Data;
use metarl_pilco::{Pilco, Plan};
use serde::{Deserialize, Serialize};

use super::improve_on_data;
use crate::transitions::{join, select, shift};
use crate::{Filter, Result, Sources, Strategy};

/// Tops the target's transitions up with the sources', which give way as real ones arrive.
///
/// With `synthesis` this is SST (García, Morales and Muñoz de Cote): a borrowed (x, y) becomes
/// (x, y + d(x)), where d is the mean of the [difference](crate::Source::difference) between target and source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TupleTransfer {
    /// Which transitions are borrowed, afresh in each round.
    pub filter: Filter,
    /// Whether they are moved towards the target's dynamics.
    pub synthesis: bool,
    /// The number of real and borrowed transitions together. The default is [the sources'](Sources::points).
    pub total: Option<usize>,
}

impl TupleTransfer {
    /// What the next round's model is fitted to: the real transitions of `run`, and then the borrowed ones.
    ///
    /// Several sources share the budget by their weights. One that is smaller than its share gives all it has.
    pub fn data(&self, run: &Pilco, sources: &Sources) -> Result<Data> {
        let real = run.data()?;
        let total = self.total.map_or_else(|| sources.points(&real), Ok)?;
        let shares = apportion(total.saturating_sub(real.points()), &sources.weights(&real)?);
        let mut data = real.clone();
        for (source, share) in sources.iter().zip(shares) {
            let rows = self.filter.select(source, &real, share)?;
            if rows.is_empty() {
                continue;
            }
            let mut borrowed = select(source.data(), &rows)?;
            if self.synthesis {
                borrowed = shift(&borrowed, 1.0, source.difference(&real, run.settings())?.posterior())?;
            }
            data = join(&data, &borrowed)?;
        }
        Ok(data)
    }
}

impl Strategy for TupleTransfer {
    fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
        let data = self.data(run, sources)?;
        if data.points() == run.data()?.points() {
            return Ok(run.improve()?);
        }
        improve_on_data(run, sources, data)
    }
}

/// Whole shares of `budget` for `weights` that sum to 1. Rounding the running sum keeps the total exact.
fn apportion(budget: usize, weights: &[f64]) -> Vec<usize> {
    let (mut weight_so_far, mut given) = (0.0, 0);
    let share = |weight: &f64| {
        weight_so_far += weight;
        let due = (weight_so_far * budget as f64).round() as usize;
        due.saturating_sub(std::mem::replace(&mut given, due))
    };
    weights.iter().map(share).collect()
}
