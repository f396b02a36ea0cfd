use std::path::Path;

use metarl_core::statistics::mean;
use metarl_pilco::Pilco;
use metarl_transfer::metrics::{Comparison, Estimate, Scores};
use metarl_transfer::{Compliance, Transfer};

use super::{TransferSettings, load};
use crate::{Error, Result};

/// What a finished [`TransferRun`](super::TransferRun) found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TransferResults {
    /// The target's domain and variant.
    pub target: String,
    /// The best source's model compliance with the target's random episode, averaged over the seeds.
    pub model_compliance: f64,
    /// The same for task compliance.
    pub task_compliance: f64,
    /// The return that counts as success.
    pub threshold: f64,
    /// Each method's name and scores, with `none` first.
    pub methods: Vec<(String, Scores)>,
    /// The return for each method, seed and episode.
    pub returns: Vec<Vec<Vec<f64>>>,
}

impl TransferResults {
    /// The results of the run in `folder`, which must have finished.
    pub fn read(folder: &Path) -> Result<Self> {
        let settings = TransferSettings::read(folder)?;
        let finished = |method, seed| {
            load(folder, method, seed)?
                .filter(|transfer| transfer.run().trials().len() > settings.target.rounds)
                .ok_or_else(|| Error::path(folder, "its run has not finished: use `metarl resume`"))
        };
        let methods = settings.compared()?;
        let curves =
            |method| settings.seed_range().map(|seed| Ok(finished(method, seed)?.run().returns())).collect();
        let returns: Vec<Vec<_>> = methods.iter().map(curves).collect::<Result<_>>()?;
        let comparison = Comparison::new(&returns[0], &returns)?;

        let plain: Vec<_> =
            settings.seed_range().map(|seed| finished(&methods[0], seed)).collect::<Result<_>>()?;
        let compliance = |measure| {
            let values = plain.iter().map(|transfer| first_compliance(transfer, measure));
            values.collect::<Result<Vec<_>>>().map(mean)
        };
        let variant = settings.target.variant.iter().map(|variant| format!(" ({variant})"));
        Ok(Self {
            target: format!("{}{}", settings.target.domain, String::from_iter(variant)),
            model_compliance: compliance(Compliance::Model)?,
            task_compliance: compliance(Compliance::Task)?,
            threshold: comparison.threshold,
            methods: methods.iter().map(ToString::to_string).zip(comparison.methods).collect(),
            returns,
        })
    }

    /// What the [table](Self::table) shows.
    pub fn caption(&self) -> String {
        let Self { model_compliance, task_compliance, threshold, .. } = self;
        format!(
            "Seeds: {}. Means with 95% bootstrap intervals. The threshold is {threshold:.1}. \
             Model compliance is {model_compliance:.2}, and task compliance {task_compliance:.2}.",
            self.returns.first().map_or(0, Vec::len)
        )
    }

    /// A header, and a row for each method.
    pub fn table(&self) -> Vec<Vec<String>> {
        let header = [
            "Method",
            "Total reward",
            "Performance",
            "Episodes to threshold",
            "Jump start",
            "Transfer ratio",
        ];
        let cell = |Estimate { value, interval: [low, high] }, digits: usize| {
            format!("{value:.digits$} [{low:.digits$}, {high:.digits$}]")
        };
        let row = |(name, scores): &(String, Scores)| {
            vec![
                name.clone(),
                cell(scores.total_reward, 1),
                cell(scores.performance, 1),
                cell(scores.episodes_to_threshold, 1),
                cell(scores.jump_start, 1),
                cell(scores.transfer_ratio, 2),
            ]
        };
        [header.map(String::from).into()].into_iter().chain(self.methods.iter().map(row)).collect()
    }
}

/// The highest compliance of a source with the first episode, which no learning has shaped.
fn first_compliance(transfer: &Transfer, measure: Compliance) -> Result<f64> {
    let run = transfer.run();
    let mut first = Pilco::new(run.problem().clone(), run.settings().clone(), 0)?;
    first.add_episode(run.trials()[0].episode.clone())?;
    let data = first.data()?;
    transfer
        .sources()
        .iter()
        .try_fold(0.0, |highest, source| Ok(measure.measure(source, &data)?.max(highest)))
}
