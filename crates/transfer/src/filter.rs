use metarl_core::named_enum;
use metarl_pilco::gaussian_process::Data;

use crate::neighbours::{Neighbours, Scaled};
use crate::{Result, Source};

named_enum! {
    /// A rule for which of a source's transitions to borrow.
    pub enum Filter as "filter" {
        /// Every one, whatever the budget.
        All = "all",
        /// Those whose inputs lie furthest from any of the target's.
        Simple = "simple",
        /// Those that agree with the target's nearby transitions, or have none nearby.
        Lazaric = "lazaric",
    }
}

impl Filter {
    /// The rows of the `budget` best transitions of `source`, best first. Ties go to the earlier row.
    pub fn select(self, source: &Source, target: &Data, budget: usize) -> Result<Vec<usize>> {
        source.check_columns(target)?;
        let mut rows = Vec::from_iter(0..source.data().points());
        let penalty: fn(Neighbours) -> f64 = match self {
            Self::All => return Ok(rows),
            Self::Simple => |near| -near.gap(),
            Self::Lazaric => |near| near.conflict(),
        };
        let [own, target] = [source.data(), target].map(|data| Scaled::new(data, source.data()));
        let penalties = Vec::from_iter(own.among(&target).map(penalty));
        rows.sort_by(|&a, &b| penalties[a].total_cmp(&penalties[b]));
        rows.truncate(budget);
        Ok(rows)
    }
}
