//! The ways of using a source, and the trait behind them.

mod auto;
mod baselines;
mod qtl;
mod tuples;

use metarl_pilco::gaussian_process::Data;
use metarl_pilco::{Pilco, Plan};

pub use self::auto::Auto;
pub use self::baselines::{HyperparameterTransfer, NoTransfer, PolicyTransfer};
pub use self::qtl::Qtl;
pub use self::tuples::TupleTransfer;
use crate::{Result, Sources};

/// A way of using sources, built from the stages of a [`Pilco`] round.
///
/// A strategy that also implements serde's traits is saved with its [`Transfer`](crate::Transfer).
///
/// ```
/// use metarl_transfer::pilco::{Pilco, Plan};
/// use metarl_transfer::{Result, Sources, Strategy};
///
/// /// Plans on the first source's model, whatever the target does.
/// struct Faithful;
///
/// impl Strategy for Faithful {
///     fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
///         Ok(run.improve_on(sources[0].model().posterior(), &[])?)
///     }
/// }
/// ```
pub trait Strategy: Send {
    /// Prepares a run, for example by setting the controller of its first episode.
    fn begin(&mut self, _run: &mut Pilco, _sources: &Sources) -> Result<()> {
        Ok(())
    }

    /// Takes the place of [`Pilco::improve`], and so leaves `run` with the controller of its next episode.
    fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan>;
}

impl<S: Strategy + ?Sized> Strategy for Box<S> {
    fn begin(&mut self, run: &mut Pilco, sources: &Sources) -> Result<()> {
        (**self).begin(run, sources)
    }

    fn improve(&mut self, run: &mut Pilco, sources: &Sources) -> Result<Plan> {
        (**self).improve(run, sources)
    }
}

/// Plans on a model of `data`. A run's first fit starts at the sources' hyperparameters.
fn improve_on_data(run: &mut Pilco, sources: &Sources, data: Data) -> Result<Plan> {
    let start = run.model().is_none().then(|| sources.hyperparameters(&run.data()?)).transpose()?;
    let model = run.fit_model(data, start.as_deref())?.posterior().clone();
    Ok(run.improve_on(&model, &[])?)
}

/// The item with the highest score, and of several such the first.
fn best<T>(scored: impl IntoIterator<Item = (f64, T)>) -> Option<T> {
    scored.into_iter().min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, item)| item)
}
